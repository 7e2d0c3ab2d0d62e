//! Reads one run with a grammar's rules.

use bumpalo::Bump;
use foldhash::HashMap;
use regex::{Captures, Regex};

use super::file::Repeated;
use super::rules::{Rules, has_group};
use crate::count::Count;
use crate::id::Outline;
use crate::lines::Line;
use crate::run::{Run, Subject, fails, raised_at};
use crate::runner::Input;
use crate::{Raised, Status};

pub(super) fn read<'a>(rules: &Rules, input: Input<'a, '_>) -> Run<'a> {
    let mut machine = Machine {
        rules,
        arena: input.arena,
        run: input.new_run(),
        outline: Outline::default(),
        failed: HashMap::default(),
        rows: HashMap::default(),
        begun: None,
        loose: Raised::default(),
        loose_is_early: false,
        subject: Subject::Nothing,
        in_failure_text: false,
        message_follows: false,
        names_every_test: false,
    };
    let bare = |line: &Line<'a>| Line { text: rules.bare(line.text), ..*line };
    // The file that a run belongs to, and the errors that stopped a build, come before its start.
    for line in input.before.iter().map(bare) {
        if !machine.scope(&line) {
            machine.detail(&line);
        }
    }
    machine.message_follows = false;
    if rules.scope.iter().any(|rule| has_group(rule, "indent")) {
        // Suites are part of the report, so any that seemed to come before it were other output.
        machine.outline = Outline::default();
    }
    machine.read(input.lines.iter().map(bare).filter(|line| !line.text.is_empty()));
    machine.run
}

struct Machine<'a, 'r> {
    rules: &'r Rules,
    arena: &'a Bump,
    run: Run<'a>,
    outline: Outline<'a>,
    /// The first row that failed, by id and by bare name.
    failed: HashMap<&'a str, usize>,
    /// The row of each id and `key`, if a test may have several results.
    rows: HashMap<(&'a str, Option<&'a str>), usize>,
    /// The test that was announced and has no result yet, and its line.
    begun: Option<(&'a str, u32)>,
    /// Details that came before the line that says what they are about.
    loose: Raised<'a>,
    /// A `[[detail]]` with `before` gave the last detail, so the next result takes the loose ones.
    loose_is_early: bool,
    subject: Subject,
    /// After a `[[failure]]` heading, a line that looks like a result is a quotation.
    in_failure_text: bool,
    message_follows: bool,
    /// A result line was read, so the report is not terse.
    names_every_test: bool,
}

impl<'a> Machine<'a, '_> {
    fn read(&mut self, mut lines: impl Iterator<Item = Line<'a>>) {
        let mut quoted_runs = 0_usize;
        while let Some(line) = lines.next() {
            if let Some(start) = self.rules.start.as_ref().and_then(|start| start.captures(line.text)) {
                if self.in_failure_text && !self.rules.collection.iter().any(|rule| rule.is_match(line.text)) {
                    quoted_runs += 1;
                } else if !self.run.rows.is_empty() || self.begun.is_some() {
                    return;
                }
                self.run.claim(&line);
                self.run.version = self.run.version.or(group(&start, "version"));
            }
            if quoted_runs > 0 {
                quoted_runs -= usize::from(first_match(&self.rules.count, line.text).is_some());
            } else if self.count(&line) {
                // A count may take several lines.
                while lines.next().is_some_and(|line| self.count(&line)) {}
                return;
            } else if self.heading(&line) || !self.in_failure_text && (self.result(&line) || self.begin(&line)) {
                self.message_follows = false;
            } else if self.in_failure_text {
                if !self.detail(&line) && !self.trailer(&line) {
                    self.note_quotation(&line);
                }
            } else if !self.detail(&line) {
                self.scope(&line);
            }
        }
        if self.rules.count.is_empty() {
            // Nothing could show that such a run was cut short.
            self.run.closed = self.run.span().map(|(_, last)| last);
        }
    }

    fn count(&mut self, line: &Line<'a>) -> bool {
        let Some((rule, found)) = first_match(&self.rules.count, line.text) else { return false };
        let count = &mut self.run.count;
        let figures = [
            (&mut count.passed, &["passed"][..]),
            (&mut count.failed, &["failed", "errors"]),
            (&mut count.skipped, &["skipped", "pending"]),
            (&mut count.xfailed, &["xfailed"]),
            (&mut count.xpassed, &["xpassed"]),
            (&mut count.total, &["total"]),
        ];
        for (figure, names) in figures {
            // Runners leave out the figures that are zero.
            for name in names.iter().filter(|name| has_group(rule, name)) {
                Count::add(figure, group(&found, name).map_or(0, |digits| digits.parse().unwrap_or(u32::MAX)));
            }
        }
        self.run.close(line);
        true
    }

