//! Finds the file behind a failed scan, since an error from deep in a page does not name it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use object_store::{ObjectMeta, ObjectStoreExt};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use testsift_store::StoreError;

use crate::session::Engine;
use crate::{QueryError, stored};

/// Reads the snapshot's files until one fails, starting with any that the engine's `message` names.
pub(crate) fn find(engine: &Engine, message: &str) -> Option<QueryError> {
    let mut files: Vec<_> = stored::KINDS.into_iter().flat_map(|kind| engine.snapshot.files(kind)).collect();
    files.sort_by_key(|file| !message.contains(file.location.as_ref()));
    files.iter().find_map(|file| fault(engine, file))
}

fn fault(engine: &Engine, meta: &ObjectMeta) -> Option<QueryError> {
    let (store, file) = (engine.snapshot.object_store(), engine.snapshot.locate(&meta.location));
    let bytes = match engine.runtime.block_on(async { store.get(&meta.location).await?.bytes().await }) {
        Ok(bytes) => bytes,
        Err(object_store::Error::NotFound { .. }) => return Some(StoreError::Missing { file }.into()),
        Err(error) => return Some(StoreError::Read { file, source: error.into() }.into()),
    };
    let decode = || {
        let reader = ParquetRecordBatchReaderBuilder::try_new(bytes).and_then(|builder| builder.build());
        reader.map_err(|error| error.to_string())?.try_for_each(|batch| batch.map(drop).map_err(|e| e.to_string()))
    };
    let reason =
        catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err("it does not decode".to_owned())).err()?;
    Some(StoreError::Damaged { file, reason }.into())
}
