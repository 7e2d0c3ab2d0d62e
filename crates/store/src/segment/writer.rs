//! Builds a segment in memory, and commits it.

use std::fmt::Write;

use bytes::Bytes;
use testsift_grade::{Rules, Task, Verdict, patched_files, signature};
use testsift_parse::{FailureKind, Raised, Reading, Status};

use super::texts::TextWriter;
use super::{ATTEMPTS, CHILDREN, SegmentId};
use crate::attempt::{Attempt, Phase, digest64};
use crate::derivation::{Derivation, Derived};
use crate::error::Result;
use crate::objects::Objects;
use crate::schema::Stored;
use crate::table::{Cell, TableWriter, extend, push};

/// A segment ends at this many attempts or compressed bytes, which bounds a worker's memory.
const MOST_ATTEMPTS: i64 = 4096;
const MOST_BYTES: usize = 16 << 20;
const ROW_GROUP: usize = 16 << 20;
/// A batch can only end between these.
const ROWS_AT_ONCE: usize = 1024;
/// The longest message or line of evidence in a table. The stored log has the rest.
const LONGEST_EXCERPT: usize = 2000;

pub(crate) struct SegmentWriter {
    id: SegmentId,
    count: i64,
    attempts: TableWriter,
    texts: TextWriter,
    results: TableWriter,
    failures: TableWriter,
    checks: TableWriter,
    scratch: String,
}

impl SegmentWriter {
    /// Begins a segment that sorts after any that was begun at `time` or before.
    pub(crate) fn after(time: i64) -> Result<Self> {
        let table = |stored: Stored| TableWriter::new(stored.schema(), ROW_GROUP);
        let repetitive = |stored: Stored| TableWriter::repetitive(&stored.schema(), ROW_GROUP);
        Ok(Self {
            id: SegmentId::after(time)?,
            count: 0,
            attempts: table(Stored::Attempts)?,
            texts: TextWriter::new()?,
            results: repetitive(Stored::Results)?,
            failures: table(Stored::Failures)?,
            checks: repetitive(Stored::Checks)?,
            scratch: String::new(),
        })
    }

    pub(crate) fn is_full(&self) -> bool {
        let tables: usize = [&self.results, &self.failures, &self.checks].map(TableWriter::bytes_written).iter().sum();
        self.count >= MOST_ATTEMPTS || tables + self.texts.bytes_written() >= MOST_BYTES
    }

    pub(crate) fn add(&mut self, attempt: &Attempt, derived: &Derived<'_>, derivation: &Derivation) -> Result<()> {
        let slot = self.id.first_slot + self.count;
        self.count += 1;
        self.texts.add(slot, &attempt.texts)?;
        for tests in derived.reading.tests.chunks(ROWS_AT_ONCE) {
            extend!(self.results, for test in tests.iter() => [
                slot, test.id, Cell::Word(test.status.as_str()), test.retries, test.duration, test.line,
            ])?;
        }
        self.add_failures(slot, &derived.reading, &derivation.rules)?;
        if let Some(graded) = &derived.graded {
            self.add_checks(slot, &graded.task, &graded.verdict)?;
        }
        self.add_attempt(slot, attempt, derived, derivation.generation)
    }

