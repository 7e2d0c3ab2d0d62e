//! No input makes the reader panic, or breaks what a reading promises.

use std::collections::HashSet;
use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use testsift_parse::{FailureKind, Log, Reader, Status};

use crate::{corpus, read, seeded};

static LOGS: LazyLock<Vec<Vec<u8>>> =
    LazyLock::new(|| corpus::logs().iter().map(|(_, path)| fs::read(path).unwrap()).collect());

const SCRAPS: [&str; 24] = [
    "\n",
    "\n",
    "\r",
    "\x1b[",
    "\x1b]",
    "\0",
    "é",
    "日",
    " ",
    "::",
    "[",
    "]",
    "(",
    "=",
    "_",
    " - ",
    "E ",
    "PASSED",
    "SUBFAIL",
    "a.py",
    "4294967295",
    " ... ",
    "\n+ : '>>>>> End Test Output'\n",
    "\n+ : '>>>>> Start Test Output'\n",
];

fn assert_sound(bytes: &[u8]) {
    let Ok(log) = Log::decode(bytes) else { return };
    let lines = u32::try_from(log.text().split('\n').count()).unwrap();
    let forced = ["pytest", "unittest", "sympy"].map(|name| Reader::new().with_framework(name).unwrap());
    for reader in forced.iter().chain([&Reader::new()]) {
        let (reading, mut ids) = (reader.read(&log), HashSet::new());
        for test in &reading.tests {
            assert!(ids.insert(test.id), "{} has two rows", test.id);
            assert!((1..=lines).contains(&test.line), "{test:?}");
            let is_explained =
                reading.failures.iter().any(|failure| failure.test_id == test.id && failure.kind != FailureKind::Retry);
            assert!(is_explained || !matches!(test.status, Status::Failed | Status::Error), "{test:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_bytes_are_read_or_refused(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        assert_sound(&bytes);
    }

    #[test]
    fn any_prefix_of_a_log_is_read(log: Index, length: Index) {
        let log = log.get(&LOGS);
        assert_sound(&log[..length.index(log.len())]);
    }

    #[test]
    fn spliced_and_littered_logs_are_read(
        pieces in prop::collection::vec((any::<[Index; 2]>(), 0..600_usize, prop::collection::vec(select(&SCRAPS[..]), 0..4)), 1..12),
    ) {
        let mut bytes = Vec::new();
        for ([log, start], length, scraps) in pieces {
            let log = log.get(&LOGS);
            bytes.extend(log.iter().skip(start.index(log.len())).take(length));
            bytes.extend(scraps.concat().bytes());
        }
        assert_sound(&bytes);
    }
}

#[test]
fn a_huge_line_or_a_flood_of_lines_leaves_the_results_intact() {
    let noises = [
        "retrying, attempt 17\n",
        "_ ",
        "test_a ... ",
        "[",
        "] ",
        "=",
        "a.py::",
        "\r.",
        "\x1b[",
        ">>>>> ",
        "== x ==\n",
    ];
    for noise in noises {
        let log = format!(
            "=== test session starts ===\nPASSED {}\ncollected 1 item\n\na.py . [100%]\n\
             === short test summary info ===\nPASSED a.py::test_a\n=== 1 passed in 0.01s ===\n",
            noise.repeat(100_000)
        );
        assert_eq!(read(log, crate::statuses), "passed a.py::test_a\n", "{noise}");
    }
}
