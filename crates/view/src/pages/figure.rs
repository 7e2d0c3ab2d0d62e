//! `/figure/NAME.svg`: a chart as a file.

use testsift_analysis::scores::scores;
use testsift_analysis::systems::OutOf;

use crate::masking::{mask_signatures, signature};
use crate::reply::{Refusal, Reply};
use crate::report::{Breakdown, MAX_CLUSTERS, clusters_figure, scores_figure, stacks_figure};
use crate::request::Request;

pub(crate) fn file(request: &Request) -> Result<Reply, Refusal> {
    let index = request.index();
    let chosen = request.chosen()?;
    let svg = match (request.name().strip_suffix(".svg"), &request.at.all("shared_by")[..]) {
        (Some("scores"), _) => {
            Some(scores_figure(&scores(index.session(), &chosen.selection().runs, OutOf::Submitted)?))
        }
        (Some("clusters"), _) => {
            let mut clusters = super::clusters::of(request, &chosen, &chosen.totals()?)?;
            clusters.truncate(MAX_CLUSTERS);
            mask_signatures(index, clusters.iter_mut().map(signature))?;
            Some(clusters_figure(&clusters))
        }
        (Some(column), &[before, after]) => {
            let out_of = request.parsed("out_of")?.unwrap_or_default();
            stacks_figure(column, &Breakdown::of_sides(index, [before, after], out_of)?)
        }
        (Some(column), _) => stacks_figure(column, &Breakdown::of_runs(&chosen)?),
        (None, _) => None,
    };
    let svg = svg.ok_or_else(|| Refusal::not_found("There is no such chart."))?;
    Ok(Reply::file(request.name(), "image/svg+xml", svg))
}
