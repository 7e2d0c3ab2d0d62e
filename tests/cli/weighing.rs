//! What `audit` makes of the other attempts at a task, and of other tasks.

use serde_json::{Value, json};

use crate::curating::emitted;
use crate::evaluation::{GOLD, NO_PATCH, id, pytest, task, timeout};
use crate::sandbox::{Sandbox, pick};

fn audit(sandbox: &Sandbox, flags: &str, columns: &str) -> Value {
    let args = ["audit", "--format", "jsonl"].into_iter().chain(flags.split(' '));
    pick(&sandbox.ok(&Vec::from_iter(args)), columns)
}

fn shops(count: usize) -> Vec<Value> {
    (1..=count).map(|number| task(&format!("shop-{number}"), "a", "b")).collect()
}

fn offline(tests: &str) -> String {
    pytest(tests).replace("ValueError: too late", "ConnectionError: no route")
}

#[test]
fn a_failure_of_gold_is_of_high_harm_only_where_nothing_excuses_the_dataset() {
    let sandbox = Sandbox::new();
    for (log, number) in [pytest("a b!"), pytest("a b!"), timeout(), offline("a b!")].iter().zip(1..) {
        sandbox.attempt("gold", &format!("shop-{number}"), GOLD, log);
    }
    sandbox.attempt("agent", "shop-2", "x", &pytest("a b"));
    sandbox.ingest_with(&shops(4));

    assert_eq!(
        audit(&sandbox, "--harm medium", "harm kind instance_id caveat"),
        json!([
            ["high", "fails_under_gold", "shop-1", null],
            ["medium", "fails_under_gold", "shop-2", "another attempt resolves the task"],
            ["medium", "fails_under_gold", "shop-4", "its errors point to the environment"],
            ["medium", "gold_does_not_run", "shop-3", "the environment is to blame"],
        ])
    );
    let check = |instance| sandbox.run(&["audit", "--check", "--harm", "high", "--instance", instance]).code;
    assert_eq!([check("shop-1"), check("shop-2")], [Some(1), Some(0)]);
    assert!(sandbox.ok(&["audit"]).contains("But another attempt resolves the task."));
}

#[test]
fn a_name_never_fails_if_it_passes_with_an_empty_patch_or_under_many_that_fail() {
    let sandbox = Sandbox::new();
    for number in 1..=5 {
        let run = format!("agent-{number}");
        sandbox.attempt(&run, "shop-2", &run, &pytest("a! easy"));
        sandbox.attempt(&run, "shop-3", "the same", &pytest("a! easy"));
        sandbox.attempt(&run, "shop-4", &run, &pytest("a! easy"));
    }
    sandbox.attempt("agent-1", "shop-1", NO_PATCH, &pytest("a! easy"));
    sandbox.attempt("before", "shop-4", NO_PATCH, &pytest("a! easy!"));
    sandbox.ingest_with(&(1..=4).map(|number| task(&format!("shop-{number}"), "a easy", "")).collect::<Vec<_>>());

    assert_eq!(
        audit(&sandbox, "--kind never_fails", "instance_id name detail"),
        json!([
            ["shop-1", id("easy"), "passes with an empty patch"],
            ["shop-2", id("easy"), "passes under all 5 patches that fail the task"],
        ])
    );
}

#[test]
fn one_error_at_three_tasks_is_the_environment_s_unless_patches_explain_it() {
    let found = |log: &str, tasks: usize| {
        let sandbox = Sandbox::new();
        (1..=tasks).for_each(|number| sandbox.attempt("agent", &format!("shop-{number}"), "x", log));
        sandbox.ingest_with(&shops(tasks));
        audit(&sandbox, "--kind environment_dependent --instance shop-1", "harm name detail")
    };

    assert_eq!(found(&offline("a b!"), 3), json!([["medium", id("b"), "at 3 tasks: ConnectionError: no route"]]));
    assert_eq!(found(&pytest("a b c!"), 3), json!([["low", id("c"), "at 3 tasks: ValueError: too late"]]));
    assert_eq!(found(&offline("a b!"), 2), json!([]));
    assert_eq!(found(&pytest("a! b"), 3), json!([]));
    assert_eq!(found(&pytest("a b!").replace("ValueError", "AssertionError"), 3), json!([]));
}

#[test]
fn patches_that_fail_alike_on_a_broken_image_do_not_make_a_task_unfair() {
    let sandbox = Sandbox::new();
    for (log, number) in [pytest("a! b"), pytest("a! b!"), offline("a! b"), pytest("a! b")].iter().zip(1..) {
        ["x", "y"].iter().for_each(|patch| sandbox.attempt(patch, &format!("shop-{number}"), patch, log));
    }
    sandbox.attempt("gold", "shop-4", GOLD, &pytest("a! b"));
    sandbox.ingest_with(&shops(4));

    assert_eq!(audit(&sandbox, "--kind patches_fail_alike", "instance_id"), json!([["shop-1"]]));
}

#[test]
fn a_dataset_is_chosen_by_its_name_or_a_part_of_it() {
    let sandbox = Sandbox::new();
    sandbox.write("Shop_Lite.json", json!([task("shop-1", "a", "")]).to_string());
    sandbox.write("Shop_Verified.json", json!([task("shop-2", "a", "")]).to_string());
    sandbox.ok(&["ingest", "--dataset", "Shop_Lite.json", "--dataset", "Shop_Verified.json"]);

    assert_eq!(audit(&sandbox, "--dataset verified", "instance_id"), json!([["shop-2"]]));
    assert_eq!(
        audit(&sandbox, "--dataset Shop_Lite --dataset verified", "instance_id"),
        json!([["shop-1"], ["shop-2"]])
    );
    assert!(sandbox.refused(&["audit", "--dataset", "shop"]).contains("Shop_Lite\n  Shop_Verified"));
    sandbox.ok(&["audit", "--dataset", "lite", "--emit", "out.jsonl"]);
    assert_eq!(emitted(&sandbox), [task("shop-1", "a", "")]);
}
