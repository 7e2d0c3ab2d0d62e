//! Reads the logs of test runners exactly, and checks each reading against the runner's own count.
//!
//! [`Log::decode`] turns bytes into clean text. A [`Reader`] finds the runner in that text and
//! gives a [`Reading`]: its [`Test`]s and [`Failure`]s, the [`Tally`], and what the [`Harness`]
//! wrote around them. A reading borrows from its log, and nothing here does I/O. [`tracebacks`] and
//! [`packages`] read what grading does not need: each failure's whole message and frames, and the versions shown.
//!
//! The modules form layers, and none uses a later one:
//!
//! 1. The model: `reading`, `framework`, `run`, and the trait in `runner`. Start there to follow the code or add a runner.
//! 2. The runners: `pytest`, `unittest`, `sympy`, `runners` and `grammar`.
//! 3. The `registry` lists them, the `search` finds their runs in a log, and `gather` makes a reading of those.
//! 4. The `reader` takes these steps in turn. A `fragment` is output of which a part is missing.

mod count;
mod evidence;
mod fragment;
mod framework;
mod gather;
mod git;
mod grammar;
mod grammar_examples;
mod harness;
mod id;
mod lines;
mod log;
mod order;
mod packages;
mod paths;
mod pytest;
mod reader;
mod reading;
mod registry;
mod rows;
mod run;
mod runner;
mod runners;
mod search;
mod setting;
mod shell;
mod stretch;
mod sympy;
mod trace;
mod traceback;
mod unfinished;
mod unittest;

pub use evidence::{Frame, Traceback, tracebacks};
pub use fragment::Fragment;
pub use framework::{Closes, Framework, Naming, Start};
pub use grammar::Grammar;
pub use grammar::error::GrammarError;
pub use harness::Harness;
pub use log::{DecodeError, Log, MAX_LOG_SIZE, decode_text, is_text};
pub use order::seed;
pub use packages::{Package, packages};
pub use reader::{Reader, UnknownFramework};
pub use reading::{Contradiction, Counts, Doubt, Echo, Failure, FailureKind, Raised, Reading, Status, Tally, Test};
pub use rows::Row;
pub use setting::{Heading, Setting};
pub use shell::at_any_depth as traced_command;
pub use stretch::Stretch;
pub use trace::{LineKind, TracedLine};
pub use unfinished::{Unfinished, unfinished};
