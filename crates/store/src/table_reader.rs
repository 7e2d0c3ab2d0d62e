//! Reads the store's own Parquet files, a row group at a time, naming any that is damaged.

use arrow::array::{Array, BooleanArray, RecordBatch, StringArray};
use bytes::{Buf, Bytes};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::statistics::Statistics;

use crate::error::{Result, StoreError};
use crate::manifest::StoredFile;
use crate::objects::Objects;

/// Enough for the footer, and for the whole of a small file in one request.
const TAIL: u64 = 256 << 10;

/// A part of a file, addressed as the file is.
#[derive(Debug, Clone)]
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

/// One Parquet file of the store.
#[derive(Debug)]
pub(crate) struct TableReader {
    /// As a user would write it.
    name: String,
    /// Where the rest is, if `tail` is not all of it.
    rest: Option<(Objects, object_store::path::Path)>,
    tail: Window,
    metadata: ArrowReaderMetadata,
}

impl TableReader {
    /// Fetches only what is asked for, so only a small file is checked against its digest.
    pub(crate) fn open(objects: &Objects, file: &StoredFile) -> Result<Self> {
        if file.size <= TAIL {
            return Self::open_checked(objects, file);
        }
        let path = objects.path(&file.path);
        // Asking for bytes that a file no longer has is an error of its own, which would hide the cause.
        let fetch = |start| {
            objects.get_range(&path, start..file.size).or_else(|error| file.read(objects).and(Err(error.into())))
        };
        Self::new(objects.locate(&path), file.size, fetch, Some((objects.clone(), path.clone())))
    }

    /// Fetches the whole file, and checks it against its digest.
    pub(crate) fn open_checked(objects: &Objects, file: &StoredFile) -> Result<Self> {
        Self::of_bytes(objects.locate(&objects.path(&file.path)), file.read(objects)?)
    }

    pub(crate) fn of_bytes(name: String, bytes: Bytes) -> Result<Self> {
        let mut reader = Self::new(name, bytes.len() as u64, |start| Ok(bytes.slice(start as usize..)), None)?;
        reader.tail = Window { start: 0, bytes };
        Ok(reader)
    }

    fn new(
        name: String,
        size: u64,
        fetch_from: impl Fn(u64) -> Result<Bytes>,
        rest: Option<(Objects, object_store::path::Path)>,
    ) -> Result<Self> {
        let damaged = |error: ParquetError| StoreError::Damaged { file: name.clone(), reason: error.to_string() };
        let (mut length, mut footer) = (TAIL, ParquetMetaDataReader::new());
        let tail = loop {
            let start = size.saturating_sub(length);
            let bytes = fetch_from(start)?;
            match footer.try_parse_sized(&bytes, size) {
                Ok(()) => break Window { start, bytes },
                Err(ParquetError::NeedMoreData(needed)) if needed as u64 > length => length = needed as u64,
                Err(error) => return Err(damaged(error)),
            }
        };
        let metadata = ArrowReaderMetadata::try_new(footer.finish().map_err(damaged)?.into(), Default::default());
        Ok(Self { metadata: metadata.map_err(damaged)?, name, rest, tail })
    }

    pub(crate) fn damaged(&self, reason: impl std::fmt::Display) -> StoreError {
        StoreError::Damaged { file: self.name.clone(), reason: reason.to_string() }
    }

    pub(crate) fn schema(&self) -> arrow::datatypes::SchemaRef {
        self.metadata.schema().clone()
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        let pairs = self.metadata.metadata().file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
    }

    /// The row groups that may hold a wanted slot, going by the first and the last in each.
    pub(crate) fn groups(&self, wanted: impl Fn(i64, i64) -> bool) -> impl Iterator<Item = usize> {
        let groups = self.metadata.metadata().row_groups();
        (0..groups.len()).filter(move |&index| {
            let slots = groups[index].columns().iter().find(|chunk| chunk.column_descr().name() == "slot");
            match slots.and_then(|chunk| chunk.statistics()) {
                Some(Statistics::Int64(range)) => {
                    range.min_opt().zip(range.max_opt()).is_none_or(|(&a, &b)| wanted(a, b))
                }
                _ => true,
            }
        })
    }

    /// Visits the named columns of every row.
    pub(crate) fn scan(&self, columns: &[&str], mut visit: impl FnMut(&Batch<'_>) -> Result<()>) -> Result<()> {
        self.groups(|_, _| true).try_for_each(|group| self.scan_group(group, columns, &mut visit))
    }

    pub(crate) fn scan_group(
        &self,
        index: usize,
        columns: &[&str],
        mut visit: impl FnMut(&Batch<'_>) -> Result<()>,
    ) -> Result<()> {
        let mask = ProjectionMask::columns(self.metadata.parquet_schema(), columns.iter().copied());
        let group = self.metadata.metadata().row_group(index);
        let wanted = || group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf));
        let starts = wanted().map(|(_, chunk)| chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()));
        let ends =
            starts.clone().zip(wanted()).map(|(start, (_, chunk))| start.saturating_add(chunk.compressed_size()));
        let range = starts.min().zip(ends.max());
        let range = range.and_then(|(start, end)| Some(u64::try_from(start).ok()?..u64::try_from(end).ok()?));
        let range = range.filter(|range| range.start < range.end && range.end <= self.tail.len());
        let range = range.ok_or_else(|| self.damaged("a row group is out of place"))?;
        let window = match &self.rest {
            Some((objects, path)) if range.start < self.tail.start => {
                Window { start: range.start, bytes: objects.get_range(path, range)? }
            }
            _ => self.tail.clone(),
        };
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(window, self.metadata.clone())
            .with_projection(mask)
            .with_row_groups(vec![index]);
        for rows in reader.build().map_err(|error| self.damaged(error))? {
            visit(&self.batch(&rows.map_err(|error| self.damaged(error))?))?;
        }
        Ok(())
    }

    pub(crate) fn batch<'a>(&'a self, rows: &'a RecordBatch) -> Batch<'a> {
        Batch { rows, reader: self }
    }
}

/// Some rows of a stored file.
pub(crate) struct Batch<'a> {
    pub(crate) rows: &'a RecordBatch,
    reader: &'a TableReader,
}

impl Batch<'_> {
    pub(crate) fn rows(&self) -> std::ops::Range<usize> {
        0..self.rows.num_rows()
    }

    pub(crate) fn column<A: Array + 'static>(&self, name: &str) -> Result<&A> {
        let column = self.rows.column_by_name(name).and_then(|column| column.as_any().downcast_ref());
        column.ok_or_else(|| self.reader.damaged(format_args!("it lacks the column {name}")))
    }

    /// A column of text, as a function of the row.
    pub(crate) fn text<'b>(&'b self, name: &str) -> Result<impl Fn(usize) -> Option<&'b str> + use<'b>> {
        let column: &StringArray = self.column(name)?;
        Ok(move |row| column.is_valid(row).then(|| column.value(row)))
    }

    /// A column of booleans, likewise.
    pub(crate) fn flag<'b>(&'b self, name: &str) -> Result<impl Fn(usize) -> Option<bool> + use<'b>> {
        let column: &BooleanArray = self.column(name)?;
        Ok(move |row| column.is_valid(row).then(|| column.value(row)))
    }
}
