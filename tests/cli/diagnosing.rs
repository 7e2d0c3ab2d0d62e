//! Why a patch failed: its shape, its traceback, its environment, and whose fault that is.

use serde_json::json;

use crate::evaluation::{GOLD, NO_PATCH, diff, pytest, task, timeout};
use crate::sandbox::{Sandbox, pick};

const SUMMARY: &str = "=========================== short test summary info";

/// A pytest log in which each failed test raises `error` on line 1 of `file`, which reads `source`.
pub(crate) fn raising(tests: &str, file: &str, source: &str, error: &str) -> String {
    let report = |test: &str| {
        let error = error.replace('\n', "\nE   ");
        format!(
            "{:_^80}\nt.py:5: in {test}\n    total()\n{file}:1: in total\n    {source}\nE   {error}\n",
            format!(" {test} ")
        )
    };
    let reports: String = tests.split(' ').filter_map(|test| test.strip_suffix('!')).map(report).collect();
    pytest(tests)
        .replace(" - ValueError: too late", "")
        .replace(SUMMARY, &format!("{:=^80}\n{reports}{SUMMARY}", " FAILURES "))
}

/// A pytest log in which `t.py` does not load.
pub(crate) fn not_loading(error: &str) -> String {
    let opening = timeout().split("\nTimeout").next().unwrap().to_owned();
    format!(
        "{opening}collected 0 items / 1 error\n\n{:=^80}\n{:_^80}\nt.py:1: in <module>\n    import shop\n\
         /testbed/shop/base.py:3: in <module>\n    load()\nE   {error}\n{:=^80}\n+ : '>>>>> End Test Output'\n",
        " ERRORS ", " ERROR collecting t.py ", " 1 error in 0.10s "
    )
}

fn ingest(sandbox: &Sandbox) {
    sandbox.ingest_with(&[task("shop-1", "a b", "c")]);
}

#[test]
fn each_way_of_failing_has_its_diagnosis() {
    let sandbox = Sandbox::new();
    let wrong = |got: &str| raising("a! b! c", "t.py", "assert total() == 3", &format!("assert {got} == 3"));
    for (run, change, log) in [
        ("no_patch", NO_PATCH, wrong("0")),
        ("no_effect", "x", wrong("0")),
        ("wrong_result", "x", wrong("2")),
        ("edits_elsewhere", "x", wrong("2")),
        ("makes_worse", "x", pytest("a! b! c!")),
        ("missing_output", "x", raising("a! b! c", "t.py", "open(out)", "FileNotFoundError: No such file: '/app/out'")),
        ("partial_fix", "x", pytest("a b! c")),
        ("breaks_others", "x", pytest("a b c!")),
        ("raises_in_patch", "tax = rates[0]", raising("a! b c", "/testbed/shop.py", "tax = rates[0]", "KeyError: 0")),
        ("does_not_load", "x", not_loading("NameError: name 'load' is not defined")),
        ("not_the_patch", "x", not_loading("ModuleNotFoundError: No module named 'roman'")),
        ("hangs", "x", timeout()),
        ("not_applied", "x", ">>>>> Patch Apply Failed:\npatching file shop.py\nHunk #1 FAILED at 1.\n".to_owned()),
    ] {
        sandbox.attempt(run, "shop-1", change, &log);
    }
    sandbox.write("logs/edits_elsewhere/model/shop-1/patch.diff", diff("cart.py", "x") + &diff("tests/t.py", "y"));
    ingest(&sandbox);

    assert_eq!(sandbox.csv("SELECT count(*) FROM verdicts WHERE diagnosis = run"), ["13"]);
    assert!(sandbox.ok(&["failures"]).contains("no_effect=1"));
    assert_eq!(
        sandbox.csv("SELECT file, added, removed, hunks, role, in_gold FROM patch_files WHERE run LIKE 'e%' OR run = 'hangs' ORDER BY 1"),
        ["cart.py,1,1,1,source,false", "shop.py,1,1,1,source,true", "tests/t.py,1,1,1,test,false"]
    );
    assert_eq!(sandbox.csv("SELECT * FROM gold_files"), ["shop-1,shop.py,1,1,1,source"]);
    assert!(
        sandbox.ok(&["explain", "shop-1", "--run", "not_applied"]).contains("Reason:    shop.py: Hunk #1 FAILED at 1.")
    );
}

