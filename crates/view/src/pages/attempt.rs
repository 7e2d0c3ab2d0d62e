//! `/attempt/ID`: the verdict and what decides it; and the heading of all an attempt's pages.

use askama::Template;
use testsift_analysis::browse::{Entry, FindingKind, OpenAttempt, Sort};
use testsift_analysis::explain::{Failure, decider, diagnosis_meaning, meaning, raised, saw_meaning};

use super::patch::Diff;
use crate::parts::{Mark, line_link, task_link};
use crate::reply::{Refusal, Reply};
use crate::report::{Address, Verdict, clip, counted, grouped, instance_of, numbered, run_of, verbatim, words};
use crate::request::Request;

const FAILURES: usize = 10;
const OTHERS: usize = 100;

/// The top of each of an attempt's pages.
#[derive(Template)]
#[template(path = "attempt_heading.html")]
pub(super) struct AttemptHeading<'a> {
    entry: &'a Entry,
    verdict: Verdict<'a>,
    /// Each one's address and name, and whether this is it.
    tabs: [(String, String, bool); 4],
}

impl<'a> AttemptHeading<'a> {
    pub(super) fn new(request: &Request, open: &'a OpenAttempt) -> Self {
        let entry = &open.entry;
        let here = request.at.path().split('/').nth(3).unwrap_or_default();
        let tabs = [
            ("", "Why".to_owned()),
            ("tests", format!("Tests ({})", grouped(open.tests.len()))),
            ("log", format!("Log ({})", counted(open.log.lines(), "line"))),
            ("patch", "Patch".to_owned()),
        ];
        let link = |tab: &str| format!("/attempt/{}/{tab}", entry.attempt_id).trim_end_matches('/').to_owned();
        let verdict = Verdict { attempt: entry, headline: open.headline.as_deref(), width: 400 };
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
    findings: Vec<FindingKind>,
    /// The list of those.
    audit: Address,
    /// The first attempts at its task, and how many there are.
    siblings: Vec<Entry>,
    sibling_count: usize,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let index = request.index();
    let open = request.attempt()?;
    let entry = &open.entry;
    let failures = open.failures.get(..FAILURES).unwrap_or(&open.failures);
    let alike = index.clusters_of(entry, failures)?.into_iter().map(|cluster| {
        let (category, signature) = cluster?;
        Some(Address::new("/attempts", "").with("category", category).with("cluster", signature))
    });
    let audit = Address::new("/audit", "").with("attempt", &entry.attempt_id);
    let siblings = index.choose([("instance", entry.instance_id.as_deref().unwrap_or_default())])?;
    let attempt = Attempt {
        heading: AttemptHeading::new(request, &open),
        entry,
        open: &open,
        failures: failures.iter().zip(alike).collect(),
        // The audit's own page says why, if they could not be found.
        findings: index.findings(audit.pairs())?.kinds(1).unwrap_or_default(),
        audit,
        sibling_count: siblings.count()?,
        siblings: siblings.entries(Sort::default(), &(0..OTHERS))?,
    };
    Ok(Reply::page(attempt.heading.title(), &attempt))
}

impl Attempt<'_> {
    /// The verdict in sentences.
    fn sentences(&self) -> Vec<String> {
        let entry = self.entry;
        let published = if entry.published_resolved == Some(true) { "resolved" } else { "not resolved" };
        let sentences = [
            match (entry.resolved, entry.decided_by.as_deref()) {
                (Some(true), Some("log")) => Some("Every test that counts passes.".to_owned()),
                (Some(_), by) => by.filter(|by| *by != "log").map(|by| format!("Verdict: {}.", decider(by))),
                (None, _) if entry.is("undecided") => Some("Nobody can tell whether it passed.".to_owned()),
                (None, _) => Some("No dataset has lists for it, so it has no verdict.".to_owned()),
            },
            entry.cause.as_deref().map(|cause| format!("Cause: {}.", meaning(cause))),
            entry.diagnosis.as_deref().and_then(diagnosis_meaning).map(|meaning| format!("Diagnosis: {meaning}.")),
            entry.problem.as_ref().map(|problem| format!("Its log has a problem: {problem}")),
            entry.missing_flag.as_ref().map(|flag| format!("Its log would say more with {flag}.")),
            entry.is("published_differs").then(|| {
                let why = entry.disagreement.as_ref().or(entry.published_disagreement.as_ref());
                format!("Its own harness calls it {published}. {}", why.map_or("", String::as_str))
            }),
        ];
        sentences.into_iter().flatten().collect()
    }
}
