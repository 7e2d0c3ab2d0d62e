//! Which stored attempt a found one is, if any.
//!
//! A found attempt is a stored one that
//!
//! 1. was last found in the same place, under the same run; or with the same log, if the user names no run; or
//! 2. has the same run, model, instance, name and log, wherever it lay: its folder was moved or copied; or
//! 3. has lost so many files that it looks like another (`leftovers`).
//!
//! A task that is only known to have been submitted gives way to any attempt with its run, model and instance.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use testsift_source::{AttemptFiles, Parts, is_url};

use crate::error::Result;
use crate::id::AttemptId;
use crate::inputs::{Input, Keys, labels_key};
use crate::keeping::{self, Kept, TakenTrajectory, is_unchanged};
use crate::manifest::{Bounds, Manifest, Segment, Span};
use crate::objects::Objects;
use crate::segment::Place;
use crate::{Ingest, leftovers, rows};

/// A found attempt that has to be read.
pub(crate) struct Unread<'a> {
    pub(crate) found: &'a AttemptFiles,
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
    Store { replaces: Vec<Place>, is_new: bool, kept: Kept },
    /// The store has it, and knows as much or more.
    Keep(Kept),
    /// It is a copy of another that this ingest found.
    Copy,
    /// It only says that a task was submitted, and the store has an attempt at that.
    Needless,
}

/// The stored attempts that bear on some found ones. No other is in memory.
pub(crate) struct StoredMatches<'a> {
    objects: &'a Objects,
    options: &'a Ingest,
    known: Vec<Known<'a>>,
    by_location: HashMap<i64, Vec<usize>>,
    by_labels: HashMap<i64, Vec<usize>>,
    /// Of those, the ones that are only known to have been submitted.
    submitted_by_labels: HashMap<i64, Vec<usize>>,
    /// Those that this search did not find, by their instance and by the digest of each part.
    unfound_by_instance: HashMap<Option<Arc<str>>, Vec<usize>>,
    unfound_by_part: HashMap<Option<i64>, Vec<usize>>,
    /// Whether each place that was found has an attempt that is unchanged.
    is_unchanged: HashMap<i64, bool>,
    /// The ids that are in use.
    ids: HashSet<AttemptId>,
    movable: Mutex<Movable>,
}

/// The stored attempts that a found one may be, after a move. Each can be claimed once.
#[derive(Default)]
struct Movable {
    by_content: HashMap<Content, VecDeque<usize>>,
    claimed: HashSet<usize>,
}

/// The key of an attempt's labels, and the digest of its log or else its number as a row.
type Content = (i64, Option<i64>);

/// By the user's labels, and by its own.
fn contents(input: &Input) -> [Content; 2] {
    let log = input.digest(Parts::LOG).or_else(|| input.attempt.row().map(|row| row.number as i64));
    [&input.attempt.labels, &input.own_labels].map(|labels| (labels_key(labels), log))
}

/// A found attempt with the digest of its location. A row of rollouts has a place that stands in for its path.
type Located<'a> = (i64, &'a AttemptFiles, Option<PathBuf>);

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
pub(crate) fn exists(path: &str) -> bool {
    is_url(path) || Path::new(path).ancestors().any(Path::is_file)
}

