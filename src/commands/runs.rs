//! Runs and attempts as people name them on the command line.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::output::shell_word;

/// How many names an error offers.
const OFFERED: usize = 12;

/// One run and model: what a score is of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) struct RunName {
    pub(crate) run: String,
    pub(crate) model: Option<String>,
}

impl RunName {
    /// `RUN/MODEL`, or `RUN` where there is no model.
    pub(crate) fn full(&self) -> String {
        self.model.as_ref().map_or_else(|| self.run.clone(), |model| format!("{}/{model}", self.run))
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.run == name || self.full() == name
    }
}

/// The shortest name that tells each of `runs` from the others.
pub(crate) fn short_names<'a>(runs: impl IntoIterator<Item = &'a RunName>) -> HashMap<&'a RunName, String> {
    let mut models = HashMap::<&str, Vec<_>>::new();
    for name in runs {
        let known = models.entry(&name.run).or_default();
        if !known.contains(&name) {
            known.push(name);
        }
    }
    let shorten = |names: Vec<&'a RunName>| {
        let alone = names.len() == 1;
        names.into_iter().map(move |name| (name, if alone { name.run.clone() } else { name.full() }))
    };
    models.into_values().flat_map(shorten).collect()
}

/// Names to choose from, one per line.
pub(crate) fn offer(names: &[String]) -> String {
    let mut lines: String = names.iter().take(OFFERED).map(|name| format!("\n  {}", shell_word(name))).collect();
    if names.len() > OFFERED {
        lines += &format!("\n  and {} more", names.len() - OFFERED);
    }
    lines
}

/// As much of an attempt's id as `explain` needs.
pub(crate) fn short_id(attempt_id: &str) -> &str {
    attempt_id.get(..8).unwrap_or(attempt_id)
}
