//! The JSON that harnesses write. Keys come and go between their releases, so it is read as a tree.

use serde_json::Value;
use testsift_grade::Statuses;
use testsift_parse::decode_text;

use crate::attempt::Parts;
use crate::dataset::standard_json;
use crate::file::File;
use crate::folders::Listing;

pub(crate) fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let text = decode_text(bytes).0;
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&standard_json(&text)))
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
