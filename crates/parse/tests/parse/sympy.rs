//! sympy's rules that no log in the corpus pins, and a round trip through its verbose output.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use testsift_parse::Tally;

use crate::{examples, read, seeded, statuses};

const START: &str = "=== test process starts ===\n";

#[test]
fn the_grammar_page_holds() {
    examples::check("sympy");
}

#[test]
fn a_lost_line_shows_in_the_tally() {
    let log =
        format!("{START}sympy/test_a.py[2] \ntest_a ok [OK]\n\n=== tests finished: 2 passed, in 0.01 seconds ===\n");
    read(log, |reading| {
        let counts = reading.counts.unwrap();
        assert_eq!((reading.tally, counts.read, counts.reported), (Tally::Disagrees, 1, 2));
    });
}

#[test]
fn a_half_written_outcome_gives_no_row() {
    let log = format!("{START}sympy/test_a.py[3] \ntest_a ok\ntest_b F");
    assert_eq!(read(log, statuses), "passed sympy/test_a.py::test_a\n");
}

/// What the runner prints, the status, and the words that the closing line counts it under.
type Outcome = (&'static str, &'static str, &'static str);

const OUTCOMES: [Outcome; 6] = [
    ("ok", "passed", "passed"),
    ("F", "failed", "failed"),
    ("seems ok s", "skipped", "skipped"),
    ("f", "xfailed", "expected to fail"),
    ("X", "xpassed", "expected to fail but passed"),
    ("E", "error", "exceptions"),
];
const NOISES: [&str; 11] = [
    "",
    "",
    "\n",
    "warming up\n",
    "no newline",
    "the till is ok\n",
    "grade F\n",
    "ok\n",
    "\ntest_ghost E\n",
    "[OK]\n",
    "\n== tests finished: 9 passed, in 0.01 seconds ==\n",
];

/// Each file has the same names.
fn render(files: &[Vec<(Outcome, &str)>], separator: &str) -> String {
    let (mut log, mut report, rule) = (START.to_owned(), String::new(), "_".repeat(80));
    for (file, tests) in files.iter().enumerate() {
        let path = format!("sympy/test_{file}.py");
        write!(log, "\n{path}[{}] ", tests.len()).unwrap();
        for (number, ((word, ..), noise)) in tests.iter().enumerate() {
            write!(log, "\ntest_{number} {noise}{word}").unwrap();
            if matches!(*word, "F" | "E") {
                let exception = if *word == "F" { "AssertionError" } else { "KeyError: 1" };
                let frame = format!("  File \"{path}\", line 1, in test_{number}");
                writeln!(report, "{rule}\n__ {path}{separator}test_{number} __\n{frame}\n{exception}").unwrap();
            }
        }
        log.push_str("    [FAIL]\n");
    }
    let count = |outcome: Outcome| files.iter().flatten().filter(|test| test.0 == outcome).count();
    let counts = OUTCOMES.map(|outcome| format!("{} {}, ", count(outcome), outcome.2));
    format!("{log}\n{report}\n tests finished: {}\n{}in 0.01 seconds \n", counts[..3].concat(), counts[3..].concat())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn rendered_outcomes_read_back(
        separator in select(&[":", "::"][..]),
        files in prop::collection::vec(prop::collection::vec((select(&OUTCOMES[..]), select(&NOISES[..])), 1..8), 1..4),
    ) {
        let (log, mut rows) = (render(&files, separator), String::new());
        for (file, tests) in files.iter().enumerate() {
            for (number, ((_, status, _), _)) in tests.iter().enumerate() {
                writeln!(rows, "{status} sympy/test_{file}.py::test_{number}").unwrap();
            }
        }
        read(&log, |reading| {
            assert_eq!(statuses(reading), rows, "\n{log}");
            assert_eq!((reading.tally, reading.completed), (Tally::Agrees, true), "\n{log}");
        });
    }
}
