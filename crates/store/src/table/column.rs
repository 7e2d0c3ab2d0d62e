//! The values of one column of a batch.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryBuilder, BooleanBuilder, DictionaryArray, Float64Builder, Int32Builder, Int64Builder, StringArray,
    StringBuilder, UInt8Builder,
};
use arrow::datatypes::{DataType, Field};

use super::declare::{Declared, Holding};
use super::dictionary::Dictionary;

/// One value of a row.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cell<'a> {
    Text(Option<&'a str>),
    /// One of a few constants.
    Word(&'static str),
    Binary(&'a [u8]),
    Flag(Option<bool>),
    Int(Option<i32>),
    Long(Option<i64>),
    Float(Option<f64>),
}

/// A column as it is held while it is written.
pub(super) fn field(Declared { name, data_type, nullable, holding }: &Declared) -> Field {
    match holding {
        Holding::Word => Field::new_dictionary(name, DataType::UInt8, DataType::Utf8, *nullable),
        Holding::Repeated => Field::new_dictionary(name, DataType::UInt32, DataType::Utf8, *nullable),
        Holding::Plain | Holding::Unique => Field::new(name, data_type.clone(), *nullable),
    }
}

pub(crate) enum Column {
    Text(StringBuilder),
    Dictionary(Dictionary),
    /// Each word as its place among them.
    Word(Vec<&'static str>, UInt8Builder),
    Binary(BinaryBuilder),
    Flag(BooleanBuilder),
    Int(Int32Builder),
    Long(Int64Builder),
    Float(Float64Builder),
}

impl Column {
    pub(super) fn new(data_type: &DataType) -> Self {
        match data_type {
            DataType::Dictionary(key, _) if **key == DataType::UInt8 => Self::Word(Vec::new(), UInt8Builder::new()),
            DataType::Dictionary(..) => Self::Dictionary(Dictionary::default()),
            DataType::Binary => Self::Binary(BinaryBuilder::new()),
            DataType::Boolean => Self::Flag(BooleanBuilder::new()),
            DataType::Int32 => Self::Int(Int32Builder::new()),
            DataType::Int64 => Self::Long(Int64Builder::new()),
            DataType::Float64 => Self::Float(Float64Builder::new()),
            _ => Self::Text(StringBuilder::new()),
        }
    }

    /// Adds a value, and gives about the bytes that it took. None if it is not of the column's type.
    #[inline(always)]
    pub(crate) fn push(&mut self, cell: Cell<'_>) -> Option<usize> {
        let mut bytes = size_of::<i32>();
        match (self, cell) {
            (Self::Text(builder), Cell::Text(text)) => {
                bytes += text.map_or(0, str::len);
                builder.append_option(text);
            }
            (Self::Dictionary(dictionary), Cell::Text(text)) => bytes += dictionary.push(text),
            (Self::Word(words, keys), Cell::Word(word)) => {
                // A word at two addresses is only listed twice.
                let key = words.iter().position(|known| std::ptr::eq(*known, word)).unwrap_or_else(|| {
                    words.push(word);
                    words.len() - 1
                });
                keys.append_value(key.try_into().ok()?);
            }
            (Self::Binary(builder), Cell::Binary(piece)) => {
                bytes += piece.len();
                builder.append_value(piece);
            }
            (Self::Flag(builder), Cell::Flag(Some(flag))) => builder.append_value(flag),
            (Self::Flag(builder), Cell::Flag(None)) => builder.append_null(),
            (Self::Int(builder), Cell::Int(Some(number))) => builder.append_value(number),
            (Self::Int(builder), Cell::Int(None)) => builder.append_null(),
            (Self::Long(builder), Cell::Long(Some(number))) => builder.append_value(number),
            (Self::Long(builder), Cell::Long(None)) => builder.append_null(),
            (Self::Float(builder), Cell::Float(number)) => builder.append_option(number),
            _ => return None,
        }
        Some(bytes)
    }

    pub(super) fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Text(builder) => Arc::new(builder.finish()),
            Self::Dictionary(dictionary) => dictionary.finish(),
            Self::Word(words, keys) => {
                Arc::new(DictionaryArray::new(keys.finish(), Arc::new(StringArray::from_iter_values(&*words))))
            }
            Self::Binary(builder) => Arc::new(builder.finish()),
            Self::Flag(builder) => Arc::new(builder.finish()),
            Self::Int(builder) => Arc::new(builder.finish()),
            Self::Long(builder) => Arc::new(builder.finish()),
            Self::Float(builder) => Arc::new(builder.finish()),
        }
    }
}
