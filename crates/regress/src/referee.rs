//! Judges each change by the exact reading, where the runner's own count confirms that reading.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap, HashSet};

use testsift_grade::{Cause, DecidedBy, Group, Matcher, Verdict, grade};
use testsift_parse::{FailureKind, Log, Reader, Reading, Tally, Test};

use crate::answer::{Answer, Case, Meaning, is_cut, word};
use crate::{Change, Flip, Kind, Nature, Ruling};

const SHOWN_CHARACTERS: usize = 300;
/// How many bytes of one log may be searched for names that no reading places. Keeps the time linear.
const SEARCH_BUDGET: usize = 256 << 20;

/// The first reading that adds up, so that a new grammar can referee logs that nothing else reads; or else the first.
pub(crate) fn best_reading<'a>(readers: &[&'a Reader], log: &'a Log<'_>) -> Reading<'a> {
    let mut readings = readers.iter().map(|reader| reader.read(log));
    let first = readings.next().unwrap_or_default();
    if first.tally == Tally::Agrees {
        first
    } else {
        readings.find(|next| next.tally == Tally::Agrees).unwrap_or(first)
    }
}

/// The true status of a name that stands for these tests.
pub(crate) fn true_status(tests: &[&Test<'_>]) -> Option<&'static str> {
    deciding(tests).map(word)
}

fn deciding<'t, 'a>(tests: &[&'t Test<'a>]) -> Option<&'t Test<'a>> {
    tests.iter().copied().max_by_key(|test| Meaning::of(word(test)))
}

/// Whether a name, such as `t.py::test_parse[select`, stands for tests that no one status is true of.
fn is_ambiguous(tests: &[&Test<'_>]) -> bool {
    tests.windows(2).any(|pair| Meaning::of(word(pair[0])) != Meaning::of(word(pair[1])))
}

/// How two answers differ on one log.
pub(crate) fn judge(case: Case<'_>, readers: &[&Reader], old: &Answer, new: &Answer) -> (Option<Flip>, Vec<Change>) {
    let log = Log::decode(case.bytes).ok();
    let reading = log.as_ref().map(|log| best_reading(readers, log)).unwrap_or_default();
    let verdict = case.task.map(|task| grade(task, log.as_ref(), &reading));
    let listed = case.task.iter().zip(&verdict).flat_map(|(task, verdict)| task.names().iter().zip(&verdict.checks));
    let (text, official) = (log.as_ref().map_or("", Log::text), case.official_statuses());
    let collections = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
    let mut referee = Referee {
        reading: &reading,
        matcher: Matcher::new(&reading),
        listed: listed.map(|(listed, check)| (listed.name.as_str(), (listed.group, check.test_id))).collect(),
        collections: collections.map(|failure| failure.test_id).collect(),
        spellings: Default::default(),
        official_lines: official.iter().map(|(name, _, line)| (name, line)).collect(),
        lines: text.split('\n').collect(),
        searches: Cell::new(SEARCH_BUDGET / (text.len() + 1)),
    };
    referee.spellings = [old, new].map(|answer| referee.spellings_in(answer));

    let names = old.statuses.keys().chain(new.statuses.keys());
    let changed: BTreeSet<_> = names.filter(|name| old.status(name) != new.status(name)).collect();
    let mut changes: Vec<_> =
        changed.into_iter().map(|name| referee.change(name, old.status(name), new.status(name))).collect();
    withhold_rulings_on_swaps(&mut changes);
    let mut changes = referee.with_renames_joined(changes);
    changes.sort_by_key(|change| (change.test_group.is_none(), change.line));
    let flipped = old.resolved.zip(new.resolved).filter(|(old, new)| old != new);
    (flipped.zip(verdict.as_ref()).map(|((_, resolved), verdict)| referee.flip(resolved, verdict, &changes)), changes)
}

/// A parser that makes another false name of the same line is neither better nor worse.
fn withhold_rulings_on_swaps(changes: &mut [Change]) {
    let lines_where = |is_absent: fn(&Kind) -> bool| -> HashSet<u32> {
        let false_names = changes.iter().filter(|change| change.kind.nature == Nature::NoTest);
        false_names.filter(|change| is_absent(&change.kind)).filter_map(|change| change.line).collect()
    };
    let swapped = &lines_where(|kind| kind.old.is_none()) & &lines_where(|kind| kind.new.is_none());
    for change in changes.iter_mut().filter(|change| change.kind.nature == Nature::NoTest) {
        if change.line.is_some_and(|line| swapped.contains(&line)) {
            change.kind.ruling = Ruling::Undecided;
        }
    }
}

struct Referee<'r, 'a> {
    reading: &'r Reading<'a>,
    matcher: Matcher<'r, 'a>,
    /// Each listed name's group, and the test that grading found for it.
    listed: HashMap<&'r str, (Group, Option<&'a str>)>,
    collections: HashSet<&'a str>,
    /// For the old and the new answer, the name under which it gives each test.
    spellings: [HashMap<&'a str, &'r str>; 2],
    official_lines: HashMap<&'r str, u32>,
    lines: Vec<&'a str>,
    searches: Cell<usize>,
}

impl<'r, 'a> Referee<'r, 'a> {
    fn tests(&self, name: &str) -> Vec<&'r Test<'a>> {
        let tests = self.matcher.tests_named(name);
        match self.listed.get(name) {
            // Grading can trace even a name that is mangled beyond any spelling.
            Some((_, Some(id))) if tests.is_empty() => self.matcher.tests_named(id),
            // The heading of a SymPy failure has one colon.
            _ if tests.is_empty() && name.contains(".py:test") => {
                self.matcher.tests_named(&name.replace(".py:", ".py::"))
            }
            _ => tests,
        }
    }

    fn spellings_in(&self, answer: &'r Answer) -> HashMap<&'a str, &'r str> {
        let mut spellings = HashMap::new();
        for name in answer.statuses.keys() {
            for test in self.tests(name) {
                let spelling = spellings.entry(test.id).or_insert(name.as_str());
                if name == test.id {
                    *spelling = name;
                }
            }
        }
        spellings
    }

    fn change(&self, name: &str, old: Option<&str>, new: Option<&str>) -> Change {
        let tests = self.tests(name);
        let (test_group, exact) = (self.listed.get(name).map(|(group, _)| *group), true_status(&tests));
        let given_by = |side: usize| tests.iter().all(|test| self.spellings[side].contains_key(test.id));
        let respelled = (old.is_none() || new.is_none()) && given_by(0) && given_by(1);
        let (nature, new_is) = match exact {
            None if self.collections.contains(name) => (Nature::Collection, Ordering::Equal),
            // A list that holds such a name needs it, true or not.
            None if test_group.is_some() => (Nature::NoTest, Ordering::Equal),
            None => (Nature::NoTest, new.is_none().cmp(&old.is_none())),
            // The name now passes, and hides the failure of one of its tests.
            Some(truth)
                if test_group.is_some() && nearness(new, truth) == 0 && nearness(old, truth) > 0 && !respelled =>
            {
                (Nature::Test, Ordering::Less)
            }
            Some(_) if is_ambiguous(&tests) => {
                (if respelled { Nature::Respelled } else { Nature::Test }, Ordering::Equal)
            }
            // Only the lists' own spelling earns credit, except that swebench 5 completes an id that was cut short.
            Some(truth) if respelled && test_group.is_some() => (
                Nature::Respelled,
                if is_cut(name) { Ordering::Equal } else { nearness(new, truth).cmp(&nearness(old, truth)) },
            ),
            Some(_) if respelled => {
                let ids = |side: usize| tests.iter().filter(|test| self.spellings[side][test.id] == test.id).count();
                (Nature::Respelled, ids(1).cmp(&ids(0)))
            }
            Some(truth) => (Nature::Test, nearness(new, truth).cmp(&nearness(old, truth))),
        };
        let framework = self.reading.framework.map(str::to_owned);
        let kind =
            Kind { ruling: self.ruling(new_is), framework, nature, old: old.map(Into::into), new: new.map(Into::into) };
        let line = deciding(&tests).map(|test| test.line).or_else(|| self.find(name, old.or(new).unwrap_or_default()));
        Change { name: name.to_owned(), renamed_to: None, test_group, kind, exact, line, text: self.text(line) }
    }

    /// Makes one change of a name that went and the name that came for the same test.
    fn with_renames_joined(&self, changes: Vec<Change>) -> Vec<Change> {
        let respelled = || changes.iter().filter(|change| change.kind.nature == Nature::Respelled);
        let came = respelled().filter(|change| change.kind.old.is_none());
        let came: HashMap<_, _> = came.map(|change| (change.name.as_str(), change)).collect();
        let (mut renames, mut joined) = (Vec::new(), HashSet::new());
        for went in respelled().filter(|change| change.kind.new.is_none()) {
            let spellings = self.tests(&went.name).into_iter().filter_map(|test| self.spellings[1].get(test.id));
            for came in spellings.collect::<BTreeSet<_>>().into_iter().filter_map(|name| came.get(name)) {
                joined.extend([went.name.clone(), came.name.clone()]);
                renames.push(self.rename(went, came));
            }
        }
        changes.into_iter().filter(|change| !joined.contains(&change.name)).chain(renames).collect()
    }

    /// A status that gets worse decides, then a listed name, and then the nearness of each name to the true id.
    fn rename(&self, went: &Change, came: &Change) -> Change {
        let (old, new) = (went.kind.old.clone(), came.kind.new.clone());
        let [old_tests, new_tests] = [went, came].map(|change| self.tests(&change.name));
        let narrower = if old_tests.len() < new_tests.len() { went } else { came };
        let by_status =
            narrower.exact.map(|truth| nearness(new.as_deref(), truth).cmp(&nearness(old.as_deref(), truth)));
        let ruling = match by_status.unwrap_or(Ordering::Equal) {
            _ if is_ambiguous(&new_tests) => Ruling::Undecided,
            Ordering::Less => self.ruling(Ordering::Less),
            _ if went.test_group.is_some() && went.kind.ruling != Ruling::Undecided => went.kind.ruling,
            Ordering::Greater => self.ruling(Ordering::Greater),
            Ordering::Equal if went.test_group.is_some() => went.kind.ruling,
            Ordering::Equal => came.kind.ruling,
        };
        Change {
            name: went.name.clone(),
            renamed_to: Some(came.name.clone()),
            test_group: went.test_group.or(came.test_group),
            kind: Kind { ruling, old, new, ..went.kind.clone() },
            ..narrower.clone()
        }
    }

    fn flip(&self, resolved: bool, verdict: &Verdict<'_>, changes: &[Change]) -> Flip {
        let passes = |status: &Option<String>| status.as_deref().and_then(Meaning::of) == Some(Meaning::Passes);
        let listed = || changes.iter().filter(|change| change.test_group.is_some());
        let cause =
            listed().find(|change| passes(&change.kind.new) == resolved && passes(&change.kind.old) != resolved);
        let cause = cause.or_else(|| listed().next());
        let line = cause.and_then(|change| change.line).or(verdict.line).or(self.reading.closing_line);
        let ruling = self.ruling(match verdict.cause {
            Some(Cause::AmbiguousName) => Ordering::Equal,
            _ if verdict.decided_by != Some(DecidedBy::Log) => Ordering::Equal,
            _ if Some(resolved) == verdict.resolved => Ordering::Greater,
            _ => Ordering::Less,
        });
        Flip { resolved, ruling, name: cause.map(|change| change.name.clone()), line, text: self.text(line) }
    }

    fn ruling(&self, new_is: Ordering) -> Ruling {
        match (self.reading.tally, new_is) {
            (Tally::Agrees, Ordering::Greater) => Ruling::Fix,
            (Tally::Agrees, Ordering::Less) => Ruling::Break,
            _ => Ruling::Undecided,
        }
    }

    /// The line of a name that is no test: where swebench read it, or else the last that has it with its status.
    fn find(&self, name: &str, status: &str) -> Option<u32> {
        self.official_lines.get(name).copied().or_else(|| {
            self.searches.set(self.searches.get().checked_sub(1)?);
            let found = self.lines.iter().zip(1..).filter(|(line, _)| line.contains(name));
            found.max_by_key(|(line, _)| line.contains(status)).map(|(_, number)| number)
        })
    }

    fn text(&self, line: Option<u32>) -> Option<String> {
        let text = self.lines.get((line? as usize).checked_sub(1)?)?;
        Some(text.chars().take(SHOWN_CHARACTERS).collect::<String>().trim_end().to_owned())
    }
}

/// How near a parser's status is to the truth. A false pass is worse than any other mistake.
fn nearness(given: Option<&str>, truth: &str) -> u8 {
    match given.and_then(Meaning::of) {
        _ if given == Some(truth) => 3,
        meaning if meaning == Meaning::of(truth) => 2,
        Some(Meaning::Passes) => 0,
        _ => 1,
    }
}