/// Sorts found attempts into those that must be read, in the order in which to store them, and a count of the rest.
pub(crate) fn sort_out<'a>(
    objects: &'a Objects,
    manifest: &'a Manifest,
    options: &'a Ingest,
    found: &'a [AttemptFiles],
) -> Result<(Vec<Unread<'a>>, usize, StoredMatches<'a>)> {
    let (rows, files): (Vec<_>, Vec<_>) = found.par_iter().partition(|found| found.row().is_some());
    let mut located: Vec<Located<'_>> =
        files.into_par_iter().map(|found| (Input::location_of(&found.location()), found, None)).collect();
    let rows = rows::file(objects, manifest, options, &rows, &bounds_of(rows.iter().copied()))?;
    located.extend(rows.into_iter().map(|row| (row.location, row.found, Some(row.place))));
    // Paths that overlap find an attempt twice. Of a log and its compressed copy, the log is kept.
    located.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.order().cmp(&b.1.order())));
    located.dedup_by_key(|(location, ..)| *location);
    let in_place = in_place(objects, manifest, options, &located)?;

    let is_unchanged = |location: &i64| in_place.get(location).is_some_and(|&unchanged| unchanged > 0);
    let unread = located.par_iter().filter(|(location, ..)| !is_unchanged(location)).map(|(location, found, place)| {
        let (place, name) = match place {
            Some(place) => (place.clone(), place.file_name().unwrap_or_default().to_string_lossy().into_owned()),
            None => (found.location(), found.name()),
        };
        let id = AttemptId::new(place.as_os_str().as_encoded_bytes(), &found.labels.run);
        Unread { found, location: *location, name, id, is_in_place: in_place.contains_key(location) }
    });
    let mut unread: Vec<_> = unread.collect();
    // By instance, since reruns compress best side by side. Of copies, the one that is stored comes first.
    unread.par_sort_unstable_by(|a, b| {
        (a.kind(), !a.is_in_place, a.found.order()).cmp(&(b.kind(), !b.is_in_place, b.found.order()))
    });

    let mut matches = StoredMatches::of(objects, manifest, options, &unread, &located)?;
    matches.is_unchanged = in_place.iter().map(|(&location, &unchanged)| (location, unchanged > 0)).collect();
    Ok((unread, in_place.values().sum(), matches))
}

