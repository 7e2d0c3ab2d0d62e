//! Exit codes, which scripts depend on.

/// How a command ended. An `Err` from a command is [`Exit::BadInput`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Exit {
    /// Failing tests are data, so they end here too.
    Done = 0,
    /// A check that was asked for found something.
    Found = 1,
    /// Bad usage or input, with nothing changed.
    BadInput = 2,
    /// Done, but some files could not be read.
    Partial = 3,
    /// Stopped by Ctrl-C, as a shell reports it.
    Interrupted = 130,
}

impl Exit {
    /// The codes, for `--help`.
    pub(crate) const HELP: &str = "\
Exit codes:
  0  Done (failing tests are data)
  1  A check that was asked for found something
  2  Bad usage or input; nothing was changed
  3  Done, but some files could not be read";
}
