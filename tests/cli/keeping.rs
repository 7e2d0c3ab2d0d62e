//! A later command keeps what an earlier one stored, and stores nothing twice.

use std::fs;

use serde_json::json;

use crate::evaluation::{GOLD, NO_PATCH, diff, pytest, task};
use crate::sandbox::Sandbox;

const SHOP: &str = "acme__shop-1";
const LOG: &str = "logs/night/model/acme__shop-1/test_output.txt";

fn prediction(instance: &str, model: &str, change: &str) -> String {
    let patch = if change == NO_PATCH { String::new() } else { diff("shop.py", change) };
    format!("{}\n", json!({"instance_id": instance, "model_name_or_path": model, "model_patch": patch}))
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

fn inputs(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(sandbox.path(".testsift/inputs")).unwrap().map(|f| f.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
fn a_task_that_no_dataset_defines_keeps_the_lists_of_its_report() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a b!"));
    let report = json!({SHOP: {"tests_status": {"FAIL_TO_PASS": {"success": ["t.py::a"], "failure": []}}}});
    sandbox.write(&LOG.replace("test_output.txt", "report.json"), report.to_string());
    let verdict = || sandbox.csv("SELECT resolved, lists_from FROM verdicts");

    sandbox.ingest_with(&[task(SHOP, "a", "b")]);
    assert_eq!(verdict(), ["false,dataset"]);
    fs::remove_dir_all(sandbox.path("logs")).unwrap();
    sandbox.ingest_with(&[task("acme__cart-1", "a", "b")]);
    assert_eq!(verdict(), ["true,report.json"]);
}

#[test]
fn a_new_dataset_derives_again_only_the_attempts_whose_task_changed_and_rewrites_no_log() {
    let sandbox = Sandbox::new();
    let tasks = |kept| [task("shop-1", "a", "b"), task("shop-2", "a", kept)].map(|task| task.to_string()).join("\n");
    ["shop-1", "shop-2"].iter().for_each(|instance| sandbox.attempt("night", instance, "fix", &pytest("a b!")));
    sandbox.write("tasks.jsonl", tasks("b"));
    sandbox.ok(&["ingest", "logs", "--dataset", "tasks.jsonl", "--jobs", "1"]);
    let before = inputs(&sandbox);

    sandbox.write("other.jsonl", task("cart-1", "a", "").to_string());
    assert!(!sandbox.ok(&["ingest", "--dataset", "other.jsonl"]).contains("regraded"));
    for (kept, resolved) in [("", true), ("b", false)].repeat(3) {
        sandbox.write("tasks.jsonl", tasks(kept));
        assert!(sandbox.ok(&["ingest", "--dataset", "tasks.jsonl"]).contains(", 1 regraded."));
        let verdicts = sandbox.csv("SELECT resolved FROM verdicts ORDER BY instance_id");
        assert_eq!(verdicts, ["false".to_owned(), resolved.to_string()]);
    }
    assert_eq!((inputs(&sandbox), sandbox.csv("SELECT count(*) FROM results")), (before, vec!["4".to_owned()]));
}

#[test]
fn labels_and_patches_stay_until_the_user_gives_others() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, pytest("a"));
    sandbox.write("one.jsonl", prediction("task", "model", "one"));
    sandbox.write("two.jsonl", prediction("task", "model", "two").replace("shop.py", "cart.py"));
    let labels = || sandbox.csv("SELECT run, instance_id, phase, patched_files FROM attempts");
    sandbox.ok(&[
        "ingest",
        "logs",
        "--run",
        "mine",
        "--instance",
        "task",
        "--phase",
        "gold",
        "--predictions",
        "one.jsonl",
    ]);

    assert!(sandbox.ok(&["ingest", "logs"]).contains("1 unchanged"));
    assert_eq!(labels(), ["mine,task,gold,shop.py"]);
    sandbox.write(LOG, pytest("a"));
    assert!(sandbox.ok(&["ingest", "logs"]).contains("1 replaced"));
    assert_eq!(labels(), ["mine,task,gold,shop.py"]);
    rename(&sandbox, "logs", "moved");
    sandbox.ok(&["ingest", "moved"]);
    assert_eq!(labels(), ["mine,task,gold,shop.py"]);
    sandbox.ok(&["ingest", "moved", "--phase", "candidate"]);
    assert_eq!(labels(), ["mine,task,candidate,shop.py"]);
    sandbox.ok(&["ingest", "moved", "--instance", "task", "--predictions", "two.jsonl"]);
    assert_eq!(labels(), ["mine,task,candidate,cart.py"]);
}

