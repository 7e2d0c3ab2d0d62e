//! Agents' trajectories: one [`Format`] for each way in which agents record their work.
//!
//! A file is streamed through a format's reader, which names only the fields that it needs, so the rest is never built
//! in memory. A [`recorder::Recorder`] keeps the shell commands and their output. `files.rs` says which files may be
//! trajectories, and `found.rs` holds what was read until the store has found its attempt.

mod atif;
pub(crate) mod files;
pub(crate) mod found;
pub(crate) mod inspect;
mod mini_swe_agent;
mod observation;
pub(crate) mod openhands;
mod recorder;
mod stream;
mod swe_agent;
mod tools;

use testsift_grade::agent::Trajectory;
use testsift_parse::Reader;

use self::stream::Source;
use crate::attempt::Published;
use crate::attempt_files::FileKind;
use crate::file::File;
use crate::layout::Layout;

const FORMATS: [&dyn Format; 5] =
    [&inspect::Inspect, &openhands::OpenHands, &atif::Atif, &mini_swe_agent::MiniSweAgent, &swe_agent::SweAgent];

/// A way in which agents record their work.
trait Format: Sync {
    /// Whether a file of this name may be in the format.
    fn fits(&self, plain_name: &str) -> bool;

    /// Text that such a file mostly has near its start, so that the right format is tried first.
    fn sign(&self) -> &'static str;

    /// Hands on each record in the file, and says whether the file is in this format. `Err` is why it cannot be read.
    fn read(&self, source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String>;
}

/// One agent's work on one task.
#[derive(Default)]
struct Record {
    /// Its name in a file that holds several.
    name: Option<String>,
    /// None where the record has only an evaluation.
    trajectory: Option<Trajectory>,
    instance_id: Option<String>,
    model: Option<String>,
    /// What the agent submitted, where that is recorded.
    patch: Option<String>,
    evaluation: Option<Evaluation>,
}

/// How a record's work was graded, which makes the record an attempt.
struct Evaluation {
    layout: &'static dyn Layout,
    run: String,
    /// What the attempt goes by in its folder.
    known_as: String,
    published: Published,
    /// What the tests printed, or else what kind of attempt it is without that.
    log: Result<String, FileKind>,
    /// Its other parts, by name.
    parts: Vec<(&'static str, String)>,
}

/// A record that cannot be read, in a file whose other records can.
struct Damage {
    name: String,
    reason: String,
}

/// Whether a file that the user named is a trajectory, by its name or by how it starts. Rows of rollouts are not.
pub(crate) fn is_trajectory(file: &File, reader: &Reader) -> bool {
    let name = file.plain_name();
    let head = || Source { file, limit: 0, is_evaluated_beside: false, reader }.head().unwrap_or_default();
    let shows_format = |head: String| {
        let has = |keys: &[&str]| keys.iter().all(|key| head.contains(&format!("\"{key}")));
        match name.rsplit('.').next() {
            Some("jsonl") => has(&["instance_id", "test_result"]) && (has(&["git_patch"]) || has(&["history"])),
            Some("json") => has(&["ATIF"]) || has(&["info", "model_stats"]) || has(&["eval", "task_id", "run_id"]),
            _ => false,
        }
    };
    let is_rows = name.ends_with(".jsonl") && !head().contains(openhands::OpenHands.sign());
    files::may_be_trajectory(&file.folder.path, &name) && !is_rows || shows_format(head())
}

/// Reads a file in whichever format it has, and says whether it has any.
fn read(source: &Source<'_>, records: &mut dyn FnMut(Result<Record, Damage>)) -> Result<bool, String> {
    let name = source.file.plain_name();
    let head = source.head()?;
    let mut formats: Vec<_> = FORMATS.into_iter().filter(|format| format.fits(&name)).collect();
    formats.sort_by_key(|format| head.find(format.sign()).unwrap_or(usize::MAX));
    let mut first_fault = None;
    for format in formats {
        match format.read(source, records) {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(fault) => _ = first_fault.get_or_insert(fault),
        }
    }
    first_fault.map_or(Ok(false), Err)
}
