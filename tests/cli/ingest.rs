//! Layouts, identity, flags and refusals of `ingest`.

use std::fs;

use serde_json::json;

use crate::evaluation::{GOLD, diff, pytest, task};
use crate::sandbox::{Sandbox, checkout};

const SHOP: &str = "acme__shop-1";
const APPLY_FAILED: &str = "2025-10-04 18:08:43,268 - INFO - >>>>> Patch Apply Failed:\npatch: **** malformed patch\n";

fn labels(sandbox: &Sandbox) -> Vec<String> {
    sandbox.csv("SELECT run, model, instance_id, phase FROM attempts ORDER BY run, model, instance_id")
}

#[test]
fn the_summary_of_the_demo_gives_scores_causes_flaky_tests_and_a_next_step() {
    let sandbox = Sandbox::new();
    let summary =
        sandbox.ok(&["ingest", &checkout("corpora/demo/logs"), "--dataset", &checkout("corpora/demo/tasks.jsonl")]);

    assert!(summary.starts_with(".testsift: 42 new attempts.\n"), "{summary}");
    assert!(summary.lines().any(|line| line.starts_with("candidate-b") && line.contains("5/6")), "{summary}");
    assert!(summary.contains("Top causes: f2p_failed 7, p2p_failed 3,"), "{summary}");
    assert!(summary.contains("Flaky tests: 1, of which 1 in a task's lists."), "{summary}");
    for suggested in summary.lines().filter_map(|line| line.strip_prefix("  testsift ")).filter(|it| *it != "view") {
        sandbox.ok(&suggested.split(' ').collect::<Vec<_>>());
    }
}

#[test]
fn the_docker_layout_includes_attempts_without_test_output() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, GOLD, &pytest("a b"));
    sandbox.write(&format!("logs/night/model/{SHOP}/run_instance.log"), APPLY_FAILED);
    sandbox.write(&format!("logs/night/model/{SHOP}/patch.diff"), diff("shop.py", "other"));
    sandbox.ingest_with(&[task(SHOP, "a", "b")]);

    assert_eq!(
        sandbox.csv("SELECT run, model, phase, resolved, cause FROM verdicts ORDER BY model"),
        ["night,gold,gold,true,", "night,model,candidate,false,patch_apply_failed"]
    );
}

#[test]
fn test_output_that_arrives_later_replaces_the_harness_log() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("logs/night/model/{SHOP}/run_instance.log"), "2025-10-04 18:08:43,268 - INFO - Creating\n");
    sandbox.ingest_with(&[task(SHOP, "a", "")]);
    sandbox.attempt("night", SHOP, "fix", &pytest("a"));
    sandbox.ok(&["ingest", "logs"]);

    assert_eq!(sandbox.csv("SELECT resolved FROM verdicts"), ["true"]);
}

#[test]
fn the_leaderboard_layout_takes_its_run_from_the_submission() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("agent-7/logs/{SHOP}/test_output.txt"), pytest("a"));
    sandbox.ok(&["ingest", "agent-7/logs"]);

    assert_eq!(labels(&sandbox), [format!("agent-7,,{SHOP},candidate")]);
}

#[test]
fn the_flat_layout_takes_the_last_prediction_and_makes_two_runs_of_two_folders() {
    let sandbox = Sandbox::new();
    for folder in ["logs", "eval_logs"] {
        sandbox.write(&format!("agent/{folder}/{SHOP}.model-3.5.eval.log"), pytest("a"));
    }
    let rows = ["first", GOLD].map(|change| json!({"instance_id": SHOP, "model_patch": diff("shop.py", change)}));
    sandbox.write("agent/predictions.jsonl", format!("{}\n{}\n", rows[0], rows[1]));
    sandbox.write("tasks.jsonl", task(SHOP, "a", "").to_string());
    sandbox.ok(&["ingest", "agent", "--dataset", "tasks.jsonl"]);

    assert_eq!(
        labels(&sandbox),
        [format!("agent,model-3.5,{SHOP},gold"), format!("agent/eval_logs,model-3.5,{SHOP},gold")]
    );
}

