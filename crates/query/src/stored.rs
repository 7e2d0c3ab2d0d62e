//! The files of a snapshot as the tables `stored.attempts`, `stored.results` and so on, which views read.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Int64Array, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{SchemaProvider, Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{JoinType, Statistics, TableReference};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::object_store::ObjectStoreUrl;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::{MemTable, TableType, ViewTable, provider_as_source};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::context::SessionContext;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, col};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use object_store::ObjectMeta;
use testsift_store::{Snapshot, Stored};

/// The name under which the engine knows the store, wherever that is.
const STORE_URL: &str = "testsift://store";

/// The table of the slots that are no longer live. No table of the user's can have this name.
pub(crate) const SUPERSEDED: &str = "superseded slots";

/// A table's files are checked against their digests before the first scan, if they are on this machine and no
/// larger than this together. Past it, the check would cost more than a query that reads few of their rows.
const MOST_CHECKED_BYTES: u64 = 64 << 20;

pub(crate) fn register(context: &SessionContext, schema: &dyn SchemaProvider, snapshot: &Snapshot) -> Result<()> {
    context.register_object_store(ObjectStoreUrl::parse(STORE_URL)?.as_ref(), snapshot.object_store());
    let attempts = estimated_rows(Stored::Attempts, &snapshot.files(Stored::Attempts));
    for &kind in Stored::ALL {
        let (files, columns) = (snapshot.files(kind), with_string_views(&snapshot.schema(kind)));
        let is_small = snapshot.is_local() && files.iter().map(|file| file.size).sum::<u64>() <= MOST_CHECKED_BYTES;
        let unchecked = Mutex::new(is_small.then(|| snapshot.clone()));
        let table: Arc<dyn TableProvider> = Arc::new(Files { kind, columns, files, attempts, unchecked });
        let dead = match kind {
            Stored::Attempts => snapshot.superseded().to_vec(),
            Stored::Expected => snapshot.duplicate_tasks(),
            _ => Vec::new(),
        };
        let mut table = if dead.is_empty() { table } else { without_slots(table, dead)? };
        if kind == Stored::Attempts {
            schema.register_table("attempts_and_experiments".to_owned(), Arc::clone(&table))?;
            table = without_experiments(table)?;
        }
        schema.register_table(kind.name().to_owned(), table)?;
    }
    Ok(())
}

/// A run of some of the tests is evidence of why a test flips, and of nothing else. No other view can count it.
fn without_experiments(table: Arc<dyn TableProvider>) -> Result<Arc<dyn TableProvider>> {
    let all = LogicalPlanBuilder::scan("logs", provider_as_source(table), None)?;
    Ok(Arc::new(ViewTable::new(all.filter(col("set_aside").is_not_true())?.build()?, None)))
}

/// A join, because the planner would walk a long `NOT IN` list at every step.
fn without_slots(table: Arc<dyn TableProvider>, slots: Vec<i64>) -> Result<Arc<dyn TableProvider>> {
    let schema = Arc::new(Schema::new(vec![Field::new("dead_slot", DataType::Int64, false)]));
    let batch = RecordBatch::try_new(Arc::clone(&schema), vec![Arc::new(Int64Array::from(slots))])?;
    let dead = Arc::new(MemTable::try_new(schema, vec![vec![batch]])?);
    let dead = LogicalPlanBuilder::scan(TableReference::bare(SUPERSEDED), provider_as_source(dead), None)?.build()?;
    let live = LogicalPlanBuilder::scan("versions", provider_as_source(table), None)?
        .join(dead, JoinType::LeftAnti, (vec!["slot"], vec!["dead_slot"]), None)?
        .build()?;
    Ok(Arc::new(ViewTable::new(live, None)))
}

/// Views share a dictionary's bytes, so neither a scan nor a join copies the long, repeated ids.
fn with_string_views(schema: &Schema) -> SchemaRef {
    let fields = schema.fields().iter().map(|field| match field.data_type() {
        DataType::Utf8 => Field::new(field.name(), DataType::Utf8View, field.is_nullable()),
        _ => Field::clone(field),
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// A guess from the files' sizes, since reading every footer would cost more than a small query.
///
/// It only has to tell the small side of a join, which is held in memory, from the large one.
fn estimated_rows(kind: Stored, files: &[ObjectMeta]) -> usize {
    let bytes_per_row = match kind {
        Stored::DatasetRows | Stored::Patches => 500,
        Stored::Attempts | Stored::Tasks | Stored::TaskNotes => 60,
        Stored::Failures | Stored::PatchFiles | Stored::GoldFiles => 15,
        _ => 2,
    };
    usize::try_from(files.iter().map(|file| file.size).sum::<u64>() / bytes_per_row).unwrap_or(usize::MAX).max(1)
}

/// Exactly the files of one snapshot. Listing their folder would also find uncommitted ones.
#[derive(Debug)]
pub(crate) struct Files {
    pub(crate) kind: Stored,
    columns: SchemaRef,
    files: Vec<ObjectMeta>,
    attempts: usize,
    /// The snapshot, until it has vouched for the files.
    unchecked: Mutex<Option<Snapshot>>,
}

/// Reads `<id>` from `derived/<id>.results.parquet`.
fn layer_of(file: &ObjectMeta) -> &str {
    file.location.filename().and_then(|name| name.split('.').next()).unwrap_or_default()
}

impl Files {
    /// The layer and the size of each file.
    pub(crate) fn layers(&self) -> impl Iterator<Item = (&str, u64)> {
        self.files.iter().map(|file| (layer_of(file), file.size))
    }

    /// The same table with only the rows of these layers.
    pub(crate) fn of_layers(&self, layers: &HashSet<String>) -> Result<Self> {
        self.check()?;
        let files: Vec<_> = self.files.iter().filter(|file| layers.contains(layer_of(file))).cloned().collect();
        let attempts = (self.attempts * files.len() / self.files.len().max(1)).max(1);
        Ok(Self { kind: self.kind, columns: self.schema(), files, attempts, unchecked: Mutex::new(None) })
    }

    fn check(&self) -> Result<()> {
        let mut unchecked = self.unchecked.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(snapshot) = &*unchecked {
            snapshot.verify(self.kind).map_err(|error| DataFusionError::External(error.into()))?;
        }
        *unchecked = None;
        Ok(())
    }

    fn estimates(&self) -> Statistics {
        let rows = estimated_rows(self.kind, &self.files);
        let mut statistics = Statistics::new_unknown(&self.columns).with_num_rows(Precision::Inexact(rows));
        for (field, column) in self.columns.fields().iter().zip(&mut statistics.column_statistics) {
            if field.name() == "slot" {
                column.distinct_count = Precision::Inexact(self.attempts.min(rows));
            }
        }
        statistics
    }
}

#[async_trait]
impl TableProvider for Files {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.columns)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&[usize]>,
        _filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.check()?;
        if self.files.is_empty() {
            let columns = projection.map(|indices| self.columns.project(indices)).transpose()?;
            return Ok(Arc::new(EmptyExec::new(columns.map_or_else(|| self.schema(), Arc::new))));
        }
        let files = FileGroup::new(self.files.iter().cloned().map(PartitionedFile::from).collect());
        let source = Arc::new(ParquetSource::new(self.schema()).with_metadata_size_hint(64 << 10));
        let scan = FileScanConfigBuilder::new(ObjectStoreUrl::parse(STORE_URL)?, source)
            .with_file_groups(files.split_files(state.config().target_partitions()))
            .with_statistics(self.estimates())
            .with_projection_indices(projection.map(<[usize]>::to_vec))?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
