//! Which attempts a folder holds: one [`Layout`] for each way in which harnesses lay their files out.
//!
//! Only the folder and what lies around it count, never where the walk began: an attempt must get
//! the same run whichever of its ancestors is ingested, or it would be stored twice.

mod flat;
mod loose;
mod names;
mod swe_smith;
mod swebench;

pub(crate) use self::loose::{found_loose, may_be_log};
use crate::archive;
use crate::attempt::{Attempt, Lists};
use crate::compression::plain_name;
use crate::folders::{Folders, Listing};
use crate::found::Found;

/// Of two layouts that would take a folder, the first does.
const REGISTRY: &[&dyn Layout] = &[&swe_smith::Validation, &swebench::InstanceFolder, &flat::Flat];

/// A way in which a harness lays its files out.
pub(crate) trait Layout: Sync + std::fmt::Debug {
    /// Stores keep this, so it is for good.
    fn name(&self) -> &'static str;

    /// The value of the `harness` column.
    fn harness(&self) -> Option<&'static str> {
        Some(self.name())
    }

    /// Whether it may need a file of this name, besides those that look like logs. No other file is listed.
    fn reads(&self, plain_name: &str) -> bool;

    /// The attempts in a folder, or none if the folder is not in this layout.
    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<Taken>;

    /// Fills in what the harness published, once the attempt's parts are read.
    fn describe(&self, _attempt: &mut Attempt) {}

    /// The lists in the attempt's own parts.
    fn lists(&self, _attempt: &Attempt) -> Lists {
        Lists::Unknown
    }
}

/// What a layout took from a folder.
#[derive(Debug)]
pub(crate) struct Taken {
    pub(crate) attempts: Vec<Found>,
    pub(crate) extent: Extent,
}

/// How much of a folder a layout accounts for. The search goes on in the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Only its attempts' logs.
    Logs,
    /// Every file and link, though not the folders below.
    Files,
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Layout> {
    REGISTRY.iter().copied().find(|layout| layout.name() == name)
}

pub(crate) fn find(listing: &Listing, folders: &Folders<'_>) -> Option<Taken> {
    REGISTRY.iter().find_map(|layout| layout.find(listing, folders))
}

pub(crate) fn is_ignored_folder(name: &str) -> bool {
    matches!(name, ".git" | ".testsift" | ".venv" | "__MACOSX" | "node_modules" | ".ipynb_checkpoints")
}

pub(crate) fn may_matter(name: &str) -> bool {
    let plain = plain_name(name);
    // macOS keeps a file's attributes in a twin whose name starts with `._`.
    !name.starts_with("._")
        && (may_be_log(plain) || REGISTRY.iter().any(|layout| layout.reads(plain)) || archive::stem(name).is_some())
}
