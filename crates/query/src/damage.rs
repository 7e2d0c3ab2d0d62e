//! Finds the file behind a failed scan, since an error from deep in a page does not name it.

use testsift_store::Stored;

use crate::QueryError;
use crate::session::Engine;

/// Checks the snapshot's files until one fails, starting with the kind that the engine's `message` names.
pub(crate) fn find(engine: &Engine, message: &str) -> Option<QueryError> {
    let mut kinds = Stored::ALL.to_vec();
    kinds.sort_by_key(|kind| !message.contains(&format!(".{}.parquet", kind.name())));
    kinds.into_iter().find_map(|kind| engine.snapshot.verify(kind).err()).map(Into::into)
}
