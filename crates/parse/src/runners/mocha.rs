//! Mocha's `spec` report, which node-tap also prints: a tree, the count, then the numbered failures.

use bumpalo::Bump;
use foldhash::HashMap;
use nom::bytes::complete::tag;
use nom::character::complete::{space1, u32};
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::trace::is_frame;
use super::words::{LONGEST_TITLE, indented, numbered, timed};
use super::{
    BuiltIn, Closes, Count, Framework, Input, Naming, Outline, Placement, Run, SEPARATOR, Subject, join, rspec,
};
use crate::Status;
use crate::lines::Line;
use crate::run::TestRow;

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--reporter=spec"),
        naming: Naming::Headings,
        times_follow_titles: true,
        closes: Closes::WhenRunAlone,
        ..Framework::named("mocha")
    },
    placement: Placement::Unannounced,
    signs: &[" passing (", "mocha"],
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let end = input.lines.iter().position(|line| counted(line, " passing (").is_some());
    let (tree, closing) = input.lines.split_at(end.unwrap_or(input.lines.len()));
    // RSpec, which is read later, numbers its failures in the same way.
    let tree = tree.rsplit(rspec::is_time).next().unwrap_or(tree);
    let mut report =
        MochaReader { run: input.new_run(), failures: Vec::new(), hooks: 0, late: Vec::new(), arena: input.arena };
    if closing.is_empty() {
        // Many tools print ticks. Without a count, only the command shows that these are Mocha's.
        let command =
            tree.iter().position(|line| line.text.starts_with(['+', '>', '$']) && line.text.contains("mocha"));
        report.read_tree(command.map_or(&[], |command| &tree[command..]));
    } else {
        report.read_tree(tree);
        report.read_closing(closing, input);
    }
    report.run
}

struct MochaReader<'a> {
    run: Run<'a>,
    /// By their numbers, less one.
    failures: Vec<Subject>,
    /// Hooks that failed, which Mocha counts as tests.
    hooks: u32,
    /// The rows of failures that came after their tests had ended.
    late: Vec<usize>,
    arena: &'a Bump,
}

