//! Results in a piece of a runner's output, such as what `tail`, `head` or `grep` left of it.
//!
//! A fragment cannot be checked against the runner's count, so it is no [`Reading`] and nothing can be graded by it.

use foldhash::{HashMap, HashSet};

use crate::lines::Lines;
use crate::runners::cargo;
use crate::{Log, Reader, Reading, Tally, Test, pytest, sympy, unittest};

/// What a piece of output shows of a test run.
#[derive(Debug, Clone, Default)]
pub struct Fragment<'a> {
    /// Each test that it names, with its last outcome there.
    pub tests: Vec<Test<'a>>,
    /// The results of runs that those tests started, as pytest's own tests do.
    pub nested: Vec<Test<'a>>,
    /// Whether it has a result or a runner's closing count.
    pub shows_runner: bool,
    /// Whether some test ran, named or not.
    pub shows_tests: bool,
    /// Whether it is whole after all, and names every test that ran.
    pub names_all: bool,
}

impl Reader {
    /// Reads output that may lack its start, its end or any lines between.
    pub fn read_fragment<'a>(&'a self, log: &'a Log<'_>) -> Fragment<'a> {
        let runs = self.read_runs(log);
        let names_all = runs.iter().all(names_all);
        let mut tests: Vec<_> = runs.iter().flat_map(|run| &run.tests).copied().collect();
        let echoes: HashSet<_> =
            runs.iter().flat_map(|run| &run.echoes).filter(|echo| echo.nested).map(|echo| echo.line).collect();
        let mut nested = Vec::new();
        if !names_all || !echoes.is_empty() {
            let known: HashSet<_> = tests.iter().map(|test| test.id).collect();
            let known_lines: HashSet<_> = tests.iter().map(|test| test.line).collect();
            let readers = [pytest::lone_results, unittest::lone_results, sympy::lone_results, cargo::lone_results];
            let lone = readers.into_iter().flat_map(|read| read(Lines::new(log.text(), 1), &log.arena));
            for test in lone.filter(|test| !known.contains(test.id) && !known_lines.contains(&test.line)) {
                if echoes.contains(&test.line) {
                    nested.push(test);
                } else if !names_all {
                    tests.push(test);
                }
            }
            tests.sort_by_key(|test| test.line);
        }
        let last: HashMap<_, _> = tests.iter().enumerate().map(|(place, test)| (test.id, place)).collect();
        let tests: Vec<_> =
            tests.iter().enumerate().filter(|(place, test)| last[test.id] == *place).map(|(_, test)| *test).collect();
        let counts_tests = |run: &Reading<'_>| run.counted_passes > 0 || run.completed && run.counted_failures > 0;
        Fragment {
            shows_runner: !tests.is_empty() || runs.iter().any(|run| run.closing_line.is_some()),
            shows_tests: !tests.is_empty() || runs.iter().any(counts_tests),
            names_all,
            nested,
            tests,
        }
    }
}

fn names_all(run: &Reading<'_>) -> bool {
    let counted = run.counted_passes.saturating_add(run.counted_failures) as usize;
    run.completed && run.tally == Tally::Agrees && !run.hides_passes && run.tests.len() >= counted
}
