//! Divides a log into sessions, and tells them from the sessions that their tests run.
//!
//! Counting starts against closings is not enough. A nested session may crash and never close, and
//! a test may print a closing line of its own. So where the depth is in doubt, a closing is weighed
//! by whether it accounts for the tests collected, and by what follows it.

use std::ops::Range;

use super::frame::{self, ClosingCount, Rule};
use super::outcome::{self, Category};
use super::separators::{self, Position, Separator, SessionHeader, between};
use crate::lines::Lines;
use crate::shell;

/// One run of pytest that is not part of another.
#[derive(Debug)]
pub(super) struct Session<'a> {
    pub(super) text: &'a str,
    pub(super) header: SessionHeader<'a>,
    /// Whether it began with `test session starts`, which `-q` leaves out.
    pub(super) announced: bool,
    pub(super) first_line: u32,
    /// Where its header starts, among which a plugin may print what did not load.
    pub(super) opening: Position,
    /// Where its results may start.
    pub(super) start: Position,
    pub(super) end: usize,
    /// Its separators, without those of nested sessions. Its tests may have printed some.
    pub(super) separators: Vec<Separator>,
    pub(super) nested: Vec<Range<Position>>,
    /// Whether its last separator closes it.
    pub(super) closed: bool,
    /// Whether that may be what a test printed under `-q -s`: it has a rule, no header, and progress after it.
    pub(super) may_go_on: bool,
}

impl<'a> Session<'a> {
    /// The parts between `from` and byte `to` that lie outside nested sessions, each with its end.
    pub(super) fn outside_nested(&self, from: Position, to: usize) -> impl Iterator<Item = (Lines<'a>, usize)> {
        let nested = &self.nested[self.nested.partition_point(|span| span.start.offset < from.offset)..];
        let starts = std::iter::once(from).chain(nested.iter().map(|span| span.end));
        let ends = nested.iter().map(move |span| span.start.offset.min(to)).chain([to]);
        starts
            .zip(ends)
            .take_while(move |(start, _)| start.offset < to)
            .map(|(start, end)| (between(self.text, start, end), end))
    }

    pub(super) fn last_line(&self) -> u32 {
        let from = self.separators.last().map_or(self.start, |separator| separator.after);
        between(self.text, from, self.end).last_number()
    }

    /// Where the section that `separators[index]` opens ends.
    pub(super) fn section_end(&self, index: usize) -> usize {
        self.separators.get(index + 1).map_or(self.end, |next| next.at.offset)
    }
}

/// What comes after a closing count.
#[derive(PartialEq)]
enum NextText {
    Report,
    Progress,
    Nothing,
}

struct SessionFinder<'a> {
    text: &'a str,
    separators: Vec<Separator>,
    /// For each separator, how many ruled closings after it have no start after it.
    unmatched_closings: Vec<usize>,
    last_start: Option<usize>,
    /// Whether the last run is under `-q`, which prints no header and no rule around its count.
    is_quiet: bool,
    /// Whether the log is one run under `-q -s`, among whose dots stand the sessions that `pytester` ran.
    is_one_quiet_run: bool,
}

