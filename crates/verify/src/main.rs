//! The `testsift-verify` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(testsift_verify::run(std::env::args_os()))
}
