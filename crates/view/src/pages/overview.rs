//! `/`: the scores, the charts and the commonest failures.

use crate::report::{
    Address, Breakdown, Clusters, Links, MAX_CLUSTERS, Outcomes, Scores, Totals, clip, counted, run_label,
};
use askama::Template;
use testsift_analysis::browse::{Entry, Facet, Flake, Index, Show, TaskCount};

use crate::parts::run_names;
use crate::reply::{Refusal, Reply};
use crate::request::Request;
use crate::shown;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    scope: &'a Address,
    terms: Vec<String>,
    run_names: Vec<String>,
    totals: Totals,
    scores: Scores<'a>,
    outcomes: Outcomes<'a>,
    clusters: Clusters<'a>,
    more_clusters: usize,
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let (index, scope) = (request.index(), request.at.only(&["run"]));
    let (patterns, links) = (scope.all("run"), Links::served(&scope));
    let entries = index.of_runs(&patterns)?;
    let (runs, caveats) = shown::scores(index, &patterns)?;
    let all_clusters = index.clusters(&entries);
    let clusters: Vec<_> = all_clusters.iter().take(MAX_CLUSTERS).map(shown::cluster).collect();

    let total = |label, show: Show| {
        let link = scope.at("/attempts").with("show", <&str>::from(show));
        (label, entries.iter().filter(|entry| show.holds(entry)).count(), link.to_string())
    };
    // The page of flaky tests says why, if they could not be found.
    let flaky = index
        .flakes_at(&patterns)
        .ok()
        .map(|flakes| ("Flaky tests", Flake::count(flakes), scope.at("/flaky").to_string()));
    let mut totals = vec![
        ("Attempts", entries.len(), scope.at("/attempts").to_string()),
        ("Instances", TaskCount::of(&entries).len(), scope.at("/tasks").to_string()),
        total("Resolved", Show::Resolved),
        total("Not the patch’s fault", Show::NotThePatch),
    ];
    totals.extend(flaky.into_iter().chain([total("Verdicts that differ", Show::Differs)]));
    let overview = Overview {
        scope: &scope,
        terms: shown::terms(index),
        run_names: run_names(request),
        totals: Totals { totals },
        scores: Scores { runs: &runs, caveats: &caveats, links: &links },
        outcomes: Outcomes { runs: &by_run(index, &entries), links: &links },
        clusters: Clusters { clusters: &clusters, links: &links },
        more_clusters: all_clusters.len() - clusters.len(),
    };
    Ok(Reply::page("Scores", &overview))
}

/// One bar for each run.
pub(super) fn by_run<'a>(index: &Index, entries: &[&'a Entry]) -> Vec<Breakdown<'a>> {
    let mut runs = vec![Vec::new(); index.scores().len()];
    entries.iter().for_each(|&entry| runs[entry.run_place].push(entry));
    let runs = index.scores().iter().map(|score| &score.name).zip(runs).filter(|(_, own)| !own.is_empty());
    runs.map(|(name, own)| breakdown(run_label(&name.run, name.model.as_deref()), name.full(), &own)).collect()
}

/// One bar for each name or glob.
pub(super) fn by_pattern<'a>(index: &'a Index, patterns: &[&str]) -> Result<Vec<Breakdown<'a>>, Refusal> {
    patterns
        .iter()
        .map(|&pattern| Ok(breakdown(pattern.to_owned(), pattern.to_owned(), &index.of_runs(&[pattern])?)))
        .collect()
}

fn breakdown<'a>(label: String, run: String, entries: &[&'a Entry]) -> Breakdown<'a> {
    let counts = [Facet::Outcome, Facet::Cause, Facet::Diagnosis].map(|facet| facet.count(entries));
    Breakdown { label, runs: vec![run], counts }
}
