//! Reads the entries of an index.

use std::sync::Arc;

use foldhash::HashMap;
use testsift_query::Session;

use super::columns::{Distinct, Flags, Numbers, Texts};
use super::{Deciding, Entry, Index};
use crate::Result;
use crate::runs::RunName;

const ATTEMPTS: &str = "
    SELECT
        a.slot, a.attempt_id, a.run, a.model, a.instance_id, a.phase, a.patch_digest, a.has_log, a.resolved,
        a.swebench_resolved, a.published_resolved, a.outcome, a.cause, v.blame, v.diagnosis, v.decided_by,
        coalesce(a.disagreement, a.published_disagreement) AS disagreement,
        a.f2p_passed, a.f2p_total, a.p2p_passed, a.p2p_total, coalesce(a.problem, a.evidence) AS evidence
    FROM (SELECT attempt_id AS graded, blame, diagnosis, decided_by FROM verdicts) v
    RIGHT JOIN scored_attempts a ON a.attempt_id = v.graded";

const FAILURES: &str = "
    SELECT attempt_id, test_id, category, signature, line, concat_ws(': ', exception, message) AS raised
    FROM deciding_failures";

pub(super) fn entries(session: &Session) -> Result<Vec<Entry>> {
    let (mut entries, mut distinct, mut runs) = (Vec::new(), Distinct::default(), HashMap::default());
    for batch in session.sql(ATTEMPTS)? {
        let batch = batch?;
        let text = |name| Texts::of(&batch, name);
        let (id, run, model, instance) = (text("attempt_id")?, text("run")?, text("model")?, text("instance_id")?);
        let (phase, patch, outcome, cause) = (text("phase")?, text("patch_digest")?, text("outcome")?, text("cause")?);
        let (blame, diagnosis, decided_by) = (text("blame")?, text("diagnosis")?, text("decided_by")?);
        let (disagreement, evidence) = (text("disagreement")?, text("evidence")?);
        let flag = |name| Flags::of(&batch, name);
        let (has_log, resolved) = (flag("has_log")?, flag("resolved")?);
        let (official, published) = (flag("swebench_resolved")?, flag("published_resolved")?);
        let number = |name| Numbers::of(&batch, name);
        let (f2p, p2p) = ([number("f2p_passed")?, number("f2p_total")?], [number("p2p_passed")?, number("p2p_total")?]);
        let slot = number("slot")?;
        for row in 0..batch.num_rows() {
            let (run, model) = (run.get(row).unwrap_or_default(), model.get(row));
            let name = || Arc::new(RunName { run: run.to_owned(), model: model.map(str::to_owned) });
            let run = runs.entry((distinct.place(run), model.map(|model| distinct.place(model)))).or_insert_with(name);
            let phase = distinct.share(phase.get(row).unwrap_or_default());
            let mut shared = |column: &Texts| column.get(row).map(|text| distinct.share(text));
            entries.push(Entry {
                slot: slot.get(row).unwrap_or_default(),
                attempt_id: id.get(row).unwrap_or_default().into(),
                run: Arc::clone(run),
                run_place: 0,
                instance_id: shared(&instance),
                task: 0,
                phase,
                patch_digest: shared(&patch),
                has_log: has_log.get(row) != Some(false),
                resolved: resolved.get(row),
                decided_by: shared(&decided_by),
                swebench_resolved: official.get(row),
                published_resolved: published.get(row),
                disagreement: shared(&disagreement),
                outcome: shared(&outcome),
                cause: shared(&cause),
                blame: shared(&blame),
                diagnosis: shared(&diagnosis),
                f2p: f2p[0].get(row).zip(f2p[1].get(row)),
                p2p: p2p[0].get(row).zip(p2p[1].get(row)),
                first_failure: shared(&evidence),
                failures: Vec::new(),
            });
        }
    }
    Ok(entries)
}

pub(super) fn put_in_order(entries: &mut [Entry]) {
    let phase = |entry: &Entry| ["baseline", "gold", "candidate"].iter().position(|phase| **phase == *entry.phase);
    entries.sort_by_cached_key(|it| (it.instance_id.clone(), phase(it), it.run_place, it.attempt_id.clone()));
    for (task, attempts) in entries.chunk_by_mut(|a, b| a.instance_id == b.instance_id).enumerate() {
        attempts.iter_mut().for_each(|entry| entry.task = task);
    }
}

pub(super) fn add_failures(index: &mut Index) -> Result<()> {
    let (mut texts, mut names, mut clusters) = (Distinct::default(), Distinct::default(), HashMap::default());
    let mut first_lines = vec![u32::MAX; index.entries.len()];
    for batch in index.session.sql(FAILURES)? {
        let batch = batch?;
        let text = |name| Texts::of(&batch, name);
        let (id, test, raised) = (text("attempt_id")?, text("test_id")?, text("raised")?);
        let (category, signature, line) = (text("category")?, text("signature")?, Numbers::of(&batch, "line")?);
        let mut last = ("", None);
        for row in 0..batch.num_rows() {
            let id = id.get(row).unwrap_or_default();
            if last.0 != id {
                last = (id, index.place(id));
            }
            let Some(place) = last.1 else { continue };
            let (category, signature) = (category.get(row).unwrap_or_default(), signature.get(row));
            let cluster =
                *clusters.entry((names.place(category), signature.map(|it| names.place(it)))).or_insert_with(|| {
                    index.clusters.push((names.share(category), signature.map(|it| names.share(it))));
                    index.clusters.len() as u32 - 1
                });
            let (test, raised) = (test.get(row).unwrap_or_default(), raised.get(row).unwrap_or_default());
            let entry = &mut index.entries[place];
            entry.failures.push(Deciding { cluster, test: texts.place(test), raised: texts.place(raised) });
            let line = line.get(row).unwrap_or(u32::MAX);
            if line < first_lines[place] && !raised.is_empty() {
                (first_lines[place], entry.first_failure) = (line, Some(texts.share(raised)));
            }
        }
    }
    index.texts = texts.texts;
    Ok(())
}
