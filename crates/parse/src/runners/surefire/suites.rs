//! The outcomes that Maven gives a whole class, a module and the build. Some lists name these in place of tests.

use foldhash::HashSet;

use crate::lines::Line;
use crate::runners::words::without_level;
use crate::runners::{Count, Outline, Run, fails};
use crate::{Status, Test};

/// The outcome of the class that `Tests run: 2, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0.03 s` counts.
///
/// A class passes if nothing in it failed and at least one of its tests ran.
pub(super) fn class_outcome<'a>(class: &'a str, said: Count, line: &Line<'_>) -> Test<'a> {
    let status = match said.failed {
        Some(0) if said.skipped < said.total => Status::Passed,
        Some(0) => Status::Skipped,
        _ => Status::Failed,
    };
    Test::new(class, status, line.number)
}

/// Corrects the classes' outcomes by the module's closing count, which is `said`.
///
/// ```text
/// [ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.4 s <<< FAILURE! -- in shop.LockTest
/// [WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1
/// ```
///
/// A class's count includes the tries that were repeated, so this class passed in the end.
pub(super) fn settle_classes(run: &mut Run<'_>, said: Count) {
    let passed = run.suites.iter().filter(|class| class.status == Status::Passed).map(|class| class.id);
    // A test can print a class's count, but it cannot add to the module's.
    if passed.collect::<HashSet<_>>().len() > said.total.unwrap_or(0) as usize {
        run.suites.retain(|class| class.status != Status::Passed);
    }
    let classes_with = |is_wanted: fn(&Test<'_>) -> bool| -> HashSet<_> {
        let tests = run.rows.iter().map(|row| &row.test).filter(|test| is_wanted(test));
        tests.filter_map(|test| test.id.split('#').next()).collect()
    };
    let retried = classes_with(|test| test.retries > 0);
    if retried.is_empty() {
        return;
    }
    let failed = classes_with(|test| fails(test.status));
    for class in run.suites.iter_mut().filter(|class| retried.contains(class.id) && !failed.contains(class.id)) {
        class.status = Status::Passed;
    }
}

/// The outcomes with which Maven ends a build, if they are among these lines. The build itself has the id `BUILD`.
///
/// ```text
/// [INFO] Reactor Summary for Shop 1.0:
/// [INFO] Shop - Cart ........................................ SUCCESS [  1.241 s]
/// [INFO] Shop - Stock ....................................... SKIPPED
/// [INFO] BUILD FAILURE
/// ```
pub(super) fn build_outcomes<'a: 'l, 'l>(lines: impl Iterator<Item = &'l Line<'a>>) -> Vec<Test<'a>> {
    let (mut outcomes, mut in_summary) = (Vec::new(), false);
    for line in lines {
        let text = without_level(line.text);
        if let Some(status) = text.strip_prefix("BUILD ").and_then(status) {
            outcomes.push(Test::new("BUILD", status, line.number));
            break;
        }
        in_summary |= text.starts_with("Reactor Summary");
        if in_summary && let Some((name, status)) = module(text) {
            outcomes.push(Test::new(Outline::bounded(name), status, line.number));
        }
    }
    outcomes
}

/// Reads `Shop - Cart ........ SUCCESS [  1.241 s]`. A long name leaves no room for dots.
fn module(text: &str) -> Option<(&str, Status)> {
    let untimed = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")).map_or(text, |(before, _)| before);
    let (name, word) = untimed.rsplit_once(' ')?;
    Some((name.trim_end_matches('.').trim_end(), status(word)?))
}

fn status(word: &str) -> Option<Status> {
    match word {
        "SUCCESS" => Some(Status::Passed),
        "FAILURE" => Some(Status::Failed),
        "SKIPPED" => Some(Status::Skipped),
        _ => None,
    }
}
