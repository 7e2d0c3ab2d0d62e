//! Maven Surefire: for each class a count and then its tests, and at the end a count of the module.

mod selection;
mod suites;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use self::selection::{Selections, selected};
use self::suites::{build_outcomes, class_outcome, settle_classes};
use super::words::{figure, without_level};
use super::{BuiltIn, Count, Framework, Input, Naming, Outline, Run, Subject, fails, join};
use crate::Status;
use crate::lines::Line;

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("-Dsurefire.reportFormat=plain -Dsurefire.useFile=false"),
        naming: Naming::JavaMethods,
        ..Framework::named("surefire")
    },
    signs: &["T E S T S", "Tests run: ", "COMPILATION ERROR"],
    opens,
    read: read_runs,
    ..BuiltIn::DEFAULT
};

fn opens(line: &str) -> bool {
    let text = without_level(line);
    // `mvn -q` leaves out the banner.
    matches!(text, "T E S T S" | "COMPILATION ERROR :") || count(text).is_some() && class_counted(text).is_some()
}

fn read_runs<'a>(input: Input<'a, '_>) -> Vec<Run<'a>> {
    let Some(selections) = Selections::find(input) else { return vec![read(input, None)] };
    // Which command printed a run depends on all the others, so they are read together.
    let (mut runs, mut lines, mut previous) = (Vec::new(), input.lines, 0);
    while let Some(start) = lines.iter().position(|line| opens(line.text)) {
        let first = &lines[start];
        let mut run = read(Input { lines: &lines[start..], ..input }, selections.of_run(previous, first.number));
        run.claim(first);
        previous = run.span().map_or(first.number, |(_, last)| last);
        lines = &lines[lines.partition_point(|line| line.number <= previous)..];
        runs.push(run);
    }
    runs
}

fn read<'a>(input: Input<'a, '_>, selection: Option<&'a str>) -> Run<'a> {
    let run = read_run(input, selection, false);
    // A second result under one name may be a namesake's, as under TestNG. Only the count shows that it is a rerun.
    let failed = Count::of(run.rows.iter().map(|row| row.test.status)).failed;
    let mut run =
        if run.closed.is_some() && failed > run.count.failed { read_run(input, selection, true) } else { run };
    let last = run.span().map(|(_, last)| last).or(input.lines.first().map(|line| line.number)).unwrap_or(0);
    let after = &input.lines[input.lines.partition_point(|line| line.number <= last)..];
    run.suites.extend(build_outcomes(after.iter().take_while(|line| !opens(line.text))));
    run
}

fn read_run<'a>(input: Input<'a, '_>, selection: Option<&'a str>, reruns: bool) -> Run<'a> {
    let mut lines = input.lines.iter().map(|line| Line { text: without_level(line.text), ..*line }).peekable();
    let mut run = input.new_run();
    if lines.next_if(|line| line.text == "COMPILATION ERROR :").is_some() {
        lines.take(3).find_map(|line| compiler_error(&line, &mut run, input.arena));
        return run;
    }
    lines.next_if(|line| line.text == "T E S T S");
    // With reruns, the row of each test whose last try failed, by `shop.CartTest.rounds`.
    let mut failing: HashMap<String, usize> = HashMap::default();
    let mut classes = HashSet::default();
    let (mut flake, mut in_results, mut names_passes) = (None, false, false);
    let (mut class, mut subject) = ("", Subject::Nothing);
    // How many more tests the rows for a selection stand for.
    let mut folded = Count::default();
    for line in lines.take_while(|line| !matches!(line.text, "T E S T S" | "COMPILATION ERROR :")) {
        if let Some(said) = count(line.text) {
            run.claim(&line);
            if !line.text.contains("Time elapsed") {
                let less = |figure: Option<u32>, by: Option<u32>| figure.map(|n| n.saturating_sub(by.unwrap_or(0)));
                run.count = Count {
                    total: less(said.total, folded.total),
                    skipped: less(said.skipped, folded.skipped),
                    ..said
                };
                let read = Count::of(run.rows.iter().map(|row| row.test.status));
                let unnamed = less(less(less(said.total, said.failed), said.skipped), read.passed);
                run.hides_passes = reruns && !names_passes && unnamed > folded.total.or(Some(0));
                settle_classes(&mut run, said);
                run.close(&line);
                break;
            }
            class = class_counted(line.text).map_or(class, Outline::bounded);
            subject = Subject::Nothing;
            in_results = false;
            run.suites.extend((!class.is_empty()).then(|| class_outcome(class, said, &line)));
            let names_tests = || {
                input.lines[input.lines.partition_point(|next| next.number <= line.number)..]
                    .first()
                    .is_some_and(|next| result(without_level(next.text)).is_some())
            };
            // JUnit 5 reports a rerun as the class again, and that count is of the tests that had failed.
            let is_rerun = reruns && !classes.insert(class);
            let chosen = selection.and_then(|chosen| selected(chosen, class, said, input.arena));
            if let Some((id, status)) = chosen.filter(|_| !is_rerun && !names_tests()) {
                run.record(id, status, &line, None);
                Count::add(&mut folded.total, said.total.unwrap_or(1) - 1);
                Count::add(&mut folded.skipped, said.skipped.unwrap_or(0) - u32::from(status == Status::Skipped));
            }
        } else if let Some((name, status, seconds)) = result(line.text) {
            let id = id(name, class, input.arena);
            let dotted = reruns.then(|| id.replacen('#', ".", 1));
            let retried = dotted.as_ref().and_then(|dotted| failing.remove(dotted));
            retried.into_iter().for_each(|row| run.retry(row, status, &line, seconds));
            let row = retried.unwrap_or_else(|| run.record(id, status, &line, seconds));
            failing.extend(dotted.filter(|_| fails(status)).zip(Some(row)));
            subject = Subject::Test(row);
            names_passes |= status == Status::Passed;
        } else if let Some(row) = flake.filter(|_| line.text.starts_with("Run ") && line.text.ends_with(": PASS")) {
            // A terse report has the pass only under `Flakes:`, below the test's name.
            run.retry(row, Status::Passed, &line, None);
            flake = None;
        } else if in_results && !line.text.starts_with("Run ") {
            flake = listed_test(line.text, &failing);
        } else if let Some(name) = line.text.strip_prefix("Running ").filter(|name| !name.contains(' ')) {
            class = Outline::bounded(name);
            subject = Subject::Nothing;
        } else if line.text.starts_with("Results") {
            subject = Subject::Nothing;
            in_results = true;
        } else {
            run.describe(subject, &line);
        }
    }
    run
}

