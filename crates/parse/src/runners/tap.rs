//! The Test Anything Protocol, with subtests and YAML diagnostics. Each plan is checked against its test points.

use bumpalo::Bump;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{digit1, space0, space1, u32};
use nom::combinator::{eof, opt, value};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::trace::{describe, exception, place};
use super::words::indented;
use super::{BuiltIn, Count, Framework, Input, Naming, Outline, Run, SEPARATOR, Subject, fails, join, raised_at};
use crate::lines::Line;
use crate::{Raised, Status};

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework { naming: Naming::NumberedTitles, times_follow_titles: true, ..Framework::named("tap") },
    signs: &["TAP version ", "ok 1"],
    opens,
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    line.starts_with("TAP version ")
        || plan(line).is_some()
        || point(line).is_ok_and(|(_, (_, number))| number == Some("1"))
}

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut stream = Stream::default();
    for (index, line) in input.lines.iter().enumerate() {
        if index > 0 && stream.ends_before(line) {
            break;
        }
        stream.read(line, input.lines.get(index + 1), input.arena);
    }
    let Stream { mut run, levels, unmet, is_vitest, .. } = stream;
    // Vitest's `ok 4 - expires # TODO` is a test with no body, which did not pass.
    for row in run.rows.iter_mut().filter(|row| is_vitest && row.test.status == Status::Xpassed) {
        row.test.status = Status::Skipped;
    }
    if let Some(top) = levels.first().filter(|top| top.indent == 0 && (top.is_done() || run.closed.is_some())) {
        run.closed = run.closed.or(run.span().map(|(_, last)| last));
        let total = i64::try_from(run.rows.len()).unwrap_or(0).saturating_add(unmet + top.unmet());
        run.count.total = Some(u32::try_from(total).unwrap_or(0));
    }
    run
}

/// Reads lines that another harness has marked out as one stream. The count is of the points outside subtests.
pub(super) fn read_all<'a>(lines: &[Line<'a>], arena: &'a Bump) -> (Run<'a>, Count) {
    let (mut stream, mut outermost) = (Stream::default(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        let rows = stream.run.rows.len();
        stream.read(line, lines.get(index + 1), arena);
        outermost.extend(stream.run.rows.get(rows).filter(|_| !line.text.starts_with(' ')).map(|row| row.test.status));
    }
    (stream.run, Count::of(outermost))
}

/// Whether the line is a plan, or a point with a number.
pub(super) fn is_tap(line: &str) -> bool {
    plan(line).is_some() || point(line).is_ok_and(|(_, (_, number))| number.is_some())
}

#[derive(Default)]
struct Stream<'a> {
    run: Run<'a>,
    outline: Outline<'a>,
    /// The stream itself and its open subtests.
    levels: Vec<Level>,
    /// How many more points the finished subtests planned than they had.
    unmet: i64,
    subject: Subject,
    /// The indent of the `---` that opened a YAML block.
    yaml: Option<usize>,
    /// The block's message is on the lines under its key.
    message_follows: bool,
    /// Its keys are one level deeper, under `error:`.
    in_error: bool,
    /// A quoted value goes on, at any indent.
    in_quotes: bool,
    /// The open subtests that are in braces after their own point: each one's id if it failed, and the failures before it.
    braced: Vec<(Option<(&'a str, Line<'a>)>, usize)>,
    failures: usize,
    /// The producer doubles backslashes, as TAP 14 asks.
    escapes: bool,
    is_vitest: bool,
    /// The stream is of version 13, and has shown nothing that tape would not print.
    may_be_tape: bool,
    /// The last comment, which under tape is the title of the test whose assertions follow.
    group: &'a str,
}

#[derive(Default)]
struct Level {
    indent: usize,
    plan: Option<u32>,
    points: u32,
}

impl Level {
    fn is_done(&self) -> bool {
        self.plan.is_some_and(|plan| self.points >= plan)
    }

    fn unmet(&self) -> i64 {
        self.plan.map_or(0, |plan| i64::from(plan) - i64::from(self.points))
    }
}

impl<'a> Stream<'a> {
    fn ends_before(&self, line: &Line<'_>) -> bool {
        let top = self.levels.first().filter(|top| top.indent == 0);
        let is_more = point(line.text).is_ok_and(|(_, (_, number))| number.is_some_and(|number| number != "1"));
        if !self.braced.is_empty() || self.in_quotes {
            return line.text.starts_with("TAP version ");
        }
        self.run.closed.is_some()
            || line.text.starts_with("TAP version ")
            || top.is_some_and(|top| top.plan.is_some() && plan(line.text).is_some())
            || top.is_some_and(Level::is_done) && !is_more && !line.text.starts_with([' ', '#'])
    }

