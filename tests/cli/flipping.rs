//! Why a test flips.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::json;

use crate::curating::emitted;
use crate::evaluation::{GOLD, pytest, task};
use crate::sandbox::Sandbox;

const REASONS: &str = "SELECT test_id, reason, fault, culprit FROM flaky_faults ORDER BY 1";

fn gold_runs(logs: impl IntoIterator<Item = String>, pass_to_pass: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    logs.into_iter().zip(0..).for_each(|(log, run)| sandbox.attempt(&format!("gold-{run}"), "shop-1", GOLD, &log));
    sandbox.ingest_with(&[task("shop-1", "a", pass_to_pass)]);
    sandbox
}

fn with_packages(log: &str, packages: &str) -> String {
    format!("+ pip install -e .\nSuccessfully installed {packages}\n{log}")
}

#[test]
fn drift_names_its_packages_and_removes_no_name() {
    let (old, new) = ("Pygments-2.17.2 certifi-2023.1.1 six-1.16.0", "Pygments-2.19.1 certifi-2025.1.1 six-1.16.0");
    let logs = [(old, "a html dice"), (old, "a html dice!"), (new, "a html! dice")];
    let sandbox = gold_runs(logs.map(|(packages, tests)| with_packages(&pytest(tests), packages)), "html dice");

    let drift = "t.py::html,drift,environment,\"pygments 2.17.2 -> 2.19.1, certifi 2023.1.1 -> 2025.1.1\"";
    assert_eq!(sandbox.csv(REASONS), ["t.py::dice,unknown,test,", drift]);
    sandbox.ok(&["flaky", "--emit", "out.jsonl"]);
    assert_eq!(emitted(&sandbox), [task("shop-1", "a", "html")]);
}

/// Each of the 24 orders of four tests. `victim` fails after `polluter`, and `needy` unless `a` came first.
fn shuffled() -> impl Iterator<Item = String> {
    (0..24).map(|seed| {
        let (mut left, mut order) = (vec!["a", "needy", "polluter", "victim"], Vec::new());
        for pick in [seed / 6, seed / 2 % 3, seed % 2, 0] {
            let test = left.remove(pick);
            let fails = test == "victim" && !left.contains(&"polluter") || test == "needy" && left.contains(&"a");
            order.push(format!("{test}{}", if fails { "!" } else { "" }));
        }
        pytest(&order.join(" ")).replace("collected", &format!("Using --randomly-seed={seed}\ncollected"))
    })
}

#[test]
fn order_names_the_test_that_must_or_must_not_come_first_and_a_seed_that_fails() {
    let sandbox = gold_runs(shuffled(), "needy polluter victim");

    assert_eq!(sandbox.csv(REASONS), ["t.py::needy,order,test,t.py::a", "t.py::victim,order,test,t.py::polluter"]);
    let repeated = "SELECT r.status FROM flaky_faults f JOIN attempts a ON a.seed = f.seed
        JOIN results r ON r.attempt_id = a.attempt_id AND r.test_id = f.test_id";
    assert_eq!(sandbox.csv(repeated), ["failed", "failed"]);
    let printed = sandbox.ok(&["flaky"]);
    for words in [
        "fails unless this runs first: t.py::a",
        "fails if this runs first: t.py::polluter",
        "repeat it: pytest -rA -v t.py --randomly-seed=",
    ] {
        assert!(printed.contains(words), "{printed}");
    }
}

#[test]
fn a_few_runs_name_no_culprit_since_chance_could_explain_them() {
    let sandbox = gold_runs(shuffled().step_by(5), "victim");

    assert_eq!(
        sandbox.sql("SELECT DISTINCT reason, culprit FROM flaky_faults"),
        [json!({"reason": "unknown", "culprit": null})]
    );
}

#[test]
fn an_outage_the_network_and_a_timeout_are_told_apart() {
    let raising = |tests, error| pytest(tests).replace("ValueError: too late", error);
    let logs = [
        pytest("a net slow m1 m2 m3 m4 m5"),
        raising("a net! slow m1 m2 m3 m4 m5", "ConnectionRefusedError: [Errno 111] Connection refused"),
        raising("a net slow! m1 m2 m3 m4 m5", "Failed: Timeout >10.0s"),
        raising("a net slow m1! m2! m3! m4! m5!", "ConnectionRefusedError: [Errno 111] Connection refused"),
    ];
    let sandbox = gold_runs(logs, "net slow m1");

    let reasons = sandbox.csv("SELECT reason, fault, count(*) FROM flaky_faults GROUP BY 1, 2 ORDER BY 1");
    assert_eq!(reasons, ["network,test,1", "outage,environment,5", "timeout,test,1"]);
    let printed = sandbox.ok(&["flaky"]);
    assert!(printed.contains("outage, 5 tests") && printed.contains("and 2 more"), "{printed}");
}

#[test]
fn tests_that_fail_together_are_an_outage_only_if_they_do_so_at_several_tasks_in_one_run() {
    for (tasks, reason) in [(2, "unknown,test"), (3, "outage,environment")] {
        let (sandbox, instances) = (Sandbox::new(), Vec::from_iter((0..tasks).map(|task| format!("shop-{task}"))));
        for instance in &instances {
            sandbox.attempt("monday", instance, GOLD, &pytest("a m1 m2 m3 m4 m5"));
            sandbox.attempt("tuesday", instance, GOLD, &pytest("a m1! m2! m3! m4! m5!"));
        }
        sandbox.ingest_with(&Vec::from_iter(instances.iter().map(|instance| task(instance, "a", "m1"))));

        assert_eq!(sandbox.csv("SELECT DISTINCT reason, fault FROM flaky_faults"), [reason]);
    }
}

