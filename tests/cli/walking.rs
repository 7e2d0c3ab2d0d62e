//! Every count and link on the viewer's pages and in the report, against SQL on the public tables.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::json;

use crate::evaluation::{GOLD, pytest, two_runs};
use crate::sandbox::{Sandbox, json_lines};
use crate::viewing::{Viewer, between, sql};

/// [`two_runs`], with a copy of `new`, two gold runs that fail and flip, an attempt with no lists, and one with no log.
fn evaluation() -> Sandbox {
    let sandbox = two_runs();
    for number in 1..=5 {
        sandbox.attempt("new-again", &format!("shop-{number}"), "y", &pytest(if number == 1 { "a! b" } else { "a b" }));
    }
    sandbox.attempt("gold-1", "shop-3", GOLD, &pytest("b! a!"));
    sandbox.attempt("gold-2", "shop-3", GOLD, &pytest("a b!"));
    sandbox.attempt("old", "unlisted-1", "x", &pytest("a!"));
    sandbox.write("logs/old/model/shop-7/report.json", json!({"shop-7": {"resolved": false}}).to_string());
    sandbox.ok(&["ingest", "logs"]);
    sandbox
}

/// What a filter means, on `attempts a LEFT JOIN verdicts v`.
fn condition(key: &str, value: &str) -> String {
    match (key, value) {
        ("show", "resolved") => "resolved".into(),
        ("show", "unresolved") => "NOT resolved".into(),
        ("show", "no_verdict") => "resolved IS NULL".into(),
        ("show", "submitted") => "lists_from IS NOT NULL".into(),
        ("show", "ungraded") => "lists_from IS NULL".into(),
        ("show", "task_score") => "v.phase = 'candidate'".into(),
        ("show", "by_harness") => "decided_by = 'harness'".into(),
        ("show", "not_the_patch") => "diagnosis = 'not_the_patch'".into(),
        ("show", "differs") => "resolved <> swebench_resolved".into(),
        ("show", "official") => "swebench_resolved".into(),
        ("show", "published") => "published_resolved".into(),
        ("show", "published_differs") => "published_resolved <> swebench_resolved".into(),
        ("show", "empty") => "empty_patch".into(),
        ("show", "errors") => "outcome = 'not_run' AND empty_patch IS NOT TRUE".into(),
        ("outcome", "unknown") => "lists_from IS NOT NULL AND outcome IS NULL".into(),
        ("outcome" | "cause" | "blame" | "diagnosis", _) => format!("{key} = '{value}'"),
        ("phase", _) => format!("a.phase = '{value}'"),
        ("instance", _) => format!("a.instance_id = '{value}'"),
        ("category", _) => {
            format!("a.attempt_id IN (SELECT attempt_id FROM deciding_failures WHERE category = '{value}')")
        }
        ("cluster", _) => {
            format!("a.attempt_id IN (SELECT attempt_id FROM deciding_failures WHERE signature = '{value}')")
        }
        ("finding", _) => format!(
            "EXISTS (SELECT 1 FROM findings f WHERE kind = '{value}' AND f.instance_id = a.instance_id
                AND coalesce(f.attempt_id, a.attempt_id) = a.attempt_id)"
        ),
        ("shared_by", _) => format!("v.instance_id IN (SELECT instance_id FROM verdicts WHERE run = '{value}')"),
        _ => panic!("this test does not know the filter {key}={value}"),
    }
}

/// The query for the number that an address lists, if it is a list.
fn counting(path: &str, filters: &[(String, String)]) -> Option<String> {
    let values = |key: &'static str| filters.iter().filter(move |it| it.0 == key).map(|it| &it.1);
    let runs = Vec::from_iter(values("run").map(|run| format!("'{run}' IN (a.run, a.run || '/' || a.model)")));
    let mut conditions = vec![if runs.is_empty() { "true".to_owned() } else { format!("({})", runs.join(" OR ")) }];
    let others = filters.iter().filter(|(key, _)| !matches!(&**key, "run" | "sort" | "attempt"));
    conditions.extend(others.map(|(key, value)| condition(key, value)));
    conditions.extend(values("attempt").map(|id| format!("a.attempt_id = '{id}'")));
    let attempts = format!("attempts a LEFT JOIN verdicts v USING (attempt_id) WHERE {}", conditions.join(" AND "));
    let tasks = format!("instance_id IN (SELECT a.instance_id FROM {attempts})");
    Some(match path {
        "/attempts" | "#" => format!("SELECT count(*) FROM {attempts}"),
        "/tasks" => format!("SELECT count(DISTINCT a.instance_id) FROM {attempts}"),
        "/flaky" | "#flaky" => format!("SELECT count(DISTINCT instance_id || test_id) FROM flaky_tests WHERE {tasks}"),
        "/audit" => format!(
            "SELECT count(*) FROM findings WHERE kind = '{}' AND {tasks}
                AND coalesce(attempt_id, '') IN (SELECT a.attempt_id FROM {attempts} UNION SELECT '')",
            values("finding").next()?
        ),
        _ => return None,
    })
}

/// Each link's address, and the number in its text if it has one, as in `3`, `3 attempts` and `timeout: 3`.
fn links(page: &str) -> Vec<(String, Option<usize>)> {
    let link = |markup: &str| {
        let address = between(markup, "href=\"", "\"").next()?.replace("&#38;", "&");
        let text = Vec::from_iter(between(markup, ">", "<")).join(" ");
        let is_count = !text.contains("more") && !markup.contains("class=\"chip\"");
        Some((address, text.split_whitespace().find_map(|word| word.parse().ok()).filter(|_| is_count)))
    };
    between(page, "<a ", "</a>").filter_map(link).collect()
}

