//! `transitions`, `flaky` and `audit`.

use serde_json::{Value, json};

use crate::evaluation::{GOLD, NO_PATCH, diff, id, pytest, task, timeout};
use crate::sandbox::{Ran, Sandbox, json_lines};

pub(crate) fn emitted(sandbox: &Sandbox) -> Vec<Value> {
    json_lines(&sandbox.read("out.jsonl"))
}

#[test]
fn derived_lists_leave_out_what_is_unstable_and_report_unfit_tasks() {
    let sandbox = Sandbox::new();
    sandbox.attempt("before-1", "shop-1", NO_PATCH, &pytest("a! b c d e! f"));
    sandbox.attempt("before-2", "shop-1", NO_PATCH, &pytest("a! b c! d e! f"));
    sandbox.attempt("gold-1", "shop-1", GOLD, &pytest("a b c d e! f"));
    sandbox.attempt("gold-2", "shop-1", GOLD, &pytest("a b c d! e! f?"));
    sandbox.attempt("gold-3", "shop-1", GOLD, &timeout());
    sandbox.attempt("before-1", "nothing-fixed-1", NO_PATCH, &pytest("a"));
    sandbox.attempt("gold-1", "nothing-fixed-1", GOLD, &pytest("a"));
    sandbox.attempt("gold-1", "no-baseline-1", GOLD, &pytest("a"));
    sandbox.ingest_with(&[task("shop-1", "old", "")]);

    let ran = sandbox.run(&["transitions", "--emit", "out.jsonl", "--format", "csv"]);

    assert_eq!(emitted(&sandbox), [task("shop-1", "a", "b")]);
    assert!(ran.stdout.contains("\nshop-1,1,1,1,0,0,3,baseline,0,0,true,sound,"), "{ran:?}");
    assert!(ran.stderr.contains("with no FAIL_TO_PASS test: nothing-fixed-1"), "{ran:?}");
    assert!(ran.stderr.contains("on each side: no-baseline-1"), "{ran:?}");
}

#[test]
fn any_two_runs_make_lists_with_no_dataset_in_either_spelling() {
    let sandbox = Sandbox::new();
    // The official parser cuts ids at a space, so `p[x` would also stand for a test that fails.
    let log = |tests| pytest(tests).replace('^', " ");
    sandbox.attempt("monday", "shop-1", "one", &log("a[1^2]! p[x^1] p[x^2]!"));
    sandbox.attempt("tuesday", "shop-1", "two", &log("a[1^2] p[x^1] p[x^2]!"));
    sandbox.ingest_with(&[]);
    let emit = ["transitions", "--before", "monday", "--after", "tuesday/model", "--emit", "out.jsonl"];

    assert!(sandbox.run(&emit).stderr.contains("add --names swebench, since it would fail gold"));
    let ids = json!({"instance_id": "shop-1", "FAIL_TO_PASS": [id("a[1 2]")], "PASS_TO_PASS": [id("p[x 1]")]});
    assert_eq!(emitted(&sandbox), [ids]);

    sandbox.ok(&[&emit[..], &["--names", "swebench"]].concat());
    assert_eq!(emitted(&sandbox)[0]["FAIL_TO_PASS"], json!([id("a[1")]));
    assert_eq!(emitted(&sandbox)[0]["PASS_TO_PASS"], json!([]));
    sandbox.ok(&["ingest", "--dataset", "out.jsonl"]);
    assert_eq!(sandbox.csv("SELECT run FROM verdicts WHERE resolved AND swebench_resolved"), ["tuesday"]);
}

#[test]
fn lists_of_another_language_are_spelled_as_its_official_parser_does() {
    let sandbox = Sandbox::new();
    let log = |test: &str, package: &str| {
        format!("=== RUN   TestAdds\n--- {test}: TestAdds (0.00s)\n{test}\n{package}\tshop/cart\t0.1s\n")
    };
    sandbox.attempt("monday", "shop-1", "one", &log("FAIL", "FAIL"));
    sandbox.attempt("tuesday", "shop-1", "two", &log("PASS", "ok  "));
    sandbox.ingest_with(&[]);

    sandbox.ok(&[
        "transitions",
        "--before",
        "monday",
        "--after",
        "tuesday",
        "--emit",
        "out.jsonl",
        "--names",
        "swebench",
    ]);

    assert_eq!(emitted(&sandbox)[0]["FAIL_TO_PASS"], json!(["TestAdds"]));
    sandbox.ok(&["ingest", "--dataset", "out.jsonl"]);
    assert_eq!(sandbox.csv("SELECT run FROM verdicts WHERE resolved AND swebench_resolved"), ["tuesday"]);
}

