//! The file's limits. `tests/cli` checks its figures, and `tests/browser` has it in a browser.

use serde_json::json;
use testsift_analysis::browse::{Entry, Tag};
use testsift_analysis::explain::Excerpt;

use crate::report::{FailingTest, Opened, Report};

/// A report on so many failed attempts, in which every piece of text is `text`.
fn report(attempts: usize, text: &str) -> Report {
    let entry = |number: usize| -> Entry {
        let row = json!({
            "slot": number, "attempt_id": format!("{number}{text}"), "path": text, "run": text, "model": text,
            "instance_id": format!("{number}{text}"), "phase": text, "resolved": false, "disagreement": text,
            "outcome": text, "cause": text, "blame": text, "shows": "unresolved submitted differs",
        });
        serde_json::from_value(row).unwrap()
    };
    let test =
        FailingTest { test_group: text.into(), name: text.into(), status: text.into(), raised: Some(text.into()) };
    let opened = |number| Opened {
        entry: entry(number),
        headline: Some(text.into()),
        tests: vec![test.clone(); 4],
        excerpts: vec![Excerpt { file: None, first: 1, lines: vec![text.into(); 10], marks: Vec::new() }],
    };
    let tag = |filter| Tag { filter, value: text.into(), group: text.into(), attempts: vec![0] };
    Report {
        title: text.into(),
        marks: (0..attempts).map(entry).collect(),
        tags: ["run", "cluster", "q"].map(tag).into(),
        opened: (0..attempts).map(opened).collect(),
        rerun_evidence: text.into(),
        ..Report::default()
    }
}

#[test]
fn text_never_becomes_markup_or_control() {
    // It closes every element that text might be in, and then tries to add one.
    let text = "\u{1b}[2J\u{202e}\"'></title></pre></template></script><img src=x onerror=\"document.title='hacked'\">";

    let page = report(2, text).to_html();

    assert!(!page.contains("<img"));
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(!page.contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn an_empty_report_is_a_page_that_says_so() {
    assert!(Report::default().to_html().contains("The store has no attempts."));
}

#[test]
fn two_thousand_attempts_of_the_worst_text_all_open_within_ten_megabytes() {
    let page = report(2_000, &"<".repeat(300)).to_html();

    assert!(page.len() < 10_000_000, "{} bytes", page.len());
    assert_eq!(page.matches("<template").count(), 2_000);
    assert!(!page.contains("id=\"left-out\""));
}

#[test]
fn a_text_too_long_to_search_is_left_out_and_the_page_says_so() {
    let mut report = report(1, "shop");
    report.tags.insert(0, Tag { filter: "q", value: "x".repeat(10_000_000), group: String::new(), attempts: vec![0] });

    let page = report.to_html();

    assert!(page.len() < 100_000 && page.contains("It has 3 of 4 values and texts"), "{} bytes", page.len());
}
