//! `/flaky`: the tests that flip, each under one patch.

use askama::Template;
use testsift_analysis::browse::Flake;
use testsift_analysis::flaky::flaky;

use crate::parts::{FilterForm, Pager};
use crate::reply::{Refusal, Reply};
use crate::report::{FlakyTests, counted, rerun_evidence};
use crate::request::Request;

const ROWS: usize = 25;

#[derive(Template)]
#[template(path = "flaky.html")]
struct Page<'a> {
    count: usize,
    evidence: String,
    form: FilterForm<'a>,
    flaky: FlakyTests<'a>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let index = request.index();
    let search = request.search()?;
    let flakiness = flaky(index.session(), index.choose(request.at.only(&["run", "instance"]).pairs())?.selection())?;
    let mut flakes = Flake::group(flakiness.tests);
    flakes.retain(|flake @ Flake { test, .. }| {
        let texts = [&test.instance_id, &test.culprit, &flake.raised].into_iter().flatten().chain([&test.reason]);
        search.matches(&Vec::from_iter(texts.map(String::as_str).chain(flake.test_ids())))
    });
    let count = Flake::count(&flakes);
    let pager = Pager::cut(&mut flakes, ROWS, &request.at, "page", "rows");
    index.add_tries(&mut flakes)?;
    let flaky = FlakyTests { flakes: &flakes, links: &request.links() };
    let form = FilterForm::of(request, "Instance, test, reason or exception");
    Ok(Reply::page("Flaky tests", &Page { count, evidence: rerun_evidence(&flakiness.reruns), form, flaky, pager }))
}
