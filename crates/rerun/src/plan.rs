//! Which runs to make next.
//!
//! 1. A `survey` changes many things at once, so that tests flip.
//! 2. For each test that did, an `inquiry` changes one thing at a time, and repeats the pass and the failure. These are
//!    runs of the whole suite, so tests with one cause share them.
//! 3. Where that thing is the order, the inquiry bisects to the test that matters.
//! 4. The survey goes on, for the tests that seldom fail.
//!
//! The plan keeps no state. It is worked out from the `history` each time, so it goes on wherever it stopped.

mod history;
mod inquiry;
mod survey;
#[cfg(test)]
mod tests;

pub(crate) use self::history::History;
use self::inquiry::{Inquiry, Pause};
use self::survey::OPENING;
pub(crate) use self::survey::Suite;
use crate::trial::Trial;

/// How many runs the survey makes before any flip is followed up.
const FIRST_SURVEY: usize = 12;
/// How many it makes at least.
const WHOLE_SURVEY: usize = 20;
/// So many runs show, with 95% confidence, a test that fails one time in ten.
const WHOLE_RUNS: usize = 29;
/// How many tests are bisected before the survey goes on. One polluter may have more victims than any budget has runs.
const FIRST_BISECTIONS: usize = 4;

/// A run that is due, and what it is for.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub(crate) trial: Trial,
    pub(crate) purpose: &'static str,
}

/// Up to `most` runs, none of which depends on another's outcome. There are none when there is no more to learn.
pub(crate) fn next(suite: Option<&Suite>, history: &History<'_>, most: usize) -> Vec<Step> {
    let unknown = Suite::default();
    let survey = |runs: usize| -> Vec<_> {
        let trials = (0..runs).map(|index| survey::trial(suite.unwrap_or(&unknown), index));
        let due = trials.filter(|trial| history.of(trial).is_empty());
        due.map(|trial| Step { trial, purpose: "survey" }).take(most).collect()
    };
    let first = [OPENING, FIRST_SURVEY].into_iter().map(survey).find(|steps| !steps.is_empty());
    let Some(suite) = suite.filter(|_| first.is_none()) else { return first.unwrap_or_default() };

    let surveyed = (0..FIRST_SURVEY).filter_map(|index| history.first_of(&survey::trial(suite, index))).max();
    let inquiries: Vec<_> =
        history.flips().map(|test| Inquiry::new(suite, history, test, surveyed.unwrap_or(0))).collect();
    let isolating = wanted(inquiries.iter().map(|inquiry| inquiry.isolate().map(drop)), most);
    if !isolating.is_empty() {
        return isolating;
    }
    let bisections =
        || inquiries.iter().filter_map(|inquiry| Some(inquiry.bisect(&inquiry.isolate().ok()?.of_order()?)));
    let bisecting = wanted(bisections().take(FIRST_BISECTIONS), most);
    if !bisecting.is_empty() {
        return bisecting;
    }
    let made = (0..).take_while(|&index| !history.of(&survey::trial(suite, index)).is_empty()).count();
    let surveying = survey(WHOLE_SURVEY.max(made + WHOLE_RUNS.saturating_sub(history.whole_runs(suite))));
    if surveying.is_empty() { wanted(bisections(), most) } else { surveying }
}

/// The runs that some inquiries wait for, each trial for only the first of them.
fn wanted(inquiries: impl Iterator<Item = Result<(), Pause>>, most: usize) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    for inquiry in inquiries {
        if let Err(Pause::Needs { step, times }) = inquiry
            && steps.iter().all(|earlier| earlier.trial != step.trial)
        {
            steps.extend(std::iter::repeat_n(step, times));
        }
        if steps.len() >= most {
            break;
        }
    }
    steps.truncate(most);
    steps
}
