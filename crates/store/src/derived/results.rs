//! The derived rows of an attempt's tests: their results, their failures, and the checks of listed names.

use testsift_grade::{Check, Listed};
use testsift_parse::{Raised, Test};

use super::excerpt;
use crate::table::table;

table! {
    pub(crate) ResultsTable, |(slot, test): (i64, &Test<'_>)| {
        slot: i64 = slot,
        test_id: Repeated = test.id,
        status: Word = test.status.as_str(),
        retries: u32 = test.retries,
        duration: Option<f64> = test.duration,
        line: u32 = test.line,
        never_ran: Option<bool> = Some(test.never_ran),
    }
}

/// A failure, with what the rules make of it.
pub(crate) struct Sorted<'a> {
    /// None, with the kind `crash`, for an exception that ended the runner.
    pub(super) test_id: Option<&'a str>,
    pub(super) kind: &'static str,
    pub(super) raised: &'a Raised<'a>,
    pub(super) signature: &'a str,
    pub(super) category: &'a str,
    /// Whether this is the failure that decided its test's status.
    pub(super) decisive: bool,
}

table! {
    pub(crate) FailuresTable, |(slot, failure): (i64, &Sorted<'_>)| {
        slot: i64 = slot,
        test_id: Option<&str> = failure.test_id,
        kind: &str = failure.kind,
        exception: Option<&str> = failure.raised.exception,
        message: Option<&str> = failure.raised.message.map(excerpt),
        signature: Option<&str> = Some(excerpt(failure.signature)).filter(|signature| !signature.is_empty()),
        category: &str = failure.category,
        location: Option<&str> = failure.raised.location,
        line: u32 = failure.raised.line,
        decisive: bool = failure.decisive,
    }
}

table! {
    pub(crate) ChecksTable, |(slot, listed, check): (i64, &Listed, &Check<'_>)| {
        slot: i64 = slot,
        test_group: Word = listed.group.as_str(),
        name: Repeated = &listed.name,
        test_id: Option<Repeated> = check.test_id,
        status: Word = check.status.as_str(),
        ok: bool = check.ok,
        swebench_ok: Option<bool> = check.swebench_ok,
        // Whether the official report has the name in its `failure` list.
        swebench_failed: bool = check.swebench_failed,
        // How many tests the name stands for.
        matches: u32 = check.matches,
        line: Option<u32> = check.line,
    }
}
