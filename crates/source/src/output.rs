//! Which of an attempt's files are read for its results.
//!
//! Tests may leave several accounts of one run: a console, its standard error, a second log, reports. Files of one
//! [`Rank`] are one account, and only one account is read, so that no test counts twice.

use std::borrow::Cow;
use std::path::{Component, Path};

use testsift_parse::{Log, Reader, decode_text};

use crate::attempt::Parts;

const PREFIX: &str = "output/";

/// An account of a run. The earlier is preferred. Stores keep the numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rank {
    /// JSON reports in whose spelling the task's lists are written.
    ListedJson = 0,
    /// The same in JUnit XML.
    ListedXml = 1,
    /// The log, and what goes on from it: its standard error, or the next step's log.
    Console = 2,
    OtherLog = 3,
    Json = 4,
    Xml = 5,
}

impl Rank {
    /// The rank of a file that lies beside a log.
    pub(crate) fn beside(plain_name: &str) -> Self {
        match plain_name.rsplit('.').next() {
            Some("json") => Self::Json,
            Some("xml") => Self::Xml,
            Some("err" | "stderr") => Self::Console,
            _ => Self::OtherLog,
        }
    }

    /// The name of the part that holds `file`, for an attempt whose log is in `folder`.
    pub(crate) fn part(self, folder: &Path, file: &Path) -> String {
        let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
        let up = folder.components().skip(shared).map(|_| Component::ParentDir);
        let steps: Vec<_> =
            up.chain(file.components().skip(shared)).map(|step| step.as_os_str().to_string_lossy()).collect();
        format!("{PREFIX}{}/{}", self as u8, steps.join("/"))
    }
}

/// The text that an attempt's results are read from: one file, or several end to end.
#[derive(Debug)]
pub struct TestOutput<'a> {
    /// The text.
    pub bytes: Cow<'a, [u8]>,
    files: Vec<(u32, &'a str)>,
}

impl<'a> TestOutput<'a> {
    fn of(files: &[(&'a str, &'a [u8])]) -> Option<Self> {
        let mut texts: Vec<(&str, &[u8])> = Vec::new();
        for &(name, bytes) in files {
            if texts.iter().all(|(_, earlier)| *earlier != bytes) && Log::decode(bytes).is_ok() {
                texts.push((name, bytes));
            }
        }
        if let [(name, bytes)] = texts[..] {
            return Some(Self { bytes: bytes.into(), files: vec![(1, name)] });
        }
        let (mut joined, mut files, mut line) = (Vec::new(), Vec::new(), 1_u32);
        for (name, bytes) in texts {
            let text = decode_text(bytes).0;
            files.push((line, name));
            joined.extend_from_slice(text.as_bytes());
            joined.extend((!text.ends_with('\n')).then_some(b'\n'));
            line = line.saturating_add(text.lines().count().try_into().unwrap_or(u32::MAX));
        }
        (!files.is_empty()).then(|| Self { bytes: joined.into(), files })
    }

    /// The number that each file's first line has here, with its path from the log's folder. The log's own is empty.
    pub fn starts(&self) -> &[(u32, &'a str)] {
        &self.files
    }

    /// Each file's path and the number that its first line has here, for an attempt whose log is at `log`.
    pub fn files(&self, log: &str) -> Vec<(u32, String)> {
        let path = |relative: &str| {
            let below = relative.trim_start_matches("../");
            match Path::new(log).ancestors().nth(1 + (relative.len() - below.len()) / 3) {
                Some(folder) if !relative.is_empty() => folder.join(below).display().to_string(),
                _ => log.to_owned(),
            }
        };
        self.files.iter().map(|&(line, relative)| (line, path(relative))).collect()
    }
}

impl Parts {
    /// Each file of test output besides the log: its rank, its path from the log's folder, and its bytes.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = (u8, &str, &[u8])> {
        self.iter().filter_map(|(name, bytes)| {
            let (rank, path) = name.strip_prefix(PREFIX)?.split_once('/')?;
            Some((rank.parse().ok()?, path, bytes))
        })
    }

    /// Tries the accounts until one runs to its end and names its passes, and gives the one that names the most tests.
    pub fn test_output(&self, reader: &Reader) -> Option<TestOutput<'_>> {
        let log = self.get(Self::LOG)?;
        let alone = || TestOutput { bytes: log.into(), files: vec![(1, "")] };
        if self.outputs().next().is_none() {
            return Some(alone());
        }
        let console = Rank::Console as u8;
        let mut files: Vec<_> = [(console, "", log)].into_iter().chain(self.outputs()).collect();
        files.sort_by_key(|(rank, ..)| *rank);
        let mut best = None;
        for account in files.chunk_by(|a, b| a.0 == b.0) {
            let named: Vec<_> = account.iter().map(|&(_, path, bytes)| (path, bytes)).collect();
            let Some(output) = TestOutput::of(&named) else { continue };
            let (named, is_whole, has_runner) = Log::decode(&output.bytes).map_or((0, false, false), |log| {
                let reading = reader.read(&log);
                let hides_passes = reading.tests.is_empty() || reading.tests.len() < reading.counted_passes as usize;
                let is_whole = reading.completed && !hides_passes && reading.missing_flag.is_none();
                (reading.tests.len(), is_whole, reading.framework.is_some())
            });
            // Where none names a test, the console is the likeliest to say why.
            let worth = (named, is_whole, has_runner && account[0].0 >= console, account[0].0 == console);
            if best.as_ref().is_none_or(|(most, _)| worth > *most) {
                best = Some((worth, output));
            }
            if is_whole {
                break;
            }
        }
        Some(best.map_or_else(alone, |(_, output)| output))
    }
}
