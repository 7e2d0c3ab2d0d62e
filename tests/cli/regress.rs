//! `regress`, on three small logs. These tests need `python3`.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, json_lines, pick};

const PARSERS: &str = r#"
import enum, os, sys, time

class Word(enum.Enum):
    PASSED = "PASSED"
    FAILED = "FAILED"

def faithful(log, test_spec):
    rows = (line.split() for line in log.split("\n"))
    return {row[1]: Word(row[0]) for row in rows if len(row) > 1 and row[0] in Word.__members__}

def without_spec(log):
    return faithful(log, None)

def drops_parameters(log, test_spec):
    return {name: status for name, status in faithful(log, test_spec).items() if "[" not in name}

def passes_everything(log, test_spec):
    return dict.fromkeys(faithful(log, test_spec), "PASSED")

def keeps_whole_ids(log, test_spec):
    rows = (line.split(" ", 1) for line in log.split("\n"))
    return {row[1]: row[0] for row in rows if row[0] in Word.__members__}

def by_parser(log, test_spec):
    return {"parse_log_pytest": faithful}[test_spec.log_parser](log, test_spec)

def invents(log, test_spec):
    return {**faithful(log, test_spec), "collected": "PASSED"}

def invents_another(log, test_spec):
    return {**faithful(log, test_spec), "collected 3": "PASSED"}

def on_second(act):
    def parse(log, test_spec):
        return (test_spec.instance_id == "shop-2" and act(log)) or faithful(log, test_spec)
    return parse

raises = on_second(lambda log: "FAILED" in log and [][0])
exits = on_second(lambda log: sys.exit(4))
dies = on_second(lambda log: os._exit(9))
hangs = on_second(lambda log: time.sleep(600))
returns_a_list = on_second(lambda log: ["PASSED"])
prints = on_second(lambda log: print("debug \x1b[2J") or os.write(1, b"raw") and sys.stdin.read())
"#;

/// A stand-in for the two functions of swebench that `regress` uses. It grades FAIL_TO_PASS only.
const GRADING: &str = r#"
from parsers import faithful

def get_logs_eval(path):
    text = open(path).read()
    return (faithful(text, None), True) if MARKER in text else ({}, False)

def get_eval_report(spec, prediction, path, include_tests_status):
    statuses, found = get_logs_eval(path)
    resolved = found and all(statuses[name].value == "PASSED" for name in spec.FAIL_TO_PASS)
    return {prediction["instance_id"]: {"resolved": resolved}}
"#;

/// A pytest log whose line 7 is about `test_kept`.
fn log(kept: &str, tally: &str) -> String {
    format!(
        "=== test session starts ===\nplatform linux -- Python 3.9.18, pytest-7.4.4, pluggy-1.6.0\ncollected 3 items\n\
         === short test summary info ===\nPASSED t.py::test_fixed[1]\nPASSED t.py::test_other[a b]\n\
         {kept} t.py::test_kept\n=== {tally} in 0.01s ===\n"
    )
}

/// `shop-1` is resolved, `shop-2` is not, and the runner's count in `shop-3` disagrees with its lines.
fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    let logs = [log("PASSED", "3 passed"), log("FAILED", "1 failed, 2 passed"), log("PASSED", "7 passed")];
    let mut tasks = Vec::new();
    for (log, number) in logs.iter().zip(1..) {
        sandbox.write(&format!("logs/run/model/shop-{number}/test_output.txt"), log);
        tasks.push(json!({"instance_id": format!("shop-{number}"), "repo": format!("acme/shop{number}"),
            "log_parser": "parse_log_pytest", "FAIL_TO_PASS": ["t.py::test_fixed[1]"], "PASS_TO_PASS": ["t.py::test_kept"]}));
    }
    sandbox.write("tasks.json", json!(tasks).to_string());
    sandbox.write("parsers.py", PARSERS);
    sandbox.ok(&["ingest", "logs", "--dataset", "tasks.json"]);
    sandbox
}

fn regress(sandbox: &Sandbox, old: &str, new: &str, more: &[&str]) -> Ran {
    sandbox.run(&[&["regress", "--old", old, "--new", new], more].concat())
}

/// These columns of each row of a comparison that must find a change.
#[track_caller]
fn changes(sandbox: &Sandbox, old: &str, new: &str, columns: &[&str]) -> Value {
    let ran = regress(sandbox, old, new, &["--format", "jsonl"]);
    assert_eq!(ran.code, Some(1), "{ran:?}");
    pick(&ran.stdout, &columns.join(" "))
}

