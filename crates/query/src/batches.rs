//! The result of a query, as it streams.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchOptions, RecordBatchReader};
use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::json::WriterBuilder;
use arrow::json::writer::JsonArray;
use datafusion::dataframe::DataFrame;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use serde::de::DeserializeOwned;

use crate::session::Engine;
use crate::text::Text;
use crate::{QueryError, joins, size};

/// How long a query may run before it asks again whether to stop.
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

/// The rows of a query. Each call to `next` blocks for one batch; dropping it stops the query.
pub struct Batches {
    /// None after the end or an error. Declared first, to be dropped before the runtime of its tasks.
    stream: Option<SendableRecordBatchStream>,
    /// The query, for as long as it could be started again in another way: until it has given a row.
    query: Option<DataFrame>,
    /// The columns as the engine has them, and as they are handed out.
    inner_schema: SchemaRef,
    schema: SchemaRef,
    text: Text,
    interrupted: Box<dyn FnMut() -> bool + Send>,
    engine: Arc<Engine>,
}

impl Batches {
    pub(crate) fn start(query: DataFrame, engine: Arc<Engine>) -> Result<Self, QueryError> {
        let stream = engine.block_on(query.clone().execute_stream())?;
        let (inner_schema, text, interrupted) = (stream.schema(), Text::Plain, Box::new(|| false));
        let schema = with_distinct_names(&inner_schema, text);
        Ok(Self { stream: Some(stream), query: Some(query), inner_schema, schema, text, interrupted, engine })
    }

    /// Gives text as dictionaries, which are far quicker to write as Parquet.
    #[must_use]
    pub fn with_dictionaries(mut self) -> Self {
        self.text = Text::Dictionary;
        self.schema = with_distinct_names(&self.inner_schema, self.text);
        self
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
                    let columns = batch.columns().iter().map(|column| self.text.convert(column));
                    let columns = columns.collect::<Result<_, _>>().map_err(QueryError::engine)?;
                    let renamed = RecordBatch::try_new_with_options(self.schema(), columns, &options);
                    return renamed.map(Some).map_err(QueryError::engine);
                }
            }
        }
        Err(QueryError::Interrupted)
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, QueryError> {
        let (Some(mut stream), query) = (self.stream.take(), self.query.take()) else { return Ok(None) };
        match (self.wait(&mut stream), query) {
            (Ok(Some(batch)), _) => {
                self.stream = Some(stream);
                Ok(Some(batch))
            }
            (Err(QueryError::OutOfMemory { .. }), Some(query)) => {
                drop(stream);
                self.stream = Some(self.engine.block_on(joins::by_sorting(query).execute_stream())?);
                self.next_batch()
            }
            (ended, _) => ended,
        }
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, QueryError>;

    fn next(&mut self) -> Option<Self::Item> {
        stacker::grow(size::STACK_BYTES, || self.next_batch()).transpose()
    }
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batches").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// `SELECT *` over a join repeats names, of which JSON and most readers of Parquet would keep one.
fn with_distinct_names(schema: &Schema, text: Text) -> SchemaRef {
    let mut taken = HashSet::new();
    let fields = schema.fields().iter().map(|field| {
        let mut name = field.name().clone();
        for number in 2.. {
            if taken.insert(name.clone()) {
                break;
            }
            name = format!("{}_{number}", field.name());
        }
        Field::new(name, text.data_type(field.data_type()), true)
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

fn deserialize<T: DeserializeOwned>(batch: &RecordBatch) -> Result<Vec<T>, QueryError> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    writer.write(batch).and_then(|()| writer.finish()).map_err(QueryError::engine)?;
    serde_json::from_slice(&writer.into_inner()).map_err(QueryError::engine)
}
