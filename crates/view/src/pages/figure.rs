//! `/figure/NAME.svg`: a chart as a file.

use testsift_analysis::scores::scores;
use testsift_analysis::systems::{OutOf, WhoseVerdict};

use crate::reply::{Refusal, Reply};
use crate::report::{Breakdown, CHARTED, Figure, MAX_CLUSTERS};
use crate::request::Request;

pub(crate) fn file(request: &Request) -> Result<Reply, Refusal> {
    let index = request.index();
    let chosen = request.chosen()?;
    let name = request.name().strip_suffix(".svg").unwrap_or_default();
    let figure = match (name, &request.at.all("shared_by")[..]) {
        ("scores", _) => {
            let scores = scores(index.session(), &chosen.selection().runs, OutOf::Submitted)?;
            Figure::of_scores(&scores, OutOf::Submitted, WhoseVerdict::Testsift)
        }
        ("clusters", _) => {
            let mut clusters = super::clusters::of(request, &chosen, &chosen.totals()?)?;
            clusters.truncate(MAX_CLUSTERS);
            Figure::of_clusters(index.session(), clusters)?
        }
        _ if CHARTED.iter().all(|(column, _)| *column != name) => {
            return Err(Refusal::not_found("There is no such chart."));
        }
        (column, &[before, after]) => {
            let out_of = request.parsed("out_of")?.unwrap_or_default();
            Figure::of_stacks(column, &Breakdown::of_sides(index, [before, after], out_of)?)
        }
        (column, _) => Figure::of_stacks(column, &Breakdown::of_runs(&chosen)?),
    };
    Ok(Reply::file(request.name(), "image/svg+xml", figure.to_string()))
}
