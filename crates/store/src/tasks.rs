//! Merges datasets into one task per instance, and keeps the result as tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema};
use bytes::Bytes;
use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::{Map, Value};
use testsift_grade::{EMPTY_PATCH, Group, Task, patch_digest, patched_files, swebench};

use crate::catalog::Catalog;
use crate::error::{Result, StoreError};
use crate::objects::Objects;
use crate::schema::{self, Stored};
use crate::table::{Cell, TableWriter, push};
use crate::table_reader::TableReader;
use crate::{DatasetInfo, TaskRow};

pub(crate) const DATASET_ROWS: &str = "rows";
const ROW_GROUP: usize = 16 << 20;
/// A dataset's column goes into `tasks` if each value is one line of at most this many bytes.
const SHORT: usize = 256;

/// The tasks of a store's datasets, by instance.
#[derive(Debug, Default)]
pub struct Tasks {
    /// Each with the digest of its gold patch.
    by_instance: HashMap<String, (Task, Option<String>)>,
}

impl Tasks {
    /// The task of an instance.
    pub fn get(&self, instance_id: &str) -> Option<&Task> {
        self.by_instance.get(instance_id).map(|(task, _)| task)
    }

    /// Whether the store has no dataset.
    pub fn is_empty(&self) -> bool {
        self.by_instance.is_empty()
    }

    pub(crate) fn gold_digest(&self, instance_id: &str) -> Option<&str> {
        self.by_instance.get(instance_id)?.1.as_deref()
    }

    pub(crate) fn load(objects: &Objects, catalog: &Catalog) -> Result<Self> {
        let file = |stored: Stored| catalog.file(objects, stored.name());
        let Some((tasks, expected)) = file(Stored::Tasks).zip(file(Stored::Expected)) else {
            return Ok(Self::default());
        };
        let mut lists = HashMap::<String, [Vec<String>; 2]>::default();
        TableReader::open(objects, &expected)?.scan(&["instance_id", "test_group", "name"], None, |batch| {
            let (instance_id, group, name) =
                (batch.text("instance_id")?, batch.text("test_group")?, batch.text("name")?);
            for row in batch.rows() {
                let both = lists.entry(instance_id(row).unwrap_or_default().to_owned()).or_default();
                both[usize::from(group(row) == Some(Group::PassToPass.as_str()))].extend(name(row).map(str::to_owned));
            }
            Ok(())
        })?;
        let mut by_instance = HashMap::default();
        let columns = ["instance_id", "log_parser", "eval_type", "patch_digest"];
        TableReader::open(objects, &tasks)?.scan(&columns, None, |batch| {
            let (instance_id, log_parser) = (batch.text("instance_id")?, batch.text("log_parser")?);
            let (eval_type, digest) = (batch.text("eval_type")?, batch.text("patch_digest")?);
            for row in batch.rows() {
                let instance_id = instance_id(row).unwrap_or_default();
                let [fail_to_pass, pass_to_pass] = lists.remove(instance_id).unwrap_or_default();
                let task = Task::new(instance_id.to_owned(), fail_to_pass, pass_to_pass)
                    .with_log_parser(log_parser(row).map(str::to_owned))
                    .with_eval_type(eval_type(row).map(str::to_owned));
                by_instance.insert(instance_id.to_owned(), (task, digest(row).map(str::to_owned)));
            }
            Ok(())
        })?;
        Ok(Self { by_instance })
    }
}

