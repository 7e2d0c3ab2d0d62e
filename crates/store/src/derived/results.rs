//! The derived rows of an attempt's tests: their results, and the checks of listed names.

use testsift_grade::{Check, Listed};
use testsift_parse::Test;

use crate::table::table;

table! {
    pub(crate) ResultsTable, |(slot, test, has_pattern): (i64, &Test<'_>, bool)| {
        slot: i64 = slot,
        test_id: Repeated = test.id,
        status: Word = test.status.as_str(),
        retries: u32 = test.retries,
        duration: Option<f64> = test.duration,
        line: u32 = test.line,
        never_ran: Option<bool> = Some(test.never_ran),
        position: Option<u32> = test.position,
        // Whether it is in `id_patterns` too.
        has_pattern: Option<bool> = Some(has_pattern),
    }
}

// These few results are kept apart, so that pairing their ids does not read the rest.
table! {
    pub(crate) IdPatternsTable, |(slot, test, pattern, is_doctest): (i64, &Test<'_>, &str, bool)| {
        slot: i64 = slot,
        test_id: Repeated = test.id,
        pattern: Repeated = pattern,
        status: Word = test.status.as_str(),
        retries: u32 = test.retries,
        never_ran: bool = test.never_ran,
        // Its id changes with the patch, and not from run to run.
        is_doctest: Option<bool> = Some(is_doctest),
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
        // `repeated`, `never_ran`, `retried` or `volatile`.
        caveat: Option<Repeated> = check.caveat.map(<&str>::from),
    }
}
