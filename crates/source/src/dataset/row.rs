//! Turns a row into a task.

use serde_json::{Map, Value};
use testsift_grade::{Group, Task, swebench};

use super::error::excerpt;
use super::{DatasetError, Place, TaskRow, names};
use crate::digest64;

pub(super) const INSTANCE_ID: &str = "instance_id";
pub(super) const FAIL_TO_PASS: &str = "FAIL_TO_PASS";
pub(super) const PASS_TO_PASS: &str = "PASS_TO_PASS";
pub(super) const LOG_PARSER: &str = "log_parser";

pub(super) const CUT_BY_SPREADSHEET: &str = "the cell is cut short at 32,767 characters, the most that a spreadsheet \
                                             keeps; use the dataset as it was before the spreadsheet saved it";

const NO_LISTS: &str = "a task with no FAIL_TO_PASS or PASS_TO_PASS names grades nothing; `testsift transitions --emit` \
                        derives them";

/// The columns of datasets and predictions that we read, by their letters and digits in lower case.
const KNOWN_COLUMNS: &[(&str, &str)] = &[
    ("instanceid", INSTANCE_ID),
    ("failtopass", FAIL_TO_PASS),
    ("passtopass", PASS_TO_PASS),
    ("f2p", FAIL_TO_PASS),
    ("p2p", PASS_TO_PASS),
    ("f2pnodeids", FAIL_TO_PASS),
    ("p2pnodeids", PASS_TO_PASS),
    ("repo", "repo"),
    ("version", "version"),
    ("logparser", LOG_PARSER),
    ("evaltype", "eval_type"),
    ("patch", "patch"),
    ("testpatch", "test_patch"),
    ("modelpatch", "model_patch"),
    ("modelnameorpath", "model_name_or_path"),
];

/// The usual spelling of a column that we read: `FAIL_TO_PASS` for `Fail to pass`.
pub(super) fn known_column(name: &str) -> Option<&'static str> {
    let letters = || name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    KNOWN_COLUMNS.iter().find(|(known, _)| letters().eq(known.chars())).map(|(_, usual)| *usual)
}

pub(super) fn is_patch(column: &str) -> bool {
    known_column(column).is_some_and(|column| column.ends_with("patch"))
}

pub(super) fn split(cells: &Map<String, Value>) -> Option<&str> {
    let (_, cell) = cells.iter().find(|(column, _)| column.trim().eq_ignore_ascii_case("split"))?;
    Some(cell.as_str()?.trim()).filter(|split| !split.is_empty())
}

/// Gives known columns their usual spelling. Where two claim one, the one already spelled so wins, as in the
/// official harness, or else the first.
pub(super) fn respell(cells: Map<String, Value>) -> Map<String, Value> {
    let taken: Vec<_> = KNOWN_COLUMNS.iter().map(|(_, usual)| *usual).filter(|key| cells.contains_key(*key)).collect();
    let mut respelled = Map::with_capacity(cells.len());
    for (key, mut cell) in cells {
        let usual = known_column(&key).filter(|usual| !taken.contains(usual) && !respelled.contains_key(*usual));
        let key = usual.map_or(key, str::to_owned);
        if let (INSTANCE_ID | LOG_PARSER | "repo" | "version" | "eval_type", Value::String(text)) = (&*key, &mut cell) {
            *text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')).to_owned();
        }
        respelled.insert(key, cell);
    }
    respelled
}

/// A row that makes a task.
#[derive(Debug)]
pub(super) struct Row<'a> {
    pub(super) place: Place<'a>,
    pub(super) instance_id: String,
    pub(super) task: TaskRow,
    /// What is allowed, but may not be meant.
    pub(super) doubts: Vec<&'static str>,
}

/// Whether a row describes a task whose lists are yet to be derived: it has neither, is no prediction, and has more
/// to say than its id.
pub(super) fn is_metadata(cells: &Map<String, Value>) -> bool {
    let rules_out = |key: &String| {
        matches!(known_column(key), Some(FAIL_TO_PASS | PASS_TO_PASS | "model_patch")) || key == "f2p_tests"
    };
    cells.len() > 1 && !cells.keys().any(rules_out)
}

