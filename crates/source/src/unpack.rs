//! Reads a file that may be compressed, up to a limit.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::compression::{Compression, HEAD};
pub use testsift_parse::MAX_LOG_SIZE;

use crate::file::File;

/// Logs larger than this are held one at a time, so that memory does not grow with the number of workers.
const HUGE: u64 = 16 << 20;

/// Why a file's bytes could not be had.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ReadError {
    /// It is past the limit, which this holds in bytes.
    #[error("it is larger than the limit of {} after decompression; raise --max-log-size", bytesize::ByteSize(*.0))]
    TooLarge(u64),
    /// Its compressed data stop early.
    #[error("its {0} data end early, so the file was cut short; copy or download it again")]
    Cut(&'static str),
    /// Its compressed data make no sense.
    #[error("its {0} data are damaged ({1}); copy or download it again")]
    Corrupt(&'static str, String),
    /// It is an archive, and the temporary folder cannot take its members.
    #[error("the temporary folder `{}` cannot take its logs ({}); free space there, or set TMPDIR", std::env::temp_dir().display(), .0)]
    NoRoom(String),
    /// The system refused.
    #[error("{0}; check the path and its permissions")]
    Io(String),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

/// Reads a log from a path, an `s3://` URL or standard input (`-`), and decompresses it if need be.
pub fn read_log(path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
    let budget = Budget::new(limit);
    if path == Path::new("-") {
        return budget.claim().read(io::stdin().lock(), 0);
    }
    File::at(path)?.read(&mut budget.claim())
}

/// The memory that all workers' logs may take.
#[derive(Debug)]
pub struct Budget {
    pub(crate) limit: u64,
    huge: Mutex<()>,
}

impl Budget {
    /// A budget in which one log may have `limit` bytes after decompression.
    pub fn new(limit: u64) -> Self {
        Self { limit, huge: Mutex::new(()) }
    }

    /// One attempt's share. Keep it for as long as the attempt's bytes.
    pub fn claim(&self) -> Claim<'_> {
        Claim { budget: self, turn: None }
    }
}

/// One attempt's share of a [`Budget`].
#[derive(Debug)]
pub struct Claim<'a> {
    budget: &'a Budget,
    turn: Option<MutexGuard<'a, ()>>,
}

impl Claim<'_> {
    /// Waits until this worker may hold `bytes`.
    pub fn grow_to(&mut self, bytes: u64) {
        if bytes > HUGE && self.turn.is_none() {
            self.turn = Some(self.budget.huge.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// Reads all of `source`, whose size on disk is `size` if that is known.
    pub(crate) fn read(&mut self, mut source: impl Read, size: u64) -> Result<Vec<u8>, ReadError> {
        let limit = self.budget.limit;
        // A usual file takes one read: asking for a byte more than its size shows that it has not grown.
        let mut head = vec![0; if (1..HUGE).contains(&size) { HEAD.max(size as usize + 1) } else { HEAD }];
        let mut filled = 0;
        while filled < head.len() && (filled == 0 || filled as u64 != size) {
            match source.read(&mut head[filled..]) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        let whole = filled < head.len();
        head.truncate(filled);

        let bytes = match Compression::of(&head) {
            Some(compression) => {
                let mut bytes = Vec::new();
                let decoder = compression.decoder(head.chain(source));
                decoder.and_then(|decoder| self.read_rest(decoder, &mut bytes)).map_err(|error| {
                    match error.kind() {
                        io::ErrorKind::UnexpectedEof => ReadError::Cut(compression.name()),
                        _ => ReadError::Corrupt(compression.name(), error.to_string()),
                    }
                })?;
                bytes
            }
            None if size > limit => return Err(ReadError::TooLarge(limit)),
            None if whole => head,
            None => {
                self.grow_to(size);
                head.try_reserve_exact(usize::try_from(size).unwrap_or(0)).map_err(io::Error::from)?;
                self.read_rest(source, &mut head)?;
                head
            }
        };
        if bytes.len() as u64 > limit { Err(ReadError::TooLarge(limit)) } else { Ok(bytes) }
    }

    /// Stops one byte past the limit.
    fn read_rest(&mut self, source: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
        let mut source = source.take(self.budget.limit.saturating_add(1).saturating_sub(bytes.len() as u64));
        (&mut source).take(HUGE + 1).read_to_end(bytes)?;
        if bytes.len() as u64 > HUGE {
            self.grow_to(bytes.len() as u64);
            // Room that is never written costs no memory, whereas growing by steps would copy the log.
            if bytes.capacity() - bytes.len() < HUGE as usize {
                let _ = bytes.try_reserve_exact(source.limit().min(MAX_LOG_SIZE) as usize);
            }
            source.read_to_end(bytes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn gzip(text: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    fn read(bytes: &[u8], size: u64, limit: u64) -> Result<Vec<u8>, ReadError> {
        Budget::new(limit).claim().read(bytes, size)
    }

    #[test]
    fn a_file_is_read_whole_whatever_size_was_expected() {
        let text = b"0123456789\n".repeat(100);
        for bytes in [text.clone(), gzip(&text), zstd::encode_all(&text[..], 1).unwrap()] {
            for size in [0, 3, 10, 50, bytes.len() as u64, 5000] {
                assert_eq!(read(&bytes, size, 10_000).unwrap(), text, "expected size {size}");
            }
        }
    }

    #[test]
    fn the_limit_applies_after_decompression() {
        let packed = gzip(&[b'x'; 1001]);
        assert_eq!(read(&packed, packed.len() as u64, 1001).unwrap().len(), 1001);
        assert!(matches!(read(&packed, packed.len() as u64, 1000), Err(ReadError::TooLarge(1000))));
    }

    #[test]
    fn a_cut_file_is_told_from_a_damaged_one() {
        let mut packed = gzip(&b"0123456789\n".repeat(100));
        assert!(matches!(read(&packed[..packed.len() - 12], 0, 10_000), Err(ReadError::Cut("gzip"))));
        let checksum = packed.len() - 6;
        packed[checksum] ^= 1;
        assert!(matches!(read(&packed, 0, 10_000), Err(ReadError::Corrupt("gzip", _))));
    }
}
