//! The order in which a session's tests ran.
//!
//! The summary sorts them by outcome, and keeps their order within each. So the second `F` of the progress is the
//! second `FAILED`, and the tests here ran as `test_b`, `test_a`, `test_c`:
//!
//! ```text
//! tests/test_cart.py F.F   [100%]
//! PASSED tests/test_cart.py::test_a
//! FAILED tests/test_cart.py::test_b - KeyError: 'price'
//! FAILED tests/test_cart.py::test_c - KeyError: 'price'
//! ```

use super::outcome::{Category, Outcome};
use super::progress::Progress;
use super::summary::Summary;

/// Finds the outcomes of the summary in the progress.
pub(super) struct Order<'p, 'a> {
    progress: &'p Progress<'a>,
    /// For each kind of outcome, where to look for the next. None if the letters and the summary disagree on how many.
    next: [Option<usize>; Category::ALL.len()],
}

impl<'p, 'a> Order<'p, 'a> {
    pub(super) fn new(progress: &'p Progress<'a>, summary: &Summary<'a>) -> Self {
        let adds_up = |word| progress.dots.reliable && progress.dots.totals[word] == summary.totals[word];
        let can_be_found = |word| progress.is_in_order && (!progress.outcomes.is_empty() || adds_up(word));
        Self { progress, next: Category::ALL.map(|word| can_be_found(word).then_some(0)) }
    }

    /// The position of the summary's next outcome.
    pub(super) fn of_listed(&mut self, listed: &Outcome<'a>) -> Option<u32> {
        let (word, Progress { outcomes, dots, .. }) = (listed.verdict.word, self.progress);
        let from = self.next[word as usize].take()?;
        let ahead = if outcomes.is_empty() {
            dots.letters[from..].iter().position(|&letter| Category::of_letter(letter) == Some(word))
        } else {
            outcomes[from..].iter().position(|shown| shown.verdict.word == word && shown.id == listed.id)
        };
        let index = from + ahead?;
        self.next[word as usize] = Some(index + 1);
        self.of_shown(index)
    }

    /// The position of the outcome at this place in the progress.
    pub(super) fn of_shown(&self, index: usize) -> Option<u32> {
        u32::try_from(index + 1).ok().filter(|_| self.progress.is_in_order)
    }
}
