//! Rows from a task repository: `tasks/<instance>/task.yaml` for the short columns, with a file for each long one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{Content, DatasetError, file, folder, row, yaml};

const TASK_FILE: &str = "task.yaml";
const TESTS_FILE: &str = "tests.json";
/// Grading needs none of these, so each may be absent.
const COLUMN_FILES: [(&str, &str); 5] = [
    ("patch", "gold.patch"),
    ("test_patch", "test.patch"),
    ("eval_script", "eval.sh"),
    ("problem_statement", "problem_statement.md"),
    ("hints_text", "hints.md"),
];

/// The task folders of a repository, of its `tasks` folder, or of one task. `None` if it is none of these.
pub(super) fn task_folders(folder: &Path) -> Option<Vec<PathBuf>> {
    if folder.join(TASK_FILE).is_file() {
        return Some(vec![folder.to_owned()]);
    }
    [folder.join("tasks"), folder.to_owned()].iter().find_map(|parent| {
        let mut tasks: Vec<_> = parent.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
        // A task that has lost its task.yaml is kept, to be refused by name.
        tasks.retain(|task| task.join(TASK_FILE).is_file() || task.join(TESTS_FILE).is_file());
        tasks.sort();
        tasks.iter().any(|task| task.join(TASK_FILE).is_file()).then_some(tasks)
    })
}

pub(super) fn read(root: &Path, tasks: &[PathBuf], wanted: Option<&str>) -> Result<Content, DatasetError> {
    let mut content = Content::default();
    let mut rows = Vec::new();
    for task in tasks {
        rows.push((task, read_yaml(&task.join(TASK_FILE))?));
    }
    let splits: BTreeSet<_> = rows.iter().filter_map(|(_, cells)| row::split(cells)).collect();
    if !splits.is_empty() {
        content.split = Some(folder::choose_split(&root.display().to_string(), splits, wanted)?.to_owned());
    }
    for (task, mut cells) in rows {
        match (row::split(&cells), content.split.as_deref()) {
            (None, Some(_)) => content.warnings.push(format!("`{}` names no split, and is left out", task.display())),
            (split, chosen) if split != chosen => {}
            _ => {
                add_files(task, &mut cells)?;
                content.add_row(task.display().to_string(), cells)?;
            }
        }
    }
    Ok(content)
}

fn add_files(task: &Path, cells: &mut Map<String, Value>) -> Result<(), DatasetError> {
    if let Some(name) = task.file_name() {
        cells.entry(row::INSTANCE_ID).or_insert_with(|| name.to_string_lossy().into());
    }
    for (column, name) in COLUMN_FILES {
        let path = task.join(name);
        if path.exists() {
            cells.insert(column.to_owned(), testsift_parse::decode_text(&file::bytes(&path)?).0.into());
        }
    }
    let path = task.join(TESTS_FILE);
    let (name, bytes) = (path.display().to_string(), file::bytes(&path)?);
    let lists: Map<String, Value> = serde_json::from_str(&super::standard_json(&file::decode(&name, &bytes)?))
        .map_err(|error| DatasetError::damaged(&name, format!("it is not a JSON object: {error}; mend that line")))?;
    cells.extend(lists);
    Ok(())
}

fn read_yaml(path: &Path) -> Result<Map<String, Value>, DatasetError> {
    let (name, bytes) = (path.display().to_string(), file::bytes(path)?);
    yaml::mapping(&name, &file::decode(&name, &bytes)?)
}
