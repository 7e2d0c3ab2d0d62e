//! The patches that were submitted, from a predictions file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::dataset::records;
use crate::error::{Result, SourceError};
use crate::file::File;

/// One predictions file.
#[derive(Debug)]
pub struct Predictions {
    pub(crate) file: File,
    /// By instance, in the order of the file.
    rows: BTreeMap<String, Vec<Prediction>>,
    models: BTreeSet<String>,
    /// Its one model, or none, goes by another name in the folders, so its rows are for whichever model they have.
    for_any_model: bool,
}

#[derive(Debug)]
struct Prediction {
    model: Option<String>,
    patch: String,
}

/// A model as the harness spells it in a path.
fn folder_name(model: &str) -> String {
    model.trim().replace('/', "__")
}

impl Predictions {
    /// Reads the file at a path or an `s3://` URL.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(&File::named_by_user(path)?)
    }

    pub(crate) fn read(file: &File) -> Result<Self> {
        let refuse = |reason: String| SourceError::Unusable { file: file.display(), reason };
        let (mut rows, mut models) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for (mut row, number) in records(&file.display(), file.stored_bytes()?)?.into_iter().zip(1..) {
            let patch = ["model_patch", "patch", "prediction"].iter().find_map(|key| row.remove(*key));
            let (Some(Value::String(instance_id)), Some(patch @ (Value::String(_) | Value::Null))) =
                (row.remove("instance_id"), patch)
            else {
                return Err(refuse(format!(
                    "row {number} lacks an instance_id or a model_patch; give both in each row"
                )));
            };
            let model = row.get("model_name_or_path").and_then(Value::as_str).map(folder_name);
            let model = model.filter(|model| !model.is_empty());
            models.extend(model.clone());
            let patch = patch.as_str().unwrap_or_default().to_owned();
            rows.entry(instance_id).or_default().push(Prediction { model, patch });
        }
        if rows.is_empty() {
            return Err(refuse("it has no rows; export it again".to_owned()));
        }
        Ok(Self { file: file.clone(), rows, for_any_model: models.len() <= 1, models })
    }

    /// Changes when the file does.
    pub fn stamp(&self) -> i64 {
        self.file.stamp
    }

    /// Keeps its rows from the other models, if it names one of these.
    pub(crate) fn set_against<'a>(&mut self, mut models: impl Iterator<Item = &'a str>) {
        self.for_any_model &= !models.any(|model| self.models.contains(&folder_name(model)));
    }

    pub(crate) fn is_for_any_model(&self) -> bool {
        self.for_any_model
    }

    /// The model's last patch for the instance.
    pub(crate) fn patch(&self, instance_id: &str, model: Option<&str>) -> Option<&str> {
        let model = model.map(folder_name);
        let is_named = model.as_ref().is_some_and(|model| self.models.contains(model));
        let is_its = |row: &&Prediction| self.for_any_model || is_named && (row.model.is_none() || row.model == model);
        Some(&self.rows.get(instance_id)?.iter().rfind(is_its)?.patch)
    }

    /// The instances for which the model has a patch, even an empty one.
    pub(crate) fn instances<'a>(&'a self, model: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        self.rows.keys().map(String::as_str).filter(move |instance_id| self.patch(instance_id, model).is_some())
    }
}
