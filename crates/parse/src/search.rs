//! Finds the runs of a log, and gives each line to one of them at most.
//!
//! The [`Candidates`] take their turns at a text in one [`pass`]. A pass is made over the test [`section`], over the lines
//! of each package of a [`monorepo`], and over any of the [`streams`] that was saved outside that section.

mod candidates;
pub(crate) mod monorepo;
mod overdrawn;
mod pass;
mod restated;
mod section;
mod streams;
mod wrapped;

pub(crate) use self::candidates::Candidates;
pub(crate) use self::streams::runs;