#[test]
fn in_swe_smith_the_log_after_the_patch_is_the_baseline() {
    let sandbox = Sandbox::new();
    sandbox.write("smith/bug/test_output.txt", pytest("a!"));
    sandbox.write("smith/bug/test_output_pre_gold.txt", pytest("a"));
    sandbox.ok(&["ingest", "smith"]);

    let phases = "SELECT phase, status FROM attempts JOIN results USING (attempt_id) ORDER BY phase";
    assert_eq!(sandbox.csv(phases), ["baseline,failed", "gold,passed"]);
}

#[test]
fn flags_supply_what_the_path_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("ci/build.log", pytest("a"));
    sandbox.ok(&["ingest", "ci/build.log", "--run", "nightly", "--instance", SHOP, "--phase", "gold"]);

    assert_eq!(labels(&sandbox), [format!("nightly,,{SHOP},gold")]);
}

#[test]
fn the_same_bytes_change_nothing_and_new_bytes_replace() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a! b"));
    sandbox.ingest_with(&[task(SHOP, "a", "b")]);

    let again = sandbox.ok(&["ingest", "logs", &format!("logs/night/model/{SHOP}")]);
    assert!(again.starts_with(".testsift: 0 new attempts, 1 unchanged."), "{again}");

    sandbox.attempt("night", SHOP, "fix", &pytest("a b c"));
    assert!(sandbox.ok(&["ingest", "logs"]).contains("1 replaced"));
    assert_eq!(sandbox.csv("SELECT count(*), bool_and(status = 'passed') FROM results"), ["3,true"]);
}

#[test]
fn two_machines_runs_of_one_name_both_count_with_a_warning() {
    let sandbox = Sandbox::new();
    for (machine, tests) in [("one", "a"), ("two", "a!")] {
        sandbox.write(&format!("{machine}/gold/gold/{SHOP}/test_output.txt"), pytest(tests));
    }
    sandbox.write("tasks.jsonl", task(SHOP, "a", "").to_string());
    let ran = sandbox.run(&["ingest", "one", "two", "--dataset", "tasks.jsonl"]);

    assert_eq!(labels(&sandbox).len(), 2);
    assert!(ran.stderr.contains("--run"), "{}", ran.stderr);
}

#[test]
fn a_new_dataset_regrades_without_the_logs() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a b!"));
    sandbox.ingest_with(&[task(SHOP, "a", "b")]);
    fs::remove_dir_all(sandbox.path("logs")).unwrap();
    sandbox.ingest_with(&[task(SHOP, "a", "")]);

    assert_eq!(sandbox.csv("SELECT resolved, p2p_total FROM verdicts"), ["true,0"]);
}

#[test]
fn a_dataset_that_contradicts_the_stored_one_is_refused_unless_it_replaces_it() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a b!"));
    sandbox.ingest_with(&[task(SHOP, "a", "b")]);
    sandbox.write("mended.jsonl", task(SHOP, "a", "").to_string());

    let error = sandbox.refused(&["ingest", "--dataset", "mended.jsonl"]);
    assert!(["mended.jsonl", "row 1", "PASS_TO_PASS", "--replace"].iter().all(|part| error.contains(part)), "{error}");
    assert_eq!(sandbox.csv("SELECT resolved FROM verdicts"), ["false"]);

    sandbox.ok(&["ingest", "--dataset", "mended.jsonl", "--replace"]);
    assert_eq!(sandbox.csv("SELECT resolved FROM verdicts"), ["true"]);
}

#[test]
fn bad_input_is_named_and_makes_no_store() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a"));
    sandbox.write("notes/todo.txt", "buy milk\n");
    sandbox.write("cut.jsonl", "{\"instance_id\": ");

    assert!(sandbox.refused(&["ingest", "logs", "nowhere"]).contains("`nowhere` does not exist"));
    assert!(sandbox.refused(&["ingest", "notes"]).contains("no test logs in `notes`"));
    assert!(sandbox.refused(&["ingest", "logs", "--dataset", "cut.jsonl"]).contains("cut.jsonl"));
    sandbox.write("empty.jsonl", "");
    assert!(sandbox.refused(&["ingest", "logs", "--predictions", "empty.jsonl"]).contains("it has no rows"));
    assert!(sandbox.refused(&["ingest", "logs", "--shard", "0/2"]).contains("K from 1"));
    assert!(sandbox.refused(&["ingest", "logs", "--store", "notes"]).contains("is not a store"));
    assert!(!sandbox.path(".testsift").exists());
}

