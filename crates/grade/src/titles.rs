//! How the lists of benchmarks in other languages, such as SWE-bench Multilingual, name tests.
//!
//! Their parsers keep a test's title and drop its package, file or suites, which ids join with ` > `.

use foldhash::HashMap;
use testsift_parse::Reading;

const SEPARATOR: &str = " > ";
/// No real suite is nested deeper. The bound keeps an id of nothing but separators linear.
const MAX_SCOPES: usize = 40;

/// The tests of a runner other than Python's, under each of their spellings.
#[derive(Debug, Default)]
pub(crate) struct Titles<'a> {
    /// Ids without the ` (#2)` that tells namesakes apart.
    whole: Index<'a>,
    /// What follows each separator.
    tails: Index<'a>,
    /// What an official parser makes of an id, where that is neither.
    loose: Index<'a>,
    framework: &'a str,
}

type Index<'a> = HashMap<&'a str, Vec<usize>>;

impl<'a> Titles<'a> {
    /// None for the reading of a Python runner.
    pub(crate) fn new(reading: &Reading<'a>) -> Option<Self> {
        let framework =
            reading.framework.filter(|name| !matches!(*name, "pytest" | "django" | "unittest" | "sympy"))?;
        let mut titles = Self { framework, ..Self::default() };
        for (place, test) in reading.tests.iter().enumerate() {
            let id = without_ordinal(test.id);
            let add = |index: &mut Index<'a>, spelling| {
                let places = index.entry(spelling).or_default();
                if places.last() != Some(&place) {
                    places.push(place);
                }
            };
            add(&mut titles.whole, id);
            tails(id).for_each(|tail| add(&mut titles.tails, tail));
            loose_spellings(framework, id).into_iter().for_each(|spelling| add(&mut titles.loose, spelling));
        }
        Some(titles)
    }

    /// The places of the tests that `name` stands for, by the closest spelling that fits any.
    pub(crate) fn find(&self, name: &str) -> &[usize] {
        let name = name.trim();
        let exact = |name: &str| self.whole.get(name).or_else(|| self.tails.get(name));
        let respelled = || match self.framework {
            // The official parser loses track of Karma's suites, and lists a title under its neighbour's.
            "karma" => tails(name).find_map(exact),
            // Gradle prints a class with or without its package, depending on its version and settings.
            "gradle" => exact(without_package(name)),
            "tap" => exact(name.strip_prefix("- ")?),
            _ => None,
        };
        let found = exact(name).or_else(|| self.loose.get(name)).or_else(respelled);
        found.or_else(|| exact(without_time(name)?)).map_or(&[], Vec::as_slice)
    }
}

fn tails(id: &str) -> impl Iterator<Item = &str> {
    id.rmatch_indices(SEPARATOR)
        .take(MAX_SCOPES)
        .map(|(at, _)| &id[at + SEPARATOR.len()..])
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
}

fn loose_spellings<'a>(framework: &str, id: &'a str) -> Vec<&'a str> {
    match framework {
        // Maven's names are what `-Dtest=` takes: a class or a method, with or without the package.
        "surefire" | "junit" if !id.contains(".py::") => {
            let method = id.split(['[', '(', '{']).next().unwrap_or(id);
            let class = method.split('#').next().unwrap_or(method);
            vec![method, class, without_package(method), without_package(class)]
        }
        "gradle" => vec![without_package(id)],
        // Shoulda ends each name with a full stop, which the official parser leaves out.
        "minitest" => id.strip_suffix('.').into_iter().collect(),
        // The official parser takes a number at the end of a title for a time.
        "vitest" => id
            .rsplit_once(' ')
            .filter(|(_, last)| is_number(last.trim_end_matches(['m', 's'])))
            .map(|(title, _)| title)
            .into_iter()
            .collect(),
        _ => Vec::new(),
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_ordinal(id: &str) -> &str {
    let split = id.strip_suffix(')').and_then(|id| id.rsplit_once(" (#"));
    split.filter(|(_, ordinal)| is_number(ordinal)).map_or(id, |(id, _)| id)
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
