//! Grades the reading of a test log against a SWE-bench task, exactly and as the official grader does.
//!
//! A [`Task`] holds the two lists of names. [`grade`] sets them against a log's reading and gives a
//! [`Verdict`], with one [`Check`] per name. A [`Matcher`] finds the tests that a name stands for,
//! and [`swebench`] holds the frozen behaviour of the official grader, faults included.
//! [`grade_without_lists`] and [`grade_without_log`] are for attempts that lack one or the other.
//!
//! [`Rules`] and [`signature`] sort failures into categories and clusters, and [`patch_digest`]
//! tells which attempts tried the same patch. [`examine`] sets the failures against the parsed [`Patch`], for the
//! blame and the [`Diagnosis`]. Nothing here does I/O.

mod breakage;
mod cause;
mod check;
mod disagreement;
mod evidence;
mod examine;
mod forged;
mod matcher;
mod name;
mod official_line;
mod patch;
mod rules;
mod signature;
pub mod swebench;
mod task;
mod titles;
mod values;
mod verdict;
mod volatile;

pub use check::{Caveat, Check};
pub use examine::{Circumstances, Examination, Examined, examine};
pub use matcher::Matcher;
pub use patch::{EMPTY_PATCH, FileChange, FileDiff, Hunk, Patch, Role, patch_digest, patched_files};
pub use rules::{Rules, RulesError};
pub use signature::signature;
pub use task::{Listed, Task};
pub use values::{Blame, Cause, CheckStatus, Diagnosis, Form, Group, Outcome};
pub use verdict::{Verdict, grade, grade_without_lists, grade_without_log};
pub use volatile::id_pattern;