#[test]
fn parsers_that_agree_change_nothing() {
    let sandbox = store();
    for new in ["swebench", "exact", "parsers.py:faithful", "parsers.py:without_spec"] {
        let ran = regress(&sandbox, "swebench", new, &[]);
        assert!(ran.code == Some(0) && ran.stdout.contains("No name or verdict changed in 3 logs"), "{ran:?}");
    }
}

#[test]
fn lost_names_are_breaks_where_the_tally_agrees_and_flips_come_first() {
    let columns = ["instance_id", "name", "old", "new", "ruling", "flipped_to", "line"];
    let expected = json!([
        ["shop-1", "t.py::test_fixed[1]", "PASSED", null, "break", "unresolved", 5],
        ["shop-3", "t.py::test_fixed[1]", "PASSED", null, "undecided", "unresolved", 5],
        ["shop-1", "t.py::test_other[a", "PASSED", null, "break", "unresolved", 6],
        ["shop-3", "t.py::test_other[a", "PASSED", null, "undecided", "unresolved", 6],
        ["shop-2", "t.py::test_fixed[1]", "PASSED", null, "break", null, 5],
        ["shop-2", "t.py::test_other[a", "PASSED", null, "break", null, 6],
    ]);
    assert_eq!(changes(&store(), "swebench", "parsers.py:drops_parameters", &columns), expected);
}

#[test]
fn a_false_resolved_is_a_break_and_undoing_it_is_a_fix() {
    let (sandbox, columns) = (store(), ["ruling", "flipped_to", "flip_ruling", "exact", "text"]);
    assert_eq!(
        changes(&sandbox, "swebench", "parsers.py:passes_everything", &columns),
        json!([["break", "resolved", "break", "FAILED", "FAILED t.py::test_kept"]])
    );
    assert_eq!(
        changes(&sandbox, "parsers.py:passes_everything", "exact", &columns[..3]),
        json!([["fix", "unresolved", "fix"]])
    );
}

#[test]
fn dropping_a_name_that_is_no_test_is_a_fix() {
    let rows = changes(&store(), "parsers.py:invents", "swebench", &["kind", "ruling", "line"]);
    assert_eq!(rows[0], json!(["pytest name of no test: PASSED -> absent", "fix", 3]));
}

#[test]
fn one_false_name_for_another_is_undecided() {
    let rows = changes(&store(), "parsers.py:invents", "parsers.py:invents_another", &["name", "ruling"]);
    assert_eq!(json!([rows[0], rows[1]]), json!([["collected", "undecided"], ["collected 3", "undecided"]]));
}

#[test]
fn the_report_leads_with_verdicts_and_shows_the_line() {
    let sandbox = store();
    for format in ["table", "markdown"] {
        let report = regress(&sandbox, "swebench", "parsers.py:drops_parameters", &["--format", format]).stdout;
        let parts =
            ["2 flipped verdicts, 3 listed names, 3 other names", "Flipped verdicts", "Listed names", "Other names"];
        let places = parts.map(|part| report.find(part).unwrap_or_else(|| panic!("no {part:?} in {report}")));
        assert!(places.is_sorted() && report.contains("| PASSED t.py::test_fixed"), "{report}");
    }
}

#[test]
fn a_crash_or_a_hang_is_reported_for_its_log_and_the_rest_are_compared() {
    let sandbox = store();
    let faults = [
        ("raises", "raised IndexError: list index out of range (parsers.py:"),
        ("exits", "raised SystemExit"),
        ("dies", "ended its process"),
        ("hangs", "gave no answer"),
        ("returns_a_list", "returned list, not a dict"),
    ];
    for (function, words) in faults {
        let timeout = if function == "hangs" { "3" } else { "60" };
        let ran =
            regress(&sandbox, "swebench", &format!("parsers.py:{function}"), &["--timeout", timeout, "--jobs", "1"]);
        assert_eq!(ran.code, Some(1), "{ran:?}");
        assert!([words, "shop-2", "changed in 2 logs"].iter().all(|words| ran.stdout.contains(words)), "{ran:?}");
    }
    assert_eq!(regress(&sandbox, "parsers.py:raises", "parsers.py:raises", &[]).code, Some(3));
}

#[test]
fn stray_output_is_reported_and_is_no_change() {
    let ran = regress(&store(), "swebench", "parsers.py:prints", &["--format", "jsonl"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), ""));
    assert!(["shop-2", "debug", "raw"].iter().all(|word| ran.stderr.contains(word)), "{ran:?}");
    assert!(!ran.stderr.contains('\x1b'));
}