    fn add_failures(&mut self, slot: i64, reading: &Reading<'_>, rules: &Rules) -> Result<()> {
        let mut add = |test_id: Option<&str>, kind: &str, raised: &Raised<'_>, decisive: bool| {
            self.scratch.clear();
            signature(raised, &mut self.scratch);
            let signature = Some(excerpt(&self.scratch)).filter(|signature| !signature.is_empty());
            let (message, category) = (raised.message.map(excerpt), rules.category(raised));
            let Raised { exception, location, line, .. } = *raised;
            push!(self.failures, slot, test_id, kind, exception, message, signature, category, location, line, decisive)
        };
        let mut decided = foldhash::HashSet::default();
        for failure in &reading.failures {
            let decisive = failure.kind != FailureKind::Retry && decided.insert(failure.test_id);
            add(Some(failure.test_id), failure.kind.as_str(), &failure.raised, decisive)?;
        }
        reading.crash.iter().try_for_each(|crash| add(None, "crash", crash, true))
    }

    fn add_checks(&mut self, slot: i64, task: &Task, verdict: &Verdict<'_>) -> Result<()> {
        for (names, checks) in task.names().chunks(ROWS_AT_ONCE).zip(verdict.checks.chunks(ROWS_AT_ONCE)) {
            extend!(self.checks, for (listed, check) in names.iter().zip(checks) => [
                slot, Cell::Word(listed.group.as_str()), listed.name.as_str(), check.test_id,
                Cell::Word(check.status.as_str()), check.ok, check.swebench_ok, check.swebench_failed, check.matches,
                check.line,
            ])?;
        }
        Ok(())
    }

    fn add_attempt(&mut self, slot: i64, attempt: &Attempt, derived: &Derived<'_>, generation: i64) -> Result<()> {
        let (labels, reading) = (&attempt.labels, &derived.reading);
        let verdict = derived.graded.as_ref().map(|graded| &graded.verdict);
        let files = derived.patch.as_deref().map(|patch| patched_files(patch).join("\n"));
        let loose = reading.echoes.iter().filter(|echo| !echo.nested).map(|echo| echo.line);
        let retried = reading.tests.iter().filter(|test| test.retries > 0).count();
        self.scratch.clear();
        let _ = write!(self.scratch, "{}", attempt.id);
        push!(
            self.attempts,
            slot,
            self.scratch.as_str(),
            attempt.path.as_str(),
            &*labels.run,
            labels.model.as_deref(),
            labels.instance_id.as_deref(),
            labels.phase.map(Phase::as_str),
            attempt.has_test_output,
            derived.problem.as_deref(),
            attempt.fingerprint,
            attempt.archived.key,
            attempt.archived.attempts,
            attempt.read_at,
            generation,
            crate::VERSION,
            attempt.removed,
            attempt.texts.log.as_ref().map_or(0, |log| i64::try_from(log.len()).unwrap_or(i64::MAX)),
            derived.phase.as_str(),
            derived.patch_digest.as_deref(),
            files.as_deref(),
            attempt.published_resolved,
            reading.framework,
            reading.completed,
            reading.tally.as_str(),
            reading.counts.map(|counts| counts.reported),
            reading.counts.map(|counts| counts.read),
            reading.closing_line,
            reading.missing_flag,
            reading.harness.exit_code,
            reading.python_version,
            reading.runner_version,
            loose.chain(reading.harness.forged_markers.iter().copied()).min(),
            failing_digest(reading),
            u32::try_from(retried).unwrap_or(u32::MAX),
            derived.graded.as_ref().map(|graded| graded.lists_from),
            verdict.map(|verdict| verdict.resolved),
            verdict.and_then(|verdict| verdict.swebench_resolved),
            verdict.and_then(|verdict| verdict.swebench_applied),
            verdict.and_then(|verdict| verdict.disagreement.as_deref()),
            verdict.map(|verdict| verdict.outcome.as_str()),
            verdict.and_then(|verdict| verdict.cause).map(|cause| cause.as_str()),
            verdict.and_then(|verdict| verdict.blame).map(|blame| blame.as_str()),
            verdict.and_then(|verdict| verdict.line),
            verdict.and_then(|verdict| verdict.evidence).map(excerpt),
            verdict.map(|verdict| verdict.f2p_passed),
            verdict.map(|verdict| verdict.f2p_total),
            verdict.map(|verdict| verdict.p2p_passed),
            verdict.map(|verdict| verdict.p2p_total),
        )
    }

    pub(crate) fn seal(mut self) -> Result<Sealed> {
        let children = [self.texts.finish()?, self.results.finish()?, self.failures.finish()?, self.checks.finish()?];
        for (table, bytes) in CHILDREN.iter().zip(&children) {
            self.attempts.annotate(table, blake3::hash(bytes).to_hex().to_string());
        }
        Ok(Sealed { id: self.id, children, attempts: self.attempts.finish()? })
    }
}

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_EXCERPT)]
}

/// A sum, so that the order in which tests ran does not matter.
fn failing_digest(reading: &Reading<'_>) -> i64 {
    let failing = reading.tests.iter().filter(|test| matches!(test.status, Status::Failed | Status::Error));
    failing.fold(0, |sum, test| sum.wrapping_add(digest64([test.id.as_bytes()])))
}

/// A segment's files, ready to be written.
pub(crate) struct Sealed {
    id: SegmentId,
    children: [Bytes; CHILDREN.len()],
    attempts: Bytes,
}

impl Sealed {
    pub(crate) fn commit(self, objects: &Objects) -> Result<()> {
        objects.create_all(CHILDREN.map(|table| self.id.path(objects, table)).into_iter().zip(self.children))?;
        objects.create_unique(&self.id.path(objects, ATTEMPTS), self.attempts)
    }
}
