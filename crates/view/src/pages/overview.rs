//! `/`: the scores, the charts and the commonest failures.

use askama::Template;

use crate::parts::run_names;
use crate::reply::{Refusal, Reply};
use crate::report::{Address, Links, Summary, clip, counted};
use crate::request::Request;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    run_names: Vec<String>,
    summary: Summary,
    links: Links<'static>,
    scope: Address,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let scope = request.at.only(&["run"]);
    let summary = Summary::new(request.index(), &request.index().choose(scope.pairs())?)?;
    Ok(Reply::page("Scores", &Overview { run_names: run_names(request), summary, links: Links::served(&scope), scope }))
}
