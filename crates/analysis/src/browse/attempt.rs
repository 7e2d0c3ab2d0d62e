//! All that the store has of one attempt.

use std::collections::BTreeMap;

use serde::Deserialize;
use testsift_parse::{Log, decode_text};
use testsift_store::Parts;

use super::{Entry, Index, PagedLog, slots};
use crate::Result;
use crate::explain::{self, Conduct, Evidence, Excerpt, Failure, Mark};

/// The evidence on this many failing tests is held at once.
const TESTS_AT_ONCE: u64 = 20_000;
const EXCERPTS: usize = 3;

/// The listed names, and then the tests that no list names.
const TESTS: &str = "
    WITH results AS (SELECT * FROM stored.results WHERE {slots}),
    checks AS (SELECT * FROM stored.checks WHERE {slots}),
    raised AS (
        SELECT DISTINCT ON (test_id) test_id AS failed, concat_ws(': ', exception, message) AS raised, line AS raised_line
        FROM stored.failures WHERE {slots} AND decisive ORDER BY test_id, line DESC
    )
    SELECT
        coalesce(c.test_id, r.test_id, c.name) AS test_id, c.test_group, coalesce(c.status, r.status) AS status, c.ok,
        c.swebench_ok, r.retries, r.duration, coalesce(c.line, r.line) AS line, raised, raised_line
    FROM checks c FULL JOIN results r ON r.test_id = c.test_id
    LEFT JOIN raised ON failed = coalesce(c.test_id, r.test_id, c.name)
    ORDER BY c.ok IS NOT FALSE, coalesce(c.status, r.status) NOT IN ('failed', 'error'), test_group, line, test_id";

/// An attempt, whole.
#[derive(Debug)]
pub struct OpenAttempt {
    /// The attempt and its verdict.
    pub entry: Entry,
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
    pub marks: BTreeMap<u32, Mark>,
    /// Where several files were read as one log, each one's first line and path.
    pub files: Vec<(u32, String)>,
    /// What its agent did, and what speaks against its pass.
    pub conduct: Conduct,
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
    /// Its exception and message.
    pub raised: Option<String>,
    /// The line that shows them.
    pub raised_line: Option<u32>,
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
    pub fn with_evidence(
        &self,
        entries: &[&Entry],
        mut visit: impl FnMut(&Entry, &Evidence<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut tests = 0_u64;
        let batches = entries.split_inclusive(|entry| {
            tests = tests.saturating_add(entry.not_passed());
            let is_full = tests >= TESTS_AT_ONCE;
            if is_full {
                tests = 0;
            }
            is_full
        });
        for batch in batches {
            let verdicts: Vec<_> = batch.iter().map(|entry| &entry.verdict).collect();
            for (entry, evidence) in batch.iter().zip(explain::evidence(&self.session, &verdicts)?) {
                visit(entry, &evidence)?;
            }
        }
        Ok(())
    }

    /// Reads an attempt.
    pub fn open(&self, entry: Entry) -> Result<OpenAttempt> {
        let (tests, mut evidence) = crate::both(
            || Ok(self.session.rows(&TESTS.replace("{slots}", &slots([&entry])), &[])?),
            || explain::evidence(&self.session, &[&entry.verdict]),
        )?;
        let gone = || testsift_store::StoreError::NoSuchAttempt { attempt_id: entry.attempt_id.clone() };
        let evidence = evidence.pop().ok_or_else(gone)?;
        let snapshot = self.session.snapshot();
        let parts = snapshot.parts(&entry.attempt_id)?;
        let output = parts.test_output(&snapshot.reader()?);
        let text = output.as_ref().and_then(|output| Some(Log::decode(&output.bytes).ok()?.text().to_owned()));
        let log = PagedLog::new(text.unwrap_or_default());
        Ok(OpenAttempt {
            headline: evidence.headline(),
            apply_errors: evidence.apply_errors().map(str::to_owned).collect(),
            failures: evidence.deciding_failures().into_iter().cloned().collect(),
            tests,
            conduct: explain::conduct(&self.session, &[&entry.verdict])?.pop().unwrap_or_default(),
            excerpts: evidence.excerpts_of(log.text(), EXCERPTS),
            marks: evidence.deciding_lines(),
            files: output.map(|output| output.files(&entry.path)).filter(|files| files.len() > 1).unwrap_or_default(),
            log,
            patch: parts.get(Parts::PATCH).map(|patch| decode_text(patch).0.into_owned()),
            entry,
        })
    }

    /// The category and the signature of the cluster that each of these failures of an attempt is in.
    pub fn clusters_of(&self, entry: &Entry, failures: &[Failure]) -> Result<Vec<Option<(String, String)>>> {
        #[derive(Deserialize)]
        struct Row {
            test_id: Option<String>,
            line: u32,
            category: String,
            signature: Option<String>,
        }
        let sql = "SELECT test_id, line, category, signature FROM deciding_failures WHERE attempt_id = $id";
        let rows = self.session.rows::<Row>(sql, &[("id", entry.attempt_id.as_str().into())])?;
        let cluster = |failure: &Failure| {
            let row = rows.iter().find(|row| row.line == failure.line && row.test_id == failure.test_id)?;
            Some((row.category.clone(), row.signature.clone()?))
        };
        Ok(failures.iter().map(cluster).collect())
    }

    /// What the datasets say of an instance, if one has it.
    pub fn task_text(&self, instance_id: &str) -> Result<Option<TaskText>> {
        Ok(self.session.snapshot().dataset_cells(instance_id)?.map(|row| {
            let text = |column| row.get(column)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
            TaskText { gold_patch: text("patch"), problem_statement: text("problem_statement") }
        }))
    }
}
