//! The table `entries`, which has a row for each attempt, and lists of its rows.

use std::collections::HashMap;
use std::ops::{Deref, Range};

use serde::Deserialize;

use super::{Chosen, Index, SHOWS, is_one_of, limit};
use crate::Result;
use crate::error::refuse;
use crate::explain::{self, AttemptVerdict};

/// `place` is the usual order of attempts: by instance, then baselines, gold and candidates, then by run.
const ENTRIES: &str = "
    SELECT
        v.*, a.phase, a.patch_digest, a.has_log, a.lacks_failures, a.lists_from IS NOT NULL AS is_graded,
        coalesce(f.raised, v.problem, v.evidence) AS first_failure,
        CASE WHEN a.lists_from IS NOT NULL THEN coalesce(v.outcome, 'unknown') END AS charted_outcome,
        o.place
    FROM ({verdicts}) v
    JOIN scored_attempts a ON a.slot = v.slot
    JOIN (
        SELECT slot, CAST(row_number() OVER (
            ORDER BY instance_id NULLS FIRST, phase <> 'baseline', phase <> 'gold', run, model NULLS FIRST, attempt_id
        ) AS BIGINT) AS place
        FROM stored.attempts
    ) o ON o.slot = v.slot
    LEFT JOIN (
        SELECT slot, first_value(concat_ws(': ', exception, message) ORDER BY line, test_id) AS raised
        FROM deciding_rows WHERE concat(exception, message) <> '' GROUP BY slot
    ) f ON f.slot = v.slot";

/// What attempts can be sorted by, each with its terms of `ORDER BY`.
const ORDERS: [(&str, &[&str]); 7] = [
    ("instance", &[]),
    ("run", &["run", "model"]),
    ("cause", &["resolved", "cause"]),
    ("diagnosis", &["diagnosis"]),
    ("f2p", &["f2p_total - f2p_passed"]),
    ("p2p", &["p2p_total - p2p_passed"]),
    ("failure", &["first_failure"]),
];

/// An attempt and its verdict as `explain` has them, with what a list of attempts shows besides.
#[derive(Debug, Clone, Deserialize)]
pub struct Entry {
    /// The attempt and its verdict.
    #[serde(flatten)]
    pub verdict: AttemptVerdict,
    /// As in `attempts`.
    pub phase: String,
    /// As in `attempts`.
    pub patch_digest: Option<String>,
    /// Its first deciding failure, or else the line that shows its cause.
    pub first_failure: Option<String>,
    /// The names of those of [`SHOWS`] that choose it, between spaces.
    pub(super) shows: String,
}

/// The order of a list: the name of a column, with `-` before it for the reverse. The default is the usual order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sort<'a>(pub Option<&'a str>);

/// The query of the table `entries`.
pub(super) fn query() -> String {
    let shows = SHOWS.map(|(name, _, condition)| format!("CASE WHEN {condition} THEN '{name}' END"));
    let entries = ENTRIES.replace("{verdicts}", &explain::attempts("true"));
    format!("SELECT *, concat_ws(' ', {}) AS shows FROM ({entries})", shows.join(", "))
}

impl Sort<'_> {
    /// What follows `ORDER BY`, given each column's terms and the term that settles ties.
    pub(super) fn terms(self, columns: &[(&str, &[&str])], last: &str) -> Result<String> {
        let Some(value) = self.0 else { return Ok(last.to_owned()) };
        let Some((_, terms)) = columns.iter().find(|(name, _)| *name == value.trim_start_matches('-')) else {
            refuse!("“{value}” is no value of “sort”; take it out of the address.")
        };
        let direction = if value.starts_with('-') { "DESC NULLS LAST" } else { "NULLS FIRST" };
        Ok(Vec::from_iter(terms.iter().chain([&last]).map(|term| format!("{term} {direction}"))).join(", "))
    }
}

impl Deref for Entry {
    type Target = AttemptVerdict;

    fn deref(&self) -> &AttemptVerdict {
        &self.verdict
    }
}

impl Entry {
    /// Whether the one of [`SHOWS`] with this name chooses it.
    pub fn is(&self, show: &str) -> bool {
        self.shows.split(' ').any(|own| own == show)
    }

