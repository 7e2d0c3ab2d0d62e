//! The task: a dataset's row, one of a file's rows, or Harbor's `tests/config.json`.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value, json};
use testsift_grade::Required;
use testsift_grade::row::{self, FAIL_TO_PASS, INSTANCE_ID, PASS_TO_PASS, TaskRow, excerpt};

use crate::{input, tell};

/// What an attempt is held to.
pub(crate) struct Contract {
    pub(crate) row: TaskRow,
    /// A row that has no such columns asks for every test. One whose lists are empty asks for nothing, and rewards nothing.
    has_lists: bool,
}

impl Contract {
    pub(crate) fn read(file: &Path, instance: Option<&str>) -> Result<Self> {
        let (text, name) = (input::text(file)?, file.display());
        let mut cells = chosen_row(&text, instance).with_context(|| format!("cannot read `{name}`"))?;
        let has_lists = !row::lacks_lists(&cells);
        if !has_lists {
            cells.insert(FAIL_TO_PASS.to_owned(), json!([]));
        }
        // Harbor's tasks may leave this list out.
        if cells.contains_key(FAIL_TO_PASS) {
            cells.entry(PASS_TO_PASS).or_insert(json!([]));
        }
        let (row, mut doubts) = TaskRow::read(cells).map_err(|error| anyhow!("`{name}`, {error}"))?;
        if !has_lists {
            doubts = vec!["it has no FAIL_TO_PASS, so every test must pass"];
        }
        doubts.iter().for_each(|doubt| tell("warning", &format!("`{name}`: {doubt}")));
        Ok(Self { row, has_lists })
    }

    pub(crate) fn required(&self) -> Required<'_> {
        if self.has_lists { Required::Listed(&self.row.task) } else { Required::All }
    }
}

fn chosen_row(text: &str, instance: Option<&str>) -> Result<Map<String, Value>> {
    let text = row::json::standard(text);
    let mut chosen = None;
    for document in Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let document = document.map_err(|error| anyhow!("it is not valid JSON: {error}; mend that line"))?;
        let cells = row::json::object(document).and_then(row::json::cells).map_err(anyhow::Error::msg)?;
        let cells = row::respell(cells);
        let is_wanted = instance.is_none() || cells.get(INSTANCE_ID).and_then(Value::as_str) == instance;
        if is_wanted && chosen.replace(cells).is_some() {
            match instance {
                Some(id) => bail!("it defines {} twice; remove one", excerpt(id)),
                None => bail!("it has several rows; choose one with --instance"),
            }
        }
    }
    chosen.with_context(|| match instance {
        Some(id) => format!("no row has the instance_id {}; check --instance", excerpt(id)),
        None => "it is empty; save the task's row in it as JSON".to_owned(),
    })
}
