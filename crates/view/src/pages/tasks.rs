//! `/tasks`: the chosen attempts, task by task.

use crate::report::{Address, counted, grouped, name};
use askama::Template;
use testsift_analysis::browse::{Entry, TaskCount};

use crate::parts::{FilterForm, Heading, Mark, Pager, task_link};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const ROWS: usize = 100;
const MARKS: usize = 30;
const COLUMNS: [(&str, &str); 3] =
    [("Instance", "instance"), ("Candidates resolved", "rate"), ("Attempts", "attempts")];

#[derive(Template)]
#[template(path = "tasks.html")]
struct Tasks<'a> {
    scope: Address,
    form: FilterForm<'a>,
    headings: Vec<Heading>,
    tasks: Vec<TaskCount>,
    /// The first attempts at each of them.
    attempts: Vec<Entry>,
    pager: Pager,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let chosen = request.chosen()?;
    let pager = Pager::new(chosen.totals()?.instances, ROWS, &request.at, "page", "tasks");
    let tasks = chosen.tasks(request.sort(), &pager.rows)?;
    let page = Tasks {
        scope: request.scope(),
        form: FilterForm::of_attempts(request),
        headings: Heading::all(&request.at, &COLUMNS),
        attempts: chosen.at_instances(tasks.iter().map(|task| &*task.instance_id), MARKS)?,
        tasks,
        pager,
    };
    Ok(Reply::page("Tasks", &page))
}

impl Tasks<'_> {
    /// The phases besides the candidates' that get a column.
    fn phases(&self) -> Vec<&'static str> {
        ["baseline", "gold"].into_iter().filter(|phase| self.attempts.iter().any(|it| it.phase == *phase)).collect()
    }

    fn marks(&self, task: &TaskCount, phase: &str) -> Vec<Mark<'_>> {
        let is_there = |entry: &&Entry| entry.instance_id.as_ref() == Some(&task.instance_id) && entry.phase == phase;
        self.attempts.iter().filter(is_there).map(Mark::of).collect()
    }
}
