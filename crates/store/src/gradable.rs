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

/// A stored attempt that can be graded against any task.
pub struct Gradable<'a> {
    input: Input,
    derivation: &'a Derivation,
}

impl std::fmt::Debug for Gradable<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Gradable").field(&self.attempt_id()).finish()
    }
}

impl Gradable<'_> {
    /// The `attempt_id` column.
    pub fn attempt_id(&self) -> String {
        self.input.id.to_string()
    }

    /// Leaves out its harness's verdict, for lists that the harness never saw.
    #[must_use]
    pub fn without_published_verdict(mut self) -> Self {
        self.input.attempt.published = Published::default();
        self
    }

    /// Lends `look` the verdict that an ingest of `task` would give it. None if it would not be graded.
    pub fn grade<T>(&self, task: &Arc<Task>, look: impl FnOnce(&Verdict<'_>) -> T) -> Result<Option<T>, StoreError> {
        let (mut look, mut seen) = (Some(look), None);
        self.derivation.derive_against(std::slice::from_ref(&self.input), Some(Arc::clone(task)), |_, derived| {
            seen = derived.verdict().zip(look.take()).map(|(verdict, look)| look(verdict));
            Ok(())
        })?;
        Ok(seen)
    }
}

impl Snapshot {
    /// What `work` makes of each of these attempts, in no promised order. Each of the store's files is read once.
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
                segment.for_each_input(&self.objects, &rows, &budget, |_, input| {
                    work(Gradable { input, derivation: &derivation }).map(|answer| answers.push(answer))
                })?;
            }
            Ok(answers)
        };
        let answers: Vec<_> = self.manifest.segments.par_iter().map(of_segment).collect::<Result<_>>()?;
        Ok(answers.into_iter().flatten().collect())
    }
}
