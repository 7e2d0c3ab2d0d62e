//! The values of one column of a batch.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, BinaryBuilder, BooleanBuilder, DictionaryArray, Float64Builder, Int32Builder, Int64Builder,
    StringArray, StringBuilder, UInt8Builder,
};
use arrow::datatypes::{DataType, Field};

/// One value of a row.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cell<'a> {
    Text(Option<&'a str>),
    Binary(&'a [u8]),
    Flag(Option<bool>),
    Int(Option<i32>),
    Long(i64),
    Float(Option<f64>),
}

macro_rules! cell_from {
    ($($source:ty => |$value:ident| $cell:expr;)+) => {$(
        impl<'a> From<$source> for Cell<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                $cell
            }
        }
    )+};
}

cell_from! {
    &'a str => |text| Cell::Text(Some(text));
    Option<&'a str> => |text| Cell::Text(text);
    &'a [u8] => |bytes| Cell::Binary(bytes);
    bool => |flag| Cell::Flag(Some(flag));
    Option<bool> => |flag| Cell::Flag(flag);
    u32 => |count| Some(count).into();
    Option<u32> => |count| Cell::Int(count.map(|count| i32::try_from(count).unwrap_or(i32::MAX)));
    Option<i32> => |number| Cell::Int(number);
    i64 => |number| Cell::Long(number);
    Option<f64> => |number| Cell::Float(number);
}

/// A field as it is built. Parquet hashes each value of a text column, but only the distinct ones of a dictionary.
pub(super) fn in_memory(field: &Field) -> Field {
    if field.is_nullable() || !matches!(field.name().as_str(), "status" | "test_group") {
        return field.clone();
    }
    Field::new_dictionary(field.name(), DataType::UInt8, DataType::Utf8, false)
}

pub(super) enum Column {
    Text(StringBuilder),
    /// One of a few words, as its place among them.
    Word(Vec<String>, UInt8Builder),
    Binary(BinaryBuilder),
    Flag(BooleanBuilder),
    Int(Int32Builder),
    Long(Int64Builder),
    Float(Float64Builder),
}

impl Column {
    pub(super) fn new(data_type: &DataType) -> Self {
        match data_type {
            DataType::Dictionary(..) => Self::Word(Vec::new(), UInt8Builder::new()),
            DataType::Binary => Self::Binary(BinaryBuilder::new()),
            DataType::Boolean => Self::Flag(BooleanBuilder::new()),
            DataType::Int32 => Self::Int(Int32Builder::new()),
            DataType::Int64 => Self::Long(Int64Builder::new()),
            DataType::Float64 => Self::Float(Float64Builder::new()),
            _ => Self::Text(StringBuilder::new()),
        }
    }

    /// Adds a value, and gives the bytes of its text. None if it is not of the column's type.
    #[inline]
    pub(super) fn push(&mut self, cell: Cell<'_>) -> Option<usize> {
        match (self, cell) {
            (Self::Text(builder), Cell::Text(text)) => {
                builder.append_option(text);
                return Some(text.map_or(0, str::len));
            }
            (Self::Binary(builder), Cell::Binary(piece)) => {
                builder.append_value(piece);
                return Some(piece.len());
            }
            (Self::Word(words, keys), Cell::Text(Some(word))) => {
                let key = words.iter().position(|known| known == word).unwrap_or_else(|| {
                    words.push(word.to_owned());
                    words.len() - 1
                });
                keys.append_value(key.try_into().ok()?);
            }
            (Self::Flag(builder), Cell::Flag(flag)) => builder.append_option(flag),
            (Self::Int(builder), Cell::Int(number)) => builder.append_option(number),
            (Self::Long(builder), Cell::Long(number)) => builder.append_value(number),
            (Self::Float(builder), Cell::Float(number)) => builder.append_option(number),
            _ => return None,
        }
        Some(0)
    }

    /// Takes the values. Text is left room for more than as many again, since growing would copy it.
    pub(super) fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Text(builder) => {
                let next = StringBuilder::with_capacity(builder.len() * 2, builder.values_slice().len() * 2);
                Arc::new(std::mem::replace(builder, next).finish())
            }
            Self::Binary(builder) => {
                let next = BinaryBuilder::with_capacity(builder.len() * 2, builder.values_slice().len() * 2);
                Arc::new(std::mem::replace(builder, next).finish())
            }
            Self::Word(words, keys) => {
                Arc::new(DictionaryArray::new(keys.finish(), Arc::new(StringArray::from_iter_values(&*words))))
            }
            Self::Flag(builder) => Arc::new(builder.finish()),
            Self::Int(builder) => Arc::new(builder.finish()),
            Self::Long(builder) => Arc::new(builder.finish()),
            Self::Float(builder) => Arc::new(builder.finish()),
        }
    }
}
