//! `/audit`: the findings by kind, or those of one kind.

use askama::Template;
use testsift_analysis::audit::Finding;

use crate::parts::{FilterForm, Pager, finding_link, task_link};
use crate::reply::{Refusal, Reply};
use crate::report::{Findings, Links, MAX_EXAMPLES, clip, finding_text, name};
use crate::request::Request;

const ROWS: usize = 200;

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    form: FilterForm<'a>,
    kinds: Findings<'a>,
    /// Those of the one kind that was asked for.
    rows: Vec<Finding>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let findings = request.index().findings(request.at.pairs())?;
    let kinds = findings.kinds(MAX_EXAMPLES)?;
    let listed = request.at.get("finding").and(kinds.first()).map_or(0, |kind| kind.findings);
    let pager = Pager::new(listed, ROWS, &request.at, "page", "findings");
    let rows = if listed == 0 { Vec::new() } else { findings.list(&pager.rows)? };
    let links = Links::served(&request.at.only(&["run", "instance", "attempt", "q"]));
    let form = FilterForm::of(request, "Instance, name or detail");
    Ok(Reply::page("Audit", &Audit { form, kinds: Findings { kinds: &kinds, links: &links }, rows, pager }))
}
