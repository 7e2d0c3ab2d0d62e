//! What opening an attempt shows, within its share of the page.

use askama::Template;
use testsift_analysis::browse::Entry;
use testsift_analysis::explain::{Excerpt, Mark};

use crate::report::palette::fill;
use crate::report::text::{clip, grouped, instance_of, run_of, words};

/// How many tests, excerpts and characters of a line to show, from the most to the least.
const SIZES: [(usize, usize, usize); 5] = [(20, 4, 240), (8, 2, 200), (3, 1, 160), (1, 1, 60), (0, 0, 30)];

/// An attempt that opens in the file.
#[derive(Debug)]
pub(crate) struct Opened {
    pub(crate) entry: Entry,
    /// What went wrong, in one line.
    pub(crate) headline: Option<String>,
    /// The listed tests that did not pass, or the first of them.
    pub(crate) tests: Vec<FailingTest>,
    /// The deciding lines of its log.
    pub(crate) excerpts: Vec<Excerpt>,
}

/// A listed test that did not pass.
#[derive(Debug, Clone)]
pub(crate) struct FailingTest {
    pub(crate) test_group: String,
    pub(crate) name: String,
    pub(crate) status: String,
    /// Its exception and message.
    pub(crate) raised: Option<String>,
}

/// An attempt's verdict and headline.
#[derive(Debug, Template)]
#[template(path = "report/verdict.html")]
pub(crate) struct Verdict<'a> {
    pub(crate) attempt: &'a Entry,
    pub(crate) headline: Option<&'a str>,
    /// How many characters of a line to show.
    pub(crate) width: usize,
}

#[derive(Template)]
#[template(path = "report/attempt.html")]
struct Details<'a> {
    verdict: Verdict<'a>,
    tests: &'a [FailingTest],
    excerpts: &'a [Excerpt],
}

impl Details<'_> {
    fn tests_left_out(&self) -> u64 {
        self.verdict.attempt.not_passed().saturating_sub(self.tests.len() as u64)
    }

    fn text(&self, text: impl AsRef<str>) -> String {
        clip(text, self.verdict.width)
    }
}

/// Each line with its number, and its mark if it has one.
pub(crate) fn numbered(excerpt: &Excerpt) -> impl Iterator<Item = (u32, &String, Option<&Mark>)> {
    let lines = (excerpt.first..).zip(&excerpt.lines);
    lines.map(|(number, text)| (number, text, excerpt.marks.iter().find(|mark| mark.line == number)))
}

/// The markup for all of `attempts`, in `budget` bytes if it can be. What one leaves of its share goes to those after it.
pub(crate) fn render(attempts: &[Opened], budget: usize) -> String {
    let mut all = String::new();
    for (done, attempt) in attempts.iter().enumerate() {
        let share = budget.saturating_sub(all.len()) / (attempts.len() - done);
        let mut markup = String::new();
        for (tests, excerpts, width) in SIZES {
            let verdict = Verdict { attempt: &attempt.entry, headline: attempt.headline.as_deref(), width };
            let tests = attempt.tests.get(..tests).unwrap_or(&attempt.tests);
            let excerpts = attempt.excerpts.get(..excerpts).unwrap_or(&attempt.excerpts);
            markup = Details { verdict, tests, excerpts }.to_string();
            if markup.len() <= share {
                break;
            }
        }
        all.push_str(&markup);
    }
    all
}
