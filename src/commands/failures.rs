//! `testsift failures`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::json;
use testsift_query::{Param, Session};
use testsift_report::Cluster;

use super::runs::short_id;
use crate::args::{FormatArg, Selection, StoreArg};
use crate::exit::Exit;
use crate::output::{Format, count, heading, note, print_rows, say, terminal_width, thousands};

const EXAMPLES: &str = "\
Examples:
  testsift failures
  testsift failures --run my-run --limit 20
  testsift failures --by repo --phase candidate
  testsift failures --by model --format csv";

const BLAMES: [&str; 4] = ["patch", "environment", "dataset", "unknown"];

/// From this width on, a cluster's category has a column.
const WIDE: usize = 110;

/// Show why attempts fail: causes, categories and clusters of like failures
///
/// Every figure counts attempts, not tests, because one broken import can fail a thousand tests.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Count each run, model or repository on its own
    #[arg(long, value_enum)]
    by: Option<By>,
    /// How many clusters to show [default: 10, or 3 with --by]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    /// Only the attempts of this phase
    #[arg(long, value_parser = ["baseline", "gold", "candidate"])]
    phase: Option<String>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum By {
    Run,
    Model,
    Repo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Cause,
    Category,
    Cluster,
}

/// The attempts that share a cause, a category or a signature.
#[derive(Debug, Deserialize, Serialize)]
struct Count {
    group: Option<String>,
    kind: Kind,
    name: String,
    category: Option<String>,
    attempts: u64,
    instances: u64,
    patch: Option<u64>,
    environment: Option<u64>,
    dataset: Option<u64>,
    unknown: Option<u64>,
    example: String,
}

/// Which attempts to count, and in which groups.
struct Scope<'a> {
    by: Option<By>,
    selection: &'a Selection,
    phase: Option<&'a str>,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let session = args.store.session()?;
    args.selection.check(&session)?;
    let scope = Scope { by: args.by, selection: &args.selection, phase: args.phase.as_deref() };
    // Planning takes as long as running, and only one core can do it.
    let (causes, failures) = std::thread::scope(|threads| {
        let causes = threads.spawn(|| scope.causes(&session));
        let failures = scope.categories_and_clusters(&session);
        (causes.join().unwrap_or_else(|_| Err(anyhow!("the query of the causes failed"))), failures)
    });

    let mut groups = BTreeMap::<_, Vec<Count>>::new();
    for count in causes?.into_iter().chain(failures?) {
        groups.entry(count.group.clone()).or_default().push(count);
    }
    let limit = args.limit.unwrap_or(if args.by.is_some() { 3 } else { 10 });
    for counts in groups.values_mut() {
        rank(counts);
        counts.truncate(counts.partition_point(|count| count.kind < Kind::Cluster).saturating_add(limit));
    }

    if args.format.format != Format::Table {
        let columns =
            [&["group", "kind", "name", "category", "attempts", "instances"][..], &BLAMES, &["example"]].concat();
        print_rows(args.format.format, &columns[usize::from(args.by.is_none())..], groups.values().flatten())?;
    } else if let Some(first) = groups.values().flatten().next() {
        for (group, counts) in &groups {
            print_group(args.by.map(|_| group.as_deref().unwrap_or("(none)")), counts)?;
        }
        note(format!("To see an example:\n  testsift explain {}", short_id(&first.example)));
    } else {
        note("No failed attempt to show.");
    }
    Ok(Exit::Done)
}

/// The clusters of the selected attempts, commonest first.
pub(super) fn clusters(session: &Session, selection: &Selection) -> Result<Vec<Cluster>> {
    let mut counts = Scope { by: None, selection, phase: None }.categories_and_clusters(session)?;
    counts.retain(|count| count.kind == Kind::Cluster);
    rank(&mut counts);
    let cluster = |count: Count| {
        let mut cluster = Cluster::default();
        (cluster.signature, cluster.category) = (count.name, count.category.unwrap_or_default());
        (cluster.attempts, cluster.instances, cluster.example) = (count.attempts, count.instances, count.example);
        cluster
    };
    Ok(counts.into_iter().map(cluster).collect())
}

fn rank(counts: &mut [Count]) {
    counts.sort_by_cached_key(|count| (count.kind, Reverse((count.attempts, count.instances)), count.name.clone()));
}

