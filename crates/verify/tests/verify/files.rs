//! What is written, and what becomes of files that cannot be read.

use std::fs::{self, File};

use serde_json::json;
use testsift_parse::{Log, MAX_LOG_SIZE, Reader};

use crate::{Work, ZERO, rewards, unittest};

#[test]
fn earlier_files_are_replaced_whatever_they_are() {
    let work = Work::new();
    work.write("out/reward.txt", "1");
    work.write("out/reward.json/inside", "1");
    work.write("out/notes.txt", "mine");

    work.grade(&unittest(["ok", "FAIL", "ok"]));

    assert_eq!(work.json("out/reward.json"), json!({"reward": 0, "partial": 0.5}));
    assert_eq!(
        work.json("out/report.json")["task"]["tests_status"]["FAIL_TO_PASS"]["failure"],
        json!(["test_b (tests.Cart)"])
    );
    assert!(!work.path("out/reward.txt").exists() && work.path("out/notes.txt").exists());
}

#[cfg(unix)]
#[test]
fn a_planted_link_is_removed_and_not_written_through() {
    let work = Work::new();
    fs::create_dir(work.path("out")).unwrap();
    std::os::unix::fs::symlink(work.path("task.json"), work.path("out/reward.json")).unwrap();

    work.grade(&unittest(["ok", "ok", "ok"]));

    assert_eq!(work.json("out/reward.json")["reward"], 1);
    assert!(work.json("task.json")["FAIL_TO_PASS"].is_array());
}

#[test]
fn a_withheld_reward_has_no_file_unless_that_is_forbidden() {
    let work = Work::new();
    work.write("out/reward.json", r#"{"reward": 1}"#);

    let answer = work.grade("+ cd /testbed\n/eval.sh: line 3: cd: /testbed: No such file or directory\n");

    assert_eq!(rewards(&answer), (None, None));
    assert!(!work.path("out/reward.json").exists() && work.path("out/ctrf.json").exists());
    assert_eq!(rewards(&work.verify(&["log.txt", "--out", "out", "--never-withhold"])), ZERO);
    assert_eq!(work.json("out/reward.json")["reward"], 0);
}

#[test]
fn the_ctrf_report_reads_back_as_the_log_does() {
    let work = Work::new();
    let log = unittest(["ok", "FAIL", "expected failure"]);
    work.grade(&log);
    let results = |bytes: &[u8]| {
        let (log, reader) = (Log::decode(bytes).unwrap(), Reader::new());
        Vec::from_iter(reader.read(&log).tests.iter().map(|test| (test.id.to_owned(), test.status)))
    };

    let written = results(&fs::read(work.path("out/ctrf.json")).unwrap());

    assert_eq!((written.len(), written), (3, results(log.as_bytes())));
}

#[test]
fn an_input_is_never_replaced() {
    let work = Work::new();
    work.write("out/ctrf.json", "{}");

    assert!(work.refusal(&["out/ctrf.json", "--out", "out"]).contains("another name"));
    assert_eq!(work.json("out/ctrf.json"), json!({}));
}

#[test]
fn a_log_that_is_empty_binary_or_too_large_earns_zero() {
    let work = Work::new();
    work.write("empty", "");
    work.write("binary", [0, 159, 146, 150].repeat(100));
    File::create(work.path("huge")).unwrap().set_len(MAX_LOG_SIZE + 1).unwrap();

    for log in ["empty", "binary", "huge"] {
        let answer = work.verify(&[log, "--task", "task.json"]);
        assert_eq!((rewards(&answer), &answer["cause"]), (ZERO, &json!("unreadable_log")), "{log}");
    }
}

#[test]
fn a_log_that_was_deleted_is_an_error_that_leaves_a_zero() {
    let work = Work::new();

    assert!(work.refusal(&["gone.txt", "--out", "out"]).contains("`gone.txt`"));
    assert_eq!(work.json("out/reward.json")["reward"], 0);
}

#[test]
fn no_control_character_of_a_log_reaches_the_terminal() {
    let work = Work::new();
    work.write("log.txt", "bash: \u{9b}2J\u{7f}: command not found\n");

    let output = work.run(&["log.txt"]);
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap() + &work.refusal(&["\u{1b}[2J"]);

    assert!(printed.contains("2J") && !printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
}
