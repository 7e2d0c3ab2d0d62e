//! Reads one session, and reconciles it with its closing count.

use std::ops::Range;

use super::frame::{self, ClosingCount, Rule};
use super::layout::Session;
use super::order::Order;
use super::outcome::{self, Category, Totals};
use super::progress::{self, Progress};
use super::rows::SessionRows;
use super::separators::{Separator, between};
use super::summary::{self, Summary};
use super::{crash, doubts, node_id, report, sugar};
use crate::id::join_two;
use crate::run::Run;
use crate::runner::Input;
use crate::{FailureKind, Status};

/// Reads `session`, and adds the bytes that held its results to `results`.
pub(super) fn read<'a>(session: &Session<'a>, input: Input<'a, '_>, results: &mut Vec<Range<usize>>) -> Run<'a> {
    let progress = if session.header.sugar { sugar::progress(session, input.arena) } else { progress::read(session) };
    let closed = own_closing(session, &progress);
    let closing = closed.as_ref().map(|(_, closing)| closing);
    let last = closed.map_or(session.separators.len(), |(index, _)| index);
    let first = session.separators[..last]
        .iter()
        .rposition(|separator| matches!(separator.rule, Rule::Closing(_)))
        .map_or(0, |fake| fake + 1);
    let mut summary =
        summary::read(session, early_summary(session, &progress).unwrap_or(first..last), &progress, closing);
    if session.header.sugar {
        sugar::fold_phases(session, &mut summary, closing, input.arena);
    }
    results.push(summary.span.clone());
    if !progress.outcomes.is_empty()
        && progress.outcomes.len() + 2 > progress.end.line.saturating_sub(session.start.line) as usize / 2 * 2
    {
        // Nearly every line is a result, so none of them is an echo.
        results.push(session.start.offset..progress.end.offset);
    }

    let mut rows = rows(session, &progress, &summary, closing, input);
    report::read(session, &progress, closing, &mut rows);
    durations(session, first..last, &mut rows);

    if let Some((index, closing)) = closed {
        let mut shown = read_totals(session, &progress, &summary, &rows, &closing);
        // A closing line that has fewer failures than the dots showed is not pytest's.
        if progress.dots.reliable && progress.dots.totals[Category::Failed] > closing.totals[Category::Failed] {
            shown[Category::Failed] = progress.dots.totals[Category::Failed];
        }
        if session.header.sugar {
            sugar::recount(&mut shown, &closing, &rows);
        }
        doubts::unnamed_errors(session, &closing, session.separators[index].at.line, &mut rows);
        rows.run.count = closing.totals.into();
        rows.run.shown = Some(shown.into());
        rows.run.closed = Some(session.separators[index].at.line);
        rows.run.named_failures = Some(rows.named[Category::Failed].saturating_add(rows.named[Category::Error]));
        rows.run.stopped_early = !ran_to_the_end(session, index, &closing, &progress, &summary);
        rows.run.is_guessed = !session.announced && index == 0 && !shows_dots(session, &progress, &closing);
        rows.run.hides_passes = closing.totals[Category::Passed] > 0 && rows.named[Category::Passed] == 0;
    }
    let has_unlisted_passes = rows.named[Category::Passed] > 0 && summary.totals[Category::Passed] == 0;
    let mut run = rows.finish();
    (run.python_version, run.version) = session.header.versions.unzip();
    run.says_it_retries = header_text(session).contains("run-last-failure: rerun ");
    // `-rA` came with pytest 5.
    run.flag = session.header.major().filter(|&major| major < 5).and(Some("-v"));
    if !run.is_complete() {
        run.crash = crash::read(session, input.arena);
    }
    doubts::state(session, &progress, has_unlisted_passes, &mut run);
    if let Some(label) = summary.label {
        // Two packages may have a test of the same path and name.
        run.rename(|id| join_two(input.arena, label, "", id));
    }
    run.claim_lines(session.first_line, session.last_line());
    if input.is_traced {
        annotate(session, &progress, &mut run);
    }
    run
}

