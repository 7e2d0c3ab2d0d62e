//! Rows from a task repository: `tasks/<instance>/task.yaml` for the short columns, with a file for each long one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::{Content, DatasetError, file, folder, json, row};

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
const MAX_YAML_DEPTH: usize = 32;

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
    let lists: Map<String, Value> = serde_json::from_str(&json::standard(&file::decode(&name, &bytes)?))
        .map_err(|error| DatasetError::damaged(&name, format!("it is not a JSON object: {error}; mend that line")))?;
    cells.extend(lists);
    Ok(())
}

fn read_yaml(path: &Path) -> Result<Map<String, Value>, DatasetError> {
    let (name, bytes) = (path.display().to_string(), file::bytes(path)?);
    let text = file::decode(&name, &bytes)?;
    let mut yaml = Yaml { parser: Parser::new_from_str(&text), anchors: Default::default(), copied: 0 };
    match yaml.node(0) {
        Ok(Some(Value::Object(cells))) => Ok(cells),
        Ok(_) => Err(DatasetError::damaged(&name, "it is not a YAML mapping; write one `column: value` on each line")),
        Err(problem) => Err(DatasetError::damaged(&name, format!("it is not valid YAML: {problem}; mend it"))),
    }
}

/// Builds values from the parser's events. The crate's own loader would copy aliases without limit.
struct Yaml<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: std::collections::HashMap<usize, Value>,
    copied: usize,
}

impl Yaml<'_> {
    /// The next value, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        if depth > MAX_YAML_DEPTH {
            return Err(format!("it nests more than {MAX_YAML_DEPTH} deep"));
        }
        let (value, anchor) = match self.parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::Nothing | Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::StreamEnd | Event::DocumentEnd | Event::SequenceEnd | Event::MappingEnd => return Ok(None),
            Event::Alias(anchor) => return self.copy(self.anchors.get(&anchor).cloned().unwrap_or_default()).map(Some),
            Event::Scalar(text, TScalarStyle::Plain, anchor, _) => (plain(text), anchor),
            Event::Scalar(text, _, anchor, _) => (text.into(), anchor),
            Event::SequenceStart(anchor, _) => {
                (std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut fields = Map::new();
                while let Some(key) = self.node(depth + 1)? {
                    let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                    fields.insert(key, self.node(depth + 1)?.unwrap_or_default());
                }
                (fields.into(), anchor)
            }
        };
        if anchor != 0 {
            let copy = self.copy(value.clone())?;
            self.anchors.insert(anchor, copy);
        }
        Ok(Some(value))
    }

    /// Counts a copy against a small allowance, which also bounds how deep aliases can nest.
    fn copy(&mut self, value: Value) -> Result<Value, String> {
        self.copied += file::size(&value);
        if self.copied > 1 << 20 { Err("its aliases expand to more than 1 MiB".to_owned()) } else { Ok(value) }
    }
}

/// An unquoted scalar. Numbers with a point or a leading zero stay text, because `version: 3.10` is not 3.1.
fn plain(text: String) -> Value {
    match text.as_str() {
        "" | "~" | "null" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        _ => text.parse::<i64>().ok().filter(|number| number.to_string() == text).map_or(text.into(), Value::from),
    }
}
