//! The kinds of line that `unittest` prints. `grammars/unittest.md` has an example of each.

use bumpalo::Bump;
use memchr::{memchr_iter, memchr3, memrchr};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{self, one_of};
use nom::combinator::{all_consuming, opt, peek, rest, value, verify};
use nom::multi::fold_many0;
use nom::number::complete::recognize_float;
use nom::sequence::{delimited, preceded, separated_pair, terminated};
use nom::{IResult, Parser};

use crate::Status;
use crate::id::join_two;

pub(super) const DOTS: &str = " ... ";
pub(super) const THICK_RULE: &str = "======================================================================";
pub(super) const THIN_RULE: &str = "----------------------------------------------------------------------";

const FIXTURES: [&str; 4] = ["setUpClass", "tearDownClass", "setUpModule", "tearDownModule"];
const LOADERS: [&str; 2] = ["unittest.loader.", "nose2.loader."];

/// What a description stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum HeaderKind {
    Test,
    /// The set-up or teardown of a class or a module, which the runner does not count.
    Fixture,
    /// The stand-in for a module that did not load, which the runner counts as a test.
    Module,
}

/// `test_total (shop.CartTests)`, or from Python 3.11 `test_total (shop.CartTests.test_total)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Description<'a> {
    pub(super) method: &'a str,
    pub(super) class: &'a str,
    /// The id, where the brackets spell it whole.
    pub(super) id: Option<&'a str>,
    pub(super) kind: HeaderKind,
    /// Whether the brackets name the method too.
    pub(super) modern: bool,
}

impl<'a> Description<'a> {
    /// A doctest's own description cannot be told from prose, so it goes by its `Doctest: name` line.
    pub(super) fn of_doctest(name: &'a str) -> Self {
        Self { method: name, class: "", id: Some(name), kind: HeaderKind::Test, modern: false }
    }