fn bounds_of<'a>(found: impl Iterator<Item = &'a AttemptFiles>) -> Bounds {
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
    located: &[Located<'_>],
) -> Result<HashMap<i64, usize>> {
    if manifest.segments.is_empty() {
        return Ok(HashMap::default());
    }
    let found_at = |location| located.binary_search_by_key(&location, |(at, ..)| *at).ok().map(|at| located[at].1);
    let bounds = bounds_of(located.iter().map(|(_, found, _)| *found));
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

impl<'a> StoredMatches<'a> {
    fn of(
        objects: &'a Objects,
        manifest: &'a Manifest,
        options: &'a Ingest,
        unread: &[Unread<'_>],
        located: &[Located<'_>],
    ) -> Result<Self> {
        let (known, by_location, by_labels, submitted_by_labels, is_unchanged, ids) = Default::default();
        let (unfound_by_instance, unfound_by_part, movable) = Default::default();
        let mut matches = Self {
            objects,
            options,
            known,
            by_location,
            by_labels,
            submitted_by_labels,
            unfound_by_instance,
            unfound_by_part,
            is_unchanged,
            ids,
            movable,
        };
        if manifest.segments.is_empty() || unread.is_empty() {
            return Ok(matches);
        }
        let keys = |one: &Unread<'_>| [one.location, labels_key(&one.found.labels), labels_key(one.found.own_labels())];
        let keys: HashSet<_> = unread.iter().flat_map(keys).collect();
        let ids: HashSet<_> = unread.iter().map(|one| one.id).collect();
        let is_related = |stored: Keys| {
            ids.contains(&stored.id)
                || keys.contains(&stored.location)
                || stored.labels.iter().any(|key| keys.contains(key))
        };
        let is_found = |location| located.binary_search_by_key(&location, |(at, ..)| *at).is_ok();
        let strangers = unread.iter().filter(|one| !one.is_in_place && one.found.row().is_none());
        let homes: HashSet<_> = strangers.map(|one| leftovers::home(one.found)).collect();
        let mut around = Span::default();
        for home in homes.iter().map(|home| home.to_string_lossy()) {
            around.widen(&home);
            around.widen(&format!("{home}{MAIN_SEPARATOR}{}", char::MAX));
        }
        let bounds = bounds_of(unread.iter().map(|one| one.found));
        let segments = manifest.segments.par_iter().filter(|Segment { bounds: its, .. }| {
            its.folders.overlaps(&bounds.folders)
                || its.folders.overlaps(&around)
                || its.runs.overlaps(&bounds.runs) && its.instances.overlaps(&bounds.instances)
        });
        let known = segments.map(|segment| {
            let (mut known, is_around) = (Vec::new(), segment.bounds.folders.overlaps(&around));
            let visit = |row, input: Input| {
                if is_related(Keys::of(&input)) || leftovers::homes(&input).any(|home| homes.contains(home)) {
                    known.push(Known { segment, row, input });
                }
            };
            let is_wanted = |_, stored: Keys| is_related(stored) || is_around && !is_found(stored.location);
            segment.look_up(objects, is_wanted, visit).map(|()| known)
        });
        matches.known = known.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let mut movable = Movable::default();
        for (at, Known { input, .. }) in matches.known.iter().enumerate() {
            matches.by_location.entry(input.location).or_default().push(at);
            matches.by_labels.entry(labels_key(&input.attempt.labels)).or_default().push(at);
            if input.is_only_submitted {
                matches.submitted_by_labels.entry(labels_key(&input.attempt.labels)).or_default().push(at);
            }
            if is_first_run(input) {
                contents(input).into_iter().for_each(|key| movable.by_content.entry(key).or_default().push_back(at));
            }
            if !is_found(input.location) && is_first_run(input) && input.attempt.row().is_none() {
                matches.unfound_by_instance.entry(input.own_labels.instance_id.clone()).or_default().push(at);
                input
                    .digests
                    .values()
                    .for_each(|&part| matches.unfound_by_part.entry(Some(part)).or_default().push(at));
            }
        }
        matches.ids = matches.known.iter().map(|known| known.input.id).collect();
        matches.movable = Mutex::new(movable);
        Ok(matches)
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
        let stored = match self
            .in_same_place(input)
            .map_or_else(|| self.out_of_place(unread, input), |stored| ControlFlow::Continue(Some(stored)))
        {
            ControlFlow::Break(identity) => return Ok(identity),
            ControlFlow::Continue(stored) => stored,
        };

        let (mut replaces, mut kept) = (Vec::new(), Kept::default());
        if let Some(stored) = stored {
            let mut old = stored.input.clone();
            if keeping::needs_parts(&old, input) || old.attempt.trajectory.is_some() {
                old.attempt.parts = stored.segment.parts(self.objects, stored.row)?;
            }
            let trajectory = TakenTrajectory::from(&mut old);
            kept = keeping::keep(old, unread.found, self.options, input);
            trajectory.give_to(input);
            // Storing it again would not spare the next ingest from reading it.
            let is_read_again = input.fingerprint.is_none_or(|now| stored.input.fingerprint == Some(now));
            if kept.is_unchanged && is_read_again && !kept.parts.is_empty() && stored.input.location == input.location {
                return Ok(Identity::Keep(kept));
            }
            // Each run of the tests in its log was an attempt.
            let from_its_log = self.listed(self.by_location.get(&stored.input.location));
            let run = &stored.input.attempt.labels.run;
            replaces.extend(from_its_log.filter(|other| other.input.attempt.labels.run == *run).map(Known::place));
        } else {
            // An attempt that was moved away from here keeps the id that this place gave it.
            let mut candidates = std::iter::successors(Some(unread.id), |id| Some(id.with("again")));
            input.id = candidates.find(|id| !self.ids.contains(id)).unwrap_or(unread.id);
        }
        let peers = self.listed(self.submitted_by_labels.get(&labels_key(&input.attempt.labels)));
        for peer in peers.filter(|peer| gives_way(&peer.input, input)).collect::<Vec<_>>() {
            replaces.push(peer.place());
            if peer.input.attempt.trajectory.is_some() && input.attempt.trajectory.is_none() {
                let mut old = peer.input.clone();
                old.attempt.parts = peer.segment.parts(self.objects, peer.row)?;
                TakenTrajectory::from(&mut old).give_to(input);
            }
        }
        Ok(Identity::Store { is_new: replaces.is_empty(), replaces, kept })
    }

    fn in_same_place(&self, input: &Input) -> Option<&Known<'a>> {
        let mut here = self.listed(self.by_location.get(&input.location)).filter(|known| is_first_run(&known.input));
        let has_its_run = here.clone().find(|known| known.input.attempt.labels.run == input.attempt.labels.run);
        let has_its_log = |known: &&Known<'_>| known.input.digest(Parts::LOG) == input.digest(Parts::LOG);
        has_its_run.or_else(|| here.find(has_its_log).filter(|_| self.options.run.is_none()))
    }

    /// The stored attempt that `input` replaces, though none is in its place; or else why it is not stored.
    fn out_of_place(&self, unread: &Unread<'_>, input: &mut Input) -> ControlFlow<Identity, Option<&Known<'a>>> {
        let keep = |stored: &Input, input: &mut Input| {
            let is_gone = stored.digest(Parts::LOG).is_some() && input.attempt.path != stored.attempt.path;
            input.attempt.path.clone_from(&stored.attempt.path);
            let parts = Vec::from_iter(is_gone.then(|| Parts::LOG.to_owned()));
            ControlFlow::Break(Identity::Keep(Kept { parts, ..Kept::default() }))
        };
        if let Some(stored) = self.left_over(unread, input) {
            let is_new = |(name, digest): (&String, &i64)| {
                name != Parts::PATCH && !stored.input.digests.values().any(|old| old == digest)
            };
            let is_new_evaluation = input.digests.iter().any(is_new) && input.attempt.was_rejected();
            return if is_new_evaluation { ControlFlow::Continue(Some(stored)) } else { keep(&stored.input, input) };
        }
        let mut peers = self.listed(self.by_labels.get(&labels_key(&input.attempt.labels)));
        if input.is_only_submitted {
            match peers.clone().find(|peer| !peer.input.is_only_submitted) {
                Some(peer) if exists(&peer.input.attempt.path) => return ControlFlow::Break(Identity::Needless),
                Some(peer) => return keep(&peer.input, input),
                None => {}
            }
            if let Some(submitted) = peers.find(|peer| gives_way(&peer.input, input)) {
                return ControlFlow::Continue(Some(submitted));
            }
        }
        match self.elsewhere(input) {
            Some(stored) if self.is_unchanged.contains_key(&stored.input.location) => {
                ControlFlow::Break(Identity::Copy)
            }
            stored => ControlFlow::Continue(stored),
        }
    }

    /// The stored attempt of which `input` is what is left.
    fn left_over(&self, unread: &Unread<'_>, input: &Input) -> Option<&Known<'a>> {
        let by_instance = self.unfound_by_instance.get(&input.own_labels.instance_id);
        let by_part = self.unfound_by_part.get(&input.digest(Parts::LOG));
        let mut stored = self.listed(if input.attempt.has_test_output { by_part } else { by_instance });
        let has_its_run =
            |known: &Known<'_>| self.options.run.as_deref().is_none_or(|run| *known.input.attempt.labels.run == *run);
        input.attempt.row().is_none().then_some(())?;
        stored.find(|known| has_its_run(known) && leftovers::is_leftover(&known.input, unread.found, input))
    }

    fn elsewhere(&self, input: &Input) -> Option<&Known<'a>> {
        let is_it = |stored: &Input| {
            // Reruns in folders of their own, which the user calls one run, may print the very same.
            let is_other_rerun = || {
                ![&stored.own_labels.run, &stored.attempt.labels.run].contains(&&input.own_labels.run)
                    && exists(&stored.attempt.path)
            };
            is_namesake(stored, input)
                && have_same_bytes(stored, input)
                && (self.options.run.is_none() || stored.attempt.labels.run == input.attempt.labels.run)
                // What now lies in its place is about to replace it.
                && self.is_unchanged.get(&stored.location) != Some(&false)
                && !is_other_rerun()
        };
        let Movable { by_content, claimed } = &mut *self.movable.lock().unwrap_or_else(PoisonError::into_inner);
        let first_with = |content| {
            let alike = by_content.get_mut(&content)?;
            while alike.pop_front_if(|at| claimed.contains(at)).is_some() {}
            alike.iter().copied().find(|at| !claimed.contains(at) && is_it(&self.known[*at].input))
        };
        let at = contents(input).into_iter().filter_map(first_with).min()?;
        // One that is still in its place has been copied, and may be again.
        claimed.extend((!self.is_unchanged.contains_key(&self.known[at].input.location)).then_some(at));
        Some(&self.known[at])
    }
}

/// Whether two attempts have one name in their folders. A row with a log may have any number in its file.
fn is_namesake(stored: &Input, input: &Input) -> bool {
    let Some((before, now)) = stored.attempt.row().zip(input.attempt.row()) else { return stored.name == input.name };
    // The rows of one file have been matched already, and one that was not is new, even if another is equal to it.
    before.plain_file() != now.plain_file()
        && before.stem() == now.stem()
        && (before.number == now.number || input.digest(Parts::LOG).is_some())
}

fn is_first_run(stored: &Input) -> bool {
    stored.repeat.is_none_or(|run| run == 0)
}
