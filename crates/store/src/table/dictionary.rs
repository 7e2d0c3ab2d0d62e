//! Text that comes again and again, held once.
//!
//! Parquet hashes every value of a plain text column, but only the distinct values of a dictionary.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayBuilder, ArrayRef, DictionaryArray, StringBuilder, UInt32Builder};
use foldhash::HashMap;

#[derive(Default)]
pub(crate) struct Dictionary {
    values: StringBuilder,
    keys: UInt32Builder,
    by_hash: HashMap<u64, u32>,
    last: u32,
}

impl Dictionary {
    /// Adds a value, and gives the bytes of text that this took.
    #[inline]
    pub(super) fn push(&mut self, text: Option<&str>) -> usize {
        let Some(text) = text else {
            self.keys.append_null();
            return 0;
        };
        // The attempts at an instance come together and name their tests in much the same order.
        let (key, added) = if self.holds(self.last + 1, text) { (self.last + 1, 0) } else { self.find_or_add(text) };
        self.last = key;
        self.keys.append_value(key);
        added
    }

    #[inline]
    fn holds(&self, key: u32, text: &str) -> bool {
        let Some(&[start, end, ..]) = self.values.offsets_slice().get(key as usize..) else { return false };
        self.values.values_slice().get(start as usize..end as usize) == Some(text.as_bytes())
    }

    fn find_or_add(&mut self, text: &str) -> (u32, usize) {
        let (hash, new) = (self.by_hash.hasher().hash_one(text), self.values.len() as u32);
        let key = *self.by_hash.entry(hash).or_insert(new);
        if self.holds(key, text) {
            return (key, 0);
        }
        self.values.append_value(text);
        (new, text.len())
    }

    pub(super) fn finish(&mut self) -> ArrayRef {
        self.by_hash.clear();
        Arc::new(DictionaryArray::new(self.keys.finish(), Arc::new(self.values.finish())))
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{AsArray, StringArray};
    use arrow::datatypes::UInt32Type;

    use super::*;

    #[test]
    fn values_read_back_in_order_and_each_is_held_once_per_batch() {
        let mut dictionary = Dictionary::default();
        let texts = [Some("a"), Some("bc"), None, Some(""), Some("a"), Some("bc"), Some("d"), Some(""), Some("")];
        for _ in 0..2 {
            assert_eq!(texts.iter().map(|text| dictionary.push(*text)).sum::<usize>(), "abcd".len());
            let array = dictionary.finish();
            let array = array.as_dictionary::<UInt32Type>().downcast_dict::<StringArray>().unwrap();
            assert_eq!(array.into_iter().collect::<Vec<_>>(), texts);
        }
    }
}
