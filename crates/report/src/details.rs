//! What opening an attempt shows, within its share of the page.

use askama::Template;

use crate::grid::Numbered;
use crate::text::{clip, grouped, words};
use crate::{Excerpt, FailingTest, ShownAttempt};

/// The bytes that all opened attempts share. The limits on the rest of the page keep the whole under 10 MB.
const BUDGET: usize = 7_000_000;

/// How many tests, excerpts and characters of a line to show, from the most to the least.
const SIZES: [(usize, usize, usize); 5] = [(20, 4, 240), (8, 2, 200), (3, 1, 160), (1, 1, 60), (0, 0, 30)];

#[derive(Template)]
#[template(path = "attempt.html")]
struct Details<'a> {
    number: usize,
    attempt: &'a ShownAttempt,
    tests: &'a [FailingTest],
    excerpts: &'a [Excerpt],
    width: usize,
}

impl Details<'_> {
    fn tests_left_out(&self) -> u64 {
        self.attempt.not_passed().saturating_sub(self.tests.len() as u64)
    }

    fn text(&self, text: impl AsRef<str>) -> String {
        clip(text, self.width)
    }
}

impl Excerpt {
    /// Each line with its number, and whether it is marked.
    fn numbered(&self) -> impl Iterator<Item = (u64, &str, bool)> {
        let marked = |number| self.marked.iter().any(|line| u64::from(*line) == number);
        (u64::from(self.first)..).zip(&self.lines).map(move |(number, text)| (number, text.as_str(), marked(number)))
    }
}

/// The markup for all of `attempts`. What one leaves of its share goes to those after it.
pub(crate) fn render(attempts: &[Numbered<'_>]) -> String {
    let mut all = String::new();
    for (done, &(number, attempt)) in attempts.iter().enumerate() {
        let share = BUDGET.saturating_sub(all.len()) / (attempts.len() - done);
        let mut markup = String::new();
        for (tests, excerpts, width) in SIZES {
            let tests = attempt.tests.get(..tests).unwrap_or(&attempt.tests);
            let excerpts = attempt.excerpts.get(..excerpts).unwrap_or(&attempt.excerpts);
            markup = Details { number, attempt, tests, excerpts, width }.to_string();
            if markup.len() <= share {
                break;
            }
        }
        all.push_str(&markup);
    }
    all
}