/// A row as it was stored: its keys are canonical, and its lists are arrays.
pub(crate) fn stored_row(row: Map<String, Value>, number: usize) -> TaskRow {
    let text = |key: &str| row.get(key).and_then(Value::as_str).map(str::to_owned);
    let names = |group: Group| {
        let list = row.get(group.as_str()).and_then(Value::as_array).into_iter().flatten();
        list.filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let instance_id = text("instance_id").unwrap_or_default();
    let usual = || text("repo").and_then(|repo| swebench::parser_for(&repo)).or(swebench::parser_for(&instance_id));
    let log_parser = text("log_parser").or_else(|| usual().map(str::to_owned));
    let task = Task::new(instance_id, names(Group::FailToPass), names(Group::PassToPass));
    TaskRow { task: task.with_log_parser(log_parser).with_eval_type(text("eval_type")), row, number }
}

/// The rows that define one instance, each with its dataset.
type Definitions<'a> = Vec<(&'a DatasetInfo, &'a TaskRow)>;

/// The catalog's tables, by name, and the tasks in them.
pub(crate) fn encode(datasets: &[(DatasetInfo, &[TaskRow])]) -> Result<(Vec<(&'static str, Bytes)>, Tasks)> {
    let merged = merge(datasets)?;
    let (rows, (tasks, expected)) =
        rayon::join(|| encode_rows(datasets), || (encode_tasks(&merged), encode_expected(&merged)));
    let ((tasks_file, tasks), expected) = (tasks?, expected?);
    Ok((vec![(DATASET_ROWS, rows?), (Stored::Tasks.name(), tasks_file), (Stored::Expected.name(), expected)], tasks))
}

fn merge<'a>(datasets: &'a [(DatasetInfo, &'a [TaskRow])]) -> Result<Vec<Definitions<'a>>> {
    let mut merged = IndexMap::<&str, Definitions<'_>>::new();
    for (dataset, row) in datasets.iter().flat_map(|(dataset, rows)| rows.iter().map(move |row| (dataset, row))) {
        let definitions = merged.entry(row.task.instance_id()).or_default();
        for (first, first_row) in definitions.iter() {
            if let Some(column) = difference(&first_row.task, &row.task) {
                return Err(StoreError::Conflict {
                    instance: row.task.instance_id().to_owned(),
                    column,
                    first: first.source.clone(),
                    first_row: first_row.number,
                    second: dataset.source.clone(),
                    second_row: row.number,
                });
            }
        }
        definitions.push((dataset, row));
    }
    Ok(merged.into_values().collect())
}

/// The column on which two definitions of an instance disagree. The order of a list does not count.
fn difference(first: &Task, second: &Task) -> Option<&'static str> {
    fn names(task: &Task, group: Group) -> BTreeSet<&str> {
        task.names().iter().filter(|listed| listed.group == group).map(|listed| listed.name.as_str()).collect()
    }
    let list =
        [Group::FailToPass, Group::PassToPass].into_iter().find(|&group| names(first, group) != names(second, group));
    let parsers_differ = first.log_parser().zip(second.log_parser()).is_some_and(|(first, second)| {
        let aliases =
            swebench::Parser::named(first).is_some_and(|parser| Some(parser) == swebench::Parser::named(second));
        first != second && !aliases
    });
    list.map(Group::as_str).or(parsers_differ.then_some("log_parser"))
}

fn encode_rows(datasets: &[(DatasetInfo, &[TaskRow])]) -> Result<Bytes> {
    let mut table = TableWriter::new(Arc::clone(&schema::DATASET_ROWS), ROW_GROUP)?;
    for (index, (_, rows)) in (0_i64..).zip(datasets) {
        for row in *rows {
            let json = serde_json::to_string(&row.row).map_err(StoreError::internal)?;
            push!(table, index, i64::try_from(row.number).unwrap_or(0), json.as_str())?;
        }
    }
    table.finish()
}

fn encode_expected(merged: &[Definitions<'_>]) -> Result<Bytes> {
    let mut table = TableWriter::new(Stored::Expected.schema(), ROW_GROUP)?;
    for (_, TaskRow { task, .. }) in merged.iter().filter_map(|definitions| definitions.first()) {
        for listed in task.names() {
            push!(table, task.instance_id(), listed.group.as_str(), listed.name.as_str(), listed.form.as_str())?;
        }
    }
    table.finish()
}

fn encode_tasks(merged: &[Definitions<'_>]) -> Result<(Bytes, Tasks)> {
    let others = short_columns(merged);
    let mut fields = Stored::Tasks.schema().fields().to_vec();
    fields.extend(others.iter().map(|name| Arc::new(Field::new(*name, DataType::Utf8, true))));
    let mut table = TableWriter::new(Arc::new(Schema::new(fields)), ROW_GROUP)?;
    let mut tasks = Tasks::default();
    for definitions in merged {
        let Some((_, first)) = definitions.first() else { continue };
        let value =
            |key: &str| definitions.iter().find_map(|(_, row)| row.row.get(key).filter(|value| !value.is_null()));
        let text = |key: &str| value(key).and_then(Value::as_str);
        let log_parser = definitions.iter().find_map(|(_, row)| row.task.log_parser());
        let datasets = definitions.iter().map(|(dataset, _)| dataset.name.as_str()).collect::<Vec<_>>().join(",");
        let digest = text("patch").map(patch_digest).filter(|digest| digest != EMPTY_PATCH);
        let test_files = text("test_patch").map(|patch| patched_files(patch).join("\n"));
        let spelled = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let other_values: Vec<_> = others.iter().map(|name| value(name).map(spelled)).collect();

        let task = first.task.clone().with_log_parser(log_parser.map(str::to_owned));
        let known = [Some(task.instance_id()), Some(&datasets), text("repo"), text("version"), log_parser];
        let cells = known.into_iter().chain([task.eval_type(), digest.as_deref(), test_files.as_deref()]);
        table.push(&cells.chain(other_values.iter().map(Option::as_deref)).map(Cell::Text).collect::<Vec<_>>())?;
        tasks.by_instance.insert(task.instance_id().to_owned(), (task, digest));
    }
    Ok((table.finish()?, tasks))
}

fn short_columns<'a>(merged: &[Definitions<'a>]) -> Vec<&'a str> {
    let mut short = IndexMap::<&str, bool>::new();
    for (name, value) in merged.iter().flatten().flat_map(|(_, row)| &row.row) {
        *short.entry(name).or_insert(true) &= match value {
            Value::String(text) => text.len() <= SHORT && !text.contains('\n'),
            Value::Array(_) | Value::Object(_) => false,
            _ => true,
        };
    }
    let known = Stored::Tasks.schema();
    let is_new = |name: &str| !name.is_empty() && known.field_with_name(name).is_err();
    short.into_iter().filter(|&(name, short)| short && is_new(name)).map(|(name, _)| name).collect()
}
