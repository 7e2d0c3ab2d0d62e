//! Names that stand for a whole class, file, module or build task, to which the runner gives an outcome of its own.
//!
//! ```text
//! [INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.03 s - in shop.CartTest
//! > Task :compileJava UP-TO-DATE
//! PASS unit/cart.test.js
//! ```

use std::cell::OnceCell;

use foldhash::HashMap;
use testsift_parse::{Reading, Status, Test};

use crate::titles::id::{is_file, without_test_count};
use crate::titles::time::without_time;

/// What SWE-rebench's parsers call a Maven build in which no `-Dtest=` chose a test, and the first class that is counted.
const WHOLE_BUILD: &str = "---NO TEST NAME FOUND YET---";
const FIRST_CLASS: &str = "__suite__";

/// The suites of a reading, by their names.
pub(crate) struct Suites<'r, 'a> {
    reading: &'r Reading<'a>,
    index: OnceCell<Index<'r, 'a>>,
}

#[derive(Default)]
struct Index<'r, 'a> {
    /// The outcome that counts, for each id.
    by_id: HashMap<&'a str, &'r Test<'a>>,
    /// The same for a class without its package or its nested classes, and a file without its project.
    shortened: HashMap<&'a str, &'r Test<'a>>,
}

/// The outcome that decides a name.
#[derive(Clone, Copy)]
pub(crate) struct Suite<'r, 'a> {
    pub(crate) outcome: &'r Test<'a>,
    /// The name is the suite's own, and not a shorter one that others may share.
    pub(crate) is_exact: bool,
}

impl<'r, 'a> Suites<'r, 'a> {
    pub(crate) fn new(reading: &'r Reading<'a>) -> Self {
        Self { reading, index: OnceCell::new() }
    }

    /// The outcome of the suite that `name` stands for.
    pub(crate) fn named(&self, name: &str) -> Option<Suite<'r, 'a>> {
        let first = self.reading.suites.first()?;
        let Index { by_id, shortened } = self.index.get_or_init(|| self.index());
        let name = name.trim();
        let name = key(without_test_count(without_time(name).unwrap_or(name)));
        let exact = by_id.get(name).copied();
        let loose = || match name {
            WHOLE_BUILD => by_id.get("BUILD").copied(),
            FIRST_CLASS => Some(first),
            _ => shortened.get(name).copied(),
        };
        // JUnit 5 counts no test for a class whose tests are all in nested classes.
        match exact.filter(|suite| suite.status != Status::Skipped) {
            Some(outcome) => Some(Suite { outcome, is_exact: true }),
            None => loose().or(exact).map(|outcome| Suite { outcome, is_exact: false }),
        }
    }

    fn index(&self) -> Index<'r, 'a> {
        // Within one run a suite may be skipped by one command and run by the next. Over repeated runs, each must pass.
        let rank = |suite: &Test<'_>| match suite.status {
            Status::Failed => 3,
            Status::Skipped if self.reading.runs > 1 => 2,
            Status::Skipped => 0,
            _ => 1,
        };
        let keep_worst = |index: &mut HashMap<_, &'r Test<'a>>, name, suite| {
            let kept = index.entry(name).or_insert(suite);
            if rank(suite) > rank(kept) {
                *kept = suite;
            }
        };
        let mut index = Index::default();
        // What broke off has no outcome.
        for suite in self.reading.suites.iter().filter(|suite| suite.status != Status::Error) {
            keep_worst(&mut index.by_id, key(suite.id), suite);
            for name in shortened(suite.id).into_iter().flatten().filter(|name| *name != suite.id) {
                keep_worst(&mut index.shortened, name, suite);
            }
        }
        index
    }
}

/// A task without the colon that starts its path, or a file without `./`.
fn key(name: &str) -> &str {
    name.trim_start_matches("./").trim_start_matches(':')
}

/// `cart.test.js` from `jsdom cart.test.js`; or `CartTest` and `shop.CartTest` from `shop.CartTest$Empty`.
fn shortened(id: &str) -> [Option<&str>; 2] {
    if is_file(id) {
        return [id.split_once(' ').map(|(_, file)| key(file.trim_start())), None];
    }
    let outer = id.split('$').next().filter(|class| !class.contains([' ', ':']));
    [outer, outer.and_then(|class| class.rsplit('.').next())]
}
