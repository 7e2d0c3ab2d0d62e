//! Takes tokens and keys out of what is made to be sent on, before any of it is cut to length.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::report::{Cluster, Report, ShownFlake};
use crate::report::{MAX_CLUSTERS, MAX_FLAKY};
use testsift_analysis::AnalysisError;
use testsift_analysis::browse::Index;
use testsift_analysis::secrets::mask;

/// Masks every text that the file can show and that comes from the store. Excerpts are masked as they are cut.
pub(crate) fn mask_report(index: &Index, report: &mut Report) -> Result<(), AnalysisError> {
    mask_clusters(index, &mut report.clusters)?;
    mask_all(report.terms.iter_mut().chain(report.caveats.iter_mut().map(|caveat| &mut caveat.text)));
    // Names repeat in every attempt, of which there may be a million.
    let mut names = HashMap::<String, String>::new();
    let mut mask_name = |name: &mut String| match names.get(name) {
        Some(masked) => name.clone_from(masked),
        None => {
            let masked = mask(name).into_owned();
            names.insert(std::mem::replace(name, masked.clone()), masked);
        }
    };
    for run in &mut report.runs {
        run.model.iter_mut().chain([&mut run.run]).for_each(&mut mask_name);
    }
    for attempt in &mut report.attempts {
        attempt.model.iter_mut().chain([&mut attempt.run]).chain(&mut attempt.instance_id).for_each(&mut mask_name);
        mask_all(attempt.headline.iter_mut().chain(&mut attempt.disagreement));
        mask_all(attempt.tests.iter_mut().flat_map(|test| test.raised.iter_mut().chain([&mut test.name])));
    }
    for ShownFlake { test, raised, reruns, .. } in report.flaky.iter_mut().take(MAX_FLAKY) {
        reruns.iter_mut().map(|rerun| &mut rerun.run).chain(&mut test.instance_id).for_each(&mut mask_name);
        mask_all(raised.iter_mut().chain(&mut test.culprit).chain([&mut test.test_id]));
    }
    for finding in &mut report.findings {
        finding.instances.iter_mut().flatten().for_each(&mut mask_name);
        mask_all(finding.examples.iter_mut());
    }
    Ok(())
}

/// Masks the signatures of the clusters that are shown.
pub(crate) fn mask_clusters(index: &Index, clusters: &mut [Cluster]) -> Result<(), AnalysisError> {
    let signatures: Vec<_> = clusters.iter().take(MAX_CLUSTERS).map(|cluster| &*cluster.signature).collect();
    let (masked, mut seen) = (index.masked_signatures(&signatures)?, HashMap::<_, usize>::new());
    for (cluster, signature) in clusters.iter_mut().zip(masked) {
        // Clusters that differ only in a secret must stay apart, since the signature is what links to their attempts.
        let times = seen.entry((cluster.category.clone(), signature.clone())).or_default();
        *times += 1;
        cluster.signature = if *times == 1 { signature } else { format!("{signature} ({times})") };
    }
    Ok(())
}

fn mask_all<'a>(texts: impl Iterator<Item = &'a mut String>) {
    for text in texts {
        if let Cow::Owned(masked) = mask(text) {
            *text = masked;
        }
    }
}
