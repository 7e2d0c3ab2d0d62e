//! Reads zip and tar archives without unpacking them.
//!
//! A compressed tar can only be read from its start, and an attempt's files come in any order. So
//! one pass copies the members that could matter, compressed, to a nameless temporary file. No
//! member's name ever reaches the file system, which is what makes `..` and links harmless.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::compression::{Compression, plain_name};
use crate::file::{File, Folder, Medium};
use crate::folders::Tree;
use crate::layout;
use crate::template::Template;
use crate::unpack::ReadError;

/// An archive in an archive in an archive is read; one deeper is refused.
pub(crate) const DEEPEST: usize = 3;
/// A member in more folders than this is left out: each folder has its whole path, so memory grows with the square.
const MOST_FOLDERS: usize = 2048;
/// One thread fills a spool while the others wait, so speed counts for more than size.
const SPOOL_LEVEL: i32 = -4;

/// An archive's name without its ending, or none if it is not an archive's.
pub(crate) fn stem(name: &str) -> Option<&str> {
    let short = [".zip", ".tgz", ".txz", ".tbz2", ".tzst"].iter().find_map(|ending| name.strip_suffix(ending));
    short.or_else(|| plain_name(name).strip_suffix(".tar"))
}

/// The members of one archive that could matter, or the long cells of a file of rollouts.
#[derive(Debug)]
pub(crate) struct Spool(Mutex<Members>);

#[derive(Debug)]
struct Members {
    file: Temporary,
    ranges: Vec<Result<Range<u64>, Box<ReadError>>>,
}

impl Spool {
    fn members(&self) -> MutexGuard<'_, Members> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn open(&self, member: usize) -> Result<Box<dyn Read + '_>, ReadError> {
        let range = self.members().ranges.get(member).cloned().ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        Ok(Box::new(zstd::Decoder::new(SpooledMember { spool: self, range: range.map_err(|error| *error)? })?))
    }
}

struct SpooledMember<'a> {
    spool: &'a Spool,
    range: Range<u64>,
}

impl Read for SpooledMember<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file = &mut self.spool.members().file.0;
        file.seek(SeekFrom::Start(self.range.start))?;
        let read = file.take(self.range.end - self.range.start).read(buffer)?;
        self.range.start += read as u64;
        Ok(read)
    }
}

/// A temporary file whose faults are told from the archive's own, so that a full disk is not taken for damage.
#[derive(Debug)]
struct Temporary(std::fs::File);

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct TemporaryFault(io::Error);

impl TemporaryFault {
    fn wrap(error: io::Error) -> io::Error {
        io::Error::other(Self(error))
    }

    fn is_behind(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

impl Write for Temporary {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(TemporaryFault::wrap)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Fills a [`Spool`], which is not read until it is full.
pub(crate) struct Spooler {
    spool: Arc<Spool>,
    /// Setting one up for each member would take longer than compressing most.
    context: zstd::zstd_safe::CCtx<'static>,
    limit: u64,
}

impl Spooler {
    /// No member may be larger than `limit`.
    pub(crate) fn new(limit: u64) -> Result<Self, ReadError> {
        tempfile::tempfile().map(|file| Self::over(file, limit)).map_err(|error| ReadError::NoRoom(error.to_string()))
    }

    fn over(file: std::fs::File, limit: u64) -> Self {
        let spool = Spool(Mutex::new(Members { file: Temporary(file), ranges: Vec::new() }));
        Self { spool: Arc::new(spool), context: zstd::zstd_safe::CCtx::create(), limit }
    }

    /// Copies `size` bytes, and gives the member's number.
    pub(crate) fn add(&mut self, size: u64, source: impl Read) -> io::Result<usize> {
        if size > self.limit {
            return Ok(self.push(Err(ReadError::TooLarge(self.limit))));
        }
        let mut members = self.spool.members();
        let start = members.file.0.stream_position()?;
        // A damaged member of a zip leaves its frame unfinished.
        let reset = self.context.reset(zstd::zstd_safe::ResetDirective::SessionOnly);
        reset.map_err(|code| io::Error::other(zstd::zstd_safe::get_error_name(code)))?;
        let mut encoder = zstd::Encoder::with_context(&mut members.file, &mut self.context);
        encoder.set_parameter(zstd::zstd_safe::CParameter::CompressionLevel(SPOOL_LEVEL))?;
        encoder.set_pledged_src_size(Some(size))?;
        if io::copy(&mut source.take(size + 1), &mut encoder)? != size {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "a member ends early"));
        }
        let end = encoder.finish()?.0.stream_position()?;
        drop(members);
        Ok(self.push(Ok(start..end)))
    }

    fn push(&mut self, member: Result<Range<u64>, ReadError>) -> usize {
        let ranges = &mut self.spool.members().ranges;
        ranges.push(member.map_err(Box::new));
        ranges.len() - 1
    }

    pub(crate) fn spool(&self) -> Arc<Spool> {
        Arc::clone(&self.spool)
    }
}

/// The folders of an archive, and why some of its members are missing from them, if any are.
pub(crate) fn list(
    archive: &File,
    spooler: Spooler,
    template: Option<&Template>,
) -> Result<(Tree, Option<String>), ReadError> {
    let mut copier = Copier {
        archive: &archive.name.to_string_lossy(),
        spooler,
        names: BTreeMap::new(),
        template,
        is_too_deep: false,
    };
    let mut source = BufReader::new(archive.open()?);
    let head = source.fill_buf()?;
    let copied = match Compression::of(head) {
        Some(compression) => copier.tar(compression.decoder(source)?),
        None if infer::archive::is_zip(head) => seekable(archive, source).and_then(|file| copier.zip(file)),
        None => copier.tar(source),
    };
    if let Some(error) = copied.as_ref().err().filter(|error| TemporaryFault::is_behind(error)) {
        return Err(ReadError::NoRoom(error.to_string()));
    }

    let spool = copier.spooler.spool();
    let folder_at =
        |path: &Path| Arc::new(Folder { path: path.to_owned(), medium: Medium::Archive(Arc::clone(&spool)) });
    let files = copier.names.into_iter().flat_map(|(inner, members)| {
        let folder = folder_at(archive.path().join(inner).components().as_path());
        members.into_iter().map(move |(name, (member, size))| File {
            folder: Arc::clone(&folder),
            name: OsStr::new(&name).into(),
            size,
            stamp: archive.stamp,
            member,
        })
    });
    let damage =
        copied.err().map(|fault| format!("the archive is cut short or damaged ({fault}); copy or download it again"));
    let depth = copier.is_too_deep.then(|| {
        format!("some of its files lie more than {MOST_FOLDERS} folders deep, which is the limit; pack them with shorter paths")
    });
    Ok((Tree::new(&archive.path(), files.collect(), folder_at), damage.or(depth)))
}

/// A zip's table of contents is at its end.
pub(crate) fn seekable(archive: &File, mut source: impl Read) -> io::Result<std::fs::File> {
    if matches!(archive.folder.medium, Medium::Disk) {
        return std::fs::File::open(archive.path());
    }
    let mut copy = Temporary(tempfile::tempfile().map_err(TemporaryFault::wrap)?);
    io::copy(&mut source, &mut copy)?;
    Ok(copy.0)
}

struct Copier<'a> {
    /// The archive's name.
    archive: &'a str,
    spooler: Spooler,
    /// Each member's number and size, by folder and name. Of two with one name the later counts, as with tar.
    names: BTreeMap<PathBuf, BTreeMap<String, (usize, u64)>>,
    template: Option<&'a Template>,
    /// Whether a member was left out for the number of folders that it is in.
    is_too_deep: bool,
}

