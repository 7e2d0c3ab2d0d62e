//! The whole file, and the list of what it leaves out.

use std::collections::BTreeSet;

use askama::Template;
use testsift_analysis::browse::{Entry, FindingKind, Flake, SHOWS, Tag};

use crate::report::address::{Address, Links};
use crate::report::details::{self, Opened};
use crate::report::grid::{Grid, mark};
use crate::report::palette::{fill, stylesheet};
use crate::report::sections::{Findings, FlakyTests};
use crate::report::summary::Summary;
use crate::report::text::{clip, counted, grouped, instance_of, name, run_label, run_of, words};

/// How many flaky tests the file shows.
pub(crate) const MAX_FLAKY: usize = 50;
const MAX_DISAGREEMENTS: usize = 100;
/// The opened attempts get what the rest of the page leaves of this.
const MAX_BYTES: usize = 9_500_000;
const MAX_TAG_BYTES: usize = 4_000_000;

/// Everything that the file can show.
#[derive(Debug, Default)]
pub struct Report {
    pub(crate) title: String,
    pub(crate) summary: Summary,
    /// The attempts in the grid, those of graded runs first.
    pub(crate) marks: Vec<Entry>,
    /// What the script filters `marks` by, the most needed first.
    pub(crate) tags: Vec<Tag>,
    /// The attempts that have their tests and log lines in the file.
    pub(crate) opened: Vec<Opened>,
    /// The most harmful flaky tests, and how many more there are.
    pub(crate) flakes: Vec<Flake>,
    pub(crate) more_flakes: usize,
    /// A sentence on how many reruns the search for flaky tests had to go by.
    pub(crate) rerun_evidence: String,
    pub(crate) findings: Vec<FindingKind>,
}

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    report: &'a Report,
    links: Links<'a>,
    grid: Grid<'a>,
    /// The markup of each tag that there is room for.
    tags: Vec<String>,
    details: String,
}

/// A tag, for the script to read.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<option value="{{ query }}" data-marks="{{ attempts|join(" ") }}">{{ self::clip(text, usize::MAX) }}"#
)]
struct TagOption<'a> {
    query: Address,
    attempts: &'a [usize],
    /// The value in words, or the text to search.
    text: String,
}

impl Report {
    /// How many attempts it covers.
    pub fn attempt_count(&self) -> usize {
        self.summary.totals.attempts
    }

    /// The page. Up to some thousands of runs it stays under 10 MB, and says what it leaves out to do so.
    pub fn to_html(&self) -> String {
        let held = self.marks.iter().chain(self.opened.iter().map(|opened| &opened.entry));
        let mut room = MAX_TAG_BYTES;
        let fits = |markup: &String| room.checked_sub(markup.len()).map(|left| room = left).is_some();
        let mut page = Page {
            report: self,
            links: Links::in_file(held.map(|entry| &*entry.attempt_id).collect()),
            grid: Grid::new(&self.marks),
            tags: self.tags.iter().map(tag_markup).filter(fits).collect(),
            details: String::new(),
        };
        page.details = details::render(&self.opened, MAX_BYTES.saturating_sub(page.to_string().len()));
        page.to_string()
    }
}

fn tag_markup(Tag { filter, value, group, attempts }: &Tag) -> String {
    let text = match *filter {
        "q" => value.clone(),
        "run" => name(value),
        "show" => SHOWS.iter().find(|(show, ..)| show == value).map_or("", |(_, words, _)| words).to_owned(),
        "cause" | "diagnosis" => words(value),
        _ => String::new(),
    };
    let query = Address::new("", "").with(filter, if *filter == "q" { "" } else { value }).with("group", group);
    TagOption { query, attempts, text }.to_string()
}

impl Page<'_> {
    fn flaky(&self) -> FlakyTests<'_> {
        FlakyTests { flakes: &self.report.flakes, links: &self.links }
    }

    fn findings(&self) -> Findings<'_> {
        Findings { kinds: &self.report.findings, links: &self.links }
    }

    fn disagreements(&self) -> Vec<&Entry> {
        let opened = self.report.opened.iter().map(|opened| &opened.entry);
        opened.filter(|entry| entry.is("differs")).take(MAX_DISAGREEMENTS).collect()
    }

    /// The causes of the marks, in the order of their fills.
    fn causes(&self) -> BTreeSet<(usize, &str)> {
        let causes = self.report.marks.iter().filter_map(|entry| entry.cause.as_deref());
        causes.map(|cause| (fill("cause", cause), cause)).collect()
    }

    fn left_out(&self) -> Vec<String> {
        let Report { summary, marks, tags, opened, .. } = self.report;
        let unresolved = summary.breakdowns.iter().map(|run| run.total("cause")).sum();
        let opened = opened.iter().filter(|opened| opened.entry.cause.is_some()).count();
        let is_whole = |run: &&[Entry]| {
            let score = summary.scores.iter().find(|score| score.name == run[0].run);
            score.is_some_and(|score| score.attempts == run.len() as u64)
        };
        let whole = marks.chunk_by(|a, b| a.run == b.run).filter(is_whole).count();
        let parts = [
            (marks.len(), summary.totals.attempts, "attempts in the grid, those of graded runs first"),
            (whole, summary.scores.len(), "runs whole in the grid"),
            (opened, unresolved, "unresolved attempts with their tests and log lines"),
            (self.tags.len(), tags.len(), "values and texts that its filters and its search go by"),
        ];
        let cut = parts.into_iter().filter(|(shown, all, _)| shown < all);
        cut.map(|(shown, all, what)| format!("It has {} of {} {what}.", grouped(shown), grouped(all))).collect()
    }
}
