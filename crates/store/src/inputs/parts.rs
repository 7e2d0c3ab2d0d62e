//! The `parts` file: attempts' files, compressed in blocks.
//!
//! A row group is one block. Its first row holds the zstd frame, and its rows divide the frame's content among
//! them. Parquet's own compression would copy each log twice more, which costs as much as compressing it.

use arrow::array::{BinaryArray, Int32Array, Int64Array};
use bytes::Bytes;
use indexmap::IndexSet;
use zstd::zstd_safe::CParameter;

use crate::error::{Result, StoreError};
use crate::id::FileId;
use crate::manifest::Rows;
use crate::table::table;
use crate::table_reader::TableReader;

/// The most text in a block. Like logs compress well together, but `explain` unpacks a whole block for one.
const BLOCK: usize = 2 << 20;

table! {
    PiecesTable, |(slot, part, length, frame): (i64, &str, u32, &[u8])| {
        slot: i64 = slot,
        part: &str = part,
        length: u32 = length,
        frame: &[u8] = frame,
    }
}

pub(super) struct PartsWriter {
    table: PiecesTable,
    compressor: zstd::bulk::Compressor<'static>,
    block: Vec<u8>,
    names: IndexSet<String>,
    /// The slot, the place in `names` and the length of each piece of `block`.
    pieces: Vec<(i64, usize, u32)>,
    frame: Vec<u8>,
}

impl PartsWriter {
    pub(super) fn new() -> Result<Self> {
        let mut compressor = zstd::bulk::Compressor::new(1).map_err(StoreError::internal)?;
        // Level 1 forgets a log before its rerun comes. Finding those long matches is both smaller and faster.
        let reach = [CParameter::WindowLog(BLOCK.ilog2()), CParameter::HashLog(16)];
        for parameter in reach.into_iter().chain([CParameter::ChecksumFlag(true)]) {
            compressor.set_parameter(parameter).map_err(StoreError::internal)?;
        }
        let mut table = PiecesTable::new()?;
        table.group_limit = usize::MAX;
        let (block, names, pieces, frame) = Default::default();
        Ok(Self { table, compressor, block, names, pieces, frame })
    }

    pub(super) fn add<'a>(&mut self, slot: i64, parts: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<()> {
        for (part, mut rest) in parts {
            let name = self.names.get_index_of(part).unwrap_or_else(|| self.names.insert_full(part.to_owned()).0);
            // At least one piece, because an empty patch is not an unknown one.
            loop {
                let piece;
                (piece, rest) = rest.split_at(rest.len().min(BLOCK - self.block.len()));
                self.block.extend_from_slice(piece);
                self.pieces.push((slot, name, piece.len() as u32));
                if rest.is_empty() {
                    break;
                }
                self.end_block()?;
            }
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        self.frame.reserve(zstd::zstd_safe::compress_bound(self.block.len()));
        self.compressor.compress_to_buffer(&self.block, &mut self.frame).map_err(StoreError::internal)?;
        self.block.clear();
        for (slot, name, length) in self.pieces.drain(..) {
            self.table.push((slot, &self.names[name], length, &self.frame))?;
            self.frame.clear();
        }
        self.table.end_group()
    }

    pub(super) fn bytes_written(&self) -> usize {
        self.table.bytes_written()
    }

    pub(super) fn finish(mut self) -> Result<Bytes> {
        self.end_block()?;
        self.table.finish()
    }
}

/// Visits the row, the part's name and the bytes of each piece of these rows, in order.
pub(super) fn read(
    file: &TableReader,
    id: FileId,
    rows: &Rows,
    mut visit: impl FnMut(u32, &str, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut decompressor = zstd::bulk::Decompressor::new().map_err(StoreError::internal)?;
    let (mut block, mut start) = (Vec::with_capacity(BLOCK), 0);
    let wanted = |first, last| first > last || rows.overlaps(&(id.row(first)..id.row(last).max(id.row(first)) + 1));
    for group in file.groups(wanted) {
        file.scan_group(group, &["slot", "part", "length", "frame"], |batch| {
            let (slots, part) = (batch.column::<Int64Array>("slot")?, batch.text("part")?);
            let (lengths, frames) = (batch.column::<Int32Array>("length")?, batch.column::<BinaryArray>("frame")?);
            for at in batch.rows() {
                if !frames.value(at).is_empty() {
                    decompressor.decompress_to_buffer(frames.value(at), &mut block).map_err(|why| file.damaged(why))?;
                    start = 0;
                }
                let piece = block[start..].get(..lengths.value(at).unsigned_abs() as usize);
                let piece = piece.ok_or_else(|| file.damaged("a part runs past its block"))?;
                start += piece.len();
                let row = id.row(slots.value(at));
                if rows.contains(&row) {
                    visit(row, part(at).unwrap_or_default(), piece)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}
