//! Which attempts a folder holds: one [`Layout`] for each way in which harnesses lay their files out.
//!
//! Only the folder and what lies around it count, never where the walk began: an attempt must get
//! the same run whichever of its ancestors is ingested, or it would be stored twice.

mod commit0;
mod flat;
pub(crate) mod harbor;
mod live;
mod loose;
mod multi_swe_bench;
pub(crate) mod names;
mod polybench;
mod pro;
mod rebench;
mod swe_smith;
mod swebench;
mod terminal_bench;
pub(crate) mod verdicts;

use std::ffi::OsStr;
use std::path::Path;

use testsift_grade::agent::Summary;
use testsift_grade::{Mishap, Statuses};

pub(crate) use self::loose::{may_be_companion, may_be_log, may_be_report, with_companions};
use crate::advice::RUN_METADATA;
use crate::attempt::{Attempt, Lists};
use crate::attempt_files::AttemptFiles;
use crate::compression::plain_name;
use crate::folders::{Folders, Listing};
use crate::template::Template;
use crate::trajectory::files::{TrajectoryFiles, may_be_trajectory};
use crate::trajectory::{inspect, openhands};
use crate::{archive, rollouts};

/// Of two layouts that would take a folder, the first does.
const REGISTRY: &[&dyn Layout] = &[
    &harbor::Harbor,
    &terminal_bench::TerminalBench,
    &commit0::Commit0,
    &pro::Pro,
    &live::Live,
    &multi_swe_bench::MultiSweBench,
    &swe_smith::Validation,
    &swe_smith::Evaluation,
    &swebench::InstanceFolder,
    &polybench::PolyBench,
    &flat::Flat,
    &rebench::Rebench,
    &rollouts::Rollouts,
    &openhands::OpenHands,
    &inspect::Inspect,
    &verdicts::Verdicts,
];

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
    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch>;

    /// Fills in what the harness published, once the attempt's parts are read.
    fn describe(&self, _attempt: &mut Attempt) {}

    /// The lists in the attempt's own parts.
    fn lists(&self, _attempt: &Attempt) -> Lists {
        Lists::Unknown
    }

    /// Where each run of the tests starts, for a harness that writes several into one log and marks them.
    fn run_starts(&self, _log: &[u8]) -> Option<Vec<usize>> {
        None
    }

    /// Whether the harness decides otherwise than swebench does.
    fn has_own_rule(&self) -> bool {
        false
    }

    /// What went wrong outside the tests, by the attempt's own parts.
    fn mishap(&self, _attempt: &Attempt) -> Option<Mishap> {
        None
    }

    /// Whether the harness itself holds the attempt's verdict and reward not to count.
    fn voids_verdict(&self, _attempt: &Attempt) -> bool {
        false
    }

    /// What the attempt's own parts say of its agent and of its terms.
    fn summary(&self, _attempt: &Attempt) -> Summary {
        Summary::default()
    }

    /// What the harness made of each test, by the attempt's own parts.
    fn statuses(&self, _attempt: &Attempt) -> Option<Statuses> {
        None
    }
}

/// What a layout took from a folder.
#[derive(Debug)]
pub(crate) struct LayoutMatch {
    pub(crate) attempts: Vec<AttemptFiles>,
    pub(crate) extent: Extent,
    pub(crate) warnings: Vec<String>,
    /// Those in the folders that it accounts for.
    pub(crate) trajectories: Vec<TrajectoryFiles>,
}

impl LayoutMatch {
    fn new(attempts: Vec<AttemptFiles>, extent: Extent) -> Self {
        Self { attempts, extent, warnings: Vec::new(), trajectories: Vec::new() }
    }

    /// A folder that holds no attempt.
    pub(crate) fn none(extent: Extent) -> Self {
        Self::new(Vec::new(), extent)
    }
}

/// How much of a folder a layout accounts for. The search goes on in the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Only its attempts' logs.
    Logs,
    /// Every file but archives.
    LooseFiles,
    /// Every file and link, though not the folders below.
    Files,
    /// Those, and the folders of these names.
    Folders(&'static [&'static str]),
    /// All that is in it, at any depth.
    Tree,
}

impl Extent {
    pub(crate) fn holds_folder(self, name: &OsStr) -> bool {
        match self {
            Self::Folders(names) => names.iter().any(|own| name == *own),
            extent => extent == Self::Tree,
        }
    }
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Layout> {
    REGISTRY.iter().copied().find(|layout| layout.name() == name)
}

/// The place in the registry of the layout with this name. Logs in no layout come last.
pub(crate) fn precedence(name: Option<&str>) -> usize {
    REGISTRY.iter().position(|layout| Some(layout.name()) == name).unwrap_or(REGISTRY.len())
}

pub(crate) fn find(listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
    REGISTRY.iter().find_map(|layout| layout.find(listing, folders))
}

pub(crate) fn is_ignored_folder(name: &str) -> bool {
    matches!(name, ".git" | ".testsift" | ".venv" | "__MACOSX" | "node_modules" | ".ipynb_checkpoints")
}

/// Whether a search lists the file of this name in `folder`.
pub(crate) fn may_matter(folder: &Path, name: &str, template: Option<&Template>) -> bool {
    let plain = plain_name(name);
    let is_read = || plain == RUN_METADATA || REGISTRY.iter().any(|layout| layout.reads(plain));
    let is_trajectory = || may_be_trajectory(folder, plain);
    // Most JSON beside logs is no runner's report, so it is only listed for the user's own layout.
    let is_companion = || may_be_companion(plain) && (template.is_some() || !plain.ends_with(".json"));
    let is_users = || template.is_some_and(|template| template.may_match(name));
    // macOS keeps a file's attributes in a twin whose name starts with `._`.
    !name.starts_with("._")
        && (may_be_log(plain)
            || is_read()
            || is_companion()
            || is_users()
            || is_trajectory()
            || archive::stem(name).is_some())
}
