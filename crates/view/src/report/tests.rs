//! The page, as markup. `tests/browser` has it in a browser.

mod markup;

use crate::report::Report;
use serde_json::{Value, json};

/// Closes every element that text might be in, then tries to add one and to run a script.
const HOSTILE: &str = "\"'></title></pre></template></script><img src=x onerror=\"document.title='hacked'\">";

fn report(value: Value) -> Report {
    serde_json::from_value(value).unwrap()
}

fn failed(id: &str, run: &str, instance: &str, raised: &str) -> Value {
    json!({
        "attempt_id": id, "run": run, "instance_id": instance, "resolved": false, "swebench_resolved": false,
        "outcome": "no_op", "cause": "f2p_failed", "blame": "patch", "headline": raised,
        "f2p_passed": 0, "f2p_total": 1, "p2p_passed": 4, "p2p_total": 4,
        "tests": [{"test_group": "FAIL_TO_PASS", "name": "test_total", "status": "failed", "raised": raised}],
        "excerpts": [{"first": 40, "lines": ["def test_total():", raised], "marked": [41]}],
    })
}

/// Two runs of two instances, and a third run in which every piece of text is hostile.
fn evaluation() -> Report {
    let resolved = |id: &str, run: &str, instance: &str| json!({"attempt_id": id, "run": run, "instance_id": instance, "resolved": true, "outcome": "resolved"});
    let hostile = json!({
        "attempt_id": HOSTILE, "run": HOSTILE, "model": HOSTILE, "instance_id": HOSTILE, "headline": HOSTILE,
        "resolved": false, "swebench_resolved": true, "disagreement": HOSTILE,
        "outcome": HOSTILE, "cause": HOSTILE, "blame": HOSTILE,
        "tests": [{"test_group": HOSTILE, "name": HOSTILE, "status": HOSTILE, "raised": HOSTILE}],
        "excerpts": [{"first": 1, "lines": [HOSTILE, "\u{1b}[2J\u{202e}"], "marked": [1]}],
    });
    report(json!({
        "title": HOSTILE, "terms": [HOSTILE], "rerun_evidence": HOSTILE,
        "runs": [
            {"run": "old", "graded": 2, "resolved": 1, "swebench_resolved": 1, "interval": [0.095, 0.905]},
            {"run": "new", "graded": 2, "resolved": 1, "swebench_resolved": 1, "interval": [0.095, 0.905]},
            {"run": HOSTILE, "model": HOSTILE, "graded": 1, "resolved": 0, "swebench_resolved": 1},
        ],
        "attempts": [
            resolved("a0", "old", "shop-1"), failed("a1", "old", "shop-2", "KeyError: 'tax'"),
            failed("a2", "new", "shop-1", "ZeroDivisionError: division by zero"), resolved("a3", "new", "shop-2"),
            hostile,
        ],
        "clusters": [{"signature": HOSTILE, "category": HOSTILE, "attempts": 1, "instances": 1, "example": "a1"}],
        "flaky": [{
            "test": {
                "instance_id": HOSTILE, "test_id": HOSTILE, "test_group": HOSTILE, "fault": HOSTILE, "phase": HOSTILE,
                "runs": 3, "passes": 2, "failures": 1, "retries": 0, "flipped_together": 1,
                "attempt_id": HOSTILE, "path": HOSTILE, "line": 1, "reason": HOSTILE,
            },
            "more_retries": 0, "companions": 0,
            "reruns": [{"run": HOSTILE, "passed": true}, {"run": "old", "passed": false}, {"run": "new", "passed": true}],
        }],
        "findings": [{"finding": HOSTILE, "meaning": HOSTILE, "count": 1, "examples": [HOSTILE]}],
    }))
}
