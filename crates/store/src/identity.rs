//! Which stored attempt a found one is, if any, and what it keeps from that one.
//!
//! A found attempt is a stored one that
//!
//! 1. was last found in the same place, under the same run; or with the same log, if the user names no run; or
//! 2. has the same run, model, instance, name and log, wherever it lay: its folder was moved or copied.
//!
//! A task that is only known to have been submitted gives way to any attempt with its run, model and instance.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use testsift_source::{Found, Labels, Objects, Parts, digest64, is_url};

use crate::Ingest;
use crate::error::Result;
use crate::id::AttemptId;
use crate::inputs::{Input, Keys, labels_key};
use crate::manifest::{Bounds, Manifest, Segment};
use crate::segment::Place;

/// A found attempt that has to be read.
pub(crate) struct Unread<'a> {
    pub(crate) found: &'a Found,
    pub(crate) location: i64,
    pub(crate) name: String,
    /// The id that it gets if it is new.
    id: AttemptId,
    /// Whether one is stored from the same place.
    pub(crate) is_in_place: bool,
}

impl Unread<'_> {
    /// Attempts that agree on this may be copies of each other.
    pub(crate) fn kind(&self) -> impl Ord + '_ {
        let labels = &self.found.labels;
        (&labels.instance_id, &labels.model, &self.name, &labels.run)
    }
}

/// A stored attempt that a found one could be.
struct Known<'a> {
    segment: &'a Segment,
    row: u32,
    input: Input,
}

impl Known<'_> {
    fn place(&self) -> Place {
        Place { segment: self.segment.id, row: self.row, id: self.input.id }
    }
}

/// What to do with an attempt that has been read.
pub(crate) enum Identity {
    /// Store it, in place of these. `is_new` unless it is one of them.
    Store { replaces: Vec<Place>, is_new: bool },
    /// The store has it, and knows as much or more.
    Keep,
    /// It is a copy of another that this ingest found.
    Copy,
    /// It only says that a task was submitted, and the store has an attempt at that.
    Needless,
}

/// The stored attempts that bear on some found ones. No other is in memory.
pub(crate) struct Relatives<'a> {
    objects: &'a Objects,
    options: &'a Ingest,
    known: Vec<Known<'a>>,
    by_location: HashMap<i64, Vec<usize>>,
    by_labels: HashMap<i64, Vec<usize>>,
    /// By the digest of the log.
    by_log: HashMap<Option<i64>, Vec<usize>>,
    /// Whether each place that was found has an attempt that is unchanged.
    is_unchanged: HashMap<i64, bool>,
    /// The ids that are in use, and whether a moved attempt has claimed each.
    ids: Mutex<HashMap<AttemptId, bool>>,
}

/// Whether the found attempt would be stored just as this one is.
fn is_unchanged(stored: &Input, found: &Found, options: &Ingest) -> bool {
    let has_patch = |patch: &str| stored.digest(Parts::PATCH) == Some(digest64([patch.as_bytes()]));
    stored.fingerprint == Some(found.fingerprint())
        && stored.attempt.labels == merged_labels(stored, found, options)
        && found.given_patch().is_none_or(has_patch)
}

/// Each label is what the user says now, or else what the user said before, or else what the layout says.
fn merged_labels(stored: &Input, found: &Found, options: &Ingest) -> Labels {
    fn pick<T: PartialEq + Clone>(is_given: bool, [now, own_now]: [&T; 2], [before, own_before]: [&T; 2]) -> T {
        if is_given || now != own_now || before == own_before { now } else { before }.clone()
    }
    let (now, before) = ([&found.labels, found.own_labels()], [&stored.attempt.labels, &stored.own_labels]);
    Labels {
        run: pick(options.run.is_some(), now.map(|of| &of.run), before.map(|of| &of.run)),
        model: pick(false, now.map(|of| &of.model), before.map(|of| &of.model)),
        instance_id: pick(options.instance.is_some(), now.map(|of| &of.instance_id), before.map(|of| &of.instance_id)),
        phase: pick(options.phase.is_some(), now.map(|of| &of.phase), before.map(|of| &of.phase)),
    }
}

