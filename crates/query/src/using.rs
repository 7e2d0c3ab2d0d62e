//! Lets a `WHERE` name a column of `USING` without its table, as standard SQL does and DataFusion does not.
//!
//! ```sql
//! SELECT count(*) FROM verdicts JOIN tasks USING (instance_id) WHERE instance_id LIKE 'django%'
//! ```

use std::collections::HashMap;
use std::ops::ControlFlow;

use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, Ident, JoinConstraint, JoinOperator, Query, Select, TableFactor, TableWithJoins, VisitMut, VisitorMut,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

use crate::views;

/// Writes out what each such column stands for. One whose table cannot be told is left for the planner to refuse.
pub(crate) fn qualify(statement: &mut Statement) {
    match statement {
        Statement::Statement(statement) => _ = statement.visit(&mut EachSelect),
        Statement::Explain(explain) => qualify(&mut explain.statement),
        _ => {}
    }
}

struct EachSelect;

impl VisitorMut for EachSelect {
    type Break = ();

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        let meanings: HashMap<_, _> = select.from.iter().flat_map(joined_columns).collect();
        if meanings.is_empty() {
            return ControlFlow::Continue(());
        }
        select.selection.visit(&mut Condition { meanings, subqueries: 0 })
    }
}

/// A `WHERE`. A name in one of its subqueries belongs to that.
struct Condition {
    meanings: HashMap<String, String>,
    subqueries: usize,
}

impl VisitorMut for Condition {
    type Break = ();

    fn pre_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.subqueries += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.subqueries -= 1;
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expression: &mut Expr) -> ControlFlow<()> {
        if let (Expr::Identifier(name), 0) = (&*expression, self.subqueries)
            && let Some(sql) = self.meanings.get(&normal(name))
            && let Ok(meaning) = Parser::new(&GenericDialect).try_with_sql(sql).and_then(|mut sql| sql.parse_expr())
        {
            *expression = meaning;
        }
        ControlFlow::Continue(())
    }
}

/// Each column that a chain of joins names in `USING`, with the SQL for its value on the side that is never padded.
fn joined_columns(from: &TableWithJoins) -> HashMap<String, String> {
    use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
    let (mut meanings, mut left) = (HashMap::new(), vec![&from.relation]);
    for join in &from.joins {
        let operator = &join.join_operator;
        if let Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on) = operator
            && let JoinConstraint::Using(columns) = on
        {
            for column in columns.iter().filter_map(|name| name.0.last()?.as_ident()) {
                let of = |table| Some(format!("{}.{column}", called(table)?));
                let on_the_left = meanings.remove(&normal(column)).or_else(|| of(owner(&left, column)?));
                let meaning = match operator {
                    Left(_) | LeftOuter(_) => on_the_left,
                    FullOuter(_) => on_the_left.zip(of(&join.relation)).map(|(a, b)| format!("coalesce({a}, {b})")),
                    _ => of(&join.relation).or(on_the_left.filter(|_| matches!(operator, Join(_) | Inner(_)))),
                };
                meanings.extend(meaning.map(|meaning| (normal(column), meaning)));
            }
        }
        left.push(&join.relation);
    }
    meanings
}

/// The first of the tables on the left of a join that may have a column.
fn owner<'a>(tables: &[&'a TableFactor], column: &Ident) -> Option<&'a TableFactor> {
    let lacks_it = |table: &TableFactor| {
        let TableFactor::Table { name, .. } = table else { return false };
        let view = views::tables().find(|view| name.to_string().eq_ignore_ascii_case(view.name()));
        // A dataset adds columns of its own to `tasks`.
        view.is_some_and(|view| view.name() != "tasks" && view.columns().iter().all(|own| own.name != normal(column)))
    };
    tables.iter().copied().find(|table| tables.len() == 1 || !lacks_it(table))
}

/// What a query calls a table.
fn called(table: &TableFactor) -> Option<String> {
    match table {
        TableFactor::Table { alias: Some(alias), .. } | TableFactor::Derived { alias: Some(alias), .. } => {
            Some(alias.name.to_string())
        }
        TableFactor::Table { name, .. } => Some(name.to_string()),
        _ => None,
    }
}

fn normal(name: &Ident) -> String {
    if name.quote_style.is_some() { name.value.clone() } else { name.value.to_lowercase() }
}
