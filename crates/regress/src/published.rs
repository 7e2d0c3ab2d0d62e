//! What a harness published, as a side of a comparison.
//!
//! Its files say less than a parser does: only whether a name passed, and often only of the listed names. So it differs
//! from the other side only in what it says.

use testsift_grade::Task;
use testsift_store::Attempt;

use crate::Fault;
use crate::answer::{Answer, Meaning, Statuses, is_cut};

/// The harness's word on `attempt`, which is `other`'s wherever the harness has none or the same.
pub(crate) fn answer(attempt: &Attempt, task: Option<&Task>, other: Option<&Answer>) -> Result<Answer, Fault> {
    let resolved = attempt.valid_published().resolved;
    let own = attempt.statuses().filter(|own| !own.passed.is_empty());
    if resolved.is_none() && own.is_none() {
        return Err(Fault::NotPublished);
    }
    let mut statuses = other.map(|other| other.statuses.clone()).unwrap_or_default();
    let Some(own) = own else { return Ok(Answer { statuses, resolved }) };
    // Where these are all the names that its parser found, a listed name that they lack did not pass.
    for listed in task.map_or(&[][..], Task::names).iter().filter(|_| !own.are_its_lists) {
        if !own.passed.contains_key(&listed.name) && meaning(&statuses, &listed.name) == Some(Meaning::Passes) {
            statuses.remove(&listed.name);
        }
    }
    for (name, passed) in own.passed {
        let agrees = match meaning(&statuses, &name) {
            // Graders differ on whether a skip keeps a test, and their reports do not tell one from a pass.
            Some(Meaning::Skipped) => !passed || own.are_its_lists,
            theirs => passed == (theirs == Some(Meaning::Passes)),
        };
        if !agrees {
            statuses.insert(name, if passed { "PASSED" } else { "FAILED" }.to_owned());
        }
    }
    Ok(Answer { statuses, resolved })
}

/// A report has the listed `test_parse[a`, which swebench 5 completes to its parser's `test_parse[a b]`.
fn meaning(statuses: &Statuses, name: &str) -> Option<Meaning> {
    if let Some(word) = statuses.get(name) {
        return Meaning::of(word);
    }
    let start = is_cut(name).then(|| format!("{name} "))?;
    let completed = statuses.range(start.clone()..).take_while(|(whole, _)| whole.starts_with(&start));
    completed.filter_map(|(_, word)| Meaning::of(word)).max()
}