    /// How many listed names did not pass.
    pub fn not_passed(&self) -> u64 {
        let short = |total: Option<u64>, passed: Option<u64>| total.unwrap_or(0).saturating_sub(passed.unwrap_or(0));
        short(self.f2p_total, self.f2p_passed).saturating_add(short(self.p2p_total, self.p2p_passed))
    }

    /// Whether two attempts at one task tried one patch in one phase.
    pub fn has_the_patch_of(&self, other: &Self) -> bool {
        (self.patch_digest.is_some() || self.phase != "candidate")
            && (&self.phase, &self.patch_digest) == (&other.phase, &other.patch_digest)
    }
}

impl Index {
    /// The attempt with this id, or the only one whose id starts with these six or more characters.
    pub fn entry(&self, id: &str) -> Result<Option<Entry>> {
        let sql = "SELECT * FROM entries WHERE length($id) >= 6 AND starts_with(attempt_id, $id) LIMIT 2";
        let mut matches = self.session.rows(sql, &[("id", id.into())])?;
        Ok(matches.pop().filter(|_| matches.is_empty()))
    }
}

impl Chosen<'_> {
    /// Some rows of the list of them.
    pub fn entries(&self, sort: Sort<'_>, rows: &Range<usize>) -> Result<Vec<Entry>> {
        self.read(&format!(
            "SELECT slot FROM {} ORDER BY {} {}",
            self.rows(),
            sort.terms(&ORDERS, "place")?,
            limit(rows)
        ))
    }

    /// Some rows of the list in which those that tried one patch stand together.
    pub fn by_patch(&self, rows: &Range<usize>) -> Result<Vec<Entry>> {
        let first = "min(place) OVER (PARTITION BY phase, coalesce(patch_digest, attempt_id))";
        self.read(&format!("SELECT slot, {first} AS first FROM {} ORDER BY first, place {}", self.rows(), limit(rows)))
    }

    /// The first `most` of them at each of these instances.
    pub fn at_instances<'a>(&self, instances: impl IntoIterator<Item = &'a str>, most: usize) -> Result<Vec<Entry>> {
        self.read(&format!(
            "SELECT slot, place FROM {} AND {}
            QUALIFY row_number() OVER (PARTITION BY instance_id ORDER BY place) <= {most} ORDER BY place",
            self.rows(),
            is_one_of("instance_id", instances)
        ))
    }

    /// Those of them that have one of these ids.
    pub fn with_ids<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Vec<Entry>> {
        self.read(&format!("SELECT slot FROM {} AND {} ORDER BY place", self.rows(), is_one_of("attempt_id", ids)))
    }

    /// The first `most` of them, run by run, at no more than `most_instances`. Runs with more graded attempts go first.
    pub fn sample(&self, most: usize, most_instances: usize) -> Result<Vec<Entry>> {
        self.read(&format!(
            "WITH chosen AS (
                SELECT slot, place, is_graded, concat(instance_id) AS instance, concat(run, chr(31), model) AS name FROM {}
            ),
            runs AS (
                SELECT name, row_number() OVER (ORDER BY sum(CAST(is_graded AS INT)) DESC, count(*) DESC, name) AS rank
                FROM chosen GROUP BY name
            ),
            ranked AS (SELECT slot, instance, CAST(rank AS BIGINT) * 1000000000 + place AS turn FROM runs JOIN chosen USING (name)),
            instances AS (SELECT instance FROM ranked GROUP BY instance ORDER BY min(turn) LIMIT {most_instances})
            SELECT slot FROM instances JOIN ranked USING (instance) ORDER BY turn LIMIT {most}",
            self.rows()
        ))
    }

    /// The entries of the slots that a query gives, in its order. Sorting whole rows would take far more memory.
    fn read(&self, sql: &str) -> Result<Vec<Entry>> {
        #[derive(Deserialize)]
        struct Row {
            slot: i64,
        }
        let rows = self.index.session.rows::<Row>(sql, &[])?;
        let places: HashMap<_, _> = rows.iter().enumerate().map(|(place, row)| (row.slot, place)).collect();
        let sql = format!("SELECT * FROM entries WHERE {}", crate::slots::is_among(places.keys().copied()));
        let mut entries = self.index.session.rows::<Entry>(&sql, &[])?;
        entries.sort_by_key(|entry| places.get(&entry.slot));
        Ok(entries)
    }
}
