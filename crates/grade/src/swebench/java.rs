//! The official parsers for projects in Java.

use std::collections::VecDeque;

use memchr::memmem::FinderRev;

use super::python::{after_spaces, before_space, first_word, is_space, lstrip, stripped_lines};
use super::statuses::{FAILED, PASSED, Statuses, leading_status};

/// `parse_log_maven` gives each traced command the result of the next build, whatever tests that ran.
///
/// ```text
/// + mvn test -Dtest=shop.CartTest#adds
/// [INFO] BUILD SUCCESS
/// ```
pub(super) fn maven<'t>(text: &'t str, map: &mut Statuses<'t>) {
    const OPTION: &str = "-Dtest=";
    let finder = FinderRev::new(OPTION);
    let (mut waiting, mut early_results) = (VecDeque::new(), Vec::new());
    for (offset, line) in stripped_lines(text) {
        let mut values = finder.rfind_iter(line.as_bytes()).map(|at| &line[at + OPTION.len()..]);
        let value = values.find(|value| value.starts_with(|c| !is_space(c)));
        waiting.extend(value.and_then(first_word).map(|(name, _)| name));
        let status = match line {
            _ if line.ends_with("BUILD SUCCESS") => PASSED,
            _ if line.ends_with("BUILD FAILURE") => FAILED,
            _ => continue,
        };
        match waiting.pop_front() {
            Some(name) => map.set(name, status, offset),
            None => early_results.push((status, offset)),
        }
    }
    for (name, (status, offset)) in waiting.into_iter().zip(early_results) {
        map.set(name, status, offset);
    }
}

/// `parse_log_ant` reads Lombok's `[junit] [PASS] javac-Val.java(lombok.transform.TestWithDelombok)`.
pub(super) fn ant<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let words = [("[PASS]", PASSED), ("[FAIL]", FAILED), ("[ERR]", FAILED)];
    map.set_each(stripped_lines(text), |line| {
        let (status, rest) = leading_status(after_spaces(line.strip_prefix("[junit]")?)?, &words)?;
        Some((after_spaces(rest)?, status))
    });
}

/// `parse_log_gradle_custom` reads `shop.CartTest > adds PASSED`, where the status may also come on a later line.
pub(super) fn gradle<'t>(text: &'t str, map: &mut Statuses<'t>) {
    let mut waiting = None;
    for (offset, line) in stripped_lines(text).filter(|(_, line)| !line.starts_with('>')) {
        let ending = [PASSED, FAILED].into_iter().find_map(|status| Some((line.strip_suffix(status)?, status)));
        match ending {
            Some((before, status))
                if let Some(name) = before_space(before).filter(|name| name.chars().nth(1).is_some()) =>
            {
                map.set(name, status, offset);
                waiting = None;
            }
            Some(("", status)) if let Some(name) = waiting.take() => map.set(name, status, offset),
            _ if is_class_and_method(line) => waiting = Some(line),
            _ => {}
        }
    }
}

fn is_class_and_method(line: &str) -> bool {
    let method = first_word(line).and_then(|(_, rest)| after_spaces(lstrip(rest).strip_prefix('>')?));
    method.is_some_and(|method| !method.contains(is_space))
}
