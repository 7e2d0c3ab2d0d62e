//! Trajectories: those that real agents wrote in `corpora/agents`, and small ones in the formats that cannot be run.

use std::fs;

use serde_json::{Value, json};

use crate::evaluation::{diff, pytest, task};
use crate::sandbox::{Sandbox, checkout, copy};
use crate::viewing::Viewer;

const STOPS: &str = "SELECT instance_id, agent_status FROM attempts ORDER BY 1";
const SAW: &str = "SELECT instance_id, agent_saw FROM deciding_failures WHERE test_id LIKE '%test_cents' ORDER BY 1";
const LINKED: &str = "SELECT run, instance_id FROM attempts WHERE trajectory IS NOT NULL ORDER BY 1, 2";
const SEEN: [&str; 4] = ["acme__shop-2,ran_others", "acme__shop-3,failed", "acme__shop-4,", "acme__shop-5,ran_none"];

/// A sandbox with a copy of this corpus in `in/`.
fn with(corpus: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy(checkout(&format!("corpora/agents/{corpus}")).as_ref(), &sandbox.path("in"));
    sandbox.ok(&["ingest", "--dataset", &checkout("corpora/agents/tasks.jsonl")]);
    sandbox
}

fn ingested(corpus: &str) -> Sandbox {
    let sandbox = with(corpus);
    sandbox.ok(&["ingest", "in"]);
    sandbox
}

#[test]
fn every_agent_that_followed_the_same_script_stops_alike_and_saw_the_same() {
    for corpus in ["mini-1", "mini-2", "openhands", "inspect/eval", "inspect/json"] {
        let sandbox = ingested(corpus);

        let statuses = ["finished", "finished", "finished", "finished", "finished", "budget", "api_error"];
        let stops = Vec::from_iter(statuses.iter().zip(1..).map(|(status, at)| format!("acme__shop-{at},{status}")));
        assert_eq!(sandbox.csv(STOPS), stops, "{corpus}");
        assert_eq!(sandbox.csv(SAW), SEEN, "{corpus}");
        assert_eq!(
            sandbox.csv(
                "SELECT instance_id, blame = 'environment' FROM verdicts WHERE diagnosis = 'agent_stopped' ORDER BY 1"
            ),
            ["acme__shop-6,false", "acme__shop-7,true"],
            "{corpus}"
        );
        assert_eq!(
            sandbox.csv("SELECT test_id, status FROM agent_results WHERE instance_id IN ('acme__shop-1', 'acme__shop-5') ORDER BY 1"),
            ["tests/test_cart.py::test_sum,passed", "tests/test_till.py::test_cents,passed"],
            "{corpus}"
        );
        assert_eq!(
            sandbox.csv("SELECT runs_tests FROM commands WHERE command LIKE '%cat old.log%'"),
            ["false"],
            "{corpus}"
        );
    }
}

#[test]
fn trajectories_may_come_later_and_outlast_their_files() {
    let sandbox = with("mini-2");
    sandbox.ok(&["ingest", "in/logs"]);
    let ids = sandbox.csv("SELECT attempt_id FROM attempts ORDER BY 1");
    assert!(sandbox.csv(LINKED).is_empty());

    sandbox.ok(&["ingest", "in/output"]);
    assert_eq!(sandbox.csv(SAW), SEEN);

    fs::remove_dir_all(sandbox.path("in/output")).unwrap();
    fs::rename(sandbox.path("in"), sandbox.path("moved")).unwrap();
    sandbox.ok(&["ingest", "moved"]);
    assert_eq!(sandbox.csv(SAW), SEEN);
    assert_eq!(sandbox.csv("SELECT attempt_id FROM attempts ORDER BY 1"), ids);
}

#[test]
fn a_damaged_trajectory_costs_only_itself() {
    let sandbox = with("mini-2");
    let damaged = "in/output/batch/acme__shop-3/acme__shop-3.traj.json";
    sandbox.write(damaged, &sandbox.read(damaged)[..4000]);

    let ran = sandbox.run(&["ingest", "in"]);

    assert!(ran.stderr.contains("acme__shop-3.traj.json"), "{}", ran.stderr);
    assert_eq!(sandbox.csv("SELECT count(*), count(trajectory) FROM attempts"), ["7,6"]);
}

#[test]
fn a_trajectory_that_fits_two_runs_is_left_out_until_the_user_names_one() {
    let sandbox = with("mini-2");
    copy(&sandbox.path("in/logs/run_evaluation/mini-2"), &sandbox.path("in/logs/run_evaluation/again"));

    let ran = sandbox.run(&["ingest", "in"]);
    assert!(ran.stderr.contains("it fits several attempts"), "{}", ran.stderr);
    assert!(sandbox.csv(LINKED).is_empty());

    sandbox.ok(&["ingest", "in/output", "--run", "again"]);
    assert_eq!(
        sandbox.csv("SELECT run, count(trajectory) FROM attempts GROUP BY 1 ORDER BY 1"),
        ["again,7", "mini-2,0"]
    );
}

