//! A second way to run a query whose joins did not fit in memory.

use datafusion::common::config::ConfigNonZeroUsize;
use datafusion::dataframe::DataFrame;

const BATCH_ROWS: usize = 1024;

/// A hash join holds one side in memory whole. Sorting both sides is slower, and can spill to disk.
pub(crate) fn by_sorting(query: DataFrame) -> DataFrame {
    let (mut state, plan) = query.into_parts();
    let options = state.config_mut().options_mut();
    options.optimizer.prefer_hash_join = false;
    // With one partition the planner would choose a hash join all the same.
    options.execution.target_partitions = options.execution.target_partitions.max(2);
    // Each of the sorts holds a few batches of every file that it has spilled.
    options.execution.batch_size = ConfigNonZeroUsize::try_new(BATCH_ROWS).unwrap_or(options.execution.batch_size);
    options.execution.sort_spill_reservation_bytes /= 4;
    DataFrame::new(state, plan)
}
