//! Verdicts that no log settles, and runs of which only the verdicts were kept.

use serde_json::{Value, json};

use crate::evaluation::{diff, id, pytest};
use crate::harnesses::{attempts, dataset, junit};
use crate::sandbox::{Sandbox, pick};

const TASKS: [&str; 4] = ["acme__shop-1", "acme__shop-2", "acme__shop-3", "acme__shop-4"];
const SCORES: &str = "SELECT run, model, resolved, submitted, by_harness, undecided FROM scores ORDER BY 1, 2";

/// swebench's summary of a run that resolves the first task, fails the second, and has an empty patch and an error.
fn summary() -> Value {
    json!({
        "total_instances": 4, "submitted_ids": TASKS, "completed_ids": TASKS[..2], "resolved_ids": [TASKS[0]],
        "unresolved_ids": [TASKS[1]], "empty_patch_ids": [TASKS[2]], "error_ids": [TASKS[3]],
    })
}

fn report(instance: &str, resolved: bool) -> String {
    let (fixed, unfixed) = if resolved { (vec![id("a")], vec![]) } else { (vec![], vec![id("a")]) };
    let lists = json!({"FAIL_TO_PASS": {"success": fixed, "failure": unfixed}, "PASS_TO_PASS": {"success": [id("b")], "failure": []}});
    json!({instance: {"patch_exists": true, "resolved": resolved, "tests_status": lists}}).to_string()
}

fn leaderboard(sandbox: &Sandbox, submission: &str, resolved: &[&str]) {
    let results = json!({"no_generation": [], "no_logs": [], "resolved": resolved});
    sandbox.write(&format!("{submission}/results/results.json"), results.to_string());
}

#[test]
fn each_kind_of_summary_is_a_run() {
    let sandbox = Sandbox::new();
    sandbox.write("all/swebench/gpt-4.1.nightly.json", summary().to_string());
    let pending = json!({"submitted_ids": TASKS[..3], "resolved_ids": [TASKS[0]], "unresolved_ids": [], "failed_ids": [TASKS[1]], "pending_ids": [TASKS[2]]});
    sandbox.write("all/sb-cli-reports/swe-bench_lite__test__cloud.json", pending.to_string());
    sandbox.write("all/pro/eval_results.json", json!({TASKS[0]: true, TASKS[1]: false}).to_string());
    sandbox.write("all/mini/per_instance_details.json", json!({TASKS[0]: {"resolved": true, "cost": 0.5}}).to_string());
    sandbox.write("all/notes/results.json", json!({"resolved": ["a bug"], "dark_mode": true}).to_string());
    sandbox.write("all/notes/report.json", json!({"lint": true, "format": false}).to_string());
    let ran = sandbox.run(&["ingest", "all"]);

    assert_eq!(sandbox.csv(SCORES), ["cloud,,1,3,2,1", "mini,,1,1,1,0", "nightly,gpt-4.1,1,4,3,0", "pro,,1,2,2,0"]);
    let causes = sandbox.csv("SELECT cause, f2p_passed FROM verdicts WHERE run = 'nightly' ORDER BY instance_id");
    assert_eq!(causes, [",", "log_not_kept,", "empty_patch,0", "no_log,"]);
    assert!(ran.stderr.contains("The harness's own verdict is taken for 8 attempts of 4 runs"), "{}", ran.stderr);
    assert!(ran.stderr.contains("Undecided: 1 attempt of cloud."), "{}", ran.stderr);
    assert!(sandbox.ok(&["ingest", "all"]).contains("0 new attempts, 10 unchanged"));
}

#[test]
fn a_summary_that_is_cut_short_is_named_and_stops_no_other_run() {
    let (sandbox, whole) = (Sandbox::new(), summary().to_string());
    sandbox.write("all/good/model.first.json", &whole);
    sandbox.write("all/cut/model.second.json", &whole[..whole.len() - 5]);

    let ran = sandbox.run(&["ingest", "all"]);

    assert_eq!(ran.code, Some(3));
    assert!(ran.stderr.contains("model.second.json`: it is not valid JSON"), "{}", ran.stderr);
    assert_eq!(sandbox.csv("SELECT run FROM scores"), ["first"]);
    assert!(sandbox.refused(&["ingest", "all/cut"]).contains("JSON"));
}

