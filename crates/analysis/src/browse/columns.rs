//! A batch's columns by name, for answers with too many rows to make a struct of each.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray, Int64Array, LargeStringArray, RecordBatch};
use arrow::datatypes::{DataType, Int64Type};
use foldhash::HashMap;
use testsift_query::QueryError;

use crate::Result;

pub(super) struct Texts(LargeStringArray);
pub(super) struct Numbers(Int64Array);
pub(super) struct Flags(BooleanArray);

fn column(batch: &RecordBatch, name: &str, kind: &DataType) -> Result<Arc<dyn Array>> {
    let cast = batch.schema().index_of(name).and_then(|at| arrow::compute::cast(batch.column(at), kind));
    Ok(cast.map_err(|error| QueryError::Engine(error.into()))?)
}

impl Texts {
    pub(super) fn of(batch: &RecordBatch, name: &str) -> Result<Self> {
        Ok(Self(column(batch, name, &DataType::LargeUtf8)?.as_string().clone()))
    }

    pub(super) fn get(&self, row: usize) -> Option<&str> {
        self.0.is_valid(row).then(|| self.0.value(row))
    }
}

impl Numbers {
    pub(super) fn of(batch: &RecordBatch, name: &str) -> Result<Self> {
        Ok(Self(column(batch, name, &DataType::Int64)?.as_primitive::<Int64Type>().clone()))
    }

    pub(super) fn get<T: TryFrom<i64>>(&self, row: usize) -> Option<T> {
        self.0.is_valid(row).then(|| self.0.value(row).try_into().ok()).flatten()
    }
}

impl Flags {
    pub(super) fn of(batch: &RecordBatch, name: &str) -> Result<Self> {
        Ok(Self(column(batch, name, &DataType::Boolean)?.as_boolean().clone()))
    }

    pub(super) fn get(&self, row: usize) -> Option<bool> {
        self.0.is_valid(row).then(|| self.0.value(row))
    }
}

/// Texts, each held once and known by its place.
#[derive(Default)]
pub(super) struct Distinct {
    pub(super) texts: Vec<Arc<str>>,
    places: HashMap<Arc<str>, u32>,
}

impl Distinct {
    pub(super) fn place(&mut self, text: &str) -> u32 {
        self.places.get(text).copied().unwrap_or_else(|| {
            let (text, place) = (Arc::<str>::from(text), self.texts.len() as u32);
            self.texts.push(Arc::clone(&text));
            self.places.insert(text, place);
            place
        })
    }

    pub(super) fn share(&mut self, text: &str) -> Arc<str> {
        let place = self.place(text);
        Arc::clone(&self.texts[place as usize])
    }
}
