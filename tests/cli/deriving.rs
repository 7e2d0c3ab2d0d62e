//! From a curator's own folders to a dataset, in two commands.

use serde_json::{Value, json};

use crate::curating::{emitted, transitions};
use crate::evaluation::{id, pytest, task};
use crate::sandbox::{Sandbox, pick};

const LAYOUT: [&str; 4] = ["ingest", "logs", "--layout", "{instance}/{phase}_{n}.log"];

/// Ingests these logs of `shop-1`, each a path and a text, with a dataset that has no lists.
fn ingested(logs: &[(&str, String)]) -> Sandbox {
    let sandbox = Sandbox::new();
    logs.iter().for_each(|(name, log)| sandbox.write(&format!("logs/shop-1/{name}.log"), log));
    sandbox.write("metadata.jsonl", json!({"instance_id": "shop-1", "repo": "acme/shop"}).to_string());
    let summary = sandbox.ok(&[&LAYOUT[..], &["--dataset", "metadata.jsonl"]].concat());
    assert!(summary.contains("testsift transitions --emit"), "{summary}");
    sandbox
}

fn lists(sandbox: &Sandbox) -> Value {
    let task = &emitted(sandbox)[0];
    json!([task["FAIL_TO_PASS"], task["PASS_TO_PASS"]])
}

fn decisions(sandbox: &Sandbox, more: &[&str], columns: &str) -> Value {
    pick(&sandbox.ok(&[&["transitions", "--emit", "out.jsonl", "--format", "jsonl"], more].concat()), columns)
}

#[test]
fn a_dataset_without_lists_grades_nothing_and_gives_its_columns_to_the_derived_one() {
    let sandbox = ingested(&[("before_1", pytest("a! b")), ("after_1", pytest("a b"))]);
    assert_eq!(sandbox.csv("SELECT count(*) FROM verdicts"), ["0"]);

    let columns = "kept reason runs_before runs_after more_runs_before more_runs_after";
    assert_eq!(decisions(&sandbox, &[], columns), json!([[true, "sound", 1, 1, 1, 28]]));
    assert_eq!(decisions(&sandbox, &["--confidence", "0.99"], "more_runs_after"), json!([[43]]));

    let derived =
        json!({"instance_id": "shop-1", "repo": "acme/shop", "FAIL_TO_PASS": [id("a")], "PASS_TO_PASS": [id("b")]});
    assert_eq!(emitted(&sandbox), [derived]);
    sandbox.ok(&["ingest", "--dataset", "out.jsonl"]);
    assert_eq!(sandbox.csv("SELECT phase, resolved FROM verdicts ORDER BY 1"), ["baseline,false", "gold,true"]);
}

#[test]
fn empty_lists_do_not_resolve_a_baseline() {
    let sandbox = Sandbox::new();
    sandbox.attempt("before", "shop-1", "", &pytest("a!"));
    sandbox.ingest_with(&[task("shop-1", "", "")]);

    assert_eq!(sandbox.csv("SELECT count(*) FROM verdicts WHERE resolved"), ["0"]);
}

#[test]
fn logs_that_are_called_gold_are_reruns_of_each_other() {
    let sandbox = Sandbox::new();
    (0..6).for_each(|run| sandbox.write(&format!("after/{run}.log"), pytest(if run == 4 { "a b!" } else { "a b" })));
    sandbox.ok(&["ingest", "after", "--instance", "shop-1", "--phase", "gold"]);

    assert_eq!(sandbox.run(&["flaky", "--check"]).code, Some(1));
    assert_eq!(sandbox.csv("SELECT test_id, passes, runs, fault FROM flaky_faults"), ["t.py::b,5,6,test"]);
}

