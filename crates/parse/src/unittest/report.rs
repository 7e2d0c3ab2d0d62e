//! What follows the last test: a block for each failure, then the closing count.

use std::sync::LazyLock;

use bumpalo::Bump;
use foldhash::HashMap;
use memchr::memmem::Finder;

use super::dialect::Dialect;
use super::nose2;
use super::syntax::{Description, FinalStatus, HeaderKind, THICK_RULE, THIN_RULE};
use super::syntax::{description, final_status_line, heading, outcome, ran_line};
use crate::lines::{Line, Lines};
use crate::runners::trial;
use crate::{Raised, Status, shell, traceback};

static RAN: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("-\nRan "));
static RULE_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("==\n"));

/// Output from another stream may come between `Ran` and the final status, but not much of it.
const VERDICT_WITHIN: usize = 12;

/// One block of the report.
#[derive(Debug, Clone, Copy)]
pub(super) struct FailureBlock<'a> {
    pub(super) id: &'a str,
    pub(super) kind: HeaderKind,
    pub(super) status: Status,
    pub(super) subtest: bool,
    pub(super) docstring: Option<&'a str>,
    pub(super) line: u32,
    pub(super) raised: Raised<'a>,
}

impl FailureBlock<'_> {
    pub(super) fn is_failure(&self) -> bool {
        self.status != Status::Xpassed
    }
}

/// For each test in the report, the block that decides its status.
pub(super) type DecidingBlocks<'a> = HashMap<&'a str, FailureBlock<'a>>;

/// A closing count, which may be a nested run's or a quoted one.
#[derive(Debug, Clone, Copy)]
pub(super) struct RanLine<'a> {
    pub(super) ran: u32,
    pub(super) final_status: Option<FinalStatus>,
    pub(super) line: u32,
    /// How much text is left at the start of the `Ran` line.
    pub(super) left: usize,
    pub(super) after: Lines<'a>,
    /// The largest count that follows from the same command, if it is larger than this one.
    pub(super) larger_ahead: Option<u32>,
    /// Whether no other count follows from the same command.
    pub(super) ends_command: bool,
    pub(super) is_last: bool,
}

