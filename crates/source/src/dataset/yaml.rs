//! YAML as JSON's values.

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::{DatasetError, file};

const MAX_DEPTH: usize = 32;

/// The mapping in `text`, which is from the file `name`.
pub(super) fn mapping(name: &str, text: &str) -> Result<Map<String, Value>, DatasetError> {
    let mut yaml = Yaml { parser: Parser::new_from_str(text), anchors: Default::default(), copied: 0 };
    match yaml.node(0) {
        Ok(Some(Value::Object(cells))) => Ok(cells),
        Ok(_) => Err(DatasetError::damaged(name, "it is not a YAML mapping; write one `column: value` on each line")),
        Err(problem) => Err(DatasetError::damaged(name, format!("it is not valid YAML: {problem}; mend it"))),
    }
}

/// Builds values from the parser's events. The crate's own loader would copy aliases without limit.
struct Yaml<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: std::collections::HashMap<usize, Value>,
    copied: usize,
}

impl Yaml<'_> {
    /// The next value, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        if depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let (value, anchor) = match self.parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::Nothing | Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::StreamEnd | Event::DocumentEnd | Event::SequenceEnd | Event::MappingEnd => return Ok(None),
            Event::Alias(anchor) => return self.copy(self.anchors.get(&anchor).cloned().unwrap_or_default()).map(Some),
            Event::Scalar(text, TScalarStyle::Plain, anchor, _) => (plain(text), anchor),
            Event::Scalar(text, _, anchor, _) => (text.into(), anchor),
            Event::SequenceStart(anchor, _) => {
                (std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut fields = Map::new();
                while let Some(key) = self.node(depth + 1)? {
                    let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                    fields.insert(key, self.node(depth + 1)?.unwrap_or_default());
                }
                (fields.into(), anchor)
            }
        };
        if anchor != 0 {
            let copy = self.copy(value.clone())?;
            self.anchors.insert(anchor, copy);
        }
        Ok(Some(value))
    }

    /// Counts a copy against a small allowance, which also bounds how deep aliases can nest.
    fn copy(&mut self, value: Value) -> Result<Value, String> {
        self.copied += file::size(&value);
        if self.copied > 1 << 20 { Err("its aliases expand to more than 1 MiB".to_owned()) } else { Ok(value) }
    }
}

/// An unquoted scalar. Numbers with a point or a leading zero stay text, because `version: 3.10` is not 3.1.
fn plain(text: String) -> Value {
    match text.as_str() {
        "" | "~" | "null" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        _ => text.parse::<i64>().ok().filter(|number| number.to_string() == text).map_or(text.into(), Value::from),
    }
}
