//! Which of an attempt's files are read for its results.
//!
//! Tests may leave several accounts of one run: a console, its standard error, a second log, reports. Files of one
//! [`Rank`] are one account, and only one account is read, so that no test counts twice.

use std::borrow::Cow;
use std::path::{Component, Path};

use foldhash::HashSet;
use testsift_grade::Conflict;
use testsift_parse::{Log, Reader, Reading, Status, decode_text};

use crate::attempt::Parts;

pub(crate) const PREFIX: &str = "output/";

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
    /// Whether it fails a test that another of the attempt's files passes.
    pub conflict: Option<Conflict>,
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
            return Some(Self { bytes: bytes.into(), conflict: None, files: vec![(1, name)] });
        }
        let (mut joined, mut files, mut line) = (Vec::new(), Vec::new(), 1_u32);
        for (name, bytes) in texts {
            let text = decode_text(bytes).0;
            files.push((line, name));
            joined.extend_from_slice(text.as_bytes());
            joined.extend((!text.ends_with('\n')).then_some(b'\n'));
            line = line.saturating_add(text.lines().count().try_into().unwrap_or(u32::MAX));
        }
        (!files.is_empty()).then(|| Self { bytes: joined.into(), conflict: None, files })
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
    ///
    /// Where the console and a report disagree, it gives the one that shows the failure.
    pub fn test_output<'a>(&'a self, reader: &Reader) -> Option<TestOutput<'a>> {
        let log = self.get(Self::LOG)?;
        let alone = || TestOutput { bytes: log.into(), conflict: None, files: vec![(1, "")] };
        if self.outputs().next().is_none() {
            return Some(alone());
        }
        let console = Rank::Console as u8;
        let mut files: Vec<_> = [(console, "", log)].into_iter().chain(self.outputs()).collect();
        files.sort_by_key(|(rank, ..)| *rank);
        let read = |files: &[(u8, &'a str, &'a [u8])]| {
            let named: Vec<_> = files.iter().map(|&(_, path, bytes)| (path, bytes)).collect();
            let output = TestOutput::of(&named)?;
            let account = Account::of(files[0].0, &reader.read(&Log::decode(&output.bytes).ok()?));
            Some((account, output))
        };
        let mut accounts: Vec<_> = files.chunk_by(|a, b| a.0 == b.0).filter_map(read).collect();
        let tried = accounts.iter().position(|(account, _)| account.is_whole).map_or(accounts.len(), |whole| whole + 1);
        let Some(best) = (0..tried).rev().max_by_key(|&place| accounts[place].0.worth()) else { return Some(alone()) };
        let conflict =
            |failing: usize, passing: usize| Some((failing, accounts[failing].0.against(&accounts[passing].0)?));
        let found = (0..accounts.len()).find_map(|other| conflict(other, best).or_else(|| conflict(best, other)));
        let (place, conflict) = found.map_or((best, None), |(place, conflict)| (place, Some(conflict)));
        Some(TestOutput { conflict, ..accounts.swap_remove(place).1 })
    }
}

/// What one account says, as far as choosing among them needs.
struct Account {
    rank: u8,
    named: usize,
    /// It runs to its end, and names its passes.
    is_whole: bool,
    has_runner: bool,
    /// It runs its tests once, so none of its results is from before the patch.
    is_one_run: bool,
    has_failure: bool,
    /// The [`title`]s of the tests that pass, and of those that fail.
    passed: HashSet<String>,
    failed: HashSet<String>,
}

impl Account {
    fn of(rank: u8, reading: &Reading<'_>) -> Self {
        let titles = |statuses: &[Status]| -> HashSet<_> {
            reading.tests.iter().filter(|test| statuses.contains(&test.status)).map(|test| title(test.id)).collect()
        };
        let hides_passes = reading.tests.is_empty() || reading.tests.len() < reading.counted_passes as usize;
        let failed = titles(&[Status::Failed, Status::Error]);
        Self {
            rank,
            named: reading.tests.len(),
            is_whole: reading.completed && !hides_passes && reading.missing_flag.is_none(),
            has_runner: reading.framework.is_some(),
            is_one_run: reading.runs == 1,
            has_failure: !failed.is_empty() || reading.counted_failures > 0 || !reading.failures.is_empty(),
            passed: titles(&[Status::Passed]),
            failed,
        }
    }

    fn is_console(&self) -> bool {
        self.rank == Rank::Console as u8
    }

    /// Where none names a test, the console is the likeliest to say why.
    fn worth(&self) -> impl Ord {
        (self.named, self.is_whole, self.has_runner && self.rank >= Rank::Console as u8, self.is_console())
    }

    /// Whether this shows a failure where `other` shows a pass, if one is the console and the other a report.
    fn against(&self, other: &Self) -> Option<Conflict> {
        let is_pair =
            self.is_console() != other.is_console() && ![self.rank, other.rank].contains(&(Rank::OtherLog as u8));
        let fails_its_pass = self.failed.iter().any(|test| other.passed.contains(test) && !other.failed.contains(test));
        // A console that counts a failure need not name it. A report may be of other tests than the console's.
        let fails_unnamed = self.is_console() && self.has_failure && self.failed.is_empty() && self.passed.is_empty();
        let conflicts = fails_its_pass || fails_unnamed && !other.has_failure && !other.passed.is_empty();
        let conflict = if self.is_console() { Conflict::ConsoleFails } else { Conflict::ReportFails };
        (is_pair && self.is_one_run && conflicts).then_some(conflict)
    }
}

/// What every format's spelling of a test ends with: `test_adds[1]` of `tests/t.py::test_adds[1]` and `t#test_adds[1]`.
fn title(id: &str) -> String {
    let (path, parameters) = id.split_at(id.find('[').unwrap_or(id.len()));
    let title = path.rsplit(" > ").next().and_then(|last| last.rsplit([':', '#', '.']).next()).unwrap_or(path);
    [title, parameters].concat()
}
