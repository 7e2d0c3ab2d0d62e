//! The filters that choose attempts, as conditions on the table `entries`.

use std::collections::BTreeSet;

use super::log::Search;
use super::{Index, is_one_of};
use crate::Result;
use crate::compare;
use crate::error::refuse;
use crate::runs::{self, EvaluatedTwice, RunName, Selection, literal};
use crate::systems::{self, OutOf};

/// The filters that ask for one value of a column, each with that column.
pub(super) const COLUMNS: [(&str, &str); 7] = [
    ("instance", "instance_id"),
    ("patch", "patch_digest"),
    ("phase", "phase"),
    ("outcome", "charted_outcome"),
    ("cause", "cause"),
    ("blame", "blame"),
    ("diagnosis", "diagnosis"),
];

/// The values of the filter `show`, each in words and as a condition. Most list the attempts behind a count of `scores`.
pub const SHOWS: [(&str, &str, &str); 18] = [
    ("resolved", "resolved", "resolved"),
    ("unresolved", "unresolved", "NOT resolved"),
    ("undecided", "undecided", "is_graded AND resolved IS NULL"),
    ("concern", "resolved, with a concern", "concern IS NOT NULL"),
    ("stopped", "the agent was stopped early", "agent_status <> 'finished' AND lists_from IS NOT NULL"),
    ("by_harness", "decided by the harness", "decided_by = 'harness'"),
    ("submitted", "graded", "is_graded"),
    ("tested", "graded and tested", "is_graded AND has_log"),
    ("task_score", "counted in its task’s score", "is_graded AND phase = 'candidate' AND lacks_failures IS NOT TRUE"),
    ("ungraded", "not graded", "NOT is_graded"),
    ("no_verdict", "undecided or not graded", "resolved IS NULL"),
    ("not_the_patch", "not the patch’s fault", "blame IN ('environment', 'dataset')"),
    ("differs", "the two verdicts differ", "resolved <> swebench_resolved"),
    ("official", "officially resolved", "swebench_resolved"),
    ("published", "published as resolved", "published_resolved"),
    ("published_differs", "published otherwise", "published_resolved <> coalesce(swebench_resolved, resolved)"),
    ("empty", "with an empty patch", "patch_digest = 'empty'"),
    ("errors", "the tests did not run", "outcome = 'not_run' AND patch_digest IS DISTINCT FROM 'empty'"),
];

/// The table `searched_texts`: each text that a search looks in, with the attempts that have it.
pub(super) const SEARCHED_TEXTS: &str = "
    SELECT text, array_agg(slot) AS slots
    FROM (
        SELECT slot, instance_id AS text FROM entries
        UNION ALL SELECT slot, concat_ws('/', run, model) FROM entries
        UNION ALL SELECT slot, first_failure FROM entries
        UNION ALL SELECT slot, test_id FROM deciding_rows
        UNION ALL SELECT slot, concat_ws(': ', exception, message) FROM deciding_rows
    )
    WHERE text <> ''
    GROUP BY text";

/// The attempts that pass some filters.
#[derive(Debug, Clone)]
pub struct Chosen<'a> {
    pub(super) index: &'a Index,
    /// The runs and the instance among the filters, as the commands take them.
    pub(super) selection: Selection,
    runs: Vec<RunName>,
    pub(super) condition: String,
}

/// Whether this is the name of a filter.
pub fn is_filter(key: &str) -> bool {
    COLUMNS.iter().any(|(name, _)| *name == key)
        || ["run", "show", "category", "cluster", "finding", "shared_by", "out_of", "q"].contains(&key)
}

