//! `/clusters`: the like failures of the chosen attempts.

use askama::Template;
use testsift_analysis::browse::{Chosen, Totals};
use testsift_analysis::failures::FailureCount;

use crate::parts::{FilterForm, Pager};
use crate::reply::{Refusal, Reply};
use crate::report::{Address, Clusters, clip, counted, counted_twice};
use crate::request::Request;

const ROWS: usize = 100;

#[derive(Template)]
#[template(path = "clusters.html")]
struct Page<'a> {
    scope: Address,
    form: FilterForm<'a>,
    counted_twice: Option<String>,
    clusters: Clusters<'a>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let chosen = request.chosen()?;
    let totals = chosen.totals()?;
    let mut clusters = of(request, &chosen, &totals)?;
    let page = Page {
        scope: request.scope(),
        form: FilterForm::of_attempts(request),
        counted_twice: counted_twice(chosen.evaluated_twice()),
        pager: Pager::cut(&mut clusters, ROWS, &request.at, "page", "clusters"),
        clusters: Clusters { clusters: &clusters, totals: &totals, links: &request.links() },
    };
    Ok(Reply::page("Failures", &page))
}

/// The clusters of the chosen attempts. The filters `category` and `cluster` choose among the clusters too.
pub(super) fn of(request: &Request, chosen: &Chosen<'_>, totals: &Totals) -> Result<Vec<FailureCount>, Refusal> {
    let allows = |key, value: Option<&str>| request.at.get(key).is_none_or(|wanted| Some(wanted) == value);
    let mut clusters = chosen.clusters(totals)?;
    clusters.retain(|it| allows("category", it.category.as_deref()) && allows("cluster", Some(&it.name)));
    Ok(clusters)
}
