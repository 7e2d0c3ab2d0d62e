//! Rows from a folder of Harbor tasks: `<task>/task.toml`, with the lists in `tests/config.json` where it has any.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{Content, DatasetError, file, lists_in, row};
use crate::layout::harbor::{TASK_FILE, instance_of};

const CONFIG: &str = "tests/config.json";
/// Harbor's cache has each task in a folder of its own, under the dataset's.
const MAX_DEPTH: usize = 3;

/// The tasks in a folder, which may itself be one. `None` if it has none.
pub(super) fn task_folders(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut walk =
        walkdir::WalkDir::new(folder).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name().into_iter();
    let mut tasks = Vec::new();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        if entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".") {
            walk.skip_current_dir();
        } else if [TASK_FILE, CONFIG].iter().any(|name| entry.path().join(name).is_file()) {
            tasks.push(entry.into_path());
            walk.skip_current_dir();
        }
    }
    (!tasks.is_empty()).then_some(tasks)
}

pub(super) fn read(root: &Path, tasks: &[PathBuf]) -> Result<Content, DatasetError> {
    let (mut content, mut listless) = (Content { may_be_empty: true, ..Content::default() }, 0);
    for task in tasks {
        let Some(mut cells) = config_with_lists(&task.join(CONFIG))? else {
            listless += 1;
            continue;
        };
        cells.entry(row::PASS_TO_PASS).or_insert_with(|| Value::Array(Vec::new()));
        // Trials know their task by its name, whatever id it had in the dataset that it was made from.
        cells.insert(row::INSTANCE_ID.to_owned(), instance_of(&name(task)?).into());
        let solution = task.join("solution/solution.patch");
        if !cells.contains_key("patch") && solution.is_file() {
            cells.insert("patch".to_owned(), testsift_parse::decode_text(&file::bytes(&solution)?).0.into());
        }
        let instruction = task.join("instruction.md");
        if !cells.contains_key("problem_statement") && instruction.is_file() {
            let text = testsift_parse::decode_text(&file::bytes(&instruction)?).0.into();
            cells.insert("problem_statement".to_owned(), text);
        }
        content.add_row(task.display().to_string(), cells)?;
    }
    if listless == tasks.len() {
        content.warnings.push(format!("no task in `{}` has lists, so each must pass all of its tests", root.display()));
    }
    Ok(content)
}

/// Tasks also keep settings of their own under this name, in any form.
fn config_with_lists(path: &Path) -> Result<Option<Map<String, Value>>, DatasetError> {
    let bytes = path.is_file().then(|| file::bytes(path)).transpose()?.unwrap_or_default();
    let text = testsift_parse::decode_text(&bytes).0;
    match crate::json::parse(&bytes) {
        Ok(Value::Object(cells)) => {
            let are_empty = lists_in(&cells)
                .is_some_and(|lists| lists[row::FAIL_TO_PASS][0].is_null() && lists[row::PASS_TO_PASS][0].is_null());
            Ok(Some(row::respell(cells))
                .filter(|cells| cells.get(row::FAIL_TO_PASS).is_some_and(|list| !list.is_null()) && !are_empty))
        }
        Err(error) if text.split('"').any(|key| row::known_column(key) == Some(row::FAIL_TO_PASS)) => {
            Err(DatasetError::damaged(
                &path.display().to_string(),
                format!("it is not valid JSON: {error}; mend that line"),
            ))
        }
        _ => Ok(None),
    }
}

/// `[task] name` in `task.toml`, or else the folder's.
fn name(task: &Path) -> Result<String, DatasetError> {
    let path = task.join(TASK_FILE);
    let text = path.is_file().then(|| file::bytes(&path)).transpose()?.unwrap_or_default();
    let settings: toml::Table = testsift_parse::decode_text(&text).0.parse().map_err(|error: toml::de::Error| {
        DatasetError::damaged(
            &path.display().to_string(),
            format!("it is not valid TOML: {}; mend it", error.message()),
        )
    })?;
    let named = settings.get("task").and_then(|task| task.get("name")?.as_str());
    let folder = std::path::absolute(task).map_err(|error| DatasetError::read(task, error))?;
    Ok(named.map_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), str::to_owned))
}
