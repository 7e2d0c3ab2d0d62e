//! Tests that look for a file which was never made.

use crate::{Examined, Role};

const ABSENT: [&str; 6] =
    ["No such file or directory", "ENOENT", "no such file", "does not exist", "not found", "not created"];
const CHECKS: [&str; 6] = ["exists(", "isfile(", "is_file(", "isdir(", "is_dir(", "existsSync("];

/// Whether a test itself opens a file that is not there, or asserts that it is:
///
/// ```text
/// E   FileNotFoundError: [Errno 2] No such file or directory: '/app/report.csv'
///
/// >   assert Path("/app/report.csv").exists()
/// E   AssertionError: File /app/report.csv does not exist
/// ```
///
/// A program that cannot be started is no output, and nor is the tests' own data.
pub(crate) fn is_missing_output(failure: &Examined<'_>) -> bool {
    let message = failure.message().unwrap_or_default();
    let source = failure.frame().and_then(|frame| frame.source).unwrap_or_default();
    let path = message.split([' ', '\'', '"', '(', ')']).find(|word| word.contains('/') && word.len() > 1);
    let says_absent = ABSENT.iter().any(|words| message.contains(words));
    let is_lacking = match failure.raised.exception {
        Some("FileNotFoundError" | "NoSuchFileException" | "FileNotFoundException") => true,
        Some("AssertionError" | "Failed") | None if CHECKS.iter().any(|check| source.contains(check)) => {
            !source.contains("not ") && !source.contains("assertFalse")
        }
        // Another program's complaint, which the test quotes, is about that program's files.
        Some("AssertionError" | "Failed") => says_absent && path.is_some() && !message.starts_with("assert "),
        _ => message.starts_with("ENOENT") || message.starts_with("open ") && says_absent,
    };
    let starts_a_program = failure.traceback.frames.iter().any(|frame| frame.file.ends_with("/subprocess.py"));
    let is_test_data = path.is_some_and(|path| !path.starts_with("/tmp/") && Role::of(path) == Role::Test);
    let is_elsewhere = failure.frame().is_some() && !failure.is_raised_by_the_test();
    is_lacking && !failure.stops_the_tests() && !starts_a_program && !is_test_data && !is_elsewhere
}
