//! What the audit finds on some attempts and on their tasks.

use std::ops::Range;

use serde::Deserialize;

use super::log::Search;
use super::{Chosen, Index, limit};
use crate::Result;
use crate::audit::{self, Finding, Harm};
use crate::runs::literal;

/// The table `finding_attempts`: each kind, with the attempts that show it or that are at a task which has it.
pub(super) const FINDING_ATTEMPTS: &str = "
    SELECT kind, slot FROM (SELECT DISTINCT kind, attempt_id FROM findings) JOIN entries USING (attempt_id)
    UNION ALL
    SELECT kind, slot
    FROM (SELECT DISTINCT kind, instance_id FROM findings WHERE attempt_id IS NULL) JOIN entries USING (instance_id)";

const ORDER: &str = "instance_id, name, path, line, detail";

/// The rows of `findings` that pass some filters.
#[derive(Debug)]
pub struct ChosenFindings<'a> {
    /// The attempts of the chosen runs at the chosen instance.
    attempts: Chosen<'a>,
    condition: String,
}

/// The chosen findings of one kind.
#[derive(Debug, Deserialize)]
pub struct FindingKind {
    /// The kind.
    pub kind: String,
    /// How many there are.
    pub findings: usize,
    /// How many instances they are at.
    pub instances: usize,
    /// How many attempts the filter `finding` lists for the kind, among the chosen runs and instance.
    pub attempts: usize,
    /// The first finding at each of the first few instances.
    #[serde(skip)]
    pub examples: Vec<Finding>,
}

impl FindingKind {
    /// What the kind means, if `audit` says.
    pub fn meaning(&self) -> &'static str {
        audit::kinds().find(|(kind, _)| *kind == self.kind).map_or("", |(_, meaning)| meaning)
    }

    /// What it does to verdicts.
    pub fn harm(&self) -> Harm {
        Harm::of(&self.kind)
    }
}

impl Index {
    /// The findings that pass the filters `run`, `instance`, `attempt`, `finding` and `q` among these.
    ///
    /// A run has the findings on its attempts, and those on the tasks that it tried.
    pub fn findings<'a>(&self, filters: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<ChosenFindings<'_>> {
        let filters = Vec::from_iter(filters);
        let attempts = self.choose(filters.iter().copied().filter(|(key, _)| matches!(*key, "run" | "instance")))?;
        let mut conditions = vec!["true".to_owned()];
        if !attempts.selection.runs.is_empty() {
            conditions.push(format!(
                "coalesce(attempt_id, instance_id) IN (SELECT attempt_id FROM {0} UNION SELECT instance_id FROM {0})",
                attempts.rows()
            ));
        }
        let has_word = |word: &str| {
            format!("contains(lower(concat_ws(' ', instance_id, name, detail)), {})", literal(&word.to_lowercase()))
        };
        for (key, value) in filters {
            match key {
                "instance" | "attempt" => conditions.push(format!("{key}_id = {}", literal(value))),
                "finding" => conditions.push(format!("kind = {}", literal(value))),
                "q" => conditions.extend(Search::new(value)?.words().map(has_word)),
                _ => {}
            }
        }
        Ok(ChosenFindings { attempts, condition: conditions.join(" AND ") })
    }
}

impl ChosenFindings<'_> {
    /// Each kind among them with up to `examples` of it, the most harmful first.
    pub fn kinds(&self, examples: usize) -> Result<Vec<FindingKind>> {
        let Self { attempts, condition } = self;
        let counts = format!(
            "SELECT kind, findings, instances, coalesce(attempts, 0) AS attempts
            FROM (
                SELECT kind, count(*) AS findings, count(DISTINCT instance_id) AS instances
                FROM findings WHERE {condition} GROUP BY kind
            )
            LEFT JOIN (
                SELECT kind, count(*) AS attempts FROM finding_attempts WHERE slot IN (SELECT slot FROM {}) GROUP BY kind
            ) USING (kind)
            ORDER BY kind",
            attempts.rows()
        );
        let firsts = format!(
            "SELECT * FROM (SELECT DISTINCT ON (kind, instance_id) * FROM findings WHERE {condition} ORDER BY kind, {ORDER})
            QUALIFY row_number() OVER (PARTITION BY kind ORDER BY instance_id) <= {examples}
            ORDER BY instance_id"
        );
        let (mut kinds, firsts): (Vec<FindingKind>, _) =
            crate::both(|| Ok(attempts.index.session.rows(&counts, &[])?), || self.read(&firsts))?;
        for finding in firsts {
            if let Some(kind) = kinds.iter_mut().find(|kind| kind.kind == finding.kind) {
                kind.examples.push(finding);
            }
        }
        kinds.sort_by_key(|own| audit::kinds().take_while(|(kind, _)| *kind != own.kind).count());
        Ok(kinds)
    }

    /// Some rows of the list of them, by instance and name.
    pub fn list(&self, rows: &Range<usize>) -> Result<Vec<Finding>> {
        self.read(&format!("SELECT * FROM findings WHERE {} ORDER BY {ORDER} {}", self.condition, limit(rows)))
    }

    fn read(&self, sql: &str) -> Result<Vec<Finding>> {
        let findings = self.attempts.index.session.rows::<Finding>(sql, &[])?.into_iter();
        Ok(findings.map(|finding| Finding { harm: Harm::of(&finding.kind), ..finding }).collect())
    }
}
