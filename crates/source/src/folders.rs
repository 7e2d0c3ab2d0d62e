//! Lists folders, whether they are on disk, in a bucket or in an archive.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::error::Result;
use crate::file::{File, Folder, Medium};
use crate::layout;
use crate::layout::harbor::Job;
use crate::objects::Objects;
use crate::search_results::Unreadable;
use crate::submission::Submission;
use crate::template::Template;
use crate::trajectory::files::may_be_trajectory;

/// A folder with what is in it that could matter, sorted by name.
#[derive(Debug)]
pub(crate) struct Listing {
    pub(crate) folder: Arc<Folder>,
    pub(crate) files: Vec<File>,
    /// The files that may be agents' trajectories, which are not among the others.
    pub(crate) trajectories: Vec<File>,
    pub(crate) folders: Vec<OsString>,
    /// Its links to folders.
    pub(crate) links: Vec<OsString>,
}

impl Listing {
    pub(crate) fn empty(folder: Arc<Folder>) -> Self {
        Self { folder, files: Vec::new(), trajectories: Vec::new(), folders: Vec::new(), links: Vec::new() }
    }

    /// The file of this name, compressed or not.
    pub(crate) fn get(&self, name: &str) -> Option<&File> {
        let first = self.files.partition_point(|file| *file.name < *OsStr::new(name));
        self.files[first..].iter().take(8).find(|file| file.plain_name() == name)
    }

    /// The same, unless it is empty.
    pub(crate) fn filled(&self, name: &str) -> Option<&File> {
        self.get(name).filter(|file| file.size > 0)
    }

    pub(crate) fn first_of(&self, names: &[&str]) -> Option<&File> {
        names.iter().find_map(|name| self.get(name))
    }

    pub(crate) fn has_folder(&self, name: &str) -> bool {
        self.folders.binary_search_by(|folder| (**folder).cmp(name.as_ref())).is_ok()
            || self.links.iter().any(|link| link == name)
    }

    fn on_disk(path: PathBuf, template: Option<&Template>) -> io::Result<Self> {
        // Joining leaves a path twice the room that it needs, and each attempt keeps its folder's.
        let path = path.as_path().to_owned();
        let mut listing = Self::empty(Arc::new(Folder { path, medium: Medium::Disk }));
        for entry in std::fs::read_dir(&listing.folder.path)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let target = kind.is_symlink().then(|| std::fs::metadata(entry.path()));
            if kind.is_dir() || target.iter().flatten().any(std::fs::Metadata::is_dir) {
                if !layout::is_ignored_folder(&name.to_string_lossy()) {
                    if kind.is_dir() { &mut listing.folders } else { &mut listing.links }.push(name);
                }
            } else if layout::may_matter(&listing.folder.path, &name.to_string_lossy(), template) {
                // A broken link stays, to be reported when it is read. A pipe or a device would never end.
                let metadata = target.unwrap_or_else(|| entry.metadata()).ok();
                if metadata.as_ref().is_none_or(std::fs::Metadata::is_file) {
                    listing.files.push(File::on_disk(&listing.folder, &name, metadata.as_ref()));
                }
            }
        }
        Ok(listing.sorted())
    }

    fn sorted(mut self) -> Self {
        self.files.sort_by(|a, b| a.name.cmp(&b.name));
        let is_trajectory = |file: &mut File| may_be_trajectory(&file.folder.path, &file.plain_name());
        self.trajectories = self.files.extract_if(.., is_trajectory).collect();
        self.folders.sort();
        self
    }
}

/// The folders of a bucket's prefix or of an archive, which are listed all at once.
#[derive(Debug)]
pub(crate) struct Tree(BTreeMap<PathBuf, Arc<Listing>>);

impl Tree {
    /// The tree of these files under `root`. `folder` makes the folder at a path.
    pub(crate) fn new(root: &Path, files: Vec<File>, folder: impl Fn(&Path) -> Arc<Folder>) -> Self {
        let mut listings = BTreeMap::from([(root.to_owned(), Listing::empty(folder(root)))]);
        for file in files {
            let missing = file.folder.path.ancestors().take_while(|path| !listings.contains_key(*path));
            for path in missing.collect::<Vec<_>>().into_iter().rev() {
                if let Some((parent, name)) =
                    path.parent().and_then(|levels| listings.get_mut(levels)).zip(path.file_name())
                {
                    parent.folders.push(name.to_owned());
                }
                listings.insert(path.to_owned(), Listing::empty(folder(path)));
            }
            if let Some(listing) = listings.get_mut(&file.folder.path) {
                listing.files.push(file);
            }
        }
        Self(listings.into_iter().map(|(path, listing)| (path, Arc::new(listing.sorted()))).collect())
    }

