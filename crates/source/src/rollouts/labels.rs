//! A rollout's other short columns, such as `step`, which the table `labels` shows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cells, is_same_name};
use crate::digest64;

/// The longest text that is a label, in bytes.
const LONGEST: usize = 200;
/// What trainers call a rollout's step, and its group.
const PLACES: [&[&str]; 2] = [&["step", "global_step", "iteration"], &["group_id", "group", "uid"]];

/// A rollout's other short columns, by name. Those inside an object have dots in theirs: `info.step`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowLabels(BTreeMap<String, String>);

impl RowLabels {
    /// The short cells of `row` whose columns are not `is_read` as something else.
    pub(super) fn of(row: &Cells, is_read: &dyn Fn(&str) -> bool) -> Self {
        let mut labels = Self::default();
        labels.add(row, "", is_read);
        labels
    }

    fn add(&mut self, cells: &Cells, prefix: &str, is_read: &dyn Fn(&str) -> bool) {
        for (name, cell) in cells {
            let name = format!("{prefix}{name}");
            let value = match cell {
                _ if name.len() > LONGEST || is_read(&name) => continue,
                // An object deeper down is data, such as a status for each test.
                Value::Object(inner) if prefix.is_empty() => {
                    self.add(inner, &format!("{name}."), is_read);
                    continue;
                }
                Value::String(text) if text.len() <= LONGEST && !text.trim().contains('\n') => text.trim().to_owned(),
                // pandas writes 10 as 10.0 in a column that has a gap.
                Value::Number(number) => {
                    number.as_f64().filter(|_| number.is_f64()).map_or(number.to_string(), |it| it.to_string())
                }
                Value::Bool(flag) => flag.to_string(),
                _ => continue,
            };
            self.0.extend((!value.is_empty()).then_some((name, value)));
        }
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the labels of `earlier` that these lack.
    pub fn keep(&mut self, earlier: &Self) {
        earlier.iter().for_each(|(name, value)| _ = self.0.entry(name.to_owned()).or_insert_with(|| value.to_owned()));
    }

    /// Digests of its step and of its group. Two rows that differ in either are two rollouts, however alike they are.
    pub fn place_in_training(&self) -> [Option<i64>; 2] {
        let value = |usual: &&str| {
            let is_it = |name: &str| is_same_name(name.rsplit('.').next().unwrap_or(name), usual);
            self.iter().find(|(name, _)| is_it(name)).map(|(_, value)| digest64([value.as_bytes()]))
        };
        PLACES.map(|names| names.iter().find_map(value))
    }

    /// As one short text, since a search holds those of all rows at once.
    pub(super) fn packed(&self) -> Option<Box<str>> {
        serde_json::to_string(self).ok().filter(|_| !self.is_empty()).map(Into::into)
    }

    pub(crate) fn unpacked(packed: Option<&str>) -> Self {
        packed.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}
