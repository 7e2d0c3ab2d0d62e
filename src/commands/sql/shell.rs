//! The interactive shell.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use testsift_query::{Session, tables};

use super::schema;
use super::script::{self, Statement};
use crate::exit::Exit;
use crate::output::{self, Format, count, note, print_batches};

const HISTORY_FILE: &str = ".testsift_history";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn run(session: &Session, format: Format) -> Result<Exit> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(1000)?.auto_add_history(true);
    let mut editor = Editor::with_config(config.build())?;
    editor.set_helper(Some(Names));
    // The shell is still of use with no history, and with a Ctrl-C that ends it rather than the query.
    let history = std::env::home_dir().map(|home| home.join(HISTORY_FILE));
    let _ = history.as_ref().map(|file| editor.load_history(file));
    let _ = ctrlc::set_handler(|| {
        // Some joins run for minutes between the points at which they can stop.
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Exit::Interrupted as i32);
        }
        note("\nStopping the query. Another Ctrl-C leaves the shell.");
    });

    note("End a query with a semicolon. Try .tables, .schema TABLE or .help; Ctrl-D leaves.");
    loop {
        let text = match editor.readline("testsift> ") {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(Exit::Done),
            Err(error) => return Err(error.into()),
        };
        let _ = history.as_ref().map(|file| editor.append_history(file));
        for statement in script::statements(&text) {
            let answered = match statement {
                Statement::Dot(".quit" | ".exit") => return Ok(Exit::Done),
                Statement::Dot(command) => schema::answer(command, format),
                Statement::Sql(sql) => query(session, sql, format),
            };
            if let Err(error) = answered {
                output::error(&error);
                break;
            }
        }
    }
}

fn query(session: &Session, sql: &str, format: Format) -> Result<()> {
    INTERRUPTED.store(false, Ordering::Relaxed);
    let rows = print_batches(format, session.sql(sql)?.interrupt_when(|| INTERRUPTED.load(Ordering::Relaxed)))?;
    note(count(rows, "row"));
    Ok(())
}

/// Completes the names of tables, columns and commands, and waits for a query's semicolon.
struct Names;

/// Where the word that ends `before` starts, and the names that it could become in `line`.
fn completions(line: &str, before: &str) -> (usize, Vec<String>) {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let head = before.trim_end_matches(is_name);
    let word = before[head.len()..].to_lowercase();
    let previous = head.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    let names: BTreeSet<String> = if head.trim_start() == "." {
        ["tables", "schema", "help", "quit"].map(String::from).into()
    } else if ["from", "join", "describe", ".schema"].contains(&previous.as_str()) {
        tables().map(|table| table.name().to_owned()).collect()
    } else {
        let is_named = |name: &str| line.split(|c| !is_name(c)).any(|word| word.eq_ignore_ascii_case(name));
        let any_named = tables().any(|table| is_named(table.name()));
        let in_scope = tables().filter(|table| !any_named || is_named(table.name()));
        in_scope.flat_map(|table| table.columns()).map(|column| column.name).collect()
    };
    (head.len(), names.into_iter().filter(|name| name.starts_with(&word)).collect())
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(completions(line, line.get(..position).unwrap_or(line)))
    }
}

impl Validator for Names {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        Ok(if script::is_complete(context.input()) {
            ValidationResult::Valid(None)
        } else {
            ValidationResult::Incomplete
        })
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl Helper for Names {}

#[cfg(test)]
mod tests {
    use super::completions;

    #[test]
    fn tables_follow_from_and_commands_a_dot() {
        assert_eq!(completions("SELECT * FROM ver", "SELECT * FROM ver"), (14, vec!["verdicts".to_owned()]));
        assert_eq!(completions(".sch", ".sch"), (1, vec!["schema".to_owned()]));
    }

    #[test]
    fn columns_come_from_the_tables_that_the_query_names() {
        assert_eq!(completions("SELECT r.te FROM results r", "SELECT r.te"), (9, vec!["test_id".to_owned()]));
    }
}