/// The sessions of a log, in order. There is at least one.
pub(super) fn sessions(lines: Lines<'_>) -> Vec<Session<'_>> {
    let mut from = Position { offset: 0, line: lines.number() };
    let layout = SessionFinder::new(lines.rest(), from);
    let (mut sessions, mut index) = (Vec::<Session<'_>>::with_capacity(1), 0);
    while sessions.is_empty() || index < layout.separators.len() {
        let (session, next) = layout.session(index, from);
        from = next.checked_sub(1).map_or(from, |last| layout.separators[last].after);
        index = next;
        sessions.push(session);
    }
    // Beside a whole session, a report with neither a header nor the closing line of `-q` is only output.
    if sessions.iter().any(|session| session.announced || session.closed) {
        let any_announced = sessions.iter().any(|session| session.announced);
        let is_quiet = |session: &Session<'_>| matches!(session.separators.last(), Some(Separator { rule: Rule::Closing(last), .. }) if last.bare);
        sessions.retain(|session| session.announced || session.closed && (is_quiet(session) || !any_announced));
    }
    sessions
}

/// Whether `closing` has an outcome for each test collected, and no more than teardowns and skipped modules explain.
fn accounts_for(closing: &ClosingCount, header: &SessionHeader<'_>) -> bool {
    let totals = closing.totals;
    let most = totals.outcomes().saturating_add(closing.others).saturating_add(closing.deselected);
    let least =
        totals[Category::Passed].saturating_add(totals[Category::Xfailed]).saturating_add(totals[Category::Xpassed]);
    header.collected.is_some_and(|collected| (least..=most).contains(&collected.selected))
}

impl<'a> SessionFinder<'a> {
    fn new(text: &'a str, start: Position) -> Self {
        let separators = separators::find(text, start);
        let mut unmatched_closings = vec![0_usize; separators.len()];
        for (index, separator) in separators.iter().enumerate().skip(1).rev() {
            unmatched_closings[index - 1] = match separator.rule {
                Rule::Start => unmatched_closings[index].saturating_sub(1),
                Rule::Closing(closing) if !closing.bare => unmatched_closings[index] + 1,
                _ => unmatched_closings[index],
            };
        }
        let last_start = separators.iter().rposition(|separator| separator.rule == Rule::Start);
        let first_start = separators.iter().position(|separator| separator.rule == Rule::Start);
        let is_quiet = matches!(separators.last(), Some(Separator { rule: Rule::Closing(last), .. }) if last.bare);
        let mut layout = Self { text, separators, unmatched_closings, last_start, is_quiet, is_one_quiet_run: false };
        if let Some(start) = first_start.filter(|&start| layout.is_pytesters(start)) {
            // A quiet run that was cut has no count, but it shows before the first session that it ran.
            let before = &text[..layout.separators[start].at.offset];
            let is_captured = before.contains("- Captured ");
            layout.is_quiet |= is_captured || before.ends_with(['.', 'F', 'E', 's', 'x', 'X']);
            layout.is_one_quiet_run = layout.is_quiet && !is_captured;
        }
        layout
    }

    /// The session whose first separator is `first`, and the first separator after it.
    fn session(&self, first: usize, from: Position) -> (Session<'a>, usize) {
        let announced = self.separators.get(first).is_some_and(|separator| separator.rule == Rule::Start)
            && !self.is_inside_quiet_run(first);
        let (header, start) = if announced { self.header(first) } else { (SessionHeader::default(), from) };
        let first_line = if announced { self.separators[first].at.line } else { self.first_quiet_line(first, from) };
        let (text, end) = (self.text, self.text.len());
        let mut session = Session {
            text,
            header,
            announced,
            first_line,
            opening: if announced { self.separators[first].after } else { from },
            start,
            end,
            separators: Vec::new(),
            nested: Vec::new(),
            closed: false,
            may_go_on: false,
        };
        // The sessions that have started inside this one: their separators, and how many of ours came before.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, &separator) in self.separators.iter().enumerate().skip(first + usize::from(announced)) {
            match (separator.rule, open.last()) {
                (Rule::Start, None) if self.follows_unclosed(index, &session) => {
                    session.end = separator.at.offset;
                    return (session, index);
                }
                (Rule::Start, _) => open.push((index, session.separators.len())),
                (Rule::Closing(closing), Some(&(inner, own)))
                    if !closing.bare && !self.closes_outer(index, &closing, inner, &session) =>
                {
                    open.pop();
                    nest(&mut session, own, self.separators[inner].at..separator.after);
                }
                (Rule::Closing(closing), _) if closing.bare && (announced || !self.ends(index, &closing, &session)) => {
                    if let Some(own) = quiet_start(&session, separator.at.offset) {
                        let span = session.separators[own].at..separator.after;
                        nest(&mut session, own, span);
                    }
                }
                (Rule::Closing(closing), _) => {
                    open.clear();
                    session.separators.push(separator);
                    if self.ends(index, &closing, &session) {
                        session.end = separator.after.offset;
                        session.closed = true;
                        session.may_go_on = !announced && !closing.bare && self.next_text(index) == NextText::Progress;
                        return (session, index + 1);
                    }
                }
                _ => session.separators.push(separator),
            }
        }
        // The log was cut inside a session that a test ran.
        let is_cut = |&&(inner, own): &&(usize, usize)| own > 0 || self.is_pytesters(inner);
        if let Some(&(inner, own)) = open.last().filter(|(inner, _)| self.last_start == Some(*inner)).filter(is_cut) {
            nest(&mut session, own, self.separators[inner].at..Position { offset: end, line: u32::MAX });
        }
        (session, self.separators.len())
    }

    /// Where a session with no header starts, which leaves what came before to other runners.
    ///
    /// Its dots have a mark such as `[ 42%]` unless `-s` lets tests print among them.
    fn first_quiet_line(&self, first: usize, from: Position) -> u32 {
        let before =
            between(self.text, from, self.separators.get(first).map_or(self.text.len(), |next| next.at.offset));
        let is_marked = |line: &str| line.ends_with("%]") && outcome::dots_line(line).is_some();
        let Some(marked) = { before }.find(|line| is_marked(line.text)) else { return shell::last_output(before) };
        marked.number
    }

    fn header(&self, start: usize) -> (SessionHeader<'a>, Position) {
        let end = self.separators.get(start + 1).map_or(self.text.len(), |next| next.at.offset);
        let mut lines = between(self.text, self.separators[start].after, end);
        let mut header = separators::header(&mut lines);
        if let Ok((_, versions)) = frame::sugar_start(&self.text[self.separators[start].at.offset..]) {
            header.versions = Some(versions);
            header.sugar = true;
        }
        (header, separators::position(lines, end))
    }

    /// Whether `pytester` ran the session that starts at separator `start`.
    fn is_pytesters(&self, start: usize) -> bool {
        self.header(start).0.is_pytesters()
    }

    /// Under `-q -s`, the first header of the log may be that of a session which `pytester` ran.
    fn is_inside_quiet_run(&self, start: usize) -> bool {
        self.is_quiet && self.is_pytesters(start)
    }

    /// Whether the start at `index` follows `session`, which then never closed, rather than nests in it:
    ///
    /// ```text
    /// tests/test_cart.py ..Killed
    /// === test session starts ===
    /// rootdir: /testbed
    /// ```
    ///
    /// A session that a test runs has a root of its own.
    fn follows_unclosed(&self, index: usize, session: &Session<'_>) -> bool {
        if !session.announced {
            let before =
                self.text.get(self.separators[index.saturating_sub(1)].after.offset..self.separators[index].at.offset);
            let is_captured = before.is_some_and(|before| before.contains("- Captured "));
            return session.nested.is_empty() && !is_captured && !self.is_quiet;
        }
        let only_closes_itself = self.unmatched_closings[index] <= 1;
        session.separators.is_empty()
            && only_closes_itself
            && session.header.rootdir.is_some()
            && self.header(index).0.rootdir == session.header.rootdir
    }

    /// Whether the closing at `index` is that of `session`, although the session at `inner` is still open:
    ///
    /// ```text
    /// collected 4 items
    /// …
    /// === test session starts ===
    /// collected 1 item
    /// Fatal Python error: Aborted
    /// …
    /// === 1 failed, 3 passed in 0.52s ===
    /// ```
    ///
    /// The inner session died, and the count is of the four tests that the outer one collected.
    fn closes_outer(&self, index: usize, closing: &ClosingCount, inner: usize, session: &Session<'_>) -> bool {
        if !session.announced || self.unmatched_closings[index] > 0 || self.next_text(index) != NextText::Nothing {
            return false;
        }
        let header = self.header(inner).0;
        // The next session is one that the script ran if it has the outer one's root, and the open one has not.
        let is_next_outer =
            || header.rootdir != session.header.rootdir && self.header(index + 1).0.rootdir == session.header.rootdir;
        let (outer, inner) = (accounts_for(closing, &session.header), accounts_for(closing, &header));
        if self.last_start > Some(index) { outer && (!inner || is_next_outer()) } else { outer || !inner }
    }

    /// Whether the closing at `index`, which no nested session claims, ends `session`. This one does not:
    ///
    /// ```text
    /// === 7 passed in 0.01s ===
    /// _______ test_total _______
    /// ```
    ///
    /// The report goes on, so a test printed it.
    fn ends(&self, index: usize, closing: &ClosingCount, session: &Session<'_>) -> bool {
        if self.is_one_quiet_run {
            return closing.bare && index + 1 == self.separators.len();
        }
        let next_text = self.next_text(index);
        if !session.announced {
            return next_text != NextText::Report && (closing.bare || !self.is_quiet);
        }
        match (self.unmatched_closings[index] > 0, accounts_for(closing, &session.header)) {
            (true, accounts_for) => accounts_for && next_text == NextText::Nothing,
            (false, accounts_for) => accounts_for || next_text == NextText::Nothing,
        }
    }

    fn next_text(&self, index: usize) -> NextText {
        let next = self.separators.get(index + 1);
        let lines =
            between(self.text, self.separators[index].after, next.map_or(self.text.len(), |next| next.at.offset));
        for line in lines.filter(|line| !line.text.is_empty()).take(4).map(|line| line.text) {
            if shell::is_prompt(line) && next.is_none_or(|next| next.rule == Rule::Start) {
                return NextText::Nothing;
            }
            // tox ends with `____ summary ____`.
            if frame::captured(line)
                || frame::heading(line).is_some_and(|heading| heading != frame::Heading::Failure("summary"))
            {
                return NextText::Report;
            }
            let (text, marked) = outcome::progress_mark(line);
            if outcome::verdict(text).is_some()
                || outcome::test_line(line).is_some()
                || marked && outcome::dots_line(line).is_some()
            {
                return NextText::Progress;
            }
        }
        match next {
            None | Some(Separator { rule: Rule::Start, .. }) => NextText::Nothing,
            Some(_) if lines.rest().contains("%]\n") => NextText::Progress,
            Some(_) => NextText::Report,
        }
    }
}

/// The first separator of a session that a test ran under `-q`, which has no header:
///
/// ```text
/// --- Captured stdout call ---
/// .F                   [100%]
/// === FAILURES ===
/// 1 failed, 1 passed in 0.01s
/// ```
///
/// It is the one after its dots, or else its summary. `count` is the byte at which the last line starts.
fn quiet_start(session: &Session<'_>, count: usize) -> Option<usize> {
    const MOST_SECTIONS: usize = 7;
    let last = session.separators.len().checked_sub(1)?;
    let mut sections = (0..=last).rev().take(MOST_SECTIONS);
    // The first section is the outer session's own, unless `-s` let the quiet one through before it.
    let is_outer = |from: usize| !session.announced || session.text[from..count].contains("- Captured ");
    let first = sections.find(|&index| {
        let at = session.separators[index].at.offset;
        separators::follows_dots(session.text, at) && (index > 0 || !is_outer(at))
    });
    first.or((session.separators[last].rule == Rule::Summary).then_some(last))
}

/// Hands `span`, with the separators and sessions in it, to a nested session.
fn nest(session: &mut Session<'_>, own_separators: usize, span: Range<Position>) {
    session.separators.truncate(own_separators);
    while session.nested.pop_if(|inner| inner.start >= span.start).is_some() {}
    session.nested.push(span);
}
