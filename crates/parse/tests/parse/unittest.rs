//! unittest's rules that no log in the corpus pins, and a round trip through each style of output.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use testsift_parse::Tally;

use crate::{doubted, examples, read, seeded, statuses};

fn block(word: &str, description: &str, exception: &str) -> String {
    let [thick, thin] = ["=", "-"].map(|fill| fill.repeat(70));
    format!("{thick}\n{word}: {description}\n{thin}\n  File \"shop.py\", line 1, in test\n{exception}: 1\n\n")
}

fn closing(ran: usize, verdict: &str) -> String {
    format!("{}\nRan {ran} tests in 0.001s\n\n{verdict}\n", "-".repeat(70))
}

#[test]
fn the_grammar_page_holds() {
    examples::check("unittest");
}

#[test]
fn a_lost_line_shows_in_the_tally() {
    read("test_a (shop.Tests) ... ok\n\n".to_owned() + &closing(2, "OK"), |reading| {
        let counts = reading.counts.unwrap();
        assert_eq!((reading.tally, counts.read, counts.reported), (Tally::Disagrees, 1, 2));
    });
}

#[test]
fn a_half_written_outcome_gives_no_row() {
    assert_eq!(read("test_a (shop.Tests) ... ok\ntest_b (shop.Tests) ... ok", statuses), "passed shop.Tests.test_a\n");
}

#[test]
fn in_a_killed_run_the_nameless_outcome_of_a_fixture_is_no_tests() {
    let log = "test_a (shop.A) ... FAIL\nskipped 'no till'\ntest_b (shop.C) ... expected failure\nERROR\n\
               test_c (shop.D) ... ok\nERROR\ntest_d (shop.E) ... ";
    assert_eq!(read(log, statuses), "failed shop.A.test_a\nxfailed shop.C.test_b\npassed shop.D.test_c\n");
}

#[test]
fn a_report_cut_after_its_errors_keeps_the_failure_that_the_progress_showed() {
    let log = "test_a (shop.Tests) ... FAIL\nERROR\n\n".to_owned() + &block("ERROR", "test_a (shop.Tests)", "OSError");
    read(log, |reading| {
        assert_eq!((&*statuses(reading), reading.rows()[0].exception), ("failed shop.Tests.test_a\n", None));
    });
}

#[test]
fn a_run_killed_after_a_nested_one_did_not_complete() {
    let log = "test_a (shop.Tests) ... ok\ntest_b (shop.Tests) ... test_c (inner.Tests) ... ok\n\n";
    read(log.to_owned() + &closing(1, "OK"), |reading| {
        assert_eq!((&*statuses(reading), reading.completed), ("passed shop.Tests.test_a\n", false));
    });
}

#[test]
fn a_docstring_that_reads_as_an_outcome_does_not_hide_its_block() {
    let log = "test_a (shop.Tests)\nok ... FAIL\ntest_b (shop.Tests) ... \n".to_owned()
        + &block("FAIL", "test_a (shop.Tests)\nok", "AssertionError")
        + &block("FAIL", "test_b (shop.Tests) (n=1)", "AssertionError")
        + &closing(2, "FAILED (failures=2)");
    assert_eq!(read(log, |reading| (reading.tally, reading.failures.len())), (Tally::Agrees, 2));
}

