//! What opening an attempt shows, within its share of the page.

use askama::Template;

use crate::report::grid::Numbered;
use crate::report::palette::fill;
use crate::report::text::{clip, grouped, words};
use crate::report::{Excerpt, FailingTest, ShownAttempt};

/// How many tests, excerpts and characters of a line to show, from the most to the least.
const SIZES: [(usize, usize, usize); 5] = [(20, 4, 240), (8, 2, 200), (3, 1, 160), (1, 1, 60), (0, 0, 30)];

/// An attempt's verdict and headline.
#[derive(Debug, Template)]
#[template(path = "report/verdict.html")]
pub(crate) struct Verdict<'a> {
    /// The attempt.
    pub(crate) attempt: &'a ShownAttempt,
    /// How many characters of a line to show.
    pub(crate) width: usize,
}

#[derive(Template)]
#[template(path = "report/attempt.html")]
struct Details<'a> {
    attempt: &'a ShownAttempt,
    tests: &'a [FailingTest],
    excerpts: &'a [Excerpt],
    width: usize,
}

impl Details<'_> {
    fn verdict(&self) -> Verdict<'_> {
        Verdict { attempt: self.attempt, width: self.width }
    }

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

/// The markup for all of `attempts`, in `budget` bytes if it can be. What one leaves of its share goes to those after it.
pub(crate) fn render(attempts: &[Numbered<'_>], budget: usize) -> String {
    let mut all = String::new();
    for (done, &(_, attempt)) in attempts.iter().enumerate() {
        let share = budget.saturating_sub(all.len()) / (attempts.len() - done);
        let mut markup = String::new();
        for (tests, excerpts, width) in SIZES {
            let tests = attempt.tests.get(..tests).unwrap_or(&attempt.tests);
            let excerpts = attempt.excerpts.get(..excerpts).unwrap_or(&attempt.excerpts);
            markup = Details { attempt, tests, excerpts, width }.to_string();
            if markup.len() <= share {
                break;
            }
        }
        all.push_str(&markup);
    }
    all
}
