//! The `index` file: each attempt's record, and the keys by which it is looked up.

use arrow::array::Int64Array;
use testsift_source::{Budget, Labels, MAX_LOG_SIZE, digest64};

use super::Input;
use crate::error::Result;
use crate::format1;
use crate::id::AttemptId;
use crate::manifest::Segment;
use crate::objects::Objects;
use crate::table::table;
use crate::table_reader::TableReader;

table! {
    pub(super) IndexTable, |(slot, input, id, record): (i64, &Input, &str, &str)| {
        slot: i64 = slot,
        attempt_id: Unique = id,
        location: i64 = input.location,
        labels_key: i64 = labels_key(&input.attempt.labels),
        own_labels_key: i64 = labels_key(&input.own_labels),
        record: Unique = record,
    }
}

/// A digest of the run, the model and the instance.
pub(crate) fn labels_key(labels: &Labels) -> i64 {
    let fields = [Some(&labels.run), labels.model.as_ref(), labels.instance_id.as_ref()];
    digest64(fields.map(|field| field.map_or(&[][..], |text| text.as_bytes())))
}

/// What can be known of a stored attempt without reading its record.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Keys {
    pub(crate) id: AttemptId,
    pub(crate) location: i64,
    /// The [`labels_key`] of its labels, and of those that its layout gave.
    pub(crate) labels: [i64; 2],
}

impl Keys {
    pub(crate) fn of(input: &Input) -> Self {
        let labels = [labels_key(&input.attempt.labels), labels_key(&input.own_labels)];
        Self { id: input.id, location: input.location, labels }
    }
}

impl Segment {
    /// Hands the live attempts that are `wanted` to `visit`, each with its row and without its parts.
    pub(crate) fn look_up(
        &self,
        objects: &Objects,
        mut wanted: impl FnMut(u32, Keys) -> bool,
        mut visit: impl FnMut(u32, Input),
    ) -> Result<()> {
        let Some(index) = self.index.as_ref().filter(|_| !self.is_format_1) else {
            let mut offer = |row, input: Input| {
                if self.live.contains(&row) && wanted(row, Keys::of(&input)) {
                    visit(row, input);
                }
                Ok(())
            };
            return match self.is_format_1 {
                true => format1::inputs(objects, self)?.into_iter().try_for_each(|(row, input)| offer(row, input)),
                false => self.for_each_input(objects, &self.live, &Budget::new(MAX_LOG_SIZE), offer),
            };
        };
        let index = TableReader::open_checked(objects, index)?;
        let mut chosen = foldhash::HashSet::default();
        index.scan(&["slot", "attempt_id", "location", "labels_key", "own_labels_key"], |batch| {
            let long = |name| batch.column::<Int64Array>(name);
            let (slot, id, location) = (long("slot")?, batch.text("attempt_id")?, long("location")?);
            let labels = [long("labels_key")?, long("own_labels_key")?];
            for at in batch.rows() {
                let id = id(at).unwrap_or_default().parse().map_err(|error| index.damaged(error))?;
                let keys = Keys { id, location: location.value(at), labels: labels.map(|keys| keys.value(at)) };
                let row = self.id.row(slot.value(at));
                if self.live.contains(&row) && wanted(row, keys) {
                    chosen.insert(row);
                }
            }
            Ok(())
        })?;
        if chosen.is_empty() {
            return Ok(());
        }
        index.scan(&["slot", "record"], |batch| {
            let (slot, record) = (batch.column::<Int64Array>("slot")?, batch.text("record")?);
            for (at, row) in batch.rows().map(|at| (at, self.id.row(slot.value(at)))) {
                if chosen.contains(&row) {
                    let input = serde_json::from_str(record(at).unwrap_or_default());
                    visit(row, input.map_err(|error| index.damaged(error))?);
                }
            }
            Ok(())
        })
    }

    /// The ids of the live attempts, in order, each with its row.
    pub(crate) fn ids(&self, objects: &Objects) -> Result<Vec<(AttemptId, u32)>> {
        let mut ids = Vec::new();
        let note = |row, keys: Keys| {
            ids.push((keys.id, row));
            false
        };
        self.look_up(objects, note, |_, _| {})?;
        ids.sort_unstable();
        Ok(ids)
    }
}
