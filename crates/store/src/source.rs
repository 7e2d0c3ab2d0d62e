//! Finds attempts among files, and reads them.
//!
//! `walk` lists folders, buckets and archives alike as [`file::Listing`]s; `layout` says which
//! attempts a listing holds; `finds` gathers them; `found` reads one attempt's files, through `unpack`.

mod archive;
mod file;
mod finds;
mod found;
mod layout;
mod predictions;
pub(crate) mod published;
mod unpack;
mod walk;

pub(crate) use self::file::{File, read_whole};
pub(crate) use self::finds::Finds;
pub(crate) use self::found::Found;
pub(crate) use self::predictions::Predictions;
pub(crate) use self::unpack::Budget;
pub use self::unpack::{MAX_LOG_SIZE, ReadError, read_log};
pub(crate) use self::walk::{Search, StoredArchives};
