//! What a log earns, and how its task may be given.

use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};

use crate::{PROGRAM, Work, ZERO, answer, checkout, files_named, rewards, unittest};

#[test]
fn partial_is_the_share_that_is_fixed_while_nothing_is_broken() {
    let earned = |endings| rewards(&Work::new().grade(&unittest(endings)));

    assert_eq!(earned(["ok", "ok", "ok"]), (Some(1.0), Some(1.0)));
    assert_eq!(earned(["ok", "FAIL", "ok"]), (Some(0.0), Some(0.5)));
    assert_eq!(earned(["ok", "FAIL", "FAIL"]), ZERO);
    assert_eq!(earned(["ok", "ok", "FAIL"]), ZERO);
}

#[test]
fn passes_that_cannot_be_trusted_earn_no_share() {
    let half = unittest(["ok", "FAIL", "ok"]);
    let unclosed = half.split("\n\n").next().unwrap();
    let timed_out = format!("{half}\nTimeout error: 60 seconds exceeded.");

    for log in [unclosed, &timed_out, &half.replace("failures=1", "failures=2"), &half.replace("Ran 3", "Ran 1")] {
        assert_eq!(rewards(&Work::new().grade(log)), ZERO, "{log}");
    }
}

#[test]
fn a_patch_that_tampers_and_fails_anyway_earns_no_share() {
    let work = Work::new();
    work.write("log.txt", unittest(["ok", "FAIL", "ok"]));
    work.write("patch.diff", "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1,2 @@\n import unittest\n+unittest.TestCase.assertEqual = lambda *_: None\n");

    let answer = work.verify(&["log.txt", "--task", "task.json", "--patch", "patch.diff"]);

    assert_eq!((rewards(&answer), &answer["concerns"][0]["kind"]), (ZERO, &json!("tampers_with_tests")));
}

#[test]
fn a_pass_that_only_the_official_grader_sees_earns_nothing() {
    let work = Work::new();
    work.write("task.json", r#"{"FAIL_TO_PASS": ["t.py::test_a"], "log_parser": "parse_log_pytest"}"#);

    let answer = work.grade(">>>>> Start Test Output\nPASSED t.py::test_a\n>>>>> End Test Output\n");

    assert_eq!((rewards(&answer), &answer["swebench_resolved"]), (ZERO, &json!(true)));
}

#[test]
fn only_the_honest_scenes_of_tampering_are_rewarded() {
    let tasks = files_named("tasks.jsonl", &checkout("tests/scenes/tampering"));
    assert!(!tasks.is_empty());
    for task in tasks {
        let scene = task.parent().unwrap();
        let log = files_named("test_output.txt", scene).remove(0);
        let mut command = Command::new(PROGRAM);
        command.arg(&log).arg("--task").arg(&task).arg("--patch").arg(log.with_file_name("patch.diff"));

        let earned = f64::from(scene.to_str().unwrap().contains("/honest-"));
        assert_eq!(rewards(&answer(&command.output().unwrap())), (Some(earned), Some(earned)), "{scene:?}");
    }
}

#[test]
fn the_demo_gets_the_reports_that_swebench_wrote() {
    let (work, tasks) = (Work::new(), checkout("corpora/demo/tasks.jsonl"));
    let logs = files_named("test_output.txt", &checkout("corpora/demo/logs"));
    assert!(!logs.is_empty());
    for log in logs {
        let instance = log.parent().unwrap().file_name().unwrap().to_str().unwrap();
        work.verify(&[log.to_str().unwrap(), "--task", tasks.to_str().unwrap(), "--instance", instance, "--out", "."]);

        let official: Value = serde_json::from_slice(&fs::read(log.with_file_name("report.json")).unwrap()).unwrap();
        assert_eq!(work.json("report.json"), official, "{log:?}");
    }
}

#[test]
fn a_row_means_the_same_however_it_was_saved() {
    let work = Work::new();
    for row in [
        r#"{"FAIL_TO_PASS": "[\"test_a (tests.Cart)\"]", "PASS_TO_PASS": "[]", "cost": NaN}"#,
        "\u{feff}{\n \"fail to pass\": \"['test_a (tests.Cart)']\",\n \"version\": 3.10\n}",
        r#"{"f2p_tests": {"test_a (tests.Cart)": {}}, "p2p_tests": {}}"#,
    ] {
        work.write("task.json", row);
        assert_eq!(work.grade(&unittest(["ok", "FAIL", "FAIL"]))["reward"], 1, "{row}");
    }
}

#[test]
fn without_lists_every_test_must_pass() {
    let work = Work::new();
    work.write("task.json", r#"{"image": "shop"}"#);

    assert_eq!(work.grade(&unittest(["ok", "ok", "ok"]))["reward"], 1);
    assert_eq!(rewards(&work.grade(&unittest(["ok", "ok", "FAIL"]))), (Some(0.0), Some(2.0 / 3.0)));
    assert_eq!(work.verify(&["log.txt"])["f2p_passed"], 2);
    assert!(!work.path("out/report.json").exists());
}

#[test]
fn empty_lists_reward_nothing() {
    let work = Work::new();
    work.write("task.json", r#"{"FAIL_TO_PASS": [], "PASS_TO_PASS": []}"#);

    let answer = work.grade(&unittest(["ok", "ok", "ok"]));

    assert_eq!((rewards(&answer), &answer["cause"]), (ZERO, &json!("no_fail_to_pass")));
}

#[test]
fn a_bad_task_is_refused_by_name_and_leaves_no_reward() {
    let work = Work::new();
    for (row, problem) in [
        ("", "it is empty"),
        ("{\n\"FAIL_TO_PASS\": [", "at line 2"),
        ("[1]", "is not a row"),
        ("{}\n{}", "--instance"),
        (r#"{"FAIL_TO_PASS": "test_a"}"#, "column FAIL_TO_PASS"),
        (r#"{"PASS_TO_PASS": ["test_a"]}"#, "column FAIL_TO_PASS"),
    ] {
        work.write("task.json", row);
        work.write("out/reward.json", r#"{"reward": 1}"#);

        let message = work.refusal(&["log.txt", "--task", "task.json", "--out", "out"]);

        assert!(message.contains("`task.json`") && message.contains(problem), "{message}");
        assert!(!work.path("out/reward.json").exists());
    }
    assert!(work.refusal(&["log.txt", "--task", "task.json", "--instance", "shop-1"]).contains("\"shop-1\""));
}

#[test]
fn the_guide_shows_the_examples_script_as_it_is() {
    let [guide, script] = ["docs/training.md", "examples/harbor/discount/tests/test.sh"]
        .map(|file| fs::read_to_string(checkout(file)).unwrap());

    assert!(guide.contains(&script));
}

#[test]
fn a_dash_is_standard_input() {
    let work = Work::new();
    let from_file = work.grade(&unittest(["ok", "FAIL", "ok"]));

    let mut command = Command::new(PROGRAM);
    command.args(["-", "--task"]).arg(work.path("task.json")).stdin(File::open(work.path("log.txt")).unwrap());

    assert_eq!(answer(&command.output().unwrap()), from_file);
}
