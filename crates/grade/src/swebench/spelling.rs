//! The name that an official parser gives a passing test.

use std::borrow::Cow;

use testsift_parse::Test;

use super::Parser;
use super::pytest::{number_buttons, shorten_option, uncolour};
use super::python::{first_word, join_words, lstrip, rstrip};

/// How `parser` would spell `test` if it passed.
///
/// A unittest id is spelled as before Python 3.11, `method (module.Class)`. [`spelling_in`] tells
/// from the log which way it was printed.
pub fn spelling(parser: Parser, test: &Test<'_>) -> String {
    spelling_in(parser, test, "")
}

/// How `parser` would spell `test` if it passed, in the manner of the log `text` that it was read from.
pub fn spelling_in(parser: Parser, test: &Test<'_>, text: &str) -> String {
    match (parser, test.docstring, test.id.rsplit_once('.')) {
        (Parser::Django, Some(docstring), _) => rstrip(lstrip(docstring)).to_owned(),
        (Parser::Django, None, Some((class, method))) if !test.id.contains("::") => {
            let since_3_11 = format!("{method} ({})", test.id);
            if text.contains(&since_3_11) { since_3_11 } else { format!("{method} ({class})") }
        }
        _ => respell(parser, test.id).into_owned(),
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
