//! The name that an official parser gives a passing test.

use std::borrow::Cow;

use foldhash::HashMap;
use testsift_parse::{Reading, Test};

use super::pytest::{number_buttons, shorten_option, uncolour};
use super::python::{first_word, join_words, lstrip, rstrip};
use super::{Parser, status_map, without_last_number};
use crate::Matcher;
use crate::titles::id::{SEPARATOR, is_file, parts, without_ordinal};

/// How `parser` would spell `test` if it passed, in the manner of the log `text` that it was read from.
///
/// A unittest id is spelled as before Python 3.11, `method (module.Class)`, unless the log has the later spelling.
pub fn spelling_in(parser: Parser, test: &Test<'_>, text: &str) -> String {
    match (parser, test.docstring, test.id.rsplit_once('.')) {
        (Parser::Django, Some(docstring), _) => rstrip(lstrip(docstring)).to_owned(),
        (Parser::Django, None, Some((class, method))) if !test.id.contains("::") => {
            let since_3_11 = format!("{method} ({})", test.id);
            if text.contains(&since_3_11) { since_3_11 } else { format!("{method} ({class})") }
        }
        _ if parser.is_python() => respell(parser, test.id).into_owned(),
        _ => title(parser, without_ordinal(test.id)),
    }
}

/// The name that `parser` gives each of the tests that were read from the whole log `text`, in their order.
///
/// Outside Python a name may depend on the lines around its test, so the parser's own is taken wherever it read one.
pub fn spellings(parser: Parser, reading: &Reading<'_>, text: &str) -> Vec<String> {
    let (statuses, matcher) = (status_map(parser, text), Matcher::new(reading));
    let by_line: HashMap<_, _> = statuses.iter().map(|(name, _, line)| (line, name)).collect();
    // Only the last of the tests that share a name is on its line, and Maven's names are on no test's.
    let mut by_id = HashMap::default();
    for (name, ..) in statuses.iter().filter(|_| !parser.is_python()) {
        by_id.extend(matcher.tests_named(name).into_iter().map(|test| (test.id, name)));
    }
    let spell = |test: &Test<'_>| match by_line.get(&test.line).or_else(|| by_id.get(test.id)) {
        Some(name) => (*name).to_owned(),
        None => spelling_in(parser, test, text),
    };
    reading.tests.iter().map(spell).collect()
}

/// What a parser of another language leaves of an id, such as `unit/cart.test.js > cart > adds`.
fn title(parser: Parser, id: &str) -> String {
    let all = parts(id);
    let in_file = &all[usize::from(all.len() > 1 && is_file(all[0]))..];
    let last = |count: usize| &in_file[in_file.len().saturating_sub(count)..];
    match parser {
        Parser::Gotest | Parser::Cargo | Parser::Jest | Parser::RubyUnit => {
            id.rsplit_once(SEPARATOR).map_or(id, |(_, title)| title).to_owned()
        }
        Parser::Vitest => without_last_number(id).to_owned(),
        Parser::Minitest => id.strip_suffix('.').unwrap_or(id).to_owned(),
        Parser::Doctest if all.len() > 2 => [all[0], last(1)[0]].join(SEPARATOR),
        Parser::Carbon | Parser::ReactPdf | Parser::Grommet => all[0].to_owned(),
        Parser::JestJson => in_file.join(SEPARATOR),
        Parser::Calypso | Parser::NextKarma | Parser::LighthouseMocha => in_file.join(" - "),
        Parser::Prismjs | Parser::LighthouseJson | Parser::Marked | Parser::Openlayers => in_file.join(" "),
        Parser::ChartJs | Parser::BpmnJs => in_file.join(" ") + " ",
        Parser::Eslint => in_file.join(" ") + ":",
        Parser::P5js => in_file.join(":"),
        Parser::Highlightjs => last(2).join("."),
        Parser::NextCypress => last(2).join(": "),
        _ => id.to_owned(),
    }
}

/// What `parser` leaves of a pytest or SymPy id.
pub(crate) fn respell(parser: Parser, id: &str) -> Cow<'_, str> {
    let cut = || first_word(id).map_or(id, |(word, _)| word);
    match parser {
        Parser::Pytest | Parser::Seaborn => cut().into(),
        Parser::PytestOptions => shorten_option(cut()),
        Parser::Matplotlib => number_buttons(cut()),
        Parser::PytestV2 => {
            let mut plain = String::new();
            if uncolour(id, &mut plain) {
                join_words(rstrip(&plain)).into_owned().into()
            } else {
                join_words(rstrip(id))
            }
        }
        Parser::Sympy => id.rsplit_once("::").map_or(id, |(_, name)| name).into(),
        _ => id.into(),
    }
}