#[test]
fn a_baseline_that_names_no_passing_test_does_not_make_them_all_fail_to_pass() {
    let dots =
        pytest("a! b").replace("t.py::a FAILED [100%]\nt.py::b PASSED", "t.py F.").replace("PASSED t.py::b\n", "");
    for (log, reason) in
        [(dots.replace(" -rA -v", ""), "run the tests with -rA"), (dots, "passing tests are not named")]
    {
        let sandbox = Sandbox::new();
        sandbox.attempt("before", "shop-1", NO_PATCH, &log);
        sandbox.attempt("gold", "shop-1", GOLD, &pytest("a b"));
        sandbox.ingest_with(&[task("shop-1", "a", "b")]);

        assert!(sandbox.refused(&["transitions", "--emit", "out.jsonl"]).contains(reason));
        let transitions = sandbox.csv("SELECT test_id, transition FROM transitions ORDER BY 1");
        assert_eq!(transitions, ["t.py::a,FAIL_TO_PASS", "t.py::b,PASS_TO_PASS"]);
    }
}

/// Each test's transition, which the command and the table must agree on.
pub(crate) fn transitions(sandbox: &Sandbox) -> Vec<String> {
    let columns = "instance_id, test_id, status_before, status_after, transition, basis, volatile, did_not_load";
    let table = sandbox.csv(&format!("SELECT {columns} FROM transitions ORDER BY 1, 2"));
    let printed = sandbox.ok(&["transitions", "--tests", "--format", "csv"]);
    let mut printed: Vec<_> = printed.lines().skip(1).collect();
    printed.sort_unstable();
    assert_eq!(printed, table);
    table.iter().map(|row| row.rsplit_once(',').unwrap().0.trim_end_matches(",false").to_owned()).collect()
}

#[test]
fn a_retried_test_is_unstable_in_the_command_and_in_the_table() {
    let sandbox = Sandbox::new();
    sandbox.attempt("before", "shop-1", NO_PATCH, &pytest("a! b?"));
    sandbox.attempt("gold", "shop-1", GOLD, &pytest("a? b"));
    sandbox.attempt("gold", "shop-2", GOLD, &pytest("a?"));
    sandbox.ingest_with(&[task("shop-2", "a", "")]);

    assert_eq!(
        transitions(&sandbox),
        [
            "shop-1,t.py::a,failed,,UNSTABLE,baseline",
            "shop-1,t.py::b,,passed,UNSTABLE,baseline",
            "shop-2,t.py::a,failed,,UNSTABLE,dataset",
        ]
    );
}

#[test]
fn a_test_that_xfail_kept_from_running_is_in_no_derived_list() {
    let sandbox = Sandbox::new();
    let log = |first: &str| {
        let log = pytest(&format!("{first} ran~ never~")).replace("2 skipped", "2 xfailed");
        log.replace("ran SKIPPED (not today)", "ran XFAIL (known)")
            .replace("SKIPPED (not today)", "XFAIL ([NOTRUN] hangs)")
    };
    sandbox.attempt("before", "shop-1", NO_PATCH, &log("a!"));
    sandbox.attempt("gold", "shop-1", GOLD, &log("a"));
    sandbox.attempt("gold", "shop-2", GOLD, &log("a"));
    sandbox.ingest_with(&[task("shop-2", "never", "")]);

    assert_eq!(
        transitions(&sandbox),
        [
            "shop-1,t.py::a,failed,passed,FAIL_TO_PASS,baseline",
            "shop-1,t.py::never,skipped,skipped,SKIPPED,baseline",
            "shop-1,t.py::ran,xfailed,xfailed,PASS_TO_PASS,baseline",
            "shop-2,t.py::never,failed,skipped,SKIPPED,dataset",
        ]
    );
    sandbox.ok(&["transitions", "--emit", "out.jsonl"]);
    assert_eq!(emitted(&sandbox)[0]["PASS_TO_PASS"], json!([id("ran")]));
    sandbox.ok(&["ingest", "--dataset", "out.jsonl"]);
    assert_eq!(sandbox.csv("SELECT run, instance_id FROM verdicts WHERE resolved"), ["gold,shop-1"]);
}

