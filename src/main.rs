//! The `testsift` command.

use std::process::ExitCode;

// Ingest and queries both allocate from many threads at once, which the system allocator serialises.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(testsift::run(std::env::args_os()))
}
