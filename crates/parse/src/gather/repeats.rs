//! Tells three things apart, when a log holds several invocations.
//!
//! | The script | Is |
//! | --- | --- |
//! | `pytest unit; pytest integration` | One run of two suites |
//! | `pytest; pytest --last-failed` | One run, in which the tests that failed have a retry |
//! | `for i in 1 2 3; do pytest unit; pytest integration; done` | Three whole runs, with no retry |

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::run::{Run, fails};

/// The tests that an invocation ran, which later ones may run again.
struct Suite {
    names: usize,
    /// How many tests the runner counted.
    size: Option<u32>,
    is_complete: bool,
    invocations: usize,
}

/// Divides invocations, which are in the order of the log, into whole runs.
pub(crate) fn whole_runs(mut runs: Vec<Run<'_>>) -> Vec<Vec<Run<'_>>> {
    if runs.len() < 2 {
        return vec![runs];
    }
    let (suites, suite_of) = suites(&mut runs);
    let places = evenly(&suites, &suite_of).or_else(|| unevenly(&runs, &suites, &suite_of));
    let Some(places) = places.filter(|_| suites.iter().any(|suite| suite.names > 0)) else { return vec![runs] };
    let mut whole: Vec<Vec<Run<'_>>> = Vec::new();
    for (run, place) in runs.into_iter().zip(places) {
        whole.resize_with(whole.len().max(place + 1), Vec::new);
        whole[place].push(run);
    }
    whole
}

/// The suites, and which of them each invocation ran: none, if it had no test or is a second try.
fn suites(runs: &mut [Run<'_>]) -> (Vec<Suite>, Vec<Option<usize>>) {
    let (mut suites, mut suite_of) = (Vec::<Suite>::new(), Vec::new());
    let (mut scopes, mut unnamed) = (HashMap::default(), HashMap::default());
    let mut last_seen_in = HashMap::with_capacity(runs.iter().map(|run| run.rows.len()).sum());
    let mut failing = HashSet::default();
    // For each invocation, the suite that its tests belong to, even if it is a second try.
    let mut belongs_to: Vec<usize> = Vec::new();
    for (index, run) in runs.iter_mut().enumerate() {
        let scope = scopes.len();
        let scope = *scopes.entry((run.name(), run.package, run.is_report)).or_insert(scope);
        let key = move |id| (scope, id);
        let mut shared: HashMap<usize, usize> = HashMap::default();
        for earlier in run.names().filter_map(|id| last_seen_in.insert(key(id), index)) {
            belongs_to.get(earlier).into_iter().for_each(|&suite| *shared.entry(suite).or_default() += 1);
        }
        let likeliest = shared.into_iter().max_by_key(|&(suite, shared)| (shared, suite));
        belongs_to.push(likeliest.map_or(0, |(suite, _)| suite));
        let size = run.check().counts.map(|counts| counts.reported);
        let own = Suite { names: run.names().count(), size, is_complete: run.is_complete(), invocations: 0 };

        run.is_second_try = !run.rows.is_empty()
            && run.rows.iter().all(|row| failing.contains(&key(row.test.id)))
            && likeliest.is_some_and(|(suite, _)| own.is_smaller_than(&suites[suite]));
        for row in &run.rows {
            match fails(row.test.status) {
                true => failing.insert(key(row.test.id)),
                false => !failing.is_empty() && failing.remove(&key(row.test.id)),
            };
        }
        if run.is_second_try || own.names == 0 && own.is_complete && size.is_none_or(|size| size == 0) {
            suite_of.push(None);
            continue;
        }
        if own.names == 0 {
            // A terse or broken invocation is known only by its size.
            let suite = *unnamed.entry((scope, size)).or_insert(suites.len());
            suites.extend((suite == suites.len()).then_some(own));
            suites[suite].invocations += 1;
            suite_of.push(Some(suite));
            continue;
        }
        let same = likeliest.filter(|&(suite, shared)| own.is_same_as(&suites[suite], shared));
        let suite = same.map_or(suites.len(), |(suite, _)| suite);
        suites.extend(same.is_none().then_some(own));
        suites[suite].invocations += 1;
        belongs_to[index] = suite;
        suite_of.push(Some(suite));
    }
    (suites, suite_of)
}

impl Suite {
    fn is_smaller_than(&self, other: &Self) -> bool {
        self.is_complete && self.size.zip(other.size).map_or(self.names < other.names, |(own, other)| own < other)
    }

    /// Ids may hold a time or a random number, and a run may be killed, so not every name need be `shared`.
    fn is_same_as(&self, other: &Self, shared: usize) -> bool {
        let (fewer, more) = (self.names.min(other.names), self.names.max(other.names));
        let is_as_large = self.size.is_some() && self.size == other.size;
        shared * 2 > fewer && (is_as_large || !self.is_complete || !other.is_complete || shared * 20 >= more * 19)
    }
}

/// The whole run that each invocation is part of, if every suite was repeated as often: `ABAB` or `AABB`.
fn evenly(suites: &[Suite], suite_of: &[Option<usize>]) -> Option<Vec<usize>> {
    fn common_divisor(a: usize, b: usize) -> usize {
        if b == 0 { a } else { common_divisor(b, a % b) }
    }
    let repeats = suites.iter().map(|suite| suite.invocations).fold(0, common_divisor);
    let (mut seen, mut place) = (vec![0; suites.len()], 0);
    let place_of = |suite: &Option<usize>| {
        if let Some(suite) = *suite {
            place = seen[suite] * repeats / suites[suite].invocations;
            seen[suite] += 1;
        }
        place
    };
    (repeats > 1).then(|| suite_of.iter().map(place_of).collect())
}

/// The same where some runs ended at a failure or a kill, before their last suites: `ABC AB ABC`.
fn unevenly(runs: &[Run<'_>], suites: &[Suite], suite_of: &[Option<usize>]) -> Option<Vec<usize>> {
    // For each whole run, how many suites it has and whether the last of them gave cause to stop.
    let mut whole: Vec<(usize, bool)> = Vec::new();
    let mut places = Vec::new();
    for (run, suite) in runs.iter().zip(suite_of) {
        whole.extend((*suite == Some(0)).then_some((0, false)));
        if let Some((length, stopped)) = whole.last_mut() {
            *length += usize::from(suite.is_some());
            *stopped =
                !run.is_complete() || !run.failures.is_empty() || run.rows.iter().any(|row| fails(row.test.status));
        }
        places.push(whole.len().saturating_sub(1));
    }
    let is_whole = |&(length, stopped): &(usize, bool)| length == suites.len() || length < suites.len() && stopped;
    let has_all = whole.iter().filter(|(length, _)| *length == suites.len()).count();
    // `pytest a; pytest b; pytest a` looks the same, so one whole run is too little to go by.
    let is_cut = runs.last().is_some_and(|run| !run.is_complete());
    (whole.len() > 1 && whole.iter().all(is_whole) && has_all + usize::from(is_cut) > 1).then_some(places)
}
