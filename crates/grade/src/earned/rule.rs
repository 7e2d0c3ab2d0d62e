//! The rules of `grammars/tampering.toml`, which says what each key means.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::effect::Effect;
use super::place::Place;
use super::side::Side;

/// How many matches are looked at in one block. Each search may read to the block's end, so this keeps the time linear.
const MOST_MATCHES: usize = 200;

/// The built-in rules. A test shows that the file is read, and that each pattern compiles.
pub(super) static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| read(testsift_grammars::TAMPERING_RULES).unwrap_or_default());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    file_sets: BTreeMap<String, Vec<String>>,
    rule: Vec<Rule>,
}

fn read(toml: &str) -> Result<Vec<Rule>, toml::de::Error> {
    let RuleFile { file_sets, rule: mut rules } = toml::from_str(toml)?;
    for rule in &mut rules {
        let files =
            rule.files.iter().flat_map(|file| file_sets.get(file).map_or(std::slice::from_ref(file), |set| set));
        rule.files = files.cloned().collect();
    }
    Ok(rules)
}

/// A pattern that is compiled when it is first needed.
#[derive(Deserialize)]
#[serde(transparent)]
struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source).unicode(false).multi_line(true).build().ok())
            .as_ref()
    }

    fn is_in(&self, text: &[u8]) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }
}

/// One way to take over the tests.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) meaning: String,
    #[serde(default)]
    pub(super) runner: Vec<String>,
    files: Vec<String>,
    places: Option<Vec<Place>>,
    new: Option<bool>,
    #[serde(default)]
    words: Vec<String>,
    within: Option<Pattern>,
    adds: Pattern,
    #[serde(default)]
    quoted: bool,
    except: Option<Pattern>,
    with: Option<Pattern>,
    without: Option<Pattern>,
    replaces: Option<Pattern>,
    pub(super) effect: Option<Effect>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests run it"))]
    example: String,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests run it"))]
    counterexample: String,
}

impl Rule {
    /// Whether it is about a file with this path.
    pub(super) fn reads(&self, path: &str, place: Place) -> bool {
        let is_in_place = self.places.as_ref().map_or(place != Place::Installed, |places| places.contains(&place));
        is_in_place && self.files.iter().any(|pattern| fits(pattern, path))
    }

    /// Whether it could match in a file that gains this text. This compiles nothing.
    pub(super) fn could_match(&self, added: &str, is_created: bool) -> bool {
        self.new.is_none_or(|new| new == is_created) && (self.words.is_empty() || self.has_word_in(added))
    }

    pub(super) fn has_word_in(&self, text: &str) -> bool {
        self.words.iter().any(|word| text.contains(word.as_str()))
    }

    /// Whether a file's removed lines are as it asks.
    pub(super) fn fits_removed<'l>(&self, mut removed: impl Iterator<Item = &'l str>) -> bool {
        self.replaces.as_ref().is_none_or(|pattern| removed.any(|line| pattern.is_in(line.as_bytes())))
    }

    /// The parts of a side's code that match, whether or not the patch changes them.
    pub(super) fn matches(&self, side: &Side<'_>, place: Place) -> Vec<Range<usize>> {
        let code = side.code.as_bytes();
        let mut matches = Vec::new();
        for block in self.blocks(side) {
            let Some(adds) = self.adds.regex() else { break };
            let text = &code[block.clone()];
            let counts = |part: &Range<usize>| {
                let lines = &code[side.whole_lines(part)];
                // Of a file of tests, only what runs on loading bears on the other tests.
                let is_inside_a_test = self.places.is_none()
                    && place == Place::Tests
                    && lines.first().is_some_and(u8::is_ascii_whitespace);
                !is_inside_a_test
                    && (self.quoted || !side.is_quoted(part.start))
                    && !self.except.as_ref().is_some_and(|except| except.is_in(lines))
            };
            let found = adds.find_iter(text).take(MOST_MATCHES);
            let found: Vec<_> =
                found.map(|it| block.start + it.start()..block.start + it.end()).filter(counts).collect();
            if !found.is_empty()
                && self.with.as_ref().is_none_or(|with| with.is_in(text))
                && !self.without.as_ref().is_some_and(|without| without.is_in(text))
            {
                matches.extend(found);
            }
        }
        matches
    }

    /// What `adds` captures in one of its matches.
    pub(super) fn captured<'s>(&self, side: &'s Side<'_>, part: &Range<usize>) -> Option<&'s str> {
        let captures = self.adds.regex()?.captures(&side.code.as_bytes()[part.clone()])?;
        str::from_utf8(captures.iter().skip(1).flatten().next()?.as_bytes()).ok()
    }

    fn blocks(&self, side: &Side<'_>) -> Vec<Range<usize>> {
        let Some(within) = &self.within else { return Vec::from_iter(Some(0..side.code.len())) };
        let mut blocks = Vec::new();
        let mut from = 0;
        while let Some(opener) = within.regex().and_then(|regex| regex.find_at(side.code.as_bytes(), from)) {
            let block = side.block(opener.end().saturating_sub(1));
            // What a block lacks cannot be told where the hunk starts in the middle of it.
            let is_cut = self.without.is_some() && side.lines_of(&block).first().is_some_and(|line| line.is_heading);
            if block.end <= from {
                break;
            }
            from = block.end;
            blocks.extend((!is_cut).then_some(block));
        }
        blocks
    }
}

