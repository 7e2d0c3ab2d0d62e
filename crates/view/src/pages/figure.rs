//! `/figure/NAME.svg`: a chart as a file.

use crate::report::{MAX_CLUSTERS, clusters_figure, scores_figure, stacks_figure};

use super::overview::{by_pattern, by_run};
use crate::masking::mask_clusters;
use crate::reply::{Refusal, Reply};
use crate::request::Request;
use crate::shown;

pub(crate) fn file(request: &Request) -> Result<Reply, Refusal> {
    let (index, runs) = (request.index(), request.at.all("run"));
    let svg = match request.name().strip_suffix(".svg") {
        Some("scores") => Some(scores_figure(&shown::scores(index, &runs)?.0)),
        Some("clusters") => {
            let clusters = index.clusters(&request.chosen()?);
            let mut clusters = Vec::from_iter(clusters.iter().take(MAX_CLUSTERS).map(shown::cluster));
            mask_clusters(index, &mut clusters)?;
            Some(clusters_figure(&clusters))
        }
        Some(column) if request.at.get("bars") == Some("sides") => stacks_figure(column, &by_pattern(index, &runs)?),
        Some(column) => stacks_figure(column, &by_run(index, &request.chosen()?)),
        None => None,
    };
    let svg = svg.ok_or_else(|| Refusal::not_found("There is no such chart."))?;
    Ok(Reply::file(request.name(), "image/svg+xml", svg))
}
