//! What like failures have in common.

mod cut;

use testsift_parse::Raised;

pub(crate) use self::cut::complete_cut_messages;
use crate::Examined;
use crate::missing::{Missing, is_in_path};

/// Like failures start alike, and a message may be megabytes of data.
const MAX_MESSAGE: usize = 120;
/// What pytest ends a message with when it does not fit the terminal.
const CUT: &str = "...";
/// A cut message with fewer letters than this says nothing, and is the same as any other such.
const SHORTEST_STEM: usize = 3;
/// What these quote is a module, a class or a name, which tells one fault from another.
const ABOUT_NAMES: [&str; 5] =
    ["ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "UnboundLocalError"];
const TEMPORARY: [&str; 5] = ["/tmp/", "/var/tmp/", "/var/folders/", "/private/var/", "/private/tmp/"];

/// Appends the failure's signature to `out`: its exception, and its message with the particulars masked.
///
/// Quoted strings become `<str>`, numbers `<num>`, addresses `<addr>` and temporary paths `<tmp>`, so
/// `KeyError: 'price'` and `KeyError: 'name'` are both `KeyError: <str>`. The name of what is missing is kept, as in
/// `No module named 'yaml'`. Nothing is appended for a failure that the log says nothing about.
pub fn signature(raised: &Raised<'_>, out: &mut String) {
    signature_at(raised, None, out);
}

/// Where the message says nothing, as in `AssertionError` or `assert <num> == <num>`, the shape of the source line
/// takes its place: `AssertionError at: assert total(<str>) == <num>`.
pub(crate) fn signature_at(raised: &Raised<'_>, source: Option<&str>, out: &mut String) {
    let (start, said) = (out.len(), message(raised).unwrap_or_default().trim());
    let said = if said.strip_suffix(CUT).is_some_and(|stem| stem.len() < SHORTEST_STEM) { CUT } else { said };
    if let Some(exception) = raised.exception {
        out.extend([exception, if said.is_empty() { "" } else { ": " }]);
    }
    let masked_from = out.len();
    mask(without_file(said), raised.exception.is_some_and(|class| ABOUT_NAMES.contains(&class)), out);
    // `KeyError: <str>` has said what it can.
    let is_assertion = raised.exception.is_none_or(|class| class.contains("Assert") || class == "Error");
    let shape = source.filter(|_| is_assertion && says_nothing(&out[masked_from..]) || said.is_empty()).map(|source| {
        let mut shape = String::new();
        mask(source, false, &mut shape);
        shape
    });
    // Of a statement on several lines, Python shows only the first or the last.
    if let Some(shape) = shape.filter(|shape| said.is_empty() || !says_nothing(shape) && !shape.ends_with('(')) {
        out.truncate(start);
        out.extend([raised.exception.unwrap_or("failure"), " at: ", &shape]);
    } else if said.ends_with(CUT) && !out.ends_with(CUT) && out.len() - masked_from < MAX_MESSAGE {
        // The cut fell inside a string. Clusters go by this ending to find the whole form.
        out.push_str(CUT);
    }
}

/// Drops the file from `cannot import name 'tax' from 'shop' (/testbed/shop.py)`, since each harness has its own.
fn without_file(message: &str) -> &str {
    let before = message.split_once(" (/").map(|(before, _)| before);
    before.filter(|before| before.starts_with("cannot import name ")).unwrap_or(message)
}

/// Whether a quoted string, which may be cut, holds one name or path.
fn is_name(quoted: &str) -> bool {
    let inside = quoted.strip_prefix('\'').map(|rest| rest.strip_suffix('\'').unwrap_or(rest));
    inside.is_some_and(|name| !name.starts_with('/') && name.chars().all(is_in_path))
}

fn mask(mut rest: &str, keeps_names: bool, out: &mut String) {
    let limit = out.len() + MAX_MESSAGE;
    while !rest.is_empty() && out.len() < limit {
        let (mask, length) = token(rest);
        let (text, after) = rest.split_at(length);
        let mask = mask.filter(|_| !(is_name(text) && (keeps_names || Missing::is_announced_by(out))));
        out.push_str(mask.unwrap_or_else(|| &text[..text.floor_char_boundary(limit - out.len())]));
        rest = after;
    }
}

/// Whether a masked message has only values and the words that assertions put between them.
fn says_nothing(masked: &str) -> bool {
    const BETWEEN: &str = "assert str num addr tmp true false none is not in found to be equal expected but was got \
                           lists tuples sequences differ";
    let mut words = masked.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| BETWEEN.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
}

/// A digest of the test, the exception and the whole message, but for addresses and temporary paths.
pub(crate) fn same_way_digest(failure: &Examined<'_>) -> Option<i64> {
    let source = failure.frame().and_then(|frame| frame.source);
    let mut rest = failure.traceback.detail.as_deref().filter(|detail| !detail.ends_with(CUT) || source.is_some());
    rest.or(source)?;
    let known = [failure.test_id, failure.raised.exception, source].map(Option::unwrap_or_default);
    let mut text = known.join("\0");
    while let Some(said) = rest.filter(|said| !said.is_empty()) {
        let (mask, length) = token(said);
        text.push_str(mask.filter(|mask| matches!(*mask, "<addr>" | "<tmp>")).unwrap_or(&said[..length]));
        rest = Some(&said[length..]);
    }
    Some(blake3::hash(text.as_bytes()).as_bytes().iter().take(8).fold(0, |digest, &byte| digest << 8 | i64::from(byte)))
}

/// The message, unless all that is left of it is the start of a class: `FAILED t.py::test_a - Typ...`.
pub(crate) fn message<'a>(raised: &Raised<'a>) -> Option<&'a str> {
    let is_cut_class = |text: &str| text.strip_suffix("...").is_some_and(|start| !start.contains(' '));
    raised.message.filter(|text| raised.exception.is_some() || !is_cut_class(text))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The mask for the first token of `text`, if it gets one, and the token's length.