#[test]
fn a_report_without_its_log_gives_its_own_statuses_and_no_official_files() {
    let sandbox = Sandbox::new();
    for (instance, resolved) in [(TASKS[0], true), (TASKS[1], false)] {
        sandbox.write(&format!("agent/logs/{instance}/report.json"), report(instance, resolved));
    }
    sandbox.ok(&["ingest", "agent"]);

    let verdicts =
        sandbox.csv("SELECT resolved, decided_by, cause, outcome, p2p_passed FROM verdicts ORDER BY instance_id");
    assert_eq!(verdicts, ["true,harness,,resolved,1", "false,harness,f2p_failed,no_op,1"]);
    assert_eq!(sandbox.csv("SELECT name, status FROM checks WHERE NOT ok"), ["t.py::a,failed"]);
    assert!(sandbox.ok(&["explain", TASKS[1]]).contains("by harness"));
    assert!(sandbox.run(&["grade", "--out", "out"]).stderr.contains("no report is written for 2 attempts"));
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 1, "only the manifest");

    sandbox.write(&format!("agent/logs/{}/test_output.txt", TASKS[1]), pytest("a! b"));
    sandbox.ok(&["ingest", "agent"]);
    assert_eq!(sandbox.csv("SELECT decided_by FROM verdicts ORDER BY instance_id"), ["harness", "log"]);
}

#[test]
fn a_leaderboards_failures_come_from_its_predictions_or_its_dataset_and_are_never_left_out_of_a_rate() {
    let sandbox = Sandbox::new();
    leaderboard(&sandbox, "board/first", &TASKS[..1]);
    leaderboard(&sandbox, "board/second", &TASKS[..2]);
    let prediction =
        |instance| format!("{}\n", json!({"instance_id": instance, "model_patch": diff("a.py", instance)}));
    sandbox.write("board/second/all_preds.jsonl", TASKS[..3].iter().copied().map(prediction).collect::<String>());
    let rates = || sandbox.csv("SELECT run, resolved, submitted, round(rate, 2) FROM scores ORDER BY 1");

    assert!(sandbox.run(&["ingest", "board"]).stderr.contains("leaves out the tasks that failed"));
    assert_eq!(rates(), ["first,1,1,", "second,2,3,0.67"]);
    assert!(sandbox.refused(&["compare", "first", "second"]).contains("--out-of dataset"));
    assert_eq!(sandbox.csv("SELECT sum(attempts) FROM task_scores"), ["3"]);

    dataset(&sandbox, &TASKS);
    sandbox.ok(&["ingest", "--dataset", "tasks.jsonl"]);
    assert_eq!(
        pick(&sandbox.ok(&["grade", "--out-of", "dataset", "--format", "jsonl"]), "rate"),
        json!([[0.25], [0.5]])
    );
    sandbox.ok(&["ingest", "board"]);
    assert_eq!(rates(), ["first,1,4,0.25", "second,2,3,0.67"]);
    let compared = sandbox.ok(&["compare", "first", "second", "--summary", "--format", "jsonl"]);
    assert_eq!(pick(&compared, "instances gained lost by_harness"), json!([[3, 1, 0, 6]]));
}

#[test]
fn submissions_of_one_name_to_two_leaderboards_are_two_runs() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &TASKS);
    leaderboard(&sandbox, "board/lite/agent", &TASKS[..1]);
    leaderboard(&sandbox, "board/verified/agent", &TASKS[..2]);
    sandbox.ok(&["ingest", "board", "--dataset", "tasks.jsonl"]);
    assert_eq!(sandbox.csv(SCORES), ["lite/agent,,1,4,4,0", "verified/agent,,2,4,4,0"]);
}

