//! A dataset whose lists come from the logs.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use testsift_grade::swebench::Parser;

use super::decision::{Assurance, Decision, Reason};
use super::{Side, Sides, TestTransition, Transitions, spelling};
use crate::error::refuse;
use crate::{DatasetRow, Result};

/// A list that stood in for a baseline would only be copied, not derived.
const DERIVED: &str =
    "SELECT * FROM tests WHERE basis = 'baseline' AND transition <> 'SKIPPED' ORDER BY instance_id, test_id";

/// The names of one task, and how many tests were left out of them for each reason.
#[derive(Debug, Default)]
pub(super) struct Lists {
    pub(super) fail_to_pass: Vec<String>,
    pub(super) pass_to_pass: Vec<String>,
    /// Tests that fail or are unstable after the patch, which no listed name may stand for.
    pub(super) unfit: Vec<String>,
    unstable: usize,
    volatile: usize,
    broken: usize,
    pub(super) unspelled: usize,
    /// Tests whose official name is that of another listed test.
    pub(super) merged: usize,
    /// Fixed tests whose official name passes before the patch too, and so moved to PASS_TO_PASS.
    pub(super) demoted: usize,
    /// How many of `pass_to_pass` the baseline stopped before.
    untried: usize,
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
}

impl Transitions<'_> {
    /// The FAIL_TO_PASS and PASS_TO_PASS lists of each instance that has a usable attempt on both sides.
    pub fn derive_lists(&self, spelling: Spelling, assurance: Assurance) -> Result<DerivedLists> {
        let (needed_before, needed_after) = assurance.runs()?;
        self.refuse_if_none_is_paired()?;
        let snapshot = self.session.snapshot();
        let id = |row: &DatasetRow| row.get("instance_id").and_then(Value::as_str).map(str::to_owned);
        let mut rows: BTreeMap<_, _> =
            snapshot.dataset_rows()?.into_iter().filter_map(|row| Some((id(&row)?, row))).collect();
        rows.retain(|id, _| self.only.as_ref().is_none_or(|only| only == id));
        self.instances.keys().for_each(|id| _ = rows.entry(id.clone()).or_default());

        let (mut by_instance, mut derived, no_sides) = (self.lists()?, DerivedLists::default(), Sides::default());
        for (instance_id, mut task) in rows {
            let sides = self.instances.get(&instance_id).unwrap_or(&no_sides);
            let mut lists = by_instance.remove(&instance_id).unwrap_or_default();
            task.insert("instance_id".to_owned(), instance_id.as_str().into());
            let own_parser = spelling::own_parser(&task);
            let is_official = match spelling {
                Spelling::Auto => own_parser.is_some_and(|name| Parser::named(name).is_some()),
                chosen => chosen == Spelling::Swebench,
            };
            let unknown_parser = own_parser.filter(|_| spelling == Spelling::Auto && !is_official);
            let fallback =
                unknown_parser.map(|name| format!("it has true ids, since testsift does not reproduce {name}"));
            let dropped = match sides.lack().or_else(|| lists.lack()) {
                None if is_official => spelling::respell(&mut lists, &mut task, snapshot, sides)?,
                dropped => dropped,
            };
            let kept = dropped.is_none();
            let (reason, why) = dropped.unwrap_or_else(|| lists.merit(&sides.before));
            let [runs_before, runs_after] = [&sides.before, &sides.after].map(|side| side.used.len() as u64);
            derived.count(&instance_id, reason, &lists);
            let remarks = [why, lists.left_out()].into_iter().chain(lists.respelled()).chain(fallback.filter(|_| kept));
            derived.decisions.push(Decision {
                instance_id: instance_id.clone(),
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
            });
            if kept && !is_official && spelling::misses_an_id(&lists, &task, snapshot, sides)? {
                derived.unofficial.push(instance_id.clone());
            }
            if kept {
                task.insert("FAIL_TO_PASS".to_owned(), lists.fail_to_pass.into());
                task.insert("PASS_TO_PASS".to_owned(), lists.pass_to_pass.into());
                derived.tasks.push(task);
            }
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
            let TestTransition { instance_id, test_id, status_after, transition, volatile, .. } = test?;
            let lists = derived.entry(instance_id).or_default();
            match transition.as_str() {
                _ if volatile => lists.volatile += 1,
                "FAIL_TO_PASS" => lists.fail_to_pass.push(test_id),
                "PASS_TO_PASS" => lists.pass_to_pass.push(test_id),
                // A patch must pass it either way, and it is no proof of the fix.
                "UNKNOWN" if matches!(status_after.as_deref(), Some("passed" | "xfailed" | "xpassed")) => {
                    lists.untried += 1;
                    lists.pass_to_pass.push(test_id);
                }
                other => {
                    lists.unstable += usize::from(other == "UNSTABLE");
                    lists.broken += usize::from(other == "PASS_TO_FAIL");
                    lists.unfit.push(test_id);
                }
            }
        }
        Ok(derived)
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
            Reason::Sound | Reason::BaselineDidNotLoad | Reason::NoLogs => return,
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

impl Lists {
    fn lack(&self) -> Option<(Reason, String)> {
        self.fail_to_pass.is_empty().then(|| (Reason::NoFailToPass, "the patch fixes no test".to_owned()))
    }

    /// What there is to say of a task that is kept.
    fn merit(&self, before: &Side) -> (Reason, String) {
        if before.used.iter().all(|attempt| attempt.completed) {
            return (Reason::Sound, String::new());
        }
        let why = match self.untried {
            0 => "the baseline did not load, so every test counts as fixed".to_owned(),
            // Only pytest holds back the files that did load.
            untried => format!(
                "the baseline stopped on an import, so {untried} of PASS_TO_PASS did not run before the patch; \
                 --continue-on-collection-errors would run them"
            ),
        };
        (Reason::BaselineDidNotLoad, why)
    }

    /// What the official spelling does to the tests that it keeps.
    fn respelled(&self) -> impl Iterator<Item = String> {
        let counts = [
            (self.merged, "merged with another that the official parser gives the same name"),
            (self.demoted, "moved to PASS_TO_PASS, since the official parser sees a pass before the patch"),
        ];
        counts.into_iter().filter(|(tests, _)| *tests > 0).map(|(tests, what)| format!("{tests} {what}"))
    }

    fn left_out(&self) -> String {
        let counts = [
            (self.unstable, "unstable"),
            (self.volatile, "with a volatile id"),
            (self.broken, "that the patch breaks or removes"),
            (self.unspelled, "that the official parser misreads"),
        ];
        let counts: Vec<_> =
            counts.iter().filter(|(tests, _)| *tests > 0).map(|(n, what)| format!("{n} {what}")).collect();
        if counts.is_empty() { String::new() } else { format!("left out {}", counts.join(", ")) }
    }
}
