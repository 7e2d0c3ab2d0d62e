//! Why a query has no answer, in terms of what its author can do about it.

use std::error::Error;

use arrow::error::ArrowError;
use datafusion::common::{Column, SchemaError, TableReference};
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;
use testsift_store::StoreError;

use crate::session::Engine;
use crate::{damage, views};

/// The engine lists every signature of a function after a mistake; the first lines say enough.
const MESSAGE_LINES: usize = 3;

/// Why a query could not be answered.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// The store could not be opened, or one of its files is damaged or gone.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The query is wrong.
    #[error("{0}")]
    Mistake(String),
    /// The statement would change something.
    #[error("only queries can be run: the tables cannot be changed from SQL, and SQL writes no files")]
    ReadOnly,
    /// A step that cannot spill to disk, such as the small side of a join, passed the memory limit.
    #[error("the query needs more than its {} MiB of memory; filter before joining, or raise TESTSIFT_MEMORY_LIMIT", limit >> 20)]
    OutOfMemory {
        /// The limit in bytes.
        limit: usize,
    },
    /// The caller asked for the query to stop.
    #[error("the query was interrupted")]
    Interrupted,
    /// The engine or the machine failed, through no fault of the query.
    #[error("the query could not be run")]
    Engine(#[source] Box<dyn Error + Send + Sync>),
}

impl QueryError {
    pub(crate) fn engine(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Engine(error.into())
    }

    pub(crate) fn from_datafusion(error: &DataFusionError, engine: &Engine) -> Self {
        use DataFusionError::{Execution, NotImplemented, Plan, ResourcesExhausted, SQL};
        let root = error.find_root();
        match root {
            DataFusionError::SchemaError(error, _) => match &**error {
                SchemaError::FieldNotFound { field, valid_fields } => Self::unknown_column(field, valid_fields),
                SchemaError::AmbiguousReference { field } => Self::Mistake(format!(
                    "more than one table of the query has a column `{0}`; write `table.{0}`",
                    field.name
                )),
                other => Self::mistake(&other.to_string()),
            },
            SQL(error, _) => match &**error {
                ParserError::ParserError(text) | ParserError::TokenizerError(text) => {
                    Self::mistake(&format!("cannot read the query: {text}"))
                }
                ParserError::RecursionLimitExceeded => Self::mistake("the query is nested too deeply"),
            },
            Plan(text) | Execution(text) => Self::mistake(text),
            NotImplemented(text) => Self::unsupported(text),
            DataFusionError::ArrowError(error, _) if is_about_values(error) => Self::mistake(&error.to_string()),
            ResourcesExhausted(text) if !text.contains("disk") => Self::OutOfMemory { limit: engine.memory_limit },
            _ => {
                let text = root.to_string();
                damage::find(engine, &text).unwrap_or_else(|| Self::engine(text))
            }
        }
    }

    fn mistake(text: &str) -> Self {
        let lines = text.lines().take_while(|line| !line.contains("Candidate functions"));
        Self::Mistake(lines.take(MESSAGE_LINES).collect::<Vec<_>>().join(" "))
    }

    /// The engine follows some of these with its syntax tree: `Unsupported ast node Pivot { table: Table { name: …`.
    fn unsupported(text: &str) -> Self {
        let is_tree = text.contains("Unsupported ast node") || text.contains(" { ");
        let before = text.split(['{', '(', '[']).next().unwrap_or(text);
        let Some(node) = before.split_whitespace().next_back().filter(|_| is_tree) else { return Self::mistake(text) };
        let mut construct = String::new();
        for c in node.chars() {
            construct.extend((c.is_uppercase() && !construct.is_empty()).then_some(' '));
            construct.push(c.to_ascii_uppercase());
        }
        let way_out = match node {
            "Pivot" => {
                "write a column for each value, as in `count(*) FILTER (WHERE cause = 'timeout')`, or use --pivot"
            }
            "Unpivot" => "write a SELECT for each column, and join them with UNION ALL",
            _ => "write it another way, or take the tables to another engine with `testsift export`",
        };
        Self::Mistake(format!("this SQL has no {construct}; {way_out}"))
    }

    pub(crate) fn unknown_table(table: &TableReference) -> Self {
        let names: Vec<_> = views::tables().map(|table| table.name()).collect();
        let hint = match nearest(table.table(), names.iter().copied()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("the tables are {}", names.join(", ")),
        };
        Self::Mistake(format!("there is no table `{table}`; {hint}"))
    }

    fn unknown_column(column: &Column, in_scope: &[Column]) -> Self {
        let of_its_table = |other: &&Column| column.relation.is_none() || other.relation == column.relation;
        let mut names: Vec<_> = in_scope.iter().filter(of_its_table).map(|other| other.name.as_str()).collect();
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(*name));
        let has_it = |table: &views::Table| table.columns().iter().any(|other| other.name == column.name);
        let elsewhere: Vec<_> = views::tables().filter(has_it).map(|table| table.name()).collect();
        let hint = if let Some(other) = in_scope.iter().find(|other| other.name == column.name) {
            format!("did you mean `{}`?", other.flat_name())
        } else if !elsewhere.is_empty() {
            format!("it is in {}", elsewhere.join(", "))
        } else if let Some(name) = nearest(&column.name, names.iter().copied()) {
            format!("did you mean `{name}`?")
        } else if names.is_empty() {
            "text goes in 'single quotes'".to_owned()
        } else {
            format!("text goes in 'single quotes', and the columns are {}", names.join(", "))
        };
        Self::Mistake(format!("there is no column `{}` here; {hint}", column.flat_name()))
    }
}

fn is_about_values(error: &ArrowError) -> bool {
    use ArrowError::{ArithmeticOverflow, CastError, ComputeError, DivideByZero, InvalidArgumentError, ParseError};
    matches!(error, ArithmeticOverflow(_) | CastError(_) | ComputeError(_) | DivideByZero | ParseError(_))
        || matches!(error, InvalidArgumentError(text) if text.contains("operation"))
}

/// The one of `names` that `typed` was most likely meant to be, if any is close.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let part = if typed.len() >= 3 && name.contains(&typed) { 0.6 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&typed, &name).max(part)
    };
    let scored = names.into_iter().map(|name| (likeness(name), name)).filter(|(score, _)| *score >= 0.55);
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}
