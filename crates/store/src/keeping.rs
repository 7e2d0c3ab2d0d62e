//! What an attempt that is read again keeps from the stored one.
//!
//! A stored part is never replaced by its absence or by a damaged file, and nor are the labels and the verdict that came
//! from it. Only a new evaluation starts afresh: one with another log, or whose harness says that it rejected the patch.

use testsift_grade::{Likeness, Outline, Patch};
use testsift_parse::decode_text;
use testsift_source::{Attempt, AttemptFiles, Labels, Parts, TrajectoryOrigin, digest64, is_remnant};

use crate::Ingest;
use crate::inputs::Input;

/// What became of the stored attempt.
#[derive(Debug, Default)]
pub(crate) struct Kept {
    /// The parts whose files are gone or damaged.
    pub(crate) parts: Vec<String>,
    /// Whether the verdict was in a file that the run shares, and that no longer gives one.
    pub(crate) verdict: bool,
    /// Whether the files brought nothing that the store lacked.
    pub(crate) is_unchanged: bool,
}

/// A stored attempt's trajectory. It is none of the attempt's own files, so it stays for as long as the patch is the same.
pub(crate) struct TakenTrajectory {
    kept: Option<(TrajectoryOrigin, Vec<u8>)>,
    outline: Option<Outline>,
}

fn outline(input: &Input) -> Option<Outline> {
    input.attempt.parts.get(Parts::PATCH).map(|patch| Outline::of(&Patch::parse(&decode_text(patch).0)))
}

impl TakenTrajectory {
    pub(crate) fn from(stored: &mut Input) -> Self {
        let kept = stored.attempt.trajectory.take().zip(stored.attempt.parts.remove(Parts::TRAJECTORY));
        Self { outline: kept.as_ref().and_then(|_| outline(stored)), kept }
    }

    pub(crate) fn give_to(self, input: &mut Input) {
        let Some((origin, bytes)) = self.kept else { return };
        if self.outline.zip(outline(input)).is_none_or(|(before, now)| before.likeness(&now) >= Likeness::BothEmpty) {
            input.attempt.trajectory = Some(origin);
            *input.attempt.parts.entry(Parts::TRAJECTORY) = bytes;
        }
    }
}

/// Whether the found attempt would be stored just as this one is.
pub(crate) fn is_unchanged(stored: &Input, found: &AttemptFiles, options: &Ingest) -> bool {
    let has_patch = |patch: &str| stored.digest(Parts::PATCH) == Some(digest64([patch.as_bytes()]));
    stored.fingerprint == Some(found.fingerprint())
        && stored.attempt.labels == merged_labels(stored, found, &own_labels(stored, found), options)
        && found.given_patch().is_none_or(has_patch)
        && (found.row().is_none() || stored.attempt.path == found.path())
}

/// The labels that the layout gives now, with those that it gave before where it gives none.
fn own_labels(stored: &Input, found: &AttemptFiles) -> Labels {
    let (now, before) = (found.own_labels().clone(), &stored.own_labels);
    Labels {
        run: now.run,
        model: now.model.or_else(|| before.model.clone()),
        instance_id: now.instance_id.or_else(|| before.instance_id.clone()),
        phase: now.phase.or(before.phase),
    }
}

/// Each label is what the user says now, or else what the user said before, or else the layout's `own`.
fn merged_labels(stored: &Input, found: &AttemptFiles, own: &Labels, options: &Ingest) -> Labels {
    fn pick<T: PartialEq + Clone>(is_given: bool, [now, own_now, before, own_before, own]: [&T; 5]) -> T {
        match (is_given || now != own_now, before != own_before) {
            (true, _) => now.clone(),
            (false, true) => before.clone(),
            (false, false) => own.clone(),
        }
    }
    let all = [&found.labels, found.own_labels(), &stored.attempt.labels, &stored.own_labels, own];
    Labels {
        run: pick(options.run.is_some(), all.map(|of| &of.run)),
        model: pick(false, all.map(|of| &of.model)),
        instance_id: pick(options.instance.is_some(), all.map(|of| &of.instance_id)),
        phase: pick(options.phase.is_some(), all.map(|of| &of.phase)),
    }
}

/// Whether [`keep`] needs the stored attempt's parts, which costs a read.
pub(crate) fn needs_parts(stored: &Input, input: &Input) -> bool {
    stored.digests.iter().any(|(name, digest)| input.digest(name) != Some(*digest))
}

