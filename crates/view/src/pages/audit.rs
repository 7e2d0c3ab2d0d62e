//! `/audit`: the findings by kind, or those of one kind.

use crate::report::{Findings, Links, clip, grouped, name};
use askama::Template;
use testsift_analysis::browse::FindingGroup;

use crate::parts::{FilterForm, Pager, line_link, run_of, task_link};
use crate::reply::{Refusal, Reply};
use crate::request::Request;
use crate::shown;

const ROWS: usize = 200;

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    form: FilterForm<'a>,
    kinds: Findings<'a>,
    /// Those of the one kind that was asked for, each with its attempt's run.
    rows: Vec<(&'a FindingGroup, Option<String>)>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let (index, search, kind) = (request.index(), request.search()?, request.at.get("finding"));
    let runs = request.at.all("run");
    let mut found = index.findings(&runs)?;
    found.retain(|found| {
        let texts = [&found.instance_id, &found.example].map(|text| text.as_deref().unwrap_or_default());
        kind.is_none_or(|kind| kind == found.kind) && search.matches(&texts)
    });
    let kinds: Vec<_> = shown::findings(index, &found, &runs)?.into_iter().map(|(finding, _)| finding).collect();
    found.retain(|_| kind.is_some());
    let pager = Pager::cut(&mut found, ROWS, &request.at, "page", "rows");
    let rows = found.into_iter().map(|it| (it, it.attempt_id.as_deref().and_then(|id| index.entry(id)).map(run_of)));
    let kinds = Findings { findings: &kinds, links: &Links::served(&request.at.only(&["run"])) };
    Ok(Reply::page(
        "Audit",
        &Audit { form: FilterForm::of(request, "Instance or name"), kinds, rows: rows.collect(), pager },
    ))
}