#[test]
fn a_log_that_cannot_be_read_is_stored_as_such_and_tried_again() {
    let sandbox = Sandbox::new();
    sandbox.attempt("small", SHOP, "fix", &pytest("a"));
    sandbox.attempt("large", SHOP, "fix", &(pytest("a") + &"noise\n".repeat(1000)));
    sandbox.write("tasks.jsonl", task(SHOP, "a", "").to_string());
    let causes = "SELECT run, cause FROM verdicts ORDER BY run";

    let ran = sandbox.run(&["ingest", "logs", "--dataset", "tasks.jsonl", "--max-log-size", "4K"]);
    assert_eq!(ran.code, Some(3));
    assert!(ran.stderr.contains("logs/large/") && ran.stderr.contains("--max-log-size"), "{}", ran.stderr);
    assert_eq!(sandbox.csv(causes), ["large,unreadable_log", "small,"]);

    sandbox.ok(&["ingest", "logs"]);
    assert_eq!(sandbox.csv(causes), ["large,", "small,"]);
}

#[test]
fn a_wrong_count_and_unnamed_passes_are_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write("ci/miscounted.log", pytest("a b").replace("2 passed", "3 passed"));
    fs::copy(checkout("corpora/pytest/3.10.1-dots.log"), sandbox.path("ci/dots.log")).unwrap();
    let warnings = sandbox.run(&["ingest", "ci"]).stderr;

    assert!(warnings.contains("`ci/miscounted.log`: the results do not add up"), "{warnings}");
    assert!(warnings.contains("`ci/dots.log`: no passing test is named; run the tests with `-"), "{warnings}");
}

#[test]
fn shards_share_the_attempts_out() {
    let sandbox = Sandbox::new();
    (1..=12).for_each(|number| sandbox.attempt("night", &format!("acme__shop-{number}"), "fix", &pytest("a")));

    assert_eq!(sandbox.ok(&["ingest", "logs", "--shard", "1/2", "--quiet"]), "");
    let first = labels(&sandbox).len();
    let second = sandbox.ok(&["ingest", "logs", "--shard", "2/2"]);

    assert!((1..12).contains(&first));
    assert!(second.starts_with(&format!(".testsift: {} new attempts.", 12 - first)), "{second}");
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_loops_never() {
    use std::os::unix::fs::symlink;

    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a"));
    sandbox.write(&format!("elsewhere/model/{SHOP}/test_output.txt"), pytest("a"));
    for (target, link) in [("logs", "logs/night/loop"), ("logs/night", "logs/twin"), ("elsewhere", "logs/day")] {
        symlink(sandbox.path(target), sandbox.path(link)).unwrap();
    }
    sandbox.ok(&["ingest", "logs"]);

    assert_eq!(sandbox.csv("SELECT run FROM attempts ORDER BY run"), ["day", "night"]);
}

#[test]
fn a_stored_task_keeps_the_version_by_which_its_official_parser_chooses() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/run/model/shop-1/test_output.txt", "PASS a.test.js\n\nTests:       1 passed, 1 total\n");
    for (version, official) in [("5.0", "true"), ("2.9", "false")] {
        let task = serde_json::json!({"instance_id": "shop-1", "log_parser": "parse_log_lighthouse", "version": version,
            "FAIL_TO_PASS": ["a.test.js"], "PASS_TO_PASS": []});
        sandbox.write("tasks.jsonl", task.to_string());

        sandbox.ok(&["ingest", "logs", "--dataset", "tasks.jsonl"]);

        assert_eq!(sandbox.csv("SELECT swebench_resolved FROM verdicts"), [official]);
    }
}

#[test]
fn the_summary_is_of_this_ingest_and_not_of_the_store() {
    let sandbox = crate::evaluation::two_runs();
    sandbox.attempt("newest", "shop-1", "z", &pytest("a b!"));

    let ran = sandbox.run(&["ingest", "logs"]);

    assert!(ran.stdout.contains("1 new attempt, 11 unchanged") && ran.stdout.contains("Top causes: p2p_failed 1."));
    assert!(!ran.stdout.contains("old") && !ran.stderr.contains("differ"), "{ran:?}");
}
