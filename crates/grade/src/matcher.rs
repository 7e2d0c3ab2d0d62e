//! From a listed name to the tests that it stands for.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use foldhash::{HashMap, HashMapExt};
use testsift_parse::{Naming, Reading, Test};

use crate::name::{spelled_id, without_remark};
use crate::python_names::PythonNames;
use crate::swebench::{Parser, respell};
use crate::titles::Titles;

/// An index of a reading's tests under every spelling that the lists use.
///
/// Most names are ids, so the other indexes are built when a name first needs them.
#[derive(Debug)]
pub struct Matcher<'r, 'a> {
    reading: &'r Reading<'a>,
    ids: OnceCell<HashMap<&'a str, usize>>,
    /// The test after the last one found by id. Lists mostly follow the log, so this saves most lookups.
    next: Cell<usize>,
    short_names: OnceCell<ShortNames<'a>>,
    /// Sorted: the pytest ids that hold a space, and what the official parsers turn ids into.
    rewrites: OnceCell<Vec<(Cow<'a, str>, usize)>>,
    titles: OnceCell<Option<Titles<'r, 'a>>>,
    python_names: PythonNames<'r, 'a>,
}

/// How a name fits the tests that it stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// The ids bear out all of the name.
    Whole,
    /// The ids bear out all of the name, but it leaves out so much that another listed name may fit the same test.
    Abridged,
    /// A part of the name could not be checked, such as a file that the log does not give.
    Partial,
    /// The name's path or line differs from the test's, and the task's other names leave it no other test.
    Moved,
    /// The name is one of these tests, and nothing tells which, so each has to pass.
    OneOf,
    /// The name is a file's or a class's.
    Group,
}

/// Docstrings and bare function names, which several tests may share.
#[derive(Debug)]
struct ShortNames<'a> {
    first: HashMap<&'a str, usize>,
    /// For each test, the next with the same short name.
    next: Vec<Option<usize>>,
}

impl<'r, 'a> Matcher<'r, 'a> {
    /// Indexes the tests of `reading`.
    pub fn new(reading: &'r Reading<'a>) -> Self {
        Self {
            reading,
            ids: OnceCell::new(),
            next: Cell::new(0),
            short_names: OnceCell::new(),
            rewrites: OnceCell::new(),
            titles: OnceCell::new(),
            python_names: PythonNames::new(&reading.tests),
        }
    }

    /// The tests that `name` stands for, in the order of the log.
    ///
    /// A name that is a test's id stands for that test alone, and for its namesakes `id (#2)` and so on.
    /// `id (#1)` stands for it without them.
    pub fn tests_named(&self, name: &str) -> Vec<&'r Test<'a>> {
        let mut found = Vec::new();
        self.find(name, spelled_id(name).as_deref(), &mut found);
        found.into_iter().map(|index| &self.reading.tests[index]).collect()
    }

    /// Fills the empty `found` with the places of the tests that `name`, which may spell an id, stands for.
    pub(crate) fn find(&self, name: &str, spelled_id: Option<&str>, found: &mut Vec<usize>) -> Fit {
        let titles = self.titles.get_or_init(|| Titles::new(self.reading));
        if let Some(fit) = titles.as_ref().map(|titles| titles.find(name, found)).filter(|_| !found.is_empty()) {
            return fit;
        }
        if self.reading.tests.is_empty() {
            return Fit::Whole;
        }
        self.find_in_python(name, spelled_id, found);
        if found.is_empty() { self.python_names.find(name, found) } else { Fit::Whole }
    }

