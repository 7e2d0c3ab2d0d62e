//! A step that several parts of a view read, and that is therefore computed once and kept.
//!
//! The engine would otherwise run it again for each mention, and all of those at once. A session's snapshot never
//! changes, so the rows hold for as long as it does.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::TableType;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::TryStreamExt;
use tokio::sync::OnceCell;

/// A view whose rows are computed when it is first scanned.
#[derive(Debug)]
pub(crate) struct Step {
    plan: LogicalPlan,
    schema: SchemaRef,
    /// Whether the rows count towards the memory limit of queries.
    is_counted: bool,
    rows: OnceCell<(Vec<RecordBatch>, MemoryReservation)>,
}

impl Step {
    pub(crate) fn new(plan: LogicalPlan) -> Self {
        let fields = plan.schema().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let schema = Arc::new(arrow::datatypes::Schema::new(fields.collect::<Vec<_>>()));
        Self { plan, schema, is_counted: true, rows: OnceCell::new() }
    }

    /// One whose rows take nothing from what queries may hold.
    pub(crate) fn outside_the_limit(plan: LogicalPlan) -> Self {
        Self { is_counted: false, ..Self::new(plan) }
    }

    async fn compute(&self, state: &dyn Session) -> Result<(Vec<RecordBatch>, MemoryReservation)> {
        let memory = MemoryConsumer::new("step").register(&state.runtime_env().memory_pool);
        let mut stream = execute_stream(state.create_physical_plan(&self.plan).await?, state.task_ctx())?;
        let mut batches = Vec::new();
        while let Some(batch) = stream.try_next().await? {
            let columns = batch.columns().iter().zip(self.schema.fields());
            let columns = columns.map(|(column, field)| arrow::compute::cast(&own_text(column), field.data_type()));
            let batch = RecordBatch::try_new(Arc::clone(&self.schema), columns.collect::<Result<_, _>>()?)?;
            if self.is_counted {
                let sizes = batch.columns().iter().map(|column| column.to_data().get_slice_memory_size());
                memory.try_grow(sizes.sum::<Result<usize, _>>()?)?;
            }
            batches.push(batch);
        }
        Ok((batches, memory))
    }
}

/// A few strings must not keep alive the pages that they were read from.
fn own_text(column: &ArrayRef) -> ArrayRef {
    column.as_string_view_opt().map_or_else(|| Arc::clone(column), |text| Arc::new(text.gc()))
}

#[async_trait]
impl TableProvider for Step {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&[usize]>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (batches, _) = self.rows.get_or_try_init(|| self.compute(state)).await?;
        Ok(MemorySourceConfig::try_new_exec(
            std::slice::from_ref(batches),
            self.schema(),
            projection.map(<[usize]>::to_vec),
        )?)
    }
}
