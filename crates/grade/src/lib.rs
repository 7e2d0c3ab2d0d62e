//! Grades the reading of a test log against a SWE-bench task, exactly and as the official grader does.
//!
//! A [`Task`] holds the two lists of names. A [`Case`] sets them against a log's reading and its harness's [`Record`], and
//! gives a [`Verdict`] with one [`Check`] per name; [`grade`] does that for a log alone. `shown.rs` says what the log shows,
//! and `decision.rs` who then decides. A [`Matcher`] finds the tests that a name stands for, and [`swebench`] holds the
//! frozen behaviour of the official grader, faults included.
//!
//! [`Rules`] and [`signature`] sort failures into categories and clusters, and [`patch_digest`]
//! tells which attempts tried the same patch. [`examine`] sets the failures against the parsed [`Patch`], for the
//! blame and the [`Diagnosis`]. [`TaskTexts`] says whether a task asks for more than it states.
//!
//! [`assess`] takes all of these steps for one log and a dataset's [`row`], and adds the [`Reward`]. Nothing here does I/O.

mod absence;
pub mod agent;
mod assessment;
mod blame_reason;
mod breakage;
mod cause;
mod check;
mod decision;
mod diagnosis;
mod disagreement;
pub mod earned;
mod evidence;
mod examine;
mod fairness;
mod forged;
mod image;
mod matcher;
mod missing;
mod missing_output;
mod moved;
mod name;
mod official_line;
mod outcome;
mod patch;
mod published;
mod python_names;
mod reach;
mod reward;
pub mod row;
mod rules;
mod shown;
mod signature;
mod suites;
pub mod swebench;
mod task;
mod titles;
mod unreached;
mod values;
mod verdict;
mod volatile;
mod withholding;

pub use assessment::{Assessment, assess};
pub use check::{Caveat, Check};
pub use examine::{Circumstances, Examination, Examined, examine};
pub use fairness::TaskTexts;
pub use matcher::Matcher;
pub use moved::doctests::{doctest_patterns, is_doctest};
pub use patch::{EMPTY_PATCH, FileChange, FileDiff, Hunk, Likeness, Outline, Patch, Role, patch_digest, patched_files};
pub use published::{Mishap, Record, Statuses};
pub use reach::Reach;
pub use reward::Reward;
pub use rules::{Rules, RulesError};
pub use signature::signature;
pub use task::{Listed, Task};
pub use titles::id::first_namesake;
pub use values::{Blame, Cause, CheckStatus, DecidedBy, Diagnosis, Form, Group, Outcome};
pub use verdict::{Case, Conflict, Output, Required, SharedOfficial, Verdict, grade};
pub use volatile::id_pattern;
