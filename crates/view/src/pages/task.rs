//! `/task?instance=ID`: each test against each attempt.

use std::collections::HashSet;

use crate::report::{Address, FlakyTests, clip, counted, name, run_of, verbatim, words};
use askama::Template;
use testsift_analysis::audit::Harm;
use testsift_analysis::browse::{Cell, Entry, Event, FindingKind, Flake, Matrix, TestRow};
use testsift_analysis::flaky::flaky;

use crate::parts::{FilterForm, Mark, Pager, line_link, status_mark};
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const COLUMNS: usize = 50;
const ROWS: usize = 200;
const FLAKY: usize = 10;
/// How many rows above the tests show what differs between the runs.
const CIRCUMSTANCES: usize = 8;

#[derive(Template)]
#[template(path = "task.html")]
struct Task<'a> {
    at: &'a Address,
    instance: &'a str,
    statement: Option<String>,
    form: FilterForm<'a>,
    /// Each with whether it is the first of its patch.
    attempts: Vec<(&'a Entry, bool)>,
    columns: Pager,
    matrix: Matrix,
    rows: Pager,
    /// How many tests are not shown because nothing happened to them.
    steady: usize,
    flaky: FlakyTests<'a>,
    more_flaky: usize,
    /// Those of the task itself and those of high harm, and the list of them.
    findings: Vec<FindingKind>,
    audit: Address,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let index = request.index();
    let at = &request.at;
    let instance = at.get("instance").unwrap_or_default();
    let all = index.choose([("instance", instance)])?;
    let text = index.task_text(instance)?;
    if text.is_none() && all.count()? == 0 {
        return Err(Refusal::not_found(format!("The store has no instance “{instance}”.")));
    }
    // Here the words are looked for in the tests.
    let chosen = index.choose(at.with("q", "").pairs())?;
    let columns = Pager::new(chosen.count()?, COLUMNS, at, "attempts", "attempts");
    let attempts = chosen.by_patch(&columns.rows)?;

    let search = request.search()?;
    let mut matrix = index.matrix(&attempts)?;
    matrix.tests.retain(|row| search.matches(&[&row.test_id]) && at.get("test").is_none_or(|id| *id == *row.test_id));
    let mut flakes = Flake::group(flaky(index.session(), all.selection())?.tests);
    // The reruns that show a flip may be on another page of attempts.
    let known: HashSet<_> = flakes.iter().flat_map(Flake::test_ids).collect();
    matrix.tests.iter_mut().filter(|row| known.contains(&*row.test_id)).for_each(|row| row.event = Event::Flips);
    matrix.tests.sort_by_key(|row| row.event);
    let found = matrix.tests.len();
    if at.get("tests") != Some("all") && at.get("test").is_none() && search.is_empty() {
        matrix.tests.retain(|row| row.event != Event::None);
    }
    let steady = found - matrix.tests.len();
    let rows = Pager::cut(&mut matrix.tests, ROWS, at, "page", "tests");

    let more_flaky = flakes.drain(flakes.len().min(FLAKY)..).count();
    index.add_tries(&mut flakes)?;
    let audit = Address::new("/audit", "").with("instance", instance);
    let mut findings = index.findings(audit.pairs())?.kinds(1)?;
    findings
        .retain(|kind| kind.harm() == Harm::High || kind.examples.iter().all(|finding| finding.attempt_id.is_none()));
    let starts_patch = |place: usize| place > 0 && !attempts[place].has_the_patch_of(&attempts[place - 1]);
    let task = Task {
        at,
        instance,
        statement: text.and_then(|text| text.problem_statement),
        form: FilterForm::of(request, "Test"),
        attempts: attempts.iter().enumerate().map(|(place, entry)| (entry, starts_patch(place))).collect(),
        columns,
        matrix,
        rows,
        steady,
        flaky: FlakyTests { flakes: &flakes, links: &request.links() },
        more_flaky,
        findings,
        audit,
    };
    Ok(Reply::page(instance, &task))
}

/// A test in an attempt, as a small square that opens the log there.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<a class="{{ class }}" href="{{ link }}" title="{{ label }}" aria-label="{{ label }}">{{ sign }}</a>"#
)]
struct TestMark {
    class: &'static str,
    sign: char,
    link: String,
    label: String,
}

impl Task<'_> {
    /// Another page, for this instance alone.
    fn about(&self, path: &str) -> Address {
        Address::new(path, "").with("instance", self.instance)
    }

    /// Each cell with whether its attempt is the first of its patch.
    fn marks(&self, row: &TestRow) -> Vec<(Option<TestMark>, bool)> {
        let mark = |entry: &Entry, cell: &Cell| {
            let (class, sign) = status_mark(&cell.status);
            let retried =
                if cell.retries > 0 { format!(" on try {}", u64::from(cell.retries) + 1) } else { String::new() };
            let place = cell.place.map(|place| format!(", as test {place} of the run")).unwrap_or_default();
            let label = format!("{}: {}{retried}{place}", run_of(entry), cell.status);
            TestMark {
                class,
                sign: if cell.retries > 0 { '↻' } else { sign },
                link: line_link(&entry.attempt_id, cell.line),
                label,
            }
        };
        let cells = self.attempts.iter().zip(&row.cells);
        cells.map(|(&(entry, starts), cell)| (cell.as_ref().map(|cell| mark(entry, cell)), starts)).collect()
    }

    /// The rows for what differs between the runs: the order of the tests, and the packages. Like values share a letter.
    fn circumstances(&self) -> Vec<Circumstance> {
        let orders = self.matrix.orders.iter().map(|order| order.map(|number| format!("order {}", number + 1)));
        let mut rows = vec![Circumstance::new("Order of the tests", &orders.collect::<Vec<_>>())];
        rows.extend(self.matrix.packages.iter().map(|(package, versions)| Circumstance::new(package, versions)));
        rows.retain(|row| row.values.len() > 1);
        rows
    }
}

struct Circumstance {
    title: String,
    values: Vec<String>,
    /// For each attempt, its value's letter and the value.
    cells: Vec<Option<(String, String)>>,
}

impl Circumstance {
    fn new(title: &str, cells: &[Option<String>]) -> Self {
        let mut values = Vec::new();
        let mut cell = |value: &String| {
            let place = values.iter().position(|known| known == value).unwrap_or_else(|| {
                values.push(value.clone());
                values.len() - 1
            });
            (letter(place), value.clone())
        };
        let cells = cells.iter().map(|value| value.as_ref().map(&mut cell)).collect();
        Self { title: title.to_owned(), values, cells }
    }

    fn key(&self) -> String {
        let values = self.values.iter().enumerate().filter(|(_, value)| !value.starts_with("order "));
        let key = Vec::from_iter(values.map(|(place, value)| format!("{} is {value}", letter(place)))).join(", ");
        if key.is_empty() { format!("{} different ones", self.values.len()) } else { key }
    }
}

fn letter(place: usize) -> String {
    ('A'..='Z').chain('a'..='z').nth(place).unwrap_or('…').to_string()
}
