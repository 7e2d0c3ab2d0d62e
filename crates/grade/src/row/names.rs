//! Reads a cell that lists test names.

use serde_json::Value;

use super::{cut_by_spreadsheet, excerpt, json};

/// Each pass through a careless script can wrap a list in one more JSON string.
const MAX_ENCODINGS: usize = 4;

/// The names in an array, or in text that spells one. `None` is a blank cell; the error says what is wrong.
pub(super) fn read(mut cell: Value) -> Result<Option<Vec<String>>, String> {
    for _ in 0..=MAX_ENCODINGS {
        cell = match cell {
            Value::Null => return Ok(None),
            Value::Array(items) => return items.into_iter().map(name).collect::<Result<_, _>>().map(Some),
            Value::String(text) if text.trim().is_empty() => return Ok(None),
            Value::String(text) => {
                let as_json = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&json::standard(&text)));
                match as_json {
                    Ok(inner) => inner,
                    Err(_) => return python_list(text.trim()).map(Some).map_err(|fault| fault.explain(&text)),
                }
            }
            other => return Err(Fault::NotAList.explain(&other.to_string())),
        };
    }
    Err(format!("the list is encoded as JSON more than {MAX_ENCODINGS} times over; save it as an array"))
}

fn name(item: Value) -> Result<String, String> {
    match item {
        Value::String(name) => Ok(name),
        other => Err(format!("the list holds {}, which is not a test's name; remove it", excerpt(&other.to_string()))),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fault {
    NotAList,
    Cut,
    /// NumPy prints a long array with `...` in place of its middle.
    Elided,
}

impl Fault {
    fn explain(self, text: &str) -> String {
        match self {
            _ if let Some(problem) = cut_by_spreadsheet(text) => problem.to_owned(),
            Fault::Cut => {
                format!("the list is cut short after {} characters; use the original dataset", text.chars().count())
            }
            Fault::Elided => "the list is cut short: `...` stands for names that NumPy or pandas left out; \
                              save the dataset as Parquet or JSON Lines"
                .to_owned(),
            Fault::NotAList => {
                format!("{} is not a list of names; write it as [\"test_a\", \"test_b\"]", excerpt(text))
            }
        }
    }
}

/// Reads what Python prints for a list, tuple or set of strings, and NumPy for an array: `['a' "b's"]`.
fn python_list(text: &str) -> Result<Vec<String>, Fault> {
    if text == "set()" {
        return Ok(Vec::new());
    }
    let mut chars = text.chars();
    let close = match chars.next() {
        Some('[') => ']',
        Some('(') => ')',
        Some('{') => '}',
        // A list inside a JSON string that lost its closing quote.
        Some('"') if text[1..].starts_with('[') => return Err(Fault::Cut),
        _ => return Err(Fault::NotAList),
    };
    let (mut names, mut separated) = (Vec::new(), true);
    loop {
        match chars.next().ok_or(Fault::Cut)? {
            // Without a separator, `'it''s'` would be read as two names.
            quote @ ('\'' | '"') if separated => {
                names.push(python_string(&mut chars, quote)?);
                separated = false;
            }
            // Python 2 marks its strings.
            'u' if chars.as_str().starts_with(['\'', '"']) => {}
            '.' if chars.as_str().starts_with("..") => return Err(Fault::Elided),
            c if c == ',' || c.is_whitespace() => separated = true,
            c if c == close && chars.as_str().is_empty() => return Ok(names),
            _ => return Err(Fault::NotAList),
        }
    }
}

/// Reads a string literal from after its opening quote.
fn python_string(chars: &mut std::str::Chars<'_>, quote: char) -> Result<String, Fault> {
    let mut name = String::new();
    loop {
        match chars.next().ok_or(Fault::Cut)? {
            c if c == quote => return Ok(name),
            '\\' => match chars.next().ok_or(Fault::Cut)? {
                'n' => name.push('\n'),
                'r' => name.push('\r'),
                't' => name.push('\t'),
                'x' => name.push(code_point(chars, 2)?),
                'u' => name.push(code_point(chars, 4)?),
                'U' => name.push(code_point(chars, 8)?),
                c @ ('\\' | '\'' | '"') => name.push(c),
                c => name.extend(['\\', c]),
            },
            c => name.push(c),
        }
    }
}

fn code_point(chars: &mut std::str::Chars<'_>, digits: usize) -> Result<char, Fault> {
    let mut code = 0;
    for _ in 0..digits {
        code = code << 4 | chars.next().ok_or(Fault::Cut)?.to_digit(16).ok_or(Fault::NotAList)?;
    }
    Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}
