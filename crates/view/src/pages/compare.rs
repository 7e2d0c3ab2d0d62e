//! `/compare?before=A&after=B`: two runs or systems side by side.

use crate::report::{Address, Links, Outcomes, clip, counted, grouped, name, percent, words};
use askama::Template;
use strum::VariantNames;
use testsift_analysis::browse::{Entry, Index};
use testsift_analysis::compare::{Change, Comparison, Direction, judged};
use testsift_analysis::systems::OutOf;

use super::overview::by_pattern;
use crate::parts::{Mark, Pager, run_names, task_link};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const ROWS: usize = 100;
const MARKS: usize = 12;
const VERSIONS: usize = 20;

#[derive(Template)]
#[template(path = "compare.html")]
struct Page<'a> {
    at: &'a Address,
    run_names: Vec<String>,
    denominators: &'static [&'static str],
    /// The markup of the comparison, or why there is none.
    answer: Option<Result<String, String>>,
}

#[derive(Template)]
#[template(path = "comparison.html")]
struct Answer<'a> {
    at: Address,
    index: &'a Index,
    comparison: &'a Comparison,
    /// The list of each side's attempts.
    sides: [Address; 2],
    outcomes: Outcomes<'a>,
    changes: Vec<&'a Change>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let sides = request.at.get("before").zip(request.at.get("after"));
    let answer = sides.map(|(before, after)| answer(request, [before, after]).map_err(|refusal| refusal.why));
    Ok(Reply::page(
        "Compare",
        &Page { at: &request.at, run_names: run_names(request), denominators: OutOf::VARIANTS, answer },
    ))
}

fn answer(request: &Request, sides: [&str; 2]) -> Result<String, Refusal> {
    let (index, at) = (request.index(), &request.at);
    let bars = by_pattern(index, &sides)?;
    let comparison = index.compare(sides[0], sides[1], request.parsed("out_of")?.unwrap_or_default())?;
    let is_wanted = |change: &&Change| at.get("change").is_none_or(|wanted| wanted == direction(change));
    let mut changes = comparison.changes.iter().filter(is_wanted).collect();
    let pager = Pager::cut(&mut changes, ROWS, at, "page", "tasks");
    let attempts = Address::new("/attempts", "");
    let links = Links::served(&attempts.with_all("run", &sides.map(str::to_owned)).with("bars", "sides"));
    let answer = Answer {
        at: at.with("page", ""),
        index,
        comparison: &comparison,
        sides: sides.map(|side| attempts.with("run", side)),
        outcomes: Outcomes { runs: &bars, links: &links },
        changes,
        pager,
    };
    Ok(answer.to_string())
}

fn direction(change: &Change) -> &'static str {
    if change.change == Direction::Gained { "gained" } else { "lost" }
}

impl<'a> Answer<'a> {
    /// Each side's attempts at the task.
    fn attempts(&self, change: &Change) -> [Vec<&'a Entry>; 2] {
        let all = self.index.at_instance(&change.instance_id);
        self.comparison
            .sides
            .each_ref()
            .map(|side| all.iter().filter(|entry| side.runs().contains(&entry.run)).collect())
    }

    fn first_failure(&self, change: &Change) -> Option<&'a str> {
        self.index.entry(change.attempt_id.as_deref()?)?.first_failure.as_deref()
    }

    fn difference(&self) -> String {
        let summary = &self.comparison.summary;
        let interval = summary.difference_low.zip(summary.difference_high);
        let interval = interval.map(|(low, high)| format!(" (95%: {:+.1} to {:+.1})", low * 100.0, high * 100.0));
        format!("{:+.1} points{}", summary.difference * 100.0, interval.unwrap_or_default())
    }
}