    fn read(&mut self, line: &Line<'a>, next: Option<&Line<'a>>, arena: &'a Bump) {
        let (indent, text) = indented(line.text);
        if self.in_quotes && text != "..." {
            self.in_quotes = !closes_quotes(text);
            return;
        }
        self.yaml = self.yaml.filter(|&opened| indent >= opened);
        self.in_quotes = false;
        if let Some(opened) = self.yaml {
            self.yaml = self.yaml.filter(|_| indent > opened || text != "...");
            self.in_error = text == "error:" || self.in_error && indent > opened;
            let opens_quotes =
                text.split_once(": \"").is_some_and(|(key, said)| !key.contains(' ') && !closes_quotes(said));
            self.in_quotes = self.is_vitest && opens_quotes;
            self.diagnostic(line, text, indent <= opened + 2 || self.in_error && indent == opened + 4);
        } else if text == "---" && indent > 0 {
            self.yaml = Some(indent);
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            self.escapes = true;
            self.may_be_tape = false;
            self.outline.enter(indent, unescaped(name, true, arena));
        } else if let Some(version) = text.strip_prefix("TAP version ") {
            self.escapes = version.parse().is_ok_and(|version: u32| version >= 14);
            self.may_be_tape = version == "13";
        } else if let Some((failed, before)) = self.braced.pop_if(|_| text == "}") {
            self.run.claim(line);
            self.level(indent);
            // No test explains this failure, so it is a hook's.
            if let Some((id, line)) = failed.filter(|_| before == self.failures) {
                self.run.did_not_load(id, &line);
                self.failures += 1;
            }
        } else if let Some(planned) = plan(text) {
            self.run.claim(line);
            self.may_be_tape = false;
            let level = self.level(indent);
            level.plan = Some(planned);
            if indent == 0 && level.points > 0 {
                self.run.close(line);
            }
        } else if let Some((rest, (is_ok, number))) = point(text).ok().filter(|_| indent % 4 == 0) {
            let level = self.level(indent);
            level.points = level.points.saturating_add(1);
            self.outline.leave(indent);
            // `ok 1 - cart # time=8.01ms {` comes before its subtests, and is no test itself.
            let is_group = rest.ends_with(" {") && next.is_none_or(|next| indented(next.text).0 == indent + 4);
            let rest = if is_group { rest.trim_end_matches(['{', ' ']) } else { rest };
            self.is_vitest |= !self.escapes && rest.contains(" # time=");
            let (name, status) = described(rest, is_ok);
            let name = if name.is_empty() {
                number.unwrap_or("unnamed")
            } else {
                unescaped(name, self.escapes || self.is_vitest, arena)
            };
            let id = self.id(name, text, arena);
            if is_group {
                self.run.claim(line);
                self.outline.enter(indent, name);
                self.braced.push((fails(status).then_some((id, *line)), self.failures));
                self.subject = Subject::Nothing;
            } else {
                self.failures += usize::from(fails(status));
                self.subject = Subject::Test(self.run.record(id, status, line, None));
            }
        } else if let Some(reason) = text.strip_prefix("Bail out!") {
            self.run.claim(line);
            self.run.crash = Some(Raised { message: Some(reason.trim()), ..raised_at(line) });
        } else if indent > 0 || text.starts_with("#  ") {
            self.run.describe(self.subject, &Line { text: text.trim_start_matches('#'), ..*line });
        } else if let Some(comment) = text.strip_prefix("# ") {
            self.group = Outline::bounded(comment.trim_end());
        }
    }

