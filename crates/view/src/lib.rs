//! A store as pages: served to a browser by a [`Viewer`], or as the one file of a [`report`].
//!
//! | Module | Job |
//! | --- | --- |
//! | `server`, `guard` | The routes, and who may ask for them |
//! | `key`, `access` | The user's secret, and the token and the cookie that are made from it |
//! | `live` | The newest snapshot that has been read |
//! | `request`, `reply` | What an address asks for, and what goes back |
//! | `pages` | One module and one template for each page |
//! | `parts` | What several pages have: pagers, sortable headings, filters and marks |
//! | `report` | The one file, and the sections, style and script that every page has |
//! | `file` | Which attempts, tests and log lines the one file holds |
//! | `masking` | Takes tokens and keys out of what is made to be sent on |
//!
//! The server makes every page whole, so each view has an address. All text goes through the templates' escaping.

mod access;
mod file;
mod guard;
mod key;
mod live;
mod masking;
mod pages;
mod parts;
mod reply;
mod report;
mod request;
mod server;

pub use access::Access;
pub use file::report;
pub use key::Key;
pub use report::{Figure, Report, latex_table, without_formula};
pub use server::{Viewer, ViewerOptions};
