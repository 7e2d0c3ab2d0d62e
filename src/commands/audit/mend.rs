//! What `audit --emit` writes and says.

use std::collections::BTreeMap;

use anyhow::Result;
use testsift_analysis::audit::{ListChange, MendedTasks};

use crate::output::{
    Destination, Format, count, fitted, note, print_records, say, some_of, warn, warn_left_out, write_dataset,
};

/// How many changes of each sort a terminal gets.
const SHOWN: usize = 3;

pub(super) fn emit(mended: &MendedTasks, path: &Destination, format: Format) -> Result<()> {
    warn_left_out(&mended.emptied, "with no FAIL_TO_PASS name left");
    for (instances, what) in [
        (&mended.unmended, "a cut or docstring name stays, since no gold log has its test"),
        (&mended.unresolved, "gold still does not pass, as `testsift audit` shows"),
        (
            &mended.unofficial,
            "the official parser does not know the true ids; without --names id they keep its spelling",
        ),
    ] {
        if !instances.is_empty() {
            warn(format!("in {}, {what}: {}", count(instances.len(), "task"), some_of(instances)));
        }
    }
    write_dataset(path, &mended.tasks)?;
    if format != Format::Table {
        return print_records(format, &mended.changes);
    }
    let mut sorts = BTreeMap::<_, Vec<&ListChange>>::new();
    mended.changes.iter().for_each(|change| sorts.entry((change.change, change.reason)).or_default().push(change));
    for ((change, reason), changes) in &sorts {
        say(format!("{reason}: {} {change}", count(changes.len(), "name")))?;
        for ListChange { instance_id, name, new_name, .. } in changes.iter().take(SHOWN) {
            say(format!("  {}", fitted(&format!("{instance_id}: {name}"), 2)))?;
            new_name.iter().try_for_each(|name| say(format!("    -> {}", fitted(name, 7))))?;
        }
    }
    if sorts.values().any(|changes| changes.len() > SHOWN) {
        note("--format csv lists every change.");
    }
    Ok(say(format!("{}.", count(mended.changes.len(), "change")))?)
}