    pub(super) fn spell(&self, arena: &'a Bump) -> &'a str {
        self.id.unwrap_or_else(|| join_two(arena, self.class, ".", self.method))
    }
}

/// Reads the first description on a line, after whatever output was glued before it.
///
/// Gives that output too. This is the hot path, so it jumps between brackets rather than walk.
pub(super) fn description(line: &str) -> IResult<&str, (&str, Description<'_>)> {
    let bytes = line.as_bytes();
    for open in memchr_iter(b'(', bytes) {
        let Some(before) = line[..open].strip_suffix(' ') else { continue };
        let Some(length) = memchr3(b')', b' ', b'(', &bytes[open + 1..]) else { break };
        let (path, after) = line[open + 1..].split_at(length);
        let Some(after) = after.strip_prefix(')') else { continue };
        let word = &before[memrchr(b' ', before.as_bytes()).map_or(0, |space| space + 1)..];
        if let Some(found) = describe(word, path, word.len() == before.len()) {
            return Ok((after, (&before[..before.len() - found.method.len()], found)));
        }
    }
    Err(nom::Err::Error(nom::error::Error::new(line, nom::error::ErrorKind::Tag)))
}

/// Finds the method at the end of `word`, whose start may be output that lacked a newline.
fn describe<'a>(word: &'a str, path: &'a str, starts_line: bool) -> Option<Description<'a>> {
    if word.is_empty() || !path.starts_with(|c: char| c.is_alphanumeric() || c == '_') {
        return None;
    }
    if let Some(stand_in) = LOADERS.iter().find_map(|loader| path.strip_prefix(loader)) {
        let module = stand_in.split_once('.').map(|(_, module)| module).filter(|module| word.ends_with(module));
        let (method, modern) = (module.unwrap_or(word), module.is_some());
        return Some(Description { method, class: path, id: Some(method), kind: HeaderKind::Module, modern });
    }
    let test = |method, class, id: Option<_>| {
        Some(Description { method, class, id, kind: HeaderKind::Test, modern: id.is_some() })
    };
    let class_of = |method: &str| path.strip_suffix(method)?.strip_suffix('.').filter(|class| class.contains('.'));
    if let Some(class) = class_of(word) {
        return test(word, class, Some(path));
    }
    if !word.starts_with("test")
        && let Some(method) = FIXTURES.into_iter().find(|fixture| word.ends_with(fixture))
    {
        return Some(Description { method, class: path, id: Some(path), kind: HeaderKind::Fixture, modern: false });
    }
    let last = &path[memrchr(b'.', path.as_bytes())? + 1..];
    if last.starts_with("test")
        && word.ends_with(last)
        && let Some(class) = class_of(last)
    {
        return test(last, class, Some(path));
    }
    if word.starts_with("test") {
        return test(word, path, None);
    }
    let glued = word.match_indices("test").map(|(at, _)| &word[at..]);
    let mut glued = glued.filter(|name| name[4..].starts_with(|c: char| c == '_' || c.is_ascii_uppercase()));
    let is_name = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    // A loader may take methods with any prefix, but then only their place tells them from prose.
    let unprefixed = Some(word).filter(|_| starts_line && last.starts_with(char::is_uppercase));
    test(glued.next().or(unprefixed).filter(is_name)?, path, None)
}

/// Reads an outcome: `ok`, `FAIL`, `ERROR`, `skipped 'why'`, `expected failure`, `unexpected success`.
pub(super) fn outcome(text: &str) -> IResult<&str, Status> {
    // A reason is the `repr` of a string, or now and then of `None` or an exception.
    let reason = verify(rest, |reason: &str| reason.ends_with(['\'', '"', ')']) || reason == "None");
    all_consuming(alt((
        value(Status::Passed, tag("ok")),
        value(Status::Failed, tag("FAIL")),
        value(Status::Error, tag("ERROR")),
        value(Status::Xfailed, tag("expected failure")),
        value(Status::Xpassed, tag("unexpected success")),
        value(Status::Skipped, (tag("skipped "), peek(reason_start), reason)),
    )))
    .parse(text)
}

fn reason_start(text: &str) -> IResult<&str, &str> {
    let exception = terminated(take_while1(char::is_alphabetic), tag("("));
    alt((tag("'"), tag("\""), tag("u'"), tag("u\""), tag("None"), exception)).parse(text)
}

/// Reads an outcome that output follows on its line: `skipped 'why'cache is warm`.
///
/// `ok`, `FAIL` and `ERROR` are left out, because too much output begins so.
pub(super) fn leading_outcome(text: &str) -> IResult<&str, Status> {
    alt((
        value(Status::Xfailed, tag("expected failure")),
        value(Status::Xpassed, tag("unexpected success")),
        value(Status::Skipped, (tag("skipped "), one_of("'\""))),
    ))
    .parse(text)
}

/// Finds the outcome that ends `text`, and gives what comes before it.
pub(super) fn trailing_outcome(text: &str) -> Option<(&str, Status)> {
    let length = match text.as_bytes().last()? {
        b'k' => return text.strip_suffix("ok").map(|before| (before, Status::Passed)),
        b'L' => "FAIL".len(),
        b'R' => "ERROR".len(),
        b's' => "unexpected success".len(),
        b'e' if text.ends_with("failure") => "expected failure".len(),
        b'\'' | b'"' => {
            let quoted = |at: &usize| text[*at + "skipped ".len()..].starts_with(['\'', '"', 'u']);
            let headers = || text.match_indices("skipped ").map(|(at, _)| at).filter(quoted);
            text.len() - headers().find(|&at| at == 0 || text[..at].ends_with(DOTS)).or_else(|| headers().next())?
        }
        b'e' | b')' if text.starts_with("skipped ") => text.len(),
        _ => return None,
    };
    let (before, word) = text.split_at_checked(text.len().checked_sub(length)?)?;
    outcome(word).ok().map(|(_, status)| (before, status))
}

/// Whether Django prints this line before its first test.
pub(super) fn is_django_start(line: &str) -> bool {
    ["Testing against Django installed in ", "Creating test database for alias ", "System check identified "]
        .iter()
        .any(|start| line.starts_with(start))
}

/// Reads the word that opens a block of the report: `FAIL: `, `ERROR: ` or `UNEXPECTED SUCCESS: `.
pub(super) fn heading(line: &str) -> IResult<&str, Status> {
    alt((
        value(Status::Failed, tag("FAIL: ")),
        value(Status::Error, tag("ERROR: ")),
        value(Status::Xpassed, tag("UNEXPECTED SUCCESS: ")),
    ))
    .parse(line)
}

/// Reads the count that closes a run: `Ran 22 tests in 0.081s`.
///
/// Must match the whole line, because tests that run other tests quote it in their messages.
pub(super) fn ran_line(line: &str) -> IResult<&str, u32> {
    let count = delimited(tag("Ran "), complete::u32, (tag(" test"), opt(tag("s"))));
    all_consuming(terminated(count, (tag(" in "), recognize_float, tag("s")))).parse(line)
}

/// How many outcomes of each kind the runner counted. Each subtest and each fixture counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct FinalStatus {
    pub(super) failures: u32,
    pub(super) errors: u32,
    pub(super) skipped: u32,
    pub(super) xfailed: u32,
    pub(super) xpassed: u32,
}

