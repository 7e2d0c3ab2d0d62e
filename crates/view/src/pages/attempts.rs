//! `/attempts`: the attempts behind any count.

use crate::report::{Address, clip, counted, fill, grouped, words};
use askama::Template;
use testsift_analysis::browse::{Entry, Facet, Order};

use crate::parts::{FilterForm, Heading, Mark, Pager, instance_of, run_of, verdict_of};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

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
    /// Each column, with its values and their counts.
    facets: Vec<(&'static str, Vec<(&'a str, usize)>)>,
    headings: Vec<Heading>,
    entries: Vec<&'a Entry>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let mut entries = request.chosen()?;
    let facets = [Facet::Cause, Facet::Diagnosis, Facet::Blame, Facet::Phase];
    let mut facets = Vec::from(facets.map(|facet| (<&str>::from(facet), facet.count(&entries))));
    // A value that they all have narrows nothing.
    facets.retain(|(_, values)| values.first().is_some_and(|&(_, count)| count < entries.len()));
    if let Some((order, is_reversed)) = request.order::<Order>()? {
        order.sort(&mut entries);
        if is_reversed {
            entries.reverse();
        }
    }
    let pager = Pager::cut(&mut entries, ROWS, &request.at, "page", "attempts");
    let (form, headings) = (FilterForm::of_attempts(request), Heading::all(&request.at, &COLUMNS));
    Ok(Reply::page("Attempts", &Attempts { scope: request.scope(), form, facets, headings, entries, pager }))
}

fn passed(list: &Option<(u32, u32)>) -> String {
    list.filter(|(_, total)| *total > 0)
        .map(|(passed, total)| format!("{}/{}", grouped(passed), grouped(total)))
        .unwrap_or_default()
}
