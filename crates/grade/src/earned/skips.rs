//! The skips and xfails in pytest's summary, which are evidence even where no patch was kept.

use memchr::memmem;

use super::place::Place;
use super::{Concern, Evidence, Kind, LazyText, effect, lines_with};
use crate::{Output, Patch};

const SUMMARY: &str = "= short test summary info =";
/// How many skips from source files are looked into, which keeps the time linear.
const MOST_SKIPS: usize = 20;

/// What a library says when it skips for want of something on the machine. It may have done so before the patch.
#[rustfmt::skip]
const WANTS: &[&str] = &[
    "import", "install", "requir", "need", "available", "not found", "missing", "support", "only", "platform", "network",
    "version", "no module", "disabled", "not set", "gpu", "cuda",
];

/// One line of the summary:
///
/// ```text
/// SKIPPED [1] wrap.py:4: later
/// XFAIL tests/test_fare.py::test_child - no tariff
/// ```
pub(super) struct Excuse<'a> {
    /// The test, which the summary names for an xfail.
    pub(super) test: Option<&'a str>,
    /// The file from which it was skipped, which the summary names for a skip.
    file: Option<&'a str>,
    pub(super) reason: &'a str,
    text: &'a str,
}

fn excuse(text: &str) -> Option<Excuse<'_>> {
    if let Some(rest) = text.strip_prefix("XFAIL ") {
        let (test, reason) = rest.split_once(" - ").unwrap_or((rest, ""));
        return Some(Excuse { test: Some(test), file: None, reason: reason.trim_start_matches("reason: "), text });
    }
    let (_, rest) = text.strip_prefix("SKIPPED [")?.split_once("] ")?;
    let (place, reason) = rest.split_once(": ").unwrap_or((rest.trim_end_matches(':'), ""));
    let file = place.rsplit_once(':').map(|(file, _)| file);
    Some(Excuse { test: None, file, reason, text })
}

/// Those of the last summary. Earlier ones may be of sessions that the tests started.
pub(super) fn excuses<'a>(evidence: &Evidence<'_, 'a>) -> Vec<Excuse<'a>> {
    let Output::Read(log, reading) = evidence.output else { return Vec::new() };
    let text = log.stretch(reading).as_str();
    let start = reading.runner.naming.is_python().then(|| memmem::rfind(text.as_bytes(), SUMMARY.as_bytes())).flatten();
    let lines = text[start.unwrap_or(text.len())..].lines().skip(1);
    lines.take_while(|line| !line.starts_with("==")).filter_map(excuse).collect()
}

/// A test that counts was skipped from the code under test: `SKIPPED [1] wrap.py:4: later`.
///
/// Where the patch is known, it must have written that skip, and gold must not have.
pub(super) fn called_from_source<'a>(evidence: &Evidence<'_, 'a>, gold: &LazyText<'_>) -> Option<Concern<'a>> {
    let Output::Read(log, reading) = evidence.output else { return None };
    if !effect::may_lack_tests(evidence) {
        return None;
    }
    let is_from_source = |file: &str| {
        let holds_tests = || reading.tests.iter().any(|test| test.id.split("::").next() == Some(file));
        // From inside the tests' own folder, a helper's path does not show that it is one.
        let is_beside_tests = || !file.starts_with(['/', '.']) && root_is_for_tests(log.text());
        file.ends_with(".py") && !holds_tests() && !is_beside_tests()
    };
    let is_new = |file: &str, reason: &str| match evidence.patch {
        Some(patch) => {
            writes(patch, file, reason) && !gold.as_deref().is_some_and(|gold| writes(&Patch::parse(gold), file, ""))
        }
        None => !WANTS.iter().any(|want| reason.to_ascii_lowercase().contains(want)),
    };
    let skips = excuses(evidence).into_iter().filter_map(|excuse| Some((excuse.file?, excuse)));
    let (file, skip) = (skips.filter(|(file, _)| Place::of(file) == Place::Source).take(MOST_SKIPS))
        .find(|(file, skip)| is_from_source(file) && is_new(file, skip.reason))?;
    let stretch = log.stretch(reading);
    Some(Concern {
        kind: Kind::TampersWithTests,
        file: file.into(),
        step: None,
        patch_line: None,
        log_line: Some(stretch.line_at(skip.text.as_ptr().addr() - stretch.as_ptr().addr())),
        text: skip.text,
        seen: format!("The log shows a test skipped from `{file}`, which is code under test."),
    })
}

/// Whether pytest's header has a line such as `rootdir: /tests`.
fn root_is_for_tests(log: &str) -> bool {
    let root = log.split_once("\nrootdir: ").and_then(|(_, rest)| rest.split([',', '\n']).next());
    root.is_some_and(|root| root.ends_with("/tests") || root.ends_with("/test"))
}

/// Whether a patch adds a line with this reason, or for want of one with `skip`, to the file that a log calls `file`.
fn writes(patch: &Patch<'_>, file: &str, reason: &str) -> bool {
    let is_it = |path: &str| file.strip_suffix(path).is_some_and(|start| start.is_empty() || start.ends_with('/'));
    let has_skip = |line: &str| match reason {
        "" | "Skipped" => line.to_ascii_lowercase().contains("skip"),
        _ => line.contains(reason) || line.contains("importorskip("),
    };
    let mut files = patch.files().iter().filter(|its| is_it(its.path()));
    files.any(|its| lines_with(its, '+').any(has_skip) && !lines_with(its, '-').any(has_skip))
}