#[test]
fn trajectories_are_read_from_an_archive() {
    let sandbox = with("mini-1");
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("run", sandbox.path("in")).unwrap();
    sandbox.write("run.tar", archive.into_inner().unwrap());

    sandbox.ok(&["ingest", "run.tar"]);

    assert_eq!(sandbox.csv(SAW), SEEN);
}

#[test]
fn swe_agents_editor_is_no_shell_and_its_patch_may_differ_in_white_space() {
    let sandbox = Sandbox::new();
    sandbox.attempt("tested", "shop-1", "x = 1", &pytest("a b!"));
    sandbox.attempt("other", "shop-1", "x = 2", &pytest("a b!"));
    let steps = json!([
        {"action": "str_replace_editor view /testbed/old.log", "observation": "t.py::b PASSED [100%]"},
        {"action": "cd /testbed && pytest -v t.py | grep ::", "observation": "t.py::b FAILED [100%]"},
    ]);
    let info = json!({
        "exit_status": "submitted (exit_cost)",
        "submission": diff("shop.py", "x  = 1").replace('\n', "\r\n"),
        "model_stats": {"instance_cost": 2.5, "tokens_sent": 900, "tokens_received": 40},
    });
    sandbox.write("logs/trajectories/night/shop-1.traj", json!({"trajectory": steps, "info": info}).to_string());

    sandbox.ingest_with(&[task("shop-1", "a", "b")]);

    assert_eq!(
        sandbox.csv("SELECT run, agent_status, steps, cost_usd FROM attempts WHERE steps > 0"),
        ["tested,budget,2,2.5"]
    );
    assert_eq!(sandbox.csv("SELECT step, runs_tests FROM commands"), ["2,true"]);
    assert_eq!(sandbox.csv("SELECT run, agent_saw FROM deciding_failures ORDER BY 1"), ["other,", "tested,failed"]);
}

#[test]
fn a_row_of_openhands_before_its_sdk_is_an_attempt_once_it_has_a_report() {
    let sandbox = Sandbox::new();
    let history = json!([
        {"id": 1, "source": "agent", "action": "edit", "args": {"command": "create", "path": "/testbed/a.py"}},
        {"id": 2, "source": "agent", "action": "run", "args": {"command": "pytest -v t.py"}},
        {"id": 3, "source": "agent", "observation": "run", "cause": 2, "content": "t.py::b PASSED [100%]",
            "extras": {"metadata": {"exit_code": 0}}},
    ]);
    let row = json!({
        "instance_id": "shop-1",
        "history": history,
        "test_result": {"git_patch": diff("shop.py", "x"), "test_output": pytest("a b!"), "report": {"resolved": false}},
        "error": "RuntimeError: Agent reached maximum iteration in headless mode",
    });
    sandbox.write("logs/night/output.jsonl", format!("{row}\n{{\"instance_id\": \"shop-2\", \"test_res\n"));
    sandbox.write("tasks.jsonl", task("shop-1", "a", "b").to_string());

    let ran = sandbox.run(&["ingest", "logs", "--dataset", "tasks.jsonl"]);

    assert!(ran.stderr.contains("output.jsonl#2"), "{}", ran.stderr);
    assert_eq!(sandbox.csv("SELECT run, harness, agent_status FROM attempts"), ["night,openhands,budget"]);
    assert_eq!(sandbox.csv("SELECT command, exit_code FROM commands"), ["pytest -v t.py,0"]);
    assert_eq!(sandbox.csv("SELECT agent_saw FROM deciding_failures"), ["passed"]);
}

#[test]
fn compare_starts_with_the_terms_that_differ_and_the_manifest_lists_the_unknown_ones() {
    let sandbox = ingested("harbor");

    let compared = sandbox.run(&["compare", "patient", "hurried"]);
    sandbox.ok(&["grade", "--run", "hurried", "--out", "results"]);

    assert_eq!(sandbox.csv("SELECT agent_status FROM attempts WHERE run = 'hurried'"), ["timeout"]);
    assert!(compared.stdout.lines().take(3).any(|line| line.contains("agent_timeout")), "{compared:?}");
    let manifest: Value = serde_json::from_str(&sandbox.read("results/manifest.json")).unwrap();
    let terms = &manifest["runs"][0]["conditions"];
    assert_eq!(
        (&terms["agent_timeout"]["unknown"], &terms["cost_limit"]["unknown"]),
        (&json!(0), &json!(1)),
        "{manifest}"
    );
}

#[test]
fn explain_failures_and_the_page_say_what_the_agent_saw() {
    let sandbox = ingested("mini-2");
    let id = &sandbox.csv("SELECT attempt_id FROM attempts WHERE instance_id = 'acme__shop-3'")[0];

    let page = Viewer::of(&sandbox, &[]).page(&format!("/attempt/{id}"));

    for text in [sandbox.ok(&["explain", id]), page] {
        assert!(text.contains("the agent saw it fail when it last ran it"), "{text}");
        let [first, second] = ["2 passed", "grep test_till"].map(|run| text.find(run).unwrap());
        assert!(first < second, "{text}");
    }
    assert!(sandbox.ok(&["failures"]).contains("ran_others=1"));
}
