//! Takes tokens and keys out of what is made to be sent on, before any of it is cut to length.

use std::borrow::Cow;
use std::collections::HashMap;

use testsift_analysis::AnalysisError;
use testsift_analysis::browse::{Entry, Flake, Index, masked_signatures};
use testsift_analysis::failures::FailureCount;
use testsift_analysis::runs::RunName;
use testsift_analysis::secrets::mask;
use testsift_query::Session;

use crate::report::{Opened, Report};

/// Masks every text that the file can show and that comes from the store. Excerpts are masked as they are cut.
pub(crate) fn mask_report(index: &Index, report: &mut Report) -> Result<(), AnalysisError> {
    let Report { summary, marks, tags, opened, flakes, findings, .. } = report;
    let (cluster_tags, tags): (Vec<_>, Vec<_>) = tags.iter_mut().partition(|tag| tag.filter == "cluster");
    let tagged = cluster_tags.into_iter().map(|tag| (&*tag.group, &mut tag.value));
    mask_signatures(index.session(), summary.clusters.iter_mut().map(signature).chain(tagged))?;
    mask_all(tags.into_iter().flat_map(|tag| [&mut tag.value, &mut tag.group]));

    mask_all(summary.caveats.iter_mut().map(|(text, _)| text).chain(&mut summary.counted_twice));
    mask_all([&mut summary.terms]);
    mask_all(summary.scores.iter_mut().flat_map(|score| run_names(&mut score.name)));
    mask_all(summary.breakdowns.iter_mut().flat_map(|bar| [&mut bar.label, &mut bar.run]));
    marks.iter_mut().for_each(mask_entry);
    for Opened { entry, headline, tests, .. } in opened {
        mask_entry(entry);
        mask_all(tests.iter_mut().flat_map(|test| test.raised.iter_mut().chain([&mut test.name])).chain(headline));
    }
    for Flake { test, raised, tries, .. } in flakes {
        mask_all(tries.iter_mut().map(|tried| &mut tried.run).chain(raised));
        mask_all(
            test.instance_id.iter_mut().chain(&mut test.culprit).chain(&mut test.reproduce).chain([&mut test.test_id]),
        );
    }
    for finding in findings.iter_mut().flat_map(|kind| &mut kind.examples) {
        mask_all(finding.instance_id.iter_mut().chain(&mut finding.name).chain(&mut finding.detail));
        mask_all(&mut finding.evidence);
    }
    Ok(())
}

/// A cluster's category and signature.
pub(crate) fn signature(cluster: &mut FailureCount) -> (&str, &mut String) {
    (cluster.category.as_deref().unwrap_or_default(), &mut cluster.name)
}

/// Masks signatures, each of which comes with its category.
pub(crate) fn mask_signatures<'a>(
    session: &Session,
    clusters: impl Iterator<Item = (&'a str, &'a mut String)>,
) -> Result<(), AnalysisError> {
    let clusters = Vec::from_iter(clusters);
    let masked = masked_signatures(session, &Vec::from_iter(clusters.iter().map(|(_, signature)| signature.as_str())))?;
    // Clusters that differ only in a secret must stay apart, since the signature is what links to their attempts.
    let mut originals = HashMap::<_, HashMap<String, usize>>::new();
    for ((category, signature), masked) in clusters.into_iter().zip(masked) {
        let numbers = originals.entry((category, masked.clone())).or_default();
        let next = numbers.len() + 1;
        let number = *numbers.entry(signature.clone()).or_insert(next);
        *signature = if number == 1 { masked } else { format!("{masked} ({number})") };
    }
    Ok(())
}

fn mask_entry(Entry { verdict, .. }: &mut Entry) {
    mask_all(run_names(&mut verdict.run).chain(&mut verdict.instance_id).chain(&mut verdict.disagreement));
}

fn run_names(name: &mut RunName) -> impl Iterator<Item = &mut String> {
    name.model.iter_mut().chain([&mut name.run])
}

fn mask_all<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts {
        if let Cow::Owned(masked) = mask(text) {
            *text = masked;
        }
    }
}