    /// The id of the point on `line`. Under tape, hundreds of assertions share a name, and a comment gives their test:
    ///
    /// ```text
    /// TAP version 13
    /// # cart
    /// ok 1 should be strictly equal
    /// ```
    ///
    /// Other producers put a dash after the number, or no comment before their first point.
    fn id(&mut self, name: &'a str, line: &str, arena: &'a Bump) -> &'a str {
        if self.run.rows.is_empty() {
            let has_dash =
                line.split_once(" - ").is_some_and(|(start, _)| point(start).is_ok_and(|it| it.0.is_empty()));
            self.may_be_tape &= !self.group.is_empty() && !has_dash;
        }
        if self.may_be_tape { join([self.group, name], SEPARATOR, arena) } else { self.outline.id(name, arena) }
    }

    /// The level at this indent, which ends the subtests beneath it.
    fn level(&mut self, indent: usize) -> &mut Level {
        while let Some(ended) = self.levels.pop_if(|level| level.indent > indent) {
            self.unmet = self.unmet.saturating_add(ended.unmet());
        }
        if self.levels.last().is_none_or(|level| level.indent < indent) {
            self.levels.push(Level { indent, ..Level::default() });
        }
        let last = self.levels.len() - 1;
        &mut self.levels[last]
    }

    fn diagnostic(&mut self, line: &Line<'a>, text: &'a str, may_be_key: bool) {
        let Subject::Test(place_of_row) = self.subject else { return };
        let Some(row) = self.run.rows.get_mut(place_of_row) else { return };
        if std::mem::take(&mut self.message_follows) {
            row.raised.message = Some(text);
            row.raised.line = line.number;
            return;
        }
        let (key, said) = text.split_once(": ").filter(|_| may_be_key).unwrap_or_default();
        let said = said.trim();
        let said = ['\'', '"'].iter().find_map(|&quote| said.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(said);
        let said = if self.in_quotes { said.trim_start_matches('"') } else { said };
        match key {
            "duration_ms" => {
                row.test.duration = said.parse::<f64>().ok().filter(|ms| ms.is_finite()).map(|ms| ms / 1000.0)
            }
            // Node gives a point to each `describe`, and counts it as no test.
            "type" if said == "suite" => {
                self.run.rows.pop();
                self.subject = Subject::Nothing;
            }
            _ if !fails(row.test.status) => {}
            "error" | "message" if row.raised.message.is_none() => {
                self.message_follows = said.starts_with(['|', '>']) && said.len() <= 2;
                row.raised.message = Some(said);
                row.raised.line = line.number;
            }
            "name" => row.raised.exception = row.raised.exception.or(Some(said)),
            "at" if self.is_vitest => row.raised.location = place(said),
            "location" => row.raised.location = place(said),
            "" if text.starts_with("at ") => describe(&mut row.raised, line),
            _ if exception(text).is_some() => describe(&mut row.raised, line),
            _ => {}
        }
    }
}

/// Reads `1..4`, which a comment may follow.
fn plan(text: &str) -> Option<u32> {
    let parsed: IResult<&str, u32> = delimited(tag("1.."), u32, (space0, alt((eof, tag("#"))))).parse(text);
    parsed.ok().map(|(_, planned)| planned)
}

/// Reads `not ok 3 - rounds` up to the description.
fn point(text: &str) -> IResult<&str, (bool, Option<&str>)> {
    let gap = || alt((space1, eof));
    let is_ok = terminated(alt((value(true, tag("ok")), value(false, tag("not ok")))), gap());
    terminated((is_ok, opt(terminated(digit1, gap()))), opt(tag("- "))).parse(text)
}

/// Splits `ships # SKIP no network` into a name and the status that the directive gives.
fn described(text: &str, is_ok: bool) -> (&str, Status) {
    let plain = if is_ok { Status::Passed } else { Status::Failed };
    let directive = text.match_indices('#').find_map(|(at, _)| {
        let (name, comment) = (&text[..at], text[at + 1..].trim_start());
        let status = match comment.get(..4).filter(|_| name.is_empty() || name.ends_with(' '))? {
            word if word.eq_ignore_ascii_case("skip") => Status::Skipped,
            word if word.eq_ignore_ascii_case("todo") && is_ok => Status::Xpassed,
            word if word.eq_ignore_ascii_case("todo") => Status::Xfailed,
            _ if comment.starts_with("time=") => plain,
            _ => return None,
        };
        Some((name.trim_end(), status))
    });
    directive.unwrap_or((text, plain))
}

/// The name without its escapes. Producers that do not double backslashes may still escape a `#`.
fn unescaped<'a>(name: &'a str, doubles: bool, arena: &'a Bump) -> &'a str {
    if !name.contains('\\') {
        return name;
    }
    let parts: Vec<_> = if doubles { name.split(r"\\").collect() } else { vec![name] };
    arena.alloc_str(&parts.iter().map(|part| part.replace(r"\#", "#")).collect::<Vec<_>>().join(r"\"))
}

/// Whether the text ends in a double quote that is not escaped.
fn closes_quotes(text: &str) -> bool {
    text.ends_with('"') && !text.ends_with("\\\"")
}
