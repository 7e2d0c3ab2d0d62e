//! The test that was running when a log ended.

use crate::id::SEPARATOR;
use crate::{Closes, Log, Naming, Reading, Status};

/// What a log tells of the id of a test that began and got no result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unfinished<'a> {
    /// The whole id.
    Id(String),
    /// The name of its file without the folders, and its function.
    Function(&'a str, &'a str),
    /// The group whose remaining assertions were never made.
    Group(&'a str),
}

/// The tests that were running when the runner died or was stopped.
pub fn unfinished<'a>(log: &'a Log<'_>, reading: &Reading<'a>) -> Vec<Unfinished<'a>> {
    if reading.completed {
        return Vec::new();
    }
    let broken = || reading.suites.iter().filter(|suite| suite.status == Status::Error).map(|suite| suite.id);
    let last_result = reading.tests.iter().map(|test| test.line).chain(reading.closing_line).max().unwrap_or(0);
    let text = log.stretch(reading);
    let rest = || text.after_line(last_result).lines();
    let found = match reading.runner.naming {
        Naming::Subtests => {
            return broken().filter(|id| id.contains(SEPARATOR)).map(|id| Unfinished::Id(id.to_owned())).collect();
        }
        Naming::NodeIds => rest().find_map(node_id).or_else(|| rest().filter_map(test_frame).next_back()),
        Naming::DottedPaths => rest().find_map(dotted_path),
        Naming::ModulePaths => {
            // Without `--no-fail-fast` the binary that died is the last. With it, others have reported since.
            let name = rest().filter_map(rust_test).next_back().or_else(|| text.as_str().lines().find_map(overflowed));
            name.zip(broken().next()).map(|(name, binary)| Unfinished::Id([binary, name].join(SEPARATOR)))
        }
        // `prove` goes on to the next file, so only a bare stream ends where its test died.
        Naming::NumberedTitles if reading.runner.closes == Closes::Maybe => {
            text.as_str().lines().rev().find_map(|line| line.strip_prefix("# ")).map(Unfinished::Group)
        }
        _ => rest().find_map(|line| Some(Unfinished::Id(line.strip_prefix("[ RUN      ] ")?.trim().to_owned()))),
    };
    Vec::from_iter(found)
}

/// Reads `tests/test_cart.py::test_adds[a b] Fatal Python error: Segmentation fault`.
fn node_id(line: &str) -> Option<Unfinished<'_>> {
    let (file, rest) = line.split_once(".py::").filter(|(file, _)| !file.contains(' '))?;
    let word = rest.find(' ').unwrap_or(rest.len());
    let end = if rest[..word].contains('[') { rest.find("] ").or(rest.rfind(']'))? + 1 } else { word };
    Some(Unfinished::Id(format!("{file}.py::{}", &rest[..end])))
}

/// Reads a test's frame as `faulthandler` prints it: `  File "/testbed/tests/test_cart.py", line 5 in test_adds`.
fn test_frame(line: &str) -> Option<Unfinished<'_>> {
    let (path, rest) = line.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    let (number, function) = rest.split_once(" in ")?;
    let is_test = function.starts_with("test") && number.bytes().all(|byte| byte.is_ascii_digit());
    is_test.then(|| Unfinished::Function(path.rsplit(['/', '\\']).next().unwrap_or(path), function.trim_end()))
}

/// Reads `test_adds (shop.tests.CartTests) ... `, to whose class Python 3.11 adds the method.
fn dotted_path(line: &str) -> Option<Unfinished<'_>> {
    let (method, rest) = line.split_once(" (")?;
    let (path, after) = rest.split_once(')')?;
    let is_path = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let class = path.strip_suffix(method).and_then(|class| class.strip_suffix('.')).unwrap_or(path);
    (is_path(method) && is_path(path) && (after.is_empty() || after.starts_with(" ...")))
        .then(|| Unfinished::Id(format!("{class}.{method}")))
}

/// Reads `test tests::adds ... `, which only a run on one thread prints before the test, or a stack overflow.
fn rust_test(line: &str) -> Option<&str> {
    overflowed(line).or_else(|| Some(line.strip_prefix("test ")?.split_once(" ...")?.0))
}

/// Reads `thread 'tests::adds' (311) has overflowed its stack`.
fn overflowed(line: &str) -> Option<&str> {
    let (name, _) = line.strip_suffix(" has overflowed its stack")?.strip_prefix("thread '")?.split_once('\'')?;
    Some(name).filter(|name| *name != "main")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    fn found_in(text: &str) -> String {
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());
        format!("{:?}", unfinished(&log, &reader.read(&log)))
    }

    #[test]
    fn the_test_that_killed_its_runner_is_named() {
        for (file, id) in [
            ("pytest/5.4.3-killed", "tests/test_death.py::test_dies"),
            ("pytest/7.4.4-segfault", "tests/test_death.py::test_dies"),
            ("runners/nose2-killed", "killed.test_till.TillTests.test_dies"),
            ("runners/gtest-crash", "Stock.Counts"),
        ] {
            let path = format!("{}/../../corpora/{file}.log", env!("CARGO_MANIFEST_DIR"));
            assert_eq!(found_in(&std::fs::read_to_string(path).unwrap()), format!("[Id({id:?})]"), "{file}");
        }
    }

    #[test]
    fn under_dots_the_frames_name_it() {
        let log = "==== test session starts ====\nplatform linux -- Python 3.9.18, pytest-7.4.4\ncollected 2 items\n\n\
                   tests/test_cart.py .Fatal Python error: Segmentation fault\n\n\
                   Current thread 0x00007f (most recent call first):\n  \
                   File \"/testbed/cart.py\", line 2 in total\n  File \"/testbed/tests/test_cart.py\", line 5 in test_adds\n";
        assert_eq!(found_in(log), r#"[Function("test_cart.py", "test_adds")]"#);
    }

    #[test]
    fn a_stack_overflow_names_its_thread() {
        let log = "     Running unittests src/lib.rs (target/debug/deps/cart-0123456789abcdef)\n\nrunning 2 tests\n\
                   test tests::adds ... ok\n\nthread 'tests::nests' (311) has overflowed its stack\n\
                   fatal runtime error: stack overflow, aborting\n";
        assert_eq!(found_in(log), r#"[Id("cart > tests::nests")]"#);
    }

    #[test]
    fn a_run_that_ended_has_none() {
        assert_eq!(found_in("TAP version 13\n# cart\nok 1 adds\n\n1..1\n# tests 1\n"), "[]");
        assert_eq!(found_in("TAP version 13\n# cart\nok 1 adds\nTypeError: no\n"), r#"[Group("cart")]"#);
    }
}
