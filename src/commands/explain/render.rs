//! One attempt's explanation, for a terminal.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use testsift_analysis::explain::{
    Conduct, Evidence, Excerpt, Failure, conduct, decider, diagnosis_meaning, meaning, saw_meaning,
};
use testsift_analysis::official::GRADER;
use testsift_analysis::shell_option;
use testsift_query::Session;

use super::conduct::{print_concerns, print_test_runs};
use crate::args::StoreArg;
use crate::output::{
    count, dollars, fitted, fitted_end, folded, heading, place, printable, room_after, say, thousands, wrap,
};

/// How much to show without `--all`, and with it.
#[derive(Clone, Copy)]
struct Limits {
    /// Of the tests that failed in one way.
    names: usize,
    /// Of the ways.
    failures: usize,
    excerpts: usize,
    /// Of a message.
    lines: usize,
}

const SOME: Limits = Limits { names: 5, failures: 8, excerpts: 3, lines: 16 };
const ALL: Limits = Limits { names: usize::MAX, failures: usize::MAX, excerpts: 100, lines: usize::MAX };

/// The columns that a snippet's line numbers and margin take, at most.
const GUTTER: usize = 10;
/// The columns before a field's value.
const LABEL: usize = 11;

pub(super) fn explain(session: &Session, evidence: &Evidence<'_>, all: bool, store: &StoreArg) -> Result<()> {
    let (attempt, limits) = (evidence.attempt, if all { ALL } else { SOME });
    let conduct = conduct(session, &[attempt])?.pop().unwrap_or_default();
    print_verdict(evidence, &conduct, evidence.flaky_tests(session)?.len(), limits, store)?;
    print_concerns(&conduct, limits.names)?;
    if attempt.has_seen_its_tests() {
        let stoppers = evidence.deciding_failures().into_iter().filter(|it| it.stops_the_tests());
        print_failures("What stopped the tests", &stoppers.collect::<Vec<_>>(), limits)?;
        print_list(evidence, "FAIL_TO_PASS", attempt.f2p_passed.zip(attempt.f2p_total), limits)?;
        print_list(evidence, "PASS_TO_PASS", attempt.p2p_passed.zip(attempt.p2p_total), limits)?;
    } else {
        print_failures("Failures", &evidence.deciding_failures(), limits)?;
    }
    print_hunks(evidence, limits)?;
    print_test_runs(&conduct, limits.failures)?;
    let mut excerpts = evidence.excerpts(session.snapshot(), limits.excerpts)?;
    excerpts.sort_by_key(|excerpt| excerpt.first);
    heading(match attempt.cause.as_deref() {
        _ if !excerpts.is_empty() => "\nDeciding lines",
        Some("empty_patch" | "no_log" | "log_not_kept") => "\nSubmitted in",
        _ => "\nLog",
    })?;
    say(format!("  {}", printable(&place(&attempt.path, None))))?;
    print_excerpts(&excerpts)
}

