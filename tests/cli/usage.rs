//! Help, completions and bad usage.

use crate::sandbox::Sandbox;

#[test]
fn help_has_examples_and_exit_codes() {
    let help = Sandbox::new().ok(&["--help"]);
    assert!(help.contains("Examples:") && help.contains("Exit codes:"), "{help}");
}

#[test]
fn a_mistyped_command_gets_the_nearest_one() {
    assert!(Sandbox::new().refused(&["completion"]).contains("completions"));
}

#[test]
fn completions_name_the_commands() {
    assert!(Sandbox::new().ok(&["completions", "bash"]).contains("completions"));
}