/// The reason, culprit and command of `b`, after a run with each of `hash seed, time zone, workers`. With `!`, it fails.
fn after_settings(settings: &str) -> Vec<String> {
    let log = |setting: &str| {
        let parts: Vec<_> = setting.trim_end_matches('!').split(',').collect();
        let log = pytest(if setting.ends_with('!') { "a b!" } else { "a b" });
        let workers = parts.get(2).map(|workers| format!("{workers} workers [2 items]"));
        let log = log.replace("collected 2 items", workers.as_deref().unwrap_or("collected 2 items"));
        format!("+ export PYTHONHASHSEED={} TZ={}\n{log}", parts[0], parts[1])
    };
    gold_runs(settings.split(' ').map(log), "b").csv("SELECT reason, culprit, reproduce FROM flaky_faults")
}

#[test]
fn logs_that_were_made_elsewhere_show_the_setting_that_matters() {
    assert_eq!(
        after_settings("1,UTC! 2,UTC 1,UTC! 2,UTC 1,UTC! 2,UTC 1,UTC! 2,UTC"),
        ["hash_seed,PYTHONHASHSEED=1,PYTHONHASHSEED=1 TZ=UTC pytest -rA -v t.py"]
    );
    assert_eq!(
        after_settings("0,CET! 1,JST-9! 2,UTC 3,UTC 4,UTC 5,UTC 6,UTC 7,UTC 8,UTC 9,UTC"),
        ["time_zone,TZ=CET,PYTHONHASHSEED=0 TZ=CET pytest -rA -v t.py"]
    );
    let parallel = after_settings("0,UTC,4! 1,UTC,4! 2,UTC,4! 3,UTC 4,UTC 5,UTC 6,UTC 7,UTC 8,UTC 9,UTC");
    assert!(parallel[0].starts_with("parallel,workers=4,"), "{parallel:?}");
    assert!(after_settings("1,UTC! 1,UTC")[0].starts_with("random,,"));
}

#[test]
fn a_setting_is_no_reason_if_chance_or_another_fits_as_well() {
    let never_repeated = "0,UTC! 1,UTC 2,UTC! 3,UTC 4,UTC! 5,UTC 6,UTC! 7,UTC 8,UTC! 9,UTC";
    let changed_together = "1,CET! 2,UTC 1,CET! 2,UTC 1,CET! 2,UTC 1,CET! 2,UTC";
    for settings in [never_repeated, changed_together, "1,UTC! 2,UTC"] {
        assert!(after_settings(settings)[0].starts_with("unknown,,"), "{settings}");
    }
}

#[test]
fn a_test_that_flips_in_two_phases_is_listed_once() {
    let sandbox = Sandbox::new();
    for (run, patch, tests) in [("g1", GOLD, "a b"), ("g2", GOLD, "a b!"), ("b1", "", "a! b"), ("b2", "", "a! b!")] {
        sandbox.attempt(run, "shop-1", patch, &pytest(tests));
    }
    sandbox.ingest_with(&[task("shop-1", "a", "b")]);

    assert_eq!(sandbox.csv("SELECT phase FROM flaky_tests ORDER BY 1"), ["baseline", "gold"]);
    assert_eq!(sandbox.csv("SELECT test_id, phase FROM flaky_faults"), ["t.py::b,gold"]);
    assert!(sandbox.ok(&["flaky"]).contains("testsift rerun --instance shop-1 -- COMMAND {tests}"));
}

/// Sixty shuffles of these tests, in which one fails if its polluter, if it has one, ran first.
fn polluted(tests: usize, polluter: fn(usize) -> Option<usize>) -> Sandbox {
    let shuffle = |run: u64| {
        let (mut order, mut ran) = (Vec::from_iter(0..tests), HashSet::new());
        order.sort_by_cached_key(|test| BuildHasherDefault::<DefaultHasher>::default().hash_one((run, test)));
        let results = order.into_iter().map(|test| {
            ran.insert(test);
            format!("t{test}{} ", if polluter(test).is_some_and(|it| ran.contains(&it)) { "!" } else { "" })
        });
        pytest(&results.collect::<String>())
    };
    gold_runs((0..60).map(shuffle), "")
}

#[test]
fn every_victim_is_found_however_many_a_polluter_has() {
    let sandbox = polluted(260, |test| (test > 1).then_some(usize::from(test == 99)));

    let culprits = sandbox.csv("SELECT reason, fault, culprit, count(*) FROM flaky_faults GROUP BY 1, 2, 3 ORDER BY 3");
    assert_eq!(culprits, ["order,test,t.py::t0,257", "order,test,t.py::t1,1"]);
}

#[test]
fn every_victim_is_found_when_each_has_a_polluter_of_its_own() {
    let sandbox = polluted(480, |test| (test % 2 == 1).then(|| test - 1));

    let culprits = sandbox.csv("SELECT reason, count(*), count(DISTINCT culprit) FROM flaky_faults GROUP BY 1");
    assert_eq!(culprits, ["order,240,240"]);
}

#[test]
fn a_report_counts_every_retry() {
    let retry = "t.py::a RERUN [100%]\n";
    let sandbox = gold_runs([pytest("a?").replace(retry, &retry.repeat(25)).replace("1 rerun", "25 rerun")], "");

    sandbox.ok(&["report", "--out", "page.html"]);

    assert!(sandbox.read("page.html").contains("passed 1 of 26"));
}
