//! Walks folders, buckets and archives in search of attempts.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use testsift_parse::{Log, Reader};

use crate::advice::RUN_METADATA;
use crate::archive::Spooler;
use crate::attempt_files::{AttemptFiles, FileKind};
use crate::error::{Result, SourceError};
use crate::file::{File, Folder, Medium};
use crate::folders::{Folders, Listing, Shared, Tree};
use crate::interner::Interner;
use crate::layout::verdicts::{SummarisedRun, damage, is_own_output, may_be_summary};
use crate::layout::{self, Extent, LayoutMatch};
use crate::objects::is_url;
use crate::output::Rank;
use crate::rollouts::{Columns, unflagged};
use crate::search_results::{Archive, SearchResults, Unreadable};
use crate::template::Template;
use crate::trajectory::files::{TrajectoryFiles, is_agents_log};
use crate::trajectory::found::AlreadyStored;
use crate::unpack::{Budget, ReadError};
use crate::{archive, digest64, trajectory};

/// How far above a file its trial's folder may be: `steps/<step>/verifier/reports`.
const DEEPEST_IN_TRIAL: usize = 4;

const UNKNOWN_FORMAT: &str =
    "it is no trajectory in ATIF, or of mini-swe-agent, SWE-agent, OpenHands or Inspect; convert it to ATIF";

/// A search for attempts.
pub struct Search<'a> {
    reader: &'a Reader,
    budget: &'a Budget,
    stored: Option<AlreadyStored<'a>>,
    template: Option<&'a Template>,
    columns: Option<&'a Columns>,
    shared: Shared,
    interner: Interner,
}

impl<'a> Search<'a> {
    /// `reader` tells which files outside any layout are logs.
    pub fn new(reader: &'a Reader, budget: &'a Budget) -> Self {
        let (shared, interner) = Default::default();
        Self { reader, budget, stored: None, template: None, columns: None, shared, interner }
    }

    /// Leaves closed the `stored` archives, files of rollouts and trajectories that have not changed.
    #[must_use]
    pub fn skipping(self, stored: AlreadyStored<'a>) -> Self {
        Self { stored: Some(stored), ..self }
    }

    /// Labels logs by the user's own layout. Of the files in no harness's layout, it takes only those that fit.
    #[must_use]
    pub fn with_template(self, template: Option<&'a Template>) -> Self {
        Self { template, ..self }
    }

    /// Takes each path for a file of rollouts with these columns.
    #[must_use]
    pub fn with_columns(self, columns: Option<&'a Columns>) -> Self {
        Self { columns, ..self }
    }

    fn folders<'s>(&'s self, tree: Option<&'s Tree>) -> Folders<'s> {
        Folders { tree, shared: &self.shared, template: self.template }
    }

