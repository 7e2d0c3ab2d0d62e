//! The derived row of an attempt: its labels, its patch, its reading and its verdict.

use testsift_grade::agent::AgentStatus;
use testsift_grade::{DecidedBy, Outcome, Outline, Verdict};
use testsift_parse::{Reading, Status};
use testsift_source::{Attempt, Parts, Phase, digest64};

use super::circumstances::{Environment, is_set_aside, sequence};
use super::excerpt;
use crate::derivation::Derived;
use crate::table::table;

type Row<'a> = (i64, &'a str, &'a Attempt, &'a Derived<'a>, &'a Reading<'a>, &'a Environment<'a>);

// A column that format 1 lacks must allow nulls, since such a store answers queries as it lies.
table! {
    pub(crate) AttemptsTable, |(slot, id, attempt, derived, reading, environment): Row<'_>| {
        slot: i64 = slot,
        attempt_id: Unique = id,
        path: Unique = derived.files.first().map_or(&attempt.path, |(_, path)| path),
        // Where several files were read end to end, a line for each: the number of its first line, a space and its path.
        log_files: Option<&str> = log_files(&derived.files).as_deref(),
        run: &str = &attempt.labels.run,
        model: Option<&str> = attempt.labels.model.as_deref(),
        instance_id: Option<&str> = attempt.labels.instance_id.as_deref(),
        declared_phase: Option<&str> = attempt.labels.phase.map(Phase::as_str),
        has_test_output: bool = attempt.has_test_output,
        problem: Option<&str> = derived.problem.as_deref(),
        log_bytes: i64 = attempt.parts.get(Parts::LOG).map_or(0, |log| log.len() as i64),
        // Of the dataset's task. The attempt is derived again when that changes.
        task_digest: Option<i64> = derived.task_digest,

        harness: Option<&str> = attempt.harness(),
        published_resolved: Option<bool> = derived.published.resolved,
        reward: Option<f64> = derived.published.reward,

        agent: Option<&str> = derived.agent.summary.agent.as_deref(),
        agent_status: Option<&str> = derived.agent.summary.status.map(AgentStatus::as_str),
        stop_reason: Option<&str> = derived.agent.summary.stop_reason.as_deref(),
        steps: Option<u32> = derived.agent.summary.steps,
        agent_seconds: Option<f64> = derived.agent.summary.agent_seconds,
        test_seconds: Option<f64> = derived.agent.summary.test_seconds,
        cost_usd: Option<f64> = derived.agent.summary.cost_usd,
        input_tokens: Option<i64> = derived.agent.summary.input_tokens,
        output_tokens: Option<i64> = derived.agent.summary.output_tokens,
        trajectory: Option<&str> = attempt.trajectory.as_ref().map(|origin| &*origin.path),
        trajectory_stamp: Option<i64> = attempt.trajectory.as_ref().map(|origin| origin.stamp),

        phase: &str = derived.phase.as_str(),
        patch_digest: Option<&str> = derived.patch_digest.as_deref(),
        // What a trajectory that comes later is matched by.
        patch_outline: Option<&str> = derived.patch.map(|patch| Outline::of(patch).to_string()).as_deref(),
        // One path per line.
        patched_files: Option<&str> = derived.patch.map(|patch| patch.paths().join("\n")).as_deref(),
        empty_patch: Option<bool> = derived.patch_kind.is_empty,
        matches_gold: Option<bool> = derived.patch_kind.matches_gold,

        framework: Option<&str> = reading.framework,
        completed: bool = reading.completed,
        tally: &str = reading.tally.as_str(),
        tests_reported: Option<u32> = reading.counts.map(|counts| counts.reported),
        tests_read: Option<u32> = reading.counts.map(|counts| counts.read),
        closing_line: Option<u32> = reading.closing_line,
        missing_flag: Option<&str> = reading.missing_flag,
        hides_passes: Option<bool> = Some(reading.hides_passes),
        exit_code: Option<i32> = reading.harness.exit_code,
        python_version: Option<&str> = reading.python_version,
        runner_version: Option<&str> = reading.runner_version,
        forged_line: Option<u32> = forged_line(reading),
        failing_digest: i64 = failing_digest(reading),
        retried_tests: u32 = reading.tests.iter().filter(|test| test.retries > 0).count() as u32,
        seed: Option<&str> = derived.seed.as_deref(),
        // The fields of `Reach`.
        unloaded: Option<&str> = derived.reach.unloaded.as_deref(),
        unfinished: Option<&str> = derived.reach.unfinished.as_deref(),
        may_have_stopped: Option<bool> = Some(derived.reach.may_have_stopped),
        finished: Option<&str> = derived.reach.finished.as_deref(),
        hash_seed: Option<&str> = derived.setting.hash_seed.as_deref(),
        time_zone: Option<&str> = derived.setting.time_zone.as_deref(),
        workers: Option<u32> = derived.setting.workers,
        sequence: Option<i64> = sequence(derived),
        command: Option<&str> = derived.setting.command.as_deref(),
        template: Option<i64> = derived.setting.heading.as_ref().map(|heading| heading.template.cast_signed()),
        // Whether `testsift rerun` ran only some of the tests. Null for a log that was made elsewhere.
        experiment: Option<bool> = derived.setting.heading.as_ref().map(|heading| heading.is_experiment(reading)),
        // Whether only the views of flaky tests see it.
        set_aside: Option<bool> = Some(is_set_aside(derived)),
        // Of a gold attempt, one id per line.
        unlisted_passes: Option<&str> = unlisted_passes(derived).as_deref(),
        // Of a resolved candidate, a line for each: the number of its line in the log, a space and its id.
        unlisted_failures: Option<&str> = unlisted_failures(derived).as_deref(),
        own_concern: Option<&str> = derived.concerns.first().map(|concern| concern.kind.as_str()),

        layout: Option<&str> = attempt.layout.as_deref(),
        python_minor: Option<&str> = environment.python,
        runner_digest: Option<i64> = environment.runner,
        installed_digest: Option<i64> = environment.installed,
        // A digest of those four.
        environment: Option<i64> = Some(environment_digest(attempt, environment)),

        // `dataset`, `report.json` or `none`, and null if it is not graded.
        lists_from: Option<&str> = derived.graded.as_ref().map(|graded| graded.lists_from),
        resolved: Option<bool> = derived.verdict().and_then(|verdict| verdict.resolved),
        decided_by: Option<&str> = derived.verdict().and_then(|verdict| verdict.decided_by).map(DecidedBy::as_str),
        lacks_failures: Option<bool> = Some(attempt.lacks_failures),
        contradiction: Option<&str> = derived.verdict().and_then(|verdict| verdict.contradiction),
        swebench_resolved: Option<bool> = derived.verdict().and_then(|verdict| verdict.swebench_resolved),
        swebench_applied: Option<bool> = derived.verdict().and_then(|verdict| verdict.swebench_applied),
        disagreement: Option<&str> = derived.verdict().and_then(|verdict| verdict.disagreement.as_deref()),
        published_disagreement: Option<&str> = derived.verdict().and_then(|verdict| verdict.published_disagreement.as_deref()),
        outcome: Option<&str> = derived.verdict().and_then(|verdict| verdict.outcome).map(Outcome::as_str),
        cause: Option<&str> = derived.verdict().and_then(|verdict| verdict.cause).map(|cause| cause.as_str()),
        blame: Option<&str> = derived.examination.blame.map(|blame| blame.as_str()),
        diagnosis: Option<&str> = derived.examination.diagnosis.map(|diagnosis| diagnosis.as_str()),
        way_of_failing: Option<i64> = derived.examination.way_of_failing,
        // Of the first deciding failure.
        exception: Option<&str> = derived.examination.failures.iter().find(|it| it.deciding).and_then(|it| it.raised.exception),
        breakage: Option<i64> = derived.examination.breakage,
        blame_reason: Option<&str> = derived.examination.blame_reason.as_deref().map(excerpt),
        diagnosis_detail: Option<&str> = derived.examination.diagnosis_detail.as_deref().map(excerpt),
        unstated_name: Option<&str> = derived.examination.unstated_name.as_deref().map(excerpt),
        sole_failures: Option<u32> = derived.examination.sole_failures,
        trial: Option<i64> = trial(attempt, derived),
        line: Option<u32> = derived.verdict().and_then(|verdict| verdict.line),
        evidence: Option<&str> = derived.verdict().and_then(|verdict| verdict.evidence).map(excerpt),
        f2p_passed: Option<u32> = with_counts(derived).map(|verdict| verdict.f2p_passed),
        f2p_total: Option<u32> = with_counts(derived).map(|verdict| verdict.f2p_total),
        p2p_passed: Option<u32> = with_counts(derived).map(|verdict| verdict.p2p_passed),
        p2p_total: Option<u32> = with_counts(derived).map(|verdict| verdict.p2p_total),
    }
}

