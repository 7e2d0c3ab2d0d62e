//! Results that pytest's lines give without the session around them.

use bumpalo::Bump;

use super::entry::summary_entry;
use super::node_id;
use super::outcome::{self, Category, StatusWord};
use crate::lines::Lines;
use crate::{Status, Test};

/// Reads each result in a progress line or an entry of the summary. Under `-s` the status may have a line of its own:
///
/// ```text
/// tests/test_cart.py::test_total PASSED                  [ 50%]
/// tests/test_cart.py::test_tax warming the cache
/// FAILED
/// FAILED tests/test_cart.py::test_tax - KeyError: 'tax'
/// ```
pub(crate) fn lone_results<'a>(lines: Lines<'a>, arena: &'a Bump) -> Vec<Test<'a>> {
    let mut tests = Vec::new();
    let mut running = None;
    for line in lines {
        let text = without_line_number(line.text);
        let result = if let Some(named) = outcome::worker_line(text).or_else(|| entry(text)) {
            running = None;
            Some(named)
        } else if let Some(named) = outcome::test_line(text) {
            running = named.verdict.is_none().then_some(named.id);
            named.verdict.map(|verdict| (named.id, verdict))
        } else {
            outcome::verdict(outcome::progress_mark(text).0).and_then(|verdict| Some((running.take()?, verdict)))
        };
        let test = |(id, verdict)| Some(Test::new(node_id::without_instance(id, arena), status(verdict)?, line.number));
        tests.extend(result.and_then(test));
    }
    tests
}

/// Drops the `41:` that `grep -n` puts before a line.
fn without_line_number(line: &str) -> &str {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(':').filter(|after| rest.len() < line.len() && !after.starts_with(':')).unwrap_or(line)
}

fn entry(line: &str) -> Option<(&str, StatusWord<'_>)> {
    let (rest, verdict) = outcome::status_first(line)?;
    let (id, _) = summary_entry(rest, verdict.word, &mut |_| false)?;
    node_id::name_start(id).map(|_| (id, verdict))
}

/// None for what does not settle a test: a try that is repeated, or a subtest that did not fail.
fn status(verdict: StatusWord<'_>) -> Option<Status> {
    Some(match verdict.word {
        Category::Failed => Status::Failed,
        _ if verdict.of_subtest => return None,
        Category::Passed => Status::Passed,
        Category::Error => Status::Error,
        Category::Skipped => Status::Skipped,
        Category::Xfailed => Status::Xfailed,
        Category::Xpassed => Status::Xpassed,
        Category::Rerun => return None,
    })
}
