//! Divides a log into sessions, and tells them from the sessions that their tests run.
//!
//! Counting starts against closings is not enough. A nested session may crash and never close, and
//! a test may print a closing line of its own. So where the depth is in doubt, a closing is weighed
//! by whether it accounts for the tests collected, and by what follows it.

use std::ops::Range;

use super::frame::{self, Closing, Rule};
use super::marks::{self, Header, Mark, Place, between};
use super::outcome::{self, Word};
use crate::lines::Lines;

/// One run of pytest that is not part of another.
#[derive(Debug)]
pub(super) struct Session<'a> {
    pub(super) text: &'a str,
    pub(super) header: Header<'a>,
    /// Whether it began with `test session starts`, which `-q` leaves out.
    pub(super) announced: bool,
    pub(super) first_line: u32,
    /// Where its results may start.
    pub(super) start: Place,
    pub(super) end: usize,
    /// Its marks, without those of nested sessions. Its tests may have printed some.
    pub(super) marks: Vec<Mark>,
    pub(super) nested: Vec<Range<Place>>,
    /// Whether its last mark closes it.
    pub(super) closed: bool,
}

impl<'a> Session<'a> {
    /// The stretches between `from` and byte `to` that lie outside nested sessions, each with its end.
    pub(super) fn stretches(&self, from: Place, to: usize) -> impl Iterator<Item = (Lines<'a>, usize)> {
        let nested = &self.nested[self.nested.partition_point(|span| span.start.offset < from.offset)..];
        let starts = std::iter::once(from).chain(nested.iter().map(|span| span.end));
        let ends = nested.iter().map(move |span| span.start.offset.min(to)).chain([to]);
        starts
            .zip(ends)
            .take_while(move |(start, _)| start.offset < to)
            .map(|(start, end)| (between(self.text, start, end), end))
    }

    pub(super) fn last_line(&self) -> u32 {
        let from = self.marks.last().map_or(self.start, |mark| mark.after);
        between(self.text, from, self.end).last_number()
    }

    /// Where the section that `marks[index]` opens ends.
    pub(super) fn section_end(&self, index: usize) -> usize {
        self.marks.get(index + 1).map_or(self.end, |next| next.at.offset)
    }
}

/// What comes after a closing count.
#[derive(PartialEq)]
enum Sequel {
    Report,
    Progress,
    Nothing,
}

struct Layout<'a> {
    text: &'a str,
    marks: Vec<Mark>,
    /// For each mark, how many ruled closings after it have no start after it.
    surplus: Vec<usize>,
    last_start: Option<usize>,
    /// Whether the last run is under `-q`, which prints no header and no rule around its count.
    is_quiet: bool,
    /// Whether the log is one run under `-q -s`, among whose dots stand the sessions that `pytester` ran.
    is_one_quiet_run: bool,
}

