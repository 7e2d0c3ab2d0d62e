//! Turns a dataset's row into a task, wherever the row came from.
//!
//! `columns` knows the columns' names, `names` reads the two lists, `statement` finds what the solver is told, and [`json`]
//! gives the cells of a row that was saved as JSON.

mod columns;
pub mod json;
mod names;
mod statement;

use serde_json::{Map, Value};

use self::columns::from_multi_swe_bench;
pub use self::columns::{FAIL_TO_PASS, INSTANCE_ID, LOG_PARSER, PASS_TO_PASS, known_column, lacks_lists, respell};
use crate::{Task, TaskTexts, swebench};

const NO_LISTS: &str = "a task with no FAIL_TO_PASS or PASS_TO_PASS names grades nothing; `testsift transitions --emit` \
                        derives them";

/// A task, with the row that defines it.
#[derive(Debug, Clone)]
pub struct TaskRow {
    /// What grading needs.
    pub task: Task,
    /// The whole row. Known columns have SWE-bench's spelling, `FAIL_TO_PASS` and `PASS_TO_PASS` are arrays,
    /// `version` is text, and `log_parser` is filled in where the repository implies it.
    pub row: Map<String, Value>,
    /// The row's number in its file, from 1.
    pub number: usize,
}

/// A cell that keeps its row from being a task.
#[derive(Debug, thiserror::Error)]
#[error("column {column}: {problem}")]
pub struct CellError {
    /// Its column.
    pub column: &'static str,
    /// What is wrong, and how to mend it.
    pub problem: String,
}

fn refuse(column: &'static str, problem: impl Into<String>) -> CellError {
    CellError { column, problem: problem.into() }
}

impl TaskRow {
    /// Reads one row that is in no dataset, and so may lack an `instance_id`. Also gives what may not be meant in it.
    pub fn read(cells: Map<String, Value>) -> Result<(Self, Vec<&'static str>), CellError> {
        let mut cells = respell(cells);
        cells.entry(INSTANCE_ID).or_insert_with(|| "task".into());
        Self::in_dataset(cells, 1, false)
    }

    /// Likewise reads row `number` of a dataset. With `may_lack_lists`, a row that has neither list gets two empty ones.
    pub fn in_dataset(
        cells: Map<String, Value>,
        number: usize,
        may_lack_lists: bool,
    ) -> Result<(Self, Vec<&'static str>), CellError> {
        let (mut row, mut doubts) = (respell(cells), Vec::new());
        from_multi_swe_bench(&mut row);
        if may_lack_lists && !row.contains_key(FAIL_TO_PASS) && !row.contains_key(PASS_TO_PASS) {
            row.extend([FAIL_TO_PASS, PASS_TO_PASS].map(|list| (list.to_owned(), Value::Null)));
        }
        if row.get("version").is_some_and(Value::is_f64) {
            doubts.push("`version` was saved as a number, which cannot tell 3.10 from 3.1");
        }
        let instance_id = match text(&mut row, INSTANCE_ID)? {
            Some(id) if id.contains(char::is_control) => {
                return Err(refuse(INSTANCE_ID, format!("{} holds a control character; remove it", excerpt(&id))));
            }
            Some(id) => id,
            None if row.contains_key(INSTANCE_ID) => {
                return Err(refuse(INSTANCE_ID, "the cell is blank; fill it in, or remove the row"));
            }
            None => return Err(missing(&row, INSTANCE_ID)),
        };
        let fail_to_pass = list(&mut row, FAIL_TO_PASS)?.unwrap_or_default();
        let pass_to_pass = list(&mut row, PASS_TO_PASS)?;
        if fail_to_pass.is_empty() && pass_to_pass.as_ref().is_none_or(Vec::is_empty) {
            doubts.push(NO_LISTS);
        } else if fail_to_pass.is_empty() {
            doubts.push("FAIL_TO_PASS is empty, so a patch that fixes nothing resolves the task");
        } else if pass_to_pass.is_none() {
            doubts.push("PASS_TO_PASS is blank, and is read as an empty list");
        }
        let pass_to_pass = pass_to_pass.unwrap_or_default();
        let version = text(&mut row, "version")?;

        let repo = text(&mut row, "repo")?;
        let implied = || repo.as_deref().and_then(swebench::parser_for).or_else(|| swebench::parser_for(&instance_id));
        let log_parser = text(&mut row, LOG_PARSER)?.or_else(|| implied().map(str::to_owned));
        if let Some(log_parser) = &log_parser {
            row.insert(LOG_PARSER.to_owned(), log_parser.as_str().into());
        }
        let task = Task::new(instance_id, fail_to_pass, pass_to_pass)
            .with_log_parser(log_parser)
            .with_version(version)
            .with_eval_type(text(&mut row, "eval_type")?);
        Ok((Self { task, row, number }, doubts))
    }

