//! `testsift view`.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, Result};
use testsift_store::Store;
use testsift_view::{Access, Key, Viewer, ViewerOptions};

use crate::args::{StoreArg, memory_limit, warn_if_stale};
use crate::exit::Exit;
use crate::output::{note, say, warn};

const USUAL_PORT: u16 = 7357;

const EXAMPLES: &str = "\
Examples:
  testsift view
  testsift view --store results --port 8000 --no-open

To look from another machine, forward the port: ssh -L 8000:127.0.0.1:8000 HOST";

/// Explore the store in a browser
///
/// It only reads, and answers only on this machine, to a browser that has opened the printed address with its token.
/// Ctrl-C stops it.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The port; 0 picks a free one [default: 7357, or else a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// How long a query in the SQL box may run
    #[arg(long, value_name = "SECONDS", default_value_t = ViewerOptions::default().time_limit.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
    #[command(flatten)]
    store: StoreArg,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    let store = Store::open(&args.store.location)?;
    let options = ViewerOptions { memory_limit: memory_limit()?, time_limit: Duration::from_secs(args.time_limit) };
    warn_if_stale(&store.snapshot()?);
    let viewer = Viewer::open(store, options)?;
    let access = Access::new(key(&args.store.location)?, &args.store.location);

    let ready = |socket| {
        // It still serves if nobody reads this.
        drop(say(access.address(socket)));
        let is_opened = !args.no_open && access.write_launcher(socket).and_then(open::that_detached).is_ok();
        note(if is_opened {
            "If no browser shows it, open that in one. Ctrl-C stops it."
        } else {
            "Open that in a browser. Ctrl-C stops it."
        });
    };
    let port = args.port.unwrap_or(USUAL_PORT);
    let served = match viewer.serve(port, &access, ready) {
        Err(error) if error.kind() == ErrorKind::AddrInUse && args.port.is_none() => viewer.serve(0, &access, ready),
        served => served,
    };
    served.with_context(|| format!("cannot serve on port {port} (--port 0 picks a free one)"))?;
    Ok(Exit::Done)
}

fn key(store: &str) -> Result<Key> {
    Key::kept_outside(store).or_else(|error| {
        warn(format!(
            "the token will change at the next start, since its key cannot be kept ({error}); set XDG_STATE_HOME to a \
             folder of your own"
        ));
        Key::random().context("cannot make a token, since the system gives no random numbers")
    })
}