#[test]
fn an_installed_swebench_gets_logs_as_its_harness_wrote_them_and_grades_them_itself() {
    let sandbox = store();
    sandbox.write("site/parsers.py", PARSERS);
    sandbox.write("swebench/__init__.py", "raise ImportError('the current folder must not hide the installed one')");
    for marker in ["MARKER = 'Applied Patch (pred)'", "MARKER = START_TEST_OUTPUT = '>>>>> Start Test Output'"] {
        sandbox.write("site/swebench/__init__.py", "");
        sandbox.write("site/swebench/harness/grading.py", format!("{marker}\n{GRADING}"));
        let mut command = sandbox.command(&["regress", "--old", "swebench", "--new", "python3", "--format", "jsonl"]);
        let ran = Ran::of(command.env("PYTHONPATH", sandbox.path("site")));

        let rows = json_lines(&ran.stdout);
        assert_eq!((ran.code, rows.len()), (Some(1), 1), "{ran:?}");
        let row = ["instance_id", "name", "flipped_to", "ruling"].map(|column| &rows[0][column]);
        assert_eq!(json!(row), json!(["shop-2", null, "resolved", "break"]));
    }
}

#[test]
fn a_snapshot_is_stable_and_stands_in_for_its_parser_in_another_store() {
    let (first, second) = (store(), store());
    for sandbox in [&first, &second] {
        sandbox.ok(&["regress", "--new", "parsers.py:drops_parameters", "--save", "saved"]);
    }
    let saved = first.read("saved");
    assert_eq!((saved.lines().count(), &saved), (1 + 3 * 3, &second.read("saved")));

    second.write("saved", saved.replace('\n', "\r\n"));
    assert_eq!(regress(&second, "saved", "parsers.py:drops_parameters", &[]).code, Some(0));
    let columns = ["instance_id", "name", "old", "new", "flipped_to"];
    let live = changes(&second, "parsers.py:drops_parameters", "swebench", &columns);
    assert_eq!(changes(&second, "saved", "swebench", &columns), live);
}

#[test]
fn a_snapshot_that_does_not_fit_the_store_never_passes() {
    let sandbox = store();
    sandbox.ok(&["regress", "--new", "swebench", "--save", "one", "--repo", "acme/shop1"]);
    assert_eq!(regress(&sandbox, "one", "swebench", &["--instance", "shop-1"]).code, Some(0));
    assert_eq!(regress(&sandbox, "one", "swebench", &[]).code, Some(3));
    assert!(
        regress(&sandbox, "one", "swebench", &["--instance", "shop-2"]).stderr.contains("no log could be compared")
    );

    let saved = sandbox.read("one");
    sandbox.write("edited", format!("{saved}  [\"t.py::test_kept\",null]\n"));
    assert!(regress(&sandbox, "edited", "swebench", &[]).stderr.contains("was edited"));
    sandbox.write("cut", saved.lines().next().unwrap());
    assert!(regress(&sandbox, "cut", "swebench", &[]).stderr.contains("holds 0 of its 1 logs"));
}

#[test]
fn shrinking_leaves_a_few_lines_and_the_expected_status() {
    let sandbox = store();
    regress(&sandbox, "swebench", "parsers.py:passes_everything", &["--shrink", "out"]);
    let log = sandbox.read("out/break-pytest-test-failed-to-passed.log");
    let facts: Value = serde_json::from_str(&sandbox.read("out/break-pytest-test-failed-to-passed.json")).unwrap();
    assert!(log.lines().count() <= 4 && log.contains("FAILED t.py::test_kept\n"), "{log}");
    assert_eq!(facts["expected"], json!({"t.py::test_kept": "FAILED"}));
    assert_eq!(facts["new"], json!({"t.py::test_kept": "PASSED"}));

    regress(&sandbox, "swebench", "parsers.py:raises", &["--shrink", "out"]);
    assert_eq!(sandbox.read("out/new-raises-indexerror.log"), "FAILED t.py::test_kept\n");
}

