//! Help, completions and bad usage.

use crate::sandbox::{Ran, Sandbox};

#[test]
fn help_has_examples_and_exit_codes() {
    let help = Sandbox::new().ok(&["--help"]);
    assert!(help.contains("Examples:") && help.contains("Exit codes:"), "{help}");
}

#[test]
fn the_layout_that_the_help_shows_can_be_pasted() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/shop-1/before_2.log", "PASSED tests/test_cart.py::test_total\n");
    let help = sandbox.ok(&["ingest", "--help"]);
    let layout = help.split("--layout '").nth(1).and_then(|rest| rest.split('\'').next()).unwrap();

    sandbox.ok(&["ingest", "logs", "--layout", layout]);

    let labels = sandbox.ok(&["sql", "SELECT instance_id, phase FROM attempts", "--format", "csv"]);
    assert_eq!(labels, "instance_id,phase\nshop-1,baseline\n");
}

#[test]
fn a_mistyped_command_gets_the_nearest_one() {
    assert!(Sandbox::new().refused(&["completion"]).contains("completions"));
}

#[test]
fn a_message_that_opens_with_a_long_path_has_its_label_once() {
    let (sandbox, name) = (Sandbox::new(), "x".repeat(60));
    sandbox.write("tasks.jsonl", r#"{"instance_id": "shop-1", "FAIL_TO_PASS": ["a"], "PASS_TO_PASS": []}"#);
    sandbox.write(&name, "");
    sandbox.ok(&["ingest", "--dataset", "tasks.jsonl"]);

    let ran = Ran::of(sandbox.command(&["explain", &name]).env("COLUMNS", "40"));

    assert!(ran.stderr.starts_with(&format!("error:\n`{name}`")), "{ran:?}");
}

#[test]
fn completions_name_the_commands() {
    assert!(Sandbox::new().ok(&["completions", "bash"]).contains("completions"));
}
