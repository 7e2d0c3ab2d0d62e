//! An evaluation as one HTML page that works offline, and the sections that the viewer shares with it.
//!
//! They show the row types of `testsift-analysis` as they are.
//!
//! | Module | Job |
//! | --- | --- |
//! | `summary` | What the file and the viewer both open with |
//! | `sections` | The sections that the file and the viewer both show |
//! | `address` | Where their counts lead |
//! | `chart`, `palette`, `figure` | Stacked bars, their colours, and charts as SVG files |
//! | `grid` | Attempts as marks, and the file's table of them |
//! | `details` | What opening an attempt shows, within its share of the page |
//! | `latex` | Any rows as a table for a paper |
//! | `page` | The whole page, and the list of what it leaves out |
//!
//! All text goes through the templates' escaping. The page's script only shows, hides and sorts what they made.

mod address;
mod chart;
mod details;
mod figure;
mod grid;
mod latex;
mod page;
mod palette;
mod sections;
mod summary;
mod text;

#[cfg(test)]
mod tests;

pub(crate) use address::{Address, Links};
pub(crate) use chart::{Breakdown, CHARTED};
pub(crate) use details::{FailingTest, Opened, Verdict, numbered};
pub use figure::Figure;
pub(crate) use grid::mark;
pub use latex::latex_table;
pub(crate) use page::MAX_FLAKY;
pub use page::Report;
pub(crate) use palette::{fill, stylesheet};
pub(crate) use sections::{
    Clusters, Findings, FlakyTests, MAX_CLUSTERS, MAX_EXAMPLES, Outcomes, finding_text, rerun_evidence,
};
pub(crate) use summary::{Summary, counted_twice};
pub use text::without_formula;
pub(crate) use text::{clip, counted, grouped, instance_of, name, percent, run_of, verbatim, words};

/// The script of every page.
pub(crate) const SCRIPT: &str = include_str!("../templates/report/page.js");
