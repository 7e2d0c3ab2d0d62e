//! An evaluation as one HTML page that works offline.
//!
//! Fill a [`Report`] with plain data, add failing tests and log lines to the attempts that
//! [`Report::openable`] names, and call [`Report::to_html`]. The types in a report deserialise from
//! rows with columns of the same names.
//!
//! | Module | Job |
//! | --- | --- |
//! | `data` | What a report is made of |
//! | `grid` | Which runs and attempts fit on the page, as instances by runs |
//! | `chart` | Stacked bars |
//! | `details` | What opening an attempt shows, within its share of the page |
//! | `latex` | Any rows as a table for a paper |
//! | `page` | The whole page, and the list of what it leaves out |
//!
//! All text goes through the templates' escaping. The page's script only shows and hides what they made.

mod chart;
mod data;
mod details;
mod grid;
mod latex;
mod page;
mod text;

/// The name that 0.1 gave it.
pub use data::ShownAttempt as Attempt;
pub use data::{Cluster, Excerpt, FailingTest, Finding, FlakyTest, Report, Rerun, Run, ShownAttempt};
pub use latex::latex_table;
