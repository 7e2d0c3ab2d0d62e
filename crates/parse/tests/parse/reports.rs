//! Report files: their ways to mark a test that did not run, their keys' order, and a console beside them.

use serde_json::Value;
use testsift_parse::{Reading, Status};

use crate::runners::saved;
use crate::shared_rules::session;
use crate::{doubted, read, statuses};

fn junit(cases: &str) -> String {
    format!("<testsuite name=\"pytest\" tests=\"2\">{cases}</testsuite>\n")
}

#[test]
fn a_failure_in_the_console_or_in_the_report_stands() {
    let report = |b: &str| {
        junit(&format!("<testcase classname=\"a\" name=\"a\"/><testcase classname=\"a\" name=\"b\">{b}</testcase>"))
    };
    let failure = "<failure message=\"KeyError: 1\"/>";
    read(session(&["a PASSED", "b PASSED"]) + &report(failure), |reading| {
        assert_eq!(statuses(reading), "passed a.py::a\nfailed a.py::b\n");
        assert_eq!((reading.tests[1].line, reading.failures[0].raised.exception), (8, Some("KeyError")));
    });
    assert_eq!(read(session(&["a PASSED", "b FAILED"]) + &report(""), statuses), "passed a.py::a\nfailed a.py::b\n");
    let dots = |summary: &str| format!(".F [100%]\n{summary}1 failed, 1 passed in 0.1s\n");
    let named = dots("=== short test summary info ===\nFAILED a.py::b - KeyError: 1\n");
    assert_eq!(read(named + &report(""), statuses), "passed a.py::a\nfailed a.py::b\n");
    assert_eq!(read(dots("") + &report(""), |reading| reading.unread_failures), Some(2));
    assert_eq!(read(dots("") + &report(failure), |reading| reading.unread_failures), None);
}

#[test]
fn an_expected_failure_says_whether_it_ran_in_every_format() {
    for (reason, never_ran) in [("[NOTRUN] slow", true), ("slow", false)] {
        for report in [
            junit(&format!(
                r#"<testcase classname="a" name="b"><skipped type="pytest.xfail" message="{reason}"/></testcase>"#
            )),
            format!(
                r#"{{"results":{{"tool":{{}},"tests":[{{"name":"b","status":"skipped","rawStatus":"xfailed","message":"{reason}"}}]}}}}"#
            ),
            format!(
                r#"{{"created":1,"exitcode":0,"tests":[{{"nodeid":"b","outcome":"xfailed","setup":{{"longrepr":"{reason}"}}}}]}}"#
            ),
        ] {
            let test = read(&report, |reading| (reading.tests[0].status, reading.tests[0].never_ran));
            assert_eq!(test, (Status::Xfailed, never_ran), "{report}");
        }
    }
}

#[test]
fn each_way_to_mark_a_skip_in_xml_is_a_skip() {
    for mark in [
        r#"status="run" result="skipped">"#,
        r#"status="notrun" result="suppressed">"#,
        r#"status="SKIPPED">"#,
        r#"status="disabled">"#,
        r#"ignored="true">"#,
        "><ignored/>",
    ] {
        let report = format!("<testsuite tests=\"1\"><testcase name=\"a\" {mark}</testcase></testsuite>");
        assert_eq!(read(report, statuses), "skipped a\n", "{mark}");
    }
    assert_eq!(doubted(r#"<testsuite tests="1" skipped="1"><testcase name="a"/></testsuite>"#), ["a"]);
}

/// JSON with the keys of each object in alphabetical order, or the reverse.
fn written(value: &Value, is_reversed: bool, space: &str) -> String {
    let write = |value| written(value, is_reversed, space);
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(write).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| format!("{space}{}:{}", Value::from(&**key), write(value));
            let mut fields: Vec<_> = fields.iter().map(field).collect();
            fields.sort_by(|a, b| if is_reversed { b.cmp(a) } else { a.cmp(b) });
            format!("{{{}}}", fields.join(","))
        }
        _ => value.to_string(),
    }
}

#[test]
fn a_json_report_reads_the_same_with_its_keys_in_any_order() {
    let facts = |reading: &Reading<'_>| (statuses(reading), reading.completed, reading.tally);
    for case in
        ["ctrf-jest", "ctrf-pytest", "jest-json-printed", "mocha-json-report", "pytest-json-report", "vitest-json"]
    {
        let log = saved(case);
        let start = if log.starts_with('{') { 0 } else { log.find("\n{").unwrap() };
        let report: Value = serde_json::Deserializer::from_str(&log[start..]).into_iter().next().unwrap().unwrap();
        for (is_reversed, space) in [(false, ""), (true, ""), (false, "\n  "), (true, "\n  ")] {
            let rewritten = format!("$ cat report.json\n{}\n", written(&report, is_reversed, space));
            assert_eq!(read(rewritten, facts), read(&log, facts), "{case} {is_reversed} {space:?}");
        }
    }
}

#[test]
fn other_json_with_some_of_the_same_keys_is_no_report() {
    let log = "{\"id\":1,\"results\":[{\"tool\":\"lint\"}]}\n{\n  \"exitcode\": 0,\n  \"passes\": 3\n}\n";
    assert_eq!(read(log, |reading| reading.framework.map(str::to_owned)), None);
}
