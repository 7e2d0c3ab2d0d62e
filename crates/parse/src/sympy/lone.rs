//! Results that the lines of sympy's runner give without its banner.

use bumpalo::Bump;

use super::syntax;
use crate::id::join_two;
use crate::lines::Lines;
use crate::{Status, Test};

/// Reads the result on each test's line, and above each traceback. A test whose file was cut off has only its name:
///
/// ```text
/// test_subs ok                                                      [OK]
/// sympy/core/tests/test_sign.py[2]
/// test_sign F
/// ____________ sympy/core/tests/test_sign.py:test_sign ____________
/// ```
pub(crate) fn lone_results<'a>(lines: Lines<'a>, arena: &'a Bump) -> Vec<Test<'a>> {
    // A script may well print `test_a ok`.
    if !lines.into_iter().any(|line| syntax::file_line(line.text).is_ok() || line.text.contains(" tests finished: ")) {
        return Vec::new();
    }
    let mut tests = Vec::new();
    let mut file = None;
    let mut failing = None;
    for line in lines {
        if let Ok((_, (path, _))) = syntax::file_line(line.text) {
            file = Some(path);
        } else if let Ok((_, (path, name))) = syntax::heading(line.text) {
            failing = name.map(|name| (path, name));
        } else if let Some((path, name)) = failing.filter(|_| ends_traceback(line.text)) {
            let status = if line.text.starts_with("AssertionError") { Status::Failed } else { Status::Error };
            tests.retain(|test: &Test<'_>| test.id != name);
            tests.push(Test::new(join_two(arena, path, "::", name), status, line.number));
            failing = None;
        } else if let Some((name, status)) = result(line.text) {
            tests.push(Test::new(file.map_or(name, |file| join_two(arena, file, "::", name)), status, line.number));
        }
    }
    tests
}

/// The exception is the first line of a traceback that is not indented, after `Traceback (most recent call last):`.
fn ends_traceback(line: &str) -> bool {
    line.starts_with(char::is_alphabetic) && !line.starts_with("Traceback")
}

fn result(line: &str) -> Option<(&str, Status)> {
    let (rest, name) = syntax::test_name(syntax::without_banner(line).unwrap_or(line)).ok()?;
    name.starts_with("test_").then_some((name, syntax::outcome(rest).ok()?.1))
}
