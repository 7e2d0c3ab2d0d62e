//! The report for people: flipped verdicts, listed names, other names, and what went wrong.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::json;
use testsift_regress::{ComparedLog, Fault, Incident, Parser, ParserComparison, Ruling, Side};

use crate::output::{Format, count, fitted, fitted_end, heading, place, print_rows, printable, say, thousands, warn};

/// With the limits below, keeps the Markdown within what a comment on a pull request may hold.
const MAX_ITEMS: usize = 20;
const EXAMPLES_PER_ITEM: usize = 2;
const MARKDOWN_CELL: usize = 160;

/// A part of the report.
struct Section<'a> {
    title: &'static str,
    items: Vec<Item<'a>>,
}

/// A flipped verdict, or like changes.
struct Item<'a> {
    ruling: Option<Ruling>,
    what: String,
    extent: Option<String>,
    examples: Vec<Example<'a>>,
}

struct Example<'a> {
    attempt: &'a ComparedLog,
    name: Option<&'a str>,
    renamed_to: Option<&'a str>,
    line: Option<u32>,
    text: Option<&'a str>,
}

pub(super) fn verdict(resolved: bool) -> &'static str {
    if resolved { "resolved" } else { "unresolved" }
}

pub(super) fn print_text(report: &ParserComparison, old: &Parser, new: &Parser) -> Result<()> {
    say(format!("Old: {}\nNew: {}\n\n{}", old.label(), new.label(), totals(report)))?;
    for Section { title, items } in sections(report) {
        heading(format!("\n{title}"))?;
        for Item { ruling, what, extent, examples } in items.iter().take(MAX_ITEMS) {
            let ruling = ruling.map(|ruling| format!("[{ruling}] ")).unwrap_or_default();
            let extent = extent.as_ref().map(|extent| format!(" ({extent})")).unwrap_or_default();
            say(format!("  {ruling}{}{extent}", printable(what)))?;
            for Example { attempt, name, renamed_to, line, text } in examples {
                name.map_or(Ok(()), |name| say(format!("    {}", fitted(name, 4))))?;
                renamed_to.map_or(Ok(()), |name| say(format!("    -> {}", fitted(name, 7))))?;
                say(format!("      {}", printable(&place(&attempt.path, *line))))?;
                text.map_or(Ok(()), |text| say(format!("      | {}", fitted_end(text, 8))))?;
            }
        }
        rest(&items).map_or(Ok(()), |rest| say(format!("  {rest}")))?;
    }
    Ok(())
}

