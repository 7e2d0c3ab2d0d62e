//! Whether a traced script applied the patch that brings the graded tests.
//!
//! ```text
//! + git apply -v -
//! error: tests/test_cart.py: patch does not apply
//! + patch --batch --fuzz=5 -p1 -i /tmp/test.patch
//! patching file tests/test_cart.py
//! ```
//!
//! A script may try several ways in turn, so the last try counts.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::lines::{Line, Lines};
use crate::shell;

static PROGRAMS: LazyLock<[Finder<'static>; 2]> = LazyLock::new(|| ["+ git ", "+ patch -"].map(Finder::new));

/// The command with which swebench's scripts apply the test patch.
const SWEBENCH: &str = "git apply -v -";

/// What came of a script's tries.
pub(super) struct TestPatch<'a> {
    /// The line on which the last try was refused.
    pub(super) refused: Option<u32>,
    /// The lines after the last try's output, if the script is swebench's.
    pub(super) after: Option<Lines<'a>>,
}

/// One command that applies a patch.
struct Try<'a> {
    command: &'a str,
    output: Lines<'a>,
}

/// Finds the tries in `lines`, which `precede_tests` if a marker shows that no test has printed among them.
pub(super) fn find(lines: Lines<'_>, precede_tests: bool) -> Option<TestPatch<'_>> {
    let mut tries = Vec::new();
    for program in &*PROGRAMS {
        let mut lines = lines;
        while let Some(line) = lines.next_with(program) {
            tries.extend(shell::at_any_depth(line.text).and_then(|command| Try::new(command, lines)));
        }
    }
    tries.sort_by_key(|one| one.output.number());
    let mut found: Option<TestPatch<'_>> = None;
    let mut since_last = lines;
    for one in tries {
        if !precede_tests && found.is_some() && since_last.split_before(one.output.number()).any(may_start_tests) {
            break;
        }
        let was_refused = found.as_ref().is_some_and(|found| found.refused.is_some());
        if !one.is_of_tests(precede_tests || was_refused) {
            continue;
        }
        let (refused, after) = one.outcome();
        // `git apply --reverse --check` asks whether the patch is in place already.
        if one.has(&["-R", "--reverse"]) && (refused.is_some() || !one.has(&["--check", "--dry-run"])) {
            continue;
        }
        let is_swebench = one.command.starts_with(SWEBENCH) || found.is_some_and(|found| found.after.is_some());
        found = Some(TestPatch { refused, after: is_swebench.then_some(after) });
        since_last = after;
    }
    found
}

fn may_start_tests(line: Line<'_>) -> bool {
    shell::program(line.text).is_some_and(|command| !command.starts_with("git ") && !command.starts_with("patch "))
}

impl<'a> Try<'a> {
    fn new(command: &'a str, output: Lines<'a>) -> Option<Self> {
        let is_git_apply = command.starts_with("git ") && command.split(' ').take(6).any(|word| word == "apply");
        let one = Self { command, output };
        ((is_git_apply || command.starts_with("patch -")) && !one.has(&["--stat", "--numstat"])).then_some(one)
    }

    fn has(&self, options: &[&str]) -> bool {
        self.command.split(' ').any(|word| options.contains(&word))
    }

    /// A file tells by its name. A patch on standard input has none, and is the tests' if `by_default`.
    fn is_of_tests(&self, by_default: bool) -> bool {
        let words = self.command.rsplit(" apply").next().unwrap_or_default().split(' ').skip(1);
        let files = words.filter(|word| !word.starts_with('-') || word.starts_with("--input="));
        let mut names = files.filter(|word| word.contains(['.', '/'])).filter_map(|file| file.rsplit('/').next());
        let is_tests = |name: &str| name.split(|c: char| !c.is_alphabetic()).any(|word| word.starts_with("test"));
        match names.next() {
            Some(first) => is_tests(first) || names.any(is_tests),
            None => by_default || self.command.starts_with(SWEBENCH),
        }
    }

    /// The line that refuses the patch, and the lines from the next command on.
    fn outcome(&self) -> (Option<u32>, Lines<'a>) {
        let (mut lines, mut refused, mut searching) = (self.output, None, None);
        let refuses = match self.command.starts_with("patch ") {
            true => patch_refuses,
            false if self.has(&["--3way", "-3"]) => merge_refuses,
            false => git_refuses,
        };
        while let Some(line) = lines.peek().filter(|line| shell::at_any_depth(line.text).is_none()) {
            // The source that git quotes under this line may look like the next command.
            let first = if line.text.starts_with("error: while searching") { &mut searching } else { &mut refused };
            *first = first.or(refuses(line.text).then_some(line.number));
            lines.next();
        }
        (refused.or(searching), lines)
    }
}

/// An empty patch gives `error: No valid patches in input`, and leaves no test out.
fn git_refuses(line: &str) -> bool {
    let reason = line.strip_prefix("error: ").or(line.strip_prefix("fatal: "));
    reason.is_some_and(|reason| !reason.starts_with("No valid patches") && !reason.starts_with("unrecognized input"))
}

/// Under `--3way`, git reports an error for one way and then succeeds in the other:
///
/// ```text
/// error: patch failed: tests/test_cart.py:8
/// Falling back to three-way merge...
/// Applied patch to 'tests/test_cart.py' cleanly.
/// ```
fn merge_refuses(line: &str) -> bool {
    let goes_on = ["error: patch failed: ", "error: while searching", "error: repository lacks "];
    line.starts_with("Applied patch to ") && line.ends_with(" with conflicts.")
        || git_refuses(line) && !goes_on.iter().any(|start| line.starts_with(start))
}

/// Reads `1 out of 2 hunks FAILED -- saving rejects to file tests/test_cart.py.rej`, and the like.
fn patch_refuses(line: &str) -> bool {
    let lost_hunks = line.contains(" out of ") && (line.contains(" FAILED") || line.contains(" ignored"));
    lost_hunks || line.starts_with("patch: **** ") || line.ends_with("Assuming -R.")
}