/// Whether two attempts with the same labels and name have the same log, and no patches that differ.
pub(crate) fn have_same_bytes(a: &Input, b: &Input) -> bool {
    let patches = a.digest(Parts::PATCH).zip(b.digest(Parts::PATCH));
    a.digest(Parts::LOG) == b.digest(Parts::LOG) && patches.is_none_or(|(a, b)| a == b) && !are_other_verdicts(a, b)
}

/// Whether two attempts that have no log come from reports, or from summaries, that differ.
fn are_other_verdicts(a: &Input, b: &Input) -> bool {
    let differs = |part| a.digest(part).zip(b.digest(part)).is_some_and(|(a, b)| a != b);
    let is_verdict = |input: &Input| input.digest(Parts::LOG).is_none() && input.attempt.published.resolved.is_some();
    is_verdict(a) && is_verdict(b) && (differs(Parts::SUMMARY) || a.attempt.log_not_kept && differs(Parts::REPORT))
}

/// Whether `input` takes the place of a stored attempt with its labels that has no log. Another evaluation's verdict stays.
fn gives_way(stored: &Input, input: &Input) -> bool {
    stored.is_only_submitted && !(are_other_verdicts(stored, input) && exists(&stored.attempt.path))
}

/// Whether a file, or the archive that it came in, is still there. An object in a bucket is taken to be.
fn exists(path: &str) -> bool {
    is_url(path) || Path::new(path).ancestors().any(Path::is_file)
}

/// Sorts found attempts into those that must be read, in the order in which to store them, and a count of the rest.
pub(crate) fn sort_out<'a>(
    objects: &'a Objects,
    manifest: &'a Manifest,
    options: &'a Ingest,
    found: &'a [Found],
) -> Result<(Vec<Unread<'a>>, usize, Relatives<'a>)> {
    let mut located: Vec<_> = found.par_iter().map(|found| (Input::location_of(&found.location()), found)).collect();
    // Paths that overlap find an attempt twice. Of a log and its compressed copy, the log is kept.
    located.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.order().cmp(&b.1.order())));
    located.dedup_by_key(|(location, _)| *location);
    let in_place = in_place(objects, manifest, options, &located)?;

    let is_unchanged = |location: &i64| in_place.get(location).is_some_and(|&unchanged| unchanged > 0);
    let unread = located.par_iter().filter(|(location, _)| !is_unchanged(location)).map(|&(location, found)| {
        let id = AttemptId::new(found.location().as_os_str().as_encoded_bytes(), &found.labels.run);
        Unread { found, location, name: found.name(), id, is_in_place: in_place.contains_key(&location) }
    });
    let mut unread: Vec<_> = unread.collect();
    // By instance, since reruns compress best side by side. Of copies, the one that is stored comes first.
    unread.par_sort_unstable_by(|a, b| {
        (a.kind(), !a.is_in_place, a.found.order()).cmp(&(b.kind(), !b.is_in_place, b.found.order()))
    });

    let mut relatives = Relatives::of(objects, manifest, options, &unread)?;
    relatives.is_unchanged = in_place.iter().map(|(&location, &unchanged)| (location, unchanged > 0)).collect();
    Ok((unread, in_place.values().sum(), relatives))
}

fn bounds_of<'a>(found: impl Iterator<Item = &'a Found>) -> Bounds {
    let mut bounds = Bounds::default();
    for found in found {
        // A trial's log is below its location, and a stored attempt is filed under its log.
        for path in [&*found.location().to_string_lossy(), &found.path()] {
            bounds.widen(path, [&found.labels, found.own_labels()]);
        }
    }
    bounds
}