/// Early pytest 3 prints its summary before the tracebacks, so one among those is a test's output.
fn early_summary(session: &Session<'_>, progress: &Progress<'_>) -> Option<Range<usize>> {
    let index = session.separators.partition_point(|separator| separator.at.offset < progress.end.offset);
    let [first, second, ..] = &session.separators[index..] else { return None };
    let is_early = first.rule == Rule::Summary && matches!(second.rule, Rule::Errors | Rule::Failures);
    // With no header to give the version, `in 0.21 seconds` shows one before 5.1.
    let says_seconds = |count: &Separator| session.text[count.at.offset..count.after.offset].contains(" seconds");
    let is_old = || {
        session.header.major().map_or_else(|| session.separators.last().is_some_and(says_seconds), |major| major == 3)
    };
    (is_early && is_old()).then_some(index..index + 1)
}

/// Says why the lines of a session that give no row do not.
fn annotate(session: &Session<'_>, progress: &Progress<'_>, run: &mut Run<'_>) {
    if session.announced {
        run.note(session.first_line..=session.start.line.saturating_sub(1), "the header of a pytest session");
    }
    for (index, separator) in session.separators.iter().enumerate() {
        let last = session.separators.get(index + 1).map_or(session.last_line(), |next| next.at.line.saturating_sub(1));
        let (last, why) = match separator.rule {
            _ if run.closed == Some(separator.at.line) => continue,
            Rule::Closing(_) => (separator.at.line, "looks like a closing count, but the session's own is another"),
            _ if separator.at.offset < progress.end.offset => {
                (separator.at.line, "printed by a test that was still running")
            }
            Rule::Errors | Rule::Failures => (last, "in the tracebacks"),
            Rule::Summary | Rule::Reruns => (last, "in the short summary, which outranks the progress"),
            Rule::Start | Rule::Durations | Rule::Aside => (last, "in a section that holds no result"),
        };
        run.note(separator.at.line..=last, why);
    }
    let shown =
        between(session.text, session.start, progress.end.offset).filter(|_| progress.dots.totals.outcomes() > 0);
    for line in shown.filter(|line| outcome::dots_line(line.text).is_some()) {
        run.note(line.number..=line.number, "outcomes without names, which count only towards the tally");
    }
    for outcome in &progress.outcomes {
        run.note(outcome.line..=outcome.line, "a status in the progress");
    }
    for nested in &session.nested {
        run.note(nested.start.line..=nested.end.line.saturating_sub(1), "in a session that a test started");
    }
}

/// The closing line is the last, unless code that ran at exit added one which the progress contradicts:
///
/// ```text
/// tests/test_cart.py .F   [100%]
/// === 1 failed, 1 passed in 0.02s ===
/// === 2 passed in 0.02s ===
/// ```
fn own_closing(session: &Session<'_>, progress: &Progress<'_>) -> Option<(usize, ClosingCount)> {
    let mut closings =
        session.separators.iter().enumerate().rev().filter_map(|(index, separator)| match separator.rule {
            Rule::Closing(closing) if session.closed => Some((index, closing)),
            _ => None,
        });
    let last = closings.next()?;
    let mut shown = if progress.dots.reliable { progress.dots.totals } else { Totals::default() };
    progress.outcomes.iter().for_each(|outcome| shown.add(outcome.verdict.word, 1));
    let agrees = |(index, closing): &(usize, ClosingCount)| {
        session.separators[*index].at.offset >= progress.end.offset
            && [Category::Passed, Category::Failed].into_iter().all(|word| shown[word] == closing.totals[word])
    };
    Some(if shown.outcomes() == 0 || agrees(&last) { last } else { closings.find(agrees).unwrap_or(last) })
}

