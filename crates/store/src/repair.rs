//! Recovers a store from damaged or missing files.

use crate::catalog::Catalog;
use crate::error::{Result, StoreError};
use crate::segment::{CHILDREN, Segment, TEXTS};
use crate::source::Budget;
use crate::{Progress, Snapshot, Store, upkeep};

/// Whether a check found damage. Any other failure, such as the network's, says nothing about the file.
fn is_damaged<T>(checked: Result<T>) -> Result<bool> {
    match checked {
        Ok(_) => Ok(false),
        Err(StoreError::Damaged { .. } | StoreError::Missing { .. }) => Ok(true),
        Err(error) => Err(error),
    }
}

/// Rebuilds the tables of segments whose texts are whole, and moves the others to `damaged/`.
/// Returns what was done, for the user.
pub(crate) fn repair(store: &Store, budget: &Budget, progress: &Progress) -> Result<Vec<String>> {
    let (objects, mut notes) = (&store.objects, Vec::new());
    if is_damaged(Catalog::latest(objects).and_then(|catalog| catalog.verify(objects)))? {
        Catalog::reset(objects)?;
        notes.push("the stored datasets were damaged and have been dropped; add them again with --dataset".to_owned());
    }

    let mut broken = Vec::new();
    for segment in Segment::list(objects)?.into_iter().filter(Segment::is_committed) {
        if is_damaged(segment.attempts(objects).and_then(|_| segment.verify(objects, TEXTS)))? {
            for file in segment.commit_first() {
                let name = file.location.filename().unwrap_or_default();
                objects.rename(&file.location, &objects.path(&format!("damaged/{name}")))?;
            }
            let folder = objects.locate(&objects.path("damaged"));
            notes.push(format!(
                "segment {} could not be rebuilt and is now in `{folder}`; ingest its logs again",
                segment.id
            ));
        } else if is_damaged(CHILDREN.iter().try_for_each(|table| segment.verify(objects, table)))? {
            broken.push(segment.id);
        }
    }

    let snapshot = Snapshot::of(objects, Segment::list(objects)?)?;
    let due: Vec<_> = snapshot.live_segments().filter(|live| broken.contains(&live.segment.id)).collect();
    upkeep::rewrite(&snapshot, &due, budget, progress, |_| {})?;
    notes.extend(due.iter().map(|live| format!("segment {} was rebuilt from its stored logs", live.segment.id)));
    Ok(notes)
}
