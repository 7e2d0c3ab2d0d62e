//! Each log in `corpora/<framework>` is held to the outcomes that its runner's hooks recorded.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use testsift_parse::{FailureKind, Reading, Tally};

use crate::{describe, in_repository, read};

/// The logs of Python's runners, each with its name, as `pytest-7.4.4-xdist`.
pub(crate) fn logs() -> Vec<(String, PathBuf)> {
    let mut logs = Vec::new();
    for framework in ["pytest", "django", "unittest", "sympy"] {
        let files = fs::read_dir(in_repository("corpora").join(framework)).unwrap();
        let paths =
            files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "log"));
        logs.extend(paths.map(|path| (format!("{framework}-{}", path.file_stem().unwrap().display()), path)));
    }
    logs.sort();
    assert!(!logs.is_empty(), "corpora/ holds no logs");
    logs
}

/// Asserts that `reading` has each row of `truth` that its log shows, and no test that `truth` lacks.
pub(crate) fn assert_true(name: &str, reading: &Reading<'_>, truth: &str) {
    let rows = truth.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (collections, tests): (Vec<_>, Vec<_>) = rows.partition(|row| row["kind"] == "collection");
    for test in &reading.tests {
        assert!(tests.iter().any(|row| row["test_id"] == test.id), "{name}: invented {}", test.id);
    }
    for row in tests.iter().filter(|row| row["visible"] != false) {
        let id = row["test_id"].as_str().unwrap();
        let status = reading.tests.iter().find(|test| test.id == id).map(|test| test.status.as_str());
        assert_eq!(status, row["status"].as_str(), "{name}: {id}");
        if row["exception"].is_string() && row["exception_visible"] != false {
            let decisive =
                reading.failures.iter().find(|failure| failure.test_id == id && failure.kind != FailureKind::Retry);
            assert_eq!(
                decisive.and_then(|failure| failure.raised.exception),
                row["exception"].as_str(),
                "{name}: {id}"
            );
        }
    }
    let unloaded = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
    assert_eq!(
        unloaded.map(|failure| failure.test_id).collect::<BTreeSet<_>>(),
        collections.iter().filter(|row| row["visible"] != false).map(|row| row["test_id"].as_str().unwrap()).collect(),
        "{name}"
    );
    assert_ne!(reading.tally, Tally::Disagrees, "{name}");
    assert!(
        reading.tally == Tally::Agrees || !reading.completed || reading.missing_flag.is_some(),
        "{name}: completed with no count"
    );
}

#[test]
fn every_log_reads_as_its_runner_recorded() {
    for (name, path) in logs() {
        read(fs::read(&path).unwrap(), |reading| {
            assert_true(&name, reading, &fs::read_to_string(path.with_extension("truth.jsonl")).unwrap());
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(name.as_str(), describe(reading));
            });
        });
    }
}
