//! A dataset whose lists come from the logs.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use testsift_grade::swebench::Parser;

use super::decision::{Assurance, Decision, Reason};
use super::names::Lists;
use super::{Sides, TestTransition, Transitions, proof, spelling};
use crate::error::refuse;
use crate::{DatasetRow, Result};

/// A list that stood in for a baseline would only be copied, not derived.
const DERIVED: &str =
    "SELECT * FROM tests WHERE basis = 'baseline' AND transition <> 'SKIPPED' ORDER BY instance_id, test_id";

/// The column of an emitted task that has the FAIL_TO_PASS names whose file did not load before the patch.
const NOT_LOADED: &str = "not_loaded_before";

/// A task on its way to a decision.
pub(super) struct Draft<'s> {
    pub(super) instance_id: String,
    pub(super) row: DatasetRow,
    pub(super) sides: &'s Sides,
    pub(super) lists: Lists,
    /// Whether its names are spelled as an official parser does.
    pub(super) is_official: bool,
    /// Why it must go, once that is known.
    pub(super) dropped: Option<(Reason, String)>,
}

/// How derived lists write a test's name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Spelling {
    /// As the task's official parser does if it has one, and otherwise as its true id.
    #[default]
    Auto,
    /// As its true id.
    Id,
    /// As the task's official parser does, or the usual one for its runner if it has none.
    Swebench,
}

/// Tasks whose lists come from the logs, and what was left out of them.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct DerivedLists {
    /// The tasks, with the other columns of any stored dataset.
    pub tasks: Vec<DatasetRow>,
    /// What became of each task that a log or a dataset has, by instance.
    pub decisions: Vec<Decision>,
    /// The instances that lack a completed attempt on one side.
    pub unpaired: Vec<String>,
    /// Those whose official parser is not reproduced, so that its spelling is unknown.
    pub no_parser: Vec<String>,
    /// Those with no FAIL_TO_PASS test.
    pub no_fail_to_pass: Vec<String>,
    /// How many tests the official parser misses, or takes for a failing one.
    pub unspelled: usize,
    /// The instances with a true id that their official parser does not know, so that it would fail gold.
    pub unofficial: Vec<String>,
    /// How many tests are unstable.
    pub unstable: usize,
    /// How many have an id that changes from run to run.
    pub volatile: usize,
    /// The instances whose own logs are graded wrongly by the lists that come from them.
    pub misgraded: Vec<String>,
}

impl Transitions<'_> {
    /// The FAIL_TO_PASS and PASS_TO_PASS lists of each instance that has a usable attempt on both sides.
    pub fn derive_lists(&self, spelling: Spelling, assurance: Assurance) -> Result<DerivedLists> {
        let needed = assurance.runs()?;
        self.refuse_if_none_is_paired()?;
        let snapshot = self.session.snapshot();
        let id = |row: &DatasetRow| row.get("instance_id").and_then(Value::as_str).map(str::to_owned);
        let mut rows: BTreeMap<_, _> =
            snapshot.dataset_rows()?.into_iter().filter_map(|row| Some((id(&row)?, row))).collect();
        rows.retain(|id, _| self.only.as_ref().is_none_or(|only| only == id));
        self.instances.keys().for_each(|id| _ = rows.entry(id.clone()).or_default());

        let (mut by_instance, no_sides, mut drafts) = (self.lists()?, Sides::default(), Vec::new());
        for (instance_id, mut row) in rows {
            let sides = self.instances.get(&instance_id).unwrap_or(&no_sides);
            let mut lists = by_instance.remove(&instance_id).unwrap_or_default();
            row.insert("instance_id".to_owned(), instance_id.as_str().into());
            let is_official = match spelling {
                Spelling::Auto => spelling::own_parser(&row).is_some_and(|name| Parser::named(name).is_some()),
                chosen => chosen == Spelling::Swebench,
            };
            let dropped = match sides.lack().or_else(|| lists.lack()) {
                None if is_official => spelling::respell(&mut lists, &mut row, snapshot, sides)?,
                dropped => dropped,
            };
            drafts.push(Draft { instance_id, row, sides, lists, is_official, dropped });
        }
        proof::grade_own_logs(&mut drafts, snapshot)?;

        let mut derived = DerivedLists::default();
        let has_marks = drafts.iter().any(|draft| draft.dropped.is_none() && !draft.lists.unloaded_names().is_empty());
        for mut draft in drafts {
            let decision = draft.decision(spelling, needed);
            derived.count(&draft.instance_id, decision.reason, &draft.lists);
            derived.decisions.push(decision);
            if draft.dropped.is_some() {
                continue;
            }
            if !draft.is_official && spelling::misses_an_id(&draft.lists, &draft.row, snapshot, draft.sides)? {
                derived.unofficial.push(draft.instance_id.clone());
            }
            draft.row = draft.with_lists();
            // In every row or in none, since some loaders take a file's columns from its first rows.
            match has_marks {
                true => draft.row.insert(NOT_LOADED.to_owned(), draft.lists.unloaded_names().into()),
                false => draft.row.shift_remove(NOT_LOADED),
            };
            derived.tasks.push(draft.row);
        }
        Ok(derived)
    }

    fn refuse_if_none_is_paired(&self) -> Result<()> {
        if self.instances.values().any(|sides| sides.lack().is_none()) {
            return Ok(());
        }
        let mut with_logs = self.instances.iter().filter(|(_, sides)| sides.before.has_logs());
        match with_logs.find_map(|(instance, sides)| Some((instance, sides.lack()?.1))) {
            Some((instance, why)) => refuse!("no instance has lists to derive; at `{instance}`, {why}"),
            None => refuse!(
                "no log is from before the patch, so there are no lists to derive; ingest those with --phase baseline, \
                 or name two runs with --before and --after"
            ),
        }
    }

    fn lists(&self) -> Result<HashMap<String, Lists>> {
        let mut derived = HashMap::<String, Lists>::new();
        for test in self.query(DERIVED)?.rows() {
            let test: TestTransition = test?;
            derived.entry(test.instance_id.clone()).or_default().add(test);
        }
        Ok(derived)
    }
}

