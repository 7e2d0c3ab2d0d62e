//! Joins the tests of each attempt with each other a few layers at a time.
//!
//! `checks JOIN results USING (attempt_id, test_id)` has tens of millions of rows on each side, and a hash join holds
//! one side in memory. But all the rows of an attempt are in one layer, so no row of one layer can match another's.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Column, JoinType, NullEquality, internal_datafusion_err};
use datafusion::datasource::{TableType, provider_as_source, source_as_provider};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::{Expr, Join, LogicalPlan, LogicalPlanBuilder, Projection, TableScan, col};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::{StreamExt, TryStreamExt};
use testsift_store::Stored;

use crate::stored::{Files, SUPERSEDED};

/// About how many times larger a join's rows are in memory than in their files, with room to spare.
const EXPANSION: u64 = 8192;
/// With fewer shares than this, the join fits in memory whole.
const FEWEST_SHARES: usize = 4;
/// The columns that name one attempt.
const KEYS: [&str; 2] = ["slot", "attempt_id"];

/// The names of some layers.
type Share = HashSet<String>;

/// The planning rule, for queries that may hold this many bytes.
#[derive(Debug)]
pub(crate) struct Layerwise {
    pub(crate) memory_limit: usize,
}

impl OptimizerRule for Layerwise {
    fn name(&self) -> &str {
        "layerwise"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Join(join) = &plan else { return Ok(Transformed::no(plan)) };
        let is_large = |side: &LogicalPlan| side.exists(|node| Ok(look_at_files(node, has_each_test) == Some(true)));
        if !(stays_in_its_layers(&plan) && is_large(&join.left)? && is_large(&join.right)?) {
            return Ok(Transformed::no(plan));
        }
        let shares = self.shares(&plan)?;
        if shares.len() < FEWEST_SHARES {
            return Ok(Transformed::no(plan));
        }
        // A table's columns need names that differ, and the join's get theirs back afterwards.
        let columns = || plan.schema().iter().enumerate().map(|(at, column)| (format!("column_{at}"), column));
        let fields = columns().map(|(name, (_, field))| field.as_ref().clone().with_name(name));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let named: Vec<_> =
            columns().map(|(name, (table, field))| col(name).alias_qualified(table.cloned(), field.name())).collect();
        let table = provider_as_source(Arc::new(SharedOut { join: plan, schema, shares }));
        let scan = LogicalPlanBuilder::scan("layerwise", table, None)?.build()?;
        Ok(Transformed::yes(LogicalPlan::Projection(Projection::try_new(named, Arc::new(scan))?)))
    }
}

impl Layerwise {
    /// Divides all the layers that `join` reads into shares that fit in memory.
    fn shares(&self, join: &LogicalPlan) -> Result<Vec<Share>> {
        let mut sizes = std::collections::BTreeMap::<String, u64>::new();
        join.exists(|node| {
            look_at_files(node, |files| {
                for (layer, size) in files.layers() {
                    let largest = sizes.entry(layer.to_owned()).or_default();
                    *largest = if has_each_test(files) { size.max(*largest) } else { *largest };
                }
            });
            Ok(false)
        })?;
        let (mut shares, mut room) = (Vec::<Share>::new(), 0);
        for (layer, size) in sizes {
            if size >= room {
                shares.push(Share::new());
                room = self.memory_limit as u64 / EXPANSION;
            }
            room = room.saturating_sub(size);
            shares.last_mut().into_iter().for_each(|share| _ = share.insert(layer.clone()));
        }
        Ok(shares)
    }
}

fn has_each_test(files: &Files) -> bool {
    matches!(files.kind, Stored::Results | Stored::Checks)
}

/// What `look` makes of the layers' files that `node` scans, if it does.
fn look_at_files<T>(node: &LogicalPlan, look: impl FnOnce(&Files) -> T) -> Option<T> {
    let LogicalPlan::TableScan(TableScan { source, fetch: None, skip: None, .. }) = node else { return None };
    let table = source_as_provider(source).ok()?;
    table.downcast_ref::<Files>().filter(|files| files.kind.is_derived()).map(look)
}

/// Whether each row of `plan` comes from the rows of one attempt. A plan that picks out a few attempts does not count,
/// since it is quicker whole.
fn stays_in_its_layers(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(Projection { input, .. }) => stays_in_its_layers(input),
        LogicalPlan::SubqueryAlias(alias) => stays_in_its_layers(&alias.input),
        LogicalPlan::Filter(filter) => {
            let picks = |column: &&Column| KEYS.contains(&&*column.name) || column.name == "instance_id";
            !filter.predicate.column_refs().iter().any(picks) && stays_in_its_layers(&filter.input)
        }
        LogicalPlan::Join(join) if drops_superseded(join) => stays_in_its_layers(&join.left),
        LogicalPlan::Join(Join { left, right, on, null_aware: false, null_equality, .. }) => {
            let is_by_attempt = |(a, b): &(Expr, Expr)| key(left, a).is_some_and(|own| key(right, b) == Some(own));
            *null_equality == NullEquality::NullEqualsNothing
                && on.iter().any(is_by_attempt)
                && stays_in_its_layers(left)
                && stays_in_its_layers(right)
        }
        _ => look_at_files(plan, |_| ()).is_some(),
    }
}