    /// The attempts at these paths and URLs. Each must exist, and a folder must hold a log.
    pub fn run(&self, paths: &[PathBuf]) -> Result<SearchResults> {
        if let Some(columns) = self.columns {
            let read = |finds: SearchResults, path: &PathBuf| Ok(finds.merge(self.rollouts(path, columns)?));
            return paths.iter().try_fold(SearchResults::default(), read);
        }
        let (mut finds, mut named) = (SearchResults::default(), BTreeMap::<PathBuf, Vec<File>>::new());
        for path in paths {
            let display = || path.display().to_string();
            let url = path.to_str().filter(|text| is_url(text));
            let found = match (File::at(path), url) {
                (Ok(file), _) if file.is_archive() => {
                    SearchResults { roots: vec![file.path()], ..self.archive(&file, 1) }
                }
                (Ok(file), _) => {
                    named.entry(file.folder.path.clone()).or_default().push(file);
                    continue;
                }
                (Err(_), Some(url)) => {
                    let (tree, root, unreadable) = Tree::of_bucket(url, self.template)?;
                    let bucket = SearchResults { roots: vec![root.clone()], unreadable, ..SearchResults::default() };
                    self.descend(root, Some(&tree), 0).merge(bucket)
                }
                (Err(error), None) => match error.kind() {
                    io::ErrorKind::NotFound => return Err(SourceError::NoSuchPath { path: display() }),
                    io::ErrorKind::IsADirectory => {
                        self.disk(path).map_err(|error| SourceError::read(display(), error))?
                    }
                    _ => return Err(SourceError::read(display(), error)),
                },
            };
            let found = self.sift(found);
            self.check_fit(&found).or_else(|error| if found.attempts.is_empty() { Err(error) } else { Ok(()) })?;
            if found.attempts.is_empty()
                && found.is_empty()
                && !found.has_trajectories()
                && (found.unreadable.is_empty() || paths.len() == 1)
            {
                return Err(match found.unreadable.into_iter().next() {
                    Some(Unreadable { path, reason }) => SourceError::read(path, reason),
                    None => SourceError::NoLogs { path: display() },
                });
            }
            finds = finds.merge(found);
        }
        let has_named = !named.is_empty();
        finds = named.into_values().fold(finds, |finds, files| finds.merge(self.named(&files)));
        finds = finds.read_trajectories(self.reader, self.budget.limit, self.stored);
        let is_empty = |finds: &SearchResults| finds.is_empty() && !finds.has_trajectories();
        if let Some(Unreadable { path, reason }) = finds.unreadable.first().filter(|_| is_empty(&finds) && has_named) {
            return Err(SourceError::Unusable { file: path.clone(), reason: reason.clone() });
        }
        self.check_fit(&finds)?;
        finds.warnings.sort();
        finds.warnings.dedup();
        finds.drop_strays();
        if let Some(path) = paths.first().filter(|_| is_empty(&finds) && finds.unreadable.is_empty()) {
            return Err(match finds.unknown_trajectories.iter().min() {
                Some(file) => SourceError::Unusable { file: file.clone(), reason: UNKNOWN_FORMAT.to_owned() },
                None => SourceError::NoLogs { path: path.display().to_string() },
            });
        }
        if let Some(first) = finds.unknown_trajectories.iter().min() {
            let others = finds.unknown_trajectories.len() - 1;
            let others = if others > 0 { format!(" (and {others} more)") } else { String::new() };
            finds.warnings.push(format!("`{first}`{others} is left out: {UNKNOWN_FORMAT}"));
        }
        finds.adopt_summaries();
        Ok(finds)
    }

    /// A layout that fits no log is a slip of the user's, which must not pass for an ingest of nothing.
    fn check_fit(&self, finds: &SearchResults) -> Result<()> {
        let example =
            finds.passed_over.iter().min().cloned().or_else(|| finds.attempts.first().map(AttemptFiles::path));
        match self.template.zip(example).filter(|_| finds.fitted + finds.unchanged == 0) {
            Some((template, example)) => Err(SourceError::NoneFits { template: template.to_string(), example }),
            None => Ok(()),
        }
    }

    /// These attempts, under the labels of the user's layout where it fits.
    fn labelled(&self, mut attempts: Vec<AttemptFiles>) -> SearchResults {
        let fits = |template: &Template| attempts.iter_mut().map(|found| usize::from(template.label(found))).sum();
        let fitted = self.template.map_or(0, fits);
        attempts.iter_mut().for_each(|found| self.interner.share(found));
        SearchResults { fitted, attempts, ..SearchResults::default() }
    }

    /// The trial that a folder is a part of, such as the one above `verifier`.
    fn trial_around(&self, folder: &Folder) -> Option<LayoutMatch> {
        let folders = self.folders(None);
        (1..=DEEPEST_IN_TRIAL).rev().find_map(|levels| {
            let inner = folder.path.ancestors().nth(levels - 1)?.file_name()?;
            let taken = layout::find(&*folders.above(folder, levels)?, &folders)?;
            (taken.extent.holds_folder(inner) && !taken.attempts.is_empty()).then_some(taken)
        })
    }

