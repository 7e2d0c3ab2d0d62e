//! What `flaky` and `audit` find, for the page.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Deserialize;
use testsift_query::Session;
use testsift_report::{Finding, FlakyTest, Report, Rerun};

use crate::args::Selection;
use crate::commands::audit;
use crate::output::{count, thousands};

const COVERAGE: &str = "
    SELECT
        count(DISTINCT instance_id) AS instances,
        count(DISTINCT CASE WHEN reruns > 1 THEN instance_id END) AS rerun,
        bool_or(unsteady) AS unsteady
    FROM rerun_attempts";

/// Each time that a flaky test ran, under any patch that it is flaky with.
const RERUNS: &str = "
    SELECT f.instance_id, f.test_id, f.test_group, f.fault, a.run, r.retries, r.status NOT IN ('failed', 'error') AS passed
    FROM flaky f
    JOIN rerun_attempts a ON (a.instance_id IS NOT DISTINCT FROM f.instance_id) AND a.phase = f.phase
        AND coalesce(a.patch_digest, '') = coalesce(f.patch_digest, '')
    JOIN stored.results r ON r.slot = a.slot AND r.test_id = f.test_id
    WHERE r.status <> 'skipped' AND (a.reruns > 1 OR a.attempt_id = f.attempt_id)
    ORDER BY f.test_group DESC NULLS LAST, f.instance_id, f.test_id, f.fault DESC, a.run, a.path";

/// A runner can retry without end.
const RETRIES_SHOWN: usize = 10;

#[derive(Debug, Deserialize)]
struct Ran {
    instance_id: Option<String>,
    test_id: String,
    test_group: Option<String>,
    fault: String,
    run: String,
    retries: usize,
    passed: bool,
}

#[derive(Debug, Default, Deserialize)]
struct Coverage {
    instances: u64,
    rerun: u64,
    unsteady: Option<bool>,
}

#[derive(Debug, Deserialize)]
struct Found {
    kind: String,
    instance_id: Option<String>,
    count: u64,
    text: Option<String>,
}

pub(super) fn add(session: &Session, selection: &Selection, report: &mut Report) -> Result<()> {
    let params = selection.params();
    // Any run's evidence on an instance of the selected run bears on that run's verdict.
    let at_selected = match selection.run {
        Some(_) => format!("instance_id IN (SELECT instance_id FROM attempts WHERE {})", Selection::SQL),
        None => "true".to_owned(),
    };

    let coverage: Coverage =
        session.rows(&format!("{COVERAGE} WHERE {at_selected}"), &params)?.pop().unwrap_or_default();
    report.rerun_evidence = format!(
        "Only a rerun or a retry can show it, and {} of {} had one patch run twice.",
        thousands(coverage.rerun),
        count(coverage.instances, "instance")
    );
    if coverage.unsteady == Some(true) {
        let sql = format!("WITH flaky AS (SELECT * FROM flaky_faults WHERE {at_selected}) {RERUNS}");
        let reruns: Vec<Ran> = session.rows(&sql, &params)?;
        let same_test = |a: &Ran, b: &Ran| (&a.instance_id, &a.test_id) == (&b.instance_id, &b.test_id);
        report.flaky = together(reruns.chunk_by(same_test).map(flaky_test));
    }

    let sql = format!(
        "SELECT kind, instance_id, count(*) AS count, min(coalesce(name, detail)) AS text FROM findings
        WHERE {at_selected} AND (run IS NULL OR {}) GROUP BY kind, instance_id ORDER BY kind, instance_id",
        Selection::SQL
    );
    let found: Vec<Found> = session.rows(&sql, &params)?;
    report.findings = audit::kinds().filter_map(|(kind, meaning)| finding(kind, meaning, &found)).collect();
    Ok(())
}

/// One bad machine is one finding, however many tests of an instance it took down.
fn together(tests: impl Iterator<Item = FlakyTest>) -> Vec<FlakyTest> {
    let mut shown = IndexMap::<_, FlakyTest>::new();
    for test in tests {
        let key = (test.instance_id.clone(), (test.fault != "environment").then(|| test.test_id.clone()));
        shown.entry(key).and_modify(|first| first.companions += 1).or_insert(test);
    }
    shown.into_values().collect()
}

fn flaky_test(reruns: &[Ran]) -> FlakyTest {
    let mut test = FlakyTest::default();
    let first = &reruns[0];
    (test.instance_id, test.test_id) = (first.instance_id.clone().unwrap_or_default(), first.test_id.clone());
    (test.test_group, test.fault) = (first.test_group.clone(), first.fault.clone());
    for ran in reruns {
        for passed in std::iter::repeat_n(false, ran.retries.min(RETRIES_SHOWN)).chain([ran.passed]) {
            let mut rerun = Rerun::default();
            (rerun.run, rerun.passed) = (ran.run.clone(), passed);
            test.reruns.push(rerun);
        }
    }
    test
}

/// It has one example per instance, so that they vary.
fn finding(kind: &str, meaning: &str, found: &[Found]) -> Option<Finding> {
    let mut finding = Finding::default();
    for row in found.iter().filter(|row| row.kind == kind) {
        finding.count += row.count;
        let parts: Vec<_> = [&row.instance_id, &row.text].into_iter().flatten().map(String::as_str).collect();
        finding.examples.push(parts.join(": "));
    }
    (finding.finding, finding.meaning) = (kind.to_owned(), meaning.to_owned());
    (finding.count > 0).then_some(finding)
}
