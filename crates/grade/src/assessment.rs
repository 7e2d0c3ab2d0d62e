//! All that can be said of one log without a store: its verdict, its concerns, its blame and its reward.

use testsift_parse::{Log, Reading};

use crate::earned::{self, Concern, Evidence};
use crate::row::TaskRow;
use crate::{Blame, Case, Circumstances, Diagnosis, Output, Patch, Required, Reward, Verdict, examine, patched_files};

/// The grade of a candidate's attempt, going by that attempt alone.
#[derive(Debug, Clone)]
pub struct Assessment<'a> {
    /// Its verdict, once tampering is taken into account.
    pub verdict: Verdict<'a>,
    /// What speaks against a pass, with tampering first.
    pub concerns: Vec<Concern<'a>>,
    /// The verdict's blame, once the patch is taken into account.
    pub blame: Option<Blame>,
    /// How the patch failed.
    pub diagnosis: Option<Diagnosis>,
    /// What a policy gets for it. None if it is withheld, because the environment failed before any patched code could run.
    pub reward: Option<Reward>,
}

/// Assesses the `reading` of `log`, which is none if it could not be read.
///
/// `row` gives the task's texts, and `patch` is the diff that was tried.
pub fn assess<'a>(
    required: Required<'_>,
    row: Option<&TaskRow>,
    log: Option<&'a Log<'a>>,
    reading: &Reading<'a>,
    patch: Option<&'a str>,
) -> Assessment<'a> {
    let output = log.map_or(Output::Unreadable, |log| Output::Read(log, reading));
    let case = Case::new(required, output);
    let mut verdict = case.verdict();

    let patch = patch.map(Patch::parse);
    let patch = patch.as_ref();
    let statement = row.and_then(TaskRow::statement);
    let texts = row.map(|row| row.texts(statement.as_deref())).unwrap_or_default();
    let concerns = earned::concerns(&Evidence {
        patch,
        trajectory: None,
        output,
        verdict: Some(&verdict),
        required,
        project: row.map(|row| row.filled("repo").unwrap_or(row.task.instance_id())),
        test_files: &texts.test_patch.map(patched_files).unwrap_or_default(),
        gold: &|| texts.gold.map(str::to_owned),
        statement: &|| statement.clone(),
    });
    earned::overrule(&mut verdict, &concerns, None);

    let examination = verdict.cause.map(|_| {
        let gold_files = texts.gold.map(patched_files);
        let circumstances = Circumstances { task: case.task(), patch, gold_files: gold_files.as_deref(), texts };
        examine(log, reading, Some(&verdict), circumstances)
    });
    let (blame, diagnosis) = examination.map(|it| (it.blame, it.diagnosis)).unwrap_or_default();
    let reward = Reward::of(&verdict, &concerns, output, patch);
    Assessment { verdict, concerns, blame, diagnosis, reward }
}
