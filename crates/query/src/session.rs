//! A snapshot of a store, open for SQL.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use arrow::array::{ArrayRef, RecordBatch, StringViewArray};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{MemorySchemaProvider, TableProvider};
use datafusion::common::{ScalarValue, TableReference};
use datafusion::dataframe::DataFrame;
use datafusion::datasource::{MemTable, ViewTable};
use datafusion::error::DataFusionError;
use datafusion::execution::context::{SQLOptions, SessionConfig, SessionContext};
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast;
use serde::de::DeserializeOwned;
use testsift_store::{Snapshot, Store};
use tokio::runtime::Runtime;

use crate::layerwise::Layerwise;
use crate::step::Step;
use crate::{Batches, QueryError, Table, TimedBatches, own_table, size, stored, using, views};

/// The memory that one partition of a query needs in order to sort and spill.
const PARTITION_BYTES: usize = 64 << 20;

/// The value of a `$name` in a query. Text, integers, booleans and their `Option`s convert into it.
#[derive(Debug, Clone)]
pub struct Param(ScalarValue);

macro_rules! param_from {
    ($($type:ty),+) => {$(
        impl From<$type> for Param {
            fn from(value: $type) -> Self {
                Self(value.into())
            }
        }

        impl From<Option<$type>> for Param {
            fn from(value: Option<$type>) -> Self {
                Self(value.into())
            }
        }
    )+};
}
param_from!(&str, i64, f64, bool);

/// Answers SQL about a store as it was when the session was opened.
///
/// Every method blocks, so none may be called from an async task.
pub struct Session {
    context: SessionContext,
    engine: Arc<Engine>,
    /// Held while views are planned and registered, which two threads must not do at once.
    planning: Mutex<()>,
    is_official: bool,
}

/// What a running query needs, and keeps alive after its session has gone.
pub(crate) struct Engine {
    pub(crate) runtime: Runtime,
    pub(crate) snapshot: Snapshot,
    pub(crate) memory_limit: usize,
}

impl Session {
    /// The bytes that queries may hold before they spill to the temporary folder.
    pub const DEFAULT_MEMORY_LIMIT: usize = 2 << 30;

    /// Opens the store's current snapshot.
    pub fn open(store: &Store) -> Result<Self, QueryError> {
        Self::with_memory_limit(store, Self::DEFAULT_MEMORY_LIMIT)
    }

    /// Opens the store's current snapshot, for queries that spill to disk past `bytes`.
    pub fn with_memory_limit(store: &Store, bytes: usize) -> Result<Self, QueryError> {
        let engine = Arc::new(Engine::new(store.snapshot()?, bytes)?);
        let context = context(&engine.snapshot, partitions(bytes), bytes).map_err(QueryError::engine)?;
        Ok(Self { context, engine, planning: Mutex::new(()), is_official: false })
    }

    /// A session on the same snapshot, in which scores count the official verdict in place of testsift's.
    pub fn by_official_verdict(&self) -> Result<Self, QueryError> {
        let (engine, bytes) = (Arc::clone(&self.engine), self.engine.memory_limit);
        let context = context(&engine.snapshot, partitions(bytes), bytes).map_err(QueryError::engine)?;
        Ok(Self { context, engine, planning: Mutex::new(()), is_official: true })
    }

    /// Whether it came from [`Self::by_official_verdict`].
    pub fn is_official(&self) -> bool {
        self.is_official
    }

    /// The state of the store that every query of this session sees.
    pub fn snapshot(&self) -> &Snapshot {
        &self.engine.snapshot
    }