#[test]
fn copies_of_a_logged_runs_verdicts_are_no_further_attempts() {
    let sandbox = Sandbox::new();
    let official = |instance| json!({"instance_id": instance, "log_parser": "parse_log_pytest", "FAIL_TO_PASS": [id("a")], "PASS_TO_PASS": [id("b")]});
    sandbox.write("tasks.json", json!(TASKS.map(official)).to_string());
    for (instance, tests) in [(TASKS[0], "a b"), (TASKS[1], "a! b")] {
        sandbox.write(&format!("project/logs/run_evaluation/nightly/m/{instance}/test_output.txt"), pytest(tests));
        for folder in ["logs/run_evaluation", "backup"] {
            sandbox
                .write(&format!("project/{folder}/nightly/m/{instance}/report.json"), report(instance, tests == "a b"));
        }
    }
    for copy in ["m.nightly.json", "kept/m.nightly.json", "paper/final_results.json"] {
        sandbox.write(&format!("project/{copy}"), summary().to_string());
    }
    sandbox.ok(&["ingest", "project", "--dataset", "tasks.json"]);
    sandbox.ok(&["grade", "--out", "project/official"]);
    sandbox.ok(&["ingest", "project"]);
    assert_eq!(sandbox.csv(SCORES), ["nightly,m,1,4,1,0"]);
}

#[test]
fn an_undecided_attempt_stays_in_the_denominator_and_marks_its_change() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &TASKS[..2]);
    for (run, instance, log) in [
        ("old", TASKS[0], pytest("a b")),
        ("old", TASKS[1], pytest("a b")),
        ("new", TASKS[0], pytest("a b")),
        ("new", TASKS[1], "every check is fine\n".to_owned()),
    ] {
        sandbox.write(&format!("runs/{run}/m/{instance}/test_output.txt"), log);
    }
    let ingested = sandbox.run(&["ingest", "runs", "--dataset", "tasks.jsonl"]);

    assert!(!ingested.stderr.contains("run the tests with"), "{}", ingested.stderr);
    assert_eq!(sandbox.csv("SELECT rate, undecided FROM scores ORDER BY run"), ["0.5,1", "1.0,0"]);
    assert_eq!(sandbox.csv("SELECT rate, undecided FROM task_scores ORDER BY instance_id"), ["1.0,0", "0.5,1"]);
    assert_eq!(
        pick(&sandbox.ok(&["compare", "old", "new", "--format", "jsonl"]), "change mark"),
        json!([["lost", "undecided"]])
    );
    assert!(sandbox.ok(&["explain", TASKS[1], "--run", "new"]).contains("is undecided"));
    sandbox.ok(&["report", "--out", "report.html"]);
    assert!(sandbox.read("report.html").contains("Undecided: 1 attempt of new."));
}

#[test]
fn test_output_beside_a_patch_that_did_not_apply_is_an_earlier_evaluations() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &TASKS[..1]);
    sandbox.write("run/m/acme__shop-1/test_output.txt", pytest("a b"));
    sandbox
        .write("run/m/acme__shop-1/run_instance.log", "2026-03-01 10:00:02,000 - INFO - >>>>> Patch Apply Failed:\n");
    sandbox.ok(&["ingest", "run", "--dataset", "tasks.jsonl"]);
    assert_eq!(attempts(&sandbox, "resolved, cause"), ["false,patch_apply_failed"]);
}

#[test]
fn a_passing_report_does_not_stand_in_for_a_console_that_fails() {
    let sandbox = Sandbox::new();
    let console = "F.                                  [100%]\n1 failed, 1 passed in 0.01s\n";
    let report = junit("<testcase classname=\"t\" name=\"a\"/>\n<testcase classname=\"t\" name=\"b\"/>");
    for (file, text) in [("test-stdout.txt", console), ("junit.xml", &report), ("reward.txt", "1")] {
        sandbox.write(&format!("job/cart__a1b2c3d/verifier/{file}"), text);
    }
    sandbox.ok(&["ingest", "job"]);
    assert_eq!(attempts(&sandbox, "published_resolved, resolved"), ["true,false"]);
}

#[test]
fn emptied_files_make_no_baseline() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &TASKS);
    for instance in TASKS {
        for (run, log) in [("stubs", String::new()), ("patchless", pytest("a b"))] {
            sandbox.write(&format!("runs/{run}/m/{instance}/test_output.txt"), log);
            sandbox.write(&format!("runs/{run}/m/{instance}/patch.diff"), "");
        }
    }
    sandbox.run(&["ingest", "runs", "--dataset", "tasks.jsonl"]);
    assert_eq!(sandbox.csv("SELECT DISTINCT phase FROM attempts"), ["candidate"]);
}