impl Scope<'_> {
    fn causes(&self, session: &Session) -> Result<Vec<Count>> {
        let blames = BLAMES.map(|blame| format!("count(*) FILTER (WHERE blame = '{blame}') AS {blame}")).join(", ");
        let sql = format!(
            r#"SELECT "group", 'cause' AS kind, cause AS name, count(*) AS attempts, {blames},
                count(DISTINCT instance_id) AS instances, min(attempt_id) AS example
            FROM ({}) WHERE NOT resolved GROUP BY "group", cause"#,
            self.rows_of("verdicts", "resolved, cause, blame"),
        );
        Ok(session.rows(&sql, &self.params())?)
    }

    fn categories_and_clusters(&self, session: &Session) -> Result<Vec<Count>> {
        let sql = format!(
            r#"SELECT "group", category,
                CASE WHEN grouping(signature) = 0 THEN 'cluster' ELSE 'category' END AS kind,
                coalesce(signature, category) AS name,
                count(DISTINCT attempt_id) AS attempts, count(DISTINCT instance_id) AS instances,
                min(attempt_id) AS example
            FROM ({}) GROUP BY GROUPING SETS (("group", category), ("group", category, signature))
            HAVING signature IS NOT NULL OR grouping(signature) = 1"#,
            self.rows_of("deciding_failures", "category, signature"),
        );
        Ok(session.rows(&sql, &self.params())?)
    }

    /// The rows of `view` that are in scope, each with its group.
    fn rows_of(&self, view: &str, columns: &str) -> String {
        let (group, join) = match self.by {
            None => ("CAST(NULL AS TEXT)", ""),
            Some(By::Run) => ("run", ""),
            Some(By::Model) => ("model", ""),
            // An id is `owner__name-number`, which serves where there is no dataset.
            Some(By::Repo) => (
                "coalesce(repo, replace(regexp_replace(instance_id, '-[0-9]+$', ''), '__', '/'))",
                "LEFT JOIN (SELECT instance_id AS task, repo FROM stored.tasks) ON task = instance_id",
            ),
        };
        let phase = if self.phase.is_some() { "AND phase = $phase" } else { "" };
        let selected = Selection::SQL;
        format!(
            r#"SELECT {group} AS "group", attempt_id, instance_id, {columns} FROM {view} {join} WHERE {selected} {phase}"#
        )
    }

    fn params(&self) -> Vec<(&'static str, Param)> {
        self.selection.params().into_iter().chain(self.phase.map(|phase| ("phase", phase.into()))).collect()
    }
}

fn print_group(group: Option<&str>, counts: &[Count]) -> Result<()> {
    let of = |kind| counts.iter().filter(|count| count.kind == kind).collect::<Vec<_>>();
    let (causes, categories, clusters) = (of(Kind::Cause), of(Kind::Category), of(Kind::Cluster));
    let unresolved = match causes.iter().map(|cause| cause.attempts).sum() {
        0 => "Attempts without a verdict".to_owned(),
        attempts => count(attempts, "unresolved attempt"),
    };
    heading(group.map_or(unresolved.clone(), |group| format!("{group}: {unresolved}")))?;
    if !causes.is_empty() {
        print_causes(&causes)?;
    }
    if !categories.is_empty() {
        let counts: Vec<_> = categories.iter().map(|it| format!("{}={}", it.name, it.attempts)).collect();
        say(format!("\nAttempts by category of failure: {}", counts.join(", ")))?;
    }
    if !clusters.is_empty() {
        let mut columns = vec!["attempts", "instances", "example", "category", "signature"];
        columns.retain(|column| *column != "category" || terminal_width().is_none_or(|width| width >= WIDE));
        let rows = clusters.iter().map(|cluster| {
            json!({
                "attempts": cluster.attempts, "instances": cluster.instances, "example": short_id(&cluster.example),
                "category": cluster.category, "signature": cluster.name,
            })
        });
        say("")?;
        print_rows(Format::Table, &columns, rows)?;
    }
    Ok(say("")?)
}

fn print_causes(causes: &[&Count]) -> Result<()> {
    let rows = causes.iter().map(|cause| {
        let mut blames: Vec<_> =
            [cause.patch, cause.environment, cause.dataset, cause.unknown].into_iter().zip(BLAMES).collect();
        blames.retain(|(attempts, _)| *attempts > Some(0));
        blames.sort_by_key(|(attempts, _)| Reverse(*attempts));
        let blame = |(attempts, blame): &(Option<u64>, &str)| match blames.len() {
            1 => (*blame).to_owned(),
            _ => format!("{blame} {}", thousands(attempts.unwrap_or(0))),
        };
        json!({
            "attempts": cause.attempts, "cause": cause.name, "example": short_id(&cause.example),
            "blame": blames.iter().map(blame).collect::<Vec<_>>().join(", "),
        })
    });
    print_rows(Format::Table, &["attempts", "cause", "example", "blame"], rows)
}