/// What the runner prints, the status, and the name that the verdict counts it under.
type Outcome = (&'static str, &'static str, &'static str);

const OUTCOMES: [Outcome; 6] = [
    ("ok", "passed", ""),
    ("FAIL", "failed", "failures"),
    ("ERROR", "error", "errors"),
    ("skipped 'polls ... ok'", "skipped", "skipped"),
    ("expected failure", "xfailed", "expected failures"),
    ("unexpected success", "xpassed", "unexpected successes"),
];
const DOCSTRINGS: [&str; 6] = ["", "", "\nTotals add up.", "\nPolls ... ok", "\ntest_b (shop.Ghost) too.", "\nok"];
const NOISES: [&str; 11] = [
    "",
    "",
    "warming up\n",
    "no newline",
    "the till is ok\n",
    "syncing ... ok\n",
    "ok\n",
    "FAIL\n",
    "ERROR: card declined\n",
    "\nRan 9 tests in 0.001s\n\nOK\n",
    "test_c (inner.Tests) ... ok\n\n\
     ----------------------------------------------------------------------\nRan 1 test in 0.000s\n\nOK\n",
];

#[derive(Debug, Clone)]
struct Drawn {
    outcome: Outcome,
    docstring: &'static str,
    noise: &'static str,
    /// Whether it fails in a subtest, if it fails.
    in_subtest: bool,
}

fn drawn() -> impl Strategy<Value = Drawn> {
    (select(&OUTCOMES[..]), select(&DOCSTRINGS[..]), select(&NOISES[..]), any::<bool>())
        .prop_map(|(outcome, docstring, noise, in_subtest)| Drawn { outcome, docstring, noise, in_subtest })
}

/// The log of `-v`, as Python prints it from 3.11 if `modern`.
fn render(modern: bool, tests: &[Drawn]) -> String {
    let (mut log, mut report) = (String::new(), String::new());
    for (number, Drawn { outcome: (word, ..), docstring, noise, in_subtest }) in tests.iter().enumerate() {
        let method = if modern { format!(".test_{number}") } else { String::new() };
        let name = format!("test_{number} (shop.Tests{method})");
        let fails = matches!(*word, "FAIL" | "ERROR");
        let title = format!("{name}{}{docstring}", if fails && *in_subtest { " (text='a ... ok')" } else { "" });
        write!(log, "{name}{docstring} ... {noise}").unwrap();
        match (fails && *in_subtest, modern) {
            (true, true) => writeln!(log, "\n  {title} ... {word}").unwrap(),
            (true, false) => {}
            (false, _) => writeln!(log, "{word}").unwrap(),
        }
        report.extend(fails.then(|| block(word, &title, if *word == "FAIL" { "AssertionError" } else { "KeyError" })));
    }
    let count = |outcome: &Outcome| format!("{}={}", outcome.2, tests.iter().filter(|t| t.outcome == *outcome).count());
    let counts: Vec<_> = OUTCOMES[1..].iter().map(count).collect();
    log + "\n" + &report + &closing(tests.len(), &format!("FAILED ({})", counts.join(", ")))
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn rendered_outcomes_read_back(modern: bool, tests in prop::collection::vec(drawn(), 2..12)) {
        // A pass, then the next class skipping itself, prints the same.
        prop_assume!(modern || tests.last().is_some_and(|last| last.outcome.1 != "skipped" || !last.noise.contains("ok")));
        let log = render(modern, &tests);
        let row = |(number, test): (usize, &Drawn)| format!("{} shop.Tests.test_{number}\n", test.outcome.1);
        read(&log, |reading| {
            assert_eq!(statuses(reading), tests.iter().enumerate().map(row).collect::<String>(), "\n{log}");
            assert_eq!((reading.tally, reading.completed), (Tally::Agrees, true), "\n{log}");
        });
    }
}

#[test]
fn a_killed_run_is_in_doubt_only_if_a_test_may_have_printed_a_result() {
    let killed = |first, last| format!("test_a (shop.Cart) ... {first}\ntest_b (shop.Cart) ... {last}");
    assert!(doubted(killed("ok", "")).is_empty());
    assert_eq!(doubted(killed("FAIL\nok", "")), ["shop.Cart.test_a"]);
    assert_eq!(doubted(killed("ok", "ok\n")), ["shop.Cart.test_a", "shop.Cart.test_b"]);
}

#[test]
fn a_whole_run_among_dots_may_be_one_that_a_test_started() {
    let run = format!("test_a (shop.Inner) ... ok\n\n{}\nRan 1 test in 0.001s\n\nOK\n", "-".repeat(70));
    assert!(doubted(&run).is_empty());
    assert_eq!(doubted(format!(".F.{run}")), ["shop.Inner.test_a"]);
    assert_eq!(doubted(format!("{run}.E")), ["shop.Inner.test_a"]);
}

#[test]
fn an_older_nose2_gives_a_function_the_same_id() {
    let name = |function| format!("shop.transplant_class.<locals>.C ({function})");
    let progress = format!("{}\nTotals add up. ... ok\n{} ... FAIL\n\n", name("test_a"), name("test_b"));
    let log = progress + &block("FAIL", &name("test_b"), "AssertionError") + &closing(2, "FAILED (failures=1)");
    read(log, |reading| {
        assert_eq!(statuses(reading), "passed shop.test_a\nfailed shop.test_b\n");
        assert_eq!(reading.tally, Tally::Agrees);
    });
}