fn token(text: &str) -> (Option<&'static str>, usize) {
    let bytes = text.as_bytes();
    let run =
        |from: usize, is_part: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&byte| is_part(byte)).count();
    match bytes {
        [b'\'' | b'"', ..] => (Some("<str>"), quoted_len(bytes)),
        [b'b' | b'u' | b'r', b'\'' | b'"', ..] => (Some("<str>"), 1 + quoted_len(&bytes[1..])),
        [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
            (Some("<addr>"), run(2, |byte| byte.is_ascii_hexdigit()))
        }
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => (Some("<num>"), number_len(bytes)),
        [b'/', ..] if TEMPORARY.iter().any(|folder| text.starts_with(folder)) => {
            (Some("<tmp>"), run(0, |byte| !b" \t'\"),:;]>".contains(&byte)))
        }
        [first, ..] if is_word(*first) => {
            // The apostrophe of "can't" opens no string.
            let end = run(0, is_word);
            let has_apostrophe = matches!(bytes[end..], [b'\'', next, ..] if next.is_ascii_alphabetic());
            (None, if has_apostrophe { run(end + 1, is_word) } else { end })
        }
        _ => (None, 1),
    }
}

/// To the closing quote, or to the end of a message that was cut before it.
pub(crate) fn quoted_len(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(bytes[0], b'\\', rest)) {
        if bytes[at + found] == bytes[0] {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

/// Reads `-12`, `0.5`, `1e-07` or `127.0.0.1`.
fn number_len(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += match bytes[at..] {
            [b'0'..=b'9', ..] => 1,
            [b'.' | b'e', b'0'..=b'9', ..] => 2,
            [b'e', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return at,
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of(exception: Option<&str>, message: &str) -> String {
        let (mut raised, mut out) = (Raised::default(), String::new());
        raised.exception = exception;
        raised.message = Some(message);
        signature(&raised, &mut out);
        out
    }

    #[test]
    fn particulars_are_masked_and_words_are_kept() {
        for (message, masked) in [
            ("'Cart' object has no price \"it's\"", "<str> object has no price <str>"),
            ("can't add b'\\'' to float64", "can't add <str> to float64"),
            ("assert -1.5e-07 == 12", "assert <num> == <num>"),
            ("<Cart object at 0x7f3a2c> is not None", "<Cart object at <addr>> is not None"),
            ("cannot open /tmp/pytest-3/a.txt: gone", "cannot open <tmp>: gone"),
            ("assert 'cut by pyt...", "assert <str>..."),
        ] {
            assert_eq!(of(Some("Error"), message), format!("Error: {masked}"));
        }
    }

    #[test]
    fn the_name_of_what_is_missing_is_kept() {
        for (class, message) in [
            ("ModuleNotFoundError", "No module named 'shop.tax2'"),
            ("AttributeError", "'NoneType' object has no attribute 'tax'"),
            ("NameError", "name 'ta..."),
            ("TypeError", "total() got an unexpected keyword argument 'tax'"),
            ("Error", "Cannot find module './tax'"),
        ] {
            assert_eq!(of(Some(class), message), format!("{class}: {message}"));
        }
        let import = "cannot import name 'tax' from 'shop'";
        assert_eq!(of(Some("ImportError"), &format!("{import} (/app/shop.py)")), format!("ImportError: {import}"));
    }

    #[test]
    fn either_half_may_be_missing() {
        assert_eq!([of(Some("KeyError"), ""), of(None, "got 3"), of(None, "")], ["KeyError", "got <num>", ""]);
        assert_eq!(of(None, "Typ..."), "");
    }

    #[test]
    fn the_source_line_stands_in_for_a_message_that_says_nothing() {
        let at = |message| {
            let (mut raised, mut out) = (Raised::default(), String::new());
            raised.exception = Some("Error");
            raised.message = message;
            signature_at(&raised, Some("assert total('a') == 3"), &mut out);
            out
        };
        for nothing in [None, Some("assert 2 == 3"), Some("False is not true"), Some("'a' != 'b'")] {
            assert_eq!(at(nothing), "Error at: assert total(<str>) == <num>");
        }
        assert_eq!(at(Some("no tax for 'a'")), "Error: no tax for <str>");
    }

    proptest! {
        #[test]
        fn any_message_gives_a_short_signature(message in "[a-cé☃0-9x.e'\"\\\\/ -]{0,400}") {
            prop_assert!(of(None, &message).len() <= MAX_MESSAGE + "<addr>".len());
        }
    }
}