fn rows<'a>(
    session: &Session<'a>,
    progress: &Progress<'a>,
    summary: &Summary<'a>,
    closing: Option<&ClosingCount>,
    input: Input<'a, '_>,
) -> SessionRows<'a> {
    let has_instances = session.header.major().is_none_or(|major| major < 4)
        && [session.start.offset..progress.end.offset, summary.span.clone()]
            .into_iter()
            .any(|part| session.text.get(part).is_some_and(node_id::has_instance));
    let mut rows = SessionRows::new(input.new_run(), input.arena, has_instances);
    rows.run.reserve(summary.outcomes.len().max(progress.outcomes.len()));
    // A summary that was cut or altered leaves the progress lines as the better witness.
    let mut shown = Totals::default();
    progress.outcomes.iter().for_each(|outcome| shown.add(outcome.verdict.word, 1));
    let has_names =
        |word| word != Category::Skipped || summary.outcomes.iter().any(|outcome| outcome.verdict.word == word);
    let is_listed = Category::ALL.map(|word| {
        let is_whole = closing.is_some_and(|closing| closing.totals[word] == summary.totals[word]);
        (is_whole || summary.totals[word] >= shown[word]) && summary.totals[word] > 0 && has_names(word)
    });
    let mut collections = session.header.collected.map_or(0, |collected| collected.errors);
    let mut order = Order::new(progress, summary);
    for outcome in &summary.outcomes {
        let word = outcome.verdict.word;
        if word == Category::Error && (collections > 0 || node_id::name_start(outcome.id).is_none()) {
            collections = collections.saturating_sub(1);
            rows.add_collection(outcome);
        } else if is_listed[word as usize] {
            rows.add(outcome, order.of_listed(outcome));
        }
    }
    let has_passes = is_listed[Category::Passed as usize];
    for (index, outcome) in
        progress.outcomes.iter().enumerate().filter(|(_, outcome)| !is_listed[outcome.verdict.word as usize])
    {
        let word = outcome.verdict.word;
        let is_uncounted = word != Category::Rerun
            && !outcome.verdict.of_subtest
            && closing.is_some_and(|closing| closing.totals[word] == 0);
        let is_overruled = has_passes
            && word == Category::Skipped
            && rows.run.test(outcome.id).is_some_and(|test| test.status == Status::Passed);
        if !(is_overruled || is_uncounted && summary.totals.outcomes() > 0 && rows.run.test(outcome.id).is_some()) {
            rows.add(outcome, order.of_shown(index));
        }
    }
    rows
}

fn durations<'a>(session: &Session<'a>, mut separators: Range<usize>, rows: &mut SessionRows<'a>) {
    let Some(index) = separators.rfind(|&index| session.separators[index].rule == Rule::Durations) else { return };
    for line in between(session.text, session.separators[index].after, session.section_end(index)) {
        if let Ok((_, (seconds, id))) = frame::duration(line.text)
            && let Some(test) = rows.run.test(node_id::without_instance(id, rows.arena))
        {
            test.duration = Some(test.duration.unwrap_or(0.0) + seconds);
        }
    }
}

/// What the log shows of each kind that the closing line counts.
fn read_totals(
    session: &Session<'_>,
    progress: &Progress<'_>,
    summary: &Summary<'_>,
    rows: &SessionRows<'_>,
    closing: &ClosingCount,
) -> Totals {
    let collected = session.header.collected.unwrap_or_default();
    let is_verbose = !progress.outcomes.is_empty();
    let has_subtests = progress.outcomes.iter().any(|outcome| outcome.verdict.of_subtest);
    let collections = rows.failures.iter().filter(|(_, failure)| failure.kind == FailureKind::Collection).count();
    let mut read = Totals::default();
    for word in Category::ALL {
        let shown = if is_verbose { rows.named[word] } else { progress.dots.totals[word] };
        // Modules that fail or skip as they are collected have no progress line.
        let of_modules = match word {
            Category::Skipped => Some(collected.skipped),
            Category::Error => Some(collected.errors.saturating_sub(if is_verbose { collections as u32 } else { 0 })),
            _ => None,
        };
        read[word] = match of_modules {
            _ if summary.totals[word] > 0 => {
                summary.totals[word].max(if word == Category::Skipped { 0 } else { rows.named[word] })
            }
            // Nothing in the log bears on it.
            _ if !is_verbose && !progress.dots.reliable => closing.totals[word].max(rows.named[word]),
            Some(_) if !collected.itemised || has_subtests => shown.max(closing.totals[word]),
            modules => shown.saturating_add(modules.unwrap_or(0)),
        };
    }
    // Early releases of pytest-subtests print a passing subtest as a test, and do not count it.
    let passed = rows.run.rows.iter().filter(|row| row.test.status == Status::Passed).count();
    if (session.header.subtests || !session.announced)
        && (passed..read[Category::Passed] as usize).contains(&(closing.totals[Category::Passed] as usize))
    {
        read[Category::Passed] = closing.totals[Category::Passed];
    }
    read
}

