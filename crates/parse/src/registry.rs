//! The list of runners. This is the only module that knows them all.

mod signs;

use std::sync::LazyLock;

pub(crate) use self::signs::Signs;
use crate::framework::{Framework, Naming};
use crate::grammar::Grammar;
use crate::runner::Runner;
use crate::runners::{
    cargo, doctest, exunit, go, gradle, gtest, jest, json, junit, minitest, mocha, nextest, node, phpunit, prove,
    rspec, stestr, surefire, tap, trial, vitest,
};
use crate::{pytest, sympy, unittest};

static SHIPPED: LazyLock<Vec<Grammar>> = LazyLock::new(|| {
    let with_naming = |grammar: Grammar| {
        let naming = match grammar.name() {
            "karma" => Naming::TitlesInAnySuite,
            "ctest" => Naming::TitlesInAnyCase,
            _ => Naming::Titles,
        };
        grammar.like(Framework { naming, ..Framework::named("") })
    };
    testsift_grammars::RUNNERS.iter().filter_map(|source| Grammar::shipped(source)).map(with_naming).collect()
});

/// The built-in runners. Where two could open the same line, the earlier one is asked first.
pub(crate) static RUNNERS: LazyLock<Vec<&dyn Runner>> = LazyLock::new(|| {
    let mut runners: Vec<&dyn Runner> = vec![&pytest::RUNNER, &unittest::RUNNER, &sympy::RUNNER, &trial::RUNNER];
    runners.extend(SHIPPED.iter().map(|grammar| grammar as &dyn Runner));
    runners.extend::<[&dyn Runner; _]>([
        &json::pytest::FORMAT,
        &json::jest::JEST,
        &json::jest::VITEST,
        &json::mocha::FORMAT,
        &json::ctrf::FORMAT,
        &go::json::RUNNER,
        &cargo::RUNNER,
        &nextest::RUNNER,
        &vitest::RUNNER,
        &gtest::RUNNER,
        &minitest::RUNNER,
        &node::RUNNER,
        &doctest::RUNNER,
        &junit::RUNNER,
        &stestr::RUNNER,
        &exunit::RUNNER,
        &prove::RUNNER,
        &go::RUNNER,
        &jest::RUNNER,
        &tap::RUNNER,
        &surefire::RUNNER,
        &phpunit::RUNNER,
        &gradle::RUNNER,
        &mocha::RUNNER,
        &rspec::RUNNER,
    ]);
    runners
});

/// The signs of [`RUNNERS`].
pub(crate) static SIGNS: LazyLock<Signs> = LazyLock::new(|| Signs::new(&RUNNERS));

/// The frameworks of the built-in runners. One that has both a console and a report comes twice.
pub(crate) fn frameworks() -> impl Iterator<Item = Framework<'static>> {
    RUNNERS.iter().flat_map(|&runner| [runner.framework()].into_iter().chain(runner.variants().iter().copied()))
}
