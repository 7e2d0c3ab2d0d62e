//! Mocha's `--reporter=json`: `stats`, then every test in `tests`, and again in `pending`, `failures` or `passes`.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::{Document, Format, Text, seconds};
use crate::Status;
use crate::lines::Line;
use crate::runners::mocha::{self, is_hook};
use crate::runners::{Count, Run, SEPARATOR, join};

pub(crate) static FORMAT: Format = Format {
    framework: mocha::RUNNER.framework,
    first_keys: &["\"stats\""],
    signatures: &["\"passes\""],
    has_keys: |keys| keys.contains(&"stats") && keys.contains(&"passes"),
    read,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    passes: Option<u32>,
    pending: Option<u32>,
    failures: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Case<'a> {
    title: Text<'a>,
    full_title: Text<'a>,
    file: Text<'a>,
    duration: Option<f64>,
    current_retry: Option<u32>,
    err: Option<Thrown<'a>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Thrown<'a> {
    stack: Text<'a>,
    message: Text<'a>,
}

fn read<'a>(document: &mut Document<'a, '_>, run: &mut Run<'a>) -> Option<()> {
    let mut tests: Vec<(&str, Case<'a>, Line<'a>)> = Vec::new();
    // For each id, how often it is among the passes and among the pending.
    let mut listed: HashMap<&str, (u32, u32)> = HashMap::default();
    let mut failures = Vec::new();
    let mut shown = Count { passed: Some(0), failed: Some(0), skipped: Some(0), ..Count::default() };
    let end = document.fields(|document, key| match key {
        "stats" => document.value().map(|Stats { passes, pending, failures }| {
            run.count = Count { passed: passes, skipped: pending, failed: failures, ..Count::default() }
        }),
        "tests" | "passes" | "pending" | "failures" => document.array(|document| {
            let case: Case<'a> = document.value()?;
            let id = case.id(document);
            match key {
                "tests" => tests.push((id, case, document.line)),
                "passes" => {
                    Count::add(&mut shown.passed, 1);
                    listed.entry(id).or_default().0 += 1;
                }
                "pending" => {
                    Count::add(&mut shown.skipped, 1);
                    listed.entry(id).or_default().1 += 1;
                }
                _ => {
                    Count::add(&mut shown.failed, 1);
                    failures.push((id, case, document.line));
                }
            }
            Some(())
        }),
        _ => document.skip(),
    });
    let mut failed = HashSet::default();
    for (id, case, line) in &tests {
        // A test that passed and then failed is in both lists, and has its error here.
        let status = match listed.get_mut(id) {
            _ if case.has_error() => Status::Failed,
            Some((passes @ 1.., pending)) if case.duration.is_some() || *pending == 0 => take(passes, Status::Passed),
            Some((_, pending @ 1..)) => take(pending, Status::Skipped),
            _ => continue,
        };
        failed.extend(case.has_error().then_some(*id));
        case.record(id, status, line, document, run);
    }
    for (id, case, line) in failures.iter().filter(|(id, ..)| !failed.contains(id)) {
        case.record(id, Status::Failed, line, document, run);
    }
    shown.total = Some([shown.passed, shown.failed, shown.skipped].into_iter().flatten().fold(0, u32::saturating_add));
    run.shown = Some(shown);
    end
}

fn take(left: &mut u32, status: Status) -> Status {
    *left -= 1;
    status
}

impl<'a> Case<'a> {
    /// `/srv/shop/test/cart.js > cart with a coupon > applies`. The report does not say where each suite's title ends.
    fn id(&self, document: &Document<'a, '_>) -> &'a str {
        let [file, full, title] = [self.file, self.full_title, self.title].map(|text| document.text(text));
        let (suites, title) = full.strip_suffix(title).map_or(("", full), |suites| (suites, title));
        join([file, suites.trim(), title.trim()], SEPARATOR, document.input.arena)
    }

    fn has_error(&self) -> bool {
        self.err.is_some_and(|thrown| thrown.stack.0.or(thrown.message.0).is_some())
    }

    fn record(&self, id: &'a str, status: Status, line: &Line<'a>, document: &mut Document<'a, '_>, run: &mut Run<'a>) {
        document.line = *line;
        let thrown = self.err.unwrap_or_default();
        let raised = document.raised([thrown.stack, thrown.message]);
        if status == Status::Failed && is_hook(document.text(self.title)) {
            let failure = run.did_not_load(id, line);
            run.failures[failure].raised = raised;
        } else {
            let row = run.record(id, status, line, seconds(self.duration));
            run.rows[row].test.retries = self.current_retry.unwrap_or(0);
            run.rows[row].raised = raised;
        }
    }
}
