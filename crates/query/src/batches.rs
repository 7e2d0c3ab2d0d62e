//! The result of a query, as it streams.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchOptions, RecordBatchReader};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::json::WriterBuilder;
use arrow::json::writer::JsonArray;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use serde::de::DeserializeOwned;

use crate::QueryError;
use crate::session::Engine;

/// How long a query may run before it asks again whether to stop.
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

/// The rows of a query. Each call to `next` blocks for one batch; dropping it stops the query.
pub struct Batches {
    /// None after the end or an error. Declared first, to be dropped before the runtime of its tasks.
    stream: Option<SendableRecordBatchStream>,
    schema: SchemaRef,
    interrupted: Box<dyn FnMut() -> bool + Send>,
    engine: Arc<Engine>,
}

impl Batches {
    pub(crate) fn new(stream: SendableRecordBatchStream, engine: Arc<Engine>) -> Self {
        let schema = with_distinct_names(&stream.schema());
        Self { stream: Some(stream), schema, interrupted: Box::new(|| false), engine }
    }

    /// The columns, known before the first row. A name that comes again gets `_2`, `_3` and so on.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// Ends the query with [`QueryError::Interrupted`] once `interrupted` says so.
    ///
    /// It is asked on the thread that calls `next`, before each batch and every 50 ms of waiting.
    #[must_use]
    pub fn interrupt_when(mut self, interrupted: impl FnMut() -> bool + Send + 'static) -> Self {
        self.interrupted = Box::new(interrupted);
        self
    }

    /// Reads each row as a `T` whose fields are named after the columns.
    pub fn rows<T: DeserializeOwned>(self) -> impl Iterator<Item = Result<T, QueryError>> {
        self.flat_map(|batch| match batch.and_then(|batch| deserialize(&batch)) {
            Ok(rows) => rows.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// The same rows behind Arrow's own trait, for the C stream interface.
    pub fn into_reader(self) -> impl RecordBatchReader + Send + 'static {
        let schema = self.schema();
        RecordBatchIterator::new(self.map(|batch| batch.map_err(|e| ArrowError::ExternalError(Box::new(e)))), schema)
    }

    fn wait(&mut self, stream: &mut SendableRecordBatchStream) -> Result<Option<RecordBatch>, QueryError> {
        while !(self.interrupted)() {
            let step = async { tokio::time::timeout(INTERRUPT_CHECK, stream.try_next()).await.ok().transpose() };
            match self.engine.block_on(step)? {
                None => {}
                Some(None) => return Ok(None),
                Some(Some(batch)) => {
                    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
                    let columns = batch.columns().iter().map(|column| cast(column, &without_views(column.data_type())));
                    let columns = columns.collect::<Result<_, _>>().map_err(QueryError::engine)?;
                    let renamed = RecordBatch::try_new_with_options(self.schema(), columns, &options);
                    return renamed.map(Some).map_err(QueryError::engine);
                }
            }
        }
        Err(QueryError::Interrupted)
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, QueryError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut stream = self.stream.take()?;
        let batch = self.wait(&mut stream).transpose()?;
        self.stream = batch.is_ok().then_some(stream);
        Some(batch)
    }
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batches").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// `SELECT *` over a join repeats names, of which JSON and most readers of Parquet would keep one.
fn with_distinct_names(schema: &Schema) -> SchemaRef {
    let mut taken = HashSet::new();
    let fields = schema.fields().iter().map(|field| {
        let mut name = field.name().clone();
        for number in 2.. {
            if taken.insert(name.clone()) {
                break;
            }
            name = format!("{}_{number}", field.name());
        }
        Field::new(name, without_views(field.data_type()), true)
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// Strings are views inside the engine, which many readers of Arrow do not take yet.
///
/// The engine's `expand_views_at_output` would spread the cast over partitions, and so undo an `ORDER BY`.
fn without_views(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Utf8View => DataType::LargeUtf8,
        DataType::BinaryView => DataType::LargeBinary,
        other => other.clone(),
    }
}

fn deserialize<T: DeserializeOwned>(batch: &RecordBatch) -> Result<Vec<T>, QueryError> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    writer.write(batch).and_then(|()| writer.finish()).map_err(QueryError::engine)?;
    serde_json::from_slice(&writer.into_inner()).map_err(QueryError::engine)
}
