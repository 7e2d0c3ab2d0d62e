//! Names that fit no id, and are traced through the line on which the official parser reads them.

use std::cell::OnceCell;

use foldhash::HashMap;
use testsift_parse::{Reading, Tally};

use crate::swebench::OfficialResults;
use crate::titles::id::parts;
use crate::{Form, Listed};

/// The last resort for a mangled name: the test on the line from which the official parser takes it.
///
/// A test can print any name in front of its own status, so the link is trusted only in a run that
/// finished and adds up, and it never gives one test's id to another.
pub(crate) fn linked_test(
    listed: &Listed,
    official: &OfficialResults<'_>,
    reading: &Reading<'_>,
    by_line: &OnceCell<HashMap<u32, usize>>,
) -> Option<usize> {
    if listed.form == Form::Junk || !reading.completed || reading.tally == Tally::Disagrees {
        return None;
    }
    let line = official.line(official.get(&listed.name)?);
    let by_line = by_line.get_or_init(|| {
        let tests = || reading.tests.iter().enumerate();
        let named = tests().map(|(index, test)| (test.first_line, index));
        named.chain(tests().map(|(index, test)| (test.line, index))).collect()
    });
    let index = *by_line.get(&line)?;
    let mentions = if reading.runner.naming.is_python() { mentions_function } else { mentions_title };
    (listed.form == Form::Docstring || mentions(&listed.name, reading.tests[index].id)).then_some(index)
}

/// Whether `name` holds the title, or as much of it as its first line shows: `cart - adds (retry x1)`.
fn mentions_title(name: &str, id: &str) -> bool {
    let title = parts(id).last().and_then(|title| title.lines().next()).unwrap_or_default().trim();
    let is_word = |c: char| c == '_' || c.is_alphanumeric();
    let around = name.rsplit_once(title).filter(|_| !title.is_empty());
    around.is_some_and(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
}

fn mentions_function(name: &str, id: &str) -> bool {
    let path = id.split_once('[').map_or(id, |(path, _)| path);
    let function = path.rsplit_once([':', '.']).map_or(path, |(_, function)| function);
    let owner = path[..path.len() - function.len()].trim_end_matches([':', '.']);
    // A name that gives a file or a class must give this test's.
    let has_owner = name.contains("::") || name.contains(" (");
    let ends_word = |rest: &str| !rest.starts_with(|c: char| c == '_' || c.is_alphanumeric());
    name.rsplit_once(function).is_some_and(|(_, rest)| ends_word(rest) && rest.starts_with('[') == (path != id))
        && (!has_owner || name.contains(owner))
}