/// The verdict, unless it is the harness's bare word, which says nothing of how many names pass.
fn with_counts<'d, 'a>(derived: &'d Derived<'a>) -> Option<&'d Verdict<'a>> {
    derived.verdict().filter(|verdict| verdict.decided_by == Some(DecidedBy::Log) || !verdict.checks.is_empty())
}

/// A digest of the instance, the phase and a candidate's patch, which all reruns of an attempt share.
fn trial(attempt: &Attempt, derived: &Derived<'_>) -> Option<i64> {
    let patch = if derived.phase == Phase::Candidate { derived.patch_digest.as_deref()? } else { "" };
    Some(digest64([attempt.labels.instance_id.as_deref()?, derived.phase.as_str(), patch].map(str::as_bytes)))
}

fn log_files(files: &[(u32, String)]) -> Option<String> {
    let lines = files.iter().map(|(line, path)| format!("{line} {}", path.replace('\n', " ")));
    (files.len() > 1).then(|| lines.collect::<Vec<_>>().join("\n"))
}

fn environment_digest(attempt: &Attempt, environment: &Environment<'_>) -> i64 {
    let texts = [attempt.layout.as_deref(), environment.python].map(|text| text.unwrap_or_default().as_bytes());
    let digests = [environment.runner, environment.installed].map(|digest| digest.unwrap_or(0).to_le_bytes());
    digest64(texts.into_iter().chain([digests.as_flattened()]))
}

