//! Reads one task's row, and not the others of its dataset.

use arrow::array::Int64Array;
use serde_json::{Map, Value};

use crate::error::Result;
use crate::table_reader::TableReader;
use crate::{Snapshot, StoreError};

impl Snapshot {
    /// An instance's dataset row, but for its two lists. Of several, it is the one that was added first.
    pub fn dataset_cells(&self, instance_id: &str) -> Result<Option<Map<String, Value>>, StoreError> {
        let catalog = &self.manifest.catalog;
        if catalog.datasets.iter().any(|dataset| dataset.number_in_format_1.is_some()) {
            return Ok(self
                .dataset_rows()?
                .into_iter()
                .find(|row| row.get("instance_id").is_some_and(|id| id == instance_id)));
        }
        let Some(tasks) = &catalog.tasks else { return Ok(None) };
        let mut slot = None;
        TableReader::open(&self.objects, tasks)?.scan(&["instance_id", "testsift_slot"], |batch| {
            let (ids, slots) = (batch.text("instance_id")?, batch.column::<Int64Array>("testsift_slot")?);
            slot = slot.or(batch.rows().find(|&at| ids(at) == Some(instance_id)).map(|at| slots.value(at)));
            Ok(())
        })?;
        let Some(slot) = slot else { return Ok(None) };
        let mut cells = None;
        for dataset in &catalog.datasets {
            let file = TableReader::open(&self.objects, &dataset.rows)?;
            for group in file.groups(|first, last| (first..=last).contains(&slot)) {
                file.scan_group(group, &["slot", "row"], |batch| {
                    let (slots, json) = (batch.column::<Int64Array>("slot")?, batch.text("row")?);
                    if let Some(row) = batch.rows().find(|&at| slots.value(at) == slot).and_then(json) {
                        cells = Some(serde_json::from_str(row).map_err(|error| file.damaged(error))?);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(cells)
    }
}
