//! `/attempt/ID/patch`: the patch beside gold's.

use crate::report::{clip, counted, verbatim};
use askama::Template;

use super::attempt::AttemptHeading;
use crate::reply::{Refusal, Reply};
use crate::request::Request;

const LINES: usize = 5_000;

#[derive(Template)]
#[template(path = "patch.html")]
struct Patches<'a> {
    heading: AttemptHeading<'a>,
    id: &'a str,
    own: Option<Diff<'a>>,
    gold: Option<Diff<'a>>,
}

/// A diff in colour.
#[derive(Template)]
#[template(path = "diff.html")]
pub(super) struct Diff<'a> {
    /// Each with its class.
    lines: Vec<(&'static str, &'a str)>,
    more: usize,
}

impl<'a> Diff<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let class = |line: &str| match line.as_bytes().first() {
            _ if ["diff ", "+++ ", "--- "].iter().any(|start| line.starts_with(start)) => "file",
            Some(b'+') => "added",
            Some(b'-') => "removed",
            Some(b'@') => "muted",
            _ => "",
        };
        let mut rest = text.lines();
        let lines = rest.by_ref().take(LINES).map(|line| (class(line), line)).collect();
        Self { lines, more: rest.count() }
    }
}

pub(crate) fn page(request: &Request) -> Result<Reply, Refusal> {
    let open = request.attempt()?;
    let task = open.entry.instance_id.as_deref().map(|instance| request.index().task_text(instance)).transpose()?;
    let gold = task.flatten().and_then(|task| task.gold_patch);
    let patches = Patches {
        heading: AttemptHeading::new(request, &open),
        id: &open.entry.attempt_id,
        own: open.patch.as_deref().map(Diff::of),
        gold: gold.as_deref().map(Diff::of),
    };
    Ok(Reply::page(patches.heading.title(), &patches))
}

pub(crate) fn file(request: &Request) -> Result<Reply, Refusal> {
    let open = request.attempt()?;
    let patch = open.patch.as_deref().ok_or_else(|| Refusal::not_found("Its patch is not known."))?;
    Ok(Reply::file(format!("{}.diff", open.entry.attempt_id), "text/plain; charset=utf-8", patch))
}
