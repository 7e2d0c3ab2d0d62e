//! `regress` with a folder of parsers, or with what the harness published. These tests need `python3`.

use serde_json::{Value, json};

use crate::evaluation::{id, pytest, task};
use crate::sandbox::{Sandbox, pick};

/// Each of these takes every test that it finds for a pass.
const PRO_SCRIPT: &str = r#"
import json, re, sys
names = re.findall(r"(?m)^(t\.py::\S+) ", open(sys.argv[1]).read())
json.dump({"tests": [{"name": name, "status": "PASSED"} for name in names]}, open(sys.argv[3], "w"))
"#;
const PRO_FUNCTION: &str = r#"
import dataclasses, enum, re
class Status(enum.Enum):
    PASSED = 1
@dataclasses.dataclass
class Result:
    name: str
    status: Status
def parse_test_output(stdout, stderr):
    return [Result(name, Status.PASSED) for name in re.findall(r"(?m)^(t\.py::\S+) ", stdout)]
"#;
const LIVE: &str = r#"
import re
def parser(log):
    return dict.fromkeys(re.findall(r"(?m)^(t\.py::\S+) ", log), "pass")
"#;
const REBENCH: &str = r#"
import re
def lenient(log):
    return {name + " (12ms)": "PASSED" for name in re.findall(r"(?m)^(t\.py::\S+) ", log)}
NAME_TO_PARSER = {"parse_log_shop": lenient}
"#;

fn store(logs: &[&str], mut task_of: impl FnMut(&str) -> Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let instances: Vec<_> = (1..=logs.len()).map(|number| format!("shop-{number}")).collect();
    instances.iter().zip(logs).for_each(|(instance, log)| sandbox.attempt("run", instance, "x", log));
    sandbox.ingest_with(&instances.iter().map(|instance| task_of(instance)).collect::<Vec<_>>());
    sandbox
}

fn changes(sandbox: &Sandbox, old: &str, new: &str, columns: &str) -> Value {
    let ran = sandbox.run(&["regress", "--old", old, "--new", new, "--format", "jsonl"]);
    assert!(matches!(ran.code, Some(0 | 1)), "{ran:?}");
    pick(&ran.stdout, columns)
}

