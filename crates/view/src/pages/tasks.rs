//! `/tasks`: the chosen attempts, task by task.

use crate::report::{Address, counted, grouped, name};
use askama::Template;
use testsift_analysis::browse::TaskCount;

use crate::parts::{FilterForm, Heading, Mark, Pager, task_link};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const ROWS: usize = 100;
const MARKS: usize = 30;
const COLUMNS: [(&str, &str); 3] =
    [("Instance", "instance"), ("Candidates resolved", "rate"), ("Attempts", "attempts")];

#[derive(strum::EnumString)]
#[strum(serialize_all = "snake_case")]
enum Order {
    Instance,
    Rate,
    Attempts,
}

#[derive(Template)]
#[template(path = "tasks.html")]
struct Tasks<'a> {
    scope: Address,
    form: FilterForm<'a>,
    headings: Vec<Heading>,
    tasks: Vec<TaskCount<'a>>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let entries = request.chosen()?;
    let mut tasks = TaskCount::of(&entries);
    if let Some((order, is_reversed)) = request.order()? {
        let rate = |task: &TaskCount<'_>| task.resolved as f64 / task.candidates.max(1) as f64;
        match order {
            Order::Instance => {}
            Order::Rate => tasks.sort_by(|a, b| rate(a).total_cmp(&rate(b)).then(b.candidates.cmp(&a.candidates))),
            Order::Attempts => tasks.sort_by_key(|task| task.attempts.len()),
        }
        if is_reversed {
            tasks.reverse();
        }
    }
    let pager = Pager::cut(&mut tasks, ROWS, &request.at, "page", "tasks");
    let (form, headings) = (FilterForm::of_attempts(request), Heading::all(&request.at, &COLUMNS));
    Ok(Reply::page("Tasks", &Tasks { scope: request.scope(), form, headings, tasks, pager }))
}
