//! Grammars that users write.

use testsift_parse::{Grammar, Log, Reader, Status, Tally};

const SMALLEST: &str =
    "name = 'checks'\ndetect = ['check ']\n[[result]]\npattern = '^check (?<name>.+)'\nstatus = 'passed'\n";

fn fenced(page: &str, language: &str) -> Vec<String> {
    page.split("```").filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

#[test]
fn the_manuals_walk_works_at_every_step() {
    let page = std::fs::read_to_string(crate::in_repository("grammars/README.md")).unwrap();
    let (text, steps) = (&fenced(&page, "text")[0], fenced(&page, "toml"));
    let log = Log::decode(text.as_bytes()).unwrap();
    assert_eq!(Reader::new().read(&log).framework, None);
    assert_eq!(steps.len(), 4);
    for step in 1..=steps.len() {
        let reader = Reader::new().with_grammar(Grammar::from_toml(&steps[..step].concat()).unwrap());
        let reading = reader.read(&log);
        let read: Vec<_> = reading.tests.iter().map(|test| (test.id, test.status)).collect();
        assert_eq!(read, [("adds", Status::Passed), ("rounds", Status::Failed), ("ships", Status::Skipped)]);
        assert_eq!(reading.tally, if step >= 2 { Tally::Agrees } else { Tally::Absent });
        assert_eq!(reading.failures[0].raised.message, (step >= 3).then_some("Result was"));
    }
}

#[test]
fn every_shipped_grammar_passes_its_examples() {
    for source in testsift_grammars::RUNNERS {
        let grammar = Grammar::from_toml(source).unwrap_or_else(|error| panic!("{error}"));
        assert!(source.contains("[[example]]"), "{} has no example", grammar.name());
    }
}

#[test]
fn a_mistake_is_shown_at_its_line() {
    let example = |tests| format!("{SMALLEST}[[example]]\nlog = 'check door'\ntests = [\n{tests}]");
    for (source, line, words) in [
        (SMALLEST.replace("detect", "detects"), 2, "unknown field `detects`"),
        (SMALLEST.replace("['check ']", "['']"), 2, "no blank string"),
        (SMALLEST.replace("'checks'", "checks"), 1, "quoted"),
        (SMALLEST.replace(".+)", ".+"), 4, "unclosed group"),
        (SMALLEST.replace("^check", "(?=check)"), 4, "look-around"),
        (SMALLEST.replace("<name>", "<title>"), 4, "`title` means nothing"),
        (SMALLEST.replace("?<name>", ""), 4, "needs `(?<name>...)`"),
        (SMALLEST.replace("'passed'", "'green'"), 5, "no status `green`"),
        (SMALLEST.replace("status = 'passed'", ""), 4, "gives no status"),
        (example("'failed door'"), 9, "reads `passed door`"),
        (example("'passed door',\n'passed gate'"), 10, "does not find"),
        (example(""), 8, "also reads `passed door`"),
    ] {
        let error = Grammar::from_toml(&source).unwrap_err();
        assert_eq!(error.line(), line, "{error}");
        assert!(error.message().contains(words), "{error}");
        assert!(error.to_string().ends_with(source.lines().nth(line - 1).unwrap()), "{error}");
    }
}

#[test]
fn a_users_grammar_can_be_named_and_shares_a_log_with_built_in_runners() {
    let reader = Reader::new().with_grammar(Grammar::from_toml(SMALLEST).unwrap());
    let log = Log::decode(b"check door\ncheck door\n1..1\nok 1 gate\n").unwrap();
    let ids = |reader: &Reader| reader.read(&log).tests.iter().map(|test| test.id.to_owned()).collect::<Vec<_>>();
    assert_eq!(ids(&reader), ["door", "door (#2)", "gate"]);
    assert_eq!(ids(&reader.with_framework("checks").unwrap()), ["door", "door (#2)"]);
}

#[test]
fn a_grammar_that_finds_no_run_leaves_the_log_to_python() {
    let reader = Reader::new().with_grammar(Grammar::from_toml(SMALLEST).unwrap());
    let text = format!("we check it\ntest_a (shop.Cart) ... ok\n\n{}\nRan 1 test in 0.001s\n\nOK\n", "-".repeat(70));
    assert_eq!(reader.read(&Log::decode(text.as_bytes()).unwrap()).tests[0].id, "shop.Cart.test_a");
}

const TRAILING: &str = r#"
name = "tree"
detect = [" ... ["]
separator = "."
status = { OK = "passed", FAIL = "failed", SURPRISE = "xpassed" }
scope = [{ pattern = '^(?<name>[A-Z]\w+)$' }]
result = [{ pattern = '^  (?<name>\w+) \.\.\. \[(?<status>\w+)\]$' }]
failure = [{ pattern = '^\[FAIL\]$' }]
detail = [{ pattern = '^(?<exception>\w+Error): (?<message>.*)' }]
trailer = [{ pattern = '^(?<name>\w+\.\w+)$' }]
count = [{ pattern = '^(?<passed>\d+) passed, (?<failed>\d+) failed, (?<xpassed>\d+) surprising$' }]
"#;
const TRAILING_LOG: &str = "Cart\n  adds ... [FAIL]\n  rounds ... [FAIL]\n  ships ... [FAIL]\n  fits ... [SURPRISE]\n\
    [FAIL]\nKeyError: till\nCart.adds\nCart.ships\n[FAIL]\nOSError: busy\n  ghost ... [OK]\nCart.rounds\n\
    0 passed, 3 failed, 1 surprising\n";

fn exceptions(grammar: &str, log: &str) -> (Vec<String>, Tally) {
    let reader = Reader::new().with_grammar(Grammar::from_toml(grammar).unwrap());
    let log = Log::decode(log.as_bytes()).unwrap();
    let reading = reader.read(&log);
    let failures = reading.failures.iter();
    (failures.map(|it| format!("{} {}", it.test_id, it.raised.exception.unwrap_or("-"))).collect(), reading.tally)
}

#[test]
fn a_trailer_takes_the_details_above_it() {
    let (raised, tally) = exceptions(TRAILING, TRAILING_LOG);
    assert_eq!(raised, ["Cart.adds KeyError", "Cart.rounds OSError", "Cart.ships KeyError"]);
    assert_eq!(tally, Tally::Agrees);
}

#[test]
fn unexpected_passes_are_counted_apart() {
    let log = TRAILING_LOG.replace("0 passed, 3 failed, 1 surprising", "1 passed, 3 failed, 0 surprising");
    assert_eq!(exceptions(TRAILING, &log).1, Tally::Disagrees);
}

#[test]
fn a_detail_may_come_before_its_result() {
    let grammar = TRAILING.replace("(?<message>.*)' }", "(?<message>.*)', before = true }");
    let log = "KeyError: till\n  adds ... [FAIL]\nOSError: logged\n  fits ... [OK]\n  ships ... [FAIL]\n\
        TypeError: no\n  rounds ... [FAIL]\n";
    assert_eq!(exceptions(&grammar, log).0, ["adds KeyError", "ships -", "rounds TypeError"]);
}

#[test]
fn a_trace_names_the_table_that_took_a_line() {
    let reader = Reader::new().with_grammar(Grammar::from_toml(TRAILING).unwrap());
    let log = Log::decode(TRAILING_LOG.as_bytes()).unwrap();
    let trace = reader.trace(&log);
    for (line, words) in
        [(1, "[[scope]]"), (6, "[[failure]]"), (7, "[[detail]]"), (8, "[[trailer]]"), (12, "like a result")]
    {
        assert!(trace[line - 1].why.contains(words), "{:?}", trace[line - 1]);
    }
}