impl Index {
    /// The attempts that pass every one of these filters, each a name and a value. Other names are passed over.
    ///
    /// Several values of `run` choose the attempts of any of them. A run that the store does not have is refused.
    pub fn choose<'a>(&self, filters: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Chosen<'_>> {
        let filters = Vec::from_iter(filters);
        let values = |key| Vec::from_iter(filters.iter().filter(|it| it.0 == key).map(|it| it.1.to_owned()));
        let selection = Selection { runs: values("run"), instance: values("instance").pop() };
        let mut runs = self.runs.clone();
        let mut conditions = vec!["true".to_owned()];
        if !selection.runs.is_empty() {
            runs = runs::choose(&self.runs, &selection.runs)?;
            conditions.push(runs::is_among(&runs));
        }
        for (key, column) in COLUMNS {
            conditions.extend(values(key).iter().map(|value| format!("{column} = {}", literal(value))));
        }
        for show in values("show") {
            conditions.push(show_condition(&show)?);
        }
        // A cluster is a signature within a category, so one failure must have both.
        let failure = [("category", "category"), ("cluster", "signature")]
            .map(|(key, column)| values(key).pop().map(|value| format!("{column} = {}", literal(&value))));
        if failure.iter().any(Option::is_some) {
            let failure = Vec::from_iter(failure.into_iter().flatten()).join(" AND ");
            conditions.push(format!("slot IN (SELECT slot FROM attempt_clusters WHERE {failure})"));
        }
        for kind in values("finding") {
            conditions.push(format!("slot IN (SELECT slot FROM finding_attempts WHERE kind = {})", literal(&kind)));
        }
        if let [before, after] = &values("shared_by")[..] {
            let out_of = values("out_of").pop().and_then(|name| name.parse().ok()).unwrap_or_default();
            conditions.push(self.compared([before, after], out_of)?.0);
        }
        conditions.extend(Search::new(&values("q").join(" "))?.words().map(has_word));
        Ok(Chosen { index: self, selection, runs, condition: conditions.join(" AND ") })
    }

    /// The globs for the runs and the models whose names hold `part`, in any letter case, unless it chooses runs as it is.
    pub fn globs_for(&self, part: &str) -> BTreeSet<String> {
        let typed = part.trim().to_ascii_lowercase();
        let spelled = |name: &str| {
            let start = name.to_ascii_lowercase().find(&typed)?;
            let literal = |c: char| if "*?[]".contains(c) { format!("[{c}]") } else { c.to_string() };
            Some(String::from_iter(name[start..start + typed.len()].chars().map(literal)))
        };
        let glob = |name: &RunName| match (spelled(&name.run), name.model.as_deref().and_then(spelled)) {
            (Some(run), _) => Some(format!("*{run}*")),
            (None, Some(model)) => Some(format!("*/*{model}*")),
            (None, None) => spelled(&name.full()).map(|both| format!("*{both}*")),
        };
        let is_part = !typed.is_empty() && runs::matching(&self.runs, part).is_empty();
        self.runs.iter().filter(|_| is_part).filter_map(glob).collect()
    }

    /// The condition that `compare` counts an attempt, if it is of one of these sides; and how many tries it counts on each.
    pub(super) fn compared(&self, [before, after]: [&str; 2], out_of: OutOf) -> Result<(String, [u64; 2])> {
        let sides = [compare::side(&self.session, before, &[])?, compare::side(&self.session, after, &[])?];
        let tallies = systems::tallies(&self.session, &sides, out_of)?;
        let shared = || tallies[0].tasks.keys().filter(|id| tallies[1].tasks.contains_key(*id));
        let tries = [0, 1].map(|side| shared().map(|id| tallies[side].tasks[id].attempts).sum());
        let shared = is_one_of("instance_id", shared().map(String::as_str));
        Ok((format!("is_graded AND {} AND {shared}", out_of.condition()), tries))
    }
}

pub(super) fn show_condition(show: &str) -> Result<String> {
    match SHOWS.iter().find(|(name, ..)| *name == show) {
        Some((.., condition)) => Ok(format!("({condition})")),
        None => refuse!("“{show}” is no value of “show”; take it out of the address."),
    }
}

/// The condition that one of an attempt's texts has this word, or that its id starts with it.
fn has_word(word: &str) -> String {
    let word = literal(&word.to_lowercase());
    format!(
        "slot IN (
            SELECT unnest(slots) FROM searched_texts WHERE contains(lower(text), {word})
            UNION SELECT slot FROM entries WHERE length({word}) >= 6 AND starts_with(attempt_id, {word})
        )"
    )
}

impl Chosen<'_> {
    /// Their rows, for a `FROM`. More conditions may follow, each after an `AND`.
    pub(super) fn rows(&self) -> String {
        format!("entries WHERE {}", self.condition)
    }

    /// Those of them that the one of [`SHOWS`] with this name chooses.
    pub fn showing(&self, show: &str) -> Result<Self> {
        Ok(Self { condition: format!("{} AND {}", self.condition, show_condition(show)?), ..self.clone() })
    }

    /// The runs and the instance among the filters.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// How many they are.
    pub fn count(&self) -> Result<usize> {
        self.index.count(&self.rows())
    }

    /// The pairs among the chosen runs that hold the same patches.
    pub fn evaluated_twice(&self) -> impl Iterator<Item = &EvaluatedTwice> {
        let is_chosen = |run| self.runs.binary_search(run).is_ok();
        self.index.evaluated_twice.iter().filter(move |pair| pair.runs.iter().all(is_chosen))
    }
}
