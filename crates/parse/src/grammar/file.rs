//! A grammar as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::error::Mistake;

pub(crate) type Text = Spanned<String>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GrammarFile {
    pub(crate) name: Text,
    pub(crate) detect: Spanned<Vec<String>>,
    pub(crate) flag: Option<String>,
    pub(crate) prefix: Option<Text>,
    pub(crate) start: Option<Text>,
    pub(crate) separator: Option<String>,
    #[serde(default)]
    pub(crate) repeated: Repeated,
    #[serde(default)]
    pub(crate) status: BTreeMap<String, Text>,
    #[serde(default)]
    pub(crate) scope: Vec<Rule>,
    #[serde(default)]
    pub(crate) begin: Vec<Rule>,
    pub(crate) result: Spanned<Vec<ResultRule>>,
    #[serde(default)]
    pub(crate) failure: Vec<Rule>,
    #[serde(default)]
    pub(crate) collection: Vec<Rule>,
    #[serde(default)]
    pub(crate) trailer: Vec<Rule>,
    #[serde(default)]
    pub(crate) detail: Vec<DetailRule>,
    #[serde(default)]
    pub(crate) count: Vec<Rule>,
    #[serde(default)]
    pub(crate) example: Vec<Example>,
}

/// What it means that a run gives a second result under one id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Repeated {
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
pub(crate) struct Rule {
    pub(crate) pattern: Text,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DetailRule {
    pub(crate) pattern: Text,
    /// It is about the next result, and not the last.
    #[serde(default)]
    pub(crate) before: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ResultRule {
    pub(crate) pattern: Text,
    pub(crate) status: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub(crate) log: Text,
    /// Each is a status, a space and an id.
    pub(crate) tests: Spanned<Vec<Text>>,
}

impl GrammarFile {
    pub(crate) fn parse(source: &str) -> Result<Self, Mistake> {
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
