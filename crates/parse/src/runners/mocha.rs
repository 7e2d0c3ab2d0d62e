//! Mocha's `spec` report, which node-tap also prints: a tree, the count, then the numbered failures.

use bumpalo::Bump;
use nom::bytes::complete::tag;
use nom::character::complete::{space1, u32};
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::trace::is_frame;
use super::words::{indented, numbered, timed};
use super::{Count, Input, Outline, Placement, Run, Runner, SEPARATOR, Subject, holds_any, join, rspec};
use crate::Status;
use crate::lines::Line;

pub(super) struct Mocha;

impl Runner for Mocha {
    fn name(&self) -> &str {
        "mocha"
    }

    fn flag(&self) -> Option<&str> {
        Some("--reporter=spec")
    }

    fn shows_in(&self, text: &str) -> bool {
        holds_any(text, &[" passing (", "mocha"])
    }

    fn placement(&self) -> Placement {
        Placement::Unannounced
    }

    fn read<'a>(&self, input: Input<'a, '_>) -> Vec<Run<'a>> {
        vec![read(input)]
    }
}

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let end = input.lines.iter().position(|line| counted(line, " passing (").is_some());
    let (tree, closing) = input.lines.split_at(end.unwrap_or(input.lines.len()));
    // RSpec, which is read later, numbers its failures in the same way.
    let tree = tree.rsplit(rspec::is_time).next().unwrap_or(tree);
    let mut report = Report { run: input.new_run(), failures: Vec::new(), hooks: 0, arena: input.arena };
    if closing.is_empty() {
        // Many tools print ticks. Without a count, only the command shows that these are Mocha's.
        let command =
            tree.iter().position(|line| line.text.starts_with(['+', '>', '$']) && line.text.contains("mocha"));
        report.read_tree(command.map_or(&[], |command| &tree[command..]));
    } else {
        report.read_tree(tree);
        report.read_closing(closing);
    }
    report.run
}

struct Report<'a> {
    run: Run<'a>,
    /// By their numbers, less one.
    failures: Vec<Subject>,
    /// Hooks that failed, which Mocha counts as tests.
    hooks: u32,
    arena: &'a Bump,
}

impl<'a> Report<'a> {
    fn read_tree(&mut self, lines: &[Line<'a>]) {
        let mut outline = Outline::default();
        // The indent of the open suite's tests. Lines that go deeper are output.
        let mut depth = 2;
        let (mut in_file, mut in_printed_object) = (false, false);
        // Mocha leaves a blank line between outermost suites.
        let mut in_outermost = false;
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
            let fits = indent % 2 == 0 && indent <= depth && !in_printed_object;
            let pending = text.strip_prefix("- ").filter(|_| fits);
            if pass.or(pending).is_some() || failure.is_some() {
                outline.leave(indent);
                (depth, in_printed_object, in_outermost) = (indent, false, indent > 2);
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
                depth = indent + 2;
            }
        }
    }

    fn fail(&mut self, id: &'a str, title: &str, line: &Line<'a>) {
        let is_hook = ["\"before all\" hook", "\"before each\" hook", "\"after all\" hook", "\"after each\" hook"]
            .iter()
            .any(|hook| title.starts_with(hook));
        self.hooks += u32::from(is_hook);
        self.failures.push(if is_hook {
            Subject::Other(self.run.did_not_load(id, line))
        } else {
            Subject::Test(self.run.record(id, Status::Failed, line, None))
        });
    }

    fn read_closing(&mut self, lines: &[Line<'a>]) {
        let mut rest = lines;
        let [passed, skipped, failed] = [" passing (", " pending", " failing"].map(|label| {
            let Some(count) = rest.first().and_then(|line| counted(line, label)) else { return 0 };
            self.run.close(&rest[0]);
            rest = &rest[1..];
            count
        });
        self.read_failures(rest, failed);
        let failed = Some(failed.saturating_sub(self.hooks));
        self.run.count =
            Count { passed: Some(passed), failed, skipped: Some(skipped), total: None, ..Count::default() };
    }

    fn read_failures(&mut self, mut lines: &[Line<'a>], failed: u32) {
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
            // The heading has one line for each suite, and ends in a colon.
            let more = rest.iter().take(Outline::DEEPEST).position(|line| line.text.ends_with(':'));
            let (more, rest) = rest.split_at(more.filter(|_| !first.ends_with(':')).map_or(0, |last| last + 1));
            self.run.claim(more.last().unwrap_or(line));
            if self.failures.len() == seen as usize {
                let titles = [first].into_iter().chain(more.iter().map(|line| line.text.trim()));
                let id = join(titles, SEPARATOR, self.arena);
                self.fail(id.strip_suffix(':').unwrap_or(id), more.last().map_or(first, |line| line.text.trim()), line);
            }
            subject = self.failures.get(seen as usize).copied().unwrap_or_default();
            (seen, lines) = (seen + 1, rest);
        }
    }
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
