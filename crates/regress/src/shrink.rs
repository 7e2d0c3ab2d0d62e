//! Cuts a log down to the few lines that still show a difference.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use rayon::prelude::*;
use serde_json::{Value, json};
use testsift_grade::Matcher;
use testsift_parse::{Log, Reader};

use crate::answer::{Answer, Case, word};
use crate::referee::{best_reading, true_status};
use crate::{Change, ComparedLog, Corpus, Fault, Nature, Parser, ParserComparison, RegressError, Ruling, Side};

/// A parser that takes any word for a status can make kinds without end.
const MAX_FIXTURES: usize = 100;
/// A usual log needs about a hundred.
const MAX_TRIALS: usize = 2_000;

/// What [`Corpus::shrink`] did.
#[derive(Debug, Clone, Copy)]
pub struct Shrunk {
    /// How many fixtures it wrote.
    pub fixtures: usize,
    /// How many kinds of difference there are.
    pub kinds: usize,
}

/// What a fixture must go on showing.
#[derive(Clone, Copy)]
enum Symptom<'a> {
    Change(&'a Change),
    Raises(Side, &'a str),
}

impl Corpus<'_> {
    /// Writes `KIND.log` and `KIND.json` into `folder` for each kind of change, and each exception that only one
    /// parser raises.
    pub fn shrink(
        &self,
        report: &ParserComparison,
        old: &Parser,
        new: &Parser,
        folder: &Path,
    ) -> Result<Shrunk, RegressError> {
        let mut examples = examples(report);
        let kinds = examples.len();
        examples.truncate(MAX_FIXTURES);
        let files =
            examples.iter().flat_map(|(stem, ..)| ["log", "json"].map(|end| folder.join(format!("{stem}.{end}"))));
        self.store.check_outputs(&files.collect::<Vec<_>>(), &[])?;
        std::fs::create_dir_all(folder).map_err(RegressError::write(folder))?;
        let write = |(stem, attempt, symptom): &(String, &ComparedLog, Symptom<'_>)| {
            let bytes = self.store.log(&attempt.attempt_id)?;
            let (log, facts) = self.with_case(attempt, &bytes, |case| {
                Trial { case, old, new, readers: self.readers(old, new), left: Cell::new(MAX_TRIALS) }.fixture(*symptom)
            });
            [("log", log), ("json", format!("{facts:#}\n").into_bytes())].into_iter().try_for_each(
                |(extension, content)| {
                    let path = folder.join(format!("{stem}.{extension}"));
                    std::fs::write(&path, content).map_err(RegressError::write(&path))
                },
            )
        };
        self.threads.install(|| examples.par_iter().try_for_each(write))?;
        Ok(Shrunk { fixtures: examples.len(), kinds })
    }
}

/// For each kind, a file name and its example in the smallest log.
fn examples(report: &ParserComparison) -> Vec<(String, &ComparedLog, Symptom<'_>)> {
    let mut raised = BTreeMap::<_, Vec<_>>::new();
    for incident in report.incidents.iter().filter(|incident| incident.is_change) {
        if let Fault::Raised { exception, place, .. } = &incident.fault {
            raised.entry((incident.side, exception, place)).or_default().push(&incident.attempt);
        }
    }
    let raised = raised.into_iter().filter_map(|((side, exception, _), attempts)| {
        let attempt = attempts.into_iter().min_by_key(|attempt| attempt.size)?;
        Some((format!("{side} raises {exception}"), attempt, Symptom::Raises(side, exception)))
    });
    let mut kinds = std::collections::BTreeSet::new();
    let changed = report.groups().into_iter().filter(|group| kinds.insert(group.kind)).filter_map(|group| {
        let (attempt, change) = group.changes.into_iter().min_by_key(|(attempt, _)| attempt.size)?;
        Some((format!("{} {}", group.kind.ruling, group.kind).replace("->", "to"), attempt, Symptom::Change(change)))
    });
    let mut taken = HashSet::new();
    let named = raised.chain(changed).map(|(title, attempt, symptom)| {
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        stem.truncate(100);
        if !taken.insert(stem.clone()) {
            stem = format!("{stem}_{}", taken.len());
            taken.insert(stem.clone());
        }
        (stem, attempt, symptom)
    });
    named.collect()
}

/// Tries shorter logs on both parsers.
struct Trial<'a> {
    case: Case<'a>,
    old: &'a Parser,
    new: &'a Parser,
    readers: Vec<&'a Reader>,
    left: Cell<usize>,
}

