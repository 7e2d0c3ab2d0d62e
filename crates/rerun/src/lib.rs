//! Chooses and makes the runs of a test suite that show why its tests flip.
//!
//! A `trial` is what one run holds: a hash seed, a time zone, a number of workers and some tests in an order. `plan`
//! looks at the trials so far and their outcomes, and says which to make next. It does no I/O, and it names no reason:
//! it only gathers the evidence from which the views of `testsift-query` do.
//!
//! A [`TestCommand`] turns a trial into a command line, with the variables that its `runner` takes. A [`Journal`] keeps
//! the trials and their logs in a folder, and gives the [`Run`]s that are due. `process` makes one.

mod command;
mod error;
mod journal;
mod plan;
mod process;
mod runner;
mod trial;

pub use command::TestCommand;
pub use error::RerunError;
pub use journal::{Journal, Recorded, Run};
pub use process::Limits;
