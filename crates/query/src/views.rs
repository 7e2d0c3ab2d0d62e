//! The views: one file each in `views/`.
//!
//! A file opens with a comment that says what a row is. In a public view the comment goes on with one
//! `* column: meaning` item per column, in order, which `.schema` and `docs/tables.md` both show. A
//! bare `* column` has the meaning that an earlier table gave it.

macro_rules! views {
    ($($name:literal,)*) => {
        views!("" => $($name,)*)
    };
    ($folder:literal => $($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../views/", $folder, $name, ".sql")))),*]
    };
}

/// Listed, documented and exported, in this order. Their names and columns are for good.
const PUBLIC: &[(&str, &str)] = views![
    "attempts",
    "results",
    "failures",
    "tasks",
    "expected",
    "checks",
    "verdicts",
    "scores",
    "task_scores",
    "disagreements",
    "deciding_failures",
    "clusters",
    "transitions",
    "flakiness",
    "flaky_tests",
    "flaky_faults",
    "findings",
    "log_files",
    "frames",
    "patch_files",
    "gold_files",
    "packages",
    "task_texts",
    "patches",
    "commands",
    "agent_results",
    "conditions",
    "labels",
    "rewards",
];

/// Steps that other views and the commands share. They may change.
const INTERNAL: &[(&str, &str)] = views![
    "attempt_clusters",
    "baselines",
    "completed_attempts",
    "concerned_attempts",
    "concerns_by_slot",
    "dataset_tasks",
    "deciding_failures_by_slot",
    "deciding_rows",
    "failed_flaky",
    "flip_faults",
    "gold_excuses",
    "like_attempts",
    "listed_results",
    "never_failing",
    "paired_results",
    "rerun_attempts",
    "rerun_groups",
    "rerun_tests",
    "scored_attempts",
    "statement_faults",
    "volatile_names",
    "whole_signatures",
];

/// Internal too, and small: each is computed once in a session, since other views read it several times.
const STEPS: &[(&str, &str)] = views!["steps/" =>
    "unsteady_attempts",
    "flips",
    "flip_outcomes",
    "drift_packages",
    "drifts",
    "flip_settings",
    "held_runs",
    "held_reasons",
    "held_culprits",
    "setting_reasons",
    "order_trials",
    "order_movers",
    "order_culprits",
    "order_victims",
    "order_queue",
    "order_suspects",
    "flip_examples",
    "volatile_ids",
    "unlisted_breaks",
    "shared_errors",
    "unsteady_trials",
    "known_flaky",
    "flaky_attempts",
];

/// Pieces of SQL that several views and analyses use.
const RULES: &[(&str, &str)] = views!["rules/" =>
    "absent_before",
    "blame_reason",
    "clusters",
    "decided_by",
    "made_up",
    "no_version_differs",
    "order_search",
    "reach_before",
    "repeat_chance",
    "spending",
    "steady_status",
    "stopped_by_code",
    "transition",
];

/// A table or view that users can query.
#[derive(Debug, Clone, Copy)]
pub struct Table {
    name: &'static str,
    sql: &'static str,
}

/// A column of a [`Table`].
#[derive(Debug, Clone)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// What it holds, in Markdown.
    pub meaning: String,
}

/// The public tables, in the order of the manual.
pub fn tables() -> impl Iterator<Item = Table> {
    PUBLIC.iter().map(|&(name, sql)| Table { name, sql })
}

pub(crate) fn definition(name: &str) -> Option<String> {
    let (_, sql) = PUBLIC.iter().chain(INTERNAL).chain(STEPS).find(|view| view.0 == name)?;
    Some(with_rules(sql))
}

pub(crate) fn is_step(name: &str) -> bool {
    STEPS.iter().any(|step| step.0 == name)
}

/// The view that takes the place of this one while a store has rows of format 1.
pub(crate) fn for_format_1(name: &str) -> Option<String> {
    (name == "deciding_rows").then(|| include_str!("../views/format_1/deciding_rows.sql").into())
}

/// The view that takes the place of this one where scores go by the official verdict.
pub(crate) fn for_official_verdict(name: &str) -> Option<String> {
    let own = definition(name).filter(|_| name == "scored_attempts")?;
    Some(include_str!("../views/official/scored_attempts.sql").replace("{scored_attempts}", &own))
}

/// Fills in each `{rules/NAME.sql}`: a rule that a view and an analysis both apply, each to rows of its own choice.
pub fn with_rules(sql: &str) -> String {
    RULES.iter().fold(sql.to_owned(), |sql, (name, rule)| sql.replace(&format!("{{rules/{name}.sql}}"), rule))
}

impl Table {
    /// Its name in SQL.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What a row is, in one sentence.
    pub fn summary(&self) -> String {
        self.comment().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// What else there is to know, in Markdown. Often empty.
    pub fn notes(&self) -> String {
        let lines = self.comment().skip_while(|line| !line.is_empty()).take_while(|line| !line.starts_with("* "));
        lines.collect::<Vec<_>>().join(" ").trim().to_owned()
    }

    /// The columns that it has in every store.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = self.written_columns();
        for column in columns.iter_mut().filter(|column| column.meaning.is_empty()) {
            let mut all = tables().flat_map(|table| table.written_columns());
            if let Some(first) = all.find(|other| other.name == column.name) {
                *column = first;
            }
        }
        columns
    }

    fn written_columns(&self) -> Vec<Column> {
        let comment = self.comment().collect::<Vec<_>>().join("\n");
        let items = comment.split("\n* ").skip(1).map(|item| {
            let (name, meaning) = item.split_once(": ").unwrap_or((item, ""));
            Column { name: name.trim().to_owned(), meaning: meaning.trim().replace('\n', " ") }
        });
        items.collect()
    }

    fn comment(&self) -> impl Iterator<Item = &'static str> {
        self.sql.lines().map_while(|line| line.strip_prefix("--")).map(str::trim)
    }
}
