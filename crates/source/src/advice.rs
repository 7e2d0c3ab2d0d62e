//! What the user could pass to get more from the attempts that were found.

use std::collections::BTreeSet;

use crate::layout::names::plain_folder;
use crate::search_results::SearchResults;
use crate::template::guess;

/// Where swebench records what a run was graded against: `{"dataset": "SWE-bench/SWE-bench_Lite", "split": "test"}`.
pub(crate) const RUN_METADATA: &str = "run.json";
/// How many paths a layout is guessed from.
const SAMPLE: usize = 2000;

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map(Into::into).unwrap_or_default()
}

impl SearchResults {
    /// For an ingest with no dataset: the flags that name the ones that swebench's runs were graded against.
    pub fn dataset_advice(&self) -> Vec<String> {
        let flags = self.run_metadata.iter().filter_map(|file| {
            let run = file.json().ok()?;
            let (dataset, split) = (run["dataset"].as_str()?, run["split"].as_str()?);
            let source = run["task_repo"].as_str().unwrap_or(dataset);
            self.attempts.iter().find(|found| found.file.folder.path.starts_with(&file.folder.path))?;
            Some(format!("--dataset {} --split {}", quoted(source), quoted(split)))
        });
        let advice = |flags| format!("swebench's run.json names its dataset. To grade by it, add `{flags}`.");
        flags.collect::<BTreeSet<_>>().into_iter().map(advice).collect()
    }

    /// An account of the logs that lie in no known layout, if a layout of the user's would tell more of them.
    pub fn layout_advice(&self) -> Option<String> {
        let loose = self.attempts.iter().filter(|found| found.layout.is_none()).filter_map(|found| {
            let root = self.roots.iter().find(|root| found.file.folder.path.starts_with(root))?;
            Some((found, root))
        });
        let loose: Vec<_> = loose.collect();
        let paths = loose.iter().step_by(loose.len() / SAMPLE + 1).map(|(found, root)| {
            let folders = found.file.folder.path.strip_prefix(root).into_iter().flatten();
            let folders = folders.map(|name| plain_folder(name).into_owned());
            folders.chain([found.file.plain_name().into_owned()]).collect()
        });
        let template = guess(&paths.collect::<Vec<_>>())?;
        let unnamed = loose.iter().filter(|(found, _)| found.labels.instance_id.is_none()).count();
        let runs = loose.iter().map(|(found, _)| &found.labels.run).collect::<BTreeSet<_>>().len();
        let lacks_phase = template.contains("{phase}") && loose.iter().any(|(found, _)| found.labels.phase.is_none());
        (unnamed > 0 || lacks_phase).then(|| {
            format!(
                "Logs in no known layout: {} taken ({unnamed} with no instance, in {runs} {} named after {}), {} left \
                 out. To label them by their paths, try `--layout {}`.",
                loose.len(),
                if runs == 1 { "run" } else { "runs" },
                if runs == 1 { "its folder" } else { "their folders" },
                self.passed_over.len(),
                quoted(&template)
            )
        })
    }
}
