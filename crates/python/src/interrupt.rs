//! Long work that Ctrl-C can stop.
//!
//! Python runs signal handlers only on its main thread, and only when asked. So the work goes to
//! another thread, and the caller's waits for it without the GIL and asks between naps.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::prelude::*;

use crate::errors::Error;

const NAP: Duration = Duration::from_millis(50);
/// That of a main thread, since planning SQL recurses deeply.
const STACK_BYTES: usize = 8 << 20;

/// What to do about work that has been told to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stopping {
    /// It has something to commit. A second Ctrl-C ends the wait.
    Wait,
    /// It changes nothing more, and may be stuck on the network.
    Leave,
}

/// Runs `work`. If a signal's handler raises meanwhile, calls `stop` and raises the same.
pub(crate) fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send + 'static,
    stop: impl Fn() -> Stopping + Send,
) -> PyResult<T> {
    let (sender, receiver) = channel();
    let thread = std::thread::Builder::new().name("testsift".to_owned()).stack_size(STACK_BYTES);
    // Nobody listens for work that was left.
    thread.spawn(move || _ = sender.send(work()))?;
    py.detach(move || {
        let mut raised = None;
        loop {
            match receiver.recv_timeout(NAP) {
                Ok(outcome) => return raised.map_or(Ok(outcome), Err),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::new_err("testsift failed inside, which is a bug; please report it"));
                }
                Err(RecvTimeoutError::Timeout) => match Python::try_attach(|py| py.check_signals()) {
                    Some(Err(signal)) if raised.is_some() || stop() == Stopping::Leave => return Err(signal),
                    Some(Err(signal)) => raised = Some(signal),
                    _ => {}
                },
            }
        }
    })
}
