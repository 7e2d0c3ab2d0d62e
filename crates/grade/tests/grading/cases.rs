//! Small logs written after public bug reports. A new case is a new folder in `tests/cases`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use testsift_grade::{DecidedBy, Task};
use testsift_parse::{Log, Reader};

use crate::graded;

#[derive(Deserialize)]
struct Row {
    instance_id: String,
    log_parser: String,
    eval_type: String,
    #[serde(rename = "FAIL_TO_PASS")]
    fail_to_pass: Vec<String>,
    #[serde(rename = "PASS_TO_PASS")]
    pass_to_pass: Vec<String>,
}

#[derive(Deserialize)]
struct Expected {
    resolved: bool,
    swebench_5_0_2_resolved: bool,
    why: String,
}

#[derive(Deserialize)]
struct TrueRow {
    test_id: String,
    status: String,
    kind: Option<String>,
    /// False where the log does not show the test.
    visible: Option<bool>,
}

fn json<T: serde::de::DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub(crate) fn folders() -> Vec<PathBuf> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut folders: Vec<_> = fs::read_dir(cases).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders
}

#[test]
fn each_test_that_a_log_shows_has_its_true_status_and_none_is_invented() {
    for folder in folders() {
        let truth = fs::read_to_string(folder.join("truth.jsonl")).unwrap();
        let truth = truth.lines().map(|line| serde_json::from_str::<TrueRow>(line).unwrap());
        let truth: Vec<_> = truth.filter(|row| row.kind.as_deref().is_none_or(|kind| kind == "test")).collect();
        let (reader, bytes) = (Reader::new(), fs::read(folder.join("test_output.txt")).unwrap());
        let log = Log::decode(&bytes).unwrap();

        let mut read: BTreeMap<_, _> =
            reader.read(&log).tests.iter().map(|test| (test.id, test.status.as_str())).collect();

        let (hidden, shown): (Vec<_>, Vec<_>) = truth.iter().partition(|row| row.visible == Some(false));
        read.retain(|id, _| hidden.iter().all(|row| row.test_id != *id));
        let shown: BTreeMap<_, _> = shown.iter().map(|row| (row.test_id.as_str(), row.status.as_str())).collect();
        assert_eq!(read, shown, "{}", folder.display());
    }
}

#[test]
fn both_verdicts_are_right_and_each_difference_has_a_reason() {
    let mut record = String::new();
    for folder in folders() {
        let (row, expected): (Row, Expected) = (json(&folder.join("task.json")), json(&folder.join("expected.json")));
        let task = Task::new(row.instance_id, row.fail_to_pass, row.pass_to_pass);
        let task = task.with_log_parser(Some(row.log_parser)).with_eval_type(Some(row.eval_type));
        let name = folder.file_name().unwrap().display();

        let verdict = graded(&task, fs::read(folder.join("test_output.txt")).unwrap());

        assert_eq!(verdict.decided_by, Some(DecidedBy::Log), "{name}");
        assert_eq!(verdict.resolved, Some(expected.resolved), "{name}: {}", expected.why);
        assert_eq!(verdict.swebench_resolved, Some(expected.swebench_5_0_2_resolved), "{name}: {}", expected.why);
        assert_eq!(verdict.disagreement.is_some(), expected.resolved != expected.swebench_5_0_2_resolved, "{name}");
        assert_eq!(
            [verdict.cause.is_none(), verdict.blame.is_none(), verdict.evidence.is_none()],
            [expected.resolved; 3]
        );
        record += &format!("{name}: {}\n", verdict.outcome.unwrap());
        if let (Some(cause), Some(evidence)) = (verdict.cause, verdict.evidence) {
            record += &format!("    {cause}: {evidence}\n");
        }
        if let Some(disagreement) = verdict.disagreement {
            record += &format!("    {disagreement}\n");
        }
    }
    insta::assert_snapshot!(record);
}
