//! `grade --out`.

use std::process::Command;

use serde_json::{Value, json};

use crate::evaluation::{diff, id, pytest, task, timeout, two_runs};
use crate::sandbox::{Ran, Sandbox, checkout};

fn document(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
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
        ("unresolved_ids", json!(["shop-2", "shop-3"])),
        ("error_ids", json!(["shop-4"])),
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

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_nothing_that_a_second_try_refuses() {
    let sandbox = two_runs();
    // No file may grow past this many blocks, which fails a write just as a full disk does.
    let with_room = |blocks: u32| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" grade --store .testsift --out out");
        Ran::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_testsift")]).current_dir(sandbox.path("")))
    };

    // Into a new folder, and then over its own files.
    for blocks in [1, 0] {
        let ran = with_room(blocks);
        assert!(ran.code == Some(2) && ran.stderr.contains("cannot write `out/manifest.json`"), "{ran:?}");
        sandbox.ok(&["grade", "--out", "out"]);
        assert_eq!(document(&sandbox, "out/model.new.json")["resolved_instances"], 4);
    }
}

/// Every kind of test output beside every kind of `run_instance.log`, with empty patches and tasks never submitted.
#[test]
#[ignore = "needs swebench 5.0.2, in the Python that TESTSIFT_ORACLE_PYTHON names"]
fn the_files_are_those_that_swebench_writes() {
    let outputs = [
        None,
        Some(pytest("a b")),
        Some(pytest("a! b")),
        Some(pytest("a b!").replace("ValueError: too late", "ModuleNotFoundError: No module named 'tax'")),
        Some(timeout()),
        Some("+ pip install -e .\nTemporary failure in name resolution\n".to_owned()),
        Some("+ : '>>>>> Start Test Output'\nKilled\n+ : '>>>>> End Test Output'\n".to_owned()),
        Some(String::new()),
    ];
    let harness_logs = [
        None,
        Some("INFO - Container for the instance started"),
        Some("ERROR - Error response from daemon: No such container"),
        Some("INFO - Git diff before:\n+except ModuleNotFoundError:"),
    ];
    let (sandbox, patch) = (Sandbox::new(), diff("shop.py", "x"));
    let (mut tasks, mut predictions, mut instances) = (String::new(), String::new(), Vec::new());
    let mut add = |model_patch: Option<Value>| {
        let instance = format!("shop-{}", instances.len());
        tasks += &format!("{}\n", task(&instance, "a", "b"));
        if let Some(patch) = model_patch {
            let row = json!({"instance_id": instance, "model_name_or_path": "acme/model", "model_patch": patch});
            predictions += &format!("{row}\n");
        }
        instances.push(instance.clone());
        format!("logs/run_evaluation/run/acme__model/{instance}")
    };
    for (output, harness_log) in outputs.iter().flat_map(|output| harness_logs.map(|log| (output, log))) {
        let folder = add(Some(json!(patch)));
        if let Some(output) = output {
            sandbox.write(&format!("{folder}/test_output.txt"), output);
            sandbox.write(&format!("{folder}/patch.diff"), &patch);
        }
        if let Some(line) = harness_log {
            let log =
                format!("2025-10-04 21:38:40,018 - INFO - Creating container\n2025-10-04 21:38:41,000 - {line}\n");
            sandbox.write(&format!("{folder}/run_instance.log"), log);
        }
    }
    for model_patch in [Some(json!("")), Some(Value::Null), None] {
        add(model_patch);
    }
    sandbox.write("tasks.jsonl", tasks);
    sandbox.write("predictions.jsonl", predictions);
    sandbox.run(&["ingest", "logs", "--dataset", "tasks.jsonl", "--predictions", "predictions.jsonl"]);

    sandbox.ok(&["grade", "--out", "out"]);

    let mut oracle =
        Command::new(std::env::var_os("TESTSIFT_ORACLE_PYTHON").expect("TESTSIFT_ORACLE_PYTHON is not set"));
    let ran = Ran::of(oracle.args([&checkout("tests/cli/run_report.py"), "run"]).current_dir(sandbox.path("")));
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    let (ours, theirs) = (document(&sandbox, "out/acme__model.run.json"), document(&sandbox, "acme__model.run.json"));
    let fields = |summary: &Value| summary.as_object().unwrap().clone().into_iter().collect::<Vec<_>>();
    assert_eq!(fields(&ours).len(), fields(&theirs).len());
    fields(&ours).into_iter().zip(fields(&theirs)).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    for instance in instances {
        let report = |top: &str| {
            let file = format!("{top}/run/acme__model/{instance}/report.json");
            sandbox.path(&file).exists().then(|| document(&sandbox, &file))
        };
        assert_eq!(report("out"), report("logs/run_evaluation"), "{instance}");
    }
}
