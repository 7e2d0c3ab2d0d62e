//! `/sql?q=QUERY`: the first rows of an answer; and `/sql.csv`, all of them.

use std::borrow::Cow;
use std::ops::ControlFlow;

use crate::report::{Address, clip, counted, grouped, without_formula};
use arrow::array::Array;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use askama::Template;
use testsift_query::{QueryError, Table};

use crate::parts::task_link;
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const ROWS: usize = 500;
/// A file is made whole before it is sent, since one that ends early would look complete.
const FILE_BYTES: usize = 256 << 20;
const EXAMPLE: &str = "SELECT diagnosis, count(*) AS attempts\nFROM verdicts\nWHERE NOT resolved\nGROUP BY diagnosis\nORDER BY attempts DESC";

#[derive(Template)]
#[template(path = "sql.html")]
struct Page<'a> {
    at: &'a Address,
    seconds: u64,
    tables: Vec<Table>,
    answer: Option<Result<Answer, String>>,
}

#[derive(Default)]
struct Answer {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    has_more: bool,
}

struct Cell {
    text: Option<String>,
    is_number: bool,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let answer = request.at.get("q").map(|sql| {
        let mut answer = Answer::default();
        let columns = run(request, sql, |row| {
            answer.has_more = answer.rows.len() == ROWS;
            answer.rows.extend((!answer.has_more).then_some(row));
            if answer.has_more { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        columns.map(|columns| Answer { columns, ..answer }).map_err(|refusal| refusal.why)
    });
    let tables = testsift_query::tables().collect();
    Ok(Reply::page("SQL", &Page { at: &request.at, seconds: request.time_limit.as_secs(), tables, answer }))
}

pub(crate) fn file(request: &Request) -> Result<Reply, Refusal> {
    let mut rows = csv::Writer::from_writer(Vec::new());
    let columns = run(request, request.at.get("q").unwrap_or_default(), |row| {
        let written = rows.write_record(row.iter().map(|cell| cell.for_csv().into_owned()));
        if written.is_ok() && rows.get_ref().len() <= FILE_BYTES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    let mut file = csv::Writer::from_writer(Vec::new());
    let header = file.write_record(columns.iter().map(|name| without_formula(name).into_owned()));
    match (header, file.into_inner(), rows.into_inner()) {
        (Ok(()), Ok(header), Ok(rows)) if rows.len() <= FILE_BYTES => {
            Ok(Reply::file("rows.csv", "text/csv; charset=utf-8", [header, rows].concat()))
        }
        _ => Err(Refusal::mistake(format!(
            "The rows take more than {} MiB. `testsift sql --format csv` writes any number.",
            FILE_BYTES >> 20
        ))),
    }
}

/// Hands over each row, within the time limit, and returns the names of the columns.
fn run(
    request: &Request,
    sql: &str,
    mut visit: impl FnMut(Vec<Cell>) -> ControlFlow<()>,
) -> Result<Vec<String>, Refusal> {
    let limit = request.time_limit;
    let options = FormatOptions::new();
    let refusal = |error| match error {
        QueryError::Interrupted => Refusal::mistake(format!(
            "The query was stopped after {}. `testsift sql` has no limit, and `view --time-limit` sets another.",
            counted(limit.as_secs(), "second")
        )),
        error => error.into(),
    };
    let batches = request.index().session().sql_within(sql, limit).map_err(refusal)?;
    let columns = batches.schema().fields().iter().map(|field| field.name().clone()).collect();
    for batch in batches {
        let batch = batch.map_err(refusal)?;
        let formatters = batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options));
        let formatters = formatters.collect::<Result<Vec<_>, _>>().map_err(Refusal::mistake)?;
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().zip(&formatters).map(|(column, formatter)| {
                let text = column.is_valid(row).then(|| formatter.value(row).try_to_string()).transpose();
                Ok(Cell { text: text.map_err(Refusal::mistake)?, is_number: column.data_type().is_numeric() })
            });
            if visit(cells.collect::<Result<_, Refusal>>()?).is_break() {
                return Ok(columns);
            }
        }
    }
    Ok(columns)
}

impl Cell {
    fn for_csv(&self) -> Cow<'_, str> {
        let text = self.text.as_deref().unwrap_or_default();
        if self.is_number { Cow::Borrowed(text) } else { without_formula(text) }
    }

    /// The attempt or the task that it names.
    fn link(&self, column: &str) -> Option<String> {
        let text = self.text.as_deref()?;
        match column {
            "attempt_id" if text.bytes().all(|byte| byte.is_ascii_hexdigit()) => Some(format!("/attempt/{text}")),
            "instance_id" => Some(task_link(text).to_string()),
            _ => None,
        }
    }
}
