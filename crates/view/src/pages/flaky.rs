//! `/flaky`: the tests that flip, each under one patch.

use crate::report::{FlakyTests, counted};
use askama::Template;
use testsift_analysis::browse::Flake;

use crate::parts::{FilterForm, Pager};
use crate::reply::{Refusal, Reply};
use crate::request::Request;
use crate::shown;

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
    let (index, search) = (request.index(), request.search()?);
    let mut flakes = index.flakes_at(&request.at.all("run"))?;
    flakes.retain(|flake| {
        let test = &flake.test;
        let known = [&test.instance_id, &test.culprit, &test.exception, &test.message].into_iter().flatten();
        request.at.get("instance").is_none_or(|instance| test.instance_id.as_deref() == Some(instance))
            && search.matches(&Vec::from_iter(known.chain([&test.reason]).map(String::as_str).chain(flake.test_ids())))
    });
    let count = Flake::count(flakes.iter().copied());
    let pager = Pager::cut(&mut flakes, ROWS, &request.at, "page", "rows");
    let flaky = FlakyTests { tests: &shown::flaky_tests(index, &flakes, ROWS)?, links: &request.links() };
    let form = FilterForm::of(request, "Instance, test, reason or exception");
    Ok(Reply::page("Flaky tests", &Page { count, evidence: shown::rerun_evidence(index)?, form, flaky, pager }))
}