    /// Its patches, together with its [`Self::statement`].
    pub fn texts<'r>(&'r self, statement: Option<&'r str>) -> TaskTexts<'r> {
        TaskTexts { statement, gold: self.filled("patch"), test_patch: self.filled("test_patch") }
    }

    pub(crate) fn filled(&self, column: &str) -> Option<&str> {
        self.row.get(column)?.as_str().filter(|text| !text.trim().is_empty())
    }
}

/// A row's two lists as an object of arrays, if it has them.
pub fn lists_in(cells: &Map<String, Value>) -> Option<Value> {
    let list = |name| names::read(cells.iter().find(|(key, _)| known_column(key) == Some(name))?.1.clone()).ok();
    let (fail_to_pass, pass_to_pass) = (list(FAIL_TO_PASS)??, list(PASS_TO_PASS)?.unwrap_or_default());
    Some(serde_json::json!({ FAIL_TO_PASS: fail_to_pass, PASS_TO_PASS: pass_to_pass }))
}

/// The start of a value, escaped so that a message can show it on a terminal.
pub fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// What to tell the user, if a cell is as long as Excel leaves one that it cuts without a word.
pub fn cut_by_spreadsheet(text: &str) -> Option<&'static str> {
    const MOST_UTF16_UNITS: usize = 32_767;
    (text.len() >= MOST_UTF16_UNITS && text.encode_utf16().count() == MOST_UTF16_UNITS).then_some(
        "the cell is cut short at 32,767 characters, the most that a spreadsheet keeps; use the dataset as it was \
         before the spreadsheet saved it",
    )
}

/// A short cell as text, which the row then holds too. Blank is null.
fn text(row: &mut Map<String, Value>, column: &'static str) -> Result<Option<String>, CellError> {
    let Some(cell) = row.get_mut(column) else { return Ok(None) };
    let text = match &*cell {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        other => return Err(refuse(column, format!("{} is not text; mend it", excerpt(&other.to_string())))),
    };
    *cell = text.clone().into();
    Ok(text)
}

/// A list of names, which the row then holds as an array.
fn list(row: &mut Map<String, Value>, column: &'static str) -> Result<Option<Vec<String>>, CellError> {
    let Some(cell) = row.get_mut(column) else { return Err(missing(row, column)) };
    let names = names::read(cell.take()).map_err(|problem| refuse(column, problem))?;
    *cell = names.iter().flatten().map(String::as_str).collect();
    Ok(names)
}

fn missing(row: &Map<String, Value>, column: &'static str) -> CellError {
    let found = row.keys().take(20).map(|key| excerpt(key)).collect::<Vec<_>>().join(", ");
    let advice = if row.contains_key("model_patch") {
        "these are predictions, so pass them with --predictions"
    } else {
        "a task needs instance_id, FAIL_TO_PASS and PASS_TO_PASS"
    };
    refuse(column, format!("there is no such column among [{found}]; {advice}"))
}
