//! What is known of an attempt before its log is parsed.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// Which patch an attempt ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// None.
    Baseline,
    /// The dataset's own.
    Gold,
    /// Any other.
    Candidate,
}

impl Phase {
    /// The value as the `phase` column spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Gold => "gold",
            Self::Candidate => "candidate",
        }
    }
}

impl FromStr for Phase {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let phase = [Self::Baseline, Self::Gold, Self::Candidate].into_iter().find(|phase| phase.as_str() == text);
        phase.ok_or_else(|| format!("`{text}` is not a phase; choose baseline, gold or candidate"))
    }
}

/// 80 bits of the digest of an attempt's path and run: a billion attempts are unlikely to collide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct AttemptId(u128);

impl AttemptId {
    pub(crate) fn new(path: &[u8], run: &str) -> Self {
        let digest = blake3::Hasher::new().update(path).update(b"\0").update(run.as_bytes()).finalize();
        Self(digest.as_bytes().iter().take(10).fold(0, |id, &byte| id << 8 | u128::from(byte)))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for AttemptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:020x}", self.0)
    }
}

/// Where an attempt belongs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Labels {
    pub(crate) run: Arc<str>,
    pub(crate) model: Option<Arc<str>>,
    pub(crate) instance_id: Option<Arc<str>>,
    /// What the layout or the user says. Otherwise the patch decides.
    pub(crate) phase: Option<Phase>,
}

/// The archive that an attempt came in. Once all of an archive's attempts are stored, it need not be opened again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Archived {
    /// Changes when the archive does, or the options that it is ingested with.
    pub(crate) key: i64,
    /// How many attempts it holds. It is 0 for an attempt that came in none, or in a damaged one.
    pub(crate) attempts: u32,
}

/// An attempt with its files: all that it takes to derive its rows.
#[derive(Debug)]
pub(crate) struct Attempt {
    pub(crate) id: AttemptId,
    pub(crate) path: String,
    pub(crate) labels: Labels,
    pub(crate) has_test_output: bool,
    /// Why the log could not be read.
    pub(crate) problem: Option<String>,
    pub(crate) published_resolved: Option<bool>,
    /// Changes when any of its files does.
    pub(crate) fingerprint: i64,
    pub(crate) archived: Archived,
    /// Microseconds since 1970. The version that was read last is the live one.
    pub(crate) read_at: i64,
    /// Marks a row that only says that the attempt is gone.
    pub(crate) removed: bool,
    pub(crate) texts: Texts,
}

/// An attempt's files, decompressed and otherwise as they were saved.
#[derive(Debug, Default)]
pub(crate) struct Texts {
    pub(crate) log: Option<Vec<u8>>,
    pub(crate) patch: Option<Vec<u8>>,
    /// Its report.json, kept only while the lists in it stand in for a dataset.
    pub(crate) report: Option<Vec<u8>>,
}

impl Texts {
    /// Each file under its value of the `part` column.
    pub(crate) fn parts(&self) -> [(&'static str, Option<&[u8]>); 3] {
        [("log", self.log.as_deref()), ("patch", self.patch.as_deref()), ("report", self.report.as_deref())]
    }

    pub(crate) fn append(&mut self, part: &str, piece: &[u8]) {
        let text = match part {
            "log" => &mut self.log,
            "patch" => &mut self.patch,
            "report" => &mut self.report,
            _ => return,
        };
        text.get_or_insert_default().extend_from_slice(piece);
    }
}

/// The first 64 bits of the digest of some fields. It is stored, so it must not vary between builds.
pub(crate) fn digest64<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for field in fields {
        hasher.update(field).update(b"\0");
    }
    hasher.finalize().as_bytes().iter().take(8).fold(0, |digest, &byte| digest << 8 | i64::from(byte))
}
