//! `diff`, on two versions of a dataset.

use serde_json::{Value, json};

use crate::evaluation::{diff, id, pytest, task};
use crate::sandbox::{Sandbox, pick};

const DIFF: [&str; 3] = ["diff", "old.json", "new.json"];

fn versions(old: &[Value], new: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", json!(old).to_string());
    sandbox.write("new.json", json!(new).to_string());
    sandbox
}

fn changes(sandbox: &Sandbox, columns: &str) -> Value {
    pick(&sandbox.ok(&[&DIFF[..], &["--format", "jsonl"]].concat()), columns)
}

#[test]
fn tasks_names_and_columns_are_compared_with_no_store() {
    let mut changed = task("shop-1", "a b", "d");
    changed["patch"] = diff("shop.py", "better").into();
    let sandbox = versions(&[task("shop-1", "a", "b c"), task("shop-2", "a", "")], &[changed, task("shop-3", "a", "")]);

    assert_eq!(
        changes(&sandbox, "change instance_id name old new"),
        json!([
            ["task_removed", "shop-2", null, null, null],
            ["task_added", "shop-3", null, null, null],
            ["name_removed", "shop-1", id("c"), "PASS_TO_PASS", null],
            ["name_added", "shop-1", id("d"), null, "PASS_TO_PASS"],
            ["name_moved", "shop-1", id("b"), "PASS_TO_PASS", "FAIL_TO_PASS"],
            ["column_changed", "shop-1", "patch", null, null],
        ])
    );
    assert!(sandbox.ok(&DIFF).contains("there is no store, so no verdict was checked"));
    assert_eq!(sandbox.run(&[&DIFF[..], &["--check"]].concat()).code, Some(1));
    assert!(!sandbox.path(".testsift").exists());
}

#[test]
fn the_order_of_names_and_the_form_of_the_lists_are_no_difference() {
    let mut as_text = task("shop-1", "a", "");
    as_text["PASS_TO_PASS"] = json!([id("c"), id("b")]).to_string().into();
    let sandbox = versions(&[task("shop-1", "a", "b c")], &[as_text]);

    assert_eq!(sandbox.ok(&[&DIFF[..], &["--check"]].concat()), "No difference in 1 task.\n");
}

#[test]
fn the_flips_are_those_that_an_ingest_would_make_and_the_store_stays_as_it_is() {
    let sandbox = versions(&[task("shop-1", "a", "b")], &[task("shop-1", "a", "c")]);
    for (run, tests) in [("gains", "a b! c"), ("keeps", "a b c"), ("lacks", "a! b c"), ("loses", "a b c!")] {
        sandbox.attempt(run, "shop-1", run, &pytest(tests));
    }
    sandbox.ok(&["ingest", "logs", "--dataset", "old.json"]);
    let resolved = || sandbox.csv("SELECT run FROM verdicts WHERE resolved ORDER BY 1");

    let changes = changes(&sandbox, "change run old new name line");

    assert_eq!(changes[0], json!(["verdict_flipped", "gains", "unresolved", "resolved", id("b"), 13]));
    assert_eq!(changes[1], json!(["verdict_flipped", "loses", "resolved", "unresolved", id("c"), 14]));
    assert!(sandbox.ok(&DIFF).contains("2 of 4 stored verdicts there would flip"));
    assert_eq!(resolved(), ["keeps", "loses"]);
    sandbox.ok(&["ingest", "--dataset", "new.json", "--replace"]);
    assert_eq!(resolved(), ["gains", "keeps"]);
}

#[test]
fn a_missing_version_or_a_named_store_that_is_missing_is_refused() {
    let sandbox = versions(&[task("shop-1", "a", "")], &[task("shop-1", "a", "")]);

    assert!(sandbox.refused(&["diff", "old.json", "typo.json"]).contains("typo.json"));
    assert!(sandbox.refused(&[&DIFF[..], &["--store", "elsewhere"]].concat()).contains("elsewhere"));
}
