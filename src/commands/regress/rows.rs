//! One row per changed name, for programs.

use anyhow::Result;
use serde_json::{Value, json};
use testsift_regress::{Change, Difference, ParserComparison};

use crate::output::{Format, print_rows};

const COLUMNS: [&str; 17] = [
    "instance_id",
    "path",
    "name",
    "old",
    "new",
    "ruling",
    "exact",
    "kind",
    "test_group",
    "flipped_to",
    "flip_ruling",
    "line",
    "text",
    "run",
    "model",
    "attempt_id",
    "renamed_to",
];

/// In the order of the report: attempts whose verdict flipped, then listed names, then the rest.
pub(super) fn print(format: Format, report: &ParserComparison) -> Result<()> {
    let mut rows = Vec::new();
    for difference in &report.differences {
        rows.extend(difference.changes.iter().map(|change| (difference, Some(change))));
        if difference.changes.is_empty() {
            rows.push((difference, None));
        }
    }
    rows.sort_by_key(|(difference, change)| {
        (difference.flip.is_none(), change.is_some_and(|c| c.test_group.is_none()))
    });
    print_rows(format, &COLUMNS, rows.into_iter().map(|(difference, change)| row(difference, change)))
}

/// With no change, the row is for a verdict that two graders draw differently from the same statuses.
fn row(Difference { attempt, flip, .. }: &Difference, change: Option<&Change>) -> Value {
    let flip = flip.as_ref();
    json!({
        "instance_id": attempt.instance_id,
        "path": attempt.path,
        "name": change.map(|change| &change.name),
        "renamed_to": change.map(|change| &change.renamed_to),
        "old": change.map(|change| &change.kind.old),
        "new": change.map(|change| &change.kind.new),
        "ruling": change.map(|change| change.kind.ruling).or(flip.map(|flip| flip.ruling)).map(|r| r.to_string()),
        "exact": change.map(|change| change.exact),
        "kind": change.map_or_else(|| "grading".to_owned(), |change| change.kind.to_string()),
        "test_group": change.and_then(|change| change.test_group).map(|group| group.as_str()),
        "flipped_to": flip.map(|flip| super::summary::verdict(flip.resolved)),
        "flip_ruling": flip.map(|flip| flip.ruling.to_string()),
        "line": change.map_or(flip.and_then(|flip| flip.line), |change| change.line),
        "text": change.map_or(flip.and_then(|flip| flip.text.as_ref()), |change| change.text.as_ref()),
        "run": attempt.run,
        "model": attempt.model,
        "attempt_id": attempt.attempt_id,
    })
}
