//! Tables saved as text: what datasets, predictions and the user's own tables have in common.
//!
//! [`decode_table`] gives the text, [`is_json`] tells its format, and [`Delimited`] reads it if it is not JSON.

mod delimited;

use std::borrow::Cow;

use testsift_parse::{decode_text, is_text};

pub use self::delimited::{BadRow, Delimited, DelimitedRow};

/// The text of a file, or what is wrong with it. Unlike a log, it may have no invalid byte, which would garble a name.
pub fn decode_table(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (text, has_invalid_bytes) = decode_text(bytes);
    if infer::archive::is_zip(bytes) {
        Err("it is a zip archive or a workbook; unpack it, or save it as CSV in UTF-8".to_owned())
    } else if !is_text(&text) {
        Err("it is binary, or UTF-16 without a byte-order mark; save it as Parquet, or as JSON or CSV in UTF-8".into())
    } else if has_invalid_bytes {
        Err(not_utf8(text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().matches('\n').count() + 1))
    } else {
        Ok(text)
    }
}

pub(crate) fn not_utf8(line: usize) -> String {
    format!("line {line} is not valid UTF-8; save the file again as UTF-8 (in Excel, \"CSV UTF-8\")")
}

/// Whether the text starts as JSON does. A title above a CSV header may start with a bracket too:
///
/// ```text
/// [draft] tasks
/// ```
///
/// It has letters, and its bracket closes on the same line with no object, array or string inside.
pub fn is_json(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let Some(line) = start.strip_prefix('[').and_then(|rest| rest.split(['\n', '\r']).next()) else {
        return start.starts_with('{');
    };
    let is_title = line.split_once(']').is_some_and(|(inside, _)| !inside.contains(['{', '[', '"']));
    !(is_title && line.contains(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_in_brackets_is_not_json() {
        for title in ["[draft] tasks", "[draft, v2]", "[2024] \"tasks\"", "tasks"] {
            assert!(!is_json(&format!("{title}\na,b\n")), "{title}");
        }
        for json in ["[]", "[1, 2]", "\u{feff} [\n{\"a\": 1}]", "[{\"a\": [1]}]", "[{oops", "[", "{'a': 1}"] {
            assert!(is_json(json), "{json}");
        }
    }
}