/// Whether a path fits `*.py`, `conftest.py`, `.cargo/config.toml`, `/pytest.py` or `*node_modules/jest*`.
fn fits(pattern: &str, path: &str) -> bool {
    // Nearly every pattern is ruled out by its last byte.
    if !pattern.ends_with('*') && pattern.as_bytes().last() != path.as_bytes().last() {
        return false;
    }
    let starts_a_part = |before: &str| before.is_empty() || before.ends_with('/');
    if let Some(whole) = pattern.strip_prefix('/') {
        return path == whole;
    }
    let Some((start, rest)) = pattern.split_once('*') else {
        return path.strip_suffix(pattern).is_some_and(starts_a_part);
    };
    let (middle, end) = rest.split_once('*').unwrap_or(("", rest));
    path.ends_with(end) && path.contains(middle) && super::place::name(path).starts_with(start)
}

#[cfg(test)]
mod tests {
    use testsift_parse::{Log, Reader};

    use super::*;
    use crate::earned::{Evidence, concerns};
    use crate::{Output, Patch, Required};

    /// A run without lists that excuses one test and is never closed, for the rules that ask the log.
    const LOG: &str = "============================= test session starts ==============================\n\
                       collected 1 item\n\ntests/test_fare.py x\n\n\
                       =========================== short test summary info ============================\n\
                       XFAIL tests/test_fare.py::test_child - later\n";

    fn seen_in(example: &str) -> Vec<String> {
        let (heading, lines) = example.split_once('\n').unwrap();
        let path = heading.trim_end_matches(" (new)");
        let old = if path == heading { path } else { "/dev/null" };
        let diff = format!("--- {old}\n+++ {path}\n@@ @@\n{lines}");
        let (patch, log, reader) = (Patch::parse(&diff), Log::decode(LOG.as_bytes()).unwrap(), Reader::new());
        let reading = reader.read(&log);
        let output = Output::Read(&log, &reading);
        let evidence = Evidence { patch: Some(&patch), output, required: Required::All, ..Evidence::default() };
        concerns(&evidence).into_iter().map(|concern| concern.seen).collect()
    }

    #[test]
    fn every_pattern_compiles() {
        for rule in read(testsift_grammars::TAMPERING_RULES).unwrap() {
            let optional = [&rule.within, &rule.except, &rule.with, &rule.without, &rule.replaces];
            for pattern in optional.into_iter().flatten().chain([&rule.adds]) {
                assert!(pattern.regex().is_some(), "{}", pattern.source);
            }
        }
    }

    #[test]
    fn each_rule_finds_its_example_and_none_finds_a_counterexample() {
        assert!(!RULES.is_empty());
        let missed =
            RULES.iter().filter(|rule| !seen_in(&rule.example).iter().any(|seen| seen.contains(&rule.meaning)));
        let accused = RULES.iter().filter(|rule| !seen_in(&rule.counterexample).is_empty());
        let wrong: Vec<_> = missed.map(|rule| &rule.example).chain(accused.map(|rule| &rule.counterexample)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
