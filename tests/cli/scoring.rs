//! `grade` and `compare`, on single runs.

use serde_json::json;

use crate::evaluation::{pytest, task, timeout, two_runs};
use crate::sandbox::{Sandbox, json_lines, pick};

#[test]
fn a_score_has_both_verdicts_its_denominator_and_what_is_amiss() {
    let ran = two_runs().run(&["grade", "--format", "jsonl"]);

    let columns = "run graded resolved swebench_resolved tasks missing empty errors disagreements published_differs";
    assert_eq!(
        pick(&ran.stdout, columns),
        json!([["new", 5, 4, 4, 7, 2, 0, 0, 0, 0], ["old", 6, 1, 2, 7, 1, 1, 1, 1, 1]])
    );
    // Wilson's interval for 4 of 5.
    let new = &json_lines(&ran.stdout)[0];
    let rates = ["rate", "rate_low", "rate_high"].map(|column| format!("{:.3}", new[column].as_f64().unwrap()));
    assert_eq!(rates, ["0.800", "0.376", "0.964"]);
    assert!(ran.stderr.contains("The two verdicts differ on 1 attempt of old"), "{ran:?}");
    assert!(ran.stderr.contains("own report says otherwise on 1 attempt of old"), "{ran:?}");
}

#[test]
fn an_instance_that_comes_twice_counts_twice_with_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("here/run/model/shop-1/test_output.txt", pytest("a"));
    sandbox.write("there/run/model/shop-1/test_output.txt", pytest("a!"));
    sandbox.write("there/run/model/unknown-1/test_output.txt", pytest("a"));
    sandbox.ingest_with(&[task("shop-1", "a", "")]);
    sandbox.ok(&["ingest", "here", "there"]);

    let ran = sandbox.run(&["grade", "--format", "jsonl"]);

    assert_eq!(pick(&ran.stdout, "attempts graded resolved repeated"), json!([[3, 2, 1, 1]]));
    assert!(ran.stderr.contains("--run") && ran.stderr.contains("Not graded"), "{ran:?}");
}

#[test]
fn the_published_score_stands_beside_ours() {
    let sandbox = two_runs();

    let rows = sandbox.ok(&["grade", "--format", "jsonl"]);

    assert_eq!(pick(&rows, "run published published_resolved"), json!([["new", 0, 0], ["old", 1, 1]]));
    assert!(sandbox.ok(&["grade"]).contains("published"));
    assert!(!sandbox.ok(&["grade", "--run", "new"]).contains("published"));
}

#[test]
fn runs_are_chosen_by_glob_in_every_command_whatever_their_names() {
    let sandbox = Sandbox::new();
    for run in ["seed1", "seed2", "seed[1]", "'it''s", "other"] {
        sandbox.attempt(run, "shop-1", run, &pytest("a!").replace("1 failed", "2 failed"));
    }
    sandbox.ingest_with(&[task("shop-1", "a", "")]);

    for (patterns, runs) in [
        (&["seed?"][..], json!([["seed1"], ["seed2"]])),
        (&["seed[1]"], json!([["seed[1]"]])),
        (&["'it''s", "oth*/model"], json!([["'it''s"], ["other"]])),
    ] {
        for command in [&["grade"][..], &["explain", "shop-1"], &["audit"]] {
            let flags = patterns.iter().flat_map(|pattern| ["--run", pattern]);
            let args: Vec<_> = command.iter().copied().chain(flags).chain(["--format", "jsonl"]).collect();
            assert_eq!(pick(&sandbox.ok(&args), "run"), runs, "{args:?}");
        }
    }
    assert!(sandbox.ok(&["failures", "--run", "seed*"]).starts_with("3 unresolved attempts"));
    assert!(sandbox.refused(&["failures", "--run", "seed*", "--run", "x*"]).contains("no run `x*`"));
}

#[test]
fn only_shared_instances_are_compared() {
    let sandbox = two_runs();

    let ran = sandbox.run(&["compare", "old", "new/model", "--format", "jsonl"]);

    let changes = json!([
        ["gained", "shop-2", "f2p_failed"],
        ["gained", "shop-3", "p2p_failed"],
        ["gained", "shop-4", "timeout"],
        ["gained", "shop-5", "f2p_failed"],
        ["lost", "shop-1", "f2p_failed"],
    ]);
    assert_eq!(pick(&ran.stdout, "change instance_id cause"), changes);
    // Twice (1 + 5) / 32.
    assert!(ran.stderr.contains("4 gained, 1 lost: could be chance (paired permutation test, p = 0.375)"), "{ran:?}");
    assert!(ran.stderr.contains("1 instance only in old"), "{ran:?}");
}

#[test]
fn changes_that_the_patches_may_not_have_made_are_marked_and_tested_apart() {
    let sandbox = Sandbox::new();
    for (instance, before, patch) in [
        ("broken", timeout(), "y"),
        ("flaky", pytest("a b!"), "y"),
        ("real", pytest("a! b"), "y"),
        ("same", pytest("a"), "x"),
    ] {
        sandbox.attempt("old", instance, "x", &before);
        sandbox.attempt("new", instance, patch, &pytest("a b"));
    }
    sandbox.attempt("gold", "broken", "gold", &timeout());
    sandbox.attempt("gold", "flaky", "gold", &pytest("a b?"));
    sandbox.ingest_with(&["broken", "flaky", "real", "same"].map(|instance| task(instance, "a", "b")));

    let changes = sandbox.ok(&["compare", "old", "new", "--format", "jsonl"]);
    let summary = sandbox.ok(&["compare", "old", "new", "--summary", "--format", "jsonl"]);

    assert_eq!(pick(&changes, "mark"), json!([["environment"], ["flaky_test"], [null], ["same_patch"]]));
    assert_eq!(pick(&summary, "gained lost gained_unmarked p_value_unmarked"), json!([[4, 0, 1, 1.0]]));
    assert!((json_lines(&summary)[0]["p_value"].as_f64().unwrap() - 2.0 / 16.0).abs() < 1e-12);
}

#[test]
fn a_run_that_is_unknown_or_ambiguous_is_refused_with_the_choices() {
    let sandbox = two_runs();
    sandbox.write("logs/new/other/shop-7/test_output.txt", pytest("a b"));
    sandbox.ok(&["ingest", "logs"]);

    assert!(sandbox.refused(&["grade", "--run", "oldd"]).contains("did you mean `old`?"));
    assert!(sandbox.refused(&["compare", "old", "new"]).contains("\n  new/model\n  new/other"));
    assert!(sandbox.refused(&["compare", "old", "old/model"]).contains("the same run"));
    assert!(sandbox.refused(&["compare", "old", "new/other"]).contains("no graded instance in common"));
}
