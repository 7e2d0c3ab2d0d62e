//! The derived rows of an attempt's failures, and of their tracebacks.

use testsift_grade::Examined;
use testsift_grade::agent::Saw;
use testsift_parse::{FailureKind, Frame};

use super::excerpt;
use crate::table::table;

table! {
    pub(crate) FailuresTable, |(slot, failure, signature, category, saw): (i64, &Examined<'_>, &str, &str, Option<Saw>)| {
        slot: i64 = slot,
        test_id: Option<&str> = failure.test_id,
        kind: &str = failure.kind.map_or("crash", FailureKind::as_str),
        exception: Option<&str> = failure.raised.exception,
        message: Option<&str> = failure.message().map(excerpt),
        signature: Option<&str> = Some(excerpt(signature)).filter(|signature| !signature.is_empty()),
        category: &str = category,
        location: Option<&str> = failure.frame().map(|frame| format!("{}:{}", frame.file, frame.line)).as_deref(),
        line: u32 = failure.raised.line,
        decisive: bool = failure.decisive,
        deciding: Option<bool> = Some(failure.deciding),
        source: Option<&str> = failure.frame().and_then(|frame| frame.source).map(excerpt),
        detail: Option<&str> = failure.traceback.detail.as_deref(),
        in_patch: Option<bool> = failure.in_patch,
        agent_saw: Option<&str> = saw.map(Saw::as_str),
    }
}

table! {
    pub(crate) FramesTable, |(slot, failure, depth, frame): (i64, &Examined<'_>, u32, &Frame<'_>)| {
        slot: i64 = slot,
        test_id: Option<Repeated> = failure.test_id,
        depth: u32 = depth,
        file: Repeated = frame.file,
        file_line: u32 = frame.line,
        function: Option<Repeated> = frame.function,
        source: Option<Repeated> = frame.source.map(excerpt),
        in_project: bool = frame.in_project,
    }
}
