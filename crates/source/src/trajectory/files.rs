//! Which files may be trajectories, and which run and attempt their place points to.

use std::path::{Path, PathBuf};

use super::{inspect, openhands};
use crate::digest64;
use crate::file::File;
use crate::folders::Listing;
use crate::layout::names::folder_name;
use crate::layout::verdicts::may_be_summary;

/// The endings of the files that hold one trajectory.
const ENDINGS: [&str; 6] = [".traj.json", ".traj", ".trajectory.json", "_trajectory.json", ".atif.json", "_traj.json"];
/// What Harbor calls an agent's trajectory. `trajectory.cont-1.json` goes on from it.
const PLAIN: &str = "trajectory.json";
/// What harnesses keep in any folder, even one that is named for trajectories.
const RECORDS: [&str; 7] =
    ["config.json", "lock.json", "metadata.json", "preds.json", "report.json", "result.json", "results.json"];

/// The files of one trajectory, or a file that holds many.
#[derive(Debug)]
pub(crate) struct TrajectoryFiles {
    /// In the order in which the agent wrote them.
    pub(super) files: Vec<File>,
    /// The location of its attempt, where a layout knows that.
    pub(super) attempt: Option<PathBuf>,
    pub(super) is_evaluated_beside: bool,
    pub(super) has_summary_beside: bool,
}

/// Whether a file's name says that it is a trajectory.
pub(crate) fn is_named(plain_name: &str) -> bool {
    let is_continued = plain_name.starts_with("trajectory.cont-") && plain_name.ends_with(".json");
    plain_name == PLAIN || is_continued || ENDINGS.iter().any(|ending| plain_name.ends_with(ending))
}

/// Whether a file may hold several agents' work and its evaluation.
pub(super) fn may_hold_many(plain_name: &str) -> bool {
    openhands::is_named(plain_name) || inspect::is_named(plain_name)
}

/// Whether a file may be a trajectory, by its name or as `trajs/<task>.json` or `trajs/<task>/<task>.json`.
pub(crate) fn may_be_trajectory(folder: &Path, plain_name: &str) -> bool {
    let is_in_place = |stem: &str| {
        let is_own = folder_name(folder, 0).is_some_and(|name| name == stem);
        folder_name(folder, usize::from(is_own)).is_some_and(|name| holds_trajectories(&name))
            && !RECORDS.contains(&plain_name)
            && (stem.contains("__") && !stem.contains('.') || !may_be_summary(plain_name))
    };
    is_named(plain_name) || may_hold_many(plain_name) || plain_name.strip_suffix(".json").is_some_and(is_in_place)
}

fn holds_trajectories(folder: &str) -> bool {
    ["traj", "trajs", "trajectory", "trajectories"].iter().any(|name| folder.eq_ignore_ascii_case(name))
}

/// Whether a file is an agent's own log, which quotes the output of its commands: `<task>.trace.log` beside `<task>.traj`.
pub(crate) fn is_agents_log(plain_name: &str, listing: &Listing) -> bool {
    let is_level = [".debug.log", ".info.log", ".trace.log"].iter().any(|ending| plain_name.ends_with(ending));
    is_level && !listing.trajectories.is_empty() || ["minisweagent.log", "run_batch.log"].contains(&plain_name)
}

/// The tasks that the path of a trajectory may name, the likeliest first.
pub(super) fn instances_in(file: &File) -> Vec<String> {
    let name = file.plain_name();
    let stem = ENDINGS.iter().chain(&[".json"]).find_map(|ending| name.strip_suffix(ending)).filter(|_| name != PLAIN);
    let folders = (0..2).filter_map(|levels| folder_name(&file.folder.path, levels)).filter(|name| name != "agent");
    stem.map(str::to_owned).into_iter().chain(folders.take(1).map(String::from)).collect()
}

/// The folders around the trajectory at `path`: its task's own, if it has one, and its run's.
///
/// ```text
/// <run>/trajs/<task>.json
/// <run>/<task>/<task>.traj
/// <run>/<task>/agent/trajectory.json
/// ```
pub fn folders_of_trajectory<'p>(path: &'p Path, instance_id: &str) -> (Option<&'p Path>, &'p Path) {
    let name = |folder: &Path| folder_name(folder, 0).unwrap_or_default().into_owned();
    let is_below_run =
        |folder: &&Path| holds_trajectories(&name(folder)) || ["agent", instance_id].contains(&&*name(folder));
    let below_run: Vec<_> = path.ancestors().skip(1).take(3).take_while(is_below_run).collect();
    let run = below_run.last().copied().unwrap_or(path).parent().unwrap_or(path);
    (below_run.into_iter().find(|folder| name(folder) == instance_id), run)
}

impl TrajectoryFiles {
    /// Those that lie in `listing`.
    pub(crate) fn in_folder(listing: &Listing) -> Vec<Self> {
        let is_start = |file: &&File| !file.plain_name().starts_with("trajectory.cont-");
        listing.trajectories.iter().filter(is_start).map(|file| Self::of(file, listing)).collect()
    }

    /// The trajectory that starts in `file`, which lies in `listing`.
    pub(crate) fn of(file: &File, listing: &Listing) -> Self {
        let name = file.plain_name();
        let continuation = |number| {
            let next = format!("trajectory.cont-{number}.json");
            listing.trajectories.iter().find(|other| name == PLAIN && other.plain_name() == next).cloned()
        };
        let has_rows = name.ends_with(".jsonl");
        Self {
            files: [file.clone()].into_iter().chain((1..).map_while(continuation)).collect(),
            attempt: None,
            is_evaluated_beside: has_rows && openhands::is_evaluated_beside(&name, listing),
            has_summary_beside: has_rows && listing.files.iter().any(|other| may_be_summary(&other.plain_name())),
        }
    }

    /// The trajectory of the attempt at this location, from its agent's folder in each of its steps.
    pub(crate) fn of_attempt<'a>(attempt: PathBuf, folders: impl Iterator<Item = &'a Listing>) -> Option<Self> {
        // Beside ATIF, an agent may leave the same trajectory in its own format.
        let best = |listing: &Listing| {
            let named = listing.trajectories.iter().filter(|file| is_named(&file.plain_name()));
            named.min_by_key(|file| file.plain_name() != PLAIN).map(|file| Self::of(file, listing).files)
        };
        let files: Vec<_> = folders.filter_map(best).flatten().collect();
        let attempt = Some(attempt);
        (!files.is_empty()).then_some(Self { files, attempt, is_evaluated_beside: false, has_summary_beside: false })
    }

    /// The location of its attempt, where a layout knows that.
    pub(crate) fn attempt(&self) -> Option<&Path> {
        self.attempt.as_deref()
    }

    pub(crate) fn first(&self) -> &File {
        &self.files[0]
    }

    /// Changes when one of its files is touched or moved.
    pub(super) fn stamp(&self) -> i64 {
        let stamps: Vec<_> =
            self.files.iter().flat_map(|file| [file.size.to_le_bytes(), file.stamp.to_le_bytes()]).collect();
        digest64([self.first().display().as_bytes(), stamps.as_flattened(), &[u8::from(self.is_evaluated_beside)]])
    }
}
