//! `parse_log_quarto_cli`, which reads `deno test` by its colour codes.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use crate::swebench::python::{lines, pattern, strip};
use crate::swebench::statuses::{FAILED, PASSED, Statuses};

/// Reads `[smoke] > quarto render /tmp/a1b2.qmd ... ok`. A name that shows no status at all has failed.
///
/// Temporary files and folders are numbered in the order in which they come.
pub(in crate::swebench) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static TEMPORARY: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [r"\.qmd", "/"].map(|end| pattern(&format!(r"/tmp/\w+{end}"))));
    let mut numbers = HashMap::default();
    let listing = lines(text).take_while(|(_, line)| !line.contains("ERRORS") && !line.contains("failures:"));
    for (offset, line) in listing.filter(|(_, line)| line.contains("[smoke]") || line.contains("[unit]")) {
        let mut line = Cow::Borrowed(line);
        for temporary in &*TEMPORARY {
            if let Some(first) = temporary.find(&line) {
                let next = numbers.len();
                let number = *numbers.entry(first.as_str().to_owned()).or_insert(next);
                line = temporary.replace_all(&line, format!("/tmp/{number}")).into_owned().into();
            }
        }
        let is_count =
            line.starts_with("test result:") || ["passed", "failed", "steps"].iter().all(|word| line.contains(word));
        if is_count || line.contains("34mINFO") {
            continue;
        }
        let name = strip(line.split_once("...").map_or(&line, |(name, _)| name));
        if line.contains("32mok") {
            map.set(map.arena.alloc_str(name), PASSED, offset);
        } else if line.contains("31mFAILED") || !map.entries.contains_key(name) {
            map.set(map.arena.alloc_str(name), FAILED, offset);
        }
    }
}