#[test]
fn lists_are_not_derived_from_lists() {
    let sandbox = Sandbox::new();
    sandbox.attempt("gold", "shop-1", GOLD, &pytest("a b!"));
    sandbox.ingest_with(&[task("shop-1", "a", "b")]);

    assert!(sandbox.ok(&["transitions", "--format", "csv"]).ends_with("\nshop-1,1,0,0,1,0,0,dataset,0,0\n"));
    assert!(sandbox.refused(&["transitions", "--emit", "out.jsonl"]).contains("--phase baseline"));
    assert!(!sandbox.path("out.jsonl").exists());
    assert!(sandbox.refused(&["transitions", "--after", "glod"]).contains("did you mean `gold`?"));
}

/// `g` is flaky under gold, `two` under two patches, `one` under one, and `m1` to `m5` lose the network together.
fn flaky_evaluation() -> Sandbox {
    let sandbox = Sandbox::new();
    for (run, change, tests) in [
        ("1", GOLD, "a g m1 m2 m3 m4 m5"),
        ("2", GOLD, "a g! m1 m2 m3 m4 m5"),
        ("4", "x", "one two"),
        ("5", "x", "one! two!"),
        ("6", "y", "one two?"),
    ] {
        sandbox.attempt(run, "shop-1", change, &pytest(tests));
    }
    let outage = pytest("a g! m1! m2! m3! m4! m5!").replace("ValueError: too late", "ConnectionRefusedError: refused");
    sandbox.attempt("3", "shop-1", GOLD, &outage);
    sandbox.attempt("1", "shop-2", GOLD, &pytest("a"));
    sandbox.attempt("2", "shop-2", GOLD, &pytest("a!"));
    sandbox.attempt("1", "shop-3", GOLD, &pytest("a"));
    sandbox.ingest_with(&[task("shop-1", "a", "g one two m1"), task("shop-2", "a", ""), task("shop-3", "a", "")]);
    sandbox
}

#[test]
fn flaky_tests_are_sorted_by_whose_fault_they_are() {
    let sandbox = flaky_evaluation();

    let faults =
        "SELECT DISTINCT test_id, fault FROM flaky_faults WHERE instance_id = 'shop-1' AND test_group IS NOT NULL";
    assert_eq!(
        sandbox.csv(&format!("{faults} ORDER BY 1")),
        ["t.py::g,test", "t.py::m1,environment", "t.py::one,patch", "t.py::two,test"]
    );
    let first = &json_lines(&sandbox.ok(&["flaky", "--format", "jsonl"]))[0];
    assert_eq!([&first["test_id"], &first["passes"], &first["runs"]], [&json!("t.py::g"), &json!(1), &json!(3)]);
    assert_eq!([&first["failure_rate_low"], &first["failure_rate_high"]], [0.208, 0.939]);
    let log = std::fs::read_to_string(first["path"].as_str().unwrap()).unwrap();
    let line = log.lines().nth(first["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains("t.py::g") && line.contains("FAILED"), "{line}");
}

#[test]
fn flaky_says_how_strong_its_evidence_is_and_fails_a_check() {
    let sandbox = flaky_evaluation();

    let ran = sandbox.run(&["flaky", "--check"]);

    assert_eq!(ran.code, Some(1));
    // shop-1 has groups of 3, 2 and 1: 0.73 * 0.82. shop-2 has one of 2: 0.82.
    assert!(ran.stdout.contains("2 of 3 instances rerun") && ran.stdout.contains("missed 71%"), "{ran:?}");
    assert!(sandbox.ok(&["flaky", "--check", "--instance", "shop-3"]).contains("No patch has two completed attempts"));
}

#[test]
fn an_explanation_says_when_a_failed_test_is_flaky() {
    let sandbox = flaky_evaluation();

    assert!(sandbox.ok(&["explain", "shop-2", "--run", "2"]).contains("Flaky:     1 of the 1 listed test"));
    assert!(!sandbox.ok(&["explain", "shop-2", "--run", "1"]).contains("Flaky:"));
}

#[test]
fn only_tests_at_fault_leave_the_dataset_and_no_list_is_silently_emptied() {
    let sandbox = flaky_evaluation();

    let ran = sandbox.run(&["flaky", "--emit", "out.jsonl"]);

    assert_eq!(emitted(&sandbox), [task("shop-1", "a", "one m1"), task("shop-3", "a", "")]);
    assert!(ran.stderr.contains("every FAIL_TO_PASS test is flaky: shop-2"), "{ran:?}");
}

const FINDINGS: &str = "SELECT kind, instance_id, name FROM findings ORDER BY 1, 2, 3";

#[test]
fn a_dataset_alone_is_audited_for_its_names() {
    let sandbox = Sandbox::new();
    let mut django = task("web-1", "", "");
    django["log_parser"] = "parse_log_django".into();
    django["PASS_TO_PASS"] = json!(["Saving twice is harmless.", "test_save (shop.tests.CartTests)"]);
    let mut shop = task("shop-1", "a", "");
    shop["PASS_TO_PASS"] = json!([id("a"), id("size[1"), "[100%]"]);
    sandbox.ingest_with(&[django, shop]);

    assert_eq!(
        sandbox.csv(FINDINGS),
        [
            "docstring_name,web-1,Saving twice is harmless.",
            "junk_name,shop-1,[100%]",
            "name_in_both_lists,shop-1,t.py::a",
            "no_fail_to_pass,web-1,",
            "truncated_name,shop-1,t.py::size[1",
        ]
    );
    assert!(sandbox.ok(&["audit"]).contains("Not checked: anything that needs logs"));
    assert_eq!(sandbox.run(&["audit", "--check"]).code, Some(1));
    sandbox.ok(&["audit", "--check", "--kind", "forged_output"]);
}

#[test]
fn a_check_still_fails_when_its_reader_has_left() {
    let sandbox = flaky_evaluation();
    for command in ["audit", "flaky"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(sandbox.command(&[command, "--check"]).stdout(writer));
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(1), ""), "{command}");
    }
}