/// The header, and the line after it on which `--last-failed` speaks.
fn header_text<'a>(session: &Session<'a>) -> &'a str {
    let next_line = between(session.text, session.start, session.end).next().map_or(0, |line| line.text.len());
    session.text.get(session.opening.offset..session.start.offset + next_line).unwrap_or_default()
}

/// Whether a session with no header has pytest's own progress: a mark such as `[100%]`, or a dot for each outcome.
fn shows_dots(session: &Session<'_>, progress: &Progress<'_>, closing: &ClosingCount) -> bool {
    last_mark(session, progress).is_some() || progress.dots.totals.outcomes() == closing.totals.outcomes()
}

/// The progress up to the figure of its last mark, such as `[100%]`.
fn last_mark<'a>(session: &Session<'a>, progress: &Progress<'_>) -> Option<&'a str> {
    Some(session.text.get(session.start.offset..progress.end.offset)?.rsplit_once("%]")?.0)
}

/// Whether pytest ran every test that it meant to. A hook may drop tests after they are counted, without a word:
///
/// ```text
/// collected 5 items
/// tests/test_cart.py ...   [100%]
/// === 3 passed in 0.02s ===
/// ```
///
/// The marks are of the tests that were left. Where there are none, only `-x` in an old release stops without a word.
fn ran_to_the_end(
    session: &Session<'_>,
    index: usize,
    closing: &ClosingCount,
    progress: &Progress<'_>,
    summary: &Summary<'_>,
) -> bool {
    let accounted = closing.totals.outcomes().saturating_add(closing.others).saturating_add(closing.deselected);
    // `-x` also says that it stops when the failing test was the last.
    let stopped = |reason: &str| session.header.collected.is_none() || !reason.contains("stopping after");
    let from = index.checked_sub(1).map_or(session.start, |previous| session.separators[previous].after);
    let last_lines = || between(session.text, from, session.separators[index].at.offset);
    let has_last_words = summary.interrupted || summary.span.end != session.separators[index].at.offset;
    let is_interrupted = has_last_words
        && last_lines()
            .any(|line| frame::interruption(line.text).is_some_and(stopped) || line.text.starts_with("INTERNALERROR>"));
    let says_it_stopped = || has_last_words && last_lines().any(|line| frame::interruption(line.text).is_some());
    let may_have_stopped = (closing.totals[Category::Failed] > 0 || closing.totals[Category::Error] > 0)
        && session.header.major().is_none_or(|major| major < 6);
    let shows_all = || progress.outcomes.len().max(progress.dots.totals.outcomes() as usize) > 0 || accounted == 0;
    // `pytest.exit` with a return code of its own says so after the count.
    let mut after = between(session.text, session.separators[index].after, session.text.len());
    let was_told_to_exit = after.next().is_some_and(|line| frame::interruption(line.text).is_some());
    let ran_the_rest = || match last_mark(session, progress) {
        Some(mark) => mark.ends_with("[100"),
        None => !may_have_stopped && !says_it_stopped() && !was_told_to_exit && shows_all(),
    };
    !is_interrupted
        && (session.header.collected.is_none_or(|collected| accounted >= collected.selected) || ran_the_rest())
}
