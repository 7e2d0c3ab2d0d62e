//! `/clusters`: the like failures of the chosen attempts.

use crate::report::{Address, Clusters, counted};
use askama::Template;

use crate::parts::{FilterForm, Pager};
use crate::reply::{Refusal, Reply};
use crate::request::Request;
use crate::shown;

const ROWS: usize = 100;

#[derive(Template)]
#[template(path = "clusters.html")]
struct Page<'a> {
    scope: Address,
    form: FilterForm<'a>,
    clusters: Clusters<'a>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let mut counts = request.index().clusters(&request.chosen()?);
    counts.retain(|count| request.at.get("category").is_none_or(|category| category == count.category));
    let pager = Pager::cut(&mut counts, ROWS, &request.at, "page", "clusters");
    let clusters = Clusters { clusters: &Vec::from_iter(counts.iter().map(shown::cluster)), links: &request.links() };
    Ok(Reply::page(
        "Failures",
        &Page { scope: request.scope(), form: FilterForm::of_attempts(request), clusters, pager },
    ))
}