#[test]
fn each_task_s_own_parser_is_found_and_called_in_its_signature() {
    let sandbox = store(&[pytest("a b!").as_str(); 5], |instance| {
        let mut row = task(instance, "a", "b");
        row["install_config"] = json!({"log_parser": if instance == "shop-4" { "parse_log_shop" } else { "other" }});
        row
    });
    sandbox.write("parsers/shop-1/parser.py", PRO_SCRIPT);
    sandbox.write("parsers/shop-2/tests/parser.py", PRO_FUNCTION);
    sandbox.write("parsers/shop-3.py", LIVE);
    sandbox.write("parsers/log_parsers.py", REBENCH);

    let rows = (1..=4).map(|number| json!([format!("shop-{number}"), id("b"), "PASSED", "break", "resolved"]));
    assert_eq!(
        changes(&sandbox, "exact", "parsers", "instance_id name new ruling flipped_to"),
        rows.collect::<Value>()
    );
    let ran = sandbox.run(&["regress", "--old", "exact", "--new", "parsers", "--fail-on", "false-pass"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("has no file for the log's task"), "{ran:?}");
}

#[test]
fn a_folder_without_parsers_is_refused() {
    let sandbox = store(&[&pytest("a")], |instance| task(instance, "a", ""));

    assert!(sandbox.refused(&["regress", "--old", "exact", "--new", "logs"]).contains("holds no INSTANCE/parser.py"));
}

#[test]
fn a_parser_of_pro_gets_the_two_streams_apart_and_its_output_is_what_was_published() {
    let (sandbox, instance) = (Sandbox::new(), "instance_acme__shop-1");
    let statuses = json!({"tests": [{"name": id("a"), "status": "PASSED"}, {"name": id("b"), "status": "PASSED"}]});
    sandbox.write(&format!("logs/run/{instance}/_stdout.log"), pytest("a b!"));
    sandbox.write(&format!("logs/run/{instance}/_stderr.log"), "a warning\n");
    sandbox.write(&format!("logs/run/{instance}/_output.json"), statuses.to_string());
    sandbox.ingest_with(&[task(instance, "a", "b")]);
    let checked = format!("{PRO_SCRIPT}assert open(sys.argv[2]).read() == 'a warning\\n'\n");
    sandbox.write(&format!("parsers/{instance}/parser.py"), checked);

    assert_eq!(changes(&sandbox, "published", "parsers", "name"), json!([]));
    assert_eq!(
        changes(&sandbox, "published", "exact", "name old new ruling"),
        json!([[id("b"), "PASSED", "FAILED", "fix"]])
    );
}

#[test]
fn what_was_published_needs_no_code_and_no_dataset_and_differs_only_in_what_it_says() {
    let sandbox = Sandbox::new();
    let lists = json!({"FAIL_TO_PASS": {"success": [id("a")], "failure": []}, "PASS_TO_PASS": {"success": [id("b")], "failure": []}});
    for (instance, tests) in [("shop-1", "a b unlisted!"), ("shop-2", "a b!"), ("shop-3", "a b!")] {
        sandbox.attempt("run", instance, "x", &pytest(tests));
        let report = json!({instance: {"resolved": true, "tests_status": lists}});
        if instance != "shop-3" {
            sandbox.write(&format!("logs/run/model/{instance}/report.json"), report.to_string());
        }
    }
    sandbox.ingest_with(&[]);

    let columns = "instance_id name ruling flipped_to";
    assert_eq!(changes(&sandbox, "published", "exact", columns), json!([["shop-2", id("b"), "fix", "unresolved"]]));
    assert_eq!(changes(&sandbox, "exact", "published", columns), json!([["shop-2", id("b"), "break", "resolved"]]));
    assert!(sandbox.refused(&["regress", "--new", "published", "--save", "out"]).contains("cannot be saved"));
}

#[test]
fn a_listed_name_that_covers_a_failing_test_may_not_turn_to_passed() {
    // `a` fails, so no verdict flips.
    let sandbox = store(&[&pytest("a! p[x^1]! p[x^2]").replace('^', " ")], |instance| task(instance, "a", "p[x"));
    let lenient = LIVE.replace(r#"return dict.fromkeys("#, r#"return {**dict.fromkeys("#);
    sandbox.write("parsers/shop-1.py", lenient.replace(r#""pass")"#, r#""pass"), "t.py::a": "fail"}"#));
    let gate = |old, new| sandbox.run(&["regress", "--old", old, "--new", new, "--fail-on", "false-pass"]).code;

    assert_eq!(changes(&sandbox, "exact", "parsers", "name ruling flipped_to"), json!([[id("p[x"), "break", null]]));
    assert_eq!([gate("exact", "parsers"), gate("parsers", "exact")], [Some(1), Some(0)]);
}

#[test]
fn a_parser_that_crashes_on_every_log_is_the_headline() {
    let sandbox = store(&[pytest("a").as_str(); 2], |instance| task(instance, "a", ""));
    sandbox.write("parsers/shop-1.py", "def parser(log):\n    return log.tests\n");
    sandbox.write("parsers/shop-2.py", "def parser(log:\n");

    for (check, code) in [("change", 1), ("false-pass", 3)] {
        let ran = sandbox.run(&["regress", "--old", "exact", "--new", "parsers", "--fail-on", check]);
        let headline =
            "Old: exact\nNew: parsers\n\nThe new parser crashed on every log (2).\nNo log could be compared.\n";
        assert!(ran.code == Some(code) && ran.stdout.starts_with(headline), "{ran:?}");
        assert!(ran.stdout.contains("(shop-1.py:2)") && ran.stdout.contains("(shop-2.py:1)"), "{ran:?}");
    }
}
