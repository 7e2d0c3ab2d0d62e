//! A store as pages: served to a browser by a [`Viewer`], or as the one file of a [`report`].
//!
//! | Module | Job |
//! | --- | --- |
//! | `server`, `guard` | The routes, and who may ask for them |
//! | `live` | The newest snapshot that has been read |
//! | `request`, `reply` | What an address asks for, and what goes back |
//! | `pages` | One module and one template for each page |
//! | `parts` | What several pages have: pagers, sortable headings, filters and marks |
//! | `shown`, `file` | The answers of `testsift-analysis` as the data of `testsift-report`; and the file's share of them |
//!
//! The server makes every page whole, so each view has an address. All text goes through the templates' escaping.

mod file;
mod guard;
mod live;
mod pages;
mod parts;
mod reply;
mod request;
mod server;
mod shown;

pub use file::report;
pub use server::{Viewer, ViewerOptions};