    fn heading(&mut self, line: &Line<'a>) -> bool {
        if let Some((_, found)) = first_match(&self.rules.failure, line.text) {
            self.run.claim(line);
            let name = group(&found, "name");
            self.subject = name.map_or(Subject::Nothing, |name| self.failed_test(name, line));
            self.in_failure_text = true;
            self.loose = Raised::default();
            let why = match (name, self.subject) {
                (None, _) => "a `[[failure]]` heading that names no test",
                (_, Subject::Nothing) => "a `[[failure]]` heading, but no test of this name failed",
                _ => "a `[[failure]]` heading, so the details below are about this test",
            };
            self.note(line, why);
        } else if let Some((_, found)) = first_match(&self.rules.collection, line.text) {
            self.subject = Subject::Other(self.run.did_not_load(group(&found, "name").unwrap_or_default(), line));
            self.hand_over_loose_details();
            self.note(line, "a `[[collection]]` line");
        } else {
            return false;
        }
        true
    }

    /// Gives the details above a name to that test. Several names in a row share them:
    ///
    /// ```text
    /// [FAIL]
    /// AssertionError: no till
    /// shop.CartTests.test_adds
    /// shop.CartTests.test_rounds
    /// ```
    fn trailer(&mut self, line: &Line<'a>) -> bool {
        let Some((_, found)) = first_match(&self.rules.trailer, line.text) else { return false };
        let subject = group(&found, "name").map_or(Subject::Nothing, |name| self.failed_test(name, line));
        let loose = self.loose;
        let Some(raised) = self.run.raised(subject) else {
            self.note(line, "a `[[trailer]]`, but no test of this name failed");
            return true;
        };
        if raised.exception.or(raised.message).is_none() && loose != Raised::default() {
            *raised = loose;
        }
        self.run.claim(line);
        self.note(line, "a `[[trailer]]`, so the details above are about this test");
        true
    }

    fn note(&mut self, line: &Line<'a>, why: &'static str) {
        self.run.note(line.number..=line.number, why);
    }

    fn note_quotation(&mut self, line: &Line<'a>) {
        if self.run.is_traced() && self.rules.result.iter().any(|(rule, _)| rule.is_match(line.text)) {
            self.note(line, "like a result, but it comes after a `[[failure]]` heading");
        }
    }

