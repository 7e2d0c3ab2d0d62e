//! Reads the store's own Parquet files, a row group at a time, naming any that is damaged.

use arrow::array::{Array, RecordBatch, StringArray};
use bytes::{Buf, Bytes};
use object_store::ObjectMeta;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::statistics::Statistics;

use crate::error::{Result, StoreError};
use crate::objects::Objects;

/// Enough for the footer, and for the whole of a small file in one request.
const TAIL: u64 = 256 << 10;

/// A stretch of a file, addressed as the file is.
#[derive(Clone)]
struct Window {
    start: u64,
    bytes: Bytes,
}

impl Window {
    fn from(&self, start: u64) -> parquet::errors::Result<Bytes> {
        let offset = start.checked_sub(self.start).and_then(|offset| usize::try_from(offset).ok());
        let offset = offset.filter(|&offset| offset <= self.bytes.len());
        Ok(self.bytes.slice(offset.ok_or_else(|| ParquetError::EOF("an offset is out of place".into()))?..))
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Window {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(self.from(start)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.from(start)?.get_bytes(0, length)
    }
}

/// One stored Parquet file.
pub(crate) struct TableReader<'a> {
    objects: &'a Objects,
    file: &'a ObjectMeta,
    tail: Window,
    metadata: ArrowReaderMetadata,
}

impl<'a> TableReader<'a> {
    pub(crate) fn open(objects: &'a Objects, file: &'a ObjectMeta) -> Result<Self> {
        let damaged = |error: ParquetError| damaged(objects, file, &error);
        if file.size == 0 {
            return Err(damaged(ParquetError::EOF("it is empty".into())));
        }
        let (mut length, mut footer) = (TAIL, ParquetMetaDataReader::new());
        let tail = loop {
            let start = file.size.saturating_sub(length);
            let bytes = objects.get_range(&file.location, start..file.size)?;
            match footer.try_parse_sized(&bytes, file.size) {
                Ok(()) => break Window { start, bytes },
                Err(ParquetError::NeedMoreData(needed)) if needed as u64 > length => length = needed as u64,
                Err(error) => return Err(damaged(error)),
            }
        };
        let metadata = ArrowReaderMetadata::try_new(footer.finish().map_err(damaged)?.into(), Default::default());
        Ok(Self { objects, file, tail, metadata: metadata.map_err(damaged)? })
    }

    pub(crate) fn schema(&self) -> arrow::datatypes::SchemaRef {
        self.metadata.schema().clone()
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        let pairs = self.metadata.metadata().file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
    }

    /// Visits the named columns of every row, or with `slot` of the row groups that may hold it.
    pub(crate) fn scan(
        &self,
        columns: &[&str],
        slot: Option<i64>,
        mut visit: impl FnMut(&Batch<'_>) -> Result<()>,
    ) -> Result<()> {
        let damaged = |error: &dyn std::fmt::Display| damaged(self.objects, self.file, error);
        let mask = ProjectionMask::columns(self.metadata.parquet_schema(), columns.iter().copied());
        for (index, group) in self.metadata.metadata().row_groups().iter().enumerate() {
            if slot.is_some_and(|slot| !may_hold(group, slot)) {
                continue;
            }
            let wanted = || group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf));
            let starts = wanted().map(|(_, chunk)| chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()));
            let ends =
                starts.clone().zip(wanted()).map(|(start, (_, chunk))| start.saturating_add(chunk.compressed_size()));
            let range = starts
                .min()
                .zip(ends.max())
                .and_then(|(start, end)| Some(u64::try_from(start).ok()?..u64::try_from(end).ok()?));
            let range = range.filter(|range| range.start < range.end && range.end <= self.file.size);
            let range = range.ok_or_else(|| damaged(&"a row group is out of place"))?;
            let window = match range.start {
                start if start >= self.tail.start => self.tail.clone(),
                start => Window { start, bytes: self.objects.get_range(&self.file.location, range)? },
            };
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(window, self.metadata.clone())
                .with_projection(mask.clone())
                .with_row_groups(vec![index]);
            for rows in reader.build().map_err(|error| damaged(&error))? {
                visit(&Batch { rows: rows.map_err(|error| damaged(&error))?, reader: self })?;
            }
        }
        Ok(())
    }
}

fn may_hold(group: &RowGroupMetaData, slot: i64) -> bool {
    match group.columns().first().and_then(|chunk| chunk.statistics()) {
        Some(Statistics::Int64(range)) => {
            range.min_opt().is_none_or(|&min| min <= slot) && range.max_opt().is_none_or(|&max| slot <= max)
        }
        _ => true,
    }
}

pub(crate) fn damaged(objects: &Objects, file: &ObjectMeta, reason: &dyn std::fmt::Display) -> StoreError {
    StoreError::Damaged { file: objects.locate(&file.location), reason: reason.to_string() }
}

/// Some rows of a stored file.
pub(crate) struct Batch<'a> {
    rows: RecordBatch,
    reader: &'a TableReader<'a>,
}

impl Batch<'_> {
    pub(crate) fn rows(&self) -> std::ops::Range<usize> {
        0..self.rows.num_rows()
    }

    pub(crate) fn column<A: Array + 'static>(&self, name: &str) -> Result<&A> {
        let column = self.rows.column_by_name(name).and_then(|column| column.as_any().downcast_ref());
        column.ok_or_else(|| self.damaged(&format_args!("it lacks the column {name}")))
    }

    /// A column of text, as a function of the row.
    pub(crate) fn text<'b>(&'b self, name: &str) -> Result<impl Fn(usize) -> Option<&'b str> + use<'b>> {
        let column: &StringArray = self.column(name)?;
        Ok(move |row| column.is_valid(row).then(|| column.value(row)))
    }

    pub(crate) fn damaged(&self, reason: &dyn std::fmt::Display) -> StoreError {
        damaged(self.reader.objects, self.reader.file, reason)
    }
}
