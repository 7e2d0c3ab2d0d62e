//! An evaluation as one HTML page that works offline, and the sections that the viewer shares with it.
//!
//! Fill a [`Report`] with plain data, add failing tests and log lines to the attempts that
//! [`Report::openable`] names, and call [`Report::to_html`].
//!
//! | Module | Job |
//! | --- | --- |
//! | `data` | What a report is made of |
//! | `sections` | The sections that the file and the viewer both show |
//! | `address` | Where their counts lead |
//! | `chart`, `palette`, `figure` | Stacked bars, their colours, and charts as SVG files |
//! | `grid`, `tags` | Which attempts fit in the file, as instances by runs, and what its script filters them by |
//! | `details` | What opening an attempt shows, within its share of the page |
//! | `latex` | Any rows as a table for a paper |
//! | `page` | The whole page, and the list of what it leaves out |
//!
//! All text goes through the templates' escaping. The page's script only shows, hides and sorts what they made.

mod address;
mod chart;
mod data;
mod details;
mod figure;
mod grid;
mod latex;
mod page;
mod palette;
mod sections;
mod tags;
mod text;

#[cfg(test)]
mod tests;

pub(crate) use address::{Address, Links};
pub(crate) use chart::Breakdown;
pub use data::Report;
pub(crate) use data::{
    Caveat, Cluster, Excerpt, FailingTest, Finding, Rerun, Run, ShownAttempt, ShownFlake, run_label,
};
pub(crate) use details::Verdict;
pub(crate) use figure::{clusters_figure, scores_figure, stacks_figure};
pub(crate) use grid::mark;
pub use latex::latex_table;
pub(crate) use page::MAX_FLAKY;
pub(crate) use palette::{fill, stylesheet};
pub(crate) use sections::{Clusters, Findings, FlakyTests, MAX_CLUSTERS, Outcomes, Scores, Totals};
pub use text::without_formula;
pub(crate) use text::{clip, counted, grouped, name, percent, show_in_words, verbatim, words};

/// The script of every page.
pub(crate) const SCRIPT: &str = include_str!("../templates/report/page.js");