#[test]
fn a_mistake_in_the_arguments_is_refused_with_the_way_out() {
    let sandbox = store();
    sandbox.write("broken.py", "def parse(:\n");
    sandbox.write("needy.py", "import no_such_module\n");
    sandbox.write("broken.toml", "name = \n");
    let mistakes: [(&[&str], &str); 10] = [
        (&["exakt"], "is not a parser"),
        (&["parsers.py"], "name a function"),
        (&["parsers.py:faithfull"], "choose from faithful"),
        (&["broken.py:parse"], "broken.py:1"),
        (&["needy.py:parse"], "--python"),
        (&["broken.toml"], "line 1"),
        (&["missing/bin/python"], "cannot run"),
        (&["exact", "--run", "other"], "no stored log"),
        (&["exact", "--repo", "acme/shop1", "--repo", "shop2"], "has: acme/shop1, acme/shop2"),
        (&["exact", "--save", "parsers.py"], "is not a snapshot"),
    ];
    for (args, words) in mistakes {
        let message = sandbox.refused(&[&["regress", "--old", "swebench", "--new"], args].concat());
        assert!(message.contains(words), "{args:?}: {message}");
    }
    assert_eq!(sandbox.read("parsers.py"), PARSERS);
}

#[test]
fn the_official_parser_of_another_language_is_compared_under_its_own_names() {
    let sandbox = Sandbox::new();
    let log = "running 2 tests\ntest adds ... ok\ntest overflows - should panic ... ok\n\n\
               test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n";
    sandbox.write(
        "logs/run/model/shop-1/test_output.txt",
        format!("     Running unittests (target/debug/deps/cart-0a1b)\n\n{log}"),
    );
    let task =
        json!({"instance_id": "shop-1", "log_parser": "parse_log_cargo", "FAIL_TO_PASS": ["adds"], "PASS_TO_PASS": []});
    sandbox.write("tasks.json", json!([task]).to_string());
    sandbox.ok(&["ingest", "logs", "--dataset", "tasks.json"]);

    let changed = changes(&sandbox, "swebench", "exact", &["name", "old", "new", "ruling"]);

    assert_eq!(changed, json!([["overflows", null, "PASSED", "fix"]]));
}

#[test]
fn each_gate_fails_only_on_what_it_names() {
    let sandbox = store();
    let codes = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|name| format!("parsers.py:{name}"));
        ["change", "flip", "break", "false-pass"]
            .map(|gate| regress(&sandbox, &old, &new, &["--fail-on", gate, "--repo", "acme/shop2"]).code.unwrap())
    };

    assert_eq!(codes("drops_parameters", "faithful"), [1, 0, 0, 0]);
    assert_eq!(codes("faithful", "drops_parameters"), [1, 0, 1, 0]);
    assert_eq!(codes("passes_everything", "faithful"), [1, 1, 0, 0]);
    assert_eq!(codes("faithful", "passes_everything"), [1, 1, 1, 1]);
}

#[test]
fn a_renamed_test_is_one_change() {
    let rows =
        changes(&store(), "parsers.py:faithful", "parsers.py:keeps_whole_ids", &["name", "renamed_to", "ruling"]);

    assert_eq!(rows[0], json!(["t.py::test_other[a", "t.py::test_other[a b]", "fix"]));
    assert_eq!(rows.as_array().unwrap().len(), 3);
}

#[test]
fn a_cut_name_for_tests_of_several_statuses_is_undecided_unless_it_turns_to_passed() {
    let sandbox = Sandbox::new();
    sandbox.write("parsers.py", PARSERS);
    let log = log("FAILED", "1 failed, 2 passed").replace("test_kept", "test_other[a c]");
    sandbox.write("logs/run/model/shop-1/test_output.txt", log);
    sandbox.ingest_with(&[crate::evaluation::task("shop-1", "test_fixed[1]", "test_other[a")]);

    let rows = |old, new| changes(&sandbox, old, new, &["name", "ruling"]);
    let (strict, lenient) = ("parsers.py:faithful", "parsers.py:passes_everything");

    assert_eq!(rows(strict, lenient), json!([["t.py::test_other[a", "break"]]));
    assert_eq!(rows(lenient, strict), json!([["t.py::test_other[a", "undecided"]]));
}

#[test]
fn a_task_with_no_parser_is_skipped_with_that_reason() {
    let sandbox = store();
    sandbox.write("logs/run/model/other-1/test_output.txt", log("PASSED", "3 passed"));
    sandbox.ok(&["ingest", "logs"]);

    let ran = regress(&sandbox, "parsers.py:faithful", "parsers.py:by_parser", &[]);

    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert!(ran.stdout.contains("has no parser for the log's task") && !ran.stdout.contains("KeyError"), "{ran:?}");
}