pub(super) fn print_markdown(report: &ParserComparison, old: &Parser, new: &Parser) -> Result<()> {
    say(format!("### What the parser change does\n\n{}\n", totals(report)))?;
    print_rows(Format::Markdown, &["old", "new"], [json!({"old": old.label(), "new": new.label()})])?;
    let short = |text: &str| match text.char_indices().nth(MARKDOWN_CELL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    for Section { title, items } in sections(report) {
        say(format!("\n#### {title}\n"))?;
        let rows = items.iter().take(MAX_ITEMS).filter_map(|item| {
            let Example { attempt, name, renamed_to, line, text } = item.examples.first()?;
            // A path on the machine that ran the check means nothing to a reviewer.
            let log = format!("{} in {}", attempt.instance_id.as_ref().unwrap_or(&attempt.path), attempt.run);
            let (ruling, what) = (item.ruling.map(|ruling| ruling.to_string()), short(&item.what));
            Some(json!({"ruling": ruling, "change": what, "extent": item.extent, "log": short(&log),
                        "name": name.map(short), "renamed to": renamed_to.map(short), "line": line, "text": text.map(short)}))
        });
        let rows: Vec<_> = rows.collect();
        let mut columns = vec!["ruling", "change", "extent", "log", "name", "renamed to", "line", "text"];
        columns.retain(|column| rows.iter().any(|row| !row[column].is_null()));
        print_rows(Format::Markdown, &columns, rows)?;
        rest(&items).map_or(Ok(()), |rest| say(format!("\n{rest}")))?;
    }
    Ok(())
}

/// For formats that hold only names. Each crash is given; of the rest, the first of each sort.
pub(super) fn warn_of_incidents(report: &ParserComparison) {
    crashes(report).for_each(warn);
    for like in like_incidents(report) {
        let (shown, rest) = like.split_at(if like[0].fault.is_crash() { like.len() } else { 1 });
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", thousands(rest.len())) };
        for Incident { attempt, side, fault, .. } in shown {
            warn(printable(&format!("on `{}`{more}, the {side} parser {fault}", attempt.path)));
        }
    }
}

fn rest(items: &[Item<'_>]) -> Option<String> {
    let rest = items.len().checked_sub(MAX_ITEMS).filter(|rest| *rest > 0)?;
    Some(format!("And {} more; `--format jsonl` gives all.", thousands(rest)))
}

/// A sentence for each parser that crashed, the new one first.
pub(super) fn crashes(report: &ParserComparison) -> impl Iterator<Item = String> {
    [Side::New, Side::Old].into_iter().filter_map(|side| {
        let logs =
            report.incidents.iter().filter(|incident| incident.side == side && incident.fault.is_crash()).count();
        let share = match logs {
            0 => return None,
            all if all == report.logs => format!("every log ({})", thousands(all)),
            some => format!("{} of {}", thousands(some), count(report.logs, "log")),
        };
        Some(format!("The {side} parser crashed on {share}."))
    })
}

fn totals(report: &ParserComparison) -> String {
    let mut text: String = crashes(report).map(|sentence| sentence + "\n").collect();
    if report.compared == 0 {
        return text + "No log could be compared.";
    }
    text += &if report.differences.is_empty() {
        format!("No name or verdict changed in {}.", count(report.compared, "log"))
    } else {
        let flips = report.differences.iter().filter(|difference| difference.flip.is_some()).count();
        let changes = || report.differences.iter().flat_map(|difference| &difference.changes);
        let listed = changes().filter(|change| change.test_group.is_some()).count();
        let ruled = |ruling| thousands(changes().filter(|change| change.kind.ruling == ruling).count());
        format!(
            "{} of {} changed: {}, {}, {}.\nOf the names: {} broken, {} fixed, {} undecided.",
            thousands(report.differences.len()),
            count(report.compared, "log"),
            count(flips, "flipped verdict"),
            count(listed, "listed name"),
            count(changes().count() - listed, "other name"),
            ruled(Ruling::Break),
            ruled(Ruling::Fix),
            ruled(Ruling::Undecided),
        )
    };
    if report.logs > report.compared {
        text += &format!("\n{} could not be compared.", count(report.logs - report.compared, "more log"));
    }
    text
}

fn sections(report: &ParserComparison) -> impl Iterator<Item = Section<'_>> {
    let flips = report.differences.iter().filter_map(|difference| {
        let (attempt, flip) = (&difference.attempt, difference.flip.as_ref()?);
        let instance = attempt.instance_id.as_deref().unwrap_or_default();
        let what = format!("{instance}: {} -> {}", verdict(!flip.resolved), verdict(flip.resolved));
        let (name, text) = (flip.name.as_deref(), flip.text.as_deref());
        let example = Example { attempt, name, renamed_to: None, line: flip.line, text };
        Some(Item { ruling: Some(flip.ruling), what, extent: None, examples: vec![example] })
    });
    let mut flips = spread(flips, |flip| flip.examples[0].attempt);
    flips.sort_by_key(|item| item.ruling);

    let incidents = like_incidents(report).into_iter().map(|like| {
        let examples = spread(&like, |incident| &incident.attempt).into_iter().take(EXAMPLES_PER_ITEM);
        let bare = |attempt| Example { attempt, name: None, renamed_to: None, line: None, text: None };
        let examples = examples.map(|&incident| bare(&incident.attempt)).collect();
        let what = format!("the {} parser {}", like[0].side, like[0].fault);
        Item { ruling: None, what, extent: Some(count(like.len(), "log")), examples }
    });

    let (mut listed, mut other) = (Vec::new(), Vec::new());
    for group in report.groups() {
        let logs = spread(group.per_log(), |&(attempt, _)| attempt);
        let examples = logs.iter().take(EXAMPLES_PER_ITEM).map(|&(attempt, change)| Example {
            attempt,
            name: Some(&change.name),
            renamed_to: change.renamed_to.as_deref(),
            line: change.line,
            text: change.text.as_deref(),
        });
        let extent = Some(format!("{} in {}", count(group.changes.len(), "name"), count(logs.len(), "log")));
        let item = Item {
            ruling: Some(group.kind.ruling),
            what: group.kind.to_string(),
            extent,
            examples: examples.collect(),
        };
        if group.listed { listed.push(item) } else { other.push(item) }
    }
    let sections = [
        ("Flipped verdicts", flips),
        ("Listed names", listed),
        ("Other names", other),
        ("Crashes, stray output and logs left out", incidents.collect()),
    ];
    sections.into_iter().filter(|(_, items)| !items.is_empty()).map(|(title, items)| Section { title, items })
}

/// The first item of each instance, then the second of each, and so on: reruns of one task would all show the same.
fn spread<'a, T>(items: impl IntoIterator<Item = T>, log: impl Fn(&T) -> &'a ComparedLog) -> Vec<T> {
    let mut seen = HashMap::<_, usize>::new();
    let turn = |item| (*seen.entry(&log(&item).instance_id).and_modify(|earlier| *earlier += 1).or_default(), item);
    let mut turns: Vec<_> = items.into_iter().map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().map(|(_, item)| item).collect()
}

/// Incidents of one parser and sort, and for exceptions of one class and place, together. No group is empty.
fn like_incidents(report: &ParserComparison) -> Vec<Vec<&Incident>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for incident in &report.incidents {
        let raised =
            if let Fault::Raised { exception, place, .. } = &incident.fault { Some((exception, place)) } else { None };
        groups
            .entry((incident.side as u8, std::mem::discriminant(&incident.fault), raised))
            .or_default()
            .push(incident);
    }
    groups.into_values().collect()
}
