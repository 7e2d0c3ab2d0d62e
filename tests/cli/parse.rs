//! `parse`, which needs no store.

use std::collections::HashSet;
use std::fs::File;

use serde_json::json;

use crate::evaluation::pytest;
use crate::sandbox::{Ran, Sandbox, json_lines};

#[test]
fn standard_input_gives_one_row_per_test_and_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", pytest("a b!"));
    let mut command = sandbox.command(&["parse", "-", "--format", "jsonl"]);
    let ran = Ran::of(command.stdin(File::open(sandbox.path("run.log")).unwrap()));

    let rows = json_lines(&ran.stdout);
    let rows: Vec<_> =
        rows.iter().map(|row| json!([row["test_id"], row["status"], row["exception"], row["line"]])).collect();
    assert_eq!(rows, [json!(["t.py::a", "passed", null, 11]), json!(["t.py::b", "failed", "ValueError", 12])]);
    assert_eq!((ran.code, &*ran.stderr), (Some(0), ""));
    assert!(!sandbox.path(".testsift").exists());
}

#[test]
fn a_count_that_disagrees_is_a_warning_with_both_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", pytest("a b").replace("2 passed", "3 passed"));
    let warning = sandbox.run(&["parse", "run.log"]).stderr;

    assert!(warning.contains("`run.log`: the runner counts 3 passed"), "{warning}");
    assert!(warning.contains("2 passed were read"), "{warning}");
}

#[test]
fn empty_binary_cut_and_missing_files_each_get_their_own_message() {
    let sandbox = Sandbox::new();
    sandbox.write("empty", "");
    sandbox.write("binary", [&b"\x89PNG\r\n\x1a\n"[..], &[0, 1, 2, 3].repeat(500)].concat());
    sandbox.write("cut", [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 0x4b]);

    let messages: HashSet<_> = ["empty", "binary", "cut", "missing"]
        .into_iter()
        .map(|name| sandbox.refused(&["parse", name]).split_once(&format!("`{name}`")).unwrap().1.to_owned())
        .collect();
    assert_eq!(messages.len(), 4, "{messages:?}");
}

#[test]
fn one_bad_log_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", pytest("a"));
    let ran = sandbox.run(&["parse", "missing.log", "run.log"]);

    assert_eq!(ran.code, Some(3));
    assert!(ran.stdout.contains("t.py::a") && ran.stderr.contains("missing.log"), "{ran:?}");
}

#[test]
fn junit_xml_keeps_markup_as_text_and_reads_back() {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", pytest("a[<b>&] b! c~"));
    let xml = sandbox.ok(&["parse", "run.log", "--format", "junit"]);
    sandbox.write("junit.xml", &xml);

    assert!(xml.contains("a[&lt;b&gt;&amp;]"), "{xml}");
    let rows = json_lines(&sandbox.ok(&["parse", "junit.xml", "--format", "jsonl"]));
    assert_eq!(rows.iter().map(|row| &row["status"]).collect::<Vec<_>>(), ["skipped", "passed", "failed"]);
}

#[test]
fn junit_xml_holds_no_character_that_xml_forbids() {
    let sandbox = Sandbox::new();
    let odd = "\u{ffff}\u{fffe}\u{1}\u{1f}\u{fffd}\u{10ffff}";
    let log = format!(
        "=== short test summary info ===\nFAILED t.py::a[{odd}] - ValueError: {odd}\n=== 1 failed in 0.01s ===\n"
    );
    sandbox.write("run\u{ffff}.log", log);

    let xml = sandbox.ok(&["parse", "run\u{ffff}.log", "--format", "junit"]);

    let is_allowed = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    assert!(xml.chars().all(is_allowed), "{xml:?}");
    assert!(xml.contains(r#"name="t.py::a[\u{ffff}\u{fffe}"#) && xml.contains(r#"message="\u{ffff}"#), "{xml}");
}

#[test]
fn an_unknown_framework_lists_the_known_ones() {
    let error = Sandbox::new().refused(&["parse", "run.log", "--framework", "nose"]);

    assert!(error.contains("`nose`") && error.contains("pytest"), "{error}");
}

#[test]
fn a_trace_says_what_each_line_was_taken_for() {
    let (sandbox, log) = (Sandbox::new(), pytest("a b!"));
    sandbox.write("run.log", &log);
    let lines = json_lines(&sandbox.ok(&["parse", "run.log", "--trace", "--format", "jsonl"]));

    assert_eq!(lines.len(), log.lines().count());
    assert_eq!(
        json!([lines[10]["line"], lines[10]["taken_for"], lines[10]["test_id"]]),
        json!([11, "result", "t.py::a"])
    );
    let count = lines.iter().find(|line| line["taken_for"] == "count").unwrap();
    assert_eq!(count["why"], "closes the run; it counts 2, and the rows agree");
    assert!(sandbox.refused(&["parse", "run.log", "--trace", "--format", "junit"]).contains("`--trace`"));
}