#[test]
fn a_stored_log_outlasts_its_file_becoming_unreadable() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, pytest("a"));
    sandbox.ok(&["ingest", "logs"]);
    sandbox.write(LOG, pytest("a b"));

    assert_eq!(sandbox.run(&["ingest", "logs", "--max-log-size", "10"]).code, Some(3));
    assert_eq!(sandbox.csv("SELECT count(*) FROM results"), ["1"]);
}

#[test]
fn a_moved_attempt_keeps_its_id_and_leaves_its_old_place_free() {
    let sandbox = Sandbox::new();
    let attempts = || sandbox.csv("SELECT attempt_id, path LIKE '%/moved/%', tests_read FROM attempts ORDER BY 2 DESC");
    sandbox.write(LOG, pytest("a"));
    sandbox.ok(&["ingest", "logs"]);
    let id = sandbox.csv("SELECT attempt_id FROM attempts").remove(0);

    rename(&sandbox, "logs", "moved");
    sandbox.ok(&["ingest", "moved"]);
    assert_eq!(attempts(), [format!("{id},true,1")]);
    sandbox.write(&LOG.replace("logs", "moved"), pytest("a b"));
    sandbox.ok(&["ingest", "moved"]);
    assert_eq!(attempts(), [format!("{id},true,2")]);

    sandbox.write(LOG, pytest("a b c"));
    sandbox.ok(&["ingest", "logs"]);
    let both = attempts();
    assert!(both[0] == format!("{id},true,2") && both[1].ends_with(",false,3") && !both[1].contains(&id), "{both:?}");
}

#[test]
fn logs_that_were_moved_aside_for_a_new_evaluation_are_not_lost_to_it() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, pytest("a"));
    sandbox.ok(&["ingest", "logs"]);
    rename(&sandbox, "logs", "old");
    sandbox.write(LOG, pytest("a b"));
    sandbox.ok(&["ingest", "old", "logs"]);

    assert_eq!(sandbox.csv("SELECT tests_read FROM attempts ORDER BY 1"), ["1", "2"]);
}

#[test]
fn a_copy_counts_once_and_another_machines_run_of_that_name_does_not() {
    let sandbox = Sandbox::new();
    for (machine, log) in [("one", pytest("a")), ("copy", pytest("a")), ("two", pytest("a").replace("0.10s", "0.12s"))]
    {
        sandbox.write(&format!("all/{machine}/gold/gold/{SHOP}/test_output.txt"), log);
    }
    for _ in 0..2 {
        let warnings = sandbox.run(&["ingest", "all"]).stderr;
        assert!(warnings.contains("is a copy of another log") && warnings.contains("--run"), "{warnings}");
        assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["2"]);
    }
}

#[test]
fn reruns_that_print_the_same_are_not_copies() {
    let sandbox = Sandbox::new();
    let ingest = |path| sandbox.ok(&["ingest", path, "--run", "gold", "--instance", SHOP]);
    (1..=2).for_each(|number| sandbox.write(&format!("ci/{number}/test.log"), pytest("a")));
    ingest("ci");
    sandbox.write("ci/3/test.log", pytest("a"));
    ingest("ci/3");
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["3"]);

    rename(&sandbox, "ci", "moved");
    ingest("moved");
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts WHERE path LIKE '%/moved/%'"), ["3"]);
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["3"]);
}

#[test]
fn datasets_of_one_name_stay_apart_and_a_shared_task_is_listed_once() {
    let sandbox = Sandbox::new();
    sandbox.write("one/tasks.jsonl", format!("{}\n{}", task("shop-1", "a", ""), task("shop-2", "a", "")));
    sandbox.write("two/tasks.jsonl", format!("{}\n{}", task("shop-2", "a", ""), task("shop-3", "a", "")));
    sandbox.ok(&["ingest", "--dataset", "one/tasks.jsonl", "--dataset", "two/tasks.jsonl"]);

    let listed = "SELECT instance_id, datasets FROM tasks JOIN expected USING (instance_id) ORDER BY 1";
    assert_eq!(sandbox.csv(listed), ["shop-1,tasks", "shop-2,\"tasks,two/tasks\"", "shop-3,two/tasks"]);
    sandbox.ok(&["ingest", "--dataset", "two/tasks.jsonl", "--replace"]);
    assert_eq!(sandbox.csv(listed), ["shop-2,two/tasks", "shop-3,two/tasks"]);
}

#[test]
fn each_whole_run_in_a_loose_log_is_an_attempt() {
    let sandbox = Sandbox::new();
    let runs = |runs: &[&str]| {
        let text: String = runs.iter().map(|tests| pytest(tests)).collect();
        sandbox.write(
            "ci/gold.log",
            text.lines().filter(|line| !line.starts_with('+')).collect::<Vec<_>>().join("\n") + "\n",
        );
        sandbox.ok(&["ingest", "ci"]);
        sandbox.csv("SELECT status, retries FROM results WHERE test_id = 't.py::b' ORDER BY line")
    };

    assert_eq!(runs(&["a b", "a b!", "a b"]), ["passed,0", "failed,0", "passed,0"]);
    assert!(sandbox.ok(&["ingest", "ci"]).contains("3 unchanged"));
    assert_eq!(runs(&["a b!"]), ["failed,0"]);
}

