//! `transitions --emit`: a dataset whose lists come from the logs.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use testsift_query::Session;

use super::{Args, Names, Sides, spelling};
use crate::output::{count, note, warn, warn_left_out, write_dataset};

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
    /// Tests that fail or waver after the patch, which no listed name may stand for.
    pub(super) unfit: Vec<String>,
}

pub(super) fn derived_lists(
    args: &Args,
    session: &Session,
    instances: &BTreeMap<String, Sides>,
    path: &Path,
) -> Result<()> {
    let (paired, unpaired): (Vec<_>, Vec<_>) =
        instances.iter().partition(|(_, sides)| !sides.before.is_empty() && !sides.after.is_empty());
    ensure!(
        !paired.is_empty(),
        "no instance has a completed attempt both before and after its patch, so there are no lists to derive; \
         ingest the logs from before with --phase baseline, or name two runs with --before and --after"
    );
    let (mut derived, unstable) = lists(args, session)?;
    let id = |row: &Map<_, Value>| row.get("instance_id").and_then(Value::as_str).map(str::to_owned);
    let mut rows: HashMap<_, _> = session.snapshot().dataset_rows()?.into_iter().map(|row| (id(&row), row)).collect();
    let reader = session.snapshot().reader()?;

    let (mut tasks, mut no_fail_to_pass, mut no_parser, mut unspelled) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (instance, sides) in paired {
        let mut lists = derived.remove(instance).unwrap_or_default();
        let mut task = rows.remove(&Some(instance.clone())).unwrap_or_default();
        task.insert("instance_id".to_owned(), instance.as_str().into());
        if args.names == Names::Swebench {
            let log = session.snapshot().log(&sides.after[0].attempt_id)?;
            let Some(lost) = spelling::respell(&mut lists, &mut task, &reader, &log) else {
                no_parser.push(instance);
                continue;
            };
            unspelled += lost;
        }
        if lists.fail_to_pass.is_empty() {
            no_fail_to_pass.push(instance);
            continue;
        }
        task.insert("FAIL_TO_PASS".to_owned(), lists.fail_to_pass.into());
        task.insert("PASS_TO_PASS".to_owned(), lists.pass_to_pass.into());
        tasks.push(task);
    }

    let unpaired: Vec<_> = unpaired.into_iter().map(|(instance, _)| instance).collect();
    warn_left_out(&unpaired, "without a completed attempt on each side");
    warn_left_out(&no_parser, "whose official parser testsift does not reproduce (--names id writes them)");
    warn_left_out(&no_fail_to_pass, "with no FAIL_TO_PASS test");
    if unspelled > 0 {
        warn(format!(
            "left out {} that the official parser misses or takes for a failing one",
            count(unspelled, "test")
        ));
    }
    if unstable > 0 {
        note(format!("Left out {}", count(unstable, "unstable test")));
    }
    write_dataset(path, &tasks)
}

/// The lists by instance, and how many tests were unstable.
fn lists(args: &Args, session: &Session) -> Result<(HashMap<String, Lists>, usize)> {
    let (mut derived, mut unstable) = (HashMap::<String, Lists>::new(), 0);
    for row in args.query(session, DERIVED)?.rows() {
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
