//! RSpec. Its documentation format marks no passing example: each is a leaf of an indented tree.

use bumpalo::Bump;
use foldhash::HashMap;

use super::words::{figure, indented, numbered};
use super::{BuiltIn, Closes, Count, Framework, Input, Outline, Placement, Run, Subject};
use crate::Status;
use crate::lines::Line;

/// The headings that can follow the tree.
const SECTIONS: [&str; 5] = ["Pending:", "Failures:", "Deprecation Warnings:", "Top ", "Finished in "];

pub(crate) const RUNNER: BuiltIn = BuiltIn {
    framework: Framework {
        flag: Some("--format=documentation"),
        seed: Some(("Randomized with seed ", "--seed ")),
        closes: Closes::WhenRunAlone,
        ..Framework::named("rspec")
    },
    placement: Placement::Unannounced,
    signs: &[" (files took "],
    read: |input| vec![read(input)],
    ..BuiltIn::DEFAULT
};

fn read<'a>(input: Input<'a, '_>) -> Run<'a> {
    let mut run = input.new_run();
    let closing = input
        .lines
        .array_windows()
        .enumerate()
        .find_map(|(index, [time, line])| is_time(time).then_some((index, line)));
    let Some((end, closing)) = closing else { return run };
    let total = figure(closing.text, &["example", "examples"]);
    let failed = figure(closing.text, &["failure", "failures"]);
    run.count = Count {
        passed: None,
        failed: Some(failed),
        skipped: Some(figure(closing.text, &["pending"])),
        total: Some(total),
        ..Count::default()
    };
    run.close(closing);

    let lines = &input.lines[..end];
    let (tree, sections) = lines.split_at(lines.iter().position(is_section).unwrap_or(end));
    let is_progress = tree.last().is_some_and(|line| line.text.chars().all(|c| ".F*".contains(c)));
    let by_number = if is_progress { HashMap::default() } else { read_tree(tree, total, &mut run, input.arena) };
    read_failures(sections, &by_number, &mut run);
    read_load_errors(tree, &mut run);
    run
}

/// Whether this is the line above the count: `Finished in 0.02 seconds (files took 0.13 seconds to load)`.
pub(super) fn is_time(line: &Line<'_>) -> bool {
    line.text.starts_with("Finished in ") && line.text.contains(" (files took ")
}

fn is_section(line: &Line<'_>) -> bool {
    let is_heading = SECTIONS.iter().any(|heading| line.text.starts_with(heading));
    is_heading && (!line.text.starts_with("Top ") || line.text.contains(" slowest "))
}

/// Records the examples, and returns the rows of those that failed by their numbers.
fn read_tree<'a>(lines: &[Line<'a>], total: u32, run: &mut Run<'a>, arena: &'a Bump) -> HashMap<u32, usize> {
    let nodes = nodes(lines);
    let is_example =
        |index: usize| nodes[index].0 > 0 && nodes.get(index + 1).is_none_or(|next| next.0 <= nodes[index].0);
    // Nothing marks where the report starts, so take the last whole groups that make up the count.
    let (mut start, mut examples) = (nodes.len(), 0);
    while start > 0 && (examples < total || nodes.get(start).is_some_and(|node| node.0 > 0)) {
        start -= 1;
        examples += u32::from(is_example(start));
    }
    let (mut outline, mut by_number) = (Outline::default(), HashMap::default());
    for (index, &(indent, text, line)) in nodes.iter().enumerate().skip(start) {
        if !is_example(index) {
            outline.enter(indent, text);
            continue;
        }
        outline.leave(indent);
        let noted = |note| text.strip_suffix(')').and_then(|text| text.rsplit_once(note));
        if let Some((title, number)) = noted(" (FAILED - ") {
            let row = run.record(outline.id(title, arena), Status::Failed, line, None);
            by_number.insert(number.parse().unwrap_or(0), row);
        } else {
            let (title, status) =
                noted(" (PENDING: ").map_or((text, Status::Passed), |(title, _)| (title, Status::Skipped));
            run.record(outline.id(title, arena), status, line, None);
        }
    }
    by_number
}

/// The lines that fit a tree, with their indents. An outermost group has a blank line above it.
fn nodes<'a, 'l>(lines: &'l [Line<'a>]) -> Vec<(usize, &'a str, &'l Line<'a>)> {
    let mut nodes: Vec<(usize, &str, &Line<'_>)> = Vec::new();
    let mut above = 0_u32;
    for line in lines {
        let (indent, text) = indented(line.text);
        let fits = match indent {
            0 => above == 0 || above.saturating_add(1) < line.number,
            _ => indent % 2 == 0 && nodes.last().is_some_and(|last| indent <= last.0 + 2),
        };
        nodes.extend(fits.then_some((indent, text, line)));
        above = line.number;
    }
    nodes
}

fn read_failures<'a>(sections: &[Line<'a>], by_number: &HashMap<u32, usize>, run: &mut Run<'a>) {
    let failures = sections.iter().skip_while(|line| line.text != "Failures:").skip(1);
    let (mut subject, mut seen) = (Subject::Nothing, 0_u32);
    for line in failures.take_while(|line| !is_section(line)) {
        let (indent, text) = indented(line.text);
        if let Some((number, name)) = numbered(text).filter(|&(number, _)| indent == 2 && number > seen) {
            let row = by_number.get(&number).copied();
            subject = Subject::Test(row.unwrap_or_else(|| run.record(name, Status::Failed, line, None)));
            seen = number;
        } else if !text.starts_with("Failure/Error:") {
            run.describe(subject, line);
        }
    }
}

fn read_load_errors<'a>(lines: &[Line<'a>], run: &mut Run<'a>) {
    let mut subject = Subject::Nothing;
    for line in lines {
        if let Some(file) = line.text.strip_prefix("An error occurred while loading ") {
            subject =
                Subject::Other(run.did_not_load(file.split(". ").next().unwrap_or(file).trim_end_matches('.'), line));
        } else if !line.text.starts_with("Failure/Error:") {
            run.describe(subject, line);
        }
    }
}
