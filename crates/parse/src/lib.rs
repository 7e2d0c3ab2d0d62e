//! Reads the logs of test runners exactly, and checks each reading against the runner's own count.
//!
//! [`Log::decode`] turns bytes into clean text. A [`Reader`] finds the runner in that text and
//! gives a [`Reading`]: its [`Test`]s and [`Failure`]s, the [`Tally`], and what the [`Harness`]
//! wrote around them. A reading borrows from its log, and nothing here does I/O. [`tracebacks`] and
//! [`packages`] read what grading does not need: each failure's whole message and frames, and the versions shown.
//!
//! To follow the code or add a runner, start with `runner.rs`.

mod evidence;
mod git;
mod grammar;
mod harness;
mod lines;
mod log;
mod order;
mod packages;
mod pytest;
mod reader;
mod reading;
mod rows;
mod run;
mod runner;
mod runners;
mod shell;
mod sympy;
mod trace;
mod traceback;
mod unittest;
mod wrapped;

pub use evidence::{Frame, Traceback, tracebacks};
pub use grammar::{Grammar, GrammarError};
pub use harness::Harness;
pub use log::{DecodeError, Log, decode_text, is_text};
pub use order::seed;
pub use packages::{Package, packages};
pub use reader::{Reader, UnknownFramework};
pub use reading::{Contradiction, Counts, Doubt, Echo, Failure, FailureKind, Raised, Reading, Status, Tally, Test};
pub use rows::Row;
pub use trace::{TakenFor, TracedLine};
