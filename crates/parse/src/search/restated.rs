//! Keeps one account of tests that a console and a report both tell of, as after `pytest; cat junit.xml`.

use foldhash::{HashMap, HashSet};

use crate::run::{Run, TestRow, fails};
use crate::{FailureKind, Raised, Status, Test};

/// They are the same tests if there are as many, with names that end alike.
///
/// The account that names more is kept, or else the console's. A failure in the other stands too.
pub(super) fn once(runs: Vec<Run<'_>>) -> Vec<Run<'_>> {
    if !runs.iter().any(|run| run.is_report) {
        return runs;
    }
    let side = |is_report: bool| {
        let size = |run: &Run<'_>| run.check().counts.map_or(run.rows.len(), |counts| counts.reported as usize);
        let own = runs.iter().filter(|run| run.is_report == is_report);
        own.fold((0, 0), |(tests, rows), run| (tests + size(run), rows + run.rows.len()))
    };
    let ((reported, named), (counted, shown)) = (side(true), side(false));
    if reported == 0 || reported != counted && named != shown || !names_end_alike(&runs) {
        return runs;
    }
    let (mut kept, dropped): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.is_report == (named > shown));
    keep_failures(&mut kept, &dropped);
    kept
}

/// Each format spells ids its own way, but `tests/test_cart.py::test_adds` and `test_cart#test_adds` end in one word.
fn names_end_alike(runs: &[Run<'_>]) -> bool {
    let last_words = |is_report: bool| -> HashSet<&str> {
        let rows = runs.iter().filter(|run| run.is_report == is_report).flat_map(|run| &run.rows);
        rows.filter_map(|row| row.test.id.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()))
            .collect()
    };
    let (reported, shown) = (last_words(true), last_words(false));
    reported.intersection(&shown).count() * 4 >= reported.len().min(shown.len()) * 3
}

/// Fails each test that passed in the account that is kept, and failed in the other:
///
/// ```text
/// FAILED tests/test_cart.py::test_adds - assert 3 == 2
/// <testcase classname="tests.test_cart" name="test_adds" />
/// ```
///
/// A failure that fits no one row is unread, so that no pass counts.
fn keep_failures<'a>(kept: &mut [Run<'a>], dropped: &[Run<'a>]) {
    if !dropped.iter().any(Run::has_failure) {
        return;
    }
    // The run and the row that have each id and each name, unless several do.
    let mut places: HashMap<&str, Option<(usize, usize)>> = HashMap::default();
    for (index, run) in kept.iter().enumerate() {
        for (row, TestRow { test, .. }) in run.rows.iter().enumerate() {
            for name in [test.id].into_iter().chain(Some(own_name(test.id)).filter(|name| *name != test.id)) {
                places.entry(name).and_modify(|place| *place = None).or_insert(Some((index, row)));
            }
        }
    }
    for run in dropped {
        let failures = run.failures.iter().rev().filter(|failure| failure.kind != FailureKind::Retry);
        let raised: HashMap<_, _> = failures.map(|failure| (failure.test_id, failure.raised)).collect();
        for failed in run.rows.iter().filter(|row| fails(row.test.status)) {
            let place = places.get(failed.test.id).or_else(|| places.get(own_name(failed.test.id)));
            let Some(&Some((index, row))) = place else { continue };
            let row = &mut kept[index].rows[row];
            if matches!(row.test.status, Status::Passed | Status::Xpassed) && row.test.retries == 0 {
                let line = failed.test.line;
                row.test = Test { status: failed.test.status, line, first_line: line, ..row.test };
                let own = Some(failed.raised).filter(|own| *own != Raised::default());
                row.raised = own.or(raised.get(failed.test.id).copied()).unwrap_or_default();
            }
        }
    }
    // Formats count subtests and hooks differently, so only rows are compared, unless one account has no failure at all.
    let failed_rows = |runs: &[Run<'_>]| {
        runs.iter().flat_map(|run| &run.rows).filter(|row| fails(row.test.status) || row.test.retries > 0).count()
    };
    let has_failure = kept.iter().any(Run::has_failure) || failed_rows(kept) > 0;
    if !has_failure || failed_rows(dropped) > failed_rows(kept) {
        let line = dropped.iter().filter(|run| run.has_failure()).find_map(|run| run.closed.or(Some(run.span?.1)));
        kept.iter_mut().take(1).for_each(|run| run.unread_failures = run.unread_failures.or(line));
    }
}

/// A test's name without its file, class or suites: `test_adds[a.b]` of `tests/test_cart.py::test_adds[a.b]`.
fn own_name(id: &str) -> &str {
    let path = id.split(['[', '(']).next().unwrap_or(id);
    let after = |separator: &str| path.rfind(separator).map(|at| at + separator.len());
    let start = ["::", " > ", "#"].into_iter().filter_map(after).max().or_else(|| after("."));
    &id[start.unwrap_or(0)..]
}