    /// Lets this session's queries read `batches` as the table `name`. Its columns' names are put in lower case.
    pub fn add_table(&self, name: &str, schema: &SchemaRef, batches: Vec<RecordBatch>) -> Result<(), QueryError> {
        let name = name.to_lowercase();
        let refused = |why: &str| QueryError::Mistake(format!("a table cannot be called `{name}`: {why}"));
        if !name.starts_with(char::is_alphabetic) || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(refused("start with a letter, and use only letters, digits and `_`"));
        }
        if views::definition(&name).is_some() || self.context.table_exist(name.as_str()).unwrap_or(false) {
            return Err(refused("there is one already; choose another name"));
        }
        // SQL puts a name without quotes in lower case, so `Cost` could otherwise not be typed as it is written.
        let fields = schema.fields().iter().map(|field| field.as_ref().clone().with_name(field.name().to_lowercase()));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let is_repeated = |column: &&String| schema.fields().iter().filter(|field| field.name() == *column).count() > 1;
        if let Some(column) = schema.fields().iter().map(|field| field.name()).find(is_repeated) {
            return Err(QueryError::Mistake(format!("the table `{name}` has two columns `{column}`; rename one")));
        }
        let renamed = batches.iter().map(|batch| RecordBatch::try_new(Arc::clone(&schema), batch.columns().to_vec()));
        let batches = renamed.collect::<Result<_, _>>().map_err(QueryError::engine)?;
        let table = MemTable::try_new(schema, vec![batches]).map_err(QueryError::engine)?;
        self.context.register_table(name.as_str(), Arc::new(table)).map(drop).map_err(QueryError::engine)
    }

    /// Like [`Self::add_table`], for one column of text.
    pub fn add_texts(&self, name: &str, column: &str, texts: impl Iterator<Item = String>) -> Result<(), QueryError> {
        let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
        let batch = RecordBatch::try_from_iter([(column, texts)]).map_err(QueryError::engine)?;
        self.add_table(name, &batch.schema(), vec![batch])
    }

    /// Like [`Self::add_table`], for a file of CSV, JSON Lines or Parquet, which is read into memory.
    ///
    /// Returns warnings about columns that may not have the type that was meant.
    pub fn add_file(&self, name: &str, path: &Path) -> Result<Vec<String>, QueryError> {
        // A decoder may panic on a damaged file.
        let read = std::panic::catch_unwind(|| own_table::read(path)).unwrap_or_else(|_| Err("it is damaged".into()));
        let unreadable = |why| QueryError::Mistake(format!("cannot read `{}` as a table: {why}", path.display()));
        let (schema, batches) = read.map_err(unreadable)?;
        let warnings = own_table::figures_as_text(&schema, &batches);
        self.add_table(name, &schema, batches)?;
        Ok(warnings.into_iter().map(|warning| format!("in `{}`, {warning}", path.display())).collect())
    }

    /// Makes `name` stand for the rows of a query, which are computed when they are first read, and then kept.
    ///
    /// It may be a view's name. Other views read the kept rows, unless a query has used them before. The rows do not
    /// count towards the memory limit.
    pub fn keep(&self, name: &str, sql: &str) -> Result<(), QueryError> {
        let _planning = self.planning.lock().unwrap_or_else(PoisonError::into_inner);
        let rows = Arc::new(Step::outside_the_limit(stacker::grow(size::STACK_BYTES, || self.plan(sql))?));
        self.context.deregister_table(name).map_err(QueryError::engine)?;
        self.context.register_table(name, rows).map(drop).map_err(QueryError::engine)
    }

    /// Starts reading a whole table.
    pub fn table(&self, table: Table) -> Result<Batches, QueryError> {
        self.sql(&format!("SELECT * FROM {}", table.name()))
    }

    /// Starts a query.
    pub fn sql(&self, sql: &str) -> Result<Batches, QueryError> {
        self.sql_with(sql, &[])
    }

    /// Starts a query in which each `$name` stands for the value of that name in `params`.
    pub fn sql_with(&self, sql: &str, params: &[(&str, Param)]) -> Result<Batches, QueryError> {
        stacker::grow(size::STACK_BYTES, || Batches::start(self.query(sql, params)?, Arc::clone(&self.engine)))
    }

    /// Starts a query that is stopped after `limit`, and that holds up no other query until then.
    pub fn sql_within(&self, sql: &str, limit: Duration) -> Result<TimedBatches, QueryError> {
        let engine = Engine::new(self.snapshot().clone(), self.engine.memory_limit)?;
        stacker::grow(size::STACK_BYTES, || TimedBatches::start(self.query(sql, &[])?, engine, limit))
    }

    /// Runs a query to its end, and reads each row as a `T` whose fields are named after the columns.
    pub fn rows<T: DeserializeOwned>(&self, sql: &str, params: &[(&str, Param)]) -> Result<Vec<T>, QueryError> {
        self.sql_with(sql, params)?.rows().collect()
    }

    fn query(&self, sql: &str, params: &[(&str, Param)]) -> Result<DataFrame, QueryError> {
        size::check(sql)?;
        let plan = {
            let _planning = self.planning.lock().unwrap_or_else(PoisonError::into_inner);
            self.plan(sql)?
        };
        let values: Vec<_> = params.iter().map(|(name, value)| (*name, value.0.clone())).collect();
        let plan = if values.is_empty() { Ok(plan) } else { plan.with_param_values(values) };
        let plan = plan.map_err(|error| QueryError::from_datafusion(&error, &self.engine))?;
        Ok(DataFrame::new(self.context.state(), plan))
    }

    fn plan(&self, sql: &str) -> Result<LogicalPlan, QueryError> {
        let state = self.context.state();
        let mistake = |error| QueryError::from_datafusion(&error, &self.engine);
        let mut statement = state.sql_to_statement(sql, &state.config_options().sql_parser.dialect).map_err(mistake)?;
        if !only_reads(&statement) {
            return Err(QueryError::ReadOnly);
        }
        using::qualify(&mut statement);
        let tables = state.resolve_table_references(&statement).map_err(mistake)?;
        for table in &tables {
            self.register(table)?;
        }
        let plan = self.engine.block_on(state.statement_to_plan(statement)).map_err(|error| {
            let is_unknown = |table: &&TableReference| {
                !self.context.table_exist((*table).clone()).unwrap_or(false)
                    && !state.table_functions().contains_key(table.table())
            };
            tables.iter().find(is_unknown).map_or(error, QueryError::unknown_table)
        })?;
        // A query can still write, as `SELECT ... INTO` does.
        let reading = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
        reading.verify_plan(&plan).map_err(|_| QueryError::ReadOnly)?;
        Ok(plan)
    }

    /// Plans the view that `table` names, if it is one. Planning them all would outlast most queries.
    fn register(&self, table: &TableReference) -> Result<(), QueryError> {
        match table.schema() {
            Some("information_schema") => views::tables().try_for_each(|table| self.register_view(table.name())),
            None | Some("public") => self.register_view(table.table()),
            Some(_) => Ok(()),
        }
    }

    fn register_view(&self, name: &str) -> Result<(), QueryError> {
        let old = views::for_format_1(name).filter(|_| self.snapshot().has_format_1_rows());
        let official = || views::for_official_verdict(name).filter(|_| self.is_official);
        let Some(sql) = old.or_else(official).or_else(|| views::definition(name)) else { return Ok(()) };
        if !self.context.table_exist(name).map_err(QueryError::engine)? {
            let view: Arc<dyn TableProvider> = match self.plan(&sql)? {
                plan if views::is_step(name) => Arc::new(Step::new(plan)),
                plan => Arc::new(ViewTable::new(plan, Some(sql))),
            };
            self.context.register_table(name, view).map_err(QueryError::engine)?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("memory_limit", &self.engine.memory_limit).finish_non_exhaustive()
    }
}

