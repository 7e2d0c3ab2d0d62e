//! From a listed name to the tests that it stands for.

use testsift_parse::{Reading, Test};

/// An index of a reading's tests under every spelling that the lists use.
#[derive(Debug)]
pub struct Matcher<'r, 'a> {
    tests: &'r [Test<'a>],
}

impl<'r, 'a> Matcher<'r, 'a> {
    /// Indexes the tests of `reading`.
    pub fn new(reading: &'r Reading<'a>) -> Self {
        Self { tests: &reading.tests }
    }

    /// The tests that `name` stands for, in the order of the log.
    pub fn tests_named(&self, name: &str) -> Vec<&'r Test<'a>> {
        self.tests.iter().filter(|test| test.id == name).collect()
    }
}
