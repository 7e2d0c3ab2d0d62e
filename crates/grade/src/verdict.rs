//! The verdict on an attempt: what its log shows, set against what its harness and the official grader say.

use std::cell::{LazyCell, OnceCell};

use bumpalo::Bump;
use testsift_parse::{Log, Reading, Stretch};

use crate::cause::Explanation;
use crate::check::check_names;
use crate::decision::{Others, Shown, decide};
use crate::disagreement::disagreement;
use crate::outcome::{ListScore, outcome, outcome_without_lists};
use crate::published::{LazyStatuses, Statuses, why_published_differs};
use crate::shown::Showing;
use crate::swebench::{EvalType, OfficialResults, Parser, Rejection, ReportList, past_invalid_bytes};
use crate::{Blame, Cause, Check, DecidedBy, Group, Listed, Mishap, Outcome, Record, Task};

/// The grade of one attempt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict<'a> {
    /// Whether it passed. None if nobody can tell.
    pub resolved: Option<bool>,
    /// Who says so.
    pub decided_by: Option<DecidedBy>,
    /// What swebench 5.0.2 says. None for a parser that is not reproduced, or a log that was not kept.
    pub swebench_resolved: Option<bool>,
    /// The official `patch_successfully_applied`: whether that grader accepted the log at all.
    pub swebench_applied: Option<bool>,
    /// Why `resolved` is not `swebench_resolved`, if it is not.
    pub disagreement: Option<String>,
    /// Why `resolved` is not what the harness published, if it is not.
    pub published_disagreement: Option<String>,
    /// The class in the SWE-bench paper. None if what became of the tests is unknown.
    pub outcome: Option<Outcome>,
    /// Why it is not resolved.
    pub cause: Option<Cause>,
    /// Whose fault that is, going by this attempt alone.
    pub blame: Option<Blame>,
    /// The line that shows the cause, from 1.
    pub line: Option<u32>,
    /// The text of that line.
    pub evidence: Option<&'a str>,
    /// What speaks against its passes, as a clause for the user.
    pub contradiction: Option<&'a str>,
    /// How many FAIL_TO_PASS names are ok. Where every test has to pass, each stands for one.
    pub f2p_passed: u32,
    /// How many FAIL_TO_PASS names there are.
    pub f2p_total: u32,
    /// How many PASS_TO_PASS names are ok.
    pub p2p_passed: u32,
    /// How many PASS_TO_PASS names there are.
    pub p2p_total: u32,
    /// One check for each of [`Task::names`], in the same order. There are none if nothing that was kept names a test.
    pub checks: Vec<Check<'a>>,
    /// The places in [`Reading::tests`] of the tests that no name stands for.
    pub unlisted: Vec<usize>,
}

/// Which tests have to pass.
#[derive(Debug, Clone, Copy)]
pub enum Required<'t> {
    /// Those in this task's lists.
    Listed(&'t Task),
    /// All that ran, named or only counted, in a harness that has no lists. Each stands where a FAIL_TO_PASS name would.
    All,
    /// Those in lists that are not at hand. With the task's official parser, it can still be seen whether that rejects the log.
    Unknown(Option<Parser>),
}

/// What the tests printed.
#[derive(Debug, Clone, Copy)]
pub enum Output<'r, 'a> {
    /// A log and its reading. For an attempt that left no test output, this may be its `run_instance.log`.
    Read(&'a Log<'a>, &'r Reading<'a>),
    /// There is a log, and it is no text.
    Unreadable,
    /// There is no log.
    Absent,
}

/// Which of an attempt's files shows a failure where another shows a pass. That one is the file that was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conflict {
    /// The console does. It cannot be left over from before, as the report can.
    ConsoleFails,
    /// A report file does.
    ReportFails,
}

/// All that bears on an attempt's verdict.
pub struct Case<'r, 'a> {
    /// Which tests have to pass.
    pub required: Required<'r>,
    /// What they printed.
    pub output: Output<'r, 'a>,
    /// Whether another of its files tells otherwise.
    pub conflict: Option<Conflict>,
    /// Whether its patch is known to be empty.
    pub empty_patch: bool,
    /// What its harness's own files say.
    pub record: Record<'r>,
}

