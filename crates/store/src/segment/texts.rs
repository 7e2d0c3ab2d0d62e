//! The `texts` file: logs and patches, compressed in blocks.
//!
//! A row group is one block. Its first row holds the zstd frame, and its rows divide the frame's content among
//! them. Parquet's own compression would copy each log twice more, which costs as much as compressing it.

use std::sync::Arc;

use arrow::array::{BinaryArray, Int32Array, Int64Array};
use bytes::Bytes;
use zstd::zstd_safe::CParameter;

use crate::attempt::Texts;
use crate::error::{Result, StoreError};
use crate::schema;
use crate::table::{TableWriter, push};
use crate::table_reader::TableReader;

/// The most text in a block. Like logs compress well together, but `explain` unpacks a whole block for one.
const BLOCK: usize = 2 << 20;

pub(super) struct TextWriter {
    table: TableWriter,
    compressor: zstd::bulk::Compressor<'static>,
    block: Vec<u8>,
    /// The slot, part and length of each piece of `block`.
    pieces: Vec<(i64, &'static str, u32)>,
    frame: Vec<u8>,
}

impl TextWriter {
    pub(super) fn new() -> Result<Self> {
        let mut compressor = zstd::bulk::Compressor::new(1).map_err(StoreError::internal)?;
        // Level 1 forgets a log before its rerun comes. Finding those long matches is both smaller and faster.
        for reach in [CParameter::WindowLog(BLOCK.ilog2()), CParameter::HashLog(16)] {
            compressor.set_parameter(reach).map_err(StoreError::internal)?;
        }
        Ok(Self {
            table: TableWriter::new(Arc::clone(&schema::TEXTS), usize::MAX)?,
            compressor,
            block: Vec::with_capacity(BLOCK),
            pieces: Vec::new(),
            frame: Vec::with_capacity(zstd::zstd_safe::compress_bound(BLOCK)),
        })
    }

    pub(super) fn add(&mut self, slot: i64, texts: &Texts) -> Result<()> {
        for (part, mut rest) in texts.parts().into_iter().filter_map(|(part, text)| Some((part, text?))) {
            // At least one piece, because an empty patch is not an unknown one.
            loop {
                let piece;
                (piece, rest) = rest.split_at(rest.len().min(BLOCK - self.block.len()));
                self.block.extend_from_slice(piece);
                self.pieces.push((slot, part, piece.len() as u32));
                if rest.is_empty() {
                    break;
                }
                self.end_block()?;
            }
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        self.compressor.compress_to_buffer(&self.block, &mut self.frame).map_err(StoreError::internal)?;
        self.block.clear();
        for (slot, part, length) in self.pieces.drain(..) {
            push!(self.table, slot, part, length, self.frame.as_slice())?;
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

/// Visits the slot, part and bytes of each piece in order, or with `slot` of those in the blocks that may hold it.
pub(super) fn pieces(
    file: &TableReader<'_>,
    slot: Option<i64>,
    mut visit: impl FnMut(i64, &str, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut decompressor = zstd::bulk::Decompressor::new().map_err(StoreError::internal)?;
    let (mut block, mut start) = (Vec::with_capacity(BLOCK), 0);
    file.scan(&["slot", "part", "length", "frame"], slot, |batch| {
        let (slots, part) = (batch.column::<Int64Array>("slot")?, batch.text("part")?);
        let (lengths, frames) = (batch.column::<Int32Array>("length")?, batch.column::<BinaryArray>("frame")?);
        for row in batch.rows() {
            if !frames.value(row).is_empty() {
                decompressor.decompress_to_buffer(frames.value(row), &mut block).map_err(|why| batch.damaged(&why))?;
                start = 0;
            }
            let piece = block[start..].get(..lengths.value(row).unsigned_abs() as usize);
            let piece = piece.ok_or_else(|| batch.damaged(&"a text runs past its block"))?;
            start += piece.len();
            visit(slots.value(row), part(row).unwrap_or_default(), piece)?;
        }
        Ok(())
    })
}
