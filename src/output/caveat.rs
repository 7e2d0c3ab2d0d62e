//! Warnings that several commands give.

use testsift_analysis::runs::{EvaluatedTwice, short_names};

use super::{count, warn};

/// How many pairs are named before the rest are only counted.
const NAMED: usize = 3;

pub(crate) fn warn_evaluated_twice(pairs: &[EvaluatedTwice]) {
    let names = short_names(pairs.iter().flat_map(|pair| &pair.runs));
    for EvaluatedTwice { runs: [first, second], patches, .. } in pairs.iter().take(NAMED) {
        let (first, second, tasks) = (&names[first], &names[second], count(*patches, "task"));
        warn(format!("`{first}` and `{second}` evaluate the same patches at {tasks}, and both count. Leave one out."));
    }
    if pairs.len() > NAMED {
        warn(format!("so do {} of runs", count(pairs.len() - NAMED, "more pair")));
    }
}
