//! `/attempt/ID/tests`: every test and listed name.

use crate::report::{Address, clip, grouped, words};
use askama::Template;
use testsift_analysis::browse::AttemptTest;

use super::attempt::AttemptHeading;
use crate::parts::{Pager, line_link, status_mark};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const ROWS: usize = 500;

#[derive(Template)]
#[template(path = "tests.html")]
struct Tests<'a> {
    heading: AttemptHeading<'a>,
    at: &'a Address,
    id: &'a str,
    tests: Vec<&'a AttemptTest>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let search = request.search()?;
    let open = request.attempt()?;
    let is_found = |test: &&AttemptTest| {
        let raised = test.raised.as_deref().unwrap_or_default();
        search.matches(&[&test.test_id, &test.status, test.test_group.as_deref().unwrap_or_default(), raised])
    };
    let mut tests = open.tests.iter().filter(is_found).collect();
    let pager = Pager::cut(&mut tests, ROWS, &request.at, "page", "tests");
    let heading = AttemptHeading::new(request, &open);
    let tests = Tests { heading, at: &request.at, id: &open.entry.attempt_id, tests, pager };
    Ok(Reply::page(tests.heading.title(), &tests))
}

/// What a status alone does not say.
fn remarks(test: &AttemptTest) -> String {
    let official = test.swebench_ok.filter(|ok| Some(*ok) != test.ok).map(|ok| if ok { "ok" } else { "not ok" });
    let remarks = [
        test.retries.filter(|retries| *retries > 0).map(|retries| format!("on try {}", u64::from(retries) + 1)),
        official.map(|official| format!("officially {official}")),
        test.duration.map(|seconds| format!("{seconds} s")),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
