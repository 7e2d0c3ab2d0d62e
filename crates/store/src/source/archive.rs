//! Reads zip and tar archives without unpacking them.
//!
//! A compressed tar can only be read from its start, and an attempt's files come in any order. So
//! one pass copies the members that could matter, compressed, to a nameless temporary file. No
//! member's name ever reaches the file system, which is what makes `..` and links harmless.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::file::{File, Folder, Listing, Medium};
use super::layout;
use super::unpack::{Compression, ReadError, plain_name};

/// An archive in an archive in an archive is read; one deeper is refused.
pub(super) const DEEPEST: usize = 3;

/// An archive's name without its ending, or none if it is not an archive's.
pub(super) fn stem(name: &str) -> Option<&str> {
    let short = [".zip", ".tgz", ".txz", ".tbz2", ".tzst"].iter().find_map(|ending| name.strip_suffix(ending));
    short.or_else(|| plain_name(name).strip_suffix(".tar"))
}

/// The members of one archive that could matter.
#[derive(Debug)]
pub(super) struct Spool {
    pub(super) key: i64,
    file: Mutex<std::fs::File>,
    members: Vec<Result<Range<u64>, ReadError>>,
}

impl Spool {
    pub(super) fn open(&self, member: usize) -> Result<Box<dyn Read + '_>, ReadError> {
        let range = self.members.get(member).ok_or(io::Error::from(io::ErrorKind::NotFound))?.clone()?;
        Ok(Box::new(zstd::Decoder::new(Stretch { spool: self, range })?))
    }
}

struct Stretch<'a> {
    spool: &'a Spool,
    range: Range<u64>,
}

impl Read for Stretch<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.spool.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.range.start))?;
        let read = (&*file).take(self.range.end - self.range.start).read(buffer)?;
        self.range.start += read as u64;
        Ok(read)
    }
}

/// The folders of an archive, and why the reading stopped if it did so before the end.
pub(super) fn list(archive: &File, key: i64, limit: u64) -> Result<(Vec<Listing>, Option<io::Error>), ReadError> {
    let mut copier = Copier { file: tempfile::tempfile()?, members: Vec::new(), names: BTreeMap::new(), limit };
    let mut source = BufReader::new(archive.open()?);
    let head = source.fill_buf()?;
    let copied = match Compression::of(head) {
        Some(compression) => copier.tar(compression.decoder(source)?),
        None if head.starts_with(b"PK") => seekable(archive, source).and_then(|file| copier.zip(file)),
        None => copier.tar(source),
    };

    let spool = Arc::new(Spool { key, file: Mutex::new(copier.file), members: copier.members });
    let listings = copier.names.into_iter().map(|(inner, members)| {
        let path = archive.path().join(inner).components().as_path().to_owned();
        let folder = Arc::new(Folder { path, medium: Medium::Archive(Arc::clone(&spool)) });
        let files = members.into_iter().map(|(name, (member, size))| File {
            folder: Arc::clone(&folder),
            name: OsStr::new(&name).into(),
            size,
            stamp: archive.stamp,
            member,
        });
        Listing { files: files.collect(), folder }
    });
    Ok((listings.collect(), copied.err()))
}

/// A zip's table of contents is at its end.
fn seekable(archive: &File, mut source: impl Read) -> io::Result<std::fs::File> {
    if matches!(archive.folder.medium, Medium::Disk) {
        return std::fs::File::open(archive.path());
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut source, &mut copy)?;
    Ok(copy)
}

struct Copier {
    file: std::fs::File,
    members: Vec<Result<Range<u64>, ReadError>>,
    /// Each member's number and size, by folder and name. Of two with one name the later counts, as with tar.
    names: BTreeMap<PathBuf, BTreeMap<String, (usize, u64)>>,
    limit: u64,
}

impl Copier {
    fn tar(&mut self, source: impl Read) -> io::Result<()> {
        let mut archive = tar::Archive::new(source);
        for entry in archive.entries()? {
            let entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if entry.header().entry_type().is_file() {
                self.copy(&name, entry.size(), entry)?;
            } else if let Some(target) = entry.link_name_bytes().filter(|_| entry.header().entry_type().is_hard_link())
            {
                let target = split(&String::from_utf8_lossy(&target));
                let member = target.and_then(|(folder, name)| self.names.get(&folder)?.get(&name).copied());
                if let Some(((folder, name), member)) = split(&name).zip(member) {
                    self.names.entry(folder).or_default().insert(name, member);
                }
            }
        }
        // The checksum of a compressed tar comes after its last member.
        io::copy(&mut archive.into_inner().take(1 << 20), &mut io::sink()).map(drop)
    }

    fn zip(&mut self, source: std::fs::File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(source))?;
        let names: Vec<String> = archive.file_names().map(|name| name.map(Into::into)).collect::<Result<_, _>>()?;
        for (index, name) in names.iter().enumerate() {
            // Unlike a tar's, a zip's members can be read past one that is damaged.
            let copied = archive.by_index(index).map_err(io::Error::from).and_then(|member| match member.is_file() {
                true => self.copy(name, member.size(), member),
                false => Ok(()),
            });
            if let Err(error) = copied {
                self.add(name, 0, Err(ReadError::Corrupt("zip", error.to_string())));
            }
        }
        Ok(())
    }

    fn copy(&mut self, name: &str, size: u64, source: impl Read) -> io::Result<()> {
        if split(name).is_none() {
            return Ok(());
        }
        if size > self.limit {
            self.add(name, size, Err(ReadError::TooLarge(self.limit)));
            return Ok(());
        }
        let start = self.file.stream_position()?;
        let mut encoder = zstd::Encoder::new(&mut self.file, -1)?;
        // The size also keeps the encoder's tables small, and so quick to set up.
        encoder.set_pledged_src_size(Some(size))?;
        if io::copy(&mut source.take(size + 1), &mut encoder)? != size {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, format!("`{name}` ends early")));
        }
        let end = encoder.finish()?.stream_position()?;
        self.add(name, size, Ok(start..end));
        Ok(())
    }

    fn add(&mut self, name: &str, size: u64, member: Result<Range<u64>, ReadError>) {
        if let Some((folder, name)) = split(name) {
            self.names.entry(folder).or_default().insert(name, (self.members.len(), size));
            self.members.push(member);
        }
    }
}

/// A member's folder and name, unless it cannot matter.
fn split(member: &str) -> Option<(PathBuf, String)> {
    let parts = member.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    let mut parts: Vec<_> = parts.map(|part| if part == ".." { "__" } else { part }).collect();
    let name = parts.pop().filter(|name| layout::may_matter(name))?;
    (!parts.iter().any(|part| layout::is_ignored_folder(part))).then(|| (parts.iter().collect(), name.to_owned()))
}
