//! `testsift remove`: takes a run out of the store.

use anyhow::Result;
use testsift_store::Store;

use crate::args::StoreArg;
use crate::exit::Exit;
use crate::output::{count, say};

const EXAMPLES: &str = "\
Examples:
  testsift remove nightly-3
  testsift remove nightly-3/my-model --purge";

/// Take a run out of the store; its logs on disk are not touched
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The run, or one model of it
    #[arg(value_name = "RUN[/MODEL]")]
    run: String,
    /// Free the space now, and not at an ingest an hour later; nothing else may be using the store
    #[arg(long)]
    purge: bool,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let removed = Store::open(&args.store.location)?.remove(&args.run, args.purge)?;
    say(format_args!("Removed {} of {}.", count(removed, "attempt"), args.run))?;
    Ok(Exit::Done)
}
