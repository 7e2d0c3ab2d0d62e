//! How the lists of benchmarks in other languages, such as SWE-bench Multilingual, name tests.
//!
//! Their parsers keep a test's title and drop its package, file or suites, which ids join with ` > `, or they join
//! those in another way. A name is tried in the closest spelling first.

pub(crate) mod id;
mod joined;

use std::cell::OnceCell;

use foldhash::HashMap;
use testsift_parse::{Reading, Test};

use self::id::{SEPARATOR, is_file, is_number, parts, tails, without_ordinal};
use self::joined::{Joined, same_file};
use crate::matcher::Fit;

type Index<'a> = HashMap<&'a str, Vec<usize>>;

/// The tests of a runner other than Python's, under each of their spellings.
#[derive(Debug)]
pub(crate) struct Titles<'r, 'a> {
    tests: &'r [Test<'a>],
    framework: &'a str,
    /// Ids without the ` (#2)` that tells namesakes apart.
    whole: Index<'a>,
    /// What follows each separator.
    tails: Index<'a>,
    /// What an official parser makes of an id, where that is neither.
    shortened: OnceCell<Index<'a>>,
    joined: OnceCell<Joined<'a>>,
    /// The names of classes, and of files without their folders.
    groups: OnceCell<Index<'a>>,
}

impl<'r, 'a> Titles<'r, 'a> {
    /// None for the reading of a Python runner.
    pub(crate) fn new(reading: &'r Reading<'a>) -> Option<Self> {
        let framework = reading.framework.filter(|_| !crate::matcher::is_python(reading))?;
        let tests = reading.tests.as_slice();
        let (whole, tails) = (index(tests, |id| [id]), index(tests, tails));
        Some(Self {
            tests,
            framework,
            whole,
            tails,
            shortened: OnceCell::new(),
            joined: OnceCell::new(),
            groups: OnceCell::new(),
        })
    }

    /// Fills the empty `found` with the places of the tests that `name` stands for.
    pub(crate) fn find(&self, name: &str, found: &mut Vec<usize>) -> Fit {
        let name = name.trim();
        if let Some(places) = self.whole.get(name) {
            found.extend(places);
            return Fit::Whole;
        }
        // TAP escapes a `#` that is not the start of a directive.
        let unescaped = name.contains(r"\#").then(|| name.replace(r"\#", "#"));
        let bare = unescaped.as_deref().unwrap_or(name);
        let spellings = [Some(name), unescaped.as_deref(), without_time(bare), self.without_decoration(bare)];
        let (places, fit) = spellings.into_iter().flatten().find_map(|name| self.spelled(name)).unwrap_or_else(|| {
            // The official parser loses track of Karma's suites, and lists a title under its neighbour's.
            let elsewhere = tails(name).filter(|_| self.framework == "karma").find_map(|tail| self.as_id(tail));
            (elsewhere.cloned().unwrap_or_default(), Fit::Partial)
        });
        found.extend(places);
        found.sort_unstable();
        found.dedup();
        fit
    }

    fn as_id(&self, name: &str) -> Option<&Vec<usize>> {
        self.whole.get(name).or_else(|| self.tails.get(name))
    }

    fn spelled(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        let some = |places: Vec<usize>, fit| (!places.is_empty()).then_some((places, fit));
        let joined = || self.joined.get_or_init(|| Joined::new(self.tests.iter().map(|test| test.id)));
        let shortened = || self.shortened.get_or_init(|| index(self.tests, |id| shortened(self.framework, id)));

        // `cart adds` is both a title and the test `adds` in the suite `cart`, so it stands for both.
        let mut places = self.as_id(name).cloned().unwrap_or_default();
        if places.is_empty() || name.contains([' ', '.', ':', '#']) {
            places.extend(joined().exactly(name));
        }
        some(places, Fit::Whole)
            .or_else(|| some(shortened().get(name)?.clone(), Fit::Whole))
            .or_else(|| joined().in_file(name))
            .or_else(|| some(self.members(name), Fit::Group))
            .or_else(|| some(joined().nearly(name), Fit::Partial))
    }