/// With `may_lack_lists`, a row of metadata gets two empty ones.
pub(super) fn read(place: Place<'_>, cells: Map<String, Value>, may_lack_lists: bool) -> Result<Row<'_>, DatasetError> {
    let (mut row, mut doubts) = (respell(cells), Vec::new());
    from_multi_swe_bench(&mut row);
    if may_lack_lists && !row.contains_key(FAIL_TO_PASS) && !row.contains_key(PASS_TO_PASS) {
        row.extend([FAIL_TO_PASS, PASS_TO_PASS].map(|list| (list.to_owned(), Value::Null)));
    }
    if row.get("version").is_some_and(Value::is_f64) {
        doubts.push("`version` was saved as a number, which cannot tell 3.10 from 3.1");
    }
    let instance_id = match text(place, &mut row, INSTANCE_ID)? {
        Some(id) if id.contains(char::is_control) => {
            return Err(place.refuse(INSTANCE_ID, format!("{} holds a control character; remove it", excerpt(&id))));
        }
        Some(id) => id,
        None if row.contains_key(INSTANCE_ID) => {
            return Err(place.refuse(INSTANCE_ID, "the cell is blank; fill it in, or remove the row"));
        }
        None => return Err(missing(place, &row, INSTANCE_ID)),
    };
    let fail_to_pass = list(place, &mut row, FAIL_TO_PASS)?.unwrap_or_default();
    let pass_to_pass = list(place, &mut row, PASS_TO_PASS)?;
    if fail_to_pass.is_empty() && pass_to_pass.as_ref().is_none_or(Vec::is_empty) {
        doubts.push(NO_LISTS);
    } else if fail_to_pass.is_empty() {
        doubts.push("FAIL_TO_PASS is empty, so a patch that fixes nothing resolves the task");
    } else if pass_to_pass.is_none() {
        doubts.push("PASS_TO_PASS is blank, and is read as an empty list");
    }
    let pass_to_pass = pass_to_pass.unwrap_or_default();
    let version = text(place, &mut row, "version")?;

    let repo = text(place, &mut row, "repo")?;
    let implied = || repo.as_deref().and_then(swebench::parser_for).or_else(|| swebench::parser_for(&instance_id));
    let log_parser = text(place, &mut row, LOG_PARSER)?.or_else(|| implied().map(str::to_owned));
    if let Some(log_parser) = &log_parser {
        row.insert(LOG_PARSER.to_owned(), log_parser.as_str().into());
    }
    let task = Task::new(instance_id.clone(), fail_to_pass, pass_to_pass)
        .with_log_parser(log_parser)
        .with_version(version)
        .with_eval_type(text(place, &mut row, "eval_type")?);
    Ok(Row { place, instance_id, task: TaskRow { task, row, number: place.row }, doubts })
}

/// Multi-SWE-bench keys its lists by name, and keeps apart the fixed tests that were skipped or absent before.
fn from_multi_swe_bench(row: &mut Map<String, Value>) {
    if row.contains_key(FAIL_TO_PASS) || !row.contains_key("f2p_tests") {
        return;
    }
    for (list, columns) in
        [(FAIL_TO_PASS, &["f2p_tests", "s2p_tests", "n2p_tests"][..]), (PASS_TO_PASS, &["p2p_tests"])]
    {
        let names = columns.iter().filter_map(|column| row.shift_remove(*column)).flat_map(|cell| {
            let cell = cell.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(cell);
            match cell {
                // Parquet gives every row the keys of all, with nulls.
                Value::Object(tests) => {
                    tests.into_iter().filter(|(_, test)| !test.is_null()).map(|(name, _)| name.into()).collect()
                }
                Value::Array(names) => names,
                Value::Null => Vec::new(),
                other => vec![Value::Array(vec![other])],
            }
        });
        let names = names.collect();
        row.insert(list.to_owned(), names);
    }
    if let (Some(Value::String(org)), Some(Value::String(repo)), Some(number)) =
        (row.get("org"), row.get("repo"), row.get("number"))
    {
        let id = format!("{org}__{repo}-{}", number.to_string().trim_matches('"'));
        row.entry(INSTANCE_ID).or_insert(id.into());
    }
    if let Some(patch) = row.get("fix_patch").cloned() {
        row.entry("patch").or_insert(patch);
    }
}

/// What a row's lists come to, so that two rows can be compared without holding either.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ListDigests {
    /// Of the FAIL_TO_PASS names, in any order and however often.
    pub fail_to_pass: i64,
    /// Likewise of the PASS_TO_PASS names.
    pub pass_to_pass: i64,
}

impl ListDigests {
    /// The digests of a task's lists.
    pub fn of(task: &Task) -> Self {
        let [fail_to_pass, pass_to_pass] = [Group::FailToPass, Group::PassToPass].map(|group| {
            let names = task.names().iter().filter(|listed| listed.group == group);
            let digests: foldhash::HashSet<_> = names.map(|listed| digest64([listed.name.as_bytes()])).collect();
            digests.into_iter().fold(0, i64::wrapping_add)
        });
        Self { fail_to_pass, pass_to_pass }
    }

    /// The first list on which two definitions of a task disagree.
    pub fn difference(self, other: Self) -> Option<&'static str> {
        let differs = [self.fail_to_pass != other.fail_to_pass, self.pass_to_pass != other.pass_to_pass];
        [FAIL_TO_PASS, PASS_TO_PASS].into_iter().zip(differs).find_map(|(list, differs)| differs.then_some(list))
    }
}

/// A short cell as text, which the row then holds too. Blank is null.
fn text(place: Place<'_>, row: &mut Map<String, Value>, column: &str) -> Result<Option<String>, DatasetError> {
    let Some(cell) = row.get_mut(column) else { return Ok(None) };
    let text = match &*cell {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        other => return Err(place.refuse(column, format!("{} is not text; mend it", excerpt(&other.to_string())))),
    };
    *cell = text.clone().into();
    Ok(text)
}

/// A list of names, which the row then holds as an array.
fn list(place: Place<'_>, row: &mut Map<String, Value>, column: &str) -> Result<Option<Vec<String>>, DatasetError> {
    let Some(cell) = row.get_mut(column) else { return Err(missing(place, row, column)) };
    let names = names::read(cell.take()).map_err(|problem| place.refuse(column, problem))?;
    *cell = names.iter().flatten().map(String::as_str).collect();
    Ok(names)
}

fn missing(place: Place<'_>, row: &Map<String, Value>, column: &str) -> DatasetError {
    let found = row.keys().take(20).map(|key| excerpt(key)).collect::<Vec<_>>().join(", ");
    let advice = if row.contains_key("model_patch") {
        "these are predictions, so pass them with --predictions"
    } else {
        "a task needs instance_id, FAIL_TO_PASS and PASS_TO_PASS"
    };
    place.refuse(column, format!("there is no such column among [{found}]; {advice}"))
}
