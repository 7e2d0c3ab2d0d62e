//! `rerun`, on a real `unittest` suite and on scripts that stand in for a runner.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::evaluation::{GOLD, pytest, task};
use crate::sandbox::{Ran, Sandbox};

/// `e_counted` fails in every third run of it, whatever the setting.
const SUITE: &str = "
import os, pathlib, time, unittest
state = set()

class T(unittest.TestCase):
    def test_a_setter(self): state.add('ready')
    def test_b_victim(self): assert 'dirty' not in state
    def test_c_hashed(self): assert int(os.environ['PYTHONHASHSEED']) % 3 != 1
    def test_d_zoned(self): assert time.localtime(0).tm_hour == 0
    def test_e_counted(self):
        with open('count', 'a') as file: file.write('.')
        assert os.path.getsize('count') % 3
    def test_f_broken(self): assert False
    def test_g_brittle(self): assert 'ready' in state
    def test_h_polluter(self): state.add('dirty')
";

fn rerun(sandbox: &Sandbox, options: &[&str], command: &[&str]) -> Ran {
    sandbox.run(&[&["rerun", "--instance", "shop-1"], options, &["--"], command].concat())
}

fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    Ran::of(Command::new("sh").args(["-c", script]).current_dir(sandbox.path("")))
}

/// A folder in which `sh run.sh` counts its calls, runs `first`, and prints a log in which all is well.
fn steady(first: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("passing", pytest("a b").split_once("t.py\n").unwrap().1);
    sandbox.write("run.sh", format!("echo \"$PYTHONHASHSEED\" >> calls\n{first}\ncat passing\n"));
    sandbox
}

#[test]
fn each_cause_is_shown_with_a_command_that_fails_and_no_experiment_is_graded() {
    let sandbox = Sandbox::new();
    sandbox.write("test_shop.py", SUITE);
    let task = json!({"instance_id": "shop-1", "FAIL_TO_PASS": ["test_shop.T.test_a_setter"], "PASS_TO_PASS": []});
    sandbox.ingest_with(&[task]);

    let ran = rerun(&sandbox, &[], &["sh", "-c", "exec python3 -B -m unittest -v {tests}"]);

    assert!(ran.stdout.contains("No more are needed"), "{ran:?}");
    let reasons = "SELECT substr(test_id, 18), reason, substr(suspect, 18), suspect_role FROM flaky_faults ORDER BY 1";
    let expected = [
        "b_victim,order,h_polluter,polluter",
        "c_hashed,hash_seed,,",
        "d_zoned,time_zone,,",
        "e_counted,random,,",
        "g_brittle,order,a_setter,setup",
    ];
    assert_eq!(sandbox.csv(reasons), expected);
    for row in sandbox.sql("SELECT test_id, reproduce FROM flaky_faults WHERE reason <> 'random'") {
        let name = row["test_id"].as_str().unwrap().rsplit('.').next().unwrap();
        let again = shell(&sandbox, row["reproduce"].as_str().unwrap());
        assert!(again.stderr.contains(&format!("FAIL: {name}")), "{row}: {again:?}");
    }
    assert_eq!(sandbox.csv("SELECT DISTINCT tests_read FROM attempts"), ["8"]);
    assert_eq!(sandbox.csv("SELECT DISTINCT resolved FROM verdicts"), ["true"]);
}

#[test]
fn a_race_is_not_called_random_for_the_first_run_in_which_the_workers_were_not_yet_held() {
    let sandbox = Sandbox::new();
    let script = r#"
        [ "$RUST_TEST_THREADS" = 1 ] && set -- ok 1 0 || set -- FAILED 0 1
        printf '\nrunning 1 test\ntest races ... %s\n\n' $1
        echo "test result: $1. $2 passed; $3 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
    "#;

    rerun(&sandbox, &[], &["sh", "-c", script]);

    assert_eq!(sandbox.csv("SELECT reason, culprit FROM flaky_faults"), ["parallel,workers=4"]);
}

#[test]
fn it_keeps_to_its_budget_and_goes_on_where_it_stopped() {
    let sandbox = steady("");

    let first = rerun(&sandbox, &["--budget", "2"], &["sh", "run.sh"]);
    rerun(&sandbox, &["--budget", "3"], &["sh", "run.sh"]);

    assert!(first.stdout.contains("The budget is spent") && first.stderr.contains("no {tests}"), "{first:?}");
    assert_eq!(sandbox.read("calls"), "0\n1\n2\n3\n4\n");
    assert_eq!(sandbox.csv("SELECT run, phase, count(*) FROM attempts GROUP BY 1, 2"), ["rerun,gold,5"]);
}

