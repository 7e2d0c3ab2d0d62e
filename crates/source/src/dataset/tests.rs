//! One small dataset, saved in every way, must always read the same.

mod files;
mod folders;
mod hub;

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListBuilder, RecordBatch, StringArray, StringBuilder};
use serde_json::{Value, json};

use super::{DatasetError, DatasetFiles, TaskRow};

/// All that a source gives.
#[derive(Debug)]
struct Dataset {
    name: String,
    source: String,
    split: Option<String>,
    digest: String,
    tasks: Vec<TaskRow>,
    warnings: Vec<String>,
}

impl Dataset {
    fn of(files: DatasetFiles) -> Result<Self, DatasetError> {
        let mut tasks = Vec::new();
        let warnings = files.for_each_task(|task, _| {
            tasks.push(task);
            Ok::<_, DatasetError>(())
        })?;
        let DatasetFiles { name, source, split, digest, .. } = files;
        Ok(Self { name, source, split, digest, tasks, warnings })
    }
}

fn sample() -> Vec<Value> {
    vec![
        json!({"instance_id": "shop-1", "version": "3.10", "FAIL_TO_PASS": ["test_é[a, b]"], "PASS_TO_PASS": []}),
        json!({"instance_id": "shop-2", "version": "4.0", "FAIL_TO_PASS": ["a"], "PASS_TO_PASS": ["it's", "b\\n"]}),
    ]
}

fn rows(dataset: &Dataset) -> Vec<Value> {
    dataset.tasks.iter().map(|task| task.row.clone().into()).collect()
}

fn ids(dataset: &Dataset) -> Vec<&str> {
    dataset.tasks.iter().map(|row| row.task.instance_id()).collect()
}

fn batch(ids: &[&str]) -> RecordBatch {
    let mut lists = ListBuilder::new(StringBuilder::new());
    ids.iter().for_each(|_| lists.append_value([Some("test_fixed")]));
    let columns: [(_, ArrayRef); 3] = [
        ("instance_id", Arc::new(StringArray::from(ids.to_vec()))),
        ("FAIL_TO_PASS", Arc::new(lists.finish())),
        ("PASS_TO_PASS", Arc::new(StringArray::from(vec![r#"["test_kept"]"#; ids.len()]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn parquet(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn arrow_stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow::ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = root.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

#[track_caller]
fn assert_refused(result: Result<Dataset, DatasetError>, words: &str) {
    let message = result.map(|dataset| dataset.name).expect_err(words).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