/// For each location from which something is stored, how many of its attempts are unchanged.
fn in_place(
    objects: &Objects,
    manifest: &Manifest,
    options: &Ingest,
    located: &[(i64, &Found)],
) -> Result<HashMap<i64, usize>> {
    if manifest.segments.is_empty() {
        return Ok(HashMap::default());
    }
    let found_at = |location| located.binary_search_by_key(&location, |(at, _)| *at).ok().map(|at| located[at].1);
    let bounds = bounds_of(located.iter().map(|(_, found)| *found));
    let segments = manifest.segments.par_iter().filter(|segment| segment.bounds.folders.overlaps(&bounds.folders));
    let matches = segments.map(|segment| {
        let mut matches = Vec::new();
        let visit = |_, stored: Input| {
            let Some(found) = found_at(stored.location) else { return };
            let (has_its_run, unchanged) =
                (stored.attempt.labels.run == found.labels.run, is_unchanged(&stored, found, options));
            if has_its_run || options.run.is_none() {
                matches.push((stored.location, has_its_run, unchanged));
            }
        };
        segment.look_up(objects, |_, keys| found_at(keys.location).is_some(), visit).map(|()| matches)
    });
    let mut matches = matches.collect::<Result<Vec<_>>>()?.concat();
    // One under another run counts only if none has the found one's.
    matches.sort_unstable_by_key(|&(location, has_its_run, _)| (location, !has_its_run));
    let counts = matches.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        (
            alike[0].0,
            alike.iter().filter(|&&(_, has_its_run, unchanged)| unchanged && has_its_run == alike[0].1).count(),
        )
    });
    Ok(counts.collect())
}

