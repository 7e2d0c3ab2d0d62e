//! Everything that reaches the terminal.
//!
//! Rows go through a [`Printer`], or its shorthands [`print_records`], [`print_rows`] and [`print_batches`].
//! Those that the user may reshape go through [`TableArgs`].
//! Prose goes through [`say`] and [`heading`] to standard output, or [`note`] and [`warn`] to standard error.
//! All of them make text from logs harmless. Do not use `println!`: it does not, and it panics on a
//! closed pipe, where these return the `io::Error` that `run` turns into a quiet exit.

mod caveat;
mod dataset;
mod draft;
mod file;
mod message;
mod printer;
mod shape;
mod table;
mod text;

pub(crate) use caveat::warn_evaluated_twice;
pub(crate) use dataset::{some_of, warn_left_out, write_dataset};
pub(crate) use file::{Destination, write_file, write_parquet};
pub(crate) use message::{despite_closed_pipe, error, heading, is_closed_pipe, note, say, warn};
pub(crate) use printer::{Format, Printer, columns_of, print_batches, print_records, print_rows};
pub(crate) use shape::{Rows, ShapeArgs, TableArgs};
pub(crate) use text::{
    count, dollars, fitted, fitted_end, folded, place, printable, room_after, short_id, terminal_width, thousands, wrap,
};