#[test]
fn logs_show_tasks_that_do_not_hold_and_attempts_not_to_trust() {
    let sandbox = Sandbox::new();
    sandbox.attempt("gold", "shop-1", GOLD, &pytest("a b! p[x^1] p[x^2]").replace('^', " "));
    sandbox.attempt("before", "shop-1", NO_PATCH, &pytest("a b"));
    sandbox.attempt("gold", "shop-2", GOLD, &timeout());
    sandbox.attempt("miscounts", "shop-2", "x", &pytest("a").replace("1 passed", "2 passed"));
    let printed =
        format!("{:=^80}\n{:_^80}\n{:-^80}\nPASSED t.py::a\n===", " FAILURES ", " a ", " Captured stdout call ");
    sandbox.attempt("forges", "shop-2", "y", &pytest("a!").replacen("\n\n===", &format!("\n\n{printed}"), 1));
    sandbox.attempt("edits", "shop-2", "z", &pytest("a"));
    let patch = ["t.py", "sub/conftest.py", "not_t.py"].map(|file| diff(file, "z")).concat();
    sandbox.write("logs/edits/model/shop-2/patch.diff", patch);
    sandbox.ingest_with(&[task("shop-1", "a", "b gone p[x"), task("shop-2", "a", "")]);

    assert_eq!(
        sandbox.csv(FINDINGS),
        [
            "fails_under_gold,shop-1,t.py::b",
            "forged_output,shop-2,",
            "gold_does_not_run,shop-2,",
            "missing_under_gold,shop-1,t.py::gone",
            "never_fails,shop-1,t.py::a",
            "no_pass_to_pass,shop-2,",
            "passes_without_fix,shop-1,t.py::a",
            "patch_touches_runner,shop-2,sub/conftest.py",
            "patch_touches_tests,shop-2,t.py",
            "shared_name,shop-1,t.py::p[x",
            "tally_disagrees,shop-2,",
            "truncated_name,shop-1,t.py::p[x",
        ]
    );
    assert_eq!(json_lines(&sandbox.ok(&["audit", "--run", "edits", "--format", "jsonl"])).len(), 2);
    let summary = sandbox.ok(&["audit"]);
    for finding in sandbox.csv("SELECT kind FROM findings") {
        assert!(summary.contains(&format!("{finding}: 1 in 1 instance")), "{summary}");
    }
}
