//! Grades stored attempts by lists that the store does not have, and writes nothing.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use testsift_grade::{Task, Verdict};
use testsift_source::{Budget, MAX_LOG_SIZE, Published};

use crate::derivation::Derivation;
use crate::error::Result;
use crate::id::AttemptId;
use crate::inputs::Input;
use crate::manifest::{Segment, rows_of};
use crate::{Snapshot, StoreError};

/// The stored attempts of one log, which can be graded against any task. A log with several runs of the tests has several.
pub struct Gradable<'a> {
    inputs: Vec<Input>,
    derivation: &'a Derivation,
}

impl std::fmt::Debug for Gradable<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Gradable").field(&self.attempt_ids()).finish()
    }
}

impl Gradable<'_> {
    /// The `attempt_id` of each.
    pub fn attempt_ids(&self) -> Vec<String> {
        self.inputs.iter().map(|input| input.id.to_string()).collect()
    }

    /// Leaves out their harness's verdict, for lists that the harness never saw.
    #[must_use]
    pub fn without_published_verdict(mut self) -> Self {
        self.inputs.iter_mut().for_each(|input| input.attempt.published = Published::default());
        self
    }

    /// Lends `look` the place of each, and the verdict that an ingest of `task` would give it. None if it would not be graded.
    pub fn grade<T>(
        &self,
        task: &Arc<Task>,
        look: impl Fn(usize, &Verdict<'_>) -> T,
    ) -> Result<Vec<Option<T>>, StoreError> {
        let mut seen = Vec::new();
        self.derivation.derive_against(&self.inputs, Some(Arc::clone(task)), |place, derived| {
            seen.push(derived.verdict().map(|verdict| look(place, verdict)));
            Ok(())
        })?;
        Ok(seen)
    }
}

impl Snapshot {
    /// What `work` makes of the attempts with these ids, a log at a time and in no promised order. Each of the store's files is read once.
    pub fn with_attempts<'i, T: Send>(
        &self,
        attempt_ids: impl IntoIterator<Item = &'i str>,
        work: impl Fn(Gradable<'_>) -> Result<T, StoreError> + Sync,
    ) -> Result<Vec<T>, StoreError> {
        let wanted: HashSet<AttemptId> = attempt_ids.into_iter().filter_map(|id| id.parse().ok()).collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let (derivation, budget) =
            (Derivation::new(&self.objects, &self.manifest, |_| true)?, Budget::new(MAX_LOG_SIZE));
        let of_segment = |segment: &Segment| {
            let ids = segment.ids(&self.objects)?;
            let rows = rows_of(ids.iter().filter(|(id, _)| wanted.contains(id)).map(|(_, row)| *row));
            let mut answers = Vec::new();
            if !rows.is_empty() {
                segment.for_each_log(&self.objects, &rows, &budget, |_, inputs| {
                    work(Gradable { inputs: inputs.to_vec(), derivation: &derivation })
                        .map(|answer| answers.push(answer))
                })?;
            }
            Ok(answers)
        };
        let answers: Vec<_> = self.manifest.segments.par_iter().map(of_segment).collect::<Result<_>>()?;
        Ok(answers.into_iter().flatten().collect())
    }
}
