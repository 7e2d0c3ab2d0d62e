//! The progress bar, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use testsift_store::Progress;

use crate::exit::Exit;

/// Runs `work` with a bar on the terminal. Ctrl-C asks it to commit and stop; once more ends the process.
pub(super) fn watched<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Arc::new(Progress::default());
    let (interrupted, impatient) = (Arc::clone(&progress), Arc::new(AtomicBool::new(false)));
    let again = Arc::clone(&impatient);
    // Without the handler Ctrl-C still loses nothing that was committed.
    let _ = ctrlc::set_handler(move || {
        // While logs are still being found there is nothing to commit.
        if again.swap(true, Ordering::Relaxed) || interrupted.total() == 0 {
            std::process::exit(Exit::Interrupted as i32);
        }
        interrupted.cancel();
    });

    let (finished, running) = channel::<()>();
    let outcome = std::thread::scope(|scope| {
        let progress = &*progress;
        scope.spawn(move || {
            let style = |template| ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
            let bar = ProgressBar::no_length().with_style(style("{spinner} Finding logs"));
            while running.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                if progress.total() > 0 {
                    bar.set_style(style("{wide_bar} {human_pos}/{human_len} attempts, {eta} left"));
                    bar.set_length(progress.total() as u64);
                }
                bar.set_position(progress.done() as u64);
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let _finished = finished;
        work(progress)
    });
    impatient.store(true, Ordering::Relaxed);
    outcome
}
