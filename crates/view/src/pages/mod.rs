//! One module for each page, with the template of its name.

pub(crate) mod attempt;
pub(crate) mod attempts;
pub(crate) mod audit;
pub(crate) mod clusters;
pub(crate) mod compare;
pub(crate) mod figure;
pub(crate) mod flaky;
pub(crate) mod log;
pub(crate) mod overview;
pub(crate) mod patch;
pub(crate) mod sql;
pub(crate) mod task;
pub(crate) mod tasks;
pub(crate) mod tests;