impl Trial<'_> {
    fn fixture(&self, symptom: Symptom<'_>) -> (Vec<u8>, Value) {
        let lines: Vec<_> = self.case.bytes.split_inclusive(|byte| *byte == b'\n').collect();
        let join = |kept: &[usize]| kept.iter().map(|&index| lines[index]).collect::<Vec<_>>().concat();
        let kept = match symptom {
            Symptom::Change(change) => {
                // Context can decide what a line means, so the exact reading of the name must not change either.
                let truth = self.truth(self.case.bytes, &change.name);
                let evidence = change.line.and_then(|line| (line as usize).checked_sub(1));
                minimise(lines.len(), &self.left, |kept| {
                    let log = join(kept);
                    evidence.is_none_or(|line| line >= lines.len() || kept.binary_search(&line).is_ok())
                        && self.truth(&log, &change.name) == truth
                        && self.shows(change, self.case_of(kept, &log))
                })
            }
            Symptom::Raises(side, class) => minimise(lines.len(), &self.left, |kept| {
                let answer =
                    self.ask(if side == Side::Old { self.old } else { self.new }, self.case_of(kept, &join(kept)));
                matches!(answer, Some(Err(Fault::Raised { exception, .. })) if exception == class)
            }),
        };
        let log = join(&kept);
        let mut facts = json!({"instance_id": self.case.instance_id, "log_parser": self.case.log_parser()});
        facts["lines"] = kept.iter().map(|index| index + 1).collect();
        for (side, parser) in [("old", self.old), ("new", self.new)] {
            facts[side] = match self.ask(parser, self.case_of(&kept, &log)) {
                Some(Ok(answer)) => json!(answer.statuses),
                Some(Err(fault)) => json!(fault.to_string()),
                None => Value::Null,
            };
        }
        if let Symptom::Change(change @ Change { name, kind, exact, .. }) = symptom {
            facts["kind"] = kind.to_string().into();
            facts["ruling"] = kind.ruling.to_string().into();
            facts["expected"] = match (kind.ruling, kind.nature) {
                (Ruling::Undecided, _) => Value::Null,
                (_, Nature::Test) => json!({name: exact}),
                (Ruling::Fix, _) => json!({change.new_name(): kind.new}),
                (Ruling::Break, _) => json!({name: kind.old}),
            };
        }
        if let Ok(log) = Log::decode(&log) {
            facts["exact"] = best_reading(&self.readers, &log).tests.iter().map(|test| (test.id, word(test))).collect();
        }
        (log, facts)
    }

    /// The case of the log that these of its lines make.
    fn case_of<'c>(&'c self, kept: &[usize], bytes: &'c [u8]) -> Case<'c> {
        let stdout_lines = self.case.stdout_lines.map(|all| kept.partition_point(|&line| line < all));
        Case { bytes, stdout_lines, ..self.case }
    }

    /// `None` from a snapshot and from `published`, which know only whole logs.
    fn ask(&self, parser: &Parser, case: Case<'_>) -> Option<Result<Answer, Fault>> {
        let answer = (parser.recording().is_none() && !parser.is_published()).then(|| parser.ask(case).answer);
        if matches!(answer, Some(Err(Fault::Hung | Fault::Died(_)))) {
            // Each such trial costs a timeout or a new process.
            self.left.set(self.left.get() / 4);
        }
        answer
    }

    fn shows(&self, change: &Change, case: Case<'_>) -> bool {
        let sides = [(self.old, &*change.name, &change.kind.old), (self.new, change.new_name(), &change.kind.new)];
        sides.into_iter().all(|(parser, name, status)| {
            let gives = |answer: Answer| answer.status(name) == status.as_deref();
            self.ask(parser, case).is_none_or(|answer| answer.is_ok_and(gives))
        })
    }

    /// The runner, and the true status of `name`.
    fn truth(&self, bytes: &[u8], name: &str) -> Option<(Option<String>, Option<&'static str>)> {
        let log = Log::decode(bytes).ok()?;
        let reading = best_reading(&self.readers, &log);
        Some((reading.framework.map(str::to_owned), true_status(&Matcher::new(&reading).tests_named(name))))
    }
}

/// Drops ever smaller runs of `0..count` while `holds`, until no single one can go or no trials are `left`.
fn minimise(count: usize, left: &Cell<usize>, holds: impl Fn(&[usize]) -> bool) -> Vec<usize> {
    let mut kept: Vec<_> = (0..count).collect();
    let mut run = count.div_ceil(2).max(1);
    loop {
        let (before, mut end) = (kept.len(), kept.len());
        // From the end, so that dropping a run does not move the runs still to be tried.
        while end > 0 && left.get() > 0 {
            left.set(left.get() - 1);
            let start = end.saturating_sub(run);
            let shorter = [&kept[..start], &kept[end..]].concat();
            if holds(&shorter) {
                kept = shorter;
            }
            end = start;
        }
        if left.get() == 0 || (run == 1 && kept.len() == before) {
            return kept;
        }
        run = run.div_ceil(2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_that_matter_are_kept_and_in_few_trials() {
        let left = Cell::new(MAX_TRIALS);
        let needed = [0, 4_321, 9_999];
        assert_eq!(minimise(10_000, &left, |kept| needed.iter().all(|line| kept.contains(line))), needed);
        assert!(MAX_TRIALS - left.get() < 100);
    }

    #[test]
    fn running_out_of_trials_keeps_what_still_holds() {
        assert_eq!(minimise(8, &Cell::new(1), |kept| kept.contains(&0)), [0, 1, 2, 3]);
    }
}
