//! Files that look like an attempt of their own only because a stored attempt's other files are gone.
//!
//! Without `after.log`, its `after.xml` passes for a log. Without a harness's log, its report passes for a run of which
//! only the verdicts were kept. Neither may be counted beside the attempt that it was a part of.

use std::path::{Path, PathBuf};

use testsift_source::{AttemptFiles, Parts};

use crate::inputs::{Input, labels_key};

/// The folder in which a found attempt lies.
pub(crate) fn home(found: &AttemptFiles) -> PathBuf {
    let mut location = found.location();
    location.pop();
    location
}

/// The folders in which what is left of a stored attempt may lie: that of its log, and the one above.
pub(crate) fn homes(stored: &Input) -> impl Iterator<Item = &Path> {
    Path::new(&stored.attempt.path).ancestors().skip(1).take(2)
}

/// Whether `input`, just read from `found`, is what is left of a stored attempt that this search did not find.
pub(crate) fn is_leftover(stored: &Input, found: &AttemptFiles, input: &Input) -> bool {
    let (now, before, home) = (&input.attempt, &stored.attempt, home(found));
    let (labels, old_labels) = (&input.own_labels, &stored.own_labels);
    let has_its_instance = labels.instance_id == old_labels.instance_id;
    if now.path == before.path {
        // One log may be that of many instances, but then it is in one layout for all of them.
        return has_its_instance || now.has_vaguer_layout_than(before);
    }
    let distance = homes(stored).position(|folder| folder == home);
    let has_its_labels = labels_key(labels) == labels_key(old_labels);
    let is_moved = has_its_labels && stored.name == input.name;
    let shares_a_part = |name: &str| {
        let is_filled = now.parts.get(name).is_some_and(|bytes| !bytes.is_empty());
        // Reruns may print the very same, so an equal log counts only if it is a copy in the attempt's own folder.
        let is_copy = || Path::new(&now.path).parent() != Some(&home) && distance == Some(0);
        let mut parts = stored.digests.iter().filter(|(part, _)| *part != Parts::LOG || is_copy());
        is_filled && parts.any(|(_, digest)| input.digest(name) == Some(*digest))
    };
    let is_its = if now.has_test_output {
        (distance.is_some() || is_moved) && has_its_instance && shares_a_part(Parts::LOG)
    } else if now.parts.get(Parts::SUMMARY).is_some() {
        let verdicts = now.published.resolved.zip(before.published.resolved);
        has_its_instance
            && (has_its_labels || distance.is_some() && labels.run == old_labels.run && labels.model.is_none())
            && verdicts.is_none_or(|(now, before)| now == before)
    } else {
        let is_beside = has_its_labels && homes(stored).last() == home.parent() && now.layout == before.layout;
        let is_vaguer = distance == Some(0) && now.has_vaguer_layout_than(before);
        let shares_any = || input.digests.keys().any(|name| name != Parts::PATCH && shares_a_part(name));
        // Trials of one task lie side by side, and each is an attempt of its own.
        has_its_instance
            && (is_vaguer
                || has_its_labels && input.is_only_submitted
                || is_beside && !found.is_trial()
                || is_moved && shares_any())
    };
    is_its && !stored.is_only_submitted && !Path::new(&before.path).is_file()
}
