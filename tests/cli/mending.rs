//! `audit`: the order of its findings, the kinds that weigh a whole task, and `--emit`.

use serde_json::json;

use crate::curating::emitted;
use crate::evaluation::{GOLD, id, pytest, task};
use crate::sandbox::{Sandbox, checkout, pick};

#[test]
fn whole_tasks_are_weighed_and_the_most_harmful_kind_comes_first() {
    let sandbox = Sandbox::new();
    sandbox.attempt("gold", "shop-1", GOLD, &pytest("a b unlisted on[2026-12-25]"));
    for patch in ["x", "y", "z"] {
        sandbox.attempt(patch, "shop-2", patch, &pytest("a! b"));
    }
    let many = (0..60).map(|number| format!("t{number} ")).collect::<String>();
    let tasks = [
        task("shop-1", "a", "b on[2024-05-01]"),
        task("shop-2", "a", "b"),
        task("shop-3", &many, "b"),
        task("shop-4", "a", ""),
    ];
    sandbox.ingest_with(&tasks);

    assert_eq!(
        pick(&sandbox.ok(&["audit", "--format", "jsonl"]), "harm kind instance_id name"),
        json!([
            ["high", "missing_under_gold", "shop-1", id("on[2024-05-01]")],
            ["high", "volatile_name", "shop-1", id("on[2024-05-01]")],
            ["medium", "patches_fail_alike", "shop-2", null],
            ["medium", "no_pass_to_pass", "shop-4", null],
            ["medium", "outsize_fail_to_pass", "shop-3", null],
            ["low", "unlisted_pass", "shop-1", id("on[2026-12-25]")],
            ["low", "unlisted_pass", "shop-1", id("unlisted")],
        ])
    );
}

#[test]
fn the_mended_dataset_has_true_ids_and_no_junk_flaky_or_volatile_name() {
    let sandbox = Sandbox::new();
    for (run, dice) in [("gold-1", "dice"), ("gold-2", "dice!")] {
        let log = pytest(&format!("a p[x^1] p[x^2] {dice} in[/tmp/{run}]")).replace('^', " ");
        sandbox.attempt(run, "shop-1", GOLD, &log);
    }
    let mut row = task("shop-1", "a", "");
    row["PASS_TO_PASS"] = json!([id("p[x"), "[100%]", id("dice"), id("in[/tmp/gold-1]")]);
    sandbox.ingest_with(&[row]);

    let changes = sandbox.ok(&["audit", "--emit", "out.jsonl", "--names", "id", "--format", "jsonl"]);

    assert_eq!(
        pick(&changes, "change reason name new_name"),
        json!([
            ["renamed", "truncated_name", id("p[x"), id("p[x 1]")],
            ["renamed", "truncated_name", id("p[x"), id("p[x 2]")],
            ["removed", "junk_name", "[100%]", null],
            ["removed", "flaky", id("dice"), null],
            ["removed", "volatile_name", id("in[/tmp/gold-1]"), null],
        ])
    );
    assert_eq!(emitted(&sandbox)[0]["PASS_TO_PASS"], json!([id("p[x 1]"), id("p[x 2]")]));
}

#[test]
fn names_are_spelled_for_the_official_parser_where_the_task_has_one() {
    let sandbox = Sandbox::new();
    let tasks = ["shop-1", "shop-2"].map(|instance| {
        sandbox.attempt("gold", instance, GOLD, &pytest("a p[x^1] q[y^1]").replace('^', " "));
        let mut row = task(instance, "a", "");
        row["PASS_TO_PASS"] = json!([id("p[x"), id("q[y 1]")]);
        row["log_parser"] = json!((instance == "shop-1").then_some("parse_log_pytest"));
        row
    });
    sandbox.ingest_with(&tasks);

    sandbox.ok(&["audit", "--emit", "out.jsonl"]);

    let lists: Vec<_> = emitted(&sandbox).iter().map(|task| task["PASS_TO_PASS"].clone()).collect();
    assert_eq!(lists, [json!([id("p[x"), id("q[y")]), json!([id("p[x 1]"), id("q[y 1]")])]);
}

#[test]
fn every_list_that_is_written_lets_gold_resolve_the_demo_officially() {
    for command in ["transitions", "audit", "flaky"] {
        let sandbox = Sandbox::new();
        sandbox.ok(&["ingest", &checkout("corpora/demo/logs"), "--dataset", &checkout("corpora/demo/tasks.jsonl")]);

        sandbox.ok(&[command, "--emit", "out.jsonl"]);

        sandbox.ok(&["ingest", "--dataset", "out.jsonl", "--replace"]);
        let gold = sandbox.csv("SELECT count(*) FROM verdicts WHERE phase = 'gold' AND resolved AND swebench_resolved");
        assert_eq!(gold, ["24"], "{command}");
    }
}

#[test]
fn a_name_that_leaves_out_the_folder_in_its_id_stays() {
    let sandbox = Sandbox::new();
    for run in ["gold-1", "gold-2"] {
        sandbox.attempt(run, "shop-1", GOLD, &pytest(&format!("a in[/srv/{run}/f.py]")));
    }
    let mut row = task("shop-1", "a", "in[/f.py]");
    row["log_parser"] = "parse_log_pytest_options".into();
    sandbox.ingest_with(std::slice::from_ref(&row));

    sandbox.ok(&["audit", "--emit", "out.jsonl"]);

    assert_eq!(emitted(&sandbox), [row]);
}

#[test]
fn the_mended_demo_is_resolved_by_every_gold_run_and_has_no_faulty_name() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &checkout("corpora/demo/logs"), "--dataset", &checkout("corpora/demo/tasks.jsonl")]);

    sandbox.ok(&["audit", "--emit", "out.jsonl", "--names", "id"]);

    sandbox.ok(&["ingest", "--dataset", "out.jsonl", "--replace"]);
    assert_eq!(
        sandbox.csv("SELECT DISTINCT phase, resolved FROM verdicts WHERE phase <> 'candidate' ORDER BY 1"),
        ["baseline,false", "gold,true"]
    );
    assert_eq!(sandbox.csv("SELECT count(*) FROM findings WHERE kind LIKE '%\\_name'"), ["0"]);
}