    /// Files that the user named, all in one folder. Each is an attempt or a part of one, in its layout if it has one.
    fn named(&self, files: &[File]) -> SearchResults {
        let Some(folder) = files.first().map(|file| &file.folder) else { return SearchResults::default() };
        let folders = self.folders(None);
        let listing = folders.above(folder, 0).unwrap_or_else(|| Arc::new(Listing::empty(Arc::clone(folder))));
        let taken = self.trial_around(folder).or_else(|| layout::find(&listing, &folders));
        let mut claimed: HashMap<_, _> = files.iter().map(|file| (file.path(), false)).collect();
        let LayoutMatch { mut attempts, mut trajectories, .. } =
            taken.unwrap_or_else(|| LayoutMatch::none(Extent::Logs));
        attempts.retain(|found| {
            let mut is_named = false;
            for file in found.files().filter(|_| found.kind != FileKind::Submission) {
                claimed.entry(file.path()).and_modify(|is_claimed| (*is_claimed, is_named) = (true, true));
            }
            is_named
        });
        trajectories.retain(|its| {
            let is_named = claimed.get_mut(&its.first().path()).map(|is_claimed| *is_claimed = true).is_some();
            is_named || attempts.iter().any(|found| Some(&*found.location()) == its.attempt())
        });
        let mut loose = Vec::new();
        let mut summaries = Vec::new();
        let mut unreadable = Vec::new();
        for file in files.iter().filter(|file| claimed.get(&file.path()) == Some(&false)) {
            if trajectory::is_trajectory(file, self.reader) {
                trajectories.push(TrajectoryFiles::of(file, &listing));
                continue;
            }
            match SummarisedRun::of(file, &listing, &folders) {
                Some(summarised) => summaries.push(summarised),
                None => match unflagged::refusal(file, self.reader)
                    .or_else(|| may_be_summary(&file.plain_name()).then(|| damage(file))?)
                {
                    Some(reason) => unreadable.push(Unreadable::new(file.display(), reason)),
                    None => loose.push(file),
                },
            }
        }
        attempts.extend(layout::with_companions(&listing, &loose));
        SearchResults { summaries, unreadable, trajectory_files: trajectories, ..self.labelled(attempts) }
    }

    /// Decides which files outside any layout are logs.
    ///
    /// Beside a harness's folders none is: agents' own logs and problem statements quote test output too.
    /// In a folder of their own one that shows a runner vouches for the rest, as a run that crashed shows none.
    fn sift(&self, mut finds: SearchResults) -> SearchResults {
        let shows_runner = |file: &File| {
            let mut claim = self.budget.claim();
            let Ok(bytes) = file.read(&mut claim) else { return None };
            Some(Log::decode(&bytes).is_ok_and(|log| self.reader.read(&log).framework.is_some()))
        };
        let loose = std::mem::take(&mut finds.loose);
        if finds.has_harness() {
            finds.beside_harness.extend(loose.iter().map(AttemptFiles::path));
            return finds;
        }
        let shows = |found: &AttemptFiles| found.files().any(|file| shows_runner(file) == Some(true));
        let vouched = finds.is_empty() && loose.iter().any(shows);
        let is_log = |found: &AttemptFiles| {
            vouched && !found.file.plain_name().ends_with(".xml")
                || found.files().any(|file| shows_runner(file) != Some(false))
        };
        let (logs, others): (Vec<_>, Vec<_>) = loose.into_par_iter().partition(is_log);
        for (path, archive) in &mut finds.archives {
            archive.attempts += logs.iter().filter(|log| log.file.folder.path.starts_with(&*path)).count();
        }
        finds.attempts.extend(logs);
        finds.passed_over.extend(others.iter().map(AttemptFiles::path));
        finds
    }

    fn disk(&self, root: &Path) -> io::Result<SearchResults> {
        let root = root.canonicalize()?;
        let folder = Folder { path: root.clone(), medium: Medium::Disk };
        if let Some(LayoutMatch { attempts, warnings, trajectories, .. }) = self.trial_around(&folder) {
            return Ok(SearchResults { warnings, trajectory_files: trajectories, ..self.labelled(attempts) });
        }
        let mut finds = self.descend(root.clone(), None, 0);
        let above = (1..=2).filter_map(|levels| self.folders(None).above(&folder, levels)?.get(RUN_METADATA).cloned());
        finds.run_metadata.extend(above);
        let mut walked = vec![root.clone()];
        finds.roots.push(root);
        // Links are followed last and in order, and never into or above what has been walked: so no
        // loop is entered and no log is found twice.
        while !finds.links.is_empty() {
            let mut links = std::mem::take(&mut finds.links);
            links.sort();
            for link in links {
                let Ok(target) = link.canonicalize() else { continue };
                if !walked.iter().any(|done| target.starts_with(done) || done.starts_with(&target)) {
                    walked.push(target);
                    finds = finds.merge(self.descend(link, None, 0));
                }
            }
        }
        Ok(finds)
    }

