//! What the file's script filters marks by: the keys and values that an address can hold.

use std::collections::{BTreeMap, HashMap};

use crate::report::address::Address;
use crate::report::grid::Grid;
use crate::report::sections::MAX_CLUSTERS;
use crate::report::text::{name, show_in_words, words};
use crate::report::{Report, ShownAttempt};

pub(crate) struct Tags<'a> {
    /// Each key and value, with its number.
    numbers: BTreeMap<(&'static str, String), usize>,
    /// The numbers of each marked attempt's tags, by its id.
    of_attempt: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Tags<'a> {
    pub(crate) fn new(report: &'a Report, grid: &Grid<'a>) -> Self {
        let of_attempt = grid.marks.iter().map(|(_, attempt)| (&*attempt.attempt_id, Vec::new())).collect();
        let mut tags = Self { numbers: BTreeMap::new(), of_attempt };
        for (_, attempt) in &grid.marks {
            let id = &attempt.attempt_id;
            tags.add(id, "run", &attempt.run_key());
            attempt.kinds().for_each(|kind| tags.add(id, "show", kind));
            for (key, value) in
                [("outcome", &attempt.outcome), ("cause", &attempt.cause), ("diagnosis", &attempt.diagnosis)]
            {
                value.iter().for_each(|value| tags.add(id, key, value));
            }
        }
        for cluster in report.clusters.iter().take(MAX_CLUSTERS) {
            for id in cluster.attempt_ids.iter().chain([&cluster.example]) {
                tags.add(id, "category", &cluster.category);
                tags.add(id, "cluster", &cluster.signature);
            }
        }
        for finding in &report.findings {
            finding.attempt_ids.iter().for_each(|id| tags.add(id, "finding", &finding.finding));
        }
        tags
    }

    fn add(&mut self, attempt_id: &str, key: &'static str, value: &str) {
        let Some(own) = self.of_attempt.get_mut(attempt_id) else { return };
        let next = self.numbers.len();
        let number = *self.numbers.entry((key, value.to_owned())).or_insert(next);
        own.extend((!own.contains(&number)).then_some(number));
    }

    /// An attempt's numbers, between spaces.
    pub(crate) fn of(&self, attempt: &ShownAttempt) -> String {
        let numbers = self.of_attempt.get(&*attempt.attempt_id).into_iter().flatten();
        numbers.map(usize::to_string).collect::<Vec<_>>().join(" ")
    }

    /// Each tag's number, its query and its value in words.
    pub(crate) fn all(&self) -> impl Iterator<Item = (usize, Address, String)> {
        self.numbers.iter().map(|((key, value), &number)| {
            let shown = match *key {
                "run" | "cluster" => name(value),
                "show" => show_in_words(value),
                _ => words(value),
            };
            (number, Address::new("", "").with(key, value), shown)
        })
    }
}
