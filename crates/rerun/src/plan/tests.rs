//! The plan against simulated suites.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::*;
use crate::trial::Results;

/// One test's turn in a simulated run.
struct Turn<'a> {
    test: usize,
    trial: &'a Trial,
    earlier: &'a [usize],
    /// From 0 to 99, and different each time.
    dice: u64,
}

impl Turn<'_> {
    fn after(&self, test: usize) -> bool {
        self.earlier.contains(&test)
    }
}

struct Simulation {
    suite: Suite,
    runs: Vec<(Trial, Results)>,
}

impl Simulation {
    /// Follows the plan to its end, `batch` runs at a time. A test for which `fails` gives none is skipped.
    fn new(tests: usize, luck: u64, batch: usize, fails: impl Fn(&Turn<'_>) -> Option<bool>) -> Self {
        let suite = Suite { tests: (0..tests).map(|test| test.to_string()).collect(), has_workers: true };
        let mut runs = Vec::new();
        loop {
            let steps = next(Some(&suite), &History::new(runs.iter().map(|(trial, it)| (trial, it))), batch);
            if steps.is_empty() {
                return Self { suite, runs };
            }
            assert!(runs.len() < 1000, "the plan does not end");
            for Step { trial, .. } in steps {
                let order = if trial.tests.is_empty() { suite.tests.clone() } else { trial.tests.to_vec() };
                let numbers: Vec<usize> = order.iter().map(|test| test.parse().unwrap()).collect();
                let outcomes = numbers.iter().enumerate().filter_map(|(at, &test)| {
                    let dice = xxh3_64_with_seed(format!("{} {test}", runs.len()).as_bytes(), luck) % 100;
                    Some((test.to_string(), fails(&Turn { test, trial: &trial, earlier: &numbers[..at], dice })?))
                });
                let results = Results { failed: outcomes.collect(), order };
                runs.push((trial, results));
            }
        }
    }

    fn history(&self) -> History<'_> {
        History::new(self.runs.iter().map(|(trial, results)| (trial, results)))
    }

    /// How often a list of tests was run, and how often its last failed.
    fn record(&self, tests: &[usize]) -> (usize, usize) {
        let ids: Vec<_> = tests.iter().map(ToString::to_string).collect();
        let runs: Vec<_> = self.runs.iter().filter(|(trial, _)| *trial.tests == ids).collect();
        (runs.len(), runs.iter().filter(|(_, results)| results.failed[&ids[ids.len() - 1]]).count())
    }

    /// Whether two trials that `differs` turns into each other give `test` both outcomes, and each came four more times.
    fn shows(&self, test: usize, differs: fn(&Trial, &Trial) -> Trial) -> bool {
        let (history, test) = (self.history(), test.to_string());
        let again = |failed| history.trials.iter().map(|it| it.count(&test, failed).saturating_sub(1)).sum::<usize>();
        let with = |failed| Vec::from_iter(history.trials.iter().filter(|it| it.count(&test, failed) == it.runs.len()));
        let (failing, passing) = (with(true), with(false));
        let mut pairs = failing.iter().flat_map(|failing| passing.iter().map(move |passing| (failing, passing)));
        pairs.any(|(a, b)| differs(a.trial, b.trial) == *b.trial) && again(true) >= 4 && again(false) >= 4
    }

    fn flips_when_held(&self, test: usize) -> bool {
        let (history, test) = (self.history(), test.to_string());
        history.trials.iter().any(|it| !it.trial.parallel && it.count(&test, true) > 0 && it.count(&test, false) > 0)
    }
}

fn in_seed(a: &Trial, b: &Trial) -> Trial {
    Trial { hash_seed: b.hash_seed, ..a.clone() }
}

fn in_zone(a: &Trial, b: &Trial) -> Trial {
    Trial { time_zone: b.time_zone.clone(), ..a.clone() }
}

#[test]
fn a_steady_suite_is_run_29_times_and_never_twice_alike() {
    let simulation = Simulation::new(10, 0, 1, |turn| Some(turn.test == 3));

    assert_eq!([simulation.runs.len(), simulation.history().trials.len()], [29, 29]);
    assert_eq!(simulation.history().whole_runs(&simulation.suite), 29);
}