    /// Searches a folder and all below it. `nesting` counts the archives around it.
    ///
    /// It goes a level at a time, so that no tree is too deep for the stack.
    fn descend(&self, path: PathBuf, tree: Option<&Tree>, nesting: usize) -> SearchResults {
        let (mut finds, mut level) = (SearchResults::default(), vec![path]);
        while !level.is_empty() {
            let join = |(finds, mut folders): (SearchResults, Vec<_>), (more, mut others)| {
                folders.append(&mut others);
                (finds.merge(more), folders)
            };
            let (found, below) =
                level.into_par_iter().map(|path| self.folder(path, tree, nesting)).reduce(Default::default, join);
            finds = finds.merge(found);
            level = below;
        }
        finds
    }

    /// Searches one folder, and gives the folders in it that remain to be searched.
    fn folder(&self, path: PathBuf, tree: Option<&Tree>, nesting: usize) -> (SearchResults, Vec<PathBuf>) {
        let folders = self.folders(tree);
        let listing = match folders.open(path.clone()) {
            Ok(listing) => listing,
            Err(error) => return (SearchResults::unreadable(&path, ReadError::from(error).to_string()), Vec::new()),
        };
        let LayoutMatch { attempts, extent, warnings, mut trajectories } =
            layout::find(&listing, &folders).unwrap_or_else(|| LayoutMatch::none(Extent::Logs));
        if trajectories.is_empty() {
            trajectories = TrajectoryFiles::in_folder(&listing);
        }
        let mut finds = SearchResults { warnings, trajectory_files: trajectories, ..self.labelled(attempts) };
        finds.run_metadata.extend(listing.get(RUN_METADATA).cloned());
        if extent == Extent::Logs || self.template.is_some() && extent != Extent::Tree {
            let others = self.outside_layouts(&listing, &finds.attempts, extent);
            finds = finds.merge(others);
        }
        if extent == Extent::Logs && self.template.is_none() && !is_own_output(&listing) {
            for file in listing.files.iter().filter(|file| may_be_summary(&file.plain_name())) {
                match SummarisedRun::of(file, &listing, &folders) {
                    Some(summarised) => finds.summaries.push(summarised),
                    None => finds.unreadable.extend(damage(file).map(|reason| Unreadable::new(file.display(), reason))),
                }
            }
        }
        if matches!(extent, Extent::Logs | Extent::LooseFiles) {
            finds.links = listing.links.iter().map(|name| path.join(name)).collect();
            let archives = listing.files.par_iter().filter(|file| file.is_archive());
            finds = finds.merge(
                archives
                    .map(|file| self.archive(file, nesting + 1))
                    .reduce(SearchResults::default, SearchResults::merge),
            );
        }
        let below = listing.folders.iter().filter(|name| !extent.holds_folder(name));
        (finds, below.map(|name| path.join(name)).collect())
    }

