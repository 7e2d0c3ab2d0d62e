//! Finds the secrets that fit on one line.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::looks_random;

const FILES: &str = concat!(include_str!("gitleaks.toml"), include_str!("logs.toml"));

static RULES: LazyLock<Rules> = LazyLock::new(Rules::load);

struct Rules {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    /// The place in `rules` of each keyword's rule.
    owners: Vec<usize>,
}

#[derive(Deserialize)]
struct Rule {
    /// Its longest group is the secret, or else all that it matches.
    regex: String,
    /// The rule is tried only on a line with one of these, in any letter case.
    keywords: Vec<String>,
    /// Whether an ordinary name could match too, so that the secret must look random.
    #[serde(default)]
    random: bool,
    /// Most rules are never needed, and compiling them all would outlast the command.
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

/// Where the secrets in a line are. They may overlap.
pub(super) fn find(line: &str) -> Vec<Range<usize>> {
    let Rules { rules, keywords, owners } = &*RULES;
    let mut likely: Vec<_> = keywords.find_overlapping_iter(line).map(|found| owners[found.pattern()]).collect();
    likely.sort_unstable();
    likely.dedup();
    let line = without_escapes(line);
    likely.into_iter().flat_map(|place| rules[place].find(&line)).collect()
}

/// The line with spaces for `\n`, `\r` and `\t`, whose letter would join the word after it in a printed string.
fn without_escapes(line: &str) -> Vec<u8> {
    let mut bytes = line.as_bytes().to_vec();
    for at in memchr::memchr_iter(b'\\', line.as_bytes()) {
        if let Some(escape @ [_, b'n' | b'r' | b't']) = bytes.get_mut(at..at + 2) {
            escape.fill(b' ');
        }
    }
    bytes
}

impl Rules {
    fn load() -> Self {
        #[derive(Deserialize)]
        struct File {
            rule: Vec<Rule>,
        }
        let rules = toml::from_str::<File>(FILES).expect("the built-in rules are valid").rule;
        let keywords = rules.iter().enumerate().flat_map(|(at, rule)| rule.keywords.iter().map(move |word| (word, at)));
        let (keywords, owners): (Vec<_>, _) = keywords.unzip();
        let keywords = AhoCorasick::builder().ascii_case_insensitive(true).build(keywords);
        Self { keywords: keywords.expect("the built-in keywords are few"), owners, rules }
    }
}

impl Rule {
    fn regex(&self) -> &Regex {
        // As in Go, for which gitleaks writes them, a word is of ASCII letters.
        let compile = || RegexBuilder::new(&self.regex).unicode(false).build().expect("the built-in rules are valid");
        self.compiled.get_or_init(compile)
    }

    fn find(&self, line: &[u8]) -> Vec<Range<usize>> {
        let (mut secrets, mut from) = (Vec::new(), 0);
        while let Some(groups) = self.regex().captures_at(line, from) {
            let group = groups.iter().skip(1).flatten().max_by_key(|group| group.len());
            let Some(secret) = group.or(groups.get(0)).filter(|secret| !secret.is_empty()) else { break };
            secrets.extend((!self.random || looks_random(secret.as_bytes())).then(|| secret.range()));
            // What ends one secret may start the next.
            from = secret.end();
        }
        secrets
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_compiles_has_keywords_and_matches_no_empty_line() {
        assert!(super::RULES.rules.len() > 200);
        for rule in &super::RULES.rules {
            assert!(!rule.keywords.is_empty() && !rule.regex().is_match(b""), "{}", rule.regex);
        }
    }
}
