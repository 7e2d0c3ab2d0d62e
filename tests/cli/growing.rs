//! Large inputs take no more room and memory than their size calls for, and give the same answers.

use std::fs;

use crate::evaluation::{NO_PATCH, pytest, task};
use crate::sandbox::{Ran, Sandbox};

/// A store of one loose log that holds so many whole runs. Every third one fails.
fn reruns(runs: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    // Noise that does not compress, so that each copy of the log would show in the store's size.
    let noise = |run: usize| (0..200_u64).map(move |at| (at + 200 * run as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let run = |run: usize| {
        let log = pytest(if run % 3 == 2 { "a b!" } else { "a b" });
        let unmarked = log.lines().filter(|line| !line.contains(">>>>>")).map(|line| format!("{line}\n"));
        noise(run).map(|number| format!("{number:x}\n")).chain(unmarked).collect::<String>()
    };
    sandbox.write("reruns.log", (0..runs).map(run).collect::<String>());
    sandbox.write("tasks.jsonl", task("shop-1", "a", "b").to_string());
    sandbox.ok(&["ingest", "reruns.log", "--instance", "shop-1", "--phase", "gold", "--dataset", "tasks.jsonl"]);
    sandbox
}

const VERDICTS: &str = "SELECT count(*) AS runs, sum(CAST(resolved AS INT)) AS resolved FROM verdicts";

#[test]
fn a_log_of_many_runs_is_stored_once() {
    let sandbox = reruns(300);

    let files = fs::read_dir(sandbox.path(".testsift/inputs")).unwrap();
    let stored: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();

    assert_eq!(sandbox.csv(VERDICTS), ["300,200"]);
    assert!(stored < fs::metadata(sandbox.path("reruns.log")).unwrap().len(), "{stored} bytes");
}

#[test]
fn each_run_of_a_log_is_regraded_and_explained_from_the_store_alone() {
    let sandbox = reruns(6);
    fs::remove_file(sandbox.path("reruns.log")).unwrap();
    let last = sandbox.csv("SELECT attempt_id FROM verdicts WHERE NOT resolved ORDER BY line DESC LIMIT 1").remove(0);

    assert!(sandbox.ok(&["explain", &last]).contains("FAILED t.py::b - ValueError"));

    sandbox.write("mended.jsonl", task("shop-1", "a", "").to_string());
    assert!(sandbox.ok(&["diff", "tasks.jsonl", "mended.jsonl"]).starts_with("2 verdicts would flip"));
    sandbox.ok(&["ingest", "--dataset", "mended.jsonl", "--replace"]);
    assert_eq!(sandbox.csv(VERDICTS), ["6,6"]);
    sandbox.ok(&["ingest", "--repair"]);
    assert_eq!(sandbox.csv("SELECT count(*) FROM results WHERE status = 'failed'"), ["2"]);
}

#[test]
fn checks_and_results_join_a_few_layers_at_a_time_with_the_same_answer() {
    let sandbox = Sandbox::new();
    let names =
        |task: u64| (0..1200).map(move |at| format!("t{:x}", (at + 1200 * task).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let listed = |number| Vec::from_iter(names(number)).join(" ");
    sandbox.ingest_with(&Vec::from_iter((1..=5).map(|number| task(&format!("shop-{number}"), "a", &listed(number)))));
    for number in 1..=5 {
        sandbox.attempt("run", &format!("shop-{number}"), "x", &pytest(&format!("a! other {}", listed(number))));
        sandbox.ok(&["ingest", "logs", "--quiet"]);
    }
    // This supersedes a row of the first layer.
    sandbox.attempt("run", "shop-1", "x", &pytest(&format!("a other {}", listed(1))));
    sandbox.ok(&["ingest", "logs", "--quiet"]);
    let query = "SELECT r.status, count(*) AS n, count(c.name) AS listed
        FROM results r LEFT JOIN checks c USING (attempt_id, test_id) GROUP BY 1 ORDER BY 1";
    let in_little_memory = |query: &str| {
        Ran::of(sandbox.command(&["sql", query, "--format", "csv"]).env("TESTSIFT_MEMORY_LIMIT", "64M")).stdout
    };

    assert!(in_little_memory(&format!("EXPLAIN {query}")).contains("layerwise"));
    assert_eq!(in_little_memory(query), "status,n,listed\nfailed,4,4\npassed,6006,6001\n");
    assert_eq!(sandbox.csv(query), ["failed,4,4", "passed,6006,6001"]);
}

#[test]
fn transitions_hold_only_the_tests_of_the_baselines_in_memory() {
    let sandbox = Sandbox::new();
    sandbox.attempt("baseline", "shop-1", NO_PATCH, &pytest("a! b"));
    (0..40).for_each(|run| sandbox.attempt(&format!("run-{run}"), "shop-1", &run.to_string(), &pytest("a b")));
    sandbox.ingest_with(&[task("shop-1", "a", "b")]);

    let plan = sandbox.ok(&["sql", "EXPLAIN FORMAT INDENT SELECT * FROM transitions", "--format", "csv"]);

    // A hash join holds its left side.
    let mut joins = plan.lines().filter(|line| line.contains("HashJoinExec") && line.contains("test_before@"));
    assert!(joins.next().unwrap().contains("join_type=Right"), "{plan}");
}
