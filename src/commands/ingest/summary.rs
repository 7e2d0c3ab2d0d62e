//! What an ingest did, and what the store now says.

use anyhow::Result;
use testsift_store::Ingested;

use crate::args::StoreArg;
use crate::output::{count, say, warn};

pub(super) fn print(ingested: &Ingested, _store: &StoreArg) -> Result<()> {
    ingested.warnings.iter().for_each(warn);
    ingested.unreadable.iter().for_each(|file| warn(format_args!("cannot read `{}`: {}", file.path, file.reason)));
    Ok(say(format_args!("Stored {}.", count(ingested.added + ingested.replaced, "attempt")))?)
}