fn print_verdict(
    evidence: &Evidence<'_>,
    conduct: &Conduct,
    flaky: usize,
    limits: Limits,
    store: &StoreArg,
) -> Result<()> {
    let attempt = evidence.attempt;
    let in_words = |resolved| if resolved { "resolved" } else { "not resolved" };
    let instance = attempt.instance_id.as_deref().unwrap_or("This log");
    heading(format!("{} is {}", printable(instance), attempt.in_words()))?;
    let field = |label: &str, text: &str| {
        let text = wrap(&printable(text), room_after(LABEL)).replace('\n', &format!("\n{:LABEL$}", ""));
        say(format!("{:LABEL$}{text}", format!("{label}:")))
    };
    field(
        "Run",
        if attempt.run.model.as_ref() == Some(&attempt.run.run) { attempt.run.run.clone() } else { attempt.run.full() }
            .as_str(),
    )?;
    if let Some(ending) = conduct.in_words() {
        field(
            "Agent",
            &conduct.cost_usd.iter().fold(ending, |ending, &cost| format!("{ending}, and cost {}", dollars(cost))),
        )?;
    }
    attempt.concern.iter().try_for_each(|concern| field("Concern", concern))?;
    if let Some(by) = attempt.decided_by.as_deref().filter(|by| *by != "log") {
        field("Decided", &format!("by {by} ({})", decider(by)))?;
    }
    if let Some(cause) = &attempt.cause {
        field("Cause", &format!("{cause} ({})", meaning(cause)))?;
    }
    for problem in attempt.problem.iter().chain(&attempt.contradiction) {
        field("Problem", problem)?;
    }
    if let Some(flag) = attempt.missing_flag.as_ref().filter(|_| attempt.decided_by.as_deref() != Some("log")) {
        field("Problem", &format!("the runner counted passing tests without naming them; run it with {flag}"))?;
    }
    if let Some(blame) = &attempt.blame {
        let is_weighed = attempt.blame != attempt.blame_by_log;
        let reason =
            attempt.blame_reason.as_deref().or(is_weighed.then_some("going by the other attempts at this instance"));
        field("Blame", &reason.map_or(blame.clone(), |reason| format!("{blame} ({reason})")))?;
    }
    if let Some(diagnosis) = &attempt.diagnosis {
        let said: Vec<_> =
            diagnosis_meaning(diagnosis).into_iter().chain(attempt.diagnosis_detail.as_deref()).collect();
        let said = if said.is_empty() { String::new() } else { format!(" ({})", said.join("; ")) };
        field("Diagnosis", &format!("{diagnosis}{said}"))?;
    }
    if let Some((passed, total)) = attempt.counts_without_lists() {
        field("Tests", &format!("{} of {} passed", thousands(passed), thousands(total)))?;
    }
    evidence.apply_errors().take(limits.failures).try_for_each(|error| field("Reason", error))?;
    let more = evidence.apply_errors().skip(limits.failures).count();
    if more > 0 {
        field("Reason", &format!("and {} more (--all lists them)", thousands(more)))?;
    }
    if flaky > 0 {
        let of = count(evidence.unmet().len(), "listed test");
        let is_still_blamed = flaky == evidence.unmet().len() && attempt.blame.as_deref() == Some("patch");
        let but = if is_still_blamed { ", but not known to fail like this apart from one patch" } else { "" };
        field("Flaky", &format!("{flaky} of the {of} that did not pass{but}. To see why:"))?;
        // On a line of its own, since wrapping would break it.
        let instance = shell_option("--instance", &printable(instance));
        say(format!("{:LABEL$}testsift flaky {instance}{}", "", store.flag()))?;
    }
    if let Some(outcome) = attempt.outcome.as_ref().filter(|_| attempt.cause.is_some()) {
        field("Outcome", outcome)?;
    }
    match (attempt.resolved, attempt.swebench_resolved, &attempt.disagreement) {
        (None, ..) if attempt.cause.is_none() && attempt.instance_id.is_none() => {
            field("Why not", "its instance is unknown; ingest it with --instance")
        }
        (None, ..) if attempt.cause.is_none() => {
            field("Why not", "no dataset has its task; add one with `testsift ingest --dataset FILE`")
        }
        (_, None, _) => {
            field("Official", &format!("unknown: {GRADER} needs a log of its own, and a parser that it has"))
        }
        (_, Some(official), None) => field("Official", &format!("{} ({GRADER})", in_words(official))),
        (_, Some(official), Some(why)) => field("Official", &format!("{} ({GRADER}): {why}", in_words(official))),
    }?;
    if let Some(published) =
        attempt.published_resolved.filter(|it| Some(*it) != attempt.swebench_resolved.or(attempt.resolved))
    {
        let why = attempt.published_disagreement.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        field("Harness", &format!("{}, in the files that came with the log{why}", in_words(published)))?;
    }
    Ok(())
}

fn print_failures(title: &str, failures: &[&Failure], limits: Limits) -> Result<()> {
    if !failures.is_empty() {
        heading(format!("\n{title}"))?;
    }
    print_tests(failures.iter().map(|it| (&*it.kind, it.test_id.as_deref().unwrap_or("the runner"), Some(*it))), limits)
}

fn print_hunks(evidence: &Evidence<'_>, limits: Limits) -> Result<()> {
    let hunks = evidence.deciding_failures().into_iter().filter_map(|failure| failure.hunk.as_ref());
    let hunks: IndexSet<_> = hunks.map(|hunk| (&hunk.file, &hunk.text)).collect();
    for (file, text) in hunks.into_iter().take(limits.excerpts) {
        heading(format!("\nWhere a traceback ends in the patch: {}", printable(file)))?;
        print_lines(text.lines(), 2)?;
    }
    Ok(())
}

fn print_lines<'a>(mut lines: impl Iterator<Item = &'a str>, indent: usize) -> Result<()> {
    Ok(lines.try_for_each(|line| {
        say(format!("{:indent$}{}", "", fitted(&line.replace('\t', "    "), indent)).trim_end())
    })?)
}

