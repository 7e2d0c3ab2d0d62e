//! `grade` and `compare`.

use serde_json::{Value, json};

use crate::evaluation::{id, pytest, task, timeout, two_runs};
use crate::sandbox::{Sandbox, json_lines, pick};

fn document(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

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
    assert!(ran.stderr.contains("report.json says otherwise on 1 attempt of old"), "{ran:?}");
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
fn the_official_files_hold_the_official_verdicts() {
    let sandbox = two_runs();

    sandbox.ok(&["grade", "--run", "old", "--out", "out"]);

    let none = json!({"success": [], "failure": []});
    let report = json!({"shop-3": {
        "patch_is_None": false, "patch_exists": true, "patch_successfully_applied": true, "resolved": false,
        "infra_failure": false,
        "tests_status": {
            "FAIL_TO_PASS": {"success": [id("a")], "failure": []},
            "PASS_TO_PASS": {"success": [], "failure": [id("b")]},
            "FAIL_TO_FAIL": none, "PASS_TO_FAIL": none,
        },
    }});
    assert_eq!(document(&sandbox, "out/old/model/shop-3/report.json"), report);
    let summary = document(&sandbox, "out/model.old.json");
    for (key, expected) in [
        ("total_instances", json!(7)),
        ("submitted_instances", json!(6)),
        ("resolved_ids", json!(["shop-1", "shop-6"])),
        ("unresolved_ids", json!(["shop-2", "shop-3", "shop-4"])),
        ("empty_patch_ids", json!(["shop-5"])),
        ("incomplete_ids", json!(["shop-7"])),
        ("failure_reasons", json!({"shop-4": "tests_timed_out"})),
    ] {
        assert_eq!(summary[key], expected, "{key}");
    }
    assert!(!sandbox.path("out/new").exists());
}

#[test]
fn every_report_of_a_large_run_has_all_its_names() {
    let sandbox = Sandbox::new();
    let names = (0..1_000).map(|number| format!("t{number}")).collect::<Vec<_>>().join(" ");
    let instances: Vec<_> = (0..40).map(|number| format!("shop-{number}")).collect();
    instances.iter().for_each(|instance| sandbox.attempt("run", instance, "x", &pytest(&format!("a {names}"))));
    sandbox.ingest_with(&instances.iter().map(|instance| task(instance, "a", &names)).collect::<Vec<_>>());

    sandbox.ok(&["grade", "--out", "out"]);

    let listed = &task("", "a", &names)["PASS_TO_PASS"];
    for instance in &instances {
        let report = document(&sandbox, &format!("out/run/model/{instance}/report.json"));
        assert!(report[instance]["tests_status"]["PASS_TO_PASS"]["success"] == *listed, "{instance}");
    }
}

#[test]
fn the_manifest_gives_the_terms_of_the_scores() {
    let sandbox = two_runs();

    sandbox.ok(&["grade", "--out", "out"]);

    let manifest = document(&sandbox, "out/manifest.json");
    assert_eq!([&manifest["grader"], &manifest["testsift_version"]], ["swebench 5.0.2", env!("CARGO_PKG_VERSION")]);
    let (dataset, new) = (&manifest["datasets"][0], &manifest["runs"][0]);
    assert_eq!(json!([dataset["name"], dataset["tasks"], dataset.get("split").is_some()]), json!(["tasks", 7, true]));
    assert_eq!(json!([new["summary"], new["score"]["resolved"]]), json!(["model.new.json", 4]));
    assert_eq!(json!([new["python_versions"], new["runner_versions"]]), json!([{"3.9.18": 5}, {"pytest 7.4.4": 5}]));

    sandbox.write("tasks.jsonl", task("shop-1", "b", "").to_string());
    sandbox.ok(&["ingest", "--dataset", "tasks.jsonl", "--replace"]);
    sandbox.ok(&["grade", "--out", "again"]);
    assert_ne!(document(&sandbox, "again/manifest.json")["datasets"][0]["digest"], dataset["digest"]);
}

#[test]
fn published_reports_are_never_overwritten_but_our_own_are() {
    let sandbox = two_runs();
    let published = sandbox.read("logs/old/model/shop-2/report.json");

    assert!(sandbox.refused(&["grade", "--out", "logs"]).contains("give --out a new folder"));
    assert_eq!(sandbox.read("logs/old/model/shop-2/report.json"), published);
    assert!(!sandbox.path("logs/manifest.json").exists());
    sandbox.ok(&["grade", "--out", "out"]);
    sandbox.ok(&["grade", "--out", "out"]);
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
    assert!(ran.stderr.contains("4 gained, 1 lost: could be chance (exact McNemar, p = 0.375)"), "{ran:?}");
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
