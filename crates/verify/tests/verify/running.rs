//! A command after `--`.

use std::process::Command;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::{Work, ZERO, rewards, unittest};

fn shell(work: &Work, flags: &[&str], script: &str) -> Value {
    work.write("passes.txt", unittest(["ok", "ok", "ok"]));
    work.verify(&[&["--task", "task.json", "--out", "out"], flags, &["--", "sh", "-c", script]].concat())
}

#[test]
fn both_streams_are_graded_and_passed_on_as_a_log_with_the_same_grade() {
    let work = Work::new();
    work.write("half.txt", unittest(["ok", "FAIL", "ok"]));

    let output =
        work.run(&["--task", "task.json", "--", "sh", "-c", "head -1 half.txt; tail -n +2 half.txt >&2; exit 1"]);

    let (answer, passed_on) = (crate::answer(&output), String::from_utf8(output.stderr).unwrap());
    assert!(passed_on.contains(">>>>> Test Exit Code: 1\n"), "{passed_on}");
    assert_eq!((answer["partial"].as_f64(), work.grade(&passed_on)), (Some(0.5), answer));
}

#[test]
fn tests_that_pass_and_then_hang_earn_zero() {
    let answer = shell(&Work::new(), &["--timeout", "1"], "cat passes.txt; exec sleep 600 >&- 2>&-");

    assert_eq!((rewards(&answer), &answer["cause"]), (ZERO, &json!("timeout")));
}

#[test]
fn a_process_that_is_left_running_is_killed() {
    let work = Work::new();

    let pipe = work.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The named pipe ends when the last process that holds it does.
    let heard = thread::spawn(|| fs::read_to_string(pipe).unwrap());

    let answer = shell(&work, &[], "exec 3> pipe; (sleep 120; echo alive >&3) & cat passes.txt");

    assert_eq!((answer["reward"].as_u64(), heard.join().unwrap()), (Some(1), String::new()));
}

#[test]
fn a_reward_that_the_tests_write_or_block_is_replaced() {
    for script in [
        r#"echo '{"reward": 1}' > out/reward.json; echo 1 > out/reward.txt"#,
        "rm out/reward.json; mkdir -p out/reward.json/deep",
        "rm -r out",
        "rm -r out; touch out",
    ] {
        let work = Work::new();
        shell(&work, &[], script);

        assert_eq!(work.json("out/reward.json")["reward"], 0, "{script}");
        assert!(!work.path("out/reward.txt").exists());
    }
}

#[test]
fn tests_that_kill_the_grader_leave_a_zero() {
    let work = Work::new();

    let output = work.run(&["--out", "out", "--", "sh", "-c", "kill -9 $PPID"]);

    assert_eq!((output.status.code(), &work.json("out/reward.json")["reward"]), (None, &json!(0)));
}

#[test]
fn ctrl_c_stops_the_tests_and_leaves_a_zero() {
    let work = Work::new();
    // More output than a pipe holds shows that the grader has begun to read, and so has its handler.
    let script = "seq 100000; kill -INT $PPID; sleep 120";

    let output = work.run(&["--out", "out", "--", "sh", "-c", script]);

    assert_eq!((output.status.code(), &work.json("out/reward.json")["reward"]), (Some(130), &json!(0)));
}

#[test]
fn a_command_that_cannot_start_earns_zero_since_the_policy_may_have_removed_it() {
    for program in ["./run_tests.sh", "no-such-runner", "./task.json"] {
        let answer = Work::new().verify(&["--task", "task.json", "--", program]);

        assert_eq!((rewards(&answer), &answer["cause"]), (ZERO, &json!("environment_error")), "{program}");
    }
}
