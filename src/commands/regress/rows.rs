//! One row per changed name, for programs.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use testsift_regress::{Change, Difference, ParserComparison};

use crate::output::{Format, print_records};

#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    instance_id: Option<&'a str>,
    path: &'a str,
    name: Option<&'a str>,
    old: Option<&'a str>,
    new: Option<&'a str>,
    ruling: Option<String>,
    exact: Option<&'a str>,
    kind: String,
    test_group: Option<&'a str>,
    flipped_to: Option<&'a str>,
    flip_ruling: Option<String>,
    line: Option<u32>,
    text: Option<&'a str>,
    run: &'a str,
    model: Option<&'a str>,
    attempt_id: &'a str,
    renamed_to: Option<&'a str>,
}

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
    print_records(format, rows.into_iter().map(|(difference, change)| row(difference, change)))
}

/// With no change, the row is for a verdict that two graders draw differently from the same statuses.
fn row<'a>(Difference { attempt, flip, .. }: &'a Difference, change: Option<&'a Change>) -> Row<'a> {
    let flip = flip.as_ref();
    Row {
        instance_id: attempt.instance_id.as_deref(),
        path: &attempt.path,
        name: change.map(|change| &*change.name),
        old: change.and_then(|change| change.kind.old.as_deref()),
        new: change.and_then(|change| change.kind.new.as_deref()),
        ruling: change.map(|change| change.kind.ruling).or(flip.map(|flip| flip.ruling)).map(|it| it.to_string()),
        exact: change.and_then(|change| change.exact),
        kind: change.map_or_else(|| "grading".to_owned(), |change| change.kind.to_string()),
        test_group: change.and_then(|change| change.test_group).map(|group| group.as_str()),
        flipped_to: flip.map(|flip| super::summary::verdict(flip.resolved)),
        flip_ruling: flip.map(|flip| flip.ruling.to_string()),
        line: change.map_or(flip.and_then(|flip| flip.line), |change| change.line),
        text: change.map_or(flip.and_then(|flip| flip.text.as_deref()), |change| change.text.as_deref()),
        run: &attempt.run,
        model: attempt.model.as_deref(),
        attempt_id: &attempt.attempt_id,
        renamed_to: change.and_then(|change| change.renamed_to.as_deref()),
    }
}
