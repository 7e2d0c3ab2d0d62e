//! Terminal-Bench 1. Its second version runs on Harbor.
//!
//! ```text
//! <run>/{run_metadata.json,results.json,run.log}
//! <run>/<task>/<task>.<k>-of-<n>.<run>/{results.json,sessions/tests.log,panes/post-test.txt}
//! ```

use std::sync::Arc;

use testsift_grade::agent::{AgentStatus, Condition, Summary};

use super::names::{folder_name, is_number, run_name};
use super::{Extent, Layout, LayoutMatch};
use crate::attempt::{Attempt, Labels, Lists, Parts, Phase, Published};
use crate::attempt_files::AttemptFiles;
use crate::folders::{Folders, Listing};
use crate::output::Rank;
use crate::timestamp::seconds_between;

const RESULTS: &str = "results.json";
const METADATA: &str = "run_metadata.json";
const POST_TEST: &str = "post-test.txt";

#[derive(Debug)]
pub(super) struct TerminalBench;

impl Layout for TerminalBench {
    fn name(&self) -> &'static str {
        "terminal-bench"
    }

    fn reads(&self, plain_name: &str) -> bool {
        [RESULTS, METADATA].contains(&plain_name)
    }

    fn find(&self, listing: &Listing, folders: &Folders<'_>) -> Option<LayoutMatch> {
        if listing.get(METADATA).is_some() && listing.get("run.log").is_some() && !listing.folders.is_empty() {
            return Some(LayoutMatch::none(Extent::LooseFiles));
        }
        let (folder, name) = (&listing.folder.path, folder_name(&listing.folder.path, 0)?);
        let (sessions, panes) = (folders.below(listing, "sessions"), folders.below(listing, "panes"));
        let session = sessions.as_ref().and_then(|sessions| sessions.filled("tests.log"));
        let pane = panes.as_ref().and_then(|panes| panes.first_of(&[POST_TEST, "post-agent.txt", "pre-agent.txt"]));
        let (results, by_name) = (listing.get(RESULTS), task_in(&name));
        if pane.is_none() && !(by_name.is_some() && (results.is_some() || sessions.is_some())) {
            results.and(session)?;
        }
        let mut warnings = Vec::new();
        let (result, parent) = (listing.json(RESULTS, &mut warnings), folder_name(folder, 1));
        let task = result["task_id"].as_str().or(by_name).or(parent.as_deref());
        let levels = if task == parent.as_deref() { 2 } else { 1 };
        let run =
            folders.above(&listing.folder, levels).map(|run| run.json(METADATA, &mut warnings)).unwrap_or_default();
        let (model, agent) = (run["model_name"].as_str().filter(|name| !name.is_empty()), run["agent_name"].as_str());
        let labels = Labels {
            run: run_name(folder, levels),
            model: model.or(agent).map(Arc::from),
            instance_id: task.map(Arc::from),
            phase: Phase::of_agent(agent),
        };

        // The session is all that the terminal was sent, and the pane what it showed of the same run.
        let shown = panes.as_ref().and_then(|panes| panes.filled(POST_TEST));
        let told_by = results.or(pane).or(sessions.as_ref().and_then(|sessions| sessions.files.first()));
        let mut found = AttemptFiles::trial(&Self, &listing.folder, labels, session.or(shown), told_by)?;
        found.published = Some(Arc::new(Published {
            resolved: result["is_resolved"].as_bool(),
            input_tokens: result["total_input_tokens"].as_i64(),
            output_tokens: result["total_output_tokens"].as_i64(),
            ..Published::default()
        }));
        let version = run["commit_hash"].as_str().filter(|&commit| commit != "unknown");
        let conditions = version.map(|commit| (Condition::HarnessVersion, commit.to_owned())).into_iter().collect();
        found.run_summary =
            agent.map(|agent| Summary { agent: Some(agent.to_owned()), conditions, ..Summary::default() }.into());
        let found = found.with_output(Rank::OtherLog, session.and(shown)).with(Parts::RESULT, results);
        Some(LayoutMatch { warnings, ..LayoutMatch::new(vec![found], Extent::Tree) })
    }

    fn lists(&self, _: &Attempt) -> Lists {
        Lists::NotUsed
    }

    fn has_own_rule(&self) -> bool {
        true
    }

    fn summary(&self, attempt: &Attempt) -> Summary {
        let result = attempt.parts.json(Parts::RESULT).unwrap_or_default();
        let seconds =
            |whose: &str| seconds_between(&result[format!("{whose}_started_at")], &result[format!("{whose}_ended_at")]);
        let mut summary =
            Summary { agent_seconds: seconds("agent"), test_seconds: seconds("test"), ..Summary::default() };
        match result["failure_mode"].as_str().unwrap_or_default() {
            // Only these are not the agent's.
            "" | "unset" | "none" | "unknown" | "test_timeout" | "parse_error" => {
                summary.status = result["agent_ended_at"].is_string().then_some(AgentStatus::Finished);
            }
            mode => summary.stopped(AgentStatus::of_error(mode), mode),
        }
        summary
    }
}

/// `count-weeks.easy` in `count-weeks.easy.1-of-2.nightly`.
fn task_in(trial: &str) -> Option<&str> {
    trial.match_indices("-of-").find_map(|(at, of)| {
        let ((task, k), n) = (trial[..at].rsplit_once('.')?, trial[at + of.len()..].split('.').next()?);
        (is_number(k) && is_number(n)).then_some(task)
    })
}