/// The row of the failing test that a line of the results names: `shop.LockTest.acquires(shop.LockTest)`.
fn listed_test(text: &str, failing: &HashMap<String, usize>) -> Option<usize> {
    failing.get(text).or_else(|| failing.get(text.rsplit_once('(')?.0)).copied()
}

/// Reads `Tests run: 4, Failures: 1, Errors: 1, Skipped: 1`, of a class or of the module.
fn count(text: &str) -> Option<Count> {
    (text.starts_with("Tests run: ") && text.contains(", Skipped: ")).then(|| Count {
        passed: None,
        failed: Some(figure(text, &["Failures", "Errors"])),
        skipped: Some(figure(text, &["Skipped"])),
        total: Some(figure(text, &["Tests run"])),
        ..Count::default()
    })
}

fn class_counted(text: &str) -> Option<&str> {
    text.rsplit_once("- in ").map(|(_, class)| class)
}

/// Reads `rounds(shop.CartTest)  Time elapsed: 0.001 s  <<< FAILURE!` or `ships(shop.CartTest) skipped`.
fn result(text: &str) -> Option<(&str, Status, Option<f64>)> {
    let Some((name, time)) = text.split_once(" Time elapsed: ").filter(|_| !text.starts_with("Tests run: ")) else {
        let name = text.strip_suffix(" skipped").filter(|name| name.contains('.') && !name.contains(' '))?;
        return Some((name, Status::Skipped, None));
    };
    let status = match time.rsplit_once("<<< ") {
        Some((_, "FAILURE!")) => Status::Failed,
        Some((_, "ERROR!")) => Status::Error,
        Some((_, "SKIPPED!")) => Status::Skipped,
        Some(_) => return None,
        None => Status::Passed,
    };
    Some((name.trim_end_matches(" --").trim_end(), status, time.split(' ').next()?.parse().ok()))
}

/// `shop.CartTest#rounds`, from `rounds(shop.CartTest)`, `shop.CartTest.rounds` or a bare `rounds`.
fn id<'a>(name: &'a str, class: &'a str, arena: &'a Bump) -> &'a str {
    let owned = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    let (method, class) =
        match owned.filter(|&(_, owner)| owner == class || owner.contains('.') && !owner.contains(' ')) {
            Some(method_and_class) => method_and_class,
            None => (
                name.strip_prefix(class)
                    .filter(|rest| rest.is_empty() || rest.starts_with('.'))
                    .map_or(name, |rest| rest.trim_start_matches('.')),
                class,
            ),
        };
    join([class, method], "#", arena)
}

/// Reads `/srv/shop/CartTest.java:[12,5] cannot find symbol`.
fn compiler_error<'a>(line: &Line<'a>, run: &mut Run<'a>, arena: &'a Bump) -> Option<()> {
    let (file, rest) = line.text.split_once(":[")?;
    let (position, message) = rest.split_once("] ")?;
    let failure = Subject::Other(run.did_not_load(file, line));
    let raised = run.raised(failure)?;
    raised.message = Some(message);
    raised.location = Some(join([file, position.split(',').next()?], ":", arena));
    Some(())
}