#[test]
fn a_baseline_that_stops_on_an_import_keeps_its_task_and_names_the_flag() {
    let stopped = "==== test session starts ====\nplatform linux -- Python 3.9.18, pytest-7.4.4\n\
        collected 1 item / 1 error\n\n==== ERRORS ====\n____ ERROR collecting t.py ____\n\
        E   ImportError: cannot import name 'Cart' from 'shop'\n==== short test summary info ====\nERROR t.py\n\
        !!!! Interrupted: 1 error during collection !!!!\n==== 1 error in 0.10s ====\n";
    let sandbox =
        ingested(&[("before_1", stopped.to_owned()), ("after_1", pytest("a old").replace("t.py::old", "u.py::old"))]);

    let decided = decisions(&sandbox, &[], "kept reason why");

    assert_eq!([&decided[0][0], &decided[0][1]], [&json!(true), &json!("baseline_did_not_load")]);
    assert!(decided[0][2].as_str().unwrap().contains("--continue-on-collection-errors"), "{decided}");
    assert_eq!(lists(&sandbox), json!([[id("a")], ["u.py::old"]]));
    let rows =
        ["shop-1,t.py::a,error,passed,FAIL_TO_PASS,baseline", "shop-1,u.py::old,not_run,passed,UNKNOWN,baseline"];
    assert_eq!(transitions(&sandbox), rows);
}

#[test]
fn ids_that_change_are_paired_and_left_out_and_constants_stay() {
    let run = |fix: &str, n: u32| {
        pytest(&format!(
            "a{fix} at[0x7f00a1b2c{n}00] on[2026-01-0{n}] in[/srv/run{n}/x] born[1999-12-31] conf[/etc/shop]"
        ))
    };
    let sandbox = ingested(&[("before_1", run("!", 1)), ("after_1", run("", 2))]);

    assert_eq!(decisions(&sandbox, &[], "volatile why"), json!([[3, "left out 3 with a volatile id"]]));
    assert_eq!(lists(&sandbox), json!([[id("a")], [id("born[1999-12-31]"), id("conf[/etc/shop]")]]));
    let paired: Vec<_> = transitions(&sandbox).into_iter().filter(|row| row.ends_with(",true")).collect();
    let expected = ["at[<address>]", "in[<path>]", "on[<time>]"];
    assert_eq!(paired, expected.map(|test| format!("shop-1,t.py::{test},passed,passed,PASS_TO_PASS,baseline,true")));
}

#[test]
fn junit_xml_beside_a_log_is_the_same_attempt_and_spells_official_names() {
    let sandbox = Sandbox::new();
    for (name, tests, failure) in [("before_1", "a!", "<failure message=\"no\"/>"), ("after_1", "a", "")] {
        sandbox.write(&format!("logs/shop-1/{name}.log"), pytest(tests));
        let case = format!("<testcase classname=\"t\" name=\"a\">{failure}</testcase>");
        sandbox.write(
            &format!("logs/shop-1/{name}.xml"),
            format!("<testsuite name=\"pytest\" tests=\"1\">{case}</testsuite>"),
        );
    }
    sandbox.ok(&LAYOUT);

    assert_eq!(decisions(&sandbox, &["--names", "swebench"], "kept runs_before runs_after"), json!([[true, 1, 1]]));
    assert_eq!(lists(&sandbox), json!([[id("a")], []]));
}

