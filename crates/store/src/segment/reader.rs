//! Reads attempts back from a segment.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, BooleanArray, Int32Array, Int64Array};

use super::texts::pieces;
use super::{ATTEMPTS, Segment, TEXTS};
use crate::attempt::{Archived, Attempt, AttemptId, Labels, Texts};
use crate::error::Result;
use crate::objects::Objects;
use crate::source::Budget;
use crate::table_reader::{Batch, TableReader, damaged};

/// What it takes to tell whether a stored version of an attempt is live and up to date.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Version {
    pub(crate) id: AttemptId,
    pub(crate) slot: i64,
    pub(crate) fingerprint: i64,
    pub(crate) archived: Archived,
    pub(crate) read_at: i64,
    /// Of the catalog under which its rows were derived.
    pub(crate) generation: i64,
    pub(crate) by_this_release: bool,
    pub(crate) removed: bool,
}

impl Segment {
    fn open<'a>(&'a self, objects: &'a Objects, table: &str) -> Result<TableReader<'a>> {
        TableReader::open(objects, self.file(objects, table)?)
    }

    pub(crate) fn versions(&self, objects: &Objects) -> Result<Vec<Version>> {
        #[rustfmt::skip]
        let columns = [
            "slot", "attempt_id", "fingerprint", "archive_key", "archive_attempts", "read_at", "generation",
            "code_version", "removed",
        ];
        let mut versions = Vec::new();
        self.open(objects, ATTEMPTS)?.scan(&columns, None, |batch| {
            let long = |name| batch.column::<Int64Array>(name);
            let (slot, fingerprint) = (long("slot")?, long("fingerprint")?);
            let (read_at, generation) = (long("read_at")?, long("generation")?);
            let (id, code_version) = (batch.text("attempt_id")?, batch.text("code_version")?);
            let (removed, archived) = (batch.column::<BooleanArray>("removed")?, archived(batch)?);
            for row in batch.rows() {
                versions.push(Version {
                    id: attempt_id(batch, id(row))?,
                    slot: slot.value(row),
                    fingerprint: fingerprint.value(row),
                    archived: archived(row),
                    read_at: read_at.value(row),
                    generation: generation.value(row),
                    by_this_release: code_version(row) == Some(crate::VERSION),
                    removed: removed.value(row),
                });
            }
            Ok(())
        })?;
        Ok(versions)
    }

    /// The attempts by slot, without their texts.
    pub(crate) fn attempts(&self, objects: &Objects) -> Result<BTreeMap<i64, Attempt>> {
        #[rustfmt::skip]
        let columns = [
            "slot", "attempt_id", "path", "run", "model", "instance_id", "declared_phase", "has_test_output",
            "problem", "fingerprint", "archive_key", "archive_attempts", "read_at", "removed", "published_resolved",
        ];
        let mut attempts = BTreeMap::new();
        self.open(objects, ATTEMPTS)?.scan(&columns, None, |batch| {
            let long = |name| batch.column::<Int64Array>(name);
            let flag = |name| batch.column::<BooleanArray>(name);
            let (slot, fingerprint, read_at) = (long("slot")?, long("fingerprint")?, long("read_at")?);
            let (has_output, removed, published) =
                (flag("has_test_output")?, flag("removed")?, flag("published_resolved")?);
            let (id, path, problem) = (batch.text("attempt_id")?, batch.text("path")?, batch.text("problem")?);
            let (run, model) = (batch.text("run")?, batch.text("model")?);
            let (instance_id, phase) = (batch.text("instance_id")?, batch.text("declared_phase")?);
            let archived = archived(batch)?;
            for row in batch.rows() {
                let attempt = Attempt {
                    id: attempt_id(batch, id(row))?,
                    path: path(row).unwrap_or_default().to_owned(),
                    labels: Labels {
                        run: run(row).unwrap_or_default().into(),
                        model: model(row).map(Arc::from),
                        instance_id: instance_id(row).map(Arc::from),
                        phase: phase(row).and_then(|phase| phase.parse().ok()),
                    },
                    has_test_output: has_output.value(row),
                    problem: problem(row).map(str::to_owned),
                    published_resolved: published.is_valid(row).then(|| published.value(row)),
                    fingerprint: fingerprint.value(row),
                    archived: archived(row),
                    read_at: read_at.value(row),
                    removed: removed.value(row),
                    texts: Texts::default(),
                };
                attempts.insert(slot.value(row), attempt);
            }
            Ok(())
        })?;
        Ok(attempts)
    }

    /// One attempt's texts, from only the row groups that hold them.
    pub(crate) fn texts(&self, objects: &Objects, slot: i64) -> Result<Texts> {
        let mut texts = Texts::default();
        pieces(&self.open(objects, TEXTS)?, Some(slot), |owner, part, piece| {
            if owner == slot {
                texts.append(part, piece);
            }
            Ok(())
        })?;
        Ok(texts)
    }

    /// Gives each of `attempts` its texts and hands it to `visit`, one at a time.
    pub(crate) fn fill(
        &self,
        objects: &Objects,
        mut attempts: BTreeMap<i64, Attempt>,
        budget: &Budget,
        mut visit: impl FnMut(Attempt) -> Result<()>,
    ) -> Result<()> {
        let mut claim = budget.claim();
        pieces(&self.open(objects, TEXTS)?, None, |slot, part, piece| {
            while let Some(earlier) = attempts.first_entry().filter(|first| *first.key() < slot) {
                visit(earlier.remove())?;
                claim = budget.claim();
            }
            if let Some(attempt) = attempts.get_mut(&slot) {
                attempt.texts.append(part, piece);
                claim.grow_to(attempt.texts.log.as_ref().map_or(0, Vec::len) as u64);
            }
            Ok(())
        })?;
        attempts.into_values().try_for_each(visit)
    }

    /// Checks a child file against the digest that the commit recorded for it.
    pub(crate) fn verify(&self, objects: &Objects, table: &str) -> Result<()> {
        let file = self.file(objects, table)?;
        let digest = blake3::hash(&objects.get(&file.location)?).to_hex();
        if self.open(objects, ATTEMPTS)?.annotation(table) == Some(digest.as_str()) {
            return Ok(());
        }
        Err(damaged(objects, file, &"it is not the file that was committed"))
    }
}

fn archived<'b>(batch: &'b Batch<'_>) -> Result<impl Fn(usize) -> Archived + use<'b>> {
    let (key, attempts) = (batch.column::<Int64Array>("archive_key")?, batch.column::<Int32Array>("archive_attempts")?);
    Ok(move |row| Archived { key: key.value(row), attempts: attempts.value(row).unsigned_abs() })
}

fn attempt_id(batch: &Batch<'_>, text: Option<&str>) -> Result<AttemptId> {
    text.and_then(AttemptId::parse).ok_or_else(|| batch.damaged(&"an attempt's id is not hexadecimal"))
}
