//! How SWE-PolyBench, R2E-Gym and SWE-rebench spell the ids of Python's runners.
//!
//! Each of these stands for `tests/test_cart.py::TestCart::test_adds[2]`:
//!
//! ```text
//! tests/test_cart.py:TestCart:test_adds[2]
//! TestCart.test_adds[2]
//! tests.test_cart.TestCart::test_adds[2]
//! ```

use std::cell::OnceCell;

use foldhash::HashMap;
use testsift_parse::Test;

use crate::matcher::Fit;
use crate::titles::id::without_ordinal;

type Index = OnceCell<HashMap<String, Vec<usize>>>;

/// The tests under each of those spellings. An index is built when a name first has its shape.
#[derive(Debug)]
pub(crate) struct PythonNames<'r, 'a> {
    tests: &'r [Test<'a>],
    with_colons: Index,
    without_file: Index,
    as_in_junit: Index,
    last_words: Index,
}

impl<'r, 'a> PythonNames<'r, 'a> {
    pub(crate) fn new(tests: &'r [Test<'a>]) -> Self {
        let [with_colons, without_file, as_in_junit, last_words] = Default::default();
        Self { tests, with_colons, without_file, as_in_junit, last_words }
    }

    /// Fills the empty `found` with the places of the tests that `name` stands for.
    pub(crate) fn find(&self, name: &str, found: &mut Vec<usize>) -> Fit {
        let (path, parameters) = split_parameters(name);
        if path.contains(".py::") {
            return Fit::Whole;
        }
        if path.contains(".py:") {
            found.extend(self.lookup(&self.with_colons, name, |test| with_colons(test.id)));
            return Fit::Whole;
        }
        if let Some(word) = name.strip_prefix(':').and_then(|name| name.strip_suffix(':')) {
            found.extend(self.lookup(&self.last_words, word, |test| last_word(test.docstring?)));
            return Fit::Partial;
        }
        if path.contains(['.', ':', ' ']) {
            let dotted = format!("{}{parameters}", path.replace("::", ".").replace(' ', "."));
            found.extend(self.lookup(&self.as_in_junit, &dotted, |test| as_in_junit(test.id)));
        }
        if found.is_empty() && !path.contains([':', ' ']) {
            found.extend(self.lookup(&self.without_file, before_dash(name), |test| without_file(test.id)));
            // The index has each name as far as its first ` - `, but a list may have all of it.
            let is_whole = |place: &usize| after_file(self.tests[*place].id).is_some_and(|own| own == name);
            if name.contains(" - ") {
                found.retain(is_whole);
            }
        }
        Fit::Whole
    }

    fn lookup<'s>(&self, index: &'s Index, name: &str, spell: fn(&Test<'a>) -> Option<String>) -> &'s [usize] {
        let index = index.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (spelling, place) in self.tests.iter().map(spell).zip(0..) {
                spelling.into_iter().for_each(|spelling| index.entry(spelling).or_default().push(place));
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }
}

fn split_parameters(name: &str) -> (&str, &str) {
    name.split_at(name.find('[').unwrap_or(name.len()))
}

fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

/// SWE-PolyBench's `tests/test_cart.py:None:test_adds[2]`, in which `None` says that there is no class.
///
/// Its parser keeps the path from the last sign such as `-`, two parts after the file, and parameters of only letters,
/// digits and dashes.
fn with_colons(id: &str) -> Option<String> {
    let (module, rest) = without_ordinal(id).split_once(".py::")?;
    let module = module.rsplit(|c| c != '/' && !is_word(c)).next()?;
    let (path, parameters) = split_parameters(rest);
    let mut parts = path.split("::");
    let (first, second) = (parts.next()?, parts.next());
    let (class, function) = second.map_or(("None", first), |function| (first, function));
    let function = function.split(|c| !is_word(c)).next()?;
    let is_plain = |text: &str| text.len() > 2 && text[1..text.len() - 1].chars().all(|c| c == '-' || is_word(c));
    let bracketed = parameters.find(']').map(|end| &parameters[..=end]);
    let kept = bracketed.filter(|text| parts.next().is_none() && is_plain(text)).unwrap_or_default();
    Some(format!("{module}.py:{class}:{function}{kept}"))
}

/// All that SWE-PolyBench keeps of the unittest line `The total includes postage ... ok`.
fn last_word(docstring: &str) -> Option<String> {
    docstring.trim_end().rsplit(|c| !is_word(c)).next().filter(|word| !word.is_empty()).map(str::to_owned)
}

/// R2E-Gym's `TestCart.test_adds[2]`, which has a dot for every `::` after the file.
fn after_file(id: &str) -> Option<String> {
    Some(without_ordinal(id).split_once(".py::")?.1.replace("::", "."))
}

/// R2E-Gym cuts its names at ` - `, even in the parameters.
fn without_file(id: &str) -> Option<String> {
    after_file(id).map(|name| before_dash(&name).to_owned())
}

fn before_dash(name: &str) -> &str {
    name.split_once(" - ").map_or(name, |(before, _)| before)
}

/// `tests.test_cart.TestCart.test_adds[a/b]`, which joins the `classname` and the `name` of JUnit XML.
fn as_in_junit(id: &str) -> Option<String> {
    let (module, rest) = without_ordinal(id).split_once(".py::")?;
    let (function, parameters) = split_parameters(rest);
    Some(format!("{}.{}{parameters}", module.replace(['/', ' '], "."), function.replace("::", ".")))
}
