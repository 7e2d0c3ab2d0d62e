//! The patches of a run, from a predictions file.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{File, read_whole};
use crate::dataset::records;
use crate::error::{Result, StoreError};

/// Patches by instance, each with its model as the harness spells it in a path.
#[derive(Debug, Default)]
pub(crate) struct Predictions {
    patches: HashMap<String, Vec<(String, String)>>,
    models: HashSet<String>,
    /// Changes when one of the files does.
    pub(crate) stamp: i64,
}

impl Predictions {
    pub(crate) fn add(&mut self, file: &File) -> Result<()> {
        let source = file.display();
        let rows = records(&source, read_whole(file)?)?;
        if rows.is_empty() {
            return Err(StoreError::Setting { file: source, reason: "it has no rows; export it again".to_owned() });
        }
        for (index, mut row) in rows.into_iter().enumerate() {
            let patch = ["model_patch", "patch", "prediction"].iter().find_map(|key| row.remove(*key));
            let (Some(Value::String(instance_id)), Some(patch @ (Value::String(_) | Value::Null))) =
                (row.remove("instance_id"), patch)
            else {
                let reason = format!("row {} lacks an instance_id or a model_patch; give both in each row", index + 1);
                return Err(StoreError::Setting { file: source, reason });
            };
            let model = row.get("model_name_or_path").and_then(Value::as_str).unwrap_or_default().replace('/', "__");
            self.models.insert(model.clone());
            self.patches.entry(instance_id).or_default().push((model, patch.as_str().unwrap_or_default().to_owned()));
        }
        self.stamp = self.stamp.rotate_left(1) ^ file.stamp;
        Ok(())
    }

    /// The last patch for the instance. Where the rows are of several models, it must be this model's.
    pub(super) fn patch(&self, instance_id: &str, model: Option<&str>) -> Option<&str> {
        let mut rows = self.patches.get(instance_id)?.iter().rev();
        rows.find(|(name, _)| self.models.len() == 1 || Some(name.as_str()) == model).map(|(_, patch)| patch.as_str())
    }
}
