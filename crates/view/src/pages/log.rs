//! `/attempt/ID/log`: the whole log, a page at a time.

use crate::report::{Address, clip, counted, grouped, verbatim};
use askama::Template;
use testsift_analysis::browse::{LogMatch, OpenAttempt, Search};
use testsift_analysis::explain::Mark;

use super::attempt::AttemptHeading;
use crate::parts::{Pager, line_link};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const MATCHES: usize = 50;
const DECIDING: usize = 30;

#[derive(Template)]
#[template(path = "log.html")]
struct Log<'a> {
    heading: AttemptHeading<'a>,
    at: Address,
    open: &'a OpenAttempt,
    search: &'a Search,
    matches: Vec<LogMatch<'a>>,
    match_pager: Pager,
    pager: Pager,
    lines: Vec<Line<'a>>,
}

struct Line<'a> {
    number: usize,
    text: &'a str,
    /// What it shows, if it decides.
    mark: Option<&'a Mark>,
    /// The file that starts here.
    file: Option<&'a str>,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let search = request.search()?;
    let open = request.attempt()?;
    let mut matches: Vec<_> = open.log.find(&search).collect();
    let match_pager = Pager::cut(&mut matches, MATCHES, &request.at, "matches", "lines");

    let mut at = request.at.with("line", "");
    if let Some(line) = request.parsed("line")? {
        at = at.with("page", open.log.page_of(line) + 1);
    }
    let pager = Pager::new(open.log.pages(), 1, &at, "page", "pages");
    let lines = open.log.page(pager.rows.start).map(|(number, text)| Line {
        number,
        text,
        mark: u32::try_from(number).ok().and_then(|number| open.marks.get(&number)),
        file: open.files.iter().find(|(first, _)| *first as usize == number).map(|(_, path)| path.as_str()),
    });
    let heading = AttemptHeading::new(request, &open);
    let log = Log { heading, at, open: &open, search: &search, matches, match_pager, pager, lines: lines.collect() };
    Ok(Reply::page(log.heading.title(), &log))
}

pub(crate) fn file(request: &Request) -> Result<Reply, Refusal> {
    let open = request.attempt()?;
    Ok(Reply::file(format!("{}.txt", open.entry.attempt_id), "text/plain; charset=utf-8", open.log.text()))
}
