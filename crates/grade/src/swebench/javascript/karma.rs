//! The official parsers of tests that Karma runs in a browser.

use std::sync::LazyLock;

use regex::Regex;

use super::Suites;
use crate::swebench::Raises;
use crate::swebench::edited::{Edited, offset_in};
use crate::swebench::python::{after_space, indent, lines, lstrip, names, pattern, strip};
use crate::swebench::statuses::{FAILED, PASSED, Statuses, leading_status};

/// `parse_log_karma` reads the `mocha` reporter, from `Starting browser` to `SUMMARY:`.
///
/// ```text
///   cart
///     ✔ adds
///   stock
///     ✔ counts
/// ```
///
/// A suite is entered only when it is deeper than the last one, so the second test is `cart > counts`.
pub(in crate::swebench) fn tree<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    let (mut suites, mut depth, mut started) = (Vec::new(), 0, false);
    for (offset, line) in lines(text).take_while(|(_, line)| !line.starts_with("SUMMARY:")) {
        let starts = line.contains("Starting browser");
        started |= starts;
        if starts || !started {
            continue;
        }
        let result = leading_status(lstrip(line), &[("✔", PASSED), ("✖", FAILED)]);
        if let Some((status, title)) = result.and_then(|(status, rest)| Some((status, after_space(rest)?))) {
            map.set_joined(suites.iter().copied().chain([title]), " > ", status, offset)?;
        } else if let indent @ 2.. = indent(line) {
            if indent > depth {
                suites.push(lstrip(line));
            } else if indent < depth {
                suites.pop().ok_or(Raises)?;
            }
            depth = indent;
        }
    }
    Ok(())
}

/// `parse_log_next`, before version 1.27, reads the `spec` reporter after each `xvfb-run`: `suite - title`.
pub(in crate::swebench) fn next<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    static DIAGRAM: LazyLock<Regex> = LazyLock::new(|| pattern(r"AssertionError:\s+#(?s:.*?)\n\n"));
    let is_noise =
        |line: &str| ["ERROR", "LOG", "WARN", "Check", "in"].iter().any(|word| lstrip(line).starts_with(word));
    let mut edited = Edited::without_escapes(text);
    edited.remove(&DIAGRAM);
    let mut suites = Suites::default();
    for run in edited.text.split(" xvfb-run ").skip(1) {
        let listing = run.rsplit_once("Starting browser Chrome").map_or(run, |(_, listing)| listing);
        for line in listing.split('\n').take_while(|line| !line.starts_with("TOTAL")).filter(|line| !is_noise(line)) {
            let result = |(mark, status)| Some((line.split_once::<char>(mark)?.1, status));
            match [('✗', FAILED), ('✓', PASSED)].into_iter().find_map(result) {
                Some((title, status)) => {
                    map.set_joined(suites.and(lstrip(title)), " - ", status, edited.origin(line))?
                }
                None => suites.read(line),
            }
        }
    }
    Ok(())
}

/// `parse_log_chart_js` reads only failures: `Chrome 120.0.0 (Linux x86_64) cart adds FAILED`.
///
/// The name keeps the space before `FAILED`.
pub(in crate::swebench) fn chart_js<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static FAILURE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"Chrome\s[.\d]+[\s--[\r\n]]\(.+?\)[\s--[\r\n]](?<name>.*)FAILED$"));
    let edited = Edited::without_escapes(text);
    for name in names(&FAILURE, &edited.text) {
        map.set(map.arena.alloc_str(name), FAILED, edited.origin(name));
    }
}

/// `parse_log_bpmn_js` reads the same line from four browsers, one browser after another.
pub(in crate::swebench) fn bpmn_js<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static FAILURES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let (phantom, numbered) = (r"2KPhantomJS\s[.\d]+", r"[.\d]+");
        let browsers = [
            (phantom, numbered),
            (phantom, "x86_64"),
            (r"Chrome\sHeadless\s.*", "x86_64"),
            (r"HeadlessChrome\s[.\d]+", numbered),
        ];
        browsers.map(|(browser, system)| pattern(&format!(r"{browser}\s\(Linux\s{system}\)\s(?<name>.*)FAILED\n")))
    });
    for name in FAILURES.iter().flat_map(|failure| names(failure, text)) {
        map.set(name, FAILED, offset_in(text, name));
    }
}

/// `parse_log_openlayers` reads only failures: Karma's, Mocha's, and `case ./cases/map/main.js: mismatch`.
pub(in crate::swebench) fn openlayers<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static FAILURES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let karma = |browser, gap| pattern(&format!(r"{browser}\s[.\d]+\s\(Linux\s[^\s]+\)\s(?<name>.*){gap}FAILED\n"));
        let (mocha, rendering) = (r"^\s\s\d+\)(?<name>(?s:.*?))Error:", r"^case\s(?<name>.*):\smismatch");
        [karma(r"Chrome\sHeadless", r"\s"), karma("Chrome", ""), pattern(mocha), pattern(rendering)]
    });
    for name in FAILURES.iter().flat_map(|failure| names(failure, text)).map(strip) {
        map.set_words(name, FAILED, offset_in(text, name));
    }
}
