//! A dataset whose lists come from the logs.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Transitions, spelling};
use crate::error::refuse;
use crate::{DatasetRow, Result};

/// A list that stood in for a baseline would only be copied, not derived.
const DERIVED: &str = "
    SELECT instance_id, test_id, transition FROM tests
    WHERE basis = 'baseline' AND transition <> 'SKIPPED'
    ORDER BY instance_id, test_id";

#[derive(Deserialize)]
struct Row {
    instance_id: String,
    test_id: String,
    transition: String,
}

/// The names of one task.
#[derive(Debug, Default)]
pub(super) struct Lists {
    pub(super) fail_to_pass: Vec<String>,
    pub(super) pass_to_pass: Vec<String>,
    /// Tests that fail or are unstable after the patch, which no listed name may stand for.
    pub(super) unfit: Vec<String>,
}

/// How derived lists write a test's name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Spelling {
    /// As its true id.
    #[default]
    Id,
    /// As the task's official parser does, for the official harness.
    Swebench,
}

/// Tasks whose lists come from the logs, and what was left out of them.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DerivedLists {
    /// The tasks, with the other columns of any stored dataset.
    pub tasks: Vec<DatasetRow>,
    /// The instances that lack a completed attempt on one side.
    pub unpaired: Vec<String>,
    /// Those whose official parser is not reproduced, so that its spelling is unknown.
    pub no_parser: Vec<String>,
    /// Those with no FAIL_TO_PASS test.
    pub no_fail_to_pass: Vec<String>,
    /// How many tests the official parser misses, or takes for a failing one.
    pub unspelled: usize,
    /// How many tests are unstable.
    pub unstable: usize,
}

impl Transitions<'_> {
    /// The FAIL_TO_PASS and PASS_TO_PASS lists of each instance that has a completed attempt on both sides.
    pub fn derive_lists(&self, spelling: Spelling) -> Result<DerivedLists> {
        let (paired, unpaired): (Vec<_>, Vec<_>) =
            self.instances.iter().partition(|(_, sides)| !sides.before.is_empty() && !sides.after.is_empty());
        if paired.is_empty() {
            refuse!(
                "no instance has a completed attempt both before and after its patch, so there are no lists to \
                 derive; ingest the logs from before with --phase baseline, or name two runs with --before and --after"
            );
        }
        let snapshot = self.session.snapshot();
        let (mut by_instance, unstable) = lists(self)?;
        let id = |row: &DatasetRow| row.get("instance_id").and_then(Value::as_str).map(str::to_owned);
        let mut rows: HashMap<_, _> = snapshot.dataset_rows()?.into_iter().map(|row| (id(&row), row)).collect();
        let reader = snapshot.reader()?;

        let unpaired = unpaired.into_iter().map(|(instance, _)| instance.clone()).collect();
        let mut derived = DerivedLists { unpaired, unstable, ..DerivedLists::default() };
        for (instance, sides) in paired {
            let mut lists = by_instance.remove(instance).unwrap_or_default();
            let mut task = rows.remove(&Some(instance.clone())).unwrap_or_default();
            task.insert("instance_id".to_owned(), instance.as_str().into());
            if spelling == Spelling::Swebench {
                let log = snapshot.log(&sides.after[0].attempt_id)?;
                let Some(lost) = spelling::respell(&mut lists, &mut task, &reader, &log) else {
                    derived.no_parser.push(instance.clone());
                    continue;
                };
                derived.unspelled += lost;
            }
            if lists.fail_to_pass.is_empty() {
                derived.no_fail_to_pass.push(instance.clone());
                continue;
            }
            task.insert("FAIL_TO_PASS".to_owned(), lists.fail_to_pass.into());
            task.insert("PASS_TO_PASS".to_owned(), lists.pass_to_pass.into());
            derived.tasks.push(task);
        }
        Ok(derived)
    }
}

/// The lists by instance, and how many tests were unstable.
fn lists(transitions: &Transitions<'_>) -> Result<(HashMap<String, Lists>, usize)> {
    let (mut derived, mut unstable) = (HashMap::<String, Lists>::new(), 0);
    for row in transitions.query(DERIVED)?.rows() {
        let Row { instance_id, test_id, transition } = row?;
        let lists = derived.entry(instance_id).or_default();
        unstable += usize::from(transition == "UNSTABLE");
        match transition.as_str() {
            "FAIL_TO_PASS" => lists.fail_to_pass.push(test_id),
            "PASS_TO_PASS" => lists.pass_to_pass.push(test_id),
            _ => lists.unfit.push(test_id),
        }
    }
    Ok((derived, unstable))
}
