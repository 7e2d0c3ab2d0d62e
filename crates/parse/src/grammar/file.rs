//! A grammar as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::error::Mistake;

pub(super) type Text = Spanned<String>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GrammarFile {
    pub(super) name: Text,
    pub(super) detect: Spanned<Vec<String>>,
    pub(super) flag: Option<String>,
    pub(super) prefix: Option<Text>,
    pub(super) start: Option<Text>,
    pub(super) separator: Option<String>,
    #[serde(default)]
    pub(super) repeated: Repeated,
    #[serde(default)]
    pub(super) status: BTreeMap<String, Text>,
    #[serde(default)]
    pub(super) scope: Vec<Rule>,
    #[serde(default)]
    pub(super) begin: Vec<Rule>,
    pub(super) result: Spanned<Vec<ResultRule>>,
    #[serde(default)]
    pub(super) failure: Vec<Rule>,
    #[serde(default)]
    pub(super) collection: Vec<Rule>,
    #[serde(default)]
    pub(super) trailer: Vec<Rule>,
    #[serde(default)]
    pub(super) detail: Vec<DetailRule>,
    #[serde(default)]
    pub(super) count: Vec<Rule>,
    #[serde(default)]
    pub(super) example: Vec<Example>,
}

/// What it means that a run gives a second result under one id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Repeated {
    /// It is another test's.
    #[default]
    Another,
    /// It replaces the first, as a retry if that was a failure.
    Last,
    /// It replaces the first, unless that was a failure.
    Worst,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) pattern: Text,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DetailRule {
    pub(super) pattern: Text,
    /// It is about the next result, and not the last.
    #[serde(default)]
    pub(super) before: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ResultRule {
    pub(super) pattern: Text,
    pub(super) status: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Example {
    pub(super) log: Text,
    /// Each is a status, a space and an id.
    pub(super) tests: Spanned<Vec<Text>>,
}

impl GrammarFile {
    pub(super) fn parse(source: &str) -> Result<Self, Mistake> {
        let file: Self =
            toml::from_str(source).map_err(|error| Mistake::new(error.span().unwrap_or_default(), error.message()))?;
        let (name, detect) = (file.name.get_ref(), file.detect.get_ref());
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
            return Err(Mistake::new(file.name.span(), "write the name with letters, digits, `-`, `_` and `.`"));
        }
        if detect.is_empty() || detect.iter().any(|literal| literal.trim().is_empty()) {
            let message = "`detect` needs text that this runner prints and others do not, and no blank string";
            return Err(Mistake::new(file.detect.span(), message));
        }
        if file.result.get_ref().is_empty() {
            return Err(Mistake::new(file.result.span(), "a grammar needs at least one `[[result]]`"));
        }
        Ok(file)
    }
}
