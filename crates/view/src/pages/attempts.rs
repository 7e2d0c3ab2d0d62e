//! `/attempts`: the attempts behind any count.

use askama::Template;
use testsift_analysis::browse::{Entry, ValueCount};

use crate::parts::{FilterForm, Heading, Mark, Pager, verdict_of};
use crate::reply::{Refusal, Reply};
use crate::report::{Address, clip, counted, fill, grouped, instance_of, run_of, words};
use crate::request::Request;

const FACETS: [&str; 4] = ["cause", "diagnosis", "blame", "phase"];
const ROWS: usize = 100;
const COLUMNS: [(&str, &str); 7] = [
    ("Instance", "instance"),
    ("Run", "run"),
    ("Verdict", "cause"),
    ("Diagnosis", "diagnosis"),
    ("FAIL_TO_PASS", "f2p"),
    ("PASS_TO_PASS", "p2p"),
    ("First failure", "failure"),
];

#[derive(Template)]
#[template(path = "attempts.html")]
struct Attempts<'a> {
    scope: Address,
    form: FilterForm<'a>,
    /// Each filter that would narrow the list, with its values.
    facets: Vec<(&'static str, Vec<&'a ValueCount>)>,
    headings: Vec<Heading>,
    entries: Vec<Entry>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let chosen = request.chosen()?;
    let values = chosen.values(&FACETS)?;
    // Every attempt has a phase.
    let pager = Pager::new(ValueCount::total(&values, "phase"), ROWS, &request.at, "page", "attempts");
    let facets = FACETS.map(|filter| (filter, Vec::from_iter(values.iter().filter(|count| count.filter == filter))));
    let narrows = |(_, values): &(_, Vec<&ValueCount>)| values.first().is_some_and(|it| it.attempts < pager.total);
    let attempts = Attempts {
        scope: request.scope(),
        form: FilterForm::of_attempts(request),
        facets: facets.into_iter().filter(narrows).collect(),
        headings: Heading::all(&request.at, &COLUMNS),
        entries: chosen.entries(request.sort(), &pager.rows)?,
        pager,
    };
    Ok(Reply::page("Attempts", &attempts))
}

/// How many names of each list passed, as `3/4`.
fn passed(entry: &Entry) -> [String; 2] {
    [entry.f2p_passed.zip(entry.f2p_total), entry.p2p_passed.zip(entry.p2p_total)].map(|list| match list {
        Some((passed, total)) if total > 0 => format!("{}/{}", grouped(passed), grouped(total)),
        _ => String::new(),
    })
}

/// What qualifies its verdict: who decided it, a concern, and an agent that did not finish.
fn remarks(entry: &Entry) -> Vec<String> {
    let decider = entry.decided_by.as_ref().filter(|by| *by != "log").map(|by| format!("by {}", words(by)));
    let stop = entry.agent_status.as_ref().filter(|it| *it != "finished").map(|it| format!("agent: {}", words(it)));
    [decider, entry.concern.as_ref().map(words), stop].into_iter().flatten().collect()
}