    fn id(&self, name: &'a str) -> &'a str {
        self.outline.id_with(&self.rules.separator, name, self.arena)
    }

    /// The failed test of this name. A terse report names it nowhere else, and then it gets its row here.
    fn failed_test(&mut self, name: &'a str, line: &Line<'a>) -> Subject {
        if let Some(&row) = self.failed.get(name) {
            return Subject::Test(row);
        }
        if self.names_every_test {
            // This heading is something that a test printed.
            return Subject::Nothing;
        }
        let row = self.run.record(self.id(name), Status::Failed, line, None);
        self.note_failure(name, row);
        Subject::Test(row)
    }

    fn note_failure(&mut self, name: &'a str, row: usize) {
        self.failed.entry(name).or_insert(row);
        self.failed.entry(self.run.rows[row].test.id).or_insert(row);
    }

    fn result(&mut self, line: &Line<'a>) -> bool {
        let read = self.rules.result.iter().find_map(|(rule, fixed)| {
            let found = captures(rule, line.text)?;
            let status = fixed.or_else(|| self.rules.words.get(group(&found, "status")?).copied())?;
            let name = group(&found, "name").or(self.begun.map(|(name, _)| name))?;
            Some((found, status, name))
        });
        let Some((found, status, name)) = read else { return false };
        if let Some(indent) = found.name("indent") {
            self.outline.leave(indent.len());
        }
        let number = |name| group(&found, name)?.parse::<f64>().ok();
        let seconds = number("seconds").or(number("millis").map(|millis| millis / 1000.0));
        let Some(row) = self.record((self.id(name), group(&found, "key")), status, line, seconds) else {
            self.subject = Subject::Nothing;
            return true;
        };
        self.subject = Subject::Test(row);
        self.names_every_test = true;
        if let Some((_, first_line)) = self.begun.take_if(|(begun, _)| *begun == name) {
            self.run.rows[row].test.first_line = first_line;
            self.hand_over_loose_details();
        }
        if std::mem::take(&mut self.loose_is_early) {
            self.hand_over_loose_details();
        }
        if fails(status) {
            self.note_failure(name, row);
            let raised = &mut self.run.rows[row].raised;
            raised.message = raised.message.or(group(&found, "message"));
        }
        true
    }

    /// The row that takes this result. None if an earlier failure of its test stands.
    fn record(
        &mut self,
        test: (&'a str, Option<&'a str>),
        status: Status,
        line: &Line<'a>,
        seconds: Option<f64>,
    ) -> Option<usize> {
        let Some(&row) = self.rows.get(&test) else {
            let row = self.run.record(test.0, status, line, seconds);
            self.rows.extend((self.rules.repeated != Repeated::Another).then_some((test, row)));
            return Some(row);
        };
        self.run.claim(line);
        if !fails(self.run.rows[row].test.status) {
            self.run.record(test.0, status, line, seconds);
            self.run.rows.swap_remove(row);
        } else if self.rules.repeated == Repeated::Last {
            self.run.retry(row, status, line, seconds);
        } else {
            self.run.note(line.number..=line.number, "this test has already failed");
            return None;
        }
        Some(row)
    }

    fn begin(&mut self, line: &Line<'a>) -> bool {
        let Some((_, found)) = first_match(&self.rules.begin, line.text) else { return false };
        self.run.claim(line);
        self.begun = group(&found, "name").map(|name| (name, line.number));
        self.subject = Subject::Nothing;
        self.loose = Raised::default();
        true
    }

    fn scope(&mut self, line: &Line<'a>) -> bool {
        let Some((_, found)) = first_match(&self.rules.scope, line.text) else { return false };
        let indent = found.name("indent").map_or(0, |indent| indent.len());
        self.outline.enter(indent, group(&found, "name").unwrap_or_default());
        self.note(line, "a `[[scope]]`, which is part of the ids below");
        true
    }

    /// Keeps the first exception and message, and the first location that comes with or after them.
    fn detail(&mut self, line: &Line<'a>) -> bool {
        if std::mem::take(&mut self.message_follows) {
            self.note(line, "the message that the `[[detail]]` above left empty");
            self.described().message = Some(line.text.trim_start());
            return true;
        }
        let matched = self.rules.detail.iter().find_map(|(rule, before)| Some((captures(rule, line.text)?, *before)));
        let Some((found, is_early)) = matched else { return false };
        self.loose_is_early = is_early;
        self.note(line, "a `[[detail]]` of a failure");
        let raised = self.described();
        let says_what = found.name("exception").or(found.name("message")).is_some();
        let is_known = raised.exception.or(raised.message).is_some();
        if says_what && !is_known {
            *raised = raised_at(line);
            raised.exception = group(&found, "exception");
            raised.message = group(&found, "message");
        }
        let lacks_message = says_what && !is_known && found.name("message").is_some() && raised.message.is_none();
        if says_what || is_known {
            raised.location = raised.location.or(group(&found, "location"));
        }
        self.message_follows = lacks_message;
        true
    }

    /// The failure that the detail being read is about.
    fn described(&mut self) -> &mut Raised<'a> {
        self.run.raised(self.subject).filter(|_| !self.loose_is_early).unwrap_or(&mut self.loose)
    }

    fn hand_over_loose_details(&mut self) {
        let loose = std::mem::take(&mut self.loose);
        if let Some(raised) = self.run.raised(self.subject).filter(|_| loose != Raised::default()) {
            *raised = loose;
        }
    }
}

/// Most lines match nothing, and finding that out needs no room for groups.
fn captures<'a>(rule: &Regex, line: &'a str) -> Option<Captures<'a>> {
    rule.is_match(line).then(|| rule.captures(line))?
}

fn first_match<'a, 'r>(rules: &'r [Regex], line: &'a str) -> Option<(&'r Regex, Captures<'a>)> {
    rules.iter().find_map(|rule| Some((rule, captures(rule, line)?)))
}

/// The text of a group, unless it is blank.
fn group<'a>(found: &Captures<'a>, name: &str) -> Option<&'a str> {
    found.name(name).map(|text| text.as_str().trim()).filter(|text| !text.is_empty())
}
