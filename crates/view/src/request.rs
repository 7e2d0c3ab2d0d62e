//! What an address asks for.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use crate::report::{Address, Links};
use testsift_analysis::browse::{Entry, Filter, Index, Search};

use crate::live::Loaded;
use crate::reply::Refusal;

/// The keys that choose attempts.
#[rustfmt::skip]
pub(crate) const FILTERS: [&str; 13] = [
    "run", "instance", "patch", "phase", "show", "outcome", "cause", "blame", "diagnosis", "category", "cluster",
    "finding", "q",
];

pub(crate) struct Request {
    pub(crate) at: Address,
    pub(crate) loaded: Arc<Loaded>,
    /// Said at the top of the page.
    pub(crate) remark: Option<String>,
    pub(crate) time_limit: Duration,
}

impl Request {
    pub(crate) fn index(&self) -> &Index {
        &self.loaded.index
    }

    /// The address with its filters alone.
    pub(crate) fn scope(&self) -> Address {
        self.at.only(&FILTERS)
    }

    /// Where counts of the chosen attempts lead.
    pub(crate) fn links(&self) -> Links<'static> {
        Links::served(&self.scope())
    }

    pub(crate) fn filter(&self) -> Result<Filter<'_>, Refusal> {
        let (mut filter, at) = (Filter::default(), &self.at);
        (filter.runs, filter.instance, filter.patch) = (at.all("run"), at.get("instance"), at.get("patch"));
        (filter.phase, filter.show, filter.outcome) = (at.get("phase"), self.parsed("show")?, at.get("outcome"));
        (filter.cause, filter.blame, filter.diagnosis) = (at.get("cause"), at.get("blame"), at.get("diagnosis"));
        (filter.category, filter.cluster, filter.finding) = (at.get("category"), at.get("cluster"), at.get("finding"));
        filter.words = at.get("q").unwrap_or_default();
        Ok(filter)
    }

    /// The attempts that the filters choose, by instance.
    pub(crate) fn chosen(&self) -> Result<Vec<&Entry>, Refusal> {
        Ok(self.index().choose(&self.filter()?)?)
    }

    /// The words of `q`, on a page that lists something else than attempts.
    pub(crate) fn search(&self) -> Result<Search, Refusal> {
        Ok(Search::new(self.at.get("q").unwrap_or_default())?)
    }

    pub(crate) fn parsed<T: FromStr>(&self, key: &str) -> Result<Option<T>, Refusal> {
        self.at.get(key).map(|value| value.parse().map_err(|_| unknown_value(key, value))).transpose()
    }

    /// The column of `sort=cause` or `sort=-cause`, and whether it is to be reversed.
    pub(crate) fn order<T: FromStr>(&self) -> Result<Option<(T, bool)>, Refusal> {
        let Some(value) = self.at.get("sort") else { return Ok(None) };
        let column = value.trim_start_matches('-').parse().map_err(|_| unknown_value("sort", value))?;
        Ok(Some((column, value.starts_with('-'))))
    }

    /// What follows the first folder of the path, as the `ID` of `/attempt/ID/log`.
    pub(crate) fn name(&self) -> &str {
        self.at.path().split('/').nth(2).unwrap_or_default()
    }

    pub(crate) fn entry(&self) -> Result<&Entry, Refusal> {
        let unknown = || Refusal::not_found(format!("The store has no attempt with the id “{}”.", self.name()));
        self.index().entry(self.name()).ok_or_else(unknown)
    }
}

fn unknown_value(key: &str, value: &str) -> Refusal {
    Refusal::mistake(format!("“{value}” is no value of “{key}”; take it out of the address."))
}