    /// The objects under an `s3://` URL, the path of their root, and those that matter and cannot be fetched.
    pub(crate) fn of_bucket(url: &str, template: Option<&Template>) -> Result<(Self, PathBuf, Vec<Unreadable>)> {
        let objects = Arc::new(Objects::remote(url)?);
        let root = PathBuf::from(objects.locate(objects.prefix()));
        let (mut folders, mut files) = (HashMap::default(), Vec::new());
        let matters = |below: &str| {
            let (folders, name) = below.rsplit_once('/').unwrap_or(("", below));
            !folders.split('/').any(layout::is_ignored_folder)
                && layout::may_matter(&root.join(folders.trim_start_matches('/')), name, template)
        };
        for object in objects.list(objects.prefix())? {
            if object.location.as_ref().strip_prefix(objects.prefix().as_ref()).is_some_and(matters) {
                let key = object.location.parent().unwrap_or_default();
                let folder = folders.entry(key.clone()).or_insert_with(|| Folder::in_bucket(&objects, key.clone()));
                files.push(File::in_bucket(folder, &object));
            }
        }
        let folder = |path: &Path| {
            let below = path.strip_prefix(&root).unwrap_or(path).to_string_lossy();
            let key = object_store::path::Path::parse(format!("{}/{below}", objects.prefix()));
            Folder::in_bucket(&objects, key.unwrap_or_default())
        };
        let reason = "its key has `//`, a part that is `.` or `..`, or a control character; copy it to a plain key";
        let odd = objects.odd_keys().into_iter();
        let odd = odd.filter(|url| url.strip_prefix(&*root.to_string_lossy()).is_some_and(matters));
        let unreadable = odd.map(|path| Unreadable { path, reason: reason.to_owned() }).collect();
        Ok((Self::new(&root, files, folder), root, unreadable))
    }

    pub(crate) fn get(&self, path: &Path) -> Option<Arc<Listing>> {
        self.0.get(path).cloned()
    }
}

/// What many attempts ask for, kept for the length of a search.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    ancestors: Mutex<HashMap<PathBuf, Option<Arc<Listing>>>>,
    submissions: Mutex<HashMap<PathBuf, Option<Arc<Submission>>>>,
    jobs: Mutex<HashMap<PathBuf, Arc<OnceLock<Arc<Job>>>>>,
}

/// Lets a layout look around the folder that it is given.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Folders<'a> {
    /// None on disk, where a folder is listed when it is reached.
    pub(crate) tree: Option<&'a Tree>,
    pub(crate) shared: &'a Shared,
    /// The user's layout, whose files are listed too.
    pub(crate) template: Option<&'a Template>,
}

impl Folders<'_> {
    pub(crate) fn open(&self, path: PathBuf) -> io::Result<Arc<Listing>> {
        match self.tree {
            Some(tree) => tree.get(&path).ok_or(io::ErrorKind::NotFound.into()),
            None => Listing::on_disk(path, self.template).map(Arc::new),
        }
    }

    /// The folder at this path in another.
    pub(crate) fn below(&self, listing: &Listing, path: &str) -> Option<Arc<Listing>> {
        let (name, rest) = path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let folder = listing.has_folder(name).then(|| self.open(listing.folder.path.join(name)))?.ok()?;
        rest.map_or(Some(Arc::clone(&folder)), |rest| self.below(&folder, rest))
    }

    /// The folder so many `levels` above another, which may be outside the search.
    pub(crate) fn above(&self, below: &Folder, levels: usize) -> Option<Arc<Listing>> {
        let path = below.path.ancestors().nth(levels)?;
        let list = || match &below.medium {
            Medium::Disk => Listing::on_disk(path.to_owned(), self.template).ok(),
            Medium::Bucket(objects, key) => {
                let key = (0..levels).try_fold(key.clone(), |key, _| key.parent())?;
                let children = objects.list_children(&key).ok()?;
                let folder = Folder::in_bucket(objects, key);
                let files = children.iter().map(|object| File::in_bucket(&folder, object)).collect();
                Some(Listing { files, ..Listing::empty(folder) }.sorted())
            }
            Medium::Archive(_) => None,
        };
        self.tree.and_then(|tree| tree.get(path)).or_else(|| {
            // What an archive cannot see is not missing for the folders beside it.
            if matches!(below.medium, Medium::Archive(_)) {
                return None;
            }
            let mut known = self.shared.ancestors.lock().unwrap_or_else(PoisonError::into_inner);
            known.entry(path.to_owned()).or_insert_with(|| list().map(Arc::new)).clone()
        })
    }

    /// Harbor's job in `folder`. Only the first to ask has to `read` it.
    pub(crate) fn job(&self, folder: &Path, read: impl FnOnce() -> Job) -> Arc<Job> {
        let mut known = self.shared.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        let job = Arc::clone(known.entry(folder.to_owned()).or_default());
        drop(known);
        Arc::clone(job.get_or_init(|| Arc::new(read())))
    }

    /// The files that the attempts in `folder` share. Only the first to ask has to `look` for them.
    pub(crate) fn submission(
        &self,
        folder: &Path,
        look: impl FnOnce() -> Option<Submission>,
    ) -> Option<Arc<Submission>> {
        let mut known = self.shared.submissions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(submission) = known.get(folder) {
            return submission.clone();
        }
        let submission = look().map(|mut submission| {
            submission.folder = folder.to_owned();
            Arc::new(submission)
        });
        known.entry(folder.to_owned()).or_insert(submission).clone()
    }
}