#[test]
fn a_submitted_task_with_no_log_is_an_attempt_until_its_log_comes() {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", "shop-1", "fix", &pytest("a"));
    sandbox.write("logs/night/model/shop-2/patch.diff", diff("shop.py", "fix"));
    sandbox.write("logs/notes/idea/patch.diff", diff("shop.py", "idea"));
    sandbox.write(
        "model.night.json",
        json!({"resolved_ids": ["shop-1"], "unresolved_ids": [], "empty_patch_ids": ["shop-3"]}).to_string(),
    );
    sandbox.write("p.jsonl", prediction("shop-4", " model ", "fix") + &prediction("shop-5", "", NO_PATCH));
    sandbox.ingest_with(&(1..=5).map(|number| task(&format!("shop-{number}"), "a", "")).collect::<Vec<_>>());
    sandbox.ok(&["ingest", "logs", "--predictions", "p.jsonl"]);
    let causes = || sandbox.csv("SELECT instance_id, cause FROM verdicts WHERE phase = 'candidate' ORDER BY 1");

    assert_eq!(causes(), ["shop-1,", "shop-2,no_log", "shop-3,empty_patch", "shop-4,no_log", "shop-5,empty_patch"]);
    ["shop-2", "shop-4"].iter().for_each(|instance| sandbox.attempt("night", instance, "fix", &pytest("a")));
    sandbox.ok(&["ingest", "logs"]);
    sandbox.ok(&["ingest", "logs/night/model/shop-1", "--predictions", "p.jsonl"]);
    assert_eq!(causes(), ["shop-1,", "shop-2,", "shop-3,empty_patch", "shop-4,", "shop-5,empty_patch"]);
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["5"]);
}

#[test]
fn the_phase_follows_all_of_a_runs_patches() {
    let sandbox = Sandbox::new();
    let add = |number: usize, change: &str| {
        let folder = format!("logs/night/agent/shop-{number}");
        sandbox.write(&format!("{folder}/test_output.txt"), pytest("a"));
        sandbox.write(&format!("{folder}/patch.diff"), diff("shop.py", change));
        sandbox.ingest_with(&[task("shop-1", "a", ""), task("shop-2", "a", "")]);
        sandbox.csv("SELECT phase FROM attempts")
    };

    assert_eq!(add(1, GOLD), ["gold"]);
    assert_eq!(add(2, "its own"), ["candidate", "candidate"]);
    assert_eq!(add(2, GOLD), ["gold", "gold"]);
}

#[test]
fn each_evaluation_of_one_predictions_file_counts_all_of_its_tasks() {
    let sandbox = Sandbox::new();
    ["logs", "eval_logs"].iter().for_each(|of| sandbox.write(&format!("agent/{of}/{SHOP}.m.eval.log"), pytest("a")));
    sandbox.write("agent/all_preds.jsonl", prediction(SHOP, "m", "fix") + &prediction("acme__shop-2", "m", NO_PATCH));
    sandbox.ok(&["ingest", "agent"]);

    assert_eq!(
        sandbox.csv("SELECT run, count(*) FROM attempts GROUP BY 1 ORDER BY 1"),
        ["agent,2", "agent/eval_logs,2"]
    );
}

#[test]
fn an_attempt_without_a_report_has_failed_unless_a_dataset_covers_its_run_and_leaves_it_out() {
    let sandbox = Sandbox::new();
    for instance in ["shop-1", "shop-2"] {
        sandbox.attempt("night", instance, "x", &pytest("a"));
        let lists = json!({"FAIL_TO_PASS": {"success": ["t.py::a"], "failure": []}, "PASS_TO_PASS": {"success": [], "failure": []}});
        let report = json!({instance: {"resolved": true, "tests_status": lists}});
        sandbox.write(&format!("logs/night/model/{instance}/report.json"), report.to_string());
    }
    sandbox.attempt("night", "shop-3", "x", &crate::evaluation::timeout());
    let score = |tasks: &[&str]| {
        sandbox.ingest_with(&Vec::from_iter(tasks.iter().map(|instance| task(instance, "a", ""))));
        sandbox.csv("SELECT resolved, submitted FROM scores").concat()
    };

    let scores = [&[][..], &["other-1"], &["shop-1", "shop-2"], &["shop-1"]].map(score);

    assert_eq!(scores, ["2,3", "2,3", "2,2", "2,3"]);
}