    /// The tests of the class, the file or doctest's subcase that `name` stands for.
    fn members(&self, name: &str) -> Vec<usize> {
        let groups = self.groups.get_or_init(|| index(self.tests, |id| groups(self.framework, id)));
        let with = |key| groups.get(key).into_iter().flatten().copied();
        let first_part = |place: usize| parts(self.tests[place].id)[0];
        let file = without_test_count(name);
        if is_file(file) {
            let with_fit =
                |fit| with(file_name(file)).filter(move |&place| same_file(file, first_part(place)) == Some(fit));
            let exact: Vec<_> = with_fit(Fit::Whole).collect();
            return if exact.is_empty() { with_fit(Fit::Partial).collect() } else { exact };
        }
        match name.split_once(SEPARATOR).filter(|_| self.framework == "doctest") {
            // The official parser names a subcase of any depth by its test case alone.
            Some((case, subcase)) => with(subcase).filter(|&place| first_part(place) == case).collect(),
            None => with(name).collect(),
        }
    }

    /// The name without what its official parser leaves on it.
    fn without_decoration<'n>(&self, name: &'n str) -> Option<&'n str> {
        match self.framework {
            // Gradle prints a class with or without its package, depending on its version and settings.
            "gradle" => Some(without_package(name)),
            // `cart rounds:`, or `cart rounds: Assertion`, which is cut at the `Error` of the line below.
            "mocha" => name
                .rsplit_once(':')
                .filter(|(_, class)| matches!(*class, "" | " Assertion" | " Type" | " Reference" | " Range"))
                .map(|(title, _)| title),
            _ => name.strip_prefix("- "),
        }
    }
}

/// The places of the tests under each of the `spellings` of their ids.
fn index<'a, S: IntoIterator<Item = &'a str>>(tests: &[Test<'a>], spellings: impl Fn(&'a str) -> S) -> Index<'a> {
    let mut index = Index::default();
    for (place, test) in tests.iter().enumerate() {
        for spelling in spellings(without_ordinal(test.id)) {
            let places = index.entry(spelling).or_default();
            if places.last() != Some(&place) {
                places.push(place);
            }
        }
    }
    index
}

fn is_java(framework: &str, id: &str) -> bool {
    matches!(framework, "surefire" | "junit") && !id.contains(".py::") && !is_file(parts(id)[0])
}

fn shortened<'a>(framework: &str, id: &'a str) -> Vec<&'a str> {
    match framework {
        // An official parser sees only the first line of a title.
        _ if id.contains('\n') => id.lines().take(1).flat_map(|first| tails(first).chain([first])).collect(),
        // Maven's names are what `-Dtest=` takes: a method without its parameters, with or without the package.
        _ if is_java(framework, id) => {
            let method = id.split(['[', '(', '{']).next().unwrap_or(id);
            vec![method, without_package(method)]
        }
        "gradle" => vec![without_package(id)],
        // Shoulda ends each name with a full stop, which the official parser leaves out.
        "minitest" => id.strip_suffix('.').into_iter().collect(),
        // The official parser takes a number at the end of a title for a time.
        "vitest" => vec![crate::swebench::without_last_number(id)],
        _ => Vec::new(),
    }
}

fn groups<'a>(framework: &str, id: &'a str) -> Vec<&'a str> {
    match parts(id).as_slice() {
        [_, subcases @ ..] if framework == "doctest" => subcases.to_vec(),
        [file, _, ..] if is_file(file) => vec![file_name(file)],
        [class, _, ..] if is_java(framework, id) => vec![class, without_package(class)],
        _ => Vec::new(),
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `cart.test.ts` from Vitest's `cart.test.ts (3 tests)`.
fn without_test_count(name: &str) -> &str {
    let is_count = |count: &str| count.split_once(" test").is_some_and(|(number, _)| is_number(number));
    name.rsplit_once(" (").filter(|(_, count)| is_count(count)).map_or(name, |(file, _)| file)
}

/// `CartTest > adds` from `shop.CartTest > adds`, and `CartTest#adds` from `shop.CartTest#adds`.
fn without_package(name: &str) -> &str {
    let class = name.split([' ', '#']).next().unwrap_or(name);
    class.rfind('.').map_or(name, |dot| &name[dot + 1..])
}

/// The name without a time that its parser left on it: `adds (12 ms)`, `adds (1.2s)` or `adds 12ms`.
fn without_time(name: &str) -> Option<&str> {
    let (title, time) = match name.strip_suffix(')') {
        Some(name) => name.rsplit_once(" (")?,
        None => name.rsplit_once(' ').filter(|(_, time)| time.ends_with("ms"))?,
    };
    let number = time.strip_suffix('s')?.trim_end_matches(['m', ' ']);
    number.split('.').all(is_number).then_some(title)
}