    /// What to make of the files in a folder that are no part of these attempts.
    fn outside_layouts(&self, listing: &Listing, taken: &[AttemptFiles], extent: Extent) -> SearchResults {
        let without = |attempts: &[AttemptFiles]| {
            let used: HashSet<_> = attempts.iter().flat_map(AttemptFiles::files).map(|file| &*file.name).collect();
            listing.files.iter().filter(|file| !used.contains(&*file.name) && !file.is_archive()).collect::<Vec<_>>()
        };
        let may_be_log =
            |file: &&File| layout::may_be_log(&file.plain_name()) && !is_agents_log(&file.plain_name(), listing);
        let free = without(taken).into_iter();
        let Some(template) = self.template else {
            let loose = layout::with_companions(listing, &free.filter(may_be_log).collect::<Vec<_>>());
            return SearchResults { loose, ..SearchResults::default() };
        };
        let (fitting, others): (Vec<_>, Vec<_>) = free.partition(|file| template.matches(file));
        let mut attempts = layout::with_companions(listing, &fitting);
        // The only log in a folder has all of its reports, whatever they are called.
        if let (1, true) = (attempts.len(), taken.is_empty()) {
            let is_report =
                |file: &&File| file.plain_name().ends_with(".xml") || layout::may_be_report(&file.plain_name());
            let add =
                |found: AttemptFiles, file: &File| found.with_output(Rank::beside(&file.plain_name()), Some(file));
            let reports = without(&attempts).into_iter().filter(is_report);
            attempts = Vec::from_iter(attempts.pop().map(|found| reports.fold(found, add)));
        }
        let unused: HashSet<_> = without(&attempts).into_iter().map(|file| &file.name).collect();
        let others = others.into_iter().filter(|file| extent == Extent::Logs && unused.contains(&file.name));
        SearchResults { passed_over: others.filter(may_be_log).map(File::display).collect(), ..self.labelled(attempts) }
    }

    /// Changes when a file of many attempts does, or the options that it is searched with.
    fn stamp(&self, file: &File) -> i64 {
        let options = self.stored.map_or(0, |stored| stored.options);
        digest64([[file.size.to_le_bytes(), file.stamp.to_le_bytes(), options.to_le_bytes()].as_flattened()])
    }

    /// What such a file gave, if all of it is stored and it still has this `stamp`.
    fn unchanged(&self, file: &File, stamp: i64) -> Option<SearchResults> {
        let stored = self.stored?.archives.get(&file.display()).filter(|old| old.stamp == stamp)?;
        Some(SearchResults {
            unchanged: stored.attempts,
            skipped_harness: stored.has_harness,
            unchanged_trajectories: stored.has_trajectories,
            ..SearchResults::default()
        })
    }

    fn rollouts(&self, path: &Path, columns: &Columns) -> Result<SearchResults> {
        if path.is_dir() {
            let reason = "--log-column reads files of rows, and this is a folder; name the files in it".to_owned();
            return Err(SourceError::Unusable { file: path.display().to_string(), reason });
        }
        let file = File::named_by_user(path)?;
        let stamp = digest64([&self.stamp(&file).to_le_bytes(), format!("{columns:?}").as_bytes()]);
        if let Some(unchanged) = self.unchanged(&file, stamp) {
            return Ok(unchanged);
        }
        let mut finds = columns.read(&file, self.budget.limit, &self.interner)?;
        let read = Archive { stamp, attempts: finds.attempts.len(), has_harness: false, has_trajectories: false };
        // A warning comes again for as long as its cause is there.
        finds.archives.extend(finds.warnings.is_empty().then(|| (file.display(), read)));
        Ok(finds)
    }

    fn archive(&self, file: &File, nesting: usize) -> SearchResults {
        if nesting > archive::DEEPEST {
            let reason = format!(
                "archives are nested more than {} deep, which is the limit; unpack the outer one",
                archive::DEEPEST
            );
            return SearchResults::unreadable(&file.path(), reason);
        }
        let stamp = self.stamp(file);
        if let Some(unchanged) = self.unchanged(file, stamp) {
            return unchanged;
        }
        let (tree, fault) =
            match Spooler::new(self.budget.limit).and_then(|spooler| archive::list(file, spooler, self.template)) {
                Ok(listed) => listed,
                Err(error) => return SearchResults::unreadable(&file.path(), error.to_string()),
            };
        let mut finds = self.descend(file.path(), Some(&tree), nesting);
        if let Some(reason) = fault {
            return finds.merge(SearchResults::unreadable(&file.path(), reason));
        }
        // An archive inside it is skipped along with it.
        let archive = Archive {
            stamp,
            attempts: finds.attempts.len(),
            has_harness: finds.has_harness(),
            has_trajectories: finds.has_trajectories(),
        };
        // What a summary alone gives depends on the datasets too, so its archive is opened each time.
        let is_only_summarised = finds.attempts.is_empty() && !finds.summaries.is_empty();
        finds.archives = Vec::from_iter((!is_only_summarised).then(|| (file.display(), archive)));
        finds
    }
}