    fn find_in_python(&self, name: &str, spelled_id: Option<&str>, found: &mut Vec<usize>) {
        // SymPy's lists hold only bare names, which no id equals.
        if self.reading.runner.naming == Naming::Functions {
            found.extend(self.with_short_name(name));
        }
        if found.is_empty() {
            found.extend(spelled_id.and_then(|id| self.with_id(id)).or_else(|| self.with_id(name)));
        }
        if found.is_empty() && name.contains("::") {
            self.find_rewritten(spelled_id.unwrap_or(name), found);
        }
        if found.is_empty() {
            found.extend(self.with_short_name(name));
        }
        if found.is_empty() {
            found.extend(without_remark(spelled_id.unwrap_or(name)).and_then(|id| self.with_id(id)));
        }
        // An id cut at a space in its path.
        if found.is_empty() && !name.contains("::") && self.reading.runner.naming == Naming::NodeIds {
            self.find_rewritten(name, found);
        }
    }

    fn with_id(&self, id: &str) -> Option<usize> {
        let index = || self.reading.tests.iter().map(|test| test.id).zip(0..).collect();
        let guess =
            Some(self.next.get()).filter(|&next| self.reading.tests.get(next).is_some_and(|test| test.id == id));
        guess.or_else(|| self.ids.get_or_init(index).get(id).copied()).inspect(|found| self.next.set(found + 1))
    }

    fn with_short_name(&self, name: &str) -> impl Iterator<Item = usize> {
        let ShortNames { first, next } = self.short_names.get_or_init(|| {
            let tests = &self.reading.tests;
            let (mut first, mut next) = (HashMap::with_capacity(tests.len()), vec![None; tests.len()]);
            for (index, test) in tests.iter().enumerate().rev() {
                next[index] = short_name(test).and_then(|name| first.insert(name, index));
            }
            ShortNames { first, next }
        });
        std::iter::successors(first.get(name).copied(), |&index| next[index])
    }

    /// Finds the pytest ids that are rewritten to `name`, or that go on from it with a space.
    fn find_rewritten(&self, name: &str, found: &mut Vec<usize>) {
        let sorted = self.rewrites.get_or_init(|| self.rewrites());
        // Whatever goes on from `name` with a control character or a space sorts right after it.
        let goes_on =
            |spelling: &str| spelling.strip_prefix(name).is_some_and(|rest| rest.bytes().next() <= Some(b' '));
        let from = sorted.partition_point(|(spelling, _)| **spelling < *name);
        found.extend(sorted[from..].iter().take_while(|(spelling, _)| goes_on(spelling)).map(|(_, index)| index));
        found.sort_unstable();
        found.dedup();
    }

    fn rewrites(&self) -> Vec<(Cow<'a, str>, usize)> {
        let has_node_ids = self.reading.runner.naming == Naming::NodeIds;
        let mut rewrites = Vec::new();
        for (index, id) in self.reading.tests.iter().map(|test| test.id).enumerate() {
            if !may_be_rewritten(id) || !has_node_ids && !id.contains(".py::") {
                continue;
            }
            rewrites.push((id.into(), index));
            for parser in [Parser::PytestOptions, Parser::Matplotlib, Parser::PytestV2] {
                let spelling = respell(parser, id);
                if !id.strip_prefix(&*spelling).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')) {
                    rewrites.push((spelling, index));
                }
            }
        }
        rewrites.sort_unstable();
        rewrites
    }
}

/// False for most ids that every official parser leaves alone.
fn may_be_rewritten(id: &str) -> bool {
    let parameters = memchr::memchr(b'[', id.as_bytes()).map_or("", |open| &id[open + 1..]);
    id.bytes().fold(false, |found, byte| found | !byte.is_ascii_graphic())
        || parameters.starts_with(|c: char| c == '/' || c.is_ascii_digit()) && parameters.contains(['/', 'm'])
        || parameters.bytes().any(|byte| matches!(byte, b'[' | b'M'))
        || !parameters.is_empty() && !parameters.ends_with(']')
}

/// The first line of the docstring, or the function of `path/test_file.py::test_name`.
fn short_name<'a>(test: &Test<'a>) -> Option<&'a str> {
    if let Some(docstring) = test.docstring {
        return Some(docstring.trim());
    }
    let (file, function) = test.id.split_at(memchr::memrchr(b':', test.id.as_bytes())? + 1);
    file.ends_with(".py::").then_some(function)
}
