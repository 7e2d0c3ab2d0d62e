//! Keeps a command from writing over a store's files, or over the files that the store was built from.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;
use testsift_source::{FileIdentity, MAX_LOG_SIZE, TrajectoryOrigin, digest64, read_log, resolve};

use crate::error::{Result, StoreError};
use crate::inputs::Input;
use crate::manifest::Segment;
use crate::store::FORMAT_FILE;
use crate::{Snapshot, commit, format1, leftovers};

/// A file that is about to be replaced.
struct Existing<'a> {
    path: &'a Path,
    resolved: PathBuf,
}

impl Existing<'_> {
    /// Whether it may be a file of this attempt: it lies among them, or has another name that may.
    fn may_belong_to(&self, input: &Input) -> bool {
        #[cfg(unix)]
        if self.resolved.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1) {
            return true;
        }
        let named = self.path.parent().map(resolve).unwrap_or_default();
        // A trial keeps its record three folders above the log of a step.
        let mut above = Path::new(&input.attempt.path).ancestors().skip(1).take(4);
        let is_in = |folder: &Path| self.resolved.starts_with(folder) || named.starts_with(folder);
        leftovers::homes(input).any(|home| is_in(&resolve(home))) || above.any(|folder| resolve(folder) == named)
    }
}

fn refuse(path: &Path, what: String) -> Result<()> {
    Err(StoreError::Protected { file: path.display().to_string(), what })
}

impl Snapshot {
    /// Fails if writing any of `outputs` would change a store, a file that this store was built from, or one of the
    /// command's own `inputs`. Every command asks this before it writes a file.
    pub fn check_outputs(&self, outputs: &[PathBuf], inputs: &[&Path]) -> Result<()> {
        let is_store = |folder: &&Path| {
            folder.join(FORMAT_FILE).is_file()
                && [commit::FOLDER, format1::SEGMENTS].iter().any(|own| folder.join(own).is_dir())
        };
        let mut existing = HashMap::default();
        for path in outputs {
            let resolved = resolve(path);
            if let Some(store) = resolved.ancestors().find(is_store) {
                return refuse(path, format!("in the store `{}`", store.display()));
            }
            existing.extend(FileIdentity::of(&resolved).map(|file| (file, Existing { path, resolved })));
        }
        if existing.is_empty() {
            return Ok(());
        }

        let (store, datasets) = (self.objects.on_disk(""), self.datasets().iter().map(|dataset| &dataset.source));
        let sources = datasets.chain(&self.manifest.sources).map(Path::new).filter(|source| source.is_absolute());
        let protected = (inputs.iter().map(|&input| (input, "which this command reads")))
            .chain(store.as_deref().map(|store| (store, "which is the store")))
            .chain(sources.map(|source| (source, "which the store was built from")));
        for (source, why) in protected {
            if let Some(file) = FileIdentity::all_at(source).find_map(|file| existing.get(&file)) {
                let relation = if source.is_dir() { "a file of" } else { "the file" };
                return refuse(file.path, format!("{relation} `{}`, {why}", source.display()));
            }
        }

        // Only a log's path is stored, so an attempt's other files are known by their content.
        let mut by_digest = HashMap::<_, Vec<_>>::default();
        for file in existing.values() {
            if let Some(bytes) = read_log(&file.resolved, MAX_LOG_SIZE).ok().filter(|bytes| !bytes.is_empty()) {
                by_digest.entry(digest64([&bytes[..]])).or_default().push(file);
            }
        }
        let check = |segment: &Segment| {
            let mut checked = Ok(());
            let visit = |_, input: Input| {
                let source = input.attempt.row().map_or_else(|| input.attempt.path.clone(), |row| row.file);
                let trajectory = input.attempt.trajectory.as_ref().map(TrajectoryOrigin::file);
                // The file itself, or the archive that it is in.
                let existing_at = |path| existing.get(&Path::new(path).ancestors().find_map(FileIdentity::of)?);
                let log = [&*source].into_iter().chain(trajectory).find_map(existing_at);
                let mut equal = input.digests.values().filter_map(|digest| by_digest.get(digest)).flatten().copied();
                if let Some(file) = log.or_else(|| equal.find(|file| file.may_belong_to(&input))) {
                    checked = refuse(file.path, format!("a file of the stored attempt {}", input.id));
                }
            };
            segment.look_up(&self.objects, |_, _| true, visit).and(checked)
        };
        self.manifest.segments.par_iter().try_for_each(check)
    }
}
