//! Tells which of Python's runners printed a log.
//!
//! The first sign wins, so a runner that a test starts is not mistaken for the one that ran the test.

use crate::lines::Lines;
use crate::pytest;

/// A runner that has a parser of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Python {
    Pytest,
    Django,
    Unittest,
    Sympy,
}

impl Python {
    pub(crate) const ALL: [Self; 4] = [Self::Pytest, Self::Django, Self::Unittest, Self::Sympy];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Django => "django",
            Self::Unittest => "unittest",
            Self::Sympy => "sympy",
        }
    }

    /// Django's runner is unittest's, with some lines around it.
    pub(crate) fn family(self) -> Self {
        if self == Self::Django { Self::Unittest } else { self }
    }

    /// The runner that a test command starts.
    pub(crate) fn of_command(command: &str) -> Option<Self> {
        command.split(' ').take(12).find_map(|word| match word.rsplit('/').next()? {
            "pytest" | "py.test" => Some(Self::Pytest),
            "runtests.py" | "manage.py" | "django-admin" => Some(Self::Django),
            "unittest" => Some(Self::Unittest),
            _ => word.ends_with("bin/test").then_some(Self::Sympy),
        })
    }
}

const DJANGO_STARTS: [&str; 3] =
    ["Testing against Django installed in ", "Creating test database for alias ", "System check identified "];

/// The runner of `lines`. Signs of the `expected` one outrank any that the code under test printed before them.
pub(crate) fn runner(lines: Lines<'_>, expected: Option<Python>) -> Option<Python> {
    let mut signs = lines.filter_map(|line| sign(line.text));
    let first = signs.next()?;
    let expected = expected.filter(|expected| expected.family() != first.family());
    expected.and_then(|expected| signs.find(|sign| sign.family() == expected.family())).or(Some(first))
}

fn sign(line: &str) -> Option<Python> {
    if pytest::is_sign(line) {
        return Some(Python::Pytest);
    }
    match line.as_bytes().first()? {
        b'=' => {
            (line.contains("= test process starts =") || line.contains("= tests finished: ")).then_some(Python::Sympy)
        }
        b'T' | b'C' | b'S' => DJANGO_STARTS.iter().any(|start| line.starts_with(start)).then_some(Python::Django),
        b'R' => is_unittest_count(line).then_some(Python::Unittest),
        b'F' | b'E' => is_unittest_name(line.strip_prefix("FAIL: ").or_else(|| line.strip_prefix("ERROR: "))?)
            .then_some(Python::Unittest),
        b't' => is_unittest_name(line).then_some(Python::Unittest),
        _ => None,
    }
}

/// `Ran 22 tests in 0.081s`
fn is_unittest_count(line: &str) -> bool {
    let count =
        line.strip_prefix("Ran ").and_then(|rest| rest.strip_suffix('s')).and_then(|rest| rest.split_once(" in "));
    count.is_some_and(|(tests, seconds)| {
        (tests.ends_with(" tests") || tests == "1 test") && seconds.parse::<f64>().is_ok()
    })
}

/// `test_total (shop.tests.CartTests)`, alone or before ` ... `.
fn is_unittest_name(line: &str) -> bool {
    let is_dotted = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let Some((method, rest)) = line.strip_prefix("test").and_then(|rest| rest.split_once(' ')) else { return false };
    let class = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    class.is_some_and(|(class, rest)| {
        is_dotted(method) && class.contains('.') && is_dotted(class) && (rest.is_empty() || rest.starts_with(" ..."))
    })
}
