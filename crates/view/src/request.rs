//! What an address asks for.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use crate::report::{Address, Links};
use testsift_analysis::browse::{Chosen, Index, OpenAttempt, Search, Sort, is_filter};

use crate::live::Loaded;
use crate::reply::Refusal;

pub(crate) struct Request {
    pub(crate) at: Address,
    pub(crate) loaded: Arc<Loaded>,
    /// Said at the top of the page.
    pub(crate) remark: Option<String>,
    pub(crate) time_limit: Duration,
}

impl Request {
    /// Takes part of a run's name for all the runs that have it.
    pub(crate) fn with_parts_as_globs(mut self) -> Self {
        for part in self.at.clone().all("run") {
            for glob in self.loaded.index.globs_for(part) {
                self.at = self.at.without("run", part).and("run", &glob);
            }
        }
        self
    }

    pub(crate) fn index(&self) -> &Index {
        &self.loaded.index
    }

    /// The address with its filters alone.
    pub(crate) fn scope(&self) -> Address {
        self.at.keeping(|(key, _)| is_filter(key))
    }

    /// Where counts of the chosen attempts lead.
    pub(crate) fn links(&self) -> Links<'static> {
        Links::served(&self.scope())
    }

    /// The attempts that the filters choose.
    pub(crate) fn chosen(&self) -> Result<Chosen<'_>, Refusal> {
        Ok(self.index().choose(self.at.pairs())?)
    }

    /// The words of `q`, on a page that lists something else than attempts.
    pub(crate) fn search(&self) -> Result<Search, Refusal> {
        Ok(Search::new(self.at.get("q").unwrap_or_default())?)
    }

    pub(crate) fn parsed<T: FromStr>(&self, key: &str) -> Result<Option<T>, Refusal> {
        let unknown =
            |value| Refusal::mistake(format!("“{value}” is no value of “{key}”; take it out of the address."));
        self.at.get(key).map(|value| value.parse().map_err(|_| unknown(value))).transpose()
    }

    pub(crate) fn sort(&self) -> Sort<'_> {
        Sort(self.at.get("sort"))
    }

    /// What follows the first folder of the path, as the `ID` of `/attempt/ID/log`.
    pub(crate) fn name(&self) -> &str {
        self.at.path().split('/').nth(2).unwrap_or_default()
    }

    /// The attempt that the path names.
    pub(crate) fn attempt(&self) -> Result<Arc<OpenAttempt>, Refusal> {
        let unknown = || Refusal::not_found(format!("The store has no attempt with the id “{}”.", self.name()));
        Ok(self.loaded.open(self.index().entry(self.name())?.ok_or_else(unknown)?)?)
    }
}
