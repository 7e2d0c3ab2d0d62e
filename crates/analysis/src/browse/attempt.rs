//! All that the store has of one attempt.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use testsift_parse::{Log, decode_text};
use testsift_store::Parts;

use super::{Entry, Index, PagedLog, slots};
use crate::Result;
use crate::explain::{self, AttemptVerdict, Evidence, Excerpt, Failure};

/// The evidence on this many failing tests is held at once.
const TESTS_AT_ONCE: u32 = 20_000;
const EXCERPTS: usize = 3;

/// The listed names, and then the tests that no list names.
const TESTS: &str = "
    WITH results AS (SELECT * FROM stored.results WHERE {slots}),
    checks AS (SELECT * FROM stored.checks WHERE {slots})
    SELECT
        coalesce(c.test_id, r.test_id, c.name) AS test_id, c.test_group, coalesce(c.status, r.status) AS status, c.ok,
        c.swebench_ok, r.retries, r.duration, coalesce(c.line, r.line) AS line
    FROM checks c FULL JOIN results r ON r.test_id = c.test_id
    ORDER BY c.ok IS NOT FALSE, coalesce(c.status, r.status) NOT IN ('failed', 'error'), test_group, line, test_id";

const RAISED: &str = "
    SELECT test_id, concat_ws(': ', exception, message) AS raised, line FROM stored.failures
    WHERE {slots} AND decisive AND test_id IS NOT NULL";

/// An attempt, whole.
#[derive(Debug)]
pub struct OpenAttempt {
    /// The attempt and its verdict.
    pub verdict: AttemptVerdict,
    /// What went wrong, in one line.
    pub headline: Option<String>,
    /// What git or `patch` said of a patch that did not apply.
    pub apply_errors: Vec<String>,
    /// The failures that decide, the most telling first.
    pub failures: Vec<Failure>,
    /// The listed names that did not pass, the other failing tests, and then the rest.
    pub tests: Vec<AttemptTest>,
    /// The text that its results were read from.
    pub log: PagedLog,
    /// The most telling parts of that.
    pub excerpts: Vec<Excerpt>,
    /// Each deciding line, with what it shows.
    pub marks: BTreeMap<u32, String>,
    /// Where several files were read as one log, each one's first line and path.
    pub files: Vec<(u32, String)>,
    /// Its patch, if that is known.
    pub patch: Option<String>,
}

/// A test that ran, or a listed name.
#[derive(Debug, Deserialize)]
#[expect(missing_docs, reason = "the columns of `checks` and `results` are documented with them")]
pub struct AttemptTest {
    pub test_id: String,
    pub test_group: Option<String>,
    pub status: String,
    pub ok: Option<bool>,
    pub swebench_ok: Option<bool>,
    pub retries: Option<u32>,
    pub duration: Option<f64>,
    pub line: Option<u32>,
    /// Its exception and message, with their line.
    #[serde(skip)]
    pub raised: Option<(String, u32)>,
}

/// The long cells of a task's row in its dataset.
#[derive(Debug, Default)]
pub struct TaskText {
    /// The reference patch.
    pub gold_patch: Option<String>,
    /// What the agent was asked to do.
    pub problem_statement: Option<String>,
}

impl Index {
    /// Hands over the evidence on each of `entries`, in order.
    pub fn with_evidence(&self, entries: &[&Entry], mut visit: impl FnMut(&Evidence<'_>) -> Result<()>) -> Result<()> {
        let mut verdicts = explain::by_slot(&self.session, &slots(entries.iter().copied()))?;
        let mut rest = entries;
        while !rest.is_empty() {
            let (mut tests, mut some) = (0_u32, Vec::new());
            while let Some(entry) = rest.split_off_first() {
                let Some(mut verdict) = verdicts.remove(&entry.slot) else { continue };
                verdict.blame = entry.blame.as_deref().map(str::to_owned);
                verdict.diagnosis = entry.diagnosis.as_deref().map(str::to_owned);
                some.push(verdict);
                let unmet = entry.p2p.map_or(0, |(passed, total)| total.saturating_sub(passed));
                tests = tests.saturating_add(unmet.max(entry.failures.len() as u32));
                if tests >= TESTS_AT_ONCE {
                    break;
                }
            }
            explain::evidence(&self.session, &Vec::from_iter(&some))?.iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Reads an attempt.
    pub fn open(&self, entry: &Entry) -> Result<OpenAttempt> {
        let (tests, open) = crate::both(|| self.tests(entry), || self.open_without_tests(entry))?;
        Ok(OpenAttempt { tests, ..open })
    }

    fn open_without_tests(&self, entry: &Entry) -> Result<OpenAttempt> {
        let snapshot = self.session.snapshot();
        let parts = snapshot.parts(&entry.attempt_id)?;
        let output = parts.test_output(&snapshot.reader()?);
        let text = output.as_ref().and_then(|output| Some(Log::decode(&output.bytes).ok()?.text().to_owned()));
        let (mut log, mut open) = (PagedLog::new(text.unwrap_or_default()), None);
        self.with_evidence(&[entry], |evidence| {
            let files = output.as_ref().map(|output| output.files(&evidence.attempt.path));
            open = Some(OpenAttempt {
                verdict: evidence.attempt.clone(),
                headline: evidence.headline(),
                apply_errors: evidence.apply_errors().map(str::to_owned).collect(),
                failures: evidence.deciding_failures().into_iter().cloned().collect(),
                tests: Vec::new(),
                excerpts: evidence.excerpts_of(log.text(), EXCERPTS),
                marks: evidence.deciding_lines(),
                files: files.filter(|files| files.len() > 1).unwrap_or_default(),
                log: std::mem::take(&mut log),
                patch: parts.get(Parts::PATCH).map(|patch| decode_text(patch).0.into_owned()),
            });
            Ok(())
        })?;
        let gone = || testsift_store::StoreError::NoSuchAttempt { attempt_id: entry.attempt_id.to_string() };
        Ok(open.ok_or_else(gone)?)
    }

    fn tests(&self, entry: &Entry) -> Result<Vec<AttemptTest>> {
        #[derive(Deserialize)]
        struct Raised {
            test_id: String,
            raised: String,
            line: u32,
        }
        let of_entry = |sql: &str| sql.replace("{slots}", &slots([entry]));
        let raised = self.session.rows::<Raised>(&of_entry(RAISED), &[])?.into_iter();
        let raised: HashMap<_, _> = raised.map(|it| (it.test_id, (it.raised, it.line))).collect();
        let mut tests: Vec<AttemptTest> = self.session.rows(&of_entry(TESTS), &[])?;
        tests.iter_mut().for_each(|test| test.raised = raised.get(&test.test_id).cloned());
        Ok(tests)
    }

    /// What the datasets say of an instance, if one has it.
    pub fn task_text(&self, instance_id: &str) -> Result<Option<TaskText>> {
        Ok(self.session.snapshot().dataset_cells(instance_id)?.map(|row| {
            let text = |column| row.get(column)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
            TaskText { gold_patch: text("patch"), problem_statement: text("problem_statement") }
        }))
    }
}
