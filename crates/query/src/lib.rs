//! SQL over a testsift store, through DataFusion.
//!
//! A [`Session`] holds one snapshot of a store. [`Session::sql`] streams [`Batches`] of Arrow rows,
//! and [`Session::rows`] reads a small answer into structs. SQL can only read, and spills to disk past
//! a memory limit. The [`tables`] that it sees are views over the store's files, one `.sql` file each
//! in `views/`, whose opening comments are also their documentation.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let session = testsift_query::Session::open(&testsift_store::Store::open(".testsift")?)?;
//! for batch in session.sql_with("SELECT * FROM verdicts WHERE run = $run", &[("run", "gold".into())])? {
//!     println!("{} rows", batch?.num_rows());
//! }
//! # Ok(()) }
//! ```

mod batches;
mod damage;
mod error;
mod joins;
mod layerwise;
mod own_table;
mod session;
mod size;
mod step;
mod stop;
mod stored;
mod text;
mod timed;
mod using;
mod views;

pub use batches::Batches;
pub use error::{QueryError, nearest};
pub use session::{Param, Session};
pub use timed::TimedBatches;
pub use views::{Column, Table, tables, with_rules};
