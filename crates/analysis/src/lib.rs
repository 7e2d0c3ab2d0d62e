//! The questions that testsift answers about a store, each as a typed function of a [`Session`].
//!
//! The command, the Python package and the HTML report all call these, and only print what they return. A row type
//! is the one declaration of its answer: its fields, in their order, are the command's columns and JSON keys, and
//! Python's `testsift.answers` is generated from it.
//!
//! | Module | Question |
//! | --- | --- |
//! | [`scores`] | How much does each run resolve? |
//! | [`systems`] | How much does a group of runs resolve in one try, and in several? |
//! | [`group_scores`] | How much is resolved at each step, or in each repository? |
//! | [`rewards`] | Which tasks teach nothing, and which rewards are wrong? |
//! | [`compare`] | Is one run or system better than another? |
//! | [`environments`] | Where do the environments of runs differ? |
//! | [`official`] | Which files would the official harness have written? |
//! | [`failures`] | Why do attempts fail? |
//! | [`shares`] | How do the attempts divide among outcomes, causes or diagnoses? |
//! | [`explain`] | Why did this attempt get its verdict? |
//! | [`transitions`] | How did each test change, and which lists follow from that? |
//! | [`flaky`] | Which tests both pass and fail under one patch? |
//! | [`audit`] | What is wrong with the dataset or the logs? |
//! | [`diff`] | What changed between two versions of a dataset, and which verdicts would flip? |
//! | [`overview`] | What did an ingest add, in brief? |
//! | [`browse`] | Which attempts are behind this count, and what is in this one? |
//!
//! [`runs`] has the ways to choose attempts, and [`statistics`] the formulas. [`secrets`] masks what is to be sent on.
//!
//! [`Session`]: testsift_query::Session

pub mod audit;
pub mod browse;
pub mod compare;
pub mod diff;
pub mod environments;
mod error;
pub mod explain;
pub mod failures;
pub mod flaky;
pub mod group_scores;
mod grouping;
mod names;
pub mod official;
pub mod overview;
pub mod rewards;
pub mod runs;
pub mod scores;
pub mod secrets;
pub mod shares;
mod slots;
pub mod statistics;
pub mod systems;
pub mod terms;
pub mod transitions;

pub use error::{AnalysisError, shell_option, shell_word};
pub use grouping::{GroupValues, name as group_name};

/// A row of a dataset, with all its columns.
pub type DatasetRow = serde_json::Map<String, serde_json::Value>;

type Result<T, E = AnalysisError> = std::result::Result<T, E>;

/// The rows of the store's datasets, for an answer that rewrites them.
fn dataset_rows(session: &testsift_query::Session) -> Result<Vec<DatasetRow>> {
    let rows = session.snapshot().dataset_rows()?;
    let has_names = |row: &DatasetRow| row.get("FAIL_TO_PASS").is_some_and(|names| !names[0].is_null());
    if !rows.iter().any(has_names) {
        error::refuse!(
            "the store has no dataset with lists to write; add one with `testsift ingest --dataset FILE`, or derive one \
             from the logs with `testsift transitions --emit FILE`"
        );
    }
    Ok(rows)
}

/// Runs two queries at once. Planning one takes as long as running it, and only one core can do it.
fn both<A: Send, B>(first: impl FnOnce() -> Result<A> + Send, second: impl FnOnce() -> Result<B>) -> Result<(A, B)> {
    std::thread::scope(|threads| {
        let first = threads.spawn(first);
        let second = second();
        Ok((first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, second?))
    })
}
