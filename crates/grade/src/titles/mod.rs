//! How the lists of benchmarks in other languages, such as SWE-bench Multilingual, name tests.
//!
//! Their parsers keep a test's title and drop its package, file or suites, which ids join with ` > `, or they join
//! those in another way. A name is tried in the closest spelling first.

pub(crate) mod id;
mod joined;
pub(crate) mod time;

use std::cell::OnceCell;

use foldhash::HashMap;
use testsift_parse::{Framework, Naming, Reading, Test};

use self::id::{FIRST, SEPARATOR, is_file, is_number, parts, tails, without_mode, without_ordinal, without_test_count};
use self::joined::{Joined, same_file};
use self::time::{without_apparent_time, without_last_word_in_brackets, without_time};
use crate::matcher::Fit;

type Index<'a> = HashMap<&'a str, Vec<usize>>;

/// The tests of a runner other than Python's, under each of their spellings.
#[derive(Debug)]
pub(crate) struct Titles<'r, 'a> {
    tests: &'r [Test<'a>],
    runner: Framework<'a>,
    /// Ids without the ` (#2)` that tells namesakes apart.
    whole: Index<'a>,
    /// What follows each separator.
    tails: Index<'a>,
    /// What an official parser makes of an id, where that is neither.
    shortened: OnceCell<Index<'a>>,
    joined: OnceCell<Joined<'a>>,
    /// The names of classes, and of files without their folders.
    groups: OnceCell<Index<'a>>,
    /// The ids without what looks like a time at their end.
    untimed: OnceCell<Joined<'a>>,
    /// The ids without any remark in brackets, or any second line.
    unremarked: OnceCell<Joined<'a>>,
    lower_case: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'r, 'a> Titles<'r, 'a> {
    /// None for the reading of a Python runner.
    pub(crate) fn new(reading: &'r Reading<'a>) -> Option<Self> {
        let runner = reading.framework.and(Some(reading.runner)).filter(|runner| !runner.naming.is_python())?;
        let tests = reading.tests.as_slice();
        let (whole, tails) = (index(tests, |id| [id]), index(tests, tails));
        Some(Self {
            tests,
            runner,
            whole,
            tails,
            shortened: OnceCell::new(),
            joined: OnceCell::new(),
            groups: OnceCell::new(),
            untimed: OnceCell::new(),
            unremarked: OnceCell::new(),
            lower_case: OnceCell::new(),
        })
    }

    /// Fills the empty `found` with the places of the tests that `name` stands for.
    pub(crate) fn find(&self, name: &str, found: &mut Vec<usize>) -> Fit {
        let name = name.trim();
        if let Some(places) = self.whole.get(name) {
            found.extend(places);
            return Fit::Whole;
        }
        if let Some(place) = self.namesake(name) {
            found.push(place);
            return Fit::Whole;
        }
        // TAP escapes a `#` that is not the start of a directive.
        let unescaped = name.contains(r"\#").then(|| name.replace(r"\#", "#"));
        let bare = unescaped.as_deref().unwrap_or(name);
        let spellings = [Some(name), unescaped.as_deref(), without_time(bare), self.without_decoration(bare)];
        let spelled = spellings.into_iter().flatten().find_map(|name| self.spelled(name));
        let spelled = spelled.or_else(|| self.with_issue_number(bare));
        let Some((places, fit)) = spelled.or_else(|| self.rearranged(bare)).or_else(|| self.cut_short(bare)) else {
            return Fit::Whole;
        };
        found.extend(places);
        found.sort_unstable();
        found.dedup();
        fit
    }

    /// The one test that `adds (#1)` or `adds (#2)` is.
    fn namesake(&self, name: &str) -> Option<usize> {
        let places = self.whole.get(without_ordinal(name))?;
        let with_id = |id: &str| places.iter().copied().find(|&place| self.tests[place].id == id);
        with_id(name).or_else(|| with_id(name.strip_suffix(FIRST)?))
    }

    fn as_id(&self, name: &str) -> Option<&Vec<usize>> {
        self.whole.get(name).or_else(|| self.tails.get(name))
    }

    fn spelled(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        let joined = || self.joined.get_or_init(|| Joined::new(self.tests.iter().map(|test| test.id)));
        let shortened = || self.shortened.get_or_init(|| index(self.tests, |id| shortened(self.runner.naming, id)));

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

    /// The tests of `keeps the order (#327)`, whose title ends as the id of a namesake does.
    fn with_issue_number(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        let (title, number) = name.split_at(without_ordinal(name).len());
        let (mut places, fit) = (!number.is_empty()).then(|| self.spelled(title))??;
        places.retain(|&place| self.tests[place].id.ends_with(number));
        some(places, fit)
    }

    /// The tests of a name that has more in it than their ids do, or has it in another order or case.
    fn rearranged(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        let by_id = |name: &str, fit| Some((self.as_id(name)?.clone(), fit));
        match self.runner.naming {
            // The official parser loses track of Karma's suites, and lists a title under its neighbour's.
            Naming::TitlesInAnySuite => tails(name).find_map(|tail| by_id(tail, Fit::Partial)),
            // SWE-rebench finds no class in a heading that lacks the full name in brackets.
            Naming::Testdox => by_id(without_time(name).unwrap_or(name).strip_prefix("None > ")?, Fit::Abridged),
            Naming::NumberedTitles => self.numbered(name),
            Naming::ClassAndName => {
                // SWE-rebench writes `adds() (shop.CartTest)` for Gradle's reports.
                let owned = name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
                let swapped = owned.and_then(|(method, class)| by_id(&format!("{class}#{method}"), Fit::Whole));
                swapped.or_else(|| by_id(said_twice(name)?, Fit::Whole))
            }
            // Multi-SWE-bench reads some of CTest's logs in lower case. Under `-V`, CTest shows GoogleTest's output too.
            Naming::TitlesInAnyCase => {
                let index = self.lower_case.get_or_init(|| {
                    let mut index = HashMap::<_, Vec<_>>::default();
                    for (place, test) in self.tests.iter().enumerate() {
                        index.entry(without_ordinal(test.id).to_lowercase()).or_default().push(place);
                    }
                    index
                });
                Some((index.get(name)?.clone(), Fit::Abridged))
            }
            _ => None,
        }
    }

    /// The test of `2 Cart > rounds`, which is all of a TAP line but its `ok`.
    ///
    /// The number tells namesakes apart. It changes when a test is added above, and then the title alone decides.
    fn numbered(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        let (number, title) = name.split_once(' ').filter(|(number, _)| is_number(number))?;
        let title = title.strip_prefix("- ").unwrap_or(title);
        let undirected = title.rsplit_once(" # ").map(|(title, _)| title);
        let (places, _) = [Some(title), undirected].into_iter().flatten().find_map(|title| self.spelled(title))?;
        let place = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        Some(
            place
                .filter(|place| places.contains(place))
                .map_or((places, Fit::Partial), |place| (vec![place], Fit::Abridged)),
        )
    }

    /// The tests whose titles a parser of JavaScript's runners cut, as it does `waits 5s` and `adds (twice)`.
    fn cut_short(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        if !self.runner.times_follow_titles {
            return None;
        }
        let cut = |cut: fn(&str) -> Option<&str>| {
            Joined::new(self.tests.iter().map(|test| without_ordinal(test.id)).map(|id| cut(id).unwrap_or_default()))
        };
        let untimed = self.untimed.get_or_init(|| match self.runner.naming {
            Naming::Headings => cut(|id| without_apparent_time(id).or_else(|| without_last_word_in_brackets(id))),
            _ => cut(without_apparent_time),
        });
        // Only the parsers that put the file before a title cut it at any bracket.
        let in_file = || {
            let unremarked = || self.unremarked.get_or_init(|| cut(without_remark)).in_file(name);
            untimed.in_file(name).or_else(unremarked).map(|(places, _)| (places, Fit::Partial))
        };
        some(untimed.exactly(name).collect(), Fit::Partial).filter(|_| !name.is_empty()).or_else(in_file)
    }

    /// The tests of the class, the file or doctest's subcase that `name` stands for.
    fn members(&self, name: &str) -> Vec<usize> {
        let groups = self.groups.get_or_init(|| index(self.tests, |id| groups(self.runner.naming, id)));
        let with = |key| groups.get(key).into_iter().flatten().copied();
        let first_part = |place: usize| parts(self.tests[place].id)[0];
        let file = without_test_count(name);
        if is_file(file) {
            let with_fit =
                |fit| with(file_name(file)).filter(move |&place| same_file(file, first_part(place)) == Some(fit));
            let exact: Vec<_> = with_fit(Fit::Whole).collect();
            return if exact.is_empty() { with_fit(Fit::Partial).collect() } else { exact };
        }
        match name.split_once(SEPARATOR).filter(|_| self.runner.naming == Naming::Subcases) {
            // The official parser names a subcase of any depth by its test case alone.
            Some((case, subcase)) => with(subcase).filter(|&place| first_part(place) == case).collect(),
            // A subtest that passed says nothing of a parent that never ended.
            None if self.runner.naming == Naming::Subtests => {
                let top = name.split('/').next().unwrap_or(name);
                let has_ended = |place: &usize| {
                    let id = format!("{}{SEPARATOR}{top}", first_part(*place));
                    self.whole.contains_key(id.as_str())
                };
                with(name).filter(has_ended).collect()
            }
            None => with(name).collect(),
        }
    }

    /// The name without what its official parser leaves on it.
    fn without_decoration<'n>(&self, name: &'n str) -> Option<&'n str> {
        match self.runner.naming {
            // Gradle prints a class with or without its package, depending on its version and settings.
            Naming::ClassesAndTasks => Some(without_package(name)),
            // `cart rounds:`, or `cart rounds: Assertion`, which is cut at the `Error` of the line below.
            Naming::Headings => name
                .rsplit_once(':')
                .filter(|(_, class)| matches!(*class, "" | " Assertion" | " Type" | " Reference" | " Range"))
                .map(|(title, _)| title),
            Naming::ModulePaths => Some(without_mode(name)),
            _ => name.strip_prefix("- "),
        }
    }
}