/// Finds every closing count ahead of time, because what one means depends on the others.
pub(super) fn closings(mut lines: Lines<'_>) -> Vec<RanLine<'_>> {
    let mut closings: Vec<RanLine<'_>> = Vec::new();
    while let Some(at) = RAN.find(lines.rest().as_bytes()) {
        let rule = lines.rest()[..=at].rsplit('\n').next().unwrap_or_default();
        lines.skip_to(at + "-\n".len());
        let under_rule = rule.ends_with(THIN_RULE) && !trial::closes(rule, lines);
        let left = lines.rest().len();
        let Some(line) = lines.next() else { break };
        let (true, Ok((_, ran))) = (under_rule, ran_line(line.text)) else { continue };
        let mut after = lines;
        let nearby = after.by_ref().take(VERDICT_WITHIN).take_while(|line| !line.text.starts_with("Ran "));
        // Without its newline, `OK` may be the start of `OK (skipped=1)`.
        let final_status = nearby
            .filter(|line| line.whole || line.text.ends_with(')'))
            .find_map(|line| final_status_line(line.text).ok());
        let final_status = final_status.map(|(_, final_status)| final_status);
        if final_status.is_some() {
            lines = after;
        }
        closings.push(RanLine {
            ran,
            final_status,
            line: line.number,
            left,
            after: lines,
            larger_ahead: None,
            ends_command: true,
            is_last: true,
        });
    }
    for index in (1..closings.len()).rev() {
        let (next, closing) = (closings[index], &mut closings[index - 1]);
        let same_command = before_prompt(closing.after).any(|line| line.number == next.line);
        let largest = next.larger_ahead.unwrap_or(next.ran);
        closing.ends_command = !same_command;
        closing.is_last = false;
        closing.larger_ahead = Some(largest).filter(|&largest| same_command && largest > closing.ran);
    }
    closings
}

/// The lines before a shell shows its next command.
pub(super) fn before_prompt(lines: Lines<'_>) -> impl Iterator<Item = Line<'_>> {
    // A line of a diff starts as a trace does, but the one before it with a minus.
    let mut in_diff = false;
    lines.take_while(move |line| {
        in_diff =
            line.text.starts_with("- ") || (in_diff && !line.text.starts_with(THIN_RULE) && line.text != THICK_RULE);
        !shell::is_prompt(line.text) || in_diff && line.text.starts_with('+')
    })
}

/// Reads the block whose heading is the next line, and moves to the heading after it.
///
/// Goes no further than where `stop` bytes are left. Gives the block's text as well.
pub(super) fn block<'a>(
    lines: &mut Lines<'a>,
    stop: usize,
    dialect: Dialect,
    arena: &'a Bump,
) -> Option<(FailureBlock<'a>, Lines<'a>)> {
    let mut rest = *lines;
    let line = rest.next().filter(|line| line.whole)?;
    let (title, status) = heading(line.text).ok()?;
    let next = rest.peek().filter(|next| next.whole).map(|next| next.text);
    // From Python 3.15 the heading ends with the example's number: `FAIL: total (shop.cart) [1]`.
    let example = title.rfind(" [").filter(|_| title.ends_with(']')).map_or("", |open| &title[open..]);
    let doctest = next.and_then(|text| text.strip_prefix("Doctest: "));
    let doctest = doctest.map(|name| (example, Description::of_doctest(name)));
    let (parameters, described) = doctest.or_else(|| {
        if dialect == Dialect::Nose2 {
            return nose2::subject(title, next.unwrap_or_default());
        }
        let (parameters, (before, described)) = description(title).ok()?;
        Some((parameters, described)).filter(|_| before.is_empty())
    })?;
    let is_docstring = |text: &&str| *text != THIN_RULE && heading(text).is_err() && !text.is_empty();
    // Under nose2, the line after `test_widths:1` has the parameters.
    let docstring = next.filter(is_docstring).filter(|_| !described.method.contains(':'));

    let ahead = &rest.rest()[..rest.rest().len().saturating_sub(stop)];
    let end = next_heading(ahead, status);
    let body = rest.until(end);
    rest.skip_to(end);
    if end == ahead.len() && stop == 0 {
        rest.next();
    }
    *lines = rest;

    let raised = traceback::read(body, arena).or_else(|| traceback::bare(body));
    let block = FailureBlock {
        id: described.spell(arena),
        kind: described.kind,
        status,
        subtest: !parameters.is_empty(),
        docstring,
        line: line.number,
        raised: raised.unwrap_or(Raised { line: line.number, ..Raised::default() }),
    };
    Some((block, body))
}

/// Where the next heading starts in `text`, or else its length.
fn next_heading(text: &str, after: Status) -> usize {
    let is_heading = |at: usize| heading(&text[at..]).is_ok();
    if after == Status::Xpassed {
        // These share one rule, and have at most a docstring between them.
        let second_line = text.find('\n').map_or(0, |end| end + 1);
        if let Some(at) = [0, second_line].into_iter().find(|&at| is_heading(at)) {
            return at;
        }
    }
    let mut under_rules = RULE_END.find_iter(text.as_bytes()).map(|at| at + RULE_END.needle().len());
    under_rules.find(|&at| text[..at - 1].ends_with(THICK_RULE) && is_heading(at)).unwrap_or(text.len())
}

/// Whether a line of `body` is an outcome, as when a test prints a block and then ends.
pub(super) fn holds_outcome(block: &FailureBlock<'_>, body: Lines<'_>) -> bool {
    let has_rule = body.take(2).any(|line| line.text == THIN_RULE);
    body.skip((has_rule && block.docstring.is_some()).into()).any(|line| outcome(line.text).is_ok())
}
