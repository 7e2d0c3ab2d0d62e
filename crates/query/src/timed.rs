//! A query with a time limit.
//!
//! It is optimised and run on threads of its own. So its caller is free at the limit whatever the engine is doing, and
//! the session's other queries never wait behind it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::dataframe::DataFrame;
use datafusion::execution::SessionStateBuilder;

use crate::session::Engine;
use crate::stop::Stop;
use crate::{Batches, QueryError, size};

/// The rows of a query, which end in [`QueryError::Interrupted`] when its time is up. Dropping it stops the query.
#[derive(Debug)]
pub struct TimedBatches {
    schema: SchemaRef,
    batches: Receiver<Result<RecordBatch, QueryError>>,
    clock: Clock,
}

/// The time that a query has. Dropping it stops the query.
#[derive(Debug)]
struct Clock {
    started: Instant,
    limit: Duration,
    stop: Stop,
}

impl TimedBatches {
    pub(crate) fn start(query: DataFrame, engine: Engine, limit: Duration) -> Result<Self, QueryError> {
        let clock = Clock { started: Instant::now(), limit, stop: Stop::default() };
        let (state, plan) = query.into_parts();
        let stop = clock.stop.clone();
        let state = SessionStateBuilder::new_from_existing(state).with_physical_optimizer_rule(Arc::new(stop.clone()));
        let query = DataFrame::new(state.build(), plan);

        let (send_schema, schema) = sync_channel(1);
        let (send_batch, batches) = sync_channel(1);
        // Sending fails only when nobody waits for the answer any more.
        let run = move || match Batches::start(query, Arc::new(engine)) {
            Err(error) => _ = send_schema.send(Err(error)),
            Ok(rows) => {
                _ = send_schema.send(Ok(rows.schema()));
                _ = rows.interrupt_when(move || stop.is_raised()).try_for_each(|batch| send_batch.send(batch).ok());
            }
        };
        std::thread::Builder::new().stack_size(size::STACK_BYTES).spawn(run).map_err(QueryError::engine)?;
        let schema = clock.wait(&schema).unwrap_or(Err(QueryError::Interrupted))?;
        Ok(Self { schema, batches, clock })
    }

    /// The columns, as [`Batches::schema`] gives them.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}

impl Iterator for TimedBatches {
    type Item = Result<RecordBatch, QueryError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.clock.stop.is_raised() { None } else { self.clock.wait(&self.batches) }
    }
}

impl Clock {
    /// The query's next answer, or None at its end.
    fn wait<T>(&self, answers: &Receiver<Result<T, QueryError>>) -> Option<Result<T, QueryError>> {
        match self.limit.checked_sub(self.started.elapsed()).map(|left| answers.recv_timeout(left)) {
            Some(Ok(answer)) => Some(answer),
            Some(Err(RecvTimeoutError::Disconnected)) => None,
            Some(Err(RecvTimeoutError::Timeout)) | None => {
                self.stop.raise();
                Some(Err(QueryError::Interrupted))
            }
        }
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.stop.raise();
    }
}
