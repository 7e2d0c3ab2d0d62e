//! Walks folders, buckets and archives in search of attempts.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;
use testsift_parse::{Log, Reader};

use super::file::{File, Folder, Listing, Medium};
use super::found::{Found, Submission};
use super::{Budget, Finds, archive, layout};
use crate::Unreadable;
use crate::attempt::digest64;
use crate::error::{Result, StoreError};
use crate::objects::{Objects, is_url};

/// The folders of a bucket's prefix or of an archive, which are listed all at once.
type Tree = BTreeMap<PathBuf, Listing>;

/// The archives that need not be opened.
pub(crate) struct StoredArchives {
    /// A digest of the options that decide which attempts an archive gives.
    pub(crate) options: i64,
    /// How many attempts each holds, by its key.
    pub(crate) attempts: HashMap<i64, u32>,
}

pub(crate) struct Search<'a> {
    reader: &'a Reader,
    budget: &'a Budget,
    stored: StoredArchives,
    submissions: Mutex<HashMap<PathBuf, Option<Arc<Submission>>>>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(reader: &'a Reader, budget: &'a Budget, stored: StoredArchives) -> Self {
        Self { reader, budget, stored, submissions: Mutex::default() }
    }

    /// The attempts at these paths and URLs. Each must exist, and a folder must hold a log.
    pub(crate) fn run(&self, paths: &[PathBuf]) -> Result<Finds> {
        let (mut finds, mut named) = (Finds::default(), BTreeMap::<PathBuf, Vec<File>>::new());
        for path in paths {
            let display = || path.display().to_string();
            let url = path.to_str().filter(|text| is_url(text));
            let found = match (File::at(path), url) {
                (Ok(file), _) if archive::stem(&file.name.to_string_lossy()).is_some() => self.archive(&file, 1),
                (Ok(file), _) => {
                    named.entry(file.folder.path.clone()).or_default().push(file);
                    continue;
                }
                (Err(_), Some(url)) => self.bucket(url)?,
                (Err(error), None) => match error.kind() {
                    io::ErrorKind::NotFound => return Err(StoreError::NoSuchPath { path: display() }),
                    io::ErrorKind::IsADirectory => {
                        self.disk(path).map_err(|error| StoreError::read(display(), error))?
                    }
                    _ => return Err(StoreError::read(display(), error)),
                },
            };
            let found = self.sift(found);
            if found.is_empty() && (found.unreadable.is_empty() || paths.len() == 1) {
                return Err(match found.unreadable.into_iter().next() {
                    Some(Unreadable { path, reason }) => StoreError::read(path, reason),
                    None => StoreError::NoLogs { path: display() },
                });
            }
            finds = finds.merge(found);
        }
        finds.attempts.extend(named.into_values().flat_map(|files| self.named(&files)));
        finds.relate();
        Ok(finds)
    }

    /// Files that the user named, all in one folder. Each is an attempt, in its layout if it has one.
    fn named(&self, files: &[File]) -> Vec<Found> {
        let listing = files.first().and_then(|file| self.list(&file.folder));
        let siblings = listing.map(|listing| self.attempts(&listing, None)).unwrap_or_default();
        let mut by_name: HashMap<_, _> = siblings.into_iter().map(|found| (found.log.name.clone(), found)).collect();
        files.iter().map(|file| by_name.remove(&file.name).unwrap_or_else(|| layout::loose(file))).collect()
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
        finds.attempts.extend(logs.iter().map(layout::loose));
        finds.passed_over.extend(others.iter().map(File::display));
        finds
    }

    fn disk(&self, root: &Path) -> io::Result<Finds> {
        let mut walked = vec![root.canonicalize()?];
        let mut finds = self.descend(walked[0].clone());
        // Links are followed last and in order, and never into or above what has been walked: so no
        // loop is entered and no log is found twice.
        while !finds.links.is_empty() {
            let mut links = std::mem::take(&mut finds.links);
            links.sort();
            for link in links {
                let Ok(target) = link.canonicalize() else { continue };
                if !walked.iter().any(|done| target.starts_with(done) || done.starts_with(&target)) {
                    walked.push(target);
                    finds = finds.merge(self.descend(link));
                }
            }
        }
        Ok(finds)
    }

    fn descend(&self, path: PathBuf) -> Finds {
        let folder = Arc::new(Folder { path, medium: Medium::Disk });
        let (listing, folders, links) = match read_folder(&folder) {
            Ok(entries) => entries,
            Err(error) => return Finds::unreadable(&folder.path, super::ReadError::from(error).to_string()),
        };
        let mut finds = self.visit(&listing, None, 0);
        // The harness links each instance's folder to the logs of its image's build.
        if !layout::is_instance_folder(&listing) {
            finds.links = links;
        }
        if folders.is_empty() {
            return finds;
        }
        finds.merge(folders.into_par_iter().map(|path| self.descend(path)).reduce(Finds::default, Finds::merge))
    }

    fn bucket(&self, url: &str) -> Result<Finds> {
        let objects = Arc::new(Objects::remote(url)?);
        let mut tree = Tree::new();
        for object in objects.list(&objects.prefix)? {
            let key = object.location.parent().unwrap_or_default();
            let ignored =
                key.parts().skip(objects.prefix.parts().count()).any(|part| layout::is_ignored_folder(part.as_ref()));
            if !ignored && object.location.filename().is_some_and(layout::may_matter) {
                let empty = || Listing { folder: Folder::in_bucket(&objects, key.clone()), files: Vec::new() };
                let listing = tree.entry(objects.locate(&key).into()).or_insert_with(empty);
                listing.files.push(File::in_bucket(&listing.folder, &object));
            }
        }
        tree.values_mut().for_each(|listing| listing.files.sort_by(|a, b| a.name.cmp(&b.name)));
        Ok(self.visit_all(&tree, 0))
    }

    fn archive(&self, file: &File, depth: usize) -> Finds {
        if depth > archive::DEEPEST {
            let reason = format!(
                "archives are nested more than {} deep, which is the limit; unpack the outer one",
                archive::DEEPEST
            );
            return Finds::unreadable(&file.path(), reason);
        }
        let key = file.folder.archive_key().unwrap_or_else(|| {
            let numbers = [file.size.to_le_bytes(), file.stamp.to_le_bytes(), self.stored.options.to_le_bytes()];
            digest64([file.path().as_os_str().as_encoded_bytes(), numbers.as_flattened()])
        });
        if let Some(&attempts) = self.stored.attempts.get(&key) {
            return Finds { unchanged: attempts as usize, ..Finds::default() };
        }
        let (listings, fault) = match archive::list(file, key, self.budget.limit) {
            Ok(listed) => listed,
            Err(error) => return Finds::unreadable(&file.path(), error.to_string()),
        };
        let tree = listings.into_iter().map(|listing| (listing.folder.path.clone(), listing)).collect();
        let fault =
            fault.map(|fault| format!("the archive is cut short or damaged ({fault}); copy or download it again"));
        let fault = fault.map(|reason| Finds::unreadable(&file.path(), reason));
        self.visit_all(&tree, depth).merge(fault.unwrap_or_default())
    }

    fn visit_all(&self, tree: &Tree, depth: usize) -> Finds {
        tree.par_iter().map(|(_, listing)| self.visit(listing, Some(tree), depth)).reduce(Finds::default, Finds::merge)
    }

    /// `depth` counts the archives around the listing.
    fn visit(&self, listing: &Listing, tree: Option<&Tree>, depth: usize) -> Finds {
        let mut finds = Finds { attempts: self.attempts(listing, tree), ..Finds::default() };
        if layout::is_instance_folder(listing) {
            return finds;
        }
        let loose =
            listing.files.iter().filter(|file| layout::may_be_log(&file.plain_name()) && !layout::is_flat_log(file));
        finds.loose.extend(loose.cloned());
        let archives = listing.files.par_iter().filter(|file| archive::stem(&file.name.to_string_lossy()).is_some());
        finds.merge(archives.map(|file| self.archive(file, depth + 1)).reduce(Finds::default, Finds::merge))
    }

    fn attempts(&self, listing: &Listing, tree: Option<&Tree>) -> Vec<Found> {
        let submission = |up| self.submission(&listing.folder, up, tree);
        let mut attempts = layout::in_instance_folder(listing, submission);
        attempts.append(&mut layout::flat(listing, submission));
        attempts
    }

    /// The predictions and the run's report that lie `up` levels above a folder, which may be outside the walk.
    fn submission(&self, below: &Folder, up: usize, tree: Option<&Tree>) -> Option<Arc<Submission>> {
        let path = below.path.ancestors().nth(up)?;
        let of = |listing: &Listing| {
            let predictions = layout::PREDICTIONS.iter().find_map(|name| listing.get(name)).cloned();
            let report = listing.get(layout::REPORT).cloned();
            (predictions.is_some() || report.is_some()).then(|| Arc::new(Submission::new(predictions, report)))
        };
        let look = || match (tree.and_then(|tree| tree.get(path)), &below.medium) {
            (Some(listing), _) => of(listing),
            (None, Medium::Bucket(objects, key)) => {
                let key = (0..up).try_fold(key.clone(), |key, _| key.parent())?;
                of(&self.list(&Folder::in_bucket(objects, key))?)
            }
            (None, medium) => of(&self.list(&Arc::new(Folder { path: path.to_owned(), medium: medium.clone() }))?),
        };
        let mut known = self.submissions.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(path.to_owned()).or_insert_with(look).clone()
    }

    /// One folder's files, if it can be listed on its own.
    fn list(&self, folder: &Arc<Folder>) -> Option<Listing> {
        match &folder.medium {
            Medium::Disk => read_folder(folder).ok().map(|(listing, ..)| listing),
            Medium::Bucket(objects, key) => {
                let mut files: Vec<_> =
                    objects.list_children(key).ok()?.iter().map(|object| File::in_bucket(folder, object)).collect();
                files.sort_by(|a, b| a.name.cmp(&b.name));
                Some(Listing { folder: Arc::clone(folder), files })
            }
            Medium::Archive(_) => None,
        }
    }
}

/// A folder's files that could matter, its folders, and its links to folders.
fn read_folder(folder: &Arc<Folder>) -> io::Result<(Listing, Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut files, mut folders, mut links) = (Vec::new(), Vec::new(), Vec::new());
    for entry in std::fs::read_dir(&folder.path)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let target = kind.is_symlink().then(|| std::fs::metadata(entry.path()));
        let text = name.to_string_lossy();
        if kind.is_dir() || target.iter().flatten().any(std::fs::Metadata::is_dir) {
            if !layout::is_ignored_folder(&text) {
                if kind.is_dir() { &mut folders } else { &mut links }.push(entry.path());
            }
        } else if layout::may_matter(&text) {
            // A broken link stays, to be reported when it is read. A pipe or a device would never end.
            let metadata = target.unwrap_or_else(|| entry.metadata()).ok();
            if metadata.as_ref().is_none_or(std::fs::Metadata::is_file) {
                files.push(File::on_disk(folder, &name, metadata.as_ref()));
            }
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((Listing { folder: Arc::clone(folder), files }, folders, links))
}
