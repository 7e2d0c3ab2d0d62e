//! What `head`, `tail` and `grep` leave of the logs in `corpora/`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use testsift_parse::{Log, Reader};

use crate::in_repository;

/// Each test that the lines name, with its status, and whether they are taken for a whole run.
fn read(lines: &[&str]) -> (Vec<(String, &'static str)>, bool) {
    let (text, reader) = (lines.join("\n") + "\n", Reader::new());
    let Ok(log) = Log::decode(text.as_bytes()) else { return Default::default() };
    let fragment = reader.read_fragment(&log);
    (fragment.tests.iter().map(|test| (test.id.to_owned(), test.status.as_str())).collect(), fragment.names_all)
}

fn truth(log: &Path) -> HashMap<String, String> {
    let rows = fs::read_to_string(log.with_extension("truth.jsonl")).unwrap();
    let rows = rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    rows.filter(|row| row["kind"] != "collection").map(|row| (text(&row["test_id"]), text(&row["status"]))).collect()
}

#[test]
fn a_head_or_a_tail_that_is_taken_for_a_whole_run_lacks_no_test() {
    // One of several sessions in a log is a whole run itself.
    for (name, path) in crate::corpus::logs().into_iter().filter(|(name, _)| !name.contains("sessions")) {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let lines = Vec::from_iter(text.lines());
        let whole = read(&lines).0.len();
        for cut in [5, 20, 60].into_iter().filter(|&cut| cut < lines.len()) {
            for piece in [&lines[..cut], &lines[lines.len() - cut..]] {
                let (tests, names_all) = read(piece);
                assert!(!names_all || tests.len() >= whole, "{name}: {} of {whole} tests in {cut} lines", tests.len());
            }
        }
    }
}

#[test]
fn the_result_lines_that_grep_leaves_are_read_as_the_runner_meant_them() {
    for (log, pattern) in
        [("pytest/9.0.2-ids", "PASSED"), ("runners/go-verbose", "--- "), ("runners/cargo-default", "test tests::")]
    {
        let path = in_repository(&format!("corpora/{log}.log"));
        let text = fs::read_to_string(&path).unwrap();
        let (tests, names_all) = read(&Vec::from_iter(text.lines().filter(|line| line.contains(pattern))));

        let truth = truth(&path);
        let is_true =
            |(id, status): &&(String, &str)| truth.iter().any(|(own, its)| own.ends_with(id) && its == status);
        assert!(!names_all && tests.len() > 2, "{log}: {tests:?}");
        assert_eq!(tests.iter().find(|test| !is_true(test)), None, "{log}");
    }
}