/// The first marker or loose result line that the code under test printed.
fn forged_line(reading: &Reading<'_>) -> Option<u32> {
    let loose = reading.echoes.iter().filter(|echo| !echo.nested).map(|echo| echo.line);
    loose.chain(reading.harness.forged_markers.iter().copied()).min()
}

fn unlisted_passes(derived: &Derived<'_>) -> Option<String> {
    let graded = derived.graded.as_ref().filter(|graded| derived.phase == Phase::Gold && graded.task.is_some())?;
    let unlisted = graded.verdict.unlisted.iter().filter_map(|&index| derived.reading.tests.get(index));
    let passed = unlisted.filter(|test| test.status == Status::Passed && test.retries == 0);
    Some(passed.map(|test| test.id).collect::<Vec<_>>().join("\n"))
}

fn unlisted_failures(derived: &Derived<'_>) -> Option<String> {
    let verdict = derived.verdict().filter(|it| derived.phase == Phase::Candidate && it.resolved == Some(true))?;
    let unlisted = verdict.unlisted.iter().filter_map(|&index| derived.reading.tests.get(index));
    let failed =
        unlisted.filter(|test| matches!(test.status, Status::Failed | Status::Error) && !test.id.contains('\n'));
    let lines: Vec<_> = failed.map(|test| format!("{} {}", test.line, test.id)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A digest of which tests failed, in any order. Reruns that agree on it have no test that flipped.
fn failing_digest(reading: &Reading<'_>) -> i64 {
    let failing = reading.tests.iter().filter(|test| matches!(test.status, Status::Failed | Status::Error));
    failing.fold(0, |sum, test| sum.wrapping_add(digest64([test.id.as_bytes()])))
}
