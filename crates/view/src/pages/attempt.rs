//! `/attempt/ID`: the verdict and what decides it; and the heading of all an attempt's pages.

use crate::report::{Address, Verdict, clip, counted, grouped, verbatim, words};
use askama::Template;
use testsift_analysis::browse::{Entry, FindingGroup, OpenAttempt, Show};
use testsift_analysis::explain::{Excerpt, Failure, decider, diagnosis_meaning, meaning, raised};

use super::patch::Diff;
use crate::parts::{Mark, instance_of, line_link, run_of, task_link};
use crate::reply::{Refusal, Reply};
use crate::request::Request;
use crate::shown;

const FAILURES: usize = 10;
const OTHERS: usize = 100;

/// The top of each of an attempt's pages.
#[derive(Template)]
#[template(path = "attempt_heading.html")]
pub(super) struct AttemptHeading<'a> {
    entry: &'a Entry,
    verdict: String,
    /// Each one's address and name, and whether this is it.
    tabs: [(String, String, bool); 4],
}

impl<'a> AttemptHeading<'a> {
    pub(super) fn new(request: &Request, entry: &'a Entry, open: &OpenAttempt) -> Self {
        let mut attempt = shown::attempt(entry);
        attempt.headline.clone_from(&open.headline);
        let here = request.at.path().split('/').nth(3).unwrap_or_default();
        let tabs = [
            ("", "Why".to_owned()),
            ("tests", format!("Tests ({})", grouped(open.tests.len()))),
            ("log", format!("Log ({})", counted(open.log.lines(), "line"))),
            ("patch", "Patch".to_owned()),
        ];
        let link = |tab: &str| format!("/attempt/{}/{tab}", entry.attempt_id).trim_end_matches('/').to_owned();
        let verdict = Verdict { attempt: &attempt, width: 400 }.to_string();
        Self { entry, verdict, tabs: tabs.map(|(tab, name)| (link(tab), name, tab == here)) }
    }

    pub(super) fn title(&self) -> String {
        format!("{} in {}", instance_of(self.entry), run_of(self.entry))
    }

    fn run_link(&self) -> Address {
        Address::new("/attempts", "").with("run", self.entry.run.full())
    }
}

#[derive(Template)]
#[template(path = "attempt.html")]
struct Attempt<'a> {
    heading: AttemptHeading<'a>,
    entry: &'a Entry,
    open: &'a OpenAttempt,
    /// Each with the list of the attempts that fail alike.
    failures: Vec<(&'a Failure, Option<Address>)>,
    findings: Vec<&'a FindingGroup>,
    /// All the attempts at its task.
    siblings: &'a [Entry],
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let (index, entry) = (request.index(), request.entry()?);
    let open = request.loaded.open(entry)?;
    let alike = |failure: &Failure| {
        let (category, signature) = index.cluster_of(entry, failure.test_id.as_deref())?;
        Some(Address::new("/attempts", "").with("category", category).with("cluster", signature))
    };
    let mut findings = index.findings(&[]).unwrap_or_default();
    findings.retain(|found| found.attempt_id.as_deref() == Some(&entry.attempt_id));
    let attempt = Attempt {
        heading: AttemptHeading::new(request, entry, &open),
        entry,
        open: &open,
        failures: open.failures.iter().take(FAILURES).map(|failure| (failure, alike(failure))).collect(),
        findings,
        siblings: entry.instance_id.as_deref().map_or(&[], |instance| index.at_instance(instance)),
    };
    Ok(Reply::page(attempt.heading.title(), &attempt))
}

impl Attempt<'_> {
    /// The verdict in sentences.
    fn sentences(&self) -> Vec<String> {
        let (entry, verdict) = (self.entry, &self.open.verdict);
        let published = if entry.published_resolved == Some(true) { "resolved" } else { "not resolved" };
        let sentences = [
            match (entry.resolved, entry.decided_by.as_deref()) {
                (Some(true), Some("log")) => Some("Every test that counts passes.".to_owned()),
                (Some(_), by) => by.filter(|by| *by != "log").map(|by| format!("Verdict: {}.", decider(by))),
                (None, _) if entry.is_graded() => Some("Nobody can tell whether it passed.".to_owned()),
                (None, _) => Some("No dataset has lists for it, so it has no verdict.".to_owned()),
            },
            entry.cause.as_deref().map(|cause| format!("Cause: {}.", meaning(cause))),
            entry.diagnosis.as_deref().and_then(diagnosis_meaning).map(|meaning| format!("Diagnosis: {meaning}.")),
            verdict.problem.as_ref().map(|problem| format!("Its log has a problem: {problem}")),
            verdict.missing_flag.as_ref().map(|flag| format!("Its log would say more with {flag}.")),
            Show::PublishedDiffers.holds(entry).then(|| {
                format!("Its own harness calls it {published}. {}", entry.disagreement.as_deref().unwrap_or_default())
            }),
        ];
        sentences.into_iter().flatten().collect()
    }
}

/// Each line with its number, and whether it is marked.
fn numbered(excerpt: &Excerpt) -> impl Iterator<Item = (u32, &String, bool)> {
    let lines = (excerpt.first..).zip(&excerpt.lines);
    lines.map(|(number, text)| (number, text, excerpt.marks.iter().any(|mark| mark.line == number)))
}
