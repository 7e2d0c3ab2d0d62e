//! No command writes over a store, or over what it was built from.

use std::fs;

use serde_json::json;

use crate::evaluation::{GOLD, NO_PATCH, pytest, task};
use crate::sandbox::Sandbox;

const LOG: &str = "logs/night/gold/shop-1/test_output.txt";
const PATCH: &str = "logs/night/gold/shop-1/patch.diff";

fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", "shop-1", GOLD, &pytest("a"));
    sandbox.attempt("before", "shop-1", NO_PATCH, &pytest("a!"));
    sandbox.write("tasks.jsonl", task("shop-1", "a", "").to_string());
    sandbox.write("p.jsonl", json!({"instance_id": "shop-1", "model_patch": ""}).to_string());
    sandbox.write("rl.jsonl", json!({"instance_id": "shop-1", "out": pytest("a")}).to_string());
    sandbox.ok(&["ingest", "logs", "--dataset", "tasks.jsonl", "--predictions", "p.jsonl"]);
    sandbox.ok(&["ingest", "rl.jsonl", "--log-column", "out"]);
    sandbox
}

#[track_caller]
fn assert_protected(sandbox: &Sandbox, command: &[&str], out: &str) {
    let message = sandbox.refused(&[command, &[out]].concat());
    assert!(message.contains("will not write") && message.contains(out), "{message}");
}

#[test]
fn every_command_refuses_the_store_and_a_dataset() {
    let sandbox = stored();
    let files: [&[&str]; 5] = [
        &["report", "--out"],
        &["sql", "SELECT 1", "--format", "parquet", "--out"],
        &["flaky", "--emit"],
        &["audit", "--emit"],
        &["transitions", "--emit"],
    ];
    for command in files {
        ["tasks.jsonl", ".testsift/format.json"].iter().for_each(|out| assert_protected(&sandbox, command, out));
    }
    assert_protected(&sandbox, &["export", "--out"], ".testsift");
    assert_protected(&sandbox, &["grade", "--out"], ".testsift/commits");
    assert_protected(&sandbox, &["regress", "--new", "exact", "--save"], ".testsift/commits/9.json");
    assert_eq!(sandbox.read("tasks.jsonl"), task("shop-1", "a", "").to_string());
}

#[test]
fn an_input_is_known_under_any_name() {
    let sandbox = stored();
    sandbox.write("cost.csv", "run,cost\nnight,1\n");
    let sql = ["sql", "SELECT 1", "--table", "cost=cost.csv", "--format", "parquet", "--out"];
    for (input, number) in
        [LOG, PATCH, "tasks.jsonl", "p.jsonl", "rl.jsonl", "cost.csv", ".testsift/format.json"].iter().zip(1..)
    {
        assert_protected(&sandbox, &sql, &format!("new/../{input}"));
        #[cfg(unix)]
        {
            let [soft, hard] = ["soft", "hard"].map(|kind| format!("{kind}-{number}"));
            std::os::unix::fs::symlink(sandbox.path(input), sandbox.path(&soft)).unwrap();
            fs::hard_link(sandbox.path(input), sandbox.path(&hard)).unwrap();
            [soft, hard].iter().for_each(|link| assert_protected(&sandbox, &sql, link));
        }
    }
}

#[test]
fn an_earlier_output_or_a_copy_of_an_input_is_replaced() {
    let sandbox = stored();
    fs::copy(sandbox.path(PATCH), sandbox.path("copy")).unwrap();
    for out in ["copy", "copy", "logs/report.html", "logs/report.html"] {
        sandbox.ok(&["report", "--out", out]);
    }
}
