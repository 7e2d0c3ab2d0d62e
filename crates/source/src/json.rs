//! The JSON that harnesses write. Keys come and go between their releases, so it is read as a tree.

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use testsift_grade::Statuses;
use testsift_parse::decode_text;

use crate::attempt::Parts;
use crate::dataset::standard_json;
use crate::file::File;
use crate::folders::Listing;

/// How many numbers of an array are kept. Longer ones are token ids and their like, which take 30 times their text as a tree.
const MOST_NUMBERS: usize = 16;

pub(crate) fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let text = decode_text(bytes).0;
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&standard_json(&text))).map(|Tree(value)| value)
}

/// A value whose arrays have lost their numbers past [`MOST_NUMBERS`].
struct Tree(Value);

struct TreeVisitor;

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor).map(Self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty,)*) => {
        $(fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("JSON")
    }

    visit_scalars! { visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Tree(item)) = array.next_element()? {
            items.extend((items.len() < MOST_NUMBERS || !item.is_number()).then_some(item));
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| object.next_entry::<String, Tree>().transpose());
        entries.map(|entry| entry.map(|(key, Tree(value))| (key, value))).collect()
    }
}

/// The strings in an array. Any other value has none.
pub(crate) fn strings(array: &Value) -> impl Iterator<Item = String> {
    array.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned)
}

/// What a harness made of each test, from an object's arrays of names. Each key comes with whether its tests passed.
pub(crate) fn statuses_in_arrays(object: &Value, keys: &[(&str, bool)]) -> Statuses {
    let passed = keys.iter().flat_map(|&(key, passed)| strings(&object[key]).map(move |name| (name, passed)));
    Statuses { passed: passed.collect(), are_its_lists: false }
}

impl File {
    pub(crate) fn json(&self) -> Result<Value, String> {
        let bytes = self.bytes().map_err(|error| error.to_string())?;
        parse(&bytes).map_err(|error| format!("it is not valid JSON ({error})"))
    }
}

impl Listing {
    /// The file of this name, or null if there is none. One that is damaged is null too, with a warning.
    pub(crate) fn json(&self, name: &str, warnings: &mut Vec<String>) -> Value {
        let Some(file) = self.get(name) else { return Value::Null };
        file.json().unwrap_or_else(|reason| {
            let lost = "the labels and figures that only it has stay unknown until it is restored";
            warnings.push(format!("cannot read `{}`: {reason}; {lost}", file.display()));
            Value::Null
        })
    }
}

impl Parts {
    pub(crate) fn json(&self, name: &str) -> Option<Value> {
        parse(self.get(name)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_the_numbers_of_a_long_array_are_dropped() {
        let names = vec!["test_a"; 100];
        let whole = json!({"ids": [Vec::from_iter(0..100)], "names": names, "reward": -0.5, "error": null, "ok": true});

        let read = super::parse(whole.to_string().as_bytes()).unwrap();

        assert_eq!(
            read,
            json!({"ids": [Vec::from_iter(0..16)], "names": names, "reward": -0.5, "error": null, "ok": true})
        );
    }
}