/// Grades the `reading` of `log`, which is none if it could not be read, where nothing else is known of the attempt.
pub fn grade<'a>(task: &Task, log: Option<&'a Log<'a>>, reading: &Reading<'a>) -> Verdict<'a> {
    Case::new(Required::Listed(task), log.map_or(Output::Unreadable, |log| Output::Read(log, reading))).verdict()
}

impl<'r, 'a> Case<'r, 'a> {
    /// An attempt of which nothing else is known.
    pub fn new(required: Required<'r>, output: Output<'r, 'a>) -> Self {
        Self { required, output, conflict: None, empty_patch: false, record: Record::default() }
    }

    /// Grades the attempt.
    pub fn verdict(&self) -> Verdict<'a> {
        self.verdict_sharing(&SharedOfficial::new(&Bump::new()))
    }

    /// The same for one of several runs in a log, which all have one task and one official reading.
    pub fn verdict_sharing<'t>(&self, shared: &SharedOfficial<'t>) -> Verdict<'a>
    where
        'a: 't,
    {
        let (record, names) = (&self.record, self.names());
        let read_statuses = || record.statuses?().filter(|statuses| !statuses.passed.is_empty());
        let statuses: LazyStatuses<'_> = LazyCell::new(&read_statuses);
        let is_log_lost = matches!(self.output, Output::Absent)
            && (record.was_evaluated || record.resolved == Some(true) || statuses.is_some());
        // With no log the official grader says "unresolved". That stands only where the harness said no more than that.
        let official = shared.reading.get_or_init(|| self.official(shared.arena)).as_ref();
        let official = official.filter(|_| !is_log_lost || record.resolved == Some(false) && statuses.is_none());
        let accepted = official.and_then(|official| official.as_ref().ok());
        let results = accepted.map(|(results, _)| results);

        let (mut checks, unlisted) = match (self.required, self.output) {
            (Required::Listed(task), Output::Read(_, reading)) => check_names(task, reading, results),
            (_, Output::Absent) if let Some(statuses) = &*statuses => (statuses.checks(names), Vec::new()),
            _ if is_log_lost => (Vec::new(), Vec::new()),
            _ => (vec![Check::not_run(None); names.len()], Vec::new()),
        };
        let showing = match self.output {
            Output::Read(log, reading) => self.showing(log.stretch(reading), reading, &mut checks, &unlisted, results),
            Output::Unreadable => self.showing_without_log(Cause::UnreadableLog, &checks),
            Output::Absent if is_log_lost => self.showing_without_log(Cause::LogNotKept, &checks),
            Output::Absent => self.showing_without_log(Cause::NoLog, &checks),
        };

        // Another harness's log lacks the markers that swebench needs, so its parser only helps to match names.
        let official = official.filter(|_| !record.has_own_rule);
        for (listed, check) in names.iter().zip(&mut checks).filter(|_| official.is_some()) {
            let list = accepted.map(|(results, eval_type)| results.list_of(listed, *eval_type));
            check.swebench_ok = Some(list == Some(ReportList::Success));
            check.swebench_failed = list == Some(ReportList::Failure);
        }
        let swebench_applied = official.map(Result::is_ok);
        let swebench_resolved =
            swebench_applied.map(|applied| applied && !checks.iter().any(|check| check.swebench_failed));

        let misread = |statuses: &Statuses| statuses.why_it_fails(names, &checks).is_some();
        let others = Others {
            published: record.resolved,
            asks_no_more: &|| !names.is_empty() && (!record.has_own_rule || statuses.as_ref().is_some_and(misread)),
            official: swebench_resolved.filter(|_| self.task().is_none() || self.can_be_decided()),
        };
        let (resolved, decided_by) = decide(showing.shown, &others).unzip();

        let explanation = (resolved != Some(true)).then(|| self.explanation(&showing));
        let (cause, line) = (explanation.map(|it| it.cause), explanation.and_then(|it| it.line));
        let (f2p, p2p) =
            checks.split_at(names.partition_point(|listed| listed.group == Group::FailToPass).min(checks.len()));
        let to_fix = match (self.required, self.output) {
            (Required::All, Output::Read(log, reading)) => ListScore::without_lists(log.stretch(reading), reading),
            _ => None,
        };
        let to_fix = to_fix.unwrap_or_else(|| ListScore::of(f2p));
        let mut verdict = Verdict {
            resolved,
            decided_by,
            swebench_resolved,
            swebench_applied,
            disagreement: None,
            published_disagreement: None,
            outcome: match (cause, self.output) {
                (None, _) => Some(Outcome::Resolved),
                (Some(cause), _) if !cause.tells_of_the_tests() => None,
                (Some(cause), Output::Read(log, reading)) if matches!(self.required, Required::All) => {
                    Some(outcome_without_lists(cause, log.stretch(reading), reading))
                }
                (Some(cause), _) => Some(outcome(cause, f2p, p2p)),
            },
            cause,
            blame: explanation.map(|it| it.blame),
            line,
            evidence: line.and_then(|line| self.line_text(line)),
            contradiction: showing.contradiction,
            f2p_passed: to_fix.passed,
            f2p_total: to_fix.total,
            p2p_passed: ListScore::of(p2p).passed,
            p2p_total: ListScore::of(p2p).total,
            checks,
            unlisted,
        };
        verdict.published_disagreement = why_published_differs(record, &statuses, names, &verdict);
        let differing = official.filter(|_| swebench_resolved != resolved);
        verdict.disagreement = differing.map(|official| disagreement(names, official, self.reading(), &verdict));
        verdict
    }

    pub(crate) fn task(&self) -> Option<&'r Task> {
        if let Required::Listed(task) = self.required { Some(task) } else { None }
    }

    pub(crate) fn names(&self) -> &'r [Listed] {
        self.task().map_or(&[], Task::names)
    }

    /// The harness's own lines may lie outside a run's stretch.
    fn line_text(&self, line: u32) -> Option<&'a str> {
        let Output::Read(log, reading) = self.output else { return None };
        log.stretch(reading).line(line).or_else(|| Stretch::whole(log.text()).line(line))
    }

    fn reading(&self) -> Option<&'r Reading<'a>> {
        if let Output::Read(_, reading) = self.output { Some(reading) } else { None }
    }

    /// Without a FAIL_TO_PASS name, doing nothing would resolve the task.
    pub(crate) fn can_be_decided(&self) -> bool {
        self.names().first().is_some_and(|listed| listed.group == Group::FailToPass)
    }

    /// Why an attempt that is not resolved is not.
    fn explanation(&self, showing: &Showing<'_>) -> Explanation {
        let explanation = showing.explanation.unwrap_or(Explanation::unexplained(Cause::FailedByHarness, None));
        match self.record.mishap {
            Some(Mishap::AgentCutOff) if showing.shown != Shown::Neither => {
                Explanation { blame: Blame::Environment, ..explanation }
            }
            _ => explanation,
        }
    }

    /// What the official grader reads, if the task's parser is reproduced.
    fn official<'t>(&self, arena: &'t Bump) -> Option<OfficialReading<'t>>
    where
        'a: 't,
    {
        let read = |parser: Parser| {
            let Output::Read(log, reading) = self.output else { return Err(Rejection::NoTestOutput) };
            if reading.harness.is_own_log {
                return Err(Rejection::NoTestOutput);
            }
            let text = log.as_utf8().or_else(|| past_invalid_bytes(log.as_bytes(), arena)).ok_or(Rejection::NotUtf8)?;
            let results = OfficialResults::of_log(parser, text, arena, reading.tests.len() + reading.failures.len())?;
            Ok((results, self.task().map_or(Ok(EvalType::PassAndFail), EvalType::of)?))
        };
        match self.required {
            Required::Listed(task) => task.parser().map(read),
            Required::Unknown(parser) => parser.map(read).filter(Result::is_err),
            Required::All => None,
        }
    }
}

/// What the official grader read from a log and how it counts, or why it gave up.
pub(crate) type OfficialReading<'t> = Result<(OfficialResults<'t>, EvalType), Rejection>;

/// What the official grader reads in a log. It knows nothing of repeated runs, so it reads the log once for them all.
#[derive(Debug)]
pub struct SharedOfficial<'t> {
    arena: &'t Bump,
    reading: OnceCell<Option<OfficialReading<'t>>>,
}

impl<'t> SharedOfficial<'t> {
    /// One that has read nothing yet, and will keep what it reads in `arena`.
    pub fn new(arena: &'t Bump) -> Self {
        Self { arena, reading: OnceCell::new() }
    }
}