/// Gives `input`, just read from `found`, its id and all that it keeps from the stored attempt that it is.
pub(crate) fn keep(mut stored: Input, found: &AttemptFiles, options: &Ingest, input: &mut Input) -> Kept {
    let is_same_log = stored.digest(Parts::LOG) == input.digest(Parts::LOG);
    let has_lost_log = !is_same_log && has_lost_log(&stored, input);
    let is_same_evaluation = is_same_log || has_lost_log;
    let keeps_given_patch = stored.patch_is_given && !input.patch_is_given && !found.has_patch_file();

    let mut kept = Kept::default();
    if has_lost_log {
        kept.parts.push(Parts::LOG.to_owned());
        take_back_all(&mut stored, input);
    } else {
        for (name, _) in stored.digests.iter().filter(|&(name, digest)| input.digests.get(name) != Some(digest)) {
            let (now, whole) = (input.attempt.parts.get(name), stored.attempt.parts.remove(name).unwrap_or_default());
            let is_lost = now.is_none_or(|now| is_same_log && is_remnant(name, now, &whole));
            let (stays, is_worth_telling) = match name.as_str() {
                Parts::PATCH if input.patch_is_given => (false, false),
                Parts::PATCH if keeps_given_patch => (true, false),
                Parts::PATCH => (is_lost, true),
                _ => (is_lost && is_same_log, name != Parts::SUMMARY),
            };
            if stays {
                kept.parts.extend((is_worth_telling && !whole.is_empty()).then(|| name.clone()));
                *input.attempt.parts.entry(name.clone()) = whole;
            }
        }
    }
    if needs_parts(&stored, input) {
        input.digest_parts();
    }

    let is_vaguer = is_same_evaluation && input.attempt.has_vaguer_layout_than(&stored.attempt);
    let has_lost_record = has_lost_log || is_vaguer || kept.parts.iter().any(|name| Parts::is_record(name));
    input.own_labels = if has_lost_record { stored.own_labels.clone() } else { own_labels(&stored, found) };
    input.attempt.labels = merged_labels(&stored, found, &input.own_labels, options);
    input.id = stored.id;
    input.attempt.row_labels.keep(&stored.attempt.row_labels);
    input.patch_is_given |= keeps_given_patch;
    if is_same_evaluation {
        let (now, before) = (&mut input.attempt, &stored.attempt);
        kept.verdict = !has_lost_record && now.published.resolved.is_none() && before.published.resolved.is_some();
        now.published = match has_lost_record {
            true => before.published.or(now.published),
            false => now.published.or(before.published),
        };
        now.run_summary = now.run_summary.take().or_else(|| before.run_summary.clone());
        now.lacks_failures &= before.lacks_failures;
        now.log_not_kept |= before.log_not_kept && (has_lost_record || kept.verdict);
        if is_vaguer {
            now.layout.clone_from(&before.layout);
        }
    }
    kept.is_unchanged = input.digests == stored.digests
        && input.attempt.labels == stored.attempt.labels
        && input.attempt.row_labels == stored.attempt.row_labels
        && input.attempt.published == stored.attempt.published;
    kept
}

/// Whether a part that was just read is neither a stored one nor a remnant of one.
fn is_new(stored: &Input, name: &str, bytes: &[u8]) -> bool {
    // A log that is gone has another of the attempt's files stand in for it, so test output is set against them all.
    let may_be = |other: &str| other == name || Parts::is_test_output(name) && !Parts::is_record(other);
    let mut wholes = stored.attempt.parts.iter().filter(|(other, _)| may_be(other));
    !bytes.trim_ascii().is_empty() && !wholes.any(|(_, whole)| bytes == whole || is_remnant(name, bytes, whole))
}

/// Whether the stored log is gone or damaged, with no new evaluation in its place. The two logs differ.
fn has_lost_log(stored: &Input, input: &Input) -> bool {
    let (now, before) = (&input.attempt, &stored.attempt);
    let Some(whole) = before.parts.get(Parts::LOG) else { return false };
    let new_parts = || now.parts.iter().filter(|(name, bytes)| is_new(stored, name, bytes)).map(|(name, _)| name);
    if new_parts().any(|name| name != Parts::PATCH) && now.was_rejected() {
        return false;
    }
    let Some(log) = now.parts.get(Parts::LOG) else { return true };
    // Beside the very records of the stored evaluation, a file that shows no tests is a note of the log's removal.
    let is_placeholder = || {
        let has_record = now.parts.iter().any(|(name, bytes)| Parts::is_record(name) && !bytes.is_empty());
        has_record && new_parts().all(|name| name == Parts::LOG) && !now.shows_tests() && before.shows_tests()
    };
    let is_harness_log = before.has_test_output && !now.has_test_output;
    !whole.trim_ascii().is_empty() && (is_harness_log || !is_new(stored, Parts::LOG, log) || is_placeholder())
}

/// Makes `input` the stored attempt, with the parts that have been written since, unless they are another evaluation's.
fn take_back_all(stored: &mut Input, input: &mut Input) {
    let read = std::mem::take(&mut input.attempt);
    let new = read.parts.iter().filter(|(name, bytes)| !Parts::is_test_output(name) && is_new(stored, name, bytes));
    let given = read.parts.get(Parts::PATCH).filter(|_| input.patch_is_given).map(|patch| (Parts::PATCH, patch));
    let mut new: Vec<_> = new.filter(|(name, _)| given.is_none() || *name != Parts::PATCH).collect();
    let completes =
        |(name, bytes): &(&str, &[u8])| stored.attempt.parts.get(name).is_none_or(|old| is_remnant(name, old, bytes));
    let mut published = stored.attempt.published;
    if new.iter().all(completes) {
        published = published.or(read.published);
    } else {
        new.clear();
    }
    let mut parts = std::mem::take(&mut stored.attempt.parts);
    for (name, bytes) in new.into_iter().chain(given) {
        *parts.entry(name.to_owned()) = bytes.to_vec();
    }
    input.attempt = Attempt { parts, published, row_labels: read.row_labels.clone(), ..stored.attempt.clone() };
    input.is_only_submitted = stored.is_only_submitted;
    input.name.clone_from(&stored.name);
}