#[test]
fn a_failure_has_its_whole_message_its_frames_and_its_hunk() {
    let sandbox = Sandbox::new();
    let error = "AssertionError: \nArrays differ\n x: [1]\n y: [2]";
    sandbox.attempt("night", "shop-1", "check(x)", &raising("a! b c", "/testbed/shop.py", "check(x)", error));
    ingest(&sandbox);

    let row = sandbox.ok(&["explain", "shop-1", "--format", "jsonl"]);
    assert_eq!(
        pick(&row, "message detail location source in_patch hunk"),
        json!([[
            "Arrays differ",
            "Arrays differ\n x: [1]\n y: [2]",
            "shop.py:1",
            "check(x)",
            true,
            "@@ -1 +1 @@\n-old\n+check(x)"
        ]])
    );
    assert_eq!(
        sandbox.csv("SELECT depth, file, file_line, function, source, in_project FROM frames ORDER BY 1"),
        ["0,shop.py,1,total,check(x),true", "1,t.py,5,a,total(),true"]
    );
    let shown = sandbox.ok(&["explain", "shop-1"]);
    assert!([" y: [2]\n", "  +check(x)\n", "raises_in_patch"].iter().all(|part| shown.contains(part)), "{shown}");

    let prompt = |budget| sandbox.ok(&["explain", "shop-1", "--format", "prompt", "--budget", budget]);
    assert!(
        prompt("8000")
            .contains("At shop.py:1, which the patch added\n    check(x)\nAssertionError: Arrays differ\n x:")
    );
    for budget in ["10", "200"] {
        let text = prompt(budget);
        assert!(text.starts_with("shop-1 is") && text.len() <= budget.parse().unwrap(), "{text}");
    }
}

#[test]
fn a_message_that_was_cut_joins_the_cluster_of_its_only_whole_form() {
    let sandbox = Sandbox::new();
    let messages =
        ["pkg_res...", "pkg_resources is de...", "pkg_resources is deprecated", "can...", "cannot add", "can be"];
    let forked = ["no su...", "no such t...", "no such tax", "no such table"];
    for (run, message) in messages.iter().chain(&forked).enumerate() {
        sandbox.attempt(&format!("run-{run}"), "shop-1", "x", &pytest("a! b c").replace("too late", message));
    }
    ingest(&sandbox);

    assert_eq!(
        sandbox.csv("SELECT substr(signature, 13), attempts FROM clusters ORDER BY 1"),
        [
            "can be,1",
            "can...,1",
            "cannot add,1",
            "no such t...,2",
            "no such table,1",
            "no such tax,1",
            "pkg_resources is deprecated,3"
        ]
    );
}

#[test]
fn one_message_that_a_log_cuts_in_several_places_has_one_signature() {
    let sandbox = Sandbox::new();
    let cuts = ["...", "n...", "no tax for b..."];
    let log = cuts.iter().fold(pytest("a! b! c!"), |log, cut| log.replacen("too late", cut, 1));
    sandbox.attempt("night", "shop-1", "x", &log);
    ingest(&sandbox);

    assert_eq!(sandbox.csv("SELECT DISTINCT signature FROM failures"), ["ValueError: no tax for b..."]);
}

#[test]
fn a_patch_is_set_against_the_hunks_in_which_gold_changes_code() {
    let sandbox = Sandbox::new();
    let edits = |lines: &[(u32, &str)]| {
        let hunks = lines.iter().map(|(at, new)| format!("@@ -{at},2 +{at},3 @@\n a()\n+{new}\n b()\n"));
        format!("--- a/shop.py\n+++ b/shop.py\n{}", hunks.collect::<String>())
    };
    for (run, patch) in [
        ("edits_other_lines", edits(&[(1, "x()"), (70, "x()")])),
        ("misses_part_of_gold", edits(&[(41, "x()")])),
        ("wrong_result", edits(&[(40, "x()"), (90, "x()")])),
    ] {
        sandbox.attempt(run, "shop-1", "x", &pytest("a! b! c"));
        sandbox.write(&format!("logs/{run}/model/shop-1/patch.diff"), patch);
    }
    let mut row = task("shop-1", "a b", "c");
    row["patch"] = edits(&[(1, "import tax"), (20, "# Taxed."), (40, "tax.add()"), (90, "tax.round()")]).into();
    sandbox.ingest_with(&[row]);

    assert_eq!(
        sandbox.csv("SELECT diagnosis_detail FROM verdicts WHERE diagnosis = run ORDER BY run"),
        [
            "gold changes shop.py:41",
            "\"it touches 1 of 2, and not the one at shop.py:91\"",
            "it changes the same places as gold"
        ]
    );
}

