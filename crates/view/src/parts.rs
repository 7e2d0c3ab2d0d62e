//! What several pages have. Each writes itself as markup.

use std::ops::Range;

use askama::Template;
use testsift_analysis::audit::Finding;
use testsift_analysis::browse::{Entry, SHOWS, is_filter};
use testsift_analysis::runs::RunName;

use crate::report::{Address, clip, grouped, instance_of, mark, run_of, words};
use crate::request::Request;

/// The share of a list that is on this page, and links to the rest.
#[derive(Template)]
#[template(path = "pager.html")]
pub(crate) struct Pager {
    at: Address,
    /// The key that holds the page's number, from 1.
    key: &'static str,
    noun: &'static str,
    page: usize,
    pages: usize,
    /// The rows of the list that are on this page.
    pub(crate) rows: Range<usize>,
    pub(crate) total: usize,
}

impl Pager {
    /// The page that the address asks for, or else the last one, of a list of `total` rows.
    pub(crate) fn new(total: usize, size: usize, at: &Address, key: &'static str, noun: &'static str) -> Self {
        let pages = total.div_ceil(size).max(1);
        let page = at.get(key).and_then(|page| page.parse().ok()).unwrap_or(1).clamp(1, pages);
        Self { at: at.clone(), key, noun, page, pages, rows: (page - 1) * size..total.min(page * size), total }
    }

    /// The same for a list that is at hand, which it cuts down to that page.
    pub(crate) fn cut<T>(items: &mut Vec<T>, size: usize, at: &Address, key: &'static str, noun: &'static str) -> Self {
        let pager = Self::new(items.len(), size, at, key, noun);
        items.truncate(pager.rows.end);
        items.drain(..pager.rows.start);
        pager
    }

    fn links(&self) -> Vec<(&'static str, Address)> {
        let targets = [("First", 1), ("Previous", self.page - 1), ("Next", self.page + 1), ("Last", self.pages)];
        let targets = targets.into_iter().filter(|(_, page)| *page != self.page && (1..=self.pages).contains(page));
        targets.map(|(label, page)| (label, self.at.with(self.key, page))).collect()
    }
}

/// A column's heading, which sorts by it.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<th{% if let Some(way) = way %} aria-sort="{{ way }}"{% endif %}><a href="{{ link }}">{{ title }}</a>"#
)]
pub(crate) struct Heading {
    title: &'static str,
    link: Address,
    way: Option<&'static str>,
}

impl Heading {
    /// For each title and value of `sort`. The first is the order of an address that names none.
    pub(crate) fn all(at: &Address, columns: &[(&'static str, &str)]) -> Vec<Self> {
        let sort = at.get("sort").or(columns.first().map(|column| column.1)).unwrap_or_default();
        let heading = |&(title, key): &(&'static str, &str)| {
            let way = if sort == key {
                Some("ascending")
            } else {
                (sort.strip_prefix('-') == Some(key)).then_some("descending")
            };
            let next = if sort == key { format!("-{key}") } else { key.to_owned() };
            Self { title, link: at.with("page", "").with("sort", next), way }
        };
        columns.iter().map(heading).collect()
    }
}

/// The form that chooses attempts, with a chip for each filter that it has no field for.
#[derive(Template)]
#[template(path = "filter.html")]
pub(crate) struct FilterForm<'a> {
    at: Address,
    placeholder: &'static str,
    runs: Vec<String>,
    /// Whether the page lists attempts, so that `show` applies.
    has_show: bool,
    /// Each key and value that has no field, and the address without it.
    others: Vec<(&'a str, &'a str, Address)>,
}

impl<'a> FilterForm<'a> {
    pub(crate) fn of_attempts(request: &'a Request) -> Self {
        Self::new(request, "Instance, run, test or exception", true)
    }

    /// With the search and the run alone.
    pub(crate) fn of(request: &'a Request, placeholder: &'static str) -> Self {
        Self::new(request, placeholder, false)
    }

    fn new(request: &'a Request, placeholder: &'static str, has_show: bool) -> Self {
        let at = request.at.with("page", "").with("attempts", "");
        let has_field = |key: &str, value: &str| {
            (matches!(key, "q" | "run") || key == "show" && has_show) && request.at.get(key) == Some(value)
        };
        let others =
            request.at.pairs().filter(|&(key, value)| !matches!(key, "page" | "attempts") && !has_field(key, value));
        let others = others.map(|(key, value)| (key, value, at.without(key, value))).collect();
        Self { placeholder, runs: run_names(request), has_show, others, at }
    }

    fn value(&self, key: &str) -> &str {
        self.at.get(key).unwrap_or_default()
    }

    fn chips(&self) -> impl Iterator<Item = (String, &Address)> {
        let filters = self.others.iter().filter(|(key, ..)| is_filter(key) || matches!(*key, "test" | "attempt"));
        let filters = filters.filter(|(key, ..)| *key != "instance" || self.at.path() != "/task");
        filters.map(|(key, value, without)| (format!("{key}: {}", clip(value, 120)), without))
    }
}

/// What a field for a run suggests.
pub(crate) fn run_names(request: &Request) -> Vec<String> {
    request.index().runs().iter().map(RunName::full).collect()
}

/// An attempt as a small square that opens it.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<a class="{{ classes }}" href="/attempt/{{ id }}" title="{{ label }}" aria-label="{{ label }}">{{ sign }}</a>"#
)]
pub(crate) struct Mark<'a> {
    id: &'a str,
    classes: String,
    sign: char,
    label: String,
}

impl<'a> Mark<'a> {
    pub(crate) fn of(entry: &'a Entry) -> Self {
        let (classes, sign) = mark(entry);
        let label = format!("{}, {}, {}", instance_of(entry), run_of(entry), verdict_of(entry));
        Self { id: &entry.attempt_id, classes, sign, label }
    }
}

/// `resolved`, `undecided`, `not graded`, or the cause in words.
pub(crate) fn verdict_of(entry: &Entry) -> String {
    words(entry.cause.as_deref().filter(|_| entry.resolved == Some(false)).unwrap_or(entry.in_words()))
}

pub(crate) fn task_link(instance_id: impl AsRef<str>) -> Address {
    Address::new("/task", "").with("instance", instance_id.as_ref())
}

/// The page of an attempt's log that has this line, scrolled to it.
pub(crate) fn line_link(attempt_id: impl AsRef<str>, line: impl std::fmt::Display) -> String {
    format!("/attempt/{}/log?line={line}#L{line}", attempt_id.as_ref())
}

/// The line that shows a finding, or else its attempt.
pub(crate) fn finding_link(finding: &Finding) -> String {
    let id = finding.attempt_id.as_deref().unwrap_or_default();
    finding.line.map_or_else(|| format!("/attempt/{id}"), |line| line_link(id, line))
}

/// The class and the sign of a test's status.
pub(crate) fn status_mark(status: &str) -> (&'static str, char) {
    match status {
        "passed" => ("pass", '✓'),
        "xfailed" | "xpassed" => ("pass", '~'),
        "failed" => ("fail", '×'),
        "error" => ("fail", 'E'),
        "skipped" => ("ungraded", 's'),
        _ => ("ungraded", '–'),
    }
}