impl<'a> MochaReader<'a> {
    fn read_tree(&mut self, lines: &[Line<'a>]) {
        let mut outline = Outline::default();
        // The indent of the open suite's tests. Lines that go deeper are output.
        let mut test_indent = 2;
        let (mut in_file, mut in_printed_object) = (false, false);
        // Mocha leaves a blank line between outermost suites.
        let mut in_outermost = false;
        // The suites and the indent of the last result.
        let mut last = (Outline::default(), test_indent);
        let mut previous: Option<&Line<'a>> = None;
        for line in lines {
            let adjacent = previous.replace(line).filter(|previous| previous.number.saturating_add(1) == line.number);
            let (indent, text) = indented(line.text);
            in_outermost &= adjacent.is_some();
            if indent == 0 {
                in_printed_object = text.ends_with(['{', '[']);
                continue;
            }
            // node-tap puts each file's name above its first suite or test.
            if let Some(file) = previous_file(adjacent).filter(|_| indent == 2 && (in_file || self.run.rows.is_empty()))
            {
                outline.enter(0, file);
                in_file = true;
            }
            let failure = numbered(text).filter(|&(number, _)| number as usize == self.failures.len() + 1);
            let pass = text.strip_prefix(['✔', '✓', '√']).filter(|title| title.is_empty() || title.starts_with(' '));
            let fits = indent % 2 == 0 && indent <= test_indent && !in_printed_object;
            let pending = text.strip_prefix("- ").filter(|_| fits);
            if pass.or(pending).is_some() || failure.is_some() {
                if test_indent < indent && indent <= last.1 {
                    // What seemed a suite has no test as deep as this one, so it was output or the rest of a title.
                    outline = last.0;
                }
                outline.leave(indent);
                test_indent = indent;
                in_printed_object = false;
                in_outermost = indent > 2;
                last = (outline.clone(), test_indent);
            }
            if let Some(title) = pass {
                let (title, seconds) = timed(title.trim_start());
                self.run.record(outline.id(title, self.arena), Status::Passed, line, seconds);
            } else if let Some((_, title)) = failure {
                self.fail(outline.id(title, self.arena), title, line);
            } else if let Some(title) = pending {
                self.run.record(outline.id(title, self.arena), Status::Skipped, line, None);
            } else if fits && !is_frame(text) && (indent > 2 || in_file || !in_outermost) {
                outline.enter(indent, text);
                in_outermost = !self.run.rows.is_empty();
                test_indent = indent + 2;
            }
        }
    }

    fn fail(&mut self, id: &'a str, title: &str, line: &Line<'a>) {
        let is_hook = is_hook(title);
        self.hooks += u32::from(is_hook);
        self.failures.push(if is_hook {
            Subject::Other(self.run.did_not_load(id, line))
        } else {
            Subject::Test(self.run.record(id, Status::Failed, line, None))
        });
    }

    fn read_closing(&mut self, lines: &[Line<'a>], input: Input<'a, '_>) {
        let mut rest = lines;
        let [passed, skipped, failed] = [" passing (", " pending", " failing"].map(|label| {
            let Some(count) = rest.first().and_then(|line| counted(line, label)) else { return 0 };
            self.run.close(&rest[0]);
            rest = &rest[1..];
            count
        });
        self.read_failures(rest, failed, input);
        let failed = Some(failed.saturating_sub(self.hooks));
        self.run.count =
            Count { passed: Some(passed), failed, skipped: Some(skipped), total: None, ..Count::default() };
        self.fold_late_failures();
    }

    fn read_failures(&mut self, mut lines: &[Line<'a>], failed: u32, input: Input<'a, '_>) {
        let (mut seen, mut subject) = (0, Subject::Nothing);
        while let Some((line, rest)) = lines.split_first().filter(|_| failed > 0) {
            let (indent, text) = indented(line.text);
            let heading = numbered(text).filter(|&(number, _)| indent == 2 && seen < failed && number == seen + 1);
            let Some((_, first)) = heading else {
                if counted(line, " passing (").is_some() {
                    return;
                }
                self.run.describe(subject, line);
                lines = rest;
                continue;
            };
            let (titles, more) = titles(first, lines, input);
            self.run.claim(&lines[more]);
            let id = join(titles.iter().copied(), SEPARATOR, self.arena);
            if self.failures.len() == seen as usize {
                self.fail(id, titles.last().unwrap_or(&first), line);
            }
            subject = self.failures.get(seen as usize).copied().unwrap_or_default();
            seen += 1;
            lines = &lines[more + 1..];
            if let Subject::Test(row) = subject {
                // The tree puts a late failure under the suite that is running by then. This heading has its own.
                let test = &mut self.run.rows[row].test;
                let title = test.id.rsplit(SEPARATOR).next();
                let is_elsewhere = test.id != id && (titles.len() > 1 || title == Some(id));
                let says_so = |line: &Line<'_>| {
                    ["done() called multiple times", "Uncaught "].iter().any(|words| line.text.contains(words))
                };
                test.id = if is_elsewhere { id } else { test.id };
                self.late.extend((is_elsewhere || lines.first().is_some_and(says_so)).then_some(row));
            }
        }
    }

    /// Gives a test that ended and then failed one row. Mocha counts both results.
    fn fold_late_failures(&mut self) {
        let (mut late, mut latest) = (self.late.iter().peekable(), HashMap::default());
        let mut kept = Vec::<TestRow<'a>>::new();
        for (place, row) in std::mem::take(&mut self.run.rows).into_iter().enumerate() {
            let earlier = late
                .next_if_eq(&&place)
                .and(latest.get(row.test.id))
                .and_then(|&earlier: &usize| kept.get_mut(earlier));
            let count = &mut self.run.count;
            match earlier {
                Some(earlier) if earlier.test.status == Status::Passed => {
                    count.passed = count.passed.map(|passed| passed.saturating_sub(1));
                    self.run.note(earlier.test.line..=earlier.test.line, "this test failed after it had passed");
                    *earlier = row;
                }
                Some(earlier) if earlier.test.status == Status::Failed => {
                    count.failed = count.failed.map(|failed| failed.saturating_sub(1))
                }
                _ => {
                    latest.insert(row.test.id, kept.len());
                    kept.push(row);
                }
            }
        }
        self.run.rows = kept;
    }
}

/// The titles in the heading of a failure, and how many more lines it has. Each title is indented further:
///
/// ```text
///   1) cart
///        with a coupon
///          expires:
/// ```
fn titles<'a>(first: &'a str, lines: &[Line<'a>], input: Input<'a, '_>) -> (Vec<&'a str>, usize) {
    let (mut titles, mut start) = (Vec::new(), first);
    for (more, line) in lines.iter().enumerate().take(Outline::DEEPEST + LONGEST_TITLE) {
        let title = input.text_between(start, line).trim();
        let next = lines.get(more + 1).filter(|next| next.number - line.number == 1).map(|next| indented(next.text));
        if let Some((_, inner)) = next.filter(|(indent, _)| *indent == 7 + 2 * titles.len()) {
            titles.push(title);
            start = inner;
        } else if let Some(title) = title.strip_suffix(':') {
            titles.push(title.trim_end());
            return (titles, more);
        } else if lines.get(more + 1).is_some_and(|next| numbered(next.text.trim_start()).is_some()) {
            break;
        }
    }
    (vec![first], 0)
}

/// Whether this is the title of a hook, such as `"before all" hook for "saves"`.
pub(super) fn is_hook(title: &str) -> bool {
    ["\"before all\" hook", "\"before each\" hook", "\"after all\" hook", "\"after each\" hook"]
        .iter()
        .any(|hook| title.starts_with(hook))
}

/// Reads `  6 passing (408ms)`, `  1 pending` or `  3 failing`.
fn counted(line: &Line<'_>, label: &str) -> Option<u32> {
    let parsed: IResult<&str, u32> = delimited(space1, u32, tag(label)).parse(line.text);
    parsed.ok().map(|(_, count)| count)
}

fn previous_file<'a>(line: Option<&Line<'a>>) -> Option<&'a str> {
    let text = line?.text;
    (!text.contains(' ') && [".js", ".mjs", ".cjs", ".ts"].iter().any(|ending| text.ends_with(ending))).then_some(text)
}