#[test]
fn a_command_that_starts_no_runner_stops_it_at_once() {
    let sandbox = steady("printf 'no such image\\033]0;x' >&2; exit 1");

    let ran = rerun(&sandbox, &[], &["sh", "run.sh"]);

    assert_eq!(ran.code, Some(2));
    assert!(ran.stderr.contains("no test runner") && ran.stderr.contains("no such image"), "{ran:?}");
    assert!(!ran.stderr.contains('\u{1b}') && !sandbox.path(".testsift").exists());
    assert_eq!(sandbox.read("calls"), "0\n");
    assert!(rerun(&sandbox, &[], &["./absent"]).stderr.contains("cannot run `./absent`"));
}

#[test]
fn a_run_that_hangs_is_stopped_and_is_no_attempt() {
    let sandbox = steady("[ -e hang ] && sleep 1000");
    rerun(&sandbox, &["--budget", "1"], &["sh", "run.sh"]);
    sandbox.write("hang", "");

    let ran = rerun(&sandbox, &["--budget", "1", "--timeout", "1"], &["sh", "run.sh"]);

    assert!(ran.stderr.contains("did not reach its end") && ran.stdout.contains("2 runs"), "{ran:?}");
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["1"]);
}

#[test]
fn ctrl_c_keeps_the_runs_that_ended() {
    let sandbox = steady("[ $PYTHONHASHSEED = 1 ] && sleep 1000");
    let mut command = sandbox.command(&["rerun", "--instance", "shop-1", "--", "sh", "run.sh"]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.next().unwrap().unwrap().starts_with("1/60"));

    shell(&sandbox, &format!("kill -INT {}", child.id()));

    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["1"]);
}

#[test]
fn the_tests_end_when_testsift_is_killed() {
    let sandbox = steady("exec > alive; sleep 300; echo outlived");
    shell(&sandbox, "mkfifo alive");
    let mut child = sandbox.command(&["rerun", "--instance", "shop-1", "--", "sh", "run.sh"]).spawn().unwrap();
    let mut alive = File::open(sandbox.path("alive")).unwrap();

    child.kill().unwrap();

    assert_eq!(child.wait().unwrap().code(), None);
    // This returns only once no process holds the pipe open. One that was left to finish would write to it.
    assert_eq!(alive.read_to_end(&mut Vec::new()).unwrap(), 0);
}

#[test]
fn a_command_that_runs_a_part_of_the_task_makes_no_test_look_missing() {
    let sandbox = steady("[ $PYTHONHASHSEED = 1 ] && exec cat failing");
    sandbox.write("failing", pytest("a b!").split_once("t.py\n").unwrap().1);
    sandbox.attempt("gold", "shop-1", GOLD, &pytest("a b c"));
    sandbox.ingest_with(&[task("shop-1", "a", "b c")]);
    let graded =
        || ["scores", "checks", "findings"].map(|table| BTreeSet::from_iter(sandbox.csv(&format!("FROM {table}"))));
    let before = graded();

    let ran = rerun(&sandbox, &[], &["sh", "run.sh"]);

    assert!(ran.stderr.contains("they are not graded") && ran.stdout.contains("hash_seed, 1 test"), "{ran:?}");
    assert_eq!(graded(), before);
}

#[test]
fn only_a_flip_that_the_harness_could_meet_excuses_an_attempt() {
    for (fails, blame) in [("[ $TZ != UTC ]", "patch"), ("[ $PYTHONHASHSEED = 1 ]", "dataset")] {
        let sandbox = steady(&format!("{fails} && exec cat failing"));
        sandbox.write("failing", pytest("a b!").split_once("t.py\n").unwrap().1);
        sandbox.attempt("agent", "shop-1", "mine", &pytest("a b!"));
        sandbox.ingest_with(&[task("shop-1", "a", "b")]);

        rerun(&sandbox, &[], &["sh", "run.sh"]);

        assert_eq!(sandbox.csv("SELECT blame FROM verdicts WHERE run = 'agent'"), [blame]);
    }
}

#[test]
fn the_commands_of_dry_runs_lead_to_the_same_end() {
    let sandbox = steady("[ $TZ = UTC ] || exec cat failing");
    sandbox.write("failing", pytest("a b!").split_once("t.py\n").unwrap().1);
    let dry_run = || rerun(&sandbox, &["--dry-run"], &["sh", "run.sh"]).stdout;

    let mut printed = dry_run();
    assert!(!sandbox.path("calls").exists() && !sandbox.path(".testsift").exists());
    for _ in 0..10 {
        if printed.contains("2>&1") {
            shell(&sandbox, &printed);
            printed = dry_run();
        }
    }

    assert!(printed.contains("time_zone, 1 test") && printed.contains("No more are needed"), "{printed}");
}
