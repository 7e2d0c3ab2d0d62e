//! A reading in the Common Test Report Format.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use testsift_parse::{Reading, Row};

/// Each test, and each file that did not load. The report's times run from `start` until now.
pub(crate) fn report(reading: &Reading<'_>, start: SystemTime) -> Value {
    let rows = reading.rows();
    let count = |wanted| rows.iter().filter(|row| status(row) == wanted).count();
    let since_1970 = |time: SystemTime| milliseconds(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default());
    json!({
        "reportFormat": "CTRF",
        "specVersion": "0.0.0",
        "generatedBy": concat!("testsift-verify ", env!("CARGO_PKG_VERSION")),
        "results": {
            "tool": {"name": reading.framework.unwrap_or("unknown")},
            "summary": {
                "tests": rows.len(),
                "passed": count("passed"),
                "failed": count("failed"),
                "skipped": count("skipped"),
                "pending": 0,
                "other": 0,
                "start": since_1970(start),
                "stop": since_1970(SystemTime::now()),
            },
            "tests": Vec::from_iter(rows.iter().map(test)),
        },
    })
}

/// The format has fewer statuses than runners do, and keeps theirs in `rawStatus`.
fn status(row: &Row<'_>) -> &'static str {
    match row.status {
        "passed" | "xpassed" => "passed",
        "skipped" | "xfailed" => "skipped",
        _ => "failed",
    }
}

fn test(row: &Row<'_>) -> Value {
    // The format requires a duration, which most logs do not give.
    let duration = row.duration.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or_default();
    let mut test = json!({"name": row.test_id, "status": status(row), "rawStatus": row.status, "duration": milliseconds(duration)});
    let raised = Vec::from_iter([row.exception, row.message].into_iter().flatten());
    if !raised.is_empty() {
        test["message"] = raised.join(": ").into();
    }
    if row.retries > 0 {
        test["retries"] = row.retries.into();
    }
    test
}

fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