#[test]
fn a_task_with_an_official_parser_gets_its_spelling_and_is_told_what_that_costs() {
    let log = |tests| pytest(tests).replace('^', " ");
    let sandbox = ingested(&[
        ("before_1", log("a! m[x^1] m[x^2] p[x^1] p[x^2]!")),
        ("after_1", log("a m[x^1] m[x^2] p[x^1] p[x^2]!")),
    ]);
    let with_parser = |parser: &str| {
        sandbox.write("metadata.jsonl", json!({"instance_id": "shop-1", "log_parser": parser}).to_string());
        sandbox.ok(&["ingest", "--dataset", "metadata.jsonl"]);
    };
    let ids = json!([[id("a")], [id("m[x 1]"), id("m[x 2]"), id("p[x 1]")]]);

    with_parser("parse_log_pytest");
    let why = "left out 1 that the official parser misreads; 1 merged with another that the official parser gives the \
               same name";
    assert_eq!(decisions(&sandbox, &[], "names_lost why"), json!([[2, why]]));
    assert_eq!(lists(&sandbox), json!([[id("a")], [id("m[x")]]));
    assert_eq!(decisions(&sandbox, &["--names", "id"], "names_lost"), json!([[0]]));
    assert_eq!(lists(&sandbox), ids);

    with_parser("parse_log_mine");
    let why = "it has true ids, since testsift does not reproduce parse_log_mine";
    assert_eq!(decisions(&sandbox, &[], "why"), json!([[why]]));
    assert_eq!(lists(&sandbox), ids);
}

#[test]
fn colour_gets_an_official_parser_that_reads_it_or_a_reason() {
    let coloured =
        |tests| pytest(tests).replace("PASSED", "\x1b[32mPASSED\x1b[0m").replace("FAILED", "\x1b[31mFAILED\x1b[0m");
    let sandbox = ingested(&[("before_1", coloured("a! b")), ("after_1", coloured("a b"))]);

    assert_eq!(decisions(&sandbox, &["--names", "swebench"], "kept"), json!([[true]]));
    assert_eq!(emitted(&sandbox)[0]["log_parser"], "parse_log_pytest_v2");

    sandbox.write("metadata.jsonl", json!({"instance_id": "shop-1", "log_parser": "parse_log_pytest"}).to_string());
    sandbox.ok(&["ingest", "--dataset", "metadata.jsonl"]);
    let decided = decisions(&sandbox, &["--names", "swebench"], "reason why");
    assert_eq!(decided[0][0], "parser_misreads");
    assert!(decided[0][1].as_str().unwrap().contains("without colour"), "{decided}");
}

#[test]
fn names_whose_file_did_not_load_are_marked() {
    let before = pytest("a! b")
        .replace("collected 2 items", "collected 2 items / 1 error")
        .replace("PASSED t.py::b\n", "PASSED t.py::b\nERROR u.py - ImportError: no Cart\n")
        .replace("1 passed", "1 passed, 1 error");
    let sandbox = ingested(&[("before_1", before), ("after_1", pytest("a b old").replace("t.py::old", "u.py::old"))]);

    let why = "1 of 2 in FAIL_TO_PASS fails only because its file does not load";
    assert_eq!(decisions(&sandbox, &[], "reason not_loaded why"), json!([["sound", 1, why]]));
    assert_eq!(emitted(&sandbox)[0]["not_loaded_before"], json!(["u.py::old"]));
    assert_eq!(sandbox.csv("SELECT test_id FROM transitions WHERE did_not_load"), ["u.py::old"]);
    assert!(sandbox.ok(&["transitions", "--instance", "shop-1"]).contains("FAIL_TO_PASS, did not load"));
}

#[test]
fn the_test_that_kills_the_baseline_is_fixed_and_those_after_it_are_unknown() {
    let whole = pytest("a b c");
    let died =
        format!("{}Fatal Python error: Segmentation fault\n", whole.split_once("PASSED [100%]\nt.py::c").unwrap().0);
    let sandbox = ingested(&[("before_1", died), ("after_1", whole)]);

    assert_eq!(decisions(&sandbox, &[], "kept reason"), json!([[true, "baseline_stopped"]]));
    assert_eq!(lists(&sandbox), json!([[id("b")], [id("a"), id("c")]]));
    let changed =
        ["shop-1,t.py::b,error,passed,FAIL_TO_PASS,baseline", "shop-1,t.py::c,not_run,passed,UNKNOWN,baseline"];
    assert_eq!(transitions(&sandbox)[1..], changed);
}

