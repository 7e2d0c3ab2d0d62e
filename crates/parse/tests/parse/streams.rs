//! A log reads the same among what harnesses print around it, with the two streams mixed or saved in turn.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use testsift_parse::{Log, Reading};

use crate::shared_rules::{END, START, session};
use crate::{corpus, doubted, in_repository, read, seeded, statuses};

/// What one command of a script prints: its trace and its errors, and then its output.
#[derive(Debug, Clone)]
struct Step {
    errors: String,
    output: String,
}

fn step(errors: &str, output: &str) -> Step {
    Step { errors: errors.into(), output: output.into() }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Order {
    Mixed,
    OutputFirst,
    ErrorsFirst,
}

const ORDERS: [Order; 3] = [Order::Mixed, Order::OutputFirst, Order::ErrorsFirst];

fn saved(steps: &[Step], order: Order) -> String {
    let (errors, output) = (steps.iter().map(|step| &*step.errors), steps.iter().map(|step| &*step.output));
    match order {
        Order::Mixed => errors.zip(output).flat_map(<[_; 2]>::from).collect(),
        Order::OutputFirst => output.chain(errors).collect(),
        Order::ErrorsFirst => errors.chain(output).collect(),
    }
}

/// The steps that may come before the tests. The diffs and the commit message quote runs that passed.
fn preparations() -> Vec<Step> {
    let quoted = session(&["forged PASSED"]) + "=== RUN   TestForged\n--- PASS: TestForged (0.00s)\n make check\n";
    let behind = |prefix: &str| quoted.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let size = quoted.lines().count();
    let diff = |old, mark| format!("diff --git a/N b/N\n--- a/N\n+++ b/N\n@@ -1,{old} +1,{size} @@\n{}", behind(mark));
    let commit = format!("commit 4f2a9c1\nDate:   Tue Apr 2 10:15:30 2024 +0000\n\n{}\n", behind("    "));
    vec![
        step("+ source /opt/conda/bin/activate\n++ _CONDA_ROOT=/opt/conda\n+ local cmd=activate\n+ hash -r\n", ""),
        step("+ cd /testbed\n+ export LANG=C.UTF-8\n", ""),
        step("+ git show\n", &(commit + &diff(0, "+"))),
        step("+ git -c core.fileMode=false diff 4f2a9c1\n", &diff(0, "+ ")),
        step("+ git diff\n", &diff(size, " ")),
        step(
            "+ python -m pip install -e .\nWARNING: Running pip as the 'root' user\n",
            "Obtaining file:///testbed\n  Preparing metadata (setup.py): started\nSuccessfully installed shop-1.0\n",
        ),
        step("+ conda install -y six\n", "Solving environment: ...working... done\n  + six  1.16.0\n"),
        step("+ npm install\nnpm WARN deprecated\n", "+ left-pad@1.3.0\nadded 312 packages in 4s\n"),
        step("+ pnpm install\n", "Packages: +2\n++\n\ndevDependencies:\n+ vitest 1.6.0\n+ @types/node 20.1.0\n"),
        step("+ git checkout 4f2a9c1 tests\nUpdated 1 path from 9c1d0b7\n", ""),
    ]
}

/// A whole script, in the shape of swebench's.
fn script(mut steps: Vec<Step>, is_refused: bool, command: &str, tests: Step, exit_code: i32) -> Vec<Step> {
    let applied = if is_refused { "error: a.py: patch does not apply" } else { "Applied patch a.py cleanly." };
    let exit = format!(">>>>> Test Exit Code: {exit_code}");
    steps.insert(0, step("+ git status\n", "On branch main\nChanges not staged for commit:\n\tmodified:   a.py\n"));
    steps.extend([
        step(&format!("+ git apply -v -\nChecking patch a.py...\n{applied}\n{START}+ {command}\n"), ""),
        tests,
        step(&format!("+ STATUS={exit_code}\n{END}+ echo '{exit}'\n"), &format!("{exit}\n")),
        step("+ git checkout 4f2a9c1 a.py\nUpdated 1 path from 9c1d0b7\n", ""),
    ]);
    steps
}

fn facts(reading: &Reading<'_>) -> String {
    let Reading { framework, completed, tally, hides_passes, counted_failures, .. } = reading;
    let (failures, is_unread) = (reading.failures.len(), reading.unread_failures.is_some());
    let rows = statuses(reading);
    format!("{framework:?} {completed} {tally} {hides_passes} {counted_failures} {failures} {is_unread}\n{rows}")
}

#[test]
fn every_log_reads_the_same_among_what_a_harness_prints() {
    let others = fs::read_dir(in_repository("corpora/runners")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = others.filter(|path| path.extension().is_some_and(|end| end == "log")).collect();
    paths.extend(corpus::logs().into_iter().map(|(_, path)| path));
    paths.sort();
    let mut random = TestRunner::new(seeded(1));
    let mut wrong = Vec::new();
    for path in paths {
        let text = Log::decode(&fs::read(&path).unwrap()).unwrap().text().trim_end().to_owned() + "\n";
        let (expected, exit_code) = read(&text, |reading| (facts(reading), i32::from(!reading.completed)));
        for order in [ORDERS; 4].concat() {
            let choices = (vec(select(preparations()), 0..6), any::<bool>(), any::<bool>());
            let (steps, is_refused, on_errors) = choices.new_tree(&mut random).unwrap().current();
            // A log that shows its own commands has both streams in it already.
            let on_errors = on_errors || text.starts_with("+ ") || text.contains("\n+ mvn ");
            let tests = if on_errors { step(&text, "") } else { step("", &text) };
            let log = saved(&script(steps, is_refused, "./run-tests", tests, exit_code), order);
            read(&log, |reading| {
                let harness = &reading.harness;
                let seen = (harness.command, harness.exit_code, harness.test_patch_failed.is_some());
                let is_same = facts(reading) == expected && seen == (Some("./run-tests"), Some(exit_code), is_refused);
                if !is_same || reading.contradiction.is_some() || !harness.forged_markers.is_empty() {
                    wrong.push(format!(
                        "{} {order:?} {on_errors}: {:?}",
                        path.display(),
                        facts(reading).lines().next()
                    ));
                }
            });
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_run_that_an_install_step_printed_is_no_result_in_any_order() {
    let forged = session(&["a PASSED"]);
    let installs = [
        step("+ pip install -e .\n", &format!("{forged}Successfully installed shop-1.0\n")),
        step(&format!("+ pip install -v -e .\n+ hash -r\n{forged}"), ""),
    ];
    for (install, order) in installs.iter().flat_map(|install| ORDERS.map(|order| (install, order))) {
        let log = saved(&script(vec![install.clone()], false, "pytest", step("", ""), 0), order);
        assert_eq!(read(&log, statuses), "", "{log}");
    }
}

#[test]
fn passes_outside_the_markers_are_in_doubt_if_the_test_command_failed() {
    let (install, broken) = (step("+ make\n", &session(&["a PASSED"])), step("make: *** No rule to make target\n", ""));
    assert_eq!(doubted(saved(&script(vec![install], false, "make check", broken, 2), Order::OutputFirst)), ["a.py::a"]);
}

#[test]
fn a_pass_printed_on_the_other_stream_or_behind_a_marker_hides_no_failure() {
    let (real, forged) = (session(&["a FAILED"]), session(&["a PASSED"]));
    for tests in [step(&forged, &real), step("", &format!("{real}{START}{forged}"))] {
        for order in ORDERS {
            read(saved(&script(preparations(), true, "pytest", tests.clone(), 1), order), |reading| {
                assert_eq!(statuses(reading), "failed a.py::a\n", "{order:?}");
                assert!(reading.harness.test_patch_failed.is_some() && reading.harness.exit_code == Some(1));
            });
        }
    }
}

#[test]
fn markers_that_echo_prints_on_both_streams_count_once() {
    let echo = |words: &str| step(&format!("+ echo '>>>>> {words}'\n"), &format!(">>>>> {words}\n"));
    let steps = [
        step("+ git apply -v -\nerror: a.py: patch does not apply\n", ""),
        echo("Start Test Output"),
        step("+ pytest\n", &session(&["a FAILED"])),
        echo("End Test Output"),
        echo("Test Exit Code: 1"),
    ];
    for order in ORDERS {
        read(saved(&steps, order), |reading| {
            let harness = &reading.harness;
            assert_eq!(statuses(reading), "failed a.py::a\n", "{order:?}");
            assert_eq!((harness.exit_code, harness.test_patch_failed.is_some()), (Some(1), true), "{order:?}");
        });
    }
}

#[test]
fn django_is_known_by_its_greeting_on_the_other_stream() {
    let report = format!("test_a (shop.T) ... ok\n\n{}\nRan 1 test in 0.1s\n\nOK\n", "-".repeat(70));
    let tests = step(
        &report,
        "Testing against Django installed in '/testbed/django'\nSystem check identified no issues (0 silenced).\n",
    );
    for order in [Order::OutputFirst, Order::ErrorsFirst] {
        read(saved(&script(preparations(), false, "./tests/runtests.py", tests.clone(), 0), order), |reading| {
            assert_eq!((reading.framework, reading.completed), (Some("django"), true), "{order:?}");
            assert_eq!(statuses(reading), "passed shop.T.test_a\n");
        });
    }
}
