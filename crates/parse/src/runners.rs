//! The registry of runners, and the modules of all but pytest, `unittest` and sympy.
//!
//! Each is a TOML line grammar, or a module where a grammar cannot say enough. [`crate::runner`]
//! describes what a runner does, and what is done for it.

mod cargo;
mod doctest;
mod exunit;
mod go;
mod gradle;
mod gtest;
mod jest;
mod json;
mod junit;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod panic;
mod phpunit;
mod prove;
mod rspec;
mod signs;
mod stestr;
mod surefire;
mod tap;
mod trace;
pub(crate) mod trial;
mod vitest;
mod words;
mod xml;

use std::sync::LazyLock;

use bumpalo::Bump;

pub(crate) use self::signs::{holds_any, may_show_in, shown_in};
pub(crate) use self::trace::{is_foreign, place};
use crate::grammar::Shipped;
pub(crate) use crate::run::count::Count;
pub(crate) use crate::run::{Run, Subject, fails, raised_at};
pub(crate) use crate::runner::{Input, Placement, Runner};
use crate::{Grammar, pytest, sympy, unittest};

/// What stands between a scope and a name in an id.
pub(crate) const SEPARATOR: &str = " > ";

/// The runners whose placement is [`Placement::Section`].
pub(crate) const PYTHON: [&dyn Runner; 4] = [&pytest::Pytest, &unittest::Unittest, &sympy::Sympy, &trial::Trial];

static SHIPPED: LazyLock<Vec<Shipped>> =
    LazyLock::new(|| testsift_grammars::RUNNERS.iter().filter_map(|source| Shipped::new(source)).collect());

/// Of those that do not announce themselves, the ones with the most telling lines come first.
pub(crate) fn built_in<'r>() -> impl Iterator<Item = &'r dyn Runner> {
    let modules: [&dyn Runner; 25] = [
        &json::PYTEST,
        &json::JEST,
        &json::VITEST,
        &json::MOCHA,
        &json::CTRF,
        &go::GoJson,
        &cargo::Cargo,
        &nextest::Nextest,
        &vitest::Vitest,
        &gtest::GoogleTest,
        &minitest::Minitest,
        &node::Node,
        &doctest::Doctest,
        &junit::JUnit,
        &stestr::Stestr,
        &exunit::ExUnit,
        &prove::Prove,
        &go::Go,
        &jest::Jest,
        &tap::Tap,
        &surefire::Surefire,
        &phpunit::PhpUnit,
        &gradle::Gradle,
        &mocha::Mocha,
        &rspec::RSpec,
    ];
    PYTHON.into_iter().chain(SHIPPED.iter().map(|grammar| grammar as &dyn Runner)).chain(modules)
}

/// The names of the built-in runners and of the user's grammars.
pub(crate) fn names(grammars: &[Grammar]) -> impl Iterator<Item = &str> {
    let all_names =
        |runner: &'static dyn Runner| [runner.name()].into_iter().chain(runner.other_names().iter().copied());
    // A runner's console and its JSON are read by two modules of one name.
    let mut seen = foldhash::HashSet::default();
    let names = built_in().flat_map(all_names).map(|name| name as &str).chain(grammars.iter().map(Grammar::name));
    names.filter(move |name| seen.insert(*name))
}

/// The suites that enclose a line of an indented report.
#[derive(Clone, Default)]
pub(crate) struct Outline<'a> {
    open: Vec<(usize, &'a str)>,
}

impl<'a> Outline<'a> {
    /// Every id repeats its scopes, so without bounds a log could ask for memory quadratic in its size.
    const DEEPEST: usize = 32;
    const LONGEST: usize = 1024;

    /// Opens a suite, which closes those indented as far or further.
    pub(crate) fn enter(&mut self, indent: usize, name: &'a str) {
        self.leave(indent);
        if self.open.len() < Self::DEEPEST && !name.is_empty() {
            self.open.push((indent, Self::bounded(name)));
        }
    }

    /// Closes the suites indented as far as `indent` or further.
    pub(crate) fn leave(&mut self, indent: usize) {
        self.open.truncate(self.open.partition_point(|&(outer, _)| outer < indent));
    }

    /// How many suites are open.
    pub(crate) fn depth(&self) -> usize {
        self.open.len()
    }

    /// The id of a test in the open suites.
    pub(crate) fn id(&self, name: &'a str, arena: &'a Bump) -> &'a str {
        self.id_with(SEPARATOR, name, arena)
    }

    /// The same, with another separator.
    pub(crate) fn id_with(&self, separator: &str, name: &'a str, arena: &'a Bump) -> &'a str {
        join(self.open.iter().map(|&(_, suite)| suite).chain([name]), separator, arena)
    }

    /// As much of a scope's name as goes into ids.
    pub(crate) fn bounded(name: &str) -> &str {
        &name[..name.floor_char_boundary(Self::LONGEST)]
    }
}

/// Joins the parts that are not empty.
pub(crate) fn join<'a, 'p>(parts: impl IntoIterator<Item = &'p str>, between: &str, arena: &'a Bump) -> &'a str {
    let mut joined = bumpalo::collections::String::new_in(arena);
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !joined.is_empty() {
            joined.push_str(between);
        }
        joined.push_str(part);
    }
    joined.into_bump_str()
}

/// Spells a name that the log has in two pieces, more quickly than [`join`].
#[inline]
pub(crate) fn join_two<'a>(arena: &'a Bump, left: &str, separator: &str, right: &str) -> &'a str {
    let mut joined = bumpalo::collections::String::with_capacity_in(left.len() + separator.len() + right.len(), arena);
    joined.push_str(left);
    joined.push_str(separator);
    joined.push_str(right);
    joined.into_bump_str()
}
