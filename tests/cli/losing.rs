//! Files that are deleted, emptied, cut short or damaged after an ingest cost the store nothing, in any layout.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::evaluation::{diff, id, pytest, timeout};
use crate::harnesses::{dataset, junit};
use crate::sandbox::Sandbox;

const SHOP: &str = "acme__shop-1";
const FOLDER: &str = "logs/night/model/acme__shop-1";
const STARTED: &str = "2026-03-01 10:00:00,000 - INFO - Container started\n";

type Files = Vec<(String, String)>;

fn report(instance: &str) -> String {
    let lists = json!({"FAIL_TO_PASS": {"success": [id("a")], "failure": []}});
    json!({instance: {"resolved": true, "patch_successfully_applied": true, "tests_status": lists}}).to_string()
}

/// One attempt in each layout, each below a folder of its own.
fn layouts() -> Files {
    let (log, patch, report) = (&*pytest("a b"), &*diff("shop.py", "fix"), &*report(SHOP));
    let (before, stderr, xml) = (&*pytest("a! b"), "a warning\nand another\n", &*junit("<testcase name=\"a\"/>"));
    let summary = &*json!({"resolved_ids": [SHOP], "unresolved_ids": [], "success_ids": [SHOP]}).to_string();
    let predictions = &*json!({"instance_id": SHOP, "model_name_or_path": "m", "model_patch": patch}).to_string();
    let config =
        r#"{"trial_name": "t", "task": {"path": "tasks/cart"}, "agent": {"name": "cli", "model_name": "acme/m"}}"#;
    let result = r#"{"trial_name": "t", "task_name": "cart", "verifier_result": {"rewards": {"reward": 1}}, "agent_result": {"cost_usd": 2}}"#;
    let smith = "acme__shop.0123abcd.7";
    let folders: [(&str, &[(&str, &str)]); 17] = [
        (
            "docker/night/m/acme__shop-1",
            &[("test_output.txt", log), ("run_instance.log", STARTED), ("patch.diff", patch), ("report.json", report)],
        ),
        ("docker", &[("m.night.json", summary)]),
        (
            "flat/old",
            &[("logs/acme__shop-1.m.eval.log", log), ("predictions.jsonl", predictions), ("report.json", summary)],
        ),
        (
            "harbor/job/cart__aB3dE6g",
            &[("config.json", config), ("result.json", result), ("artifacts/model.patch", patch)],
        ),
        ("harbor/job/cart__aB3dE6g/verifier", &[("test-stdout.txt", log), ("junit.xml", xml), ("reward.txt", "1.0\n")]),
        ("tb/bench", &[("run_metadata.json", r#"{"model_name": "m", "agent_name": "cli"}"#)]),
        (
            "tb/bench/cart/cart.1-of-1.bench",
            &[
                ("results.json", r#"{"task_id": "cart", "is_resolved": true}"#),
                ("sessions/tests.log", log),
                ("panes/post-test.txt", before),
            ],
        ),
        ("pro/pro", &[("eval_results.json", r#"{"instance_acme__shop-1": true}"#)]),
        (
            "pro/pro/instance_acme__shop-1",
            &[
                ("m_stdout.log", log),
                ("m_stderr.log", stderr),
                ("m_output.json", r#"{"tests": []}"#),
                ("m_patch.diff", patch),
            ],
        ),
        (
            "live/live",
            &[
                ("acme__shop-1/post_patch_log.txt", log),
                ("acme__shop-1/report.json", report),
                ("results.json", summary),
            ],
        ),
        (
            "multi/multi/acme/shop/evals/pr-1",
            &[("fix-patch-run.log", log), ("fix.patch", patch), ("report.json", r#"{"valid": false}"#)],
        ),
        (
            "poly/poly",
            &[("run_logs_python/acme__shop-1_run.log", log), ("out/acme__shop-1_result.json", r#"{"resolved": true}"#)],
        ),
        (
            &format!("smith/run_validation/shop/{smith}"),
            &[
                ("test_output.txt", before),
                ("test_output_pre_gold.txt", log),
                ("patch.diff", patch),
                ("report.json", r#"{"FAIL_TO_PASS": ["t.py::a"]}"#),
            ],
        ),
        (
            "rebench/rebench",
            &[
                ("logs/acme__shop-1_log.txt", log),
                ("eval_report.json", r#"{"items": [{"instance_id": "acme__shop-1", "passed_match": true}]}"#),
            ],
        ),
        (
            "commit0/logs/pytest/shop/main/0a1b",
            &[
                ("test_output.txt", log),
                ("report.json", r#"{"tests": []}"#),
                ("pytest_exit_code.txt", "0\n"),
                ("patch.diff", patch),
            ],
        ),
        ("loose/ci", &[("acme__shop-1.log", log), ("acme__shop-1.xml", xml)]),
        ("verdicts/kept/m/acme__shop-1", &[("report.json", report), ("patch.diff", patch)]),
    ];
    let files = folders.iter().flat_map(|(folder, files)| {
        files.iter().map(move |(name, text)| (format!("{folder}/{name}"), (*text).to_owned()))
    });
    files.collect()
}

fn stored(sandbox: &Sandbox) -> Vec<String> {
    sandbox.csv(
        "SELECT a.attempt_id, harness, a.run, a.model, a.instance_id, a.phase, a.patch_digest, a.published_resolved, reward, \
         cost_usd, log_bytes, tests_read, v.resolved, v.cause FROM attempts a LEFT JOIN verdicts v USING (attempt_id) ORDER BY 1",
    )
}

/// Does `harm` to one file of each layout at a time, and then to more and more of them.
fn survives(harm: fn(&Path, &str)) {
    let (sandbox, files) = (Sandbox::new(), layouts());
    let layouts: Vec<_> = files.chunk_by(|a, b| a.0.split('/').next() == b.0.split('/').next()).collect();
    let restore = || files.iter().for_each(|(path, text)| sandbox.write(path, text));
    // Each folder also has a log that stays, since one with no log at all is refused.
    let mut ingest = vec!["ingest", "-q", "--dataset", "tasks.jsonl"];
    for top in layouts.iter().filter_map(|files| files[0].0.split('/').next()) {
        let other = if top == "loose" { "other.log" } else { "acme__cart-9/test_output.txt" };
        sandbox.write(&format!("{top}/other-{top}/other/{other}"), pytest("z"));
        ingest.push(top);
    }
    dataset(&sandbox, &[SHOP]);
    restore();
    sandbox.ok(&ingest);
    let before = stored(&sandbox);
    assert_eq!(before.len(), 2 * layouts.len() + 1, "{before:#?}");

    let most = layouts.iter().map(|files| files.len()).max().unwrap();
    for (is_alone, round) in
        [true, false].into_iter().flat_map(|is_alone| (0..most).map(move |round| (is_alone, round)))
    {
        if is_alone || round == 0 {
            restore();
        }
        let harmed: Vec<_> = layouts.iter().filter_map(|files| files.get(round)).collect();
        harmed.iter().for_each(|(path, text)| harm(&sandbox.path(path), text));
        let ran = sandbox.run(&ingest);
        assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
        let after = stored(&sandbox);
        let changed: Vec<_> = after.iter().filter(|row| !before.contains(row)).collect();
        assert!(after == before, "round {round}, alone: {is_alone}, gives {changed:#?} in place of {before:#?}");
        assert!(!is_alone || round > 3 || ran.stderr.contains("the stored one is kept"), "round {round}: {ran:?}");
    }
}

#[test]
fn deleted_files_cost_nothing() {
    survives(|path, _| fs::remove_file(path).unwrap());
}

#[test]
fn emptied_files_cost_nothing() {
    survives(|path, _| fs::write(path, "").unwrap());
}

#[test]
fn cut_files_cost_nothing() {
    survives(|path, text| fs::write(path, &text[..text.len() / 2]).unwrap());
}

#[test]
fn files_that_cannot_be_read_cost_nothing() {
    survives(|path, _| fs::write(path, b"\x1f\x8b\x08\0\0\0").unwrap());
}

fn evaluated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a b"));
    sandbox.write(&format!("{FOLDER}/run_instance.log"), STARTED);
    sandbox.write(&format!("{FOLDER}/report.json"), report(SHOP));
    sandbox.ingest_with(&[]);
    sandbox
}

const VERDICT: &str =
    "SELECT a.phase, a.published_resolved, v.resolved, v.cause FROM attempts a LEFT JOIN verdicts v USING (attempt_id)";

#[test]
fn a_loss_is_told_once_and_the_attempt_can_still_be_labelled() {
    let sandbox = evaluated();
    sandbox.write(&format!("{FOLDER}/test_output.txt"), "Removed to save space.\n");

    let ran = sandbox.run(&["ingest", "logs"]);
    assert!(
        ran.stdout.contains("0 new attempts, 1 unchanged") && ran.stderr.contains("the log of the attempt at"),
        "{ran:?}"
    );
    assert!(!sandbox.run(&["ingest", "logs"]).stderr.contains("is kept"));
    sandbox.ok(&["ingest", "logs", "--phase", "gold"]);
    assert_eq!(sandbox.csv(VERDICT), ["gold,true,true,"]);
}

#[test]
fn a_new_evaluation_replaces_the_old_one_and_keeps_none_of_its_verdict() {
    let rejected = format!("{STARTED}2026-03-02 10:00:02,000 - INFO - >>>>> Patch Apply Failed:\n");
    let cases = [
        ("test_output.txt", pytest("a! b"), "f2p_failed"),
        ("test_output.txt", timeout(), "timeout"),
        ("run_instance.log", rejected, "patch_apply_failed"),
    ];
    for (file, text, cause) in cases {
        let sandbox = evaluated();
        dataset(&sandbox, &[SHOP]);
        ["test_output.txt", "report.json"]
            .iter()
            .for_each(|name| fs::remove_file(sandbox.path(FOLDER).join(name)).unwrap());
        sandbox.write(&format!("{FOLDER}/{file}"), text);
        sandbox.ok(&["ingest", "logs", "--dataset", "tasks.jsonl"]);
        assert_eq!(sandbox.csv(VERDICT), [format!("candidate,,false,{cause}")]);
    }
}

#[test]
fn a_new_patch_is_not_paired_with_the_old_log() {
    let sandbox = evaluated();
    sandbox.write(&format!("{FOLDER}/patch.diff"), diff("cart.py", "other"));
    fs::remove_file(sandbox.path(FOLDER).join("test_output.txt")).unwrap();
    sandbox.ok(&["ingest", "logs"]);
    assert_eq!(sandbox.csv("SELECT patched_files, tests_read FROM attempts"), ["shop.py,2"]);
}

#[test]
fn a_run_that_was_renamed_or_moved_is_not_doubled_by_what_is_left_of_it() {
    for left in ["report.json", "run_instance.log"] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{FOLDER}/test_output.txt"), pytest("a"));
        sandbox
            .write(&format!("{FOLDER}/{left}"), if left == "report.json" { report(SHOP) } else { STARTED.to_owned() });
        sandbox.ok(&["ingest", "logs", "--run", "mine"]);
        fs::remove_file(sandbox.path(FOLDER).join("test_output.txt")).unwrap();
        sandbox.ok(&["ingest", "logs", "--run", "mine"]);
        sandbox.ok(&["ingest", "logs"]);
        fs::rename(sandbox.path("logs"), sandbox.path("moved")).unwrap();
        sandbox.ok(&["ingest", "moved"]);
        assert_eq!(sandbox.csv("SELECT run, tests_read FROM attempts"), ["mine,1"], "{left}");
    }
}