impl Copier<'_> {
    fn tar(&mut self, source: impl Read) -> io::Result<()> {
        let mut archive = tar::Archive::new(source);
        for entry in archive.entries()? {
            let entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if entry.header().entry_type().is_file() {
                self.copy(&name, entry.size(), entry)?;
            } else if let Some(target) = entry.link_name_bytes().filter(|_| entry.header().entry_type().is_hard_link())
            {
                let target = self.split(&String::from_utf8_lossy(&target));
                let member = target.and_then(|(folder, name)| self.names.get(&folder)?.get(&name).copied());
                if let Some(member) = member {
                    self.name(&name, member);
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
            match copied {
                Err(error) if TemporaryFault::is_behind(&error) => return Err(error),
                Err(error) => {
                    let member = self.spooler.push(Err(ReadError::Corrupt("zip", error.to_string())));
                    // Not of size 0, or a damaged log would pass for an empty one.
                    self.name(name, (member, 1));
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn copy(&mut self, name: &str, size: u64, source: impl Read) -> io::Result<()> {
        if self.split(name).is_some() {
            let member = self.spooler.add(size, source)?;
            self.name(name, (member, size));
        }
        Ok(())
    }

    fn name(&mut self, name: &str, member: (usize, u64)) {
        if let Some((folder, name)) = self.split(name) {
            self.names.entry(folder).or_default().insert(name, member);
        }
    }

    /// A member's folder and name, unless it cannot matter.
    fn split(&mut self, member: &str) -> Option<(PathBuf, String)> {
        let parts = member.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let mut parts: Vec<_> = parts.map(|part| if part == ".." { "__" } else { part }).collect();
        let name = parts.pop()?;
        // An archive of trajectories may be named for them, so its own name is the first of the folders.
        let nearest: PathBuf = [self.archive].iter().chain(&parts[parts.len().saturating_sub(2)..]).collect();
        layout::may_matter(&nearest, name, self.template).then_some(())?;
        if parts.len() > MOST_FOLDERS {
            self.is_too_deep = true;
            return None;
        }
        (!parts.iter().any(|part| layout::is_ignored_folder(part))).then(|| (parts.iter().collect(), name.to_owned()))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_not_taken_for_a_damaged_archive() {
        let folder = tempfile::tempdir().unwrap();
        let create = |name| std::fs::File::create(folder.path().join(name)).unwrap();
        let mut header = tar::Header::new_gnu();
        header.set_size(2);
        tar::Builder::new(create("logs.tar")).append_data(&mut header, "a.log", &b"ok"[..]).unwrap();
        let mut zip = zip::ZipWriter::new(create("logs.zip"));
        zip.start_file("a.log", zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(b"ok").unwrap();
        zip.finish().unwrap();

        for name in ["logs.tar", "logs.zip"] {
            let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
            let spooler = Spooler::over(full, 100);
            let error = list(&File::at(&folder.path().join(name)).unwrap(), spooler, None).unwrap_err().to_string();
            assert!(error.contains("No space left") && error.contains("TMPDIR"), "{name}: {error}");
        }
    }
}