fn some(places: Vec<usize>, fit: Fit) -> Option<(Vec<usize>, Fit)> {
    (!places.is_empty()).then_some((places, fit))
}

/// `cart adds` from `cart adds cart adds`. jest-junit gives the same text as a test's class and as its name.
fn said_twice(name: &str) -> Option<&str> {
    [" ", "::", "."].into_iter().find_map(|joint| {
        let (first, rest) = name.split_at_checked(name.len().checked_sub(joint.len())? / 2)?;
        (rest.strip_prefix(joint)? == first).then_some(first.trim())
    })
}

/// `cart.test.js > adds` from `cart.test.js > adds (twice) at once`, or from a title that goes on in another line.
fn without_remark(id: &str) -> Option<&str> {
    let title = id.rfind(SEPARATOR).map_or(0, |at| at + SEPARATOR.len());
    let end = ["\n", " ("].iter().filter_map(|start| id[title..].find(start)).min()?;
    Some(&id[..title + end])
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

fn is_java(naming: Naming, id: &str) -> bool {
    matches!(naming, Naming::JavaMethods | Naming::ClassAndName) && !id.contains(".py::") && !is_file(parts(id)[0])
}

fn shortened(naming: Naming, id: &str) -> Vec<&str> {
    match naming {
        // An official parser sees only the first line of a title.
        _ if id.contains('\n') => id.lines().take(1).flat_map(|first| tails(first).chain([first])).collect(),
        // Maven's names are what `-Dtest=` takes: a method without its parameters, with or without the package.
        _ if is_java(naming, id) => {
            let method = id.split(['[', '(', '{']).next().unwrap_or(id);
            vec![method, without_package(method)]
        }
        Naming::ClassesAndTasks => vec![without_package(id)],
        // Shoulda ends each name with a full stop, which the official parser leaves out.
        Naming::Sentences => id.strip_suffix('.').into_iter().collect(),
        // The official parser takes a number at the end of a title for a time.
        Naming::TitlesWithoutLastNumber => vec![crate::swebench::without_last_number(id)],
        _ => Vec::new(),
    }
}

fn groups(naming: Naming, id: &str) -> Vec<&str> {
    match parts(id).as_slice() {
        [_, subcases @ ..] if naming == Naming::Subcases => subcases.to_vec(),
        [file, _, ..] if is_file(file) => vec![file_name(file)],
        [class, _, ..] if naming == Naming::ClassesAndTasks || is_java(naming, id) => {
            vec![class, without_package(class)]
        }
        // Multi-SWE-bench cuts a subtest's name at its last slash, which may be in its own title.
        [.., test] if naming == Naming::Subtests => {
            test.rsplit_once('/').map(|(parent, _)| parent).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `CartTest > adds` from `shop.CartTest > adds`, and `CartTest#adds` from `shop.CartTest#adds`.
fn without_package(name: &str) -> &str {
    let class = name.split([' ', '#']).next().unwrap_or(name);
    class.rfind('.').map_or(name, |dot| &name[dot + 1..])
}
