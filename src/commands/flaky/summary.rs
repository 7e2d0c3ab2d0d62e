//! The flaky tests for people: by task, and within a task by reason.

use std::collections::{BTreeMap, HashSet};
use std::io;

use indexmap::IndexMap;
use testsift_analysis::explain::raised;
use testsift_analysis::flaky::{FlakyTest, REASONS};

use crate::output::{count, fitted, folded, heading, place, printable, say, thousands};

/// How many tests of one reason are shown, where there are several tasks.
const TESTS_SHOWN: usize = 3;
/// The longest command that is shown. One that names every test can fill many screens.
const LONGEST_COMMAND: usize = 500;

pub(in crate::commands) fn print(tests: &[FlakyTest], limit: usize, is_one_task: bool) -> io::Result<()> {
    let mut tasks = IndexMap::<_, Vec<_>>::new();
    tests.iter().for_each(|test| tasks.entry(test.instance_id.as_deref()).or_default().push(test));
    // The tasks whose lists need mending come first.
    tasks.sort_by_cached_key(|_, tests| !tests.iter().any(|test| test.fault == "test" && test.test_group.is_some()));
    for (instance, tests) in tasks.iter().take(limit) {
        heading(instance.unwrap_or("unknown instance"))?;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &test in tests {
            let rank = REASONS.iter().position(|(reason, _)| *reason == test.reason);
            let packages = test.culprit.as_deref().filter(|_| test.reason == "drift");
            groups.entry((rank, test.fault != "test", packages)).or_default().push(test);
        }
        for ((rank, _, packages), tests) in groups {
            let meaning = rank.map_or("", |rank| REASONS[rank].1);
            print_reason(&tests, meaning, packages, if is_one_task { limit } else { TESTS_SHOWN })?;
        }
        say("")?;
    }
    if tasks.len() > limit {
        say(format!("And {} (--limit shows them).\n", count(tasks.len() - limit, "more task")))?;
    }
    say(totals(tests))
}

fn print_reason(tests: &[&FlakyTest], meaning: &str, packages: Option<&str>, limit: usize) -> io::Result<()> {
    let Some(FlakyTest { reason, fault, .. }) = tests.first() else { return Ok(()) };
    let fault = if fault == "patch" { "Perhaps the patch's".to_owned() } else { format!("The {fault}'s") };
    let many = count(distinct(tests.iter().copied()), "test");
    say(format!("  {reason}, {many}: {meaning}. {fault} fault."))?;
    packages.map_or(Ok(()), |packages| say(folded(&format!("Passes -> fails: {packages}"), 4)))?;
    for test in tests.iter().take(limit) {
        say(format!("    {} ({})", printable(&test.test_id), test.test_group.as_deref().unwrap_or("not listed")))?;
        say(format!("      {}", record(test)))?;
        let raised = raised(test.exception.as_deref(), test.message.as_deref()).map(|text| fitted(&text, 6));
        let lines = circumstances(test).into_iter().chain(raised).chain([place(&test.path, Some(test.line))]);
        lines.into_iter().try_for_each(|line| say(format!("      {}", printable(&line))))?;
    }
    if tests.len() > limit {
        say(format!("    and {} more (--instance and --limit show them)", thousands(tests.len() - limit)))?;
    }
    Ok(())
}

fn record(test: &FlakyTest) -> String {
    let patch = match &test.patch_digest {
        Some(digest) if test.phase == "candidate" => format!("patch {}", digest.get(..8).unwrap_or(digest)),
        _ => test.phase.clone(),
    };
    let retried =
        if test.retries > 0 { format!(" ({} retried)", count(test.retries, "failure")) } else { String::new() };
    let (low, high) = (test.failure_rate_low * 100.0, test.failure_rate_high * 100.0);
    // What the environment or a setting decides has no rate.
    let is_decided = test.fault == "environment" || follows_setting(test);
    let rate = if is_decided { String::new() } else { format!(", so fails {low:.0}-{high:.0}% of the time") };
    format!("{patch}: passed {} of {}{retried}{rate}", test.passes, test.runs)
}

fn follows_setting(test: &FlakyTest) -> bool {
    ["order", "hash_seed", "time_zone", "parallel"].contains(&&*test.reason)
}

/// What the order of the tests or a setting has to do with it, and how to repeat the failure.
fn circumstances(test: &FlakyTest) -> Vec<String> {
    let suspect = test.suspect.as_ref().map(|suspect| {
        let when = if test.suspect_role.as_deref() == Some("polluter") { "if" } else { "unless" };
        match (test.reason == "order", test.culprit.is_some()) {
            (true, true) => format!("fails {when} this runs first: {suspect}"),
            (true, false) => format!("fails {when} some test runs first, such as: {suspect}"),
            (false, _) => format!("failed {when} this ran first, which may be chance: {suspect}"),
        }
    });
    let seed = test.seed.as_ref().filter(|_| test.fault != "environment").map(|seed| match test.reason == "order" {
        true => format!("to repeat it: {seed}"),
        false => format!("failed with {seed}"),
    });
    let setting = test.culprit.as_ref().filter(|_| !["order", "drift"].contains(&&*test.reason));
    let lead = if follows_setting(test) { "to repeat it" } else { "failed under" };
    // A command that is cut short could not be pasted.
    let command =
        test.reproduce.as_ref().map(|command| match command.len() > LONGEST_COMMAND || command.contains('\n') {
            true => format!("{lead}: see `reproduce` in `testsift flaky --format json`"),
            false => format!("{lead}: {command}"),
        });
    suspect.into_iter().chain(setting.map(|value| format!("fails with {value}"))).chain(command.or(seed)).collect()
}

fn distinct<'a>(tests: impl Iterator<Item = &'a FlakyTest>) -> usize {
    tests.map(|test| (&test.instance_id, &test.test_id)).collect::<HashSet<_>>().len()
}

fn totals(tests: &[FlakyTest]) -> String {
    if tests.is_empty() {
        return "No test is known to be flaky.".to_owned();
    }
    let of_reason = |(reason, _): &(&str, &str)| {
        let tests = distinct(tests.iter().filter(|test| test.reason == *reason));
        (tests > 0).then(|| format!("{reason} {}", thousands(tests)))
    };
    format!(
        "{}, {} of them in a task's lists. By reason: {}.",
        count(distinct(tests.iter()), "flaky test"),
        thousands(distinct(tests.iter().filter(|test| test.test_group.is_some()))),
        REASONS.iter().filter_map(of_reason).collect::<Vec<_>>().join(", "),
    )
}
