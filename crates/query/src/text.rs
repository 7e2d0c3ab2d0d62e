//! Text is held as views inside the engine, which many readers of Arrow do not take yet. These are its ways out.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, Int32Array, StringViewArray, UInt32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use foldhash::HashMap;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Text {
    Plain,
    /// Copies no bytes, and lets a Parquet writer look at each distinct value once.
    Dictionary,
}

impl Text {
    pub(crate) fn data_type(self, inside: &DataType) -> DataType {
        match (inside, self) {
            (DataType::Utf8View, Self::Plain) => DataType::LargeUtf8,
            (DataType::Utf8View, Self::Dictionary) => {
                DataType::Dictionary(DataType::Int32.into(), inside.clone().into())
            }
            (DataType::BinaryView, _) => DataType::LargeBinary,
            _ => inside.clone(),
        }
    }

    /// The engine's `expand_views_at_output` would spread the cast over partitions, and so undo an `ORDER BY`.
    pub(crate) fn convert(self, column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
        match (column.as_string_view_opt(), self) {
            (Some(texts), Self::Dictionary) => dictionary(texts),
            _ => cast(column, &self.data_type(column.data_type())),
        }
    }
}

/// Rows with equal views have equal text. Equal text with other views is merely listed twice.
fn dictionary(texts: &StringViewArray) -> Result<ArrayRef, ArrowError> {
    let (mut keys, mut firsts, mut last) = (HashMap::default(), Vec::new(), None);
    let key_of = |(&view, row): (&u128, u32)| match last {
        Some((same, key)) if same == view => key,
        _ if texts.is_null(row as usize) => 0,
        _ => {
            let key = *keys.entry(view).or_insert_with(|| {
                firsts.push(row);
                firsts.len() as i32 - 1
            });
            last = Some((view, key));
            key
        }
    };
    let keys = Int32Array::new(texts.views().iter().zip(0..).map(key_of).collect(), texts.nulls().cloned());
    Ok(Arc::new(DictionaryArray::try_new(keys, take(texts, &UInt32Array::from(firsts), None)?)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dictionary_holds_the_same_rows() {
        let long = Some("tests/test_cart.py::test_total");
        for rows in [vec![None, Some(""), None, long, long, Some("a"), Some(""), long], vec![None, None], vec![]] {
            let column: ArrayRef = Arc::new(StringViewArray::from(rows));

            let converted = Text::Dictionary.convert(&column).unwrap();

            assert_eq!(*converted.data_type(), Text::Dictionary.data_type(column.data_type()));
            assert_eq!(&cast(&converted, &DataType::Utf8View).unwrap(), &column);
        }
    }
}