impl Engine {
    fn new(snapshot: Snapshot, memory_limit: usize) -> Result<Self, QueryError> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(partitions(memory_limit)).thread_stack_size(size::STACK_BYTES / 4).enable_all();
        // One turn of a task can be long, so the timer that lets a query be stopped is looked at after each.
        let runtime = runtime.event_interval(1).build().map_err(QueryError::engine)?;
        Ok(Self { runtime, snapshot, memory_limit })
    }

    /// Runs a step of a query. A decoder that panics on a damaged file fails the query, not the process.
    pub(crate) fn block_on<T>(&self, step: impl Future<Output = Result<T, DataFusionError>>) -> Result<T, QueryError> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.runtime.block_on(step)))
            .unwrap_or_else(|_| Err(DataFusionError::Internal("the query engine panicked".to_owned())))
            .map_err(|error| QueryError::from_datafusion(&error, self))
    }
}

fn partitions(memory_limit: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    (memory_limit / PARTITION_BYTES).clamp(1, cores)
}

fn context(snapshot: &Snapshot, partitions: usize, memory_limit: usize) -> Result<SessionContext, DataFusionError> {
    let mut config = SessionConfig::new().with_target_partitions(partitions).with_information_schema(true);
    let options = config.options_mut();
    // For nested columns, which no table has.
    options.optimizer.enable_leaf_expression_pushdown = false;
    let environment = RuntimeEnvBuilder::new().with_memory_pool(Arc::new(FairSpillPool::new(memory_limit)));
    let context = SessionContext::new_with_config_rt(config, environment.build_arc()?);
    // Format 1 has no layers.
    if !snapshot.has_format_1_rows() {
        context.add_optimizer_rule(Arc::new(Layerwise { memory_limit }));
    }

    let files = Arc::new(MemorySchemaProvider::new());
    stored::register(&context, &*files, snapshot)?;
    for catalog in context.catalog_names().iter().filter_map(|name| context.catalog(name)) {
        catalog.register_schema("stored", Arc::clone(&files) as _)?;
    }
    Ok(context)
}

fn only_reads(statement: &Statement) -> bool {
    use ast::Statement::{ExplainTable, Query, ShowColumns, ShowFunctions, ShowTables};
    match statement {
        Statement::Explain(explain) => only_reads(&explain.statement),
        Statement::Statement(statement) => {
            matches!(**statement, Query(_) | ExplainTable { .. } | ShowTables { .. } | ShowColumns { .. })
                || matches!(**statement, ShowFunctions { .. })
        }
        _ => false,
    }
}