fn drops_superseded(join: &Join) -> bool {
    join.join_type == JoinType::LeftAnti
        && matches!(&*join.right, LogicalPlan::TableScan(scan) if scan.table_name.table() == SUPERSEDED)
}

/// Which of the [`KEYS`] of a stored table an expression over `plan` is, whatever it is called by now.
fn key(plan: &LogicalPlan, expression: &Expr) -> Option<&'static str> {
    match expression {
        Expr::Alias(alias) => key(plan, &alias.expr),
        Expr::Column(column) => key_at(plan, plan.schema().maybe_index_of_column(column)?),
        _ => None,
    }
}

fn key_at(plan: &LogicalPlan, at: usize) -> Option<&'static str> {
    match plan {
        LogicalPlan::Projection(projection) => key(&projection.input, projection.expr.get(at)?),
        LogicalPlan::SubqueryAlias(alias) => key_at(&alias.input, at),
        LogicalPlan::Filter(filter) => key_at(&filter.input, at),
        LogicalPlan::Join(join) => {
            let column = Expr::Column(plan.schema().columns().into_iter().nth(at)?);
            key(&join.left, &column).or_else(|| key(&join.right, &column))
        }
        LogicalPlan::TableScan(_) => KEYS.into_iter().find(|key| plan.schema().field(at).name() == key),
        _ => None,
    }
}

/// A join's rows, as a table that is read one share after another on each core.
#[derive(Debug)]
struct SharedOut {
    join: LogicalPlan,
    schema: SchemaRef,
    shares: Vec<Share>,
}

#[async_trait]
impl TableProvider for SharedOut {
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
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let state = state.as_any().downcast_ref::<SessionState>();
        let mut state = state.cloned().ok_or_else(|| internal_datafusion_err!("the session is not DataFusion's"))?;
        let cores = std::mem::replace(&mut state.config_mut().options_mut().execution.target_partitions, 1);

        let columns = self.join.schema().columns();
        let wanted = projection.map_or_else(|| Vec::from_iter(0..columns.len()), <[usize]>::to_vec);
        let schema = Arc::new(self.schema.project(&wanted)?);
        let wanted = wanted.iter().map(|&at| Expr::Column(columns[at].clone())).collect();
        let rows = LogicalPlan::Projection(Projection::try_new(wanted, Arc::new(self.join.clone()))?);

        let partition = |core| -> Result<Arc<dyn PartitionStream>> {
            let shares = self.shares.iter().skip(core).step_by(cores);
            let plans = shares.map(|share| within(&rows, share)).collect::<Result<_>>()?;
            Ok(Arc::new(InTurn { plans, schema: Arc::clone(&schema), state: state.clone() }))
        };
        let partitions = (0..cores).map(partition).collect::<Result<_>>()?;
        Ok(Arc::new(StreamingTableExec::try_new(schema, partitions, None, [], false, limit)?))
    }
}

/// The same plan over the files of one share.
fn within(plan: &LogicalPlan, share: &Share) -> Result<LogicalPlan> {
    let narrow = |node: LogicalPlan| match (look_at_files(&node, |files| files.of_layers(share)), node) {
        (Some(files), LogicalPlan::TableScan(scan)) => {
            let source = provider_as_source(Arc::new(files?));
            Ok(Transformed::yes(LogicalPlan::TableScan(TableScan { source, ..scan })))
        }
        (_, node) => Ok(Transformed::no(node)),
    };
    plan.clone().transform_up(narrow).data()
}

/// Plans that run one after another. Each is prepared when its turn comes, and frees its memory when it ends.
#[derive(Debug)]
struct InTurn {
    plans: Vec<LogicalPlan>,
    schema: SchemaRef,
    state: SessionState,
}

impl PartitionStream for InTurn {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (state, schema) = (Arc::new(self.state.clone()), Arc::clone(&self.schema));
        let start = move |plan: LogicalPlan| {
            let (state, context) = (Arc::clone(&state), Arc::clone(&context));
            async move { execute_stream(state.create_physical_plan(&plan).await?, context) }
        };
        let rename = move |batch: Result<RecordBatch>| {
            let (_, columns, rows) = batch?.into_parts();
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            Ok(RecordBatch::try_new_with_options(Arc::clone(&schema), columns, &options)?)
        };
        let batches = futures::stream::iter(self.plans.clone()).then(start).try_flatten().map(rename);
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches))
    }
}
