//! `/compare?before=A&after=B`: two runs or systems side by side.

use askama::Template;
use strum::VariantNames;
use testsift_analysis::browse::Entry;
use testsift_analysis::compare::{Change, Comparison, Direction, compare, judged};
use testsift_analysis::systems::OutOf;

use crate::parts::{Mark, Pager, run_names, task_link};
use crate::reply::{Refusal, Reply};
use crate::report::{Address, Breakdown, Links, Outcomes, clip, counted, counted_twice, grouped, name, percent, words};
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
    comparison: &'a Comparison,
    /// The list of each side's attempts that count.
    sides: [Address; 2],
    /// Each side's first attempts at the tasks of `changes`, and the unresolved attempts that those name.
    attempts: [Vec<Entry>; 2],
    unresolved: Vec<Entry>,
    counted_twice: Option<String>,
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

fn answer(request: &Request, [before, after]: [&str; 2]) -> Result<String, Refusal> {
    let index = request.index();
    let out_of = request.parsed("out_of")?.unwrap_or_default();
    let comparison = compare(index.session(), before, after, &[], out_of)?;
    let is_wanted = |change: &&Change| request.at.get("change").is_none_or(|wanted| wanted == direction(change));
    let mut changes = comparison.changes.iter().filter(is_wanted).collect();
    let pager = Pager::cut(&mut changes, ROWS, &request.at, "page", "tasks");
    let instances = changes.iter().map(|change| &*change.instance_id);
    let attempts = |side| index.choose([("run", side)])?.at_instances(instances.clone(), MARKS + 1);
    let shared = request.at.only(&["out_of"]).at("/attempts").and("shared_by", before).and("shared_by", after);
    let answer = Answer {
        at: request.at.with("page", ""),
        comparison: &comparison,
        sides: [before, after].map(|side| shared.with("run", side)),
        attempts: [attempts(before)?, attempts(after)?],
        unresolved: index.choose([])?.with_ids(changes.iter().filter_map(|change| change.attempt_id.as_deref()))?,
        counted_twice: counted_twice(comparison.evaluated_twice.iter()),
        outcomes: Outcomes {
            runs: &Breakdown::of_sides(index, [before, after], out_of)?,
            drawn: 2,
            links: &Links::served(&shared.and("run", before).and("run", after)),
        },
        changes,
        pager,
    };
    Ok(answer.to_string())
}

fn direction(change: &Change) -> &'static str {
    if change.change == Direction::Gained { "gained" } else { "lost" }
}

impl Answer<'_> {
    /// Each side's first attempts at the task.
    fn attempts_at(&self, change: &Change) -> [Vec<&Entry>; 2] {
        let is_at_task = |entry: &&Entry| entry.instance_id.as_ref() == Some(&change.instance_id);
        self.attempts.each_ref().map(|side| side.iter().filter(is_at_task).collect())
    }

    fn first_failure(&self, change: &Change) -> Option<&str> {
        let id = change.attempt_id.as_ref()?;
        self.unresolved.iter().find(|entry| entry.attempt_id == *id)?.first_failure.as_deref()
    }

    fn difference(&self) -> String {
        let summary = &self.comparison.summary;
        let interval = summary.difference_low.zip(summary.difference_high);
        let interval = interval.map(|(low, high)| format!(" (95%: {:+.1} to {:+.1})", low * 100.0, high * 100.0));
        format!("{:+.1} points{}", summary.difference * 100.0, interval.unwrap_or_default())
    }
}