#[test]
fn every_link_leads_to_a_page_and_every_count_is_what_sql_says() {
    let sandbox = evaluation();
    let viewer = Viewer::of(&sandbox, &[]);
    let answer = |query: &str| viewer.page(&sql("/sql.csv", query)).lines().last().unwrap().parse::<usize>().unwrap();
    sandbox.ok(&["report", "--out", "report.html"]);
    // The report's count of instances leads to its grid, which has a row for each.
    let mut waiting = links(&sandbox.read("report.html").replace("Instances<dd><a href=\"#", "<a href=\"/tasks"));
    waiting.extend(["/", "/?run=old", "/compare?before=old&after=new"].map(|address| (address.to_owned(), None)));
    let mut followed = HashSet::new();
    let mut walked = BTreeSet::new();
    let mut answers = HashMap::new();
    let mut listed = HashSet::new();

    while let Some((link, count)) = waiting.pop() {
        let address =
            link.strip_prefix('#').filter(|rest| rest.contains('=')).map_or(link.clone(), |it| format!("#?{it}"));
        let address = address.split("#L").next().unwrap().trim_end_matches("#changes");
        if !followed.insert((address.to_owned(), count)) {
            continue;
        }
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let filters: Vec<_> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let is_list = matches!(path, "/attempts" | "/tasks" | "/flaky" | "/audit" | "#" | "#flaky");
        let count = count.filter(|_| is_list);
        if let Some(count) = count {
            let expected = answers.entry(counting(path, &filters).unwrap()).or_insert_with_key(|query| answer(query));
            assert_eq!(count, *expected, "{link}");
        }
        if path.starts_with('#') {
            continue;
        }
        // Filters combine without end, so one page is walked for each path and last key.
        let parts: Vec<_> = path.split('/').filter(|part| part.len() < 16).collect();
        let is_new = walked.insert((parts.join("/"), filters.last().map(|filter| filter.0.clone())));
        // A list is read for each set of filters, whatever their values.
        let names = filters.iter().map(|(key, value)| format!("{key} {}", if key == "show" { value } else { "" }));
        let names: BTreeSet<_> = names.filter(|name| !matches!(name.trim(), "run" | "instance")).collect();
        if is_new || count.is_some() && listed.insert((path.to_owned(), names)) {
            let page = viewer.page(address);
            let shown = if path == "/audit" { "<summary><b>" } else { "<h1>" };
            let shown = between(&page, shown, "<").next().and_then(|text| text.split(' ').next()?.parse().ok());
            assert!(count.is_none() || count == shown, "{link} says {count:?}, and lists {shown:?}");
            waiting.extend(links(&page).into_iter().filter(|_| is_new));
        }
    }
    assert!(answers.len() >= 100 && walked.len() >= 40, "{} counts on {walked:?}", answers.len());
}

#[test]
fn clusters_findings_and_denominators_are_those_of_the_commands() {
    let sandbox = evaluation();
    let viewer = Viewer::of(&sandbox, &[]);

    let failures = json_lines(&sandbox.ok(&["failures", "--format", "jsonl"]));
    let clusters = failures.iter().filter(|row| row["kind"] == "cluster").map(|row| row["attempts"].to_string());
    let page = viewer.page("/clusters");
    assert_eq!(Vec::from_iter(between(&page, "tabindex=\"-1\"><b>", "<")), Vec::from_iter(clusters));
    assert!(page.contains("new/model and new-again/model evaluate the same patches at 5 tasks"), "{page}");
    assert!(!viewer.page("/?run=new").contains("the same patches"));

    let page = viewer.page("/audit?finding=fails_under_gold");
    let rows = between(&page, "<td><a href=\"/attempt/", "</code>");
    let shown = rows.map(|row| format!("{},{}", row.split('#').next().unwrap(), row.split("<code>").last().unwrap()));
    let found = "SELECT attempt_id || '/log?line=' || CAST(line AS TEXT), name || ': ' || detail || '; ' || caveat FROM findings
        WHERE kind = 'fails_under_gold' ORDER BY name, path";
    assert_eq!(Vec::from_iter(shown), Vec::from_iter(sandbox.csv(found).iter().map(|row| row.replace('"', ""))));
    // Each has a caveat, which takes it down a step.
    assert!(page.contains("Medium harm"));
    assert!(viewer.page("/audit?q=T.PY::B+gold").contains("found nothing"));
    assert!(viewer.page("/audit?q=T.PY::B+failed").contains("<summary><b>2</b> <span>fails under gold"));
    assert!(!viewer.page("/audit?instance=shop-6").contains("fails under gold"));

    let totals = |address| between(&viewer.page(address), ">n = ", "<").map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(totals("/figure/outcome.svg"), sandbox.csv("SELECT submitted FROM scores ORDER BY run"));
    assert_eq!(totals("/figure/outcome.svg?shared_by=old&shared_by=new"), ["5", "5"]);
    assert_eq!(totals("/figure/outcome.svg?shared_by=old&shared_by=new&out_of=dataset"), ["7", "7"]);
}

#[test]
fn a_large_report_counts_every_attempt_and_says_what_it_leaves_out() {
    let sandbox = Sandbox::new();
    let tasks: Vec<_> = (0..2_600).map(|number| format!("acme__shop-{number}")).collect();
    for run in 0..5 {
        sandbox.write(&format!("logs/run-{run}/results/results.json"), json!({"resolved": tasks}).to_string());
    }
    sandbox.ok(&["ingest", "logs"]);

    sandbox.ok(&["report", "--out", "report.html"]);

    let page = sandbox.read("report.html");
    assert_eq!(page.matches("<th scope=\"row\">acme").count(), 2_500);
    for words in ["href=\"#\">13,000<", "10,000 of 13,000 attempts", "0 of 5 runs whole"] {
        assert!(page.contains(words), "{words} is not on the page");
    }
}