#[test]
fn without_lists_the_tests_of_a_complete_run_are_counted() {
    let sandbox = Sandbox::new();
    for (task, log) in [
        ("a", pytest("a b c! d~")),
        ("b", raising("a b!", "t.py", "assert out.exists()", "AssertionError: assert False")),
        ("c", pytest("a b")),
        ("d", pytest("a b! c").split("t.py::c").next().unwrap().to_owned()),
    ] {
        let trial = format!("logs/job/{task}__x");
        sandbox.write(&format!("{trial}/verifier/test-stdout.txt"), log);
        sandbox.write(&format!("{trial}/verifier/reward.txt"), if task == "c" { "1" } else { "0" });
        sandbox.write(&format!("{trial}/result.json"), json!({"task_name": task, "trial_name": "x"}).to_string());
    }
    sandbox.ingest_with(&[]);

    assert_eq!(
        sandbox.csv("SELECT f2p_passed, f2p_total, diagnosis FROM verdicts ORDER BY instance_id"),
        ["2,3,partial_fix", "1,2,missing_output", "2,2,", "0,0,wrong_result"]
    );
    let shown = sandbox.ok(&["explain", "a"]);
    assert!(shown.contains("Tests:     2 of 3 passed") && !shown.contains("FAIL_TO_PASS"), "{shown}");
}

#[test]
fn what_is_missing_is_the_images_fault_only_if_it_is_foreign_and_the_patch_does_not_name_it() {
    let sandbox = Sandbox::new();
    for (run, change, error) in [
        ("environment-1", "x", "ImportError: cannot import name 'quote' from 'werkzeug.urls' (/opt/urls.py)"),
        ("environment-2", "x", "Failed: 'yield' keyword is allowed in fixtures, but not in tests (test_a)"),
        ("patch-1", "x", "ImportError: cannot import name 'tax' from 'shop' (/testbed/shop.py)"),
        ("patch-2", "import numpy; numpy.float", "AttributeError: module 'numpy' has no attribute 'float'"),
        ("unknown-1", "import roman", "ModuleNotFoundError: No module named 'roman'"),
    ] {
        sandbox.attempt(run, "shop-1", change, &not_loading(error));
    }
    ingest(&sandbox);

    assert_eq!(sandbox.csv("SELECT run, blame FROM verdicts WHERE NOT starts_with(run, blame)"), [""; 0]);
}

#[test]
fn gold_is_weighed_only_from_a_like_environment_and_never_against_a_cut_log() {
    let sandbox = Sandbox::new();
    let vague = not_loading("DeprecationWarning: old");
    sandbox.attempt("gold", "shop-1", GOLD, &pytest("a b c"));
    sandbox.attempt("like", "shop-1", "x", &vague);
    sandbox.attempt("unlike", "shop-1", "y", &vague.replace("pytest-7.4.4", "pytest-9.0.2"));
    sandbox.attempt("cut", "shop-1", "z", pytest("a b c").split("t.py::b").next().unwrap());
    ingest(&sandbox);

    let blames = "SELECT run, blame FROM verdicts WHERE NOT resolved ORDER BY 1";
    assert_eq!(sandbox.csv(blames), ["cut,unknown", "like,patch", "unlike,unknown"]);
    assert!(sandbox.ok(&["compare", "gold", "unlike"]).contains("pytest 7.4.4 to 9.0.2 (1 task)"));
    assert!(!sandbox.ok(&["compare", "gold", "like"]).contains("environments differ"));
    sandbox.ok(&["grade", "--run", "gold", "--run", "unlike", "--out", "out"]);
    let manifest: serde_json::Value = serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
    assert_eq!(
        manifest["versions_that_differ"][1],
        json!({"run": "unlike", "model": "model", "name": "pytest", "version": "9.0.2", "instances": 1})
    );
}

#[test]
fn what_three_patches_break_alike_is_not_their_doing_unless_another_attempt_does_better() {
    let sandbox = Sandbox::new();
    let add = |change: &str, log: &str| {
        sandbox.attempt(change, "shop-1", change, log);
        ingest(&sandbox);
        sandbox.csv("SELECT DISTINCT blame FROM verdicts WHERE NOT resolved")
    };
    let broken = raising("a b c!", "render.py", "highlight()", "ValueError: no lexer");

    assert_eq!([add("x", &broken), add("y", &broken)], [["patch"], ["patch"]]);
    assert_eq!(add("z", &broken), ["environment"]);
    assert_eq!(add("good", &pytest("a b c")), ["patch"]);
}
