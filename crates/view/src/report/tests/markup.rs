use crate::report::Report;
use serde_json::{Value, json};

use super::{evaluation, failed, report};

fn many(runs: usize, instances: usize, attempt: impl Fn(&str, &str, &str) -> Value) -> Report {
    let names: Vec<_> = (0..runs).map(|run| format!("run-{run}")).collect();
    let pairs = names.iter().flat_map(|run| (0..instances).map(move |instance| (run, format!("shop-{instance}"))));
    let attempts: Vec<_> = pairs.map(|(run, instance)| attempt(&format!("{run}-{instance}"), run, &instance)).collect();
    let runs: Vec<_> = names.iter().map(|run| json!({"run": run, "graded": instances})).collect();
    report(json!({"runs": runs, "attempts": attempts}))
}

#[test]
fn text_never_becomes_markup_or_control() {
    let page = evaluation().to_html();

    assert!(!page.contains("<img"));
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(!page.contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn scores_bars_and_strips_show_their_figures() {
    let page = evaluation().to_html();

    for figure in
        ["<b>50.0%</b>", "9.5–90.5%", "<title>resolved: 1</title>", "<title>no-op: 1</title>", "passed 2 of 3"]
    {
        assert!(page.contains(figure), "{figure} is not on the page");
    }
    assert!(!page.contains("id=\"left-out\""));
}

#[test]
fn only_unresolved_attempts_and_differing_verdicts_need_details() {
    let mut openable = evaluation().openable();
    openable.sort_unstable();

    assert_eq!(openable, [1, 2, 4]);
}

#[test]
fn an_empty_report_is_a_page_that_says_so() {
    assert!(Report::default().to_html().contains("The store has no attempts."));
}

#[test]
fn two_thousand_attempts_of_the_worst_text_all_open_within_ten_megabytes() {
    let long = "<".repeat(300);
    let worst = |id: &str, run: &str, instance: &str| {
        let mut attempt = failed(id, run, &format!("{instance}{long}"), &long);
        attempt["tests"] = json!(vec![json!({"name": long, "raised": long}); 4]);
        attempt["excerpts"] = json!(vec![json!({"first": 1, "lines": vec![&long; 5]}); 2]);
        attempt
    };

    let page = many(1, 2_000, worst).to_html();

    assert!(page.len() < 10_000_000, "{} bytes", page.len());
    assert_eq!(page.matches("<template").count(), 2_000);
    assert!(!page.contains("id=\"left-out\""));
}

#[test]
fn a_larger_evaluation_says_what_is_left_out() {
    let page = many(70, 200, |id, run, instance| failed(id, run, instance, "KeyError")).to_html();

    assert!(page.len() < 10_000_000, "{} bytes", page.len());
    for sentence in ["10,000 of 14,000 attempts", "50 of 70 runs whole", "2,000 of 14,000 unresolved", "10 more runs"] {
        assert!(page.contains(sentence), "{sentence} is not on the page");
    }
}
