//! A row's cells from JSON, as Python writes it.
//!
//! Values stay raw text until they are cells, so that `"version": 3.10` does not become 3.1. An error says what is wrong,
//! and how to mend it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{excerpt, known_column};

/// Rewrites what Python's `json` writes and the standard forbids: `NaN`, `Infinity` and halves of surrogate pairs.
/// Also drops the byte-order marks that joining files leaves between rows.
pub fn standard(text: &str) -> Cow<'_, str> {
    standard_from(text, &mut false)
}

/// The same for a piece of a document. `quoted` says whether it starts inside a string, and then whether it ends in one.
pub fn standard_from<'a>(text: &'a str, quoted: &mut bool) -> Cow<'a, str> {
    let bytes = text.as_bytes();
    let surrogate = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok().filter(|unit| (0xd800..0xe000).contains(unit))
    };
    let mut mended = String::new();
    let mut copied = 0;
    let mut at = 0;
    while at < bytes.len() {
        if *quoted {
            let Some(skipped) = memchr::memchr2(b'"', b'\\', &bytes[at..]) else { break };
            at += skipped;
        }
        let (length, replacement) = match &bytes[at..] {
            [b'"', ..] => {
                *quoted = !*quoted;
                (1, None)
            }
            [b'\t'..=b',' | b'0'..=b':' | b'a'..=b'~', ..] => (1, None),
            [b'\\', ..] => match surrogate(at) {
                Some(..0xdc00) if matches!(surrogate(at + 6), Some(0xdc00..)) => (12, None),
                Some(_) => (6, Some("\\ufffd")),
                None => (2, None),
            },
            [0xef, 0xbb, 0xbf, ..] => (3, Some("")),
            rest => match ["NaN", "Infinity", "-Infinity"].iter().find(|word| rest.starts_with(word.as_bytes())) {
                Some(word) => (word.len(), Some("null")),
                None => (1, None),
            },
        };
        if let Some(replacement) = replacement {
            mended.extend([&text[copied..at], replacement]);
            copied = at + length;
        }
        at += length;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(mended + &text[copied..]) }
}

/// The cells of a row that has these fields.
pub fn cells<'a>(fields: impl IntoIterator<Item = (String, &'a RawValue)>) -> Result<Map<String, Value>, String> {
    let mut cells = Map::new();
    for (key, raw) in fields {
        let is_number = raw.get().starts_with(|c: char| c.is_ascii_digit());
        let is_known = known_column(&key).is_some();
        let value: Value = if is_number && is_known { raw.get().into() } else { parse(raw)? };
        if is_known && cells.get(&key).is_some_and(|earlier| *earlier != value) {
            return Err(format!("{} is given twice, with different values; remove one", excerpt(&key)));
        }
        cells.insert(key, value);
    }
    Ok(cells)
}

/// Reads a raw value.
pub fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(value.get()).map_err(|error| format!("{} cannot be read: {error}", excerpt(value.get())))
}

/// An object's fields in order. A repeated key is kept, because it may be a second definition of an instance.
pub fn object(value: &RawValue) -> Result<Vec<(String, &RawValue)>, String> {
    struct Fields;
    impl<'a> Visitor<'a> for Fields {
        type Value = Vec<(String, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    let fields = serde_json::Deserializer::from_str(value.get()).deserialize_map(Fields);
    fields.map_err(|_| format!("{} is not a row; a row is an object with `instance_id`", excerpt(value.get())))
}
