//! `explain`, `failures` and `report`.

use serde_json::json;

use crate::evaluation::{pytest, task, two_runs};
use crate::sandbox::{Sandbox, json_lines, pick};

#[track_caller]
fn assert_shows(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn an_explanation_has_the_cause_the_test_and_its_line_from_the_store_alone() {
    let sandbox = two_runs();
    std::fs::remove_dir_all(sandbox.path("logs")).unwrap();

    let text = sandbox.ok(&["explain", "shop-3", "--run", "old"]);

    let verdict = ["shop-3 is not resolved", "p2p_failed", "breaking_resolved"];
    assert_shows(&text, &verdict);
    assert_shows(&text, &["FAIL_TO_PASS: 1 of 1 passed", "PASS_TO_PASS: 0 of 1 passed", "failed  t.py::b"]);
    assert_shows(&text, &["12 | FAILED t.py::b - ValueError: too late"]);
}

#[test]
fn an_explanation_says_where_the_official_grader_and_the_stored_report_differ() {
    let sandbox = two_runs();

    assert_shows(
        &sandbox.ok(&["explain", "shop-6"]),
        &["shop-6 is not resolved", "Official:  resolved", "14 | PASSED t.py::a"],
    );
    assert_shows(&sandbox.ok(&["explain", "shop-2", "--run", "old"]), &["Harness:   resolved, in the files"]);
    assert_shows(&sandbox.ok(&["explain", "shop-4", "--run", "old"]), &["1 did not get to run", "| Timeout error"]);
}

#[test]
fn several_attempts_are_listed_and_each_way_to_pick_one_works() {
    let sandbox = two_runs();

    let ran = sandbox.run(&["explain", "shop-1"]);

    assert_shows(&ran.stdout, &["new  f2p_failed", "old  resolved"]);
    let id = ran.stderr.split_whitespace().next_back().unwrap();
    let by_run = sandbox.ok(&["explain", "shop-1", "--run", "new"]);
    for target in [id, "logs/new/model/shop-1/test_output.txt", "logs/new/model/shop-1"] {
        assert_eq!(sandbox.ok(&["explain", target]), by_run);
    }
    let rows = sandbox.ok(&["explain", "shop-1", "--format", "jsonl"]);
    assert_eq!(pick(&rows, "run name exception"), json!([["new", "t.py::a", "ValueError"], ["old", null, null]]));
}

#[test]
fn what_cannot_be_explained_is_refused_with_the_way_out() {
    let sandbox = two_runs();
    sandbox.write("fresh.log", pytest("a"));

    assert_shows(&sandbox.refused(&["explain", "fresh.log"]), &["testsift ingest fresh.log"]);
    assert_shows(&sandbox.refused(&["explain", "shop"]), &["\n  shop-1\n"]);
    assert_shows(&sandbox.refused(&["explain", "shpo-1"]), &["did you mean `shop-1`?"]);
    assert_shows(&sandbox.refused(&["explain", "shop-7"]), &["no attempt at `shop-7`"]);
    assert_shows(&sandbox.refused(&["explain", "shop-6", "--run", "new"]), &["These have:\n  old"]);
}

#[test]
fn failures_count_attempts_and_only_the_tests_that_decide() {
    let sandbox = Sandbox::new();
    let raising = |tests, raised| pytest(tests).replace("ValueError: too late", raised);
    sandbox.attempt("one", "shop-1", "x", &pytest("a! b! c!"));
    sandbox.attempt("one", "shop-2", "x", &raising("a! b c", "KeyError: 'tax'"));
    sandbox.attempt("two", "shop-1", "y", &raising("a b! c", "KeyError: 'price'"));
    sandbox.attempt("two", "shop-2", "y", &raising("a b c unlisted!", "TypeError: no"));
    sandbox.ingest_with(&[task("shop-1", "a", "b c"), task("shop-2", "a", "b c")]);

    let rows = sandbox.ok(&["failures", "--format", "jsonl"]);

    let counts = json!([
        ["cause", "f2p_failed", 2, 2],
        ["cause", "p2p_failed", 1, 1],
        ["diagnosis", "breaks_others", 1, 1],
        ["diagnosis", "makes_worse", 1, 1],
        ["diagnosis", "wrong_result", 1, 1],
        ["category", "lookup", 2, 2],
        ["category", "value", 1, 1],
        ["cluster", "KeyError: <str>", 2, 2],
        ["cluster", "ValueError: too late", 1, 1],
    ]);
    assert_eq!(pick(&rows, "kind name attempts instances"), counts);
    let example = &json_lines(&rows)[8]["example"];
    assert_shows(&sandbox.ok(&["explain", example.as_str().unwrap()]), &["shop-1", "ValueError: too late"]);

    let causes = |by| {
        let mut rows = pick(&sandbox.ok(&["failures", "--by", by, "--format", "jsonl"]), "kind group attempts");
        rows.as_array_mut().unwrap().retain(|row| row[0] == "cause");
        rows
    };
    assert_eq!(causes("run"), json!([["cause", "one", 2], ["cause", "two", 1]]));
    assert_eq!(causes("model"), json!([["cause", "model", 2], ["cause", "model", 1]]));
    assert_eq!(causes("repo"), json!([["cause", "acme/shop", 2], ["cause", "acme/shop", 1]]));
}

#[test]
fn failures_count_one_population_by_any_columns() {
    let sandbox = Sandbox::new();
    sandbox.attempt("one", "shop-1", "x", &pytest("a! b"));
    sandbox.attempt("one", "shop-2", "x", &pytest("a b!"));
    sandbox.attempt("one", "no-task-1", "x", &pytest("a!").replace("ValueError", "KeyError"));
    let mut hard = task("shop-1", "a", "b");
    hard["difficulty"] = "hard".into();
    sandbox.ingest_with(&[hard, task("shop-2", "a", "b")]);
    let rows = |flags: &[&str]| sandbox.run(&[&["failures", "--format", "jsonl"], flags].concat());

    let graded = rows(&[]);
    let counts = json!([
        ["f2p_failed", 1],
        ["p2p_failed", 1],
        ["breaks_others", 1],
        ["wrong_result", 1],
        ["value", 2],
        ["ValueError: too late", 2]
    ]);
    assert_eq!(pick(&graded.stdout, "name attempts"), counts);
    assert_shows(&graded.stderr, &["Left out: 1 attempt without a verdict"]);
    assert_eq!(pick(&rows(&["--ungraded"]).stdout, "name"), json!([["lookup"], ["KeyError: too late"]]));

    let grouped = rows(&["--by", "Difficulty,outcome", "--by", "framework", "--limit", "0"]).stdout;
    let (unknown, hard) = ("(none) / breaking_resolved / pytest", "hard / no_op / pytest");
    assert_eq!(
        pick(&grouped, "group by_Difficulty name"),
        json!([
            [unknown, null, "p2p_failed"],
            [unknown, null, "breaks_others"],
            [unknown, null, "value"],
            [hard, "hard", "f2p_failed"],
            [hard, "hard", "wrong_result"],
            [hard, "hard", "value"]
        ])
    );
    assert_shows(&sandbox.refused(&["failures", "--by", "dificulty"]), &["did you mean `difficulty`?"]);
}

#[test]
fn rules_of_ones_own_recategorise_what_is_stored() {
    let sandbox = two_runs();
    sandbox.write("rules.toml", "[[rule]]\ncategory = 'lateness'\nmessage = 'too late'");

    sandbox.ok(&["ingest", "--rules", "rules.toml"]);

    assert_shows(&sandbox.ok(&["failures", "--run", "old", "--format", "csv"]), &["\ncategory,lateness,lateness,4,4,"]);
}

#[test]
fn the_page_has_the_scores_the_deciding_lines_and_the_findings() {
    let sandbox = two_runs();
    sandbox.attempt("again", "shop-1", "x", &pytest("a b!"));
    sandbox.ok(&["ingest", "logs"]);

    sandbox.ok(&["report", "--out", "all.html", "--title", "Week <7>"]);
    sandbox.ok(&["report", "--out", "new.html", "--run", "new"]);

    let (all, new) = (sandbox.read("all.html"), sandbox.read("new.html"));
    assert_shows(&all, &["<h1>Week &#60;7&#62;</h1>", "<b>16.7%</b>", "<b>80.0%</b>", "37.6–96.4%"]);
    assert_shows(&all, &["<mark><i>12</i>FAILED t.py::b - ValueError: too late", "passed 1 of 2", "forged output"]);
    assert_shows(&all, &["Officially resolved, but not really."]);
    assert_eq!([&all, &new].map(|page| page.matches("<template").count()), [7, 1]);
    assert!(!new.contains("16.7%") && !all.contains(sandbox.path("").to_str().unwrap()));
}

#[test]
fn tests_that_only_fail_together_share_a_strip_on_the_page() {
    let sandbox = Sandbox::new();
    sandbox.attempt("one", "shop-1", "x", &pytest("a b c d e"));
    let refused = "ConnectionRefusedError: [Errno 111] Connection refused";
    sandbox.attempt("two", "shop-1", "x", &pytest("a! b! c! d! e!").replace("ValueError: too late", refused));
    sandbox.ingest_with(&[]);

    sandbox.ok(&["report", "--out", "page.html"]);

    let page = sandbox.read("page.html");
    assert_shows(
        &page,
        &["Flaky tests<dd><a href=\"#flaky\">5<", "shop-1, with 4 more tests", "the environment’s fault"],
    );
    assert_eq!(page.matches("class=\"strip ").count(), 1);
}

#[test]
fn control_characters_in_a_log_reach_no_command_s_output() {
    let sandbox = Sandbox::new();
    let log = |tests| pytest(tests).replace('^', "\u{202e}\u{9b}2J").replace("too late", "\u{7}\u{202e}late");
    sandbox.attempt("one", "shop-1", "gold", &log("a[^]"));
    sandbox.attempt("two", "shop-1", "gold", &log("a[^]!"));
    sandbox.ingest_with(&[task("shop-1", "a[\u{202e}\u{9b}2J]", "gone\u{1b}[2J\nforged")]);

    let commands: [&[&str]; 6] = [
        &["explain", "shop-1", "--run", "two"],
        &["failures"],
        &["flaky"],
        &["audit"],
        &["audit", "--kind", "missing_under_gold"],
        &["transitions", "--instance", "shop-1"],
    ];
    for command in commands {
        let text = sandbox.ok(command);
        assert!(text.contains("\\u{") && !text.contains(['\u{7}', '\u{1b}', '\u{9b}', '\u{202e}']), "{text}");
        assert!(!text.contains("\nforged"), "{text}");
    }
}
