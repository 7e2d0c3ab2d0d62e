//! An evaluation as one HTML page that works offline.
//!
//! Fill a [`Report`] with plain data, add failing tests and log lines to the attempts that
//! [`Report::openable`] names, and call [`Report::to_html`]. The types in a report deserialise from
//! rows with columns of the same names.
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

/// What the viewer and the command share with the file. It changes with them, and is no part of the promised API.
#[doc(hidden)]
pub mod shared {
    pub use crate::address::{Address, Links};
    pub use crate::chart::{Breakdown, CHARTED};
    pub use crate::data::run_label;
    pub use crate::details::Verdict;
    pub use crate::figure::{clusters_figure, scores_figure, stacks_figure};
    pub use crate::grid::mark;
    pub use crate::page::MAX_FLAKY;
    pub use crate::palette::{fill, stylesheet};
    pub use crate::sections::{Clusters, Findings, FlakyTests, MAX_CLUSTERS, Outcomes, Scores, Totals};
    pub use crate::text::{clip, counted, grouped, name, percent, show_in_words, verbatim, without_formula, words};

    /// The script of every page.
    pub const SCRIPT: &str = include_str!("../templates/page.js");
}

/// The name that 0.1 gave it.
pub use data::ShownAttempt as Attempt;
pub use data::{Caveat, Cluster, Excerpt, FailingTest, Finding, FlakyTest, Report, Rerun, Run, ShownAttempt};
pub use latex::latex_table;
