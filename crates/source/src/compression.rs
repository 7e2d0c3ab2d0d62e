//! The compressions that logs, archives and datasets come in.

use std::io::{self, Read};

/// How much of a file it takes to tell its compression. A zstd file may open with a short frame to skip.
pub(crate) const HEAD: usize = 4096;

#[derive(Debug, Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    /// Goes by content, since people rename files and downloads decompress them.
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        use infer::archive::{is_bz2, is_gz, is_xz, is_zst};
        let kinds: [(infer::Matcher, _); 4] =
            [(is_gz, Self::Gzip), (is_zst, Self::Zstd), (is_xz, Self::Xz), (is_bz2, Self::Bzip2)];
        kinds.into_iter().find_map(|(shows, kind)| shows(head).then_some(kind))
    }

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn decoder<'a>(self, source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(source)),
            Self::Zstd => Box::new(zstd::Decoder::new(source)?),
            Self::Xz => Box::new(liblzma::read::XzDecoder::new_multi_decoder(source)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(source)),
        })
    }
}

/// A file's name without the ending that compression added.
pub(crate) fn plain_name(name: &str) -> &str {
    [".gz", ".zst", ".zstd", ".xz", ".bz2"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