#[test]
fn five_causes_are_told_apart_within_sixty_runs() {
    for luck in 0..200 {
        let first = luck as usize % 40;
        let [setter, victim, hashed, zoned, lottery, brittle, polluter] = [0, 2, 5, 7, 11, 15, 19].map(|it| it + first);
        let simulation = Simulation::new(60, luck, 1, |turn| {
            let odd_hash = xxh3_64_with_seed(&turn.trial.hash_seed.to_le_bytes(), luck) % 2 == 1;
            Some(
                turn.test == victim && turn.after(polluter)
                    || turn.test == brittle && !turn.after(setter)
                    || turn.test == hashed && odd_hash
                    || turn.test == zoned && turn.trial.time_zone != "UTC"
                    || turn.test == lottery && turn.dice < 40,
            )
        });

        assert!(simulation.runs.len() <= 60, "{luck}: {} runs", simulation.runs.len());
        assert_eq!([simulation.record(&[victim]), simulation.record(&[polluter, victim])], [(2, 0), (2, 2)], "{luck}");
        assert_eq!([simulation.record(&[brittle]), simulation.record(&[setter, brittle])], [(2, 2), (2, 0)], "{luck}");
        assert!(simulation.shows(hashed, in_seed) && simulation.shows(zoned, in_zone), "{luck}");
        assert!(simulation.flips_when_held(lottery), "{luck}");
    }
}

#[test]
fn a_polluter_is_found_among_thousands_though_others_clean_up_after_it() {
    let simulation = Simulation::new(2000, 0, 1, |turn| {
        let last = turn.earlier.iter().rfind(|test| [1500, 1700, 300].contains(test));
        Some(turn.test == 700 && last == Some(&1500))
    });

    assert_eq!(simulation.record(&[1500, 700]), (2, 2));
    assert!(simulation.runs.len() <= 50, "{} runs", simulation.runs.len());
}

#[test]
fn two_tests_that_pollute_only_together_end_in_lists_that_differ_in_one_of_them() {
    let simulation = Simulation::new(30, 0, 1, |turn| Some(turn.test == 4 && turn.after(10) && turn.after(20)));

    let is_partial = |trial: &Trial| (1..30).contains(&trial.tests.len());
    let history = simulation.history();
    let repeated: Vec<_> = history.trials.iter().filter(|it| is_partial(it.trial) && it.runs.len() == 2).collect();
    let lists = [true, false].map(|failed| &repeated.iter().find(|it| it.count("4", failed) == 2).unwrap().trial.tests);
    let extra: Vec<_> = lists[0].iter().filter(|test| !lists[1].contains(test)).collect();
    assert!(extra == ["10"] || extra == ["20"], "{lists:?}");
}

#[test]
fn a_race_is_repeated_in_parallel_and_tried_with_one_worker() {
    let simulation = Simulation::new(10, 1, 1, |turn| Some(turn.test == 2 && turn.trial.parallel && turn.dice < 70));

    let history = simulation.history();
    let race = history.trials.iter().find(|it| it.trial.parallel && it.runs.len() > 4).unwrap();
    assert_eq!(history.of(&Trial { parallel: false, ..race.trial.clone() }).len(), 1);
}

#[test]
fn tests_with_one_cause_share_their_runs() {
    let runs = |flaky| Simulation::new(100, 0, 1, |turn| Some(turn.test < flaky && turn.trial.hash_seed % 2 == 1)).runs;

    assert_eq!(runs(50).len(), runs(1).len());
}

#[test]
fn a_batch_shows_what_single_runs_do() {
    let fails = |turn: &Turn<'_>| Some(turn.test == 1 && turn.after(8) || turn.test == 5 && turn.trial.hash_seed == 2);
    let simulation = Simulation::new(10, 0, 100, fails);

    assert_eq!(simulation.record(&[8, 1]), (2, 2));
    assert!(simulation.shows(5, in_seed));
}

#[test]
fn the_plan_ends_when_tests_fail_and_are_skipped_at_random() {
    for luck in 0..50 {
        let simulation = Simulation::new(6, luck, 1, |turn| (turn.dice >= 20).then_some(turn.dice >= 80));

        assert!(simulation.runs.len() <= 60, "{luck}: {} runs", simulation.runs.len());
    }
}