fn print_list(evidence: &Evidence<'_>, group: &str, passed: Option<(u64, u64)>, limits: Limits) -> Result<()> {
    let (passed, total) = passed.unwrap_or_default();
    let mut unmet = evidence.unmet();
    unmet.retain(|(check, _)| check.test_group == group);
    // When the run broke down, the names of the tests that it never reached tell nothing.
    let never_reached = |status: &str| status == "not_run" && limits.names != ALL.names;
    let not_run = unmet.iter().filter(|(check, _)| never_reached(&check.status)).count();
    let not_run = if not_run > 0 { format!(", {} did not get to run", thousands(not_run)) } else { String::new() };
    heading(format!("\n{group}: {} of {} passed{not_run}", thousands(passed), thousands(total)))?;
    unmet.retain(|(check, _)| !never_reached(&check.status));
    print_tests(
        unmet
            .iter()
            .map(|(check, failure)| (&*check.status, check.test_id.as_deref().unwrap_or(&check.name), *failure)),
        limits,
    )
}

/// Prints each test's status and name. Tests that failed in one way share the line that says how.
fn print_tests<'a>(tests: impl Iterator<Item = (&'a str, &'a str, Option<&'a Failure>)>, limits: Limits) -> Result<()> {
    let mut ways = IndexMap::<_, Vec<_>>::new();
    for (status, name, failure) in tests {
        ways.entry((status, failure.and_then(Failure::raised))).or_default().push((name, failure));
    }
    for ((status, raised), tests) in ways.iter().take(limits.failures) {
        let indent = " ".repeat(status.len() + 4);
        for (name, failure) in tests.iter().take(limits.names) {
            say(format!("  {status}  {}", fitted(name, indent.len())))?;
            if let Some(saw) = failure.and_then(|failure| failure.agent_saw.as_deref()) {
                say(format!("{indent}({})", saw_meaning(saw)))?;
            }
        }
        if tests.len() > limits.names {
            say(format!("{indent}and {} more (--all lists them)", thousands(tests.len() - limits.names)))?;
        }
        if let Some(raised) = raised {
            say(folded(raised, indent.len()))?;
        }
        // The rest is shown of the first test, and its place only if they all share that.
        let Some(failure) = tests.first().and_then(|(_, failure)| *failure) else { continue };
        let rest: Vec<_> = failure.detail.iter().flat_map(|detail| detail.lines().skip(1)).collect();
        print_lines(rest.iter().copied().take(limits.lines), indent.len())?;
        if rest.len() > limits.lines {
            say(format!("{indent}and {} (--all shows them)", count(rest.len() - limits.lines, "more line")))?;
        }
        let is_shared =
            |location: &&String| tests.iter().all(|(_, it)| it.and_then(|it| it.location.as_ref()) == Some(location));
        if let Some(location) = failure.location.as_ref().filter(is_shared) {
            say(format!("{indent}at {}", fitted(location, indent.len() + 3)))?;
            print_lines(failure.source.as_deref().into_iter(), indent.len() + 3)?;
        }
    }
    let rest: usize = ways.values().skip(limits.failures).map(Vec::len).sum();
    if rest > 0 {
        say(format!("  and {} more, in other ways (--all lists them)", thousands(rest)))?;
    }
    Ok(())
}

fn print_excerpts(excerpts: &[Excerpt]) -> Result<()> {
    if excerpts.is_empty() {
        return Ok(());
    }
    let report = Group::with_level(Level::ERROR).elements(excerpts.iter().map(snippet));
    // The lines are cut to fit beforehand: the renderer would cut the middle out, and shift them to the left.
    let text = Renderer::styled().term_width(usize::from(u16::MAX)).render(&[report]);
    Ok(writeln!(anstream::stdout(), "{text}")?)
}

fn snippet(excerpt: &Excerpt) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let (mut source, mut annotations) = (String::new(), Vec::new());
    for (number, line) in (excerpt.first..=u32::MAX).zip(&excerpt.lines) {
        let mark = excerpt.marks.iter().find(|mark| mark.line == number);
        // An exception leads its line, and is the news.
        let raises = line.split_whitespace().take(2).any(|word| word.len() > 1 && word.ends_with(':'));
        let line = if raises { fitted(line, GUTTER) } else { fitted_end(line, GUTTER) };
        if let Some(mark) = mark {
            // Under as much of the line as leaves room for the label beside it.
            let text = line.trim_start();
            let start = line.len() - text.len();
            let underlined = room_after(GUTTER + start + mark.label.len() + 1).max(8);
            let end = text.floor_char_boundary(underlined);
            let span = source.len() + start..source.len() + start + end;
            let label = fitted(&mark.label, (GUTTER + start + end + 1).min(GUTTER + room_after(GUTTER + 20)));
            annotations.push(AnnotationKind::Primary.span(span).label(label));
        }
        source += &line;
        source.push('\n');
    }
    source.pop();
    Snippet::source(source)
        .path(excerpt.file.as_deref().map(|file| printable(file).to_string()))
        .line_start(excerpt.first as usize)
        .fold(false)
        .annotations(annotations)
}
