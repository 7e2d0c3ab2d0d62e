//! Runs that differ in as much as they can, so that whatever can flip does.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::History;
use crate::trial::Trial;

/// How many runs come first, in the runner's own order. They show which tests there are.
pub(super) const OPENING: usize = 3;

/// Far to each side, so that one of them is on another date at any hour; half an hour off; and with summer time.
/// Those in POSIX's form work in an image that has no time zone database, and the named ones in Go and Java.
const ZONES: [&str; 7] =
    ["Pacific/Kiritimati", "SST11", "America/Los_Angeles", "Asia/Kolkata", "JST-9", "Europe/Berlin", "UTC"];

/// What can be varied besides the hash seed and the time zone.
#[derive(Debug, Default)]
pub(crate) struct Suite {
    /// The tests that can be named, in the runner's own order. Empty if the order cannot be chosen.
    pub(crate) tests: Vec<String>,
    pub(crate) has_workers: bool,
}

impl Suite {
    /// The ids that every opening run has. Any other may hold a time or an address, and cannot be asked for.
    pub(crate) fn steady_ids(history: &History<'_>) -> Vec<String> {
        let opening = (0..OPENING).filter_map(|index| history.of(&trial(&Self::default(), index)).first());
        let mut orders = opening.map(|results| &results.order).filter(|order| !order.is_empty());
        let mut ids = orders.next().cloned().unwrap_or_default();
        for order in orders {
            let present: HashSet<_> = order.iter().collect();
            ids.retain(|id| present.contains(id));
        }
        ids
    }
}

/// The survey's run with this number, from 0.
pub(super) fn trial(suite: &Suite, index: usize) -> Trial {
    let Some(zone) = index.checked_sub(1).map(|earlier| ZONES[earlier % ZONES.len()]) else { return Trial::plain() };
    let varied = Trial { hash_seed: index as u32, time_zone: zone.to_owned(), ..Trial::plain() };
    if index < OPENING {
        varied
    } else if suite.has_workers && index.is_multiple_of(4) {
        Trial { parallel: true, ..varied }
    } else if suite.tests.len() < 2 {
        varied
    } else if index == OPENING {
        // With the first run, this puts each test both before and after each other one.
        Trial::plain().with_tests(suite.tests.iter().rev())
    } else {
        let mut tests: Vec<_> = suite.tests.iter().collect();
        tests.sort_by_cached_key(|test| xxh3_64_with_seed(test.as_bytes(), index as u64));
        varied.with_tests(tests)
    }
}
