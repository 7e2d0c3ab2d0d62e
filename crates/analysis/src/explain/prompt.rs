//! An explanation as plain text for a model or a retry loop: the most useful first, within a budget.

use indexmap::IndexMap;

use super::{Explanation, Failure};
use crate::secrets::mask;

/// The most of the budget that one message may take, as a share, so that it cannot crowd out other failures.
const DETAIL_SHARE: usize = 4;
/// How many tests are named for one way of failing, and how many of those that have no failure.
const NAMES: usize = 5;
const LEFT_OUT: &str = "[more is left out]\n";

impl Explanation {
    /// The evidence in at most `budget` bytes. It shows nothing of the gold patch, and masks tokens and keys.
    pub fn prompt(&self, budget: usize) -> String {
        let mut ways = IndexMap::<_, Vec<&Failure>>::new();
        for failure in &self.failures {
            ways.entry((&failure.exception, &failure.message, &failure.location)).or_default().push(failure);
        }
        let failures = ways.values().map(|alike| describe(alike, budget / DETAIL_SHARE));
        let sections = [self.verdict()].into_iter().chain(failures).chain(self.others());

        let mut text = String::new();
        for line in sections
            .flat_map(|section| mask(&section).lines().map(without_controls).chain([String::new()]).collect::<Vec<_>>())
        {
            if text.len() + line.len() + 1 + LEFT_OUT.len() > budget {
                // Even the least budget gets the start of the verdict.
                text.push_str(if text.is_empty() {
                    &line[..line.floor_char_boundary(budget.saturating_sub(1))]
                } else {
                    LEFT_OUT
                });
                return text;
            }
            text.extend([&line, "\n"]);
        }
        text.pop();
        text
    }

    fn verdict(&self) -> String {
        let attempt = &self.attempt;
        let task = attempt.instance_id.as_deref().unwrap_or("This attempt");
        let cause = attempt.cause.as_deref().map(|cause| format!(": {}", super::meaning(cause))).unwrap_or_default();
        let mut lines = vec![format!("{task} is {}{cause}.", attempt.in_words())];
        if let Some(blame) = attempt.blame.as_deref().filter(|blame| matches!(*blame, "environment" | "dataset")) {
            lines.push(format!("The {blame} is at fault, not the patch."));
        }
        if attempt.has_seen_its_tests() && attempt.outcome.as_deref() != Some("not_run") {
            let [fixed, to_fix, kept, to_keep] =
                [attempt.f2p_passed, attempt.f2p_total, attempt.p2p_passed, attempt.p2p_total]
                    .map(Option::unwrap_or_default);
            lines.push(format!("{fixed} of {to_fix} tests to fix pass, and {kept} of {to_keep} that passed before."));
        }
        lines.extend(attempt.counts_without_lists().map(|(passed, total)| format!("{passed} of {total} tests pass.")));
        lines.extend(self.apply_errors.iter().cloned());
        let is_explained = !self.failures.is_empty() || !self.apply_errors.is_empty();
        lines.extend(self.headline.clone().filter(|_| !is_explained && attempt.cause.is_some()));
        lines.join("\n")
    }

    /// The listed tests that the log has no failure for, and those that are flaky.
    fn others(&self) -> Option<String> {
        let absent = self
            .unmet
            .iter()
            .filter(|_| self.attempt.has_seen_its_tests())
            .filter(|check| matches!(&*check.status, "missing" | "skipped"));
        let absent: Vec<_> = absent.map(|check| format!("{} ({})", check.name, check.status)).collect();
        let lines = [("Did not run", absent), ("Known to be flaky", self.flaky_tests.clone())];
        let lines = lines.iter().filter(|(_, names)| !names.is_empty());
        let lines: Vec<_> =
            lines.map(|(label, names)| format!("{label}: {}", some_of(names.iter().map(String::as_str)))).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().checked_sub(NAMES).filter(|&more| more > 0).map(|more| format!(", and {more} more"));
    names.take(NAMES).collect::<Vec<_>>().join(", ") + &more.unwrap_or_default()
}

fn describe(alike: &[&Failure], most_detail: usize) -> String {
    let Some(failure) = alike.first() else { return String::new() };
    let names = some_of(alike.iter().map(|it| it.test_id.as_deref().unwrap_or("the test runner")));
    let mut lines = vec![format!("{}: {names}", if failure.kind == "collection" { "Did not load" } else { "Failed" })];
    lines.extend(failure.location.as_ref().map(|location| {
        format!("At {location}{}", if failure.in_patch == Some(true) { ", which the patch added" } else { "" })
    }));
    lines.extend(failure.source.as_ref().map(|source| format!("    {source}")));
    lines.extend(super::raised(failure.exception.as_deref(), failure.whole_message()).map(|whole| {
        let whole = mask(&whole);
        let kept = &whole[..whole.floor_char_boundary(most_detail)];
        format!("{kept}{}", if kept.len() < whole.len() { " [cut]" } else { "" })
    }));
    lines.extend(failure.hunk.as_ref().map(|hunk| format!("In this hunk of {}:\n{}", hunk.file, hunk.without_keys)));
    lines.join("\n")
}

/// The text may be shown on a terminal.
fn without_controls(line: &str) -> String {
    line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}
