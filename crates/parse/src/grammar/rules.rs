//! A grammar's patterns, compiled and checked. The `regex` crate matches in linear time.

use foldhash::HashMap;
use regex::Regex;

use super::error::Mistake;
use super::file::{GrammarFile, Repeated, ResultRule, Rule, Text};
use crate::Status;
use crate::id::SEPARATOR;

const STATUSES: [Status; 6] =
    [Status::Passed, Status::Failed, Status::Error, Status::Skipped, Status::Xfailed, Status::Xpassed];
const RESULT_GROUPS: &[&str] = &["name", "status", "indent", "seconds", "millis", "message", "key"];
const DETAIL_GROUPS: &[&str] = &["exception", "message", "location"];
const COUNT_GROUPS: &[&str] = &["passed", "failed", "errors", "skipped", "pending", "xfailed", "xpassed", "total"];

#[derive(Debug)]
pub(super) struct Rules {
    prefix: Option<Regex>,
    pub(super) start: Option<Regex>,
    pub(super) separator: String,
    pub(super) repeated: Repeated,
    pub(super) words: HashMap<String, Status>,
    pub(super) scope: Vec<Regex>,
    pub(super) begin: Vec<Regex>,
    /// Each with its status, unless it captures a word for one.
    pub(super) result: Vec<(Regex, Option<Status>)>,
    pub(super) failure: Vec<Regex>,
    pub(super) collection: Vec<Regex>,
    pub(super) trailer: Vec<Regex>,
    /// Each with whether it is about the next result.
    pub(super) detail: Vec<(Regex, bool)>,
    pub(super) count: Vec<Regex>,
}

impl Rules {
    pub(super) fn compile(file: &GrammarFile) -> Result<Self, Mistake> {
        let all = |rules: &[Rule], allowed, required| -> Result<Vec<Regex>, Mistake> {
            rules.iter().map(|rule| pattern(&rule.pattern, allowed, required)).collect()
        };
        let words = file.status.iter().map(|(word, meaning)| Ok((word.clone(), status(meaning)?)));
        let details = file.detail.iter().map(|rule| Ok((pattern(&rule.pattern, DETAIL_GROUPS, None)?, rule.before)));
        Ok(Self {
            prefix: file.prefix.as_ref().map(|text| pattern(text, &[], None)).transpose()?,
            start: file.start.as_ref().map(|text| pattern(text, &["version"], None)).transpose()?,
            separator: file.separator.as_deref().unwrap_or(SEPARATOR).to_owned(),
            repeated: file.repeated,
            words: words.collect::<Result<_, _>>()?,
            scope: all(&file.scope, &["name", "indent"], Some("name"))?,
            begin: all(&file.begin, &["name"], Some("name"))?,
            result: file.result.get_ref().iter().map(|rule| result(rule, file)).collect::<Result<_, _>>()?,
            failure: all(&file.failure, &["name"], None)?,
            collection: all(&file.collection, &["name"], Some("name"))?,
            trailer: all(&file.trailer, &["name"], Some("name"))?,
            detail: details.collect::<Result<_, _>>()?,
            count: all(&file.count, COUNT_GROUPS, None)?,
        })
    }

    /// The line as the patterns see it: without the prefix and trailing spaces.
    pub(super) fn bare<'a>(&self, line: &'a str) -> &'a str {
        let prefix = self.prefix.as_ref().and_then(|prefix| prefix.find(line)).filter(|found| found.start() == 0);
        line[prefix.map_or(0, |found| found.end())..].trim_end()
    }

    pub(super) fn opens(&self, line: &str) -> bool {
        self.start.as_ref().is_some_and(|start| start.is_match(self.bare(line)))
    }
}

fn result(rule: &ResultRule, file: &GrammarFile) -> Result<(Regex, Option<Status>), Mistake> {
    // Without a name, a result is that of the test that `[[begin]]` announced.
    let regex = pattern(&rule.pattern, RESULT_GROUPS, file.begin.is_empty().then_some("name"))?;
    let message = match (has_group(&regex, "status"), &rule.status) {
        (false, Some(fixed)) => return Ok((regex, Some(status(fixed)?))),
        (true, None) if !file.status.is_empty() => return Ok((regex, None)),
        (true, None) => "this captures `status`, so add a `[status]` table that says what each word means",
        (true, Some(_)) => "this has both a `status` group and a `status` key; remove one",
        (false, None) => "this gives no status; capture `(?<status>...)`, or add a key such as `status = \"passed\"`",
    };
    Err(Mistake::new(rule.pattern.span(), message))
}

fn status(text: &Text) -> Result<Status, Mistake> {
    STATUSES.into_iter().find(|status| status.as_str() == text.get_ref()).ok_or_else(|| {
        let known = STATUSES.map(Status::as_str).join(", ");
        Mistake::new(text.span(), format!("there is no status `{}`; choose one of {known}", text.get_ref()))
    })
}

fn pattern(text: &Text, allowed: &[&str], required: Option<&str>) -> Result<Regex, Mistake> {
    let mistake = |message| Mistake::new(text.span(), message);
    let regex = Regex::new(text.get_ref()).map_err(|error| {
        // The last line is the reason; those before it draw the pattern again.
        let drawn = error.to_string();
        let reason = drawn.lines().last().unwrap_or_default().trim_start_matches("error: ");
        mistake(format!("this pattern does not compile: {reason}"))
    })?;
    if let Some(group) = regex.capture_names().flatten().find(|group| !allowed.contains(group)) {
        let known = if allowed.is_empty() { "no named group".into() } else { allowed.join(", ") };
        return Err(mistake(format!("a group called `{group}` means nothing here; this pattern takes {known}")));
    }
    match required {
        Some(group) if !has_group(&regex, group) => Err(mistake(format!("this pattern needs `(?<{group}>...)`"))),
        _ => Ok(regex),
    }
}

pub(super) fn has_group(regex: &Regex, name: &str) -> bool {
    regex.capture_names().flatten().any(|group| group == name)
}