impl FinalStatus {
    /// How many blocks of failures and errors the report has.
    pub(super) fn blocks(self) -> u32 {
        self.failures.saturating_add(self.errors)
    }

    /// How many outcomes may be a subtest's or a fixture's rather than a test's.
    pub(super) fn others(self) -> u32 {
        self.blocks().saturating_add(self.skipped)
    }

    /// The counts that the report does not always list the tests for.
    pub(super) fn unlisted(self) -> [(Status, u32); 3] {
        [(Status::Xpassed, self.xpassed), (Status::Xfailed, self.xfailed), (Status::Skipped, self.skipped)]
    }
}

/// Reads the last line of a run: `OK`, or `FAILED (failures=2, skipped=1)`.
pub(super) fn final_status_line(line: &str) -> IResult<&str, FinalStatus> {
    let name = take_while1(|c: char| c.is_ascii_alphabetic() || c == ' ' || c == '_');
    let count = terminated(separated_pair(name, tag("="), complete::u32), opt(tag(", ")));
    let counts = fold_many0(count, FinalStatus::default, |final_status, (name, count)| match name {
        "failures" => FinalStatus { failures: count, ..final_status },
        "errors" => FinalStatus { errors: count, ..final_status },
        "skipped" | "SKIP" => FinalStatus { skipped: count, ..final_status },
        "expected failures" => FinalStatus { xfailed: count, ..final_status },
        "unexpected successes" => FinalStatus { xpassed: count, ..final_status },
        _ => final_status,
    });
    let word = alt((tag("OK"), tag("FAILED"), tag("NO TESTS RAN")));
    all_consuming(preceded(word, opt(delimited(tag(" ("), counts, tag(")")))))
        .map(Option::unwrap_or_default)
        .parse(line)
}

/// Reads the outcomes that a run without `-v` shows: `..F.sEx`.
pub(super) fn dots(line: &str) -> IResult<&str, &str> {
    take_while1(|c| matches!(c, '.' | 'F' | 'E' | 's' | 'x' | 'u')).parse(line)
}

/// `test_total (shop.tests.CartTests)`, alone or before ` ... `.
pub(super) fn is_test_name(line: &str) -> bool {
    let is_dotted = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let Some((method, rest)) = line.strip_prefix("test").and_then(|rest| rest.split_once(' ')) else { return false };
    let class = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    class.is_some_and(|(class, rest)| {
        is_dotted(method) && class.contains('.') && is_dotted(class) && (rest.is_empty() || rest.starts_with(" ..."))
    })
}