impl<'a> Relatives<'a> {
    fn of(objects: &'a Objects, manifest: &'a Manifest, options: &'a Ingest, unread: &[Unread<'_>]) -> Result<Self> {
        let (known, by_location, by_labels, by_log, is_unchanged, ids) = Default::default();
        let mut relatives = Self { objects, options, known, by_location, by_labels, by_log, is_unchanged, ids };
        if manifest.segments.is_empty() || unread.is_empty() {
            return Ok(relatives);
        }
        let keys = |one: &Unread<'_>| [one.location, labels_key(&one.found.labels), labels_key(one.found.own_labels())];
        let keys: HashSet<_> = unread.iter().flat_map(keys).collect();
        let ids: HashSet<_> = unread.iter().map(|one| one.id).collect();
        let is_related = |_, stored: Keys| {
            ids.contains(&stored.id)
                || keys.contains(&stored.location)
                || stored.labels.iter().any(|key| keys.contains(key))
        };
        let bounds = bounds_of(unread.iter().map(|one| one.found));
        let segments = manifest.segments.par_iter().filter(|Segment { bounds: its, .. }| {
            its.folders.overlaps(&bounds.folders)
                || its.runs.overlaps(&bounds.runs) && its.instances.overlaps(&bounds.instances)
        });
        let known = segments.map(|segment| {
            let mut known = Vec::new();
            segment.look_up(objects, is_related, |row, input| known.push(Known { segment, row, input })).map(|()| known)
        });
        relatives.known = known.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        for (at, Known { input, .. }) in relatives.known.iter().enumerate() {
            relatives.by_location.entry(input.location).or_default().push(at);
            relatives.by_labels.entry(labels_key(&input.attempt.labels)).or_default().push(at);
            relatives.by_log.entry(input.digest(Parts::LOG)).or_default().push(at);
        }
        relatives.ids = Mutex::new(relatives.known.iter().map(|known| (known.input.id, false)).collect());
        Ok(relatives)
    }

    /// The instances that found attempts may keep from stored ones.
    pub(crate) fn instances(&self) -> impl Iterator<Item = &str> {
        self.known.iter().filter_map(|known| known.input.attempt.labels.instance_id.as_deref())
    }

    fn listed<'s>(&'s self, places: Option<&'s Vec<usize>>) -> impl Iterator<Item = &'s Known<'a>> + Clone {
        places.into_iter().flatten().map(|&at| &self.known[at])
    }

    /// Gives `input`, just read, its id and all that it keeps from the attempt that it is.
    pub(crate) fn identify(&self, unread: &Unread<'_>, input: &mut Input) -> Result<Identity> {
        let peers = self.listed(self.by_labels.get(&labels_key(&input.attempt.labels)));
        if input.is_only_submitted && peers.clone().any(|peer| !peer.input.is_only_submitted) {
            return Ok(Identity::Needless);
        }
        let submitted = peers.clone().find(|peer| input.is_only_submitted && gives_way(&peer.input, input));
        let stored = match self.in_same_place(input).or(submitted) {
            Some(stored) => Some(stored),
            None => match self.elsewhere(input) {
                Some(stored) if self.is_unchanged.contains_key(&stored.input.location) => return Ok(Identity::Copy),
                stored => stored,
            },
        };

        let mut replaces = Vec::new();
        if let Some(stored) = stored {
            if input.digest(Parts::LOG).is_none() && stored.input.digest(Parts::LOG).is_some() {
                return Ok(Identity::Keep);
            }
            self.inherit(stored, unread.found, input)?;
            // Each run of the tests in its log was an attempt.
            let from_its_log = self.listed(self.by_location.get(&stored.input.location));
            let run = &stored.input.attempt.labels.run;
            replaces.extend(from_its_log.filter(|other| other.input.attempt.labels.run == *run).map(Known::place));
        } else {
            // An attempt that was moved away from here keeps the id that this place gave it.
            let ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
            let mut candidates = std::iter::successors(Some(unread.id), |id| Some(id.with("again")));
            input.id = candidates.find(|id| !ids.contains_key(id)).unwrap_or(unread.id);
        }
        let peers = self.listed(self.by_labels.get(&labels_key(&input.attempt.labels)));
        replaces.extend(peers.filter(|peer| gives_way(&peer.input, input)).map(Known::place));
        Ok(Identity::Store { is_new: replaces.is_empty(), replaces })
    }

    fn in_same_place(&self, input: &Input) -> Option<&Known<'a>> {
        let mut here = self.listed(self.by_location.get(&input.location)).filter(|known| is_first_run(&known.input));
        let has_its_run = here.clone().find(|known| known.input.attempt.labels.run == input.attempt.labels.run);
        let has_its_log = |known: &&Known<'_>| known.input.digest(Parts::LOG) == input.digest(Parts::LOG);
        has_its_run.or_else(|| here.find(has_its_log).filter(|_| self.options.run.is_none()))
    }

    fn elsewhere(&self, input: &Input) -> Option<&Known<'a>> {
        let keys = [labels_key(&input.attempt.labels), labels_key(&input.own_labels)];
        let is_it = |Known { input: stored, .. }: &&Known<'_>| {
            let has_its_labels =
                [&stored.attempt.labels, &stored.own_labels].iter().any(|of| keys.contains(&labels_key(of)));
            // Reruns in folders of their own, which the user calls one run, may print the very same.
            let is_other_rerun = || {
                ![&stored.own_labels.run, &stored.attempt.labels.run].contains(&&input.own_labels.run)
                    && exists(&stored.attempt.path)
            };
            stored.name == input.name
                && is_first_run(stored)
                && have_same_bytes(stored, input)
                && has_its_labels
                && (self.options.run.is_none() || stored.attempt.labels.run == input.attempt.labels.run)
                // What now lies in its place is about to replace it.
                && self.is_unchanged.get(&stored.location) != Some(&false)
                && !is_other_rerun()
        };
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        let mut claim = |known: &&Known<'_>| {
            self.is_unchanged.contains_key(&known.input.location) || ids.insert(known.input.id, true) != Some(true)
        };
        self.listed(self.by_log.get(&input.digest(Parts::LOG))).filter(is_it).find(&mut claim)
    }

    /// A label or a patch stays until the user gives another. So does any other part, while the log is the same.
    fn inherit(&self, stored: &Known<'_>, found: &Found, input: &mut Input) -> Result<()> {
        let old = &stored.input;
        (input.id, input.attempt.labels) = (old.id, merged_labels(old, found, self.options));
        let is_same_log = old.digest(Parts::LOG) == input.digest(Parts::LOG);
        let keeps_given_patch = old.patch_is_given && !input.patch_is_given && !found.has_patch_file();
        let keeps = |name: &&String| match name.as_str() {
            Parts::PATCH => keeps_given_patch || input.digest(name).is_none(),
            _ => is_same_log && input.attempt.parts.get(name).is_none_or(<[u8]>::is_empty),
        };
        let kept: Vec<_> = old.digests.keys().filter(keeps).collect();
        if !kept.is_empty() {
            let mut parts = stored.segment.parts(self.objects, stored.row)?;
            for name in kept {
                *input.attempt.parts.entry(name.clone()) = parts.remove(name).unwrap_or_default();
            }
            input.digest_parts();
        }
        input.patch_is_given |= keeps_given_patch;
        if is_same_log {
            input.attempt.published = input.attempt.published.or(old.attempt.published);
        }
        Ok(())
    }
}

fn is_first_run(stored: &Input) -> bool {
    stored.repeat.is_none_or(|run| run == 0)
}