impl Draft<'_> {
    /// Its row, with its lists as they now are.
    pub(super) fn with_lists(&self) -> DatasetRow {
        let mut row = self.row.clone();
        row.insert("FAIL_TO_PASS".to_owned(), self.lists.fail_to_pass.clone().into());
        row.insert("PASS_TO_PASS".to_owned(), self.lists.pass_to_pass.clone().into());
        row
    }

    fn decision(&self, spelling: Spelling, (needed_before, needed_after): (u64, u64)) -> Decision {
        let (Self { sides, lists, .. }, kept) = (self, self.dropped.is_none());
        let (reason, why) = self.dropped.clone().unwrap_or_else(|| lists.merit(&sides.before));
        let unknown_parser =
            spelling::own_parser(&self.row).filter(|_| kept && spelling == Spelling::Auto && !self.is_official);
        let fallback = unknown_parser.map(|name| format!("it has true ids, since testsift does not reproduce {name}"));
        let remarks = [why, lists.left_out()].into_iter().chain(lists.moved()).chain(fallback);
        let [runs_before, runs_after] = [&sides.before, &sides.after].map(|side| side.used.len() as u64);
        Decision {
            instance_id: self.instance_id.clone(),
            kept,
            reason,
            why: remarks.filter(|remark| !remark.is_empty()).collect::<Vec<_>>().join("; "),
            names_lost: lists.unspelled + lists.merged + lists.demoted,
            fail_to_pass: if kept { lists.fail_to_pass.len() } else { 0 },
            pass_to_pass: if kept { lists.pass_to_pass.len() } else { 0 },
            runs_before,
            runs_after,
            more_runs_before: kept.then(|| needed_before.saturating_sub(runs_before)),
            more_runs_after: kept.then(|| needed_after.saturating_sub(runs_after)),
            not_loaded: if kept { lists.unloaded_names().len() } else { 0 },
        }
    }
}

impl DerivedLists {
    fn count(&mut self, instance_id: &str, reason: Reason, lists: &Lists) {
        self.unstable += lists.unstable;
        self.volatile += lists.volatile;
        self.unspelled += lists.unspelled;
        let instances = match reason {
            Reason::NoBaseline | Reason::NoGold => &mut self.unpaired,
            Reason::NoParser => &mut self.no_parser,
            Reason::NoFailToPass | Reason::ParserMisreads => &mut self.no_fail_to_pass,
            Reason::GoldNotResolved | Reason::BaselineResolved => &mut self.misgraded,
            Reason::Sound | Reason::BaselineDidNotLoad | Reason::BaselineStopped | Reason::NoLogs => return,
        };
        instances.push(instance_id.to_owned());
    }
}

impl Sides {
    /// Why the two sides cannot be compared, if they cannot.
    fn lack(&self) -> Option<(Reason, String)> {
        if !self.before.has_logs() && !self.after.has_logs() {
            return Some((Reason::NoLogs, "it has no logs".to_owned()));
        }
        let sides = [(&self.after, Reason::NoGold, "after"), (&self.before, Reason::NoBaseline, "before")];
        let (side, reason, when) = sides.into_iter().find(|(side, ..)| side.used.is_empty())?;
        let why = match &side.unused {
            None => format!("it has no log from {when} the patch"),
            Some(log) if log.hides_passes => {
                let advice = log.missing_flag.as_ref().map(|flag| format!("; run the tests with {flag}"));
                format!("its logs from {when} the patch do not name their passing tests{}", advice.unwrap_or_default())
            }
            Some(log) => format!("no run from {when} the patch got to its end; see `{}`", log.path),
        };
        Some((reason, why))
    }
}