/// The sessions of a log, in order. There is at least one.
pub(super) fn sessions(lines: Lines<'_>) -> Vec<Session<'_>> {
    let mut from = Place { offset: 0, line: lines.number() };
    let layout = Layout::new(lines.rest(), from);
    let (mut sessions, mut index) = (Vec::<Session<'_>>::new(), 0);
    while sessions.is_empty() || index < layout.marks.len() {
        let (session, next) = layout.session(index, from);
        from = next.checked_sub(1).map_or(from, |last| layout.marks[last].after);
        index = next;
        sessions.push(session);
    }
    // Beside a whole session, a report with neither a header nor the closing line of `-q` is only output.
    if sessions.iter().any(|session| session.announced || session.closed) {
        let any_announced = sessions.iter().any(|session| session.announced);
        let is_quiet = |session: &Session<'_>| matches!(session.marks.last(), Some(Mark { rule: Rule::Closing(last), .. }) if last.bare);
        sessions.retain(|session| session.announced || session.closed && (is_quiet(session) || !any_announced));
    }
    sessions
}

/// Whether `closing` has an outcome for each test collected, and no more than teardowns and skipped modules explain.
fn fits(closing: &Closing, header: &Header<'_>) -> bool {
    let totals = closing.totals;
    let most = totals.outcomes().saturating_add(closing.others).saturating_add(closing.deselected);
    let least = totals[Word::Passed].saturating_add(totals[Word::Xfailed]).saturating_add(totals[Word::Xpassed]);
    header.collected.is_some_and(|collected| (least..=most).contains(&collected.selected))
}

impl<'a> Layout<'a> {
    fn new(text: &'a str, start: Place) -> Self {
        let marks = marks::find(text, start);
        let mut surplus = vec![0_usize; marks.len()];
        for (index, mark) in marks.iter().enumerate().skip(1).rev() {
            surplus[index - 1] = match mark.rule {
                Rule::Start => surplus[index].saturating_sub(1),
                Rule::Closing(closing) if !closing.bare => surplus[index] + 1,
                _ => surplus[index],
            };
        }
        let last_start = marks.iter().rposition(|mark| mark.rule == Rule::Start);
        let first_start = marks.iter().position(|mark| mark.rule == Rule::Start);
        let is_quiet = matches!(marks.last(), Some(Mark { rule: Rule::Closing(last), .. }) if last.bare);
        let mut layout = Self { text, marks, surplus, last_start, is_quiet, is_one_quiet_run: false };
        if let Some(start) = first_start.filter(|&start| layout.is_pytesters(start)) {
            // A quiet run that was cut has no count, but it shows before the first session that it ran.
            let before = &text[..layout.marks[start].at.offset];
            let is_captured = before.contains("- Captured ");
            layout.is_quiet |= is_captured || before.ends_with(['.', 'F', 'E', 's', 'x', 'X']);
            layout.is_one_quiet_run = layout.is_quiet && !is_captured;
        }
        layout
    }

    /// The session whose first mark is `first`, and the first mark after it.
    fn session(&self, first: usize, from: Place) -> (Session<'a>, usize) {
        let announced =
            self.marks.get(first).is_some_and(|mark| mark.rule == Rule::Start) && !self.is_inside_quiet_run(first);
        let (header, start) = if announced { self.header(first) } else { (Header::default(), from) };
        let first_line = if announced { self.marks[first].at.line } else { from.line };
        let (text, end) = (self.text, self.text.len());
        let mut session = Session {
            text,
            header,
            announced,
            first_line,
            start,
            end,
            marks: Vec::new(),
            nested: Vec::new(),
            closed: false,
        };
        // The sessions that have started inside this one: their marks, and how many of ours came before.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, &mark) in self.marks.iter().enumerate().skip(first + usize::from(announced)) {
            match (mark.rule, open.last()) {
                (Rule::Start, None) if self.starts_afresh(index, &session) => {
                    session.end = mark.at.offset;
                    return (session, index);
                }
                (Rule::Start, _) => open.push((index, session.marks.len())),
                (Rule::Closing(closing), Some(&(inner, own)))
                    if !closing.bare && !self.closes_outer(index, &closing, inner, &session) =>
                {
                    open.pop();
                    nest(&mut session, own, self.marks[inner].at..mark.after);
                }
                (Rule::Closing(closing), _) if closing.bare && (announced || !self.ends(index, &closing, &session)) => {
                    if let Some(own) = quiet_start(&session, mark.at.offset) {
                        let span = session.marks[own].at..mark.after;
                        nest(&mut session, own, span);
                    }
                }
                (Rule::Closing(closing), _) => {
                    open.clear();
                    session.marks.push(mark);
                    if self.ends(index, &closing, &session) {
                        (session.end, session.closed) = (mark.after.offset, true);
                        return (session, index + 1);
                    }
                }
                _ => session.marks.push(mark),
            }
        }
        // The log was cut inside a session that a test ran.
        let is_cut = |&&(inner, own): &&(usize, usize)| own > 0 || self.is_pytesters(inner);
        if let Some(&(inner, own)) = open.last().filter(|(inner, _)| self.last_start == Some(*inner)).filter(is_cut) {
            nest(&mut session, own, self.marks[inner].at..Place { offset: end, line: u32::MAX });
        }
        (session, self.marks.len())
    }

    fn header(&self, start: usize) -> (Header<'a>, Place) {
        let end = self.marks.get(start + 1).map_or(self.text.len(), |next| next.at.offset);
        let mut lines = between(self.text, self.marks[start].after, end);
        (marks::header(&mut lines), marks::place(lines, end))
    }

    /// Whether `pytester` ran the session that starts at mark `start`.
    fn is_pytesters(&self, start: usize) -> bool {
        self.header(start).0.rootdir.is_some_and(|rootdir| rootdir.contains("pytest-of-"))
    }

    /// Under `-q -s`, the first header of the log may be that of a session which `pytester` ran.
    fn is_inside_quiet_run(&self, start: usize) -> bool {
        self.is_quiet && self.is_pytesters(start)
    }

    /// Whether the start at `index` follows `session`, which then never closed, rather than nests in it.
    fn starts_afresh(&self, index: usize, session: &Session<'_>) -> bool {
        if !session.announced {
            let before = self.text.get(self.marks[index.saturating_sub(1)].after.offset..self.marks[index].at.offset);
            let is_captured = before.is_some_and(|before| before.contains("- Captured "));
            return session.nested.is_empty() && !is_captured && !self.is_quiet;
        }
        let only_closes_itself = self.surplus[index] <= 1;
        session.marks.is_empty()
            && only_closes_itself
            && session.header.rootdir.is_some()
            && self.header(index).0.rootdir == session.header.rootdir
    }

    /// Whether the closing at `index` is that of `session`, although the session at `inner` is still open.
    fn closes_outer(&self, index: usize, closing: &Closing, inner: usize, session: &Session<'_>) -> bool {
        if !session.announced || self.surplus[index] > 0 || self.sequel(index) != Sequel::Nothing {
            return false;
        }
        let header = self.header(inner).0;
        // The next session is one that the script ran if it has the outer one's root, and the open one has not.
        let is_next_outer =
            || header.rootdir != session.header.rootdir && self.header(index + 1).0.rootdir == session.header.rootdir;
        let (outer, inner) = (fits(closing, &session.header), fits(closing, &header));
        if self.last_start > Some(index) { outer && (!inner || is_next_outer()) } else { outer || !inner }
    }

    /// Whether the closing at `index`, which no nested session claims, ends `session`.
    fn ends(&self, index: usize, closing: &Closing, session: &Session<'_>) -> bool {
        if self.is_one_quiet_run {
            return closing.bare && index + 1 == self.marks.len();
        }
        let sequel = self.sequel(index);
        if !session.announced {
            return sequel != Sequel::Report && (closing.bare || !self.is_quiet);
        }
        match (self.surplus[index] > 0, fits(closing, &session.header)) {
            (true, fits) => fits && sequel == Sequel::Nothing,
            (false, fits) => fits || sequel == Sequel::Nothing,
        }
    }

    fn sequel(&self, index: usize) -> Sequel {
        let next = self.marks.get(index + 1);
        let lines = between(self.text, self.marks[index].after, next.map_or(self.text.len(), |next| next.at.offset));
        for line in lines.filter(|line| !line.text.is_empty()).take(4).map(|line| line.text) {
            // tox ends with `____ summary ____`.
            if frame::captured(line)
                || frame::heading(line).is_some_and(|heading| heading != frame::Heading::Failure("summary"))
            {
                return Sequel::Report;
            }
            let (text, marked) = outcome::progress_mark(line);
            if outcome::verdict(text).is_some()
                || outcome::test_line(line).is_some()
                || marked && outcome::dots_line(line).is_some()
            {
                return Sequel::Progress;
            }
        }
        match next {
            None | Some(Mark { rule: Rule::Start, .. }) => Sequel::Nothing,
            Some(_) if lines.rest().contains("%]\n") => Sequel::Progress,
            Some(_) => Sequel::Report,
        }
    }
}

/// The first mark of the quiet session whose count is at byte `count`: the one after its dots, or else its summary.
fn quiet_start(session: &Session<'_>, count: usize) -> Option<usize> {
    const MOST_SECTIONS: usize = 7;
    let last = session.marks.len().checked_sub(1)?;
    let mut sections = (0..=last).rev().take(MOST_SECTIONS);
    // The first section is the outer session's own, unless `-s` let the quiet one through before it.
    let is_outer = |from: usize| !session.announced || session.text[from..count].contains("- Captured ");
    let first = sections.find(|&index| {
        let at = session.marks[index].at.offset;
        marks::follows_dots(session.text, at) && (index > 0 || !is_outer(at))
    });
    first.or((session.marks[last].rule == Rule::Summary).then_some(last))
}

/// Hands `span`, with the marks and sessions in it, to a nested session.
fn nest(session: &mut Session<'_>, own_marks: usize, span: Range<Place>) {
    session.marks.truncate(own_marks);
    while session.nested.pop_if(|inner| inner.start >= span.start).is_some() {}
    session.nested.push(span);
}
