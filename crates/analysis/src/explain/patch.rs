//! What an attempt's patch has to do with its verdict: the hunks that tracebacks end in, and why it did not apply.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use testsift_grade::Patch;
use testsift_parse::{Frame, decode_text};

use super::Failure;
use crate::secrets::mask_private_keys;

/// A hunk may add a whole file.
const MOST_LINES: usize = 60;
/// How git and GNU patch start a line that says what is wrong.
const COMPLAINTS: [&str; 7] = [
    "error: ",
    "fatal: ",
    "patch: ****",
    "patch unexpectedly",
    "can't find file to patch",
    "Reversed (or previously applied)",
    "The next patch would",
];

/// The hunk of a patch in which a traceback ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PatchHunk {
    /// Its file.
    pub file: String,
    /// Its `@@` line and the lines below that. Of a long one, those around the failing line.
    pub text: String,
    /// The same without private keys, whose markers may be among the lines that were cut.
    #[serde(skip)]
    pub(super) without_keys: String,
}

pub(super) fn add_hunks(failures: &mut [Failure], patch: &[u8]) {
    let text = decode_text(patch).0;
    let (patch, mut known) = (Patch::parse(&text), HashMap::new());
    for Failure { location, source, hunk, .. } in failures {
        let find = || {
            let (file, line) = location.as_deref()?.rsplit_once(':')?;
            let (file, hunk, _) = patch.hunk_at(&Frame::at(file, line.parse().ok()?, source.as_deref()))?;
            let failing = hunk.lines.iter().position(|line| line.get(1..).map(str::trim) == source.as_deref());
            let first =
                failing.unwrap_or(0).saturating_sub(MOST_LINES / 2).min(hunk.lines.len().saturating_sub(MOST_LINES));
            let whole = hunk.lines.join("\n");
            let cut = |whole: &str| {
                let kept = whole.split('\n').skip(first).take(MOST_LINES);
                std::iter::once(hunk.header).chain(kept).collect::<Vec<_>>().join("\n")
            };
            Some(PatchHunk { file: file.to_owned(), text: cut(&whole), without_keys: cut(&mask_private_keys(&whole)) })
        };
        *hunk = known.entry((location.clone(), source.clone())).or_insert_with(find).clone();
    }
}

/// What git or `patch` said below the harness's banner, each with its line:
///
/// ```text
/// >>>>> Patch Apply Failed:
/// patching file shop/cart.py
/// Hunk #1 FAILED at 12.
/// ```
pub(super) fn apply_errors(log: &str, banner: u32) -> Vec<(u32, String)> {
    let below = (1..).zip(log.lines()).skip(banner as usize);
    let output = below.take_while(|(_, line)| !line.contains(">>>>> ") && !line.contains(" - INFO - "));
    let complains = |line: &str| {
        let is_complaint = COMPLAINTS.iter().any(|start| line.starts_with(start));
        is_complaint && line != "error: while searching for:" || line.starts_with("Hunk #") && line.contains("FAILED")
    };
    let (mut errors, mut file) = (Vec::new(), None);
    for (number, line) in output {
        file = line.strip_prefix("patching file ").or(file);
        if complains(line) {
            let line = line.trim_end();
            errors.push((number, file.map_or_else(|| line.to_owned(), |file| format!("{file}: {line}"))));
        }
    }
    errors
}
