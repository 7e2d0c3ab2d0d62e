//! Ordered rules that give each failure a category.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use testsift_parse::Raised;
use toml::Spanned;

use crate::signature::message;

/// The category of a failure that no rule matches.
const OTHER: &str = "other";
/// The category of a failure that no rule matches, and for which the log shows no exception or message.
const NOT_IN_LOG: &str = "not_in_log";

/// A mistake in a file of rules.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct RulesError {
    /// The line of the mistake, from 1.
    pub line: usize,
    /// What is wrong, and how to mend it.
    pub message: String,
}

impl RulesError {
    fn at(toml: &str, offset: usize, message: impl Into<String>) -> Self {
        Self { line: 1 + toml.bytes().take(offset).filter(|&byte| byte == b'\n').count(), message: message.into() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(default)]
    rule: Vec<RuleInFile>,
}

/// A rule as its file has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleInFile {
    category: Spanned<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for the reader of the file"))]
    meaning: Option<String>,
    #[serde(default)]
    exceptions: Vec<Spanned<String>>,
    message: Option<Spanned<String>>,
    example: Option<Spanned<String>>,
    counterexample: Option<Spanned<String>>,
}

#[derive(Debug, Clone)]
struct CategoryRule {
    category: String,
    /// Class names, or with a `*` in front their endings. Empty matches any failure.
    exceptions: Vec<String>,
    message: Option<Regex>,
}

impl CategoryRule {
    fn compile(written: &RuleInFile, toml: &str) -> Result<Self, RulesError> {
        let mistake = |value: &Spanned<String>, message: &str| RulesError::at(toml, value.span().start, message);
        if written.category.get_ref().trim().is_empty() {
            return Err(mistake(&written.category, "the category is empty; give it a name"));
        }
        if written.exceptions.is_empty() && written.message.is_none() {
            return Err(mistake(&written.category, "this rule would match everything; add `exceptions` or `message`"));
        }
        let is_class =
            |name: &str| !name.is_empty() && !name.strip_prefix('*').unwrap_or(name).contains(['.', '*', ' ']);
        if let Some(name) = written.exceptions.iter().find(|name| !is_class(name.get_ref())) {
            return Err(mistake(name, "write a class without its module, as `KeyError`, or an ending, as `*Warning`"));
        }
        let compile = |pattern: &Spanned<String>| {
            Regex::new(pattern.get_ref())
                .map_err(|error| mistake(pattern, &format!("`message` is not a valid pattern: {error}")))
        };
        let rule = Self {
            category: written.category.get_ref().clone(),
            exceptions: written.exceptions.iter().map(|name| name.get_ref().clone()).collect(),
            message: written.message.as_ref().map(compile).transpose()?,
        };
        if let Some(example) = written.example.as_ref().filter(|line| !rule.matches(&raised(line.get_ref()))) {
            return Err(mistake(example, "the rule does not match its example, which is read as `Class: message`"));
        }
        if let Some(counter) = written.counterexample.as_ref().filter(|line| rule.matches(&raised(line.get_ref()))) {
            return Err(mistake(counter, "the rule matches its counterexample; narrow it"));
        }
        Ok(rule)
    }

    fn matches(&self, raised: &Raised<'_>) -> bool {
        let is_listed = |exception: &str| {
            let fits = |name: &String| name.strip_prefix('*').map_or(name == exception, |end| exception.ends_with(end));
            self.exceptions.iter().any(fits)
        };
        (self.exceptions.is_empty() || raised.exception.is_some_and(is_listed))
            && self.message.as_ref().is_none_or(|pattern| raised.message.is_some_and(|text| pattern.is_match(text)))
    }
}

/// Reads an example: `KeyError: 'price'`, `KeyError`, or a message alone.
fn raised(line: &str) -> Raised<'_> {
    let (class, message) = line.split_once(": ").map_or((line, None), |(class, message)| (class, Some(message)));
    let mut raised = Raised::default();
    (raised.exception, raised.message) =
        if class.contains(' ') { (None, Some(line)) } else { (class.rsplit('.').next(), message) };
    raised
}

fn read(toml: &str) -> Result<Vec<RuleInFile>, RulesError> {
    let located =
        |error: toml::de::Error| RulesError::at(toml, error.span().map_or(0, |span| span.start), error.message());
    toml::from_str::<RuleFile>(toml).map(|file| file.rule).map_err(located)
}

/// Ordered rules: the first that matches a failure gives its category.
#[derive(Debug, Clone)]
pub struct Rules {
    rules: Vec<CategoryRule>,
}

impl Rules {
    /// The rules that testsift ships.
    pub fn builtin() -> Self {
        static BUILTIN: LazyLock<Rules> = LazyLock::new(|| {
            Rules { rules: Vec::new() }
                .with_user(testsift_grammars::FAILURE_RULES)
                .expect("the shipped rules are tested")
        });
        BUILTIN.clone()
    }

    /// Puts the rules in `toml` before these. Each must match its example and not its counterexample.
    pub fn with_user(self, toml: &str) -> Result<Self, RulesError> {
        let first = read(toml)?.into_iter().map(|written| CategoryRule::compile(&written, toml));
        Ok(Self { rules: first.chain(self.rules.into_iter().map(Ok)).collect::<Result<_, _>>()? })
    }

    /// The category of a failure: the first matching rule's, or else `other` or `not_in_log`.
    pub fn category(&self, raised: &Raised<'_>) -> &str {
        match self.rules.iter().find(|rule| rule.matches(raised)) {
            Some(rule) => &rule.category,
            None if raised.exception.is_none() && message(raised).is_none() => NOT_IN_LOG,
            None => OTHER,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shipped_rule_is_explained_and_wins_its_example() {
        let rules = Rules::builtin();
        for written in read(testsift_grammars::FAILURE_RULES).unwrap() {
            let category = written.category.get_ref();
            assert!(written.meaning.is_some(), "{category} has no meaning");
            assert_eq!(rules.category(&raised(written.example.unwrap().get_ref())), category);
            assert_ne!(rules.category(&raised(written.counterexample.unwrap().get_ref())), category);
        }
    }

    #[test]
    fn an_unknown_exception_is_other_and_none_is_not_in_the_log() {
        assert_eq!(Rules::builtin().category(&raised("PolynomialError: x")), "other");
        assert_eq!(Rules::builtin().category(&Raised::default()), "not_in_log");
    }

    #[test]
    fn user_rules_come_first() {
        let toml = "[[rule]]\ncategory = 'pricing'\nexceptions = ['KeyError']\nmessage = 'price'";
        let rules = Rules::builtin().with_user(toml).unwrap();
        assert_eq!(rules.category(&raised("KeyError: 'price'")), "pricing");
        assert_eq!(rules.category(&raised("KeyError: 'name'")), "lookup");
    }

    #[test]
    fn a_mistake_is_shown_at_its_line() {
        for (rest, line, words) in [
            ("", 2, "match everything"),
            ("mesage = 'a'", 3, "unknown field `mesage`"),
            ("message = '('", 3, "not a valid pattern"),
            ("message = 'a", 3, "string"),
            ("exceptions = [\n'socket.timeout']", 4, "without its module"),
            ("message = 'a'\nexample = 'E: b'", 4, "does not match its example"),
            ("message = 'a'\ncounterexample = 'E: a'", 4, "matches its counterexample"),
        ] {
            let error = Rules::builtin().with_user(&format!("[[rule]]\ncategory = 'c'\n{rest}")).unwrap_err();
            assert!(error.line == line && error.message.contains(words), "{rest}: {error}");
        }
    }
}
