//! Walks folders, buckets and archives in search of attempts.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use testsift_parse::{Log, Reader};

use crate::error::{Result, SourceError};
use crate::file::File;
use crate::finds::{Archive, Finds, Unreadable};
use crate::folders::{Folders, Shared, Tree};
use crate::found::Found;
use crate::layout::{self, Extent};
use crate::objects::is_url;
use crate::unpack::{Budget, ReadError};
use crate::{archive, digest64};

/// A search for attempts.
#[derive(Debug)]
pub struct Search<'a> {
    reader: &'a Reader,
    budget: &'a Budget,
    stored: Option<&'a BTreeMap<String, Archive>>,
    options: i64,
    shared: Shared,
}

impl<'a> Search<'a> {
    /// `reader` tells which files outside any layout are logs.
    pub fn new(reader: &'a Reader, budget: &'a Budget) -> Self {
        Self { reader, budget, stored: None, options: 0, shared: Shared::default() }
    }

    /// Leaves closed the `stored` archives that have not changed. `options` is a digest of all else that decides
    /// which attempts an archive gives.
    #[must_use]
    pub fn skipping(self, stored: &'a BTreeMap<String, Archive>, options: i64) -> Self {
        Self { stored: Some(stored), options, ..self }
    }

    /// The attempts at these paths and URLs. Each must exist, and a folder must hold a log.
    pub fn run(&self, paths: &[PathBuf]) -> Result<Finds> {
        let (mut finds, mut named) = (Finds::default(), BTreeMap::<PathBuf, Vec<File>>::new());
        for path in paths {
            let display = || path.display().to_string();
            let url = path.to_str().filter(|text| is_url(text));
            let found = match (File::at(path), url) {
                (Ok(file), _) if file.is_archive() => Finds { roots: vec![file.path()], ..self.archive(&file, 1) },
                (Ok(file), _) => {
                    named.entry(file.folder.path.clone()).or_default().push(file);
                    continue;
                }
                (Err(_), Some(url)) => {
                    let (tree, root) = Tree::of_bucket(url)?;
                    Finds { roots: vec![root.clone()], ..self.descend(root, Some(&tree), 0) }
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
            if found.attempts.is_empty() && found.is_empty() && (found.unreadable.is_empty() || paths.len() == 1) {
                return Err(match found.unreadable.into_iter().next() {
                    Some(Unreadable { path, reason }) => SourceError::read(path, reason),
                    None => SourceError::NoLogs { path: display() },
                });
            }
            finds = finds.merge(found);
        }
        finds.attempts.extend(named.into_values().flat_map(|files| self.named(&files)));
        finds.drop_stray_patches();
        match paths.first() {
            Some(path) if finds.is_empty() && finds.unreadable.is_empty() => {
                Err(SourceError::NoLogs { path: path.display().to_string() })
            }
            _ => Ok(finds),
        }
    }

    /// Files that the user named, all in one folder. Each is an attempt, in its layout if it has one.
    fn named(&self, files: &[File]) -> Vec<Found> {
        let folders = Folders { tree: None, shared: &self.shared };
        let listing = files.first().and_then(|file| folders.above(&file.folder, 0));
        let siblings = listing.and_then(|listing| layout::find(&listing, &folders)).map(|taken| taken.attempts);
        let siblings = siblings.into_iter().flatten().filter(|found| !found.is_only_submitted());
        let mut by_name: HashMap<_, _> = siblings.map(|found| (found.file.name.clone(), found)).collect();
        files.iter().map(|file| by_name.remove(&file.name).unwrap_or_else(|| layout::found_loose(file))).collect()
    }

    /// Decides which files outside any layout are logs.
    ///
    /// Beside a harness's folders they are mostly notes and build logs, so each must show a runner.
    /// In a folder of their own one that does vouches for the rest, as a run that crashed shows none.
    fn sift(&self, mut finds: Finds) -> Finds {
        let shows_runner = |file: &File| {
            let mut claim = self.budget.claim();
            let Ok(bytes) = file.read(&mut claim) else { return None };
            Some(Log::decode(&bytes).is_ok_and(|log| self.reader.read(&log).framework.is_some()))
        };
        let loose = std::mem::take(&mut finds.loose);
        let vouched = finds.is_empty() && loose.iter().any(|file| shows_runner(file) == Some(true));
        let is_log = |file: &File| vouched && !file.plain_name().ends_with(".xml") || shows_runner(file) != Some(false);
        let (logs, others): (Vec<_>, Vec<_>) = loose.into_par_iter().partition(is_log);
        for (path, archive) in &mut finds.archives {
            archive.attempts += logs.iter().filter(|log| log.folder.path.starts_with(&*path)).count();
        }
        finds.attempts.extend(logs.iter().map(layout::found_loose));
        finds.passed_over.extend(others.iter().map(File::display));
        finds
    }

    fn disk(&self, root: &Path) -> io::Result<Finds> {
        let root = root.canonicalize()?;
        let mut finds = self.descend(root.clone(), None, 0);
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

    /// Searches a folder and all below it. `depth` counts the archives around it.
    fn descend(&self, path: PathBuf, tree: Option<&Tree>, depth: usize) -> Finds {
        let folders = Folders { tree, shared: &self.shared };
        let listing = match folders.open(path.clone()) {
            Ok(listing) => listing,
            Err(error) => return Finds::unreadable(&path, ReadError::from(error).to_string()),
        };
        let taken = layout::find(&listing, &folders);
        let extent = taken.as_ref().map_or(Extent::Logs, |taken| taken.extent);
        let mut finds = Finds { attempts: taken.map(|taken| taken.attempts).unwrap_or_default(), ..Finds::default() };
        if extent == Extent::Logs {
            let logs: HashSet<_> = finds.attempts.iter().map(|found| &found.file.name).collect();
            let is_loose = |file: &&File| layout::may_be_log(&file.plain_name()) && !logs.contains(&file.name);
            finds.loose = listing.files.iter().filter(is_loose).cloned().collect();
            finds.links = listing.links.iter().map(|name| path.join(name)).collect();
            let archives = listing.files.par_iter().filter(|file| file.is_archive());
            finds =
                finds.merge(archives.map(|file| self.archive(file, depth + 1)).reduce(Finds::default, Finds::merge));
        }
        if listing.folders.is_empty() {
            return finds;
        }
        let below = listing.folders.par_iter().map(|name| self.descend(path.join(name), tree, depth));
        finds.merge(below.reduce(Finds::default, Finds::merge))
    }

    fn archive(&self, file: &File, depth: usize) -> Finds {
        if depth > archive::DEEPEST {
            let reason = format!(
                "archives are nested more than {} deep, which is the limit; unpack the outer one",
                archive::DEEPEST
            );
            return Finds::unreadable(&file.path(), reason);
        }
        let stamp =
            digest64([[file.size.to_le_bytes(), file.stamp.to_le_bytes(), self.options.to_le_bytes()].as_flattened()]);
        if let Some(stored) = self.stored.and_then(|all| all.get(&file.display())).filter(|old| old.stamp == stamp) {
            return Finds { unchanged: stored.attempts, ..Finds::default() };
        }
        let (tree, fault) = match archive::list(file, self.budget.limit) {
            Ok(listed) => listed,
            Err(error) => return Finds::unreadable(&file.path(), error.to_string()),
        };
        let mut finds = self.descend(file.path(), Some(&tree), depth);
        if let Some(fault) = fault {
            let reason = format!("the archive is cut short or damaged ({fault}); copy or download it again");
            return finds.merge(Finds::unreadable(&file.path(), reason));
        }
        // An archive inside it is skipped along with it.
        finds.archives = vec![(file.display(), Archive { stamp, attempts: finds.attempts.len() })];
        finds
    }
}