/// A log of cargo with one unit test, and doctests of one item on these lines.
fn cargo(unit: &str, lines: &[u32]) -> String {
    let count = |passed: usize, failed| format!("\ntest result: ok. {passed} passed; {failed} failed; 0 ignored\n\n");
    let doctests: String = lines.iter().map(|line| format!("test src/lib.rs - half (line {line}) ... ok\n")).collect();
    let fails = usize::from(unit == "FAILED");
    format!(
        "     Running unittests src/lib.rs (target/debug/deps/cart-0123456789abcdef)\n\nrunning 1 test\ntest adds ... {unit}\n{}\
         {}\nrunning {} tests\n{doctests}{}",
        count(1 - fails, fails),
        "   Doc-tests cart",
        lines.len(),
        count(lines.len(), 0)
    )
}

#[test]
fn a_doctest_that_moves_is_kept_and_one_that_the_patch_adds_is_in_no_list() {
    let sandbox = ingested(&[("before_1", cargo("FAILED", &[5])), ("after_1", cargo("ok", &[8, 20]))]);

    let why = "left out 1 of the doctests, which the patch may have added";
    assert_eq!(decisions(&sandbox, &[], "reason why"), json!([["sound", why]]));
    assert_eq!(lists(&sandbox), json!([["cart > adds"], ["cart > src/lib.rs - half (line 8)"]]));
    assert_eq!(transitions(&sandbox).len(), 3);
    // The official grader would reject a correct patch that leaves it on another line.
    assert_eq!(decisions(&sandbox, &["--names", "swebench"], "names_lost"), json!([[1]]));
    assert_eq!(lists(&sandbox), json!([["adds"], []]));
}

#[test]
fn an_emitted_id_names_one_of_its_namesakes() {
    let log = |first| format!("TAP version 13\n# cart\n{first} 1 equal\nnot ok 2 equal\n# till\nok 3 equal\n\n1..3\n");
    let sandbox = ingested(&[("before_1", log("not ok")), ("after_1", log("ok"))]);

    assert_eq!(decisions(&sandbox, &[], "reason"), json!([["sound"]]));
    assert_eq!(lists(&sandbox), json!([["cart > equal (#1)"], ["till > equal"]]));
    sandbox.ok(&["ingest", "--dataset", "out.jsonl"]);
    assert_eq!(sandbox.csv("SELECT max(matches) FROM checks"), ["1"]);
    assert_eq!(sandbox.csv("SELECT phase FROM verdicts WHERE resolved"), ["gold"]);
}

#[test]
fn a_task_whose_own_gold_log_is_not_resolved_is_dropped() {
    let contradicted = pytest("a b").replace("2 passed", "1 failed, 2 passed").replace("collected 2", "collected 3");
    let sandbox = ingested(&[("before_1", pytest("a! b")), ("after_1", contradicted)]);

    let decided = decisions(&sandbox, &[], "kept reason why");

    assert_eq!([&decided[0][0], &decided[0][1]], [&json!(false), &json!("gold_not_resolved")]);
    assert!(decided[0][2].as_str().unwrap().contains("after_1.log"), "{decided}");
    assert_eq!(sandbox.read("out.jsonl"), "");
}

#[test]
fn a_baseline_under_dash_x_does_not_make_the_rest_of_its_file_fail_to_pass() {
    let stopped = "==== test session starts ====\nplatform linux -- Python 3.11.2, pytest-8.3.4\ncollected 3 items\n\n\
        t.py .F\n\n==== short test summary info ====\nPASSED t.py::a\nFAILED t.py::b - KeyError\n\
        !!!! stopping after 1 failures !!!!\n==== 1 failed, 1 passed in 0.10s ====\n";
    let sandbox = ingested(&[("before_1", stopped.to_owned()), ("after_1", pytest("a b c"))]);

    assert_eq!(decisions(&sandbox, &[], "reason"), json!([["baseline_stopped"]]));
    assert_eq!(lists(&sandbox), json!([[id("b")], [id("a"), id("c")]]));
}
