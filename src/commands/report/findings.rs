//! What `flaky` and `audit` find, for the page.

use anyhow::Result;
use indexmap::IndexMap;
use testsift_analysis::audit::{self, InstanceFindings};
use testsift_analysis::flaky::{self, Outcome};
use testsift_analysis::runs::Selection;
use testsift_query::Session;
use testsift_report::{Finding, FlakyTest, Report, Rerun};

use crate::output::{count, thousands};

/// A runner can retry without end.
const RETRIES_SHOWN: usize = 10;

pub(super) fn add(session: &Session, selection: &Selection, report: &mut Report) -> Result<()> {
    let flaky = flaky::outcomes(session, selection)?;
    report.rerun_evidence = format!(
        "Only a rerun or a retry can show it, and {} of {} had one patch run twice.",
        thousands(flaky.reruns.rerun),
        count(flaky.reruns.instances, "instance")
    );
    let same_test = |a: &Outcome, b: &Outcome| (&a.instance_id, &a.test_id) == (&b.instance_id, &b.test_id);
    report.flaky = together(flaky.tests.chunk_by(same_test).map(flaky_test));

    let found = audit::by_instance(session, selection)?;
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

fn flaky_test(reruns: &[Outcome]) -> FlakyTest {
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
fn finding(kind: &str, meaning: &str, found: &[InstanceFindings]) -> Option<Finding> {
    let mut finding = Finding::default();
    for row in found.iter().filter(|row| row.kind == kind) {
        finding.count += row.count;
        let parts: Vec<_> = [&row.instance_id, &row.example].into_iter().flatten().map(String::as_str).collect();
        finding.examples.push(parts.join(": "));
    }
    (finding.finding, finding.meaning) = (kind.to_owned(), meaning.to_owned());
    (finding.count > 0).then_some(finding)
}
