//! Other harnesses' folders, as they lie.

use serde_json::json;

use crate::evaluation::{id, pytest};
use crate::sandbox::{Sandbox, checkout};

/// These columns of each attempt and its verdict, in order.
pub(crate) fn attempts(sandbox: &Sandbox, columns: &str) -> Vec<String> {
    let from =
        "attempts a LEFT JOIN (SELECT attempt_id, resolved, cause, lists_from FROM verdicts) v USING (attempt_id)";
    let mut rows = sandbox.csv(&format!("SELECT {columns} FROM {from}"));
    rows.sort();
    rows
}

/// Writes `tasks.jsonl`, in which each instance must fix `a` and keep `b`.
pub(crate) fn dataset(sandbox: &Sandbox, instances: &[&str]) {
    let row = |instance| json!({"instance_id": instance, "FAIL_TO_PASS": [id("a")], "PASS_TO_PASS": [id("b")]});
    sandbox.write("tasks.jsonl", instances.iter().map(|instance| format!("{}\n", row(instance))).collect::<String>());
}

pub(crate) fn junit(cases: &str) -> String {
    format!(
        "<testsuites>\n<testsuite tests=\"{}\">\n{cases}\n</testsuite>\n</testsuites>",
        cases.matches("<testcase").count()
    )
}

fn reasons(sandbox: &Sandbox) -> Vec<String> {
    let rows = sandbox.sql("SELECT disagreement FROM disagreements ORDER BY instance_id");
    rows.iter().map(|row| row["disagreement"].as_str().unwrap().to_owned()).collect()
}

fn trial(sandbox: &Sandbox, folder: &str, task: &str, reward: Option<f64>) {
    let config = json!({"trial_name": "t", "task": {"path": format!("tasks/{task}")}, "agent": {"name": "cli", "model_name": "acme/m"}});
    let spent = json!({"cost_usd": 0.25, "n_input_tokens": 900, "n_output_tokens": 30});
    let result = json!({"trial_name": "t", "task_name": task, "agent_result": spent, "verifier_result": reward.map(|reward| json!({"rewards": {"reward": reward}}))});
    sandbox.write(&format!("{folder}/config.json"), config.to_string());
    sandbox.write(&format!("{folder}/result.json"), result.to_string());
}

#[test]
fn each_trial_of_a_real_harbor_job_is_one_attempt() {
    let (sandbox, demo) = (Sandbox::new(), checkout("corpora/demo/harbor"));
    sandbox.ok(&["ingest", &demo, "--dataset", &format!("{demo}/tasks")]);

    let expected = [
        "agent,scripted,invoice,candidate,0.5,false,false,none",
        "agent,scripted,leap-years,candidate,1.0,true,true,none",
        "agent,scripted,slugify,candidate,0.0,false,false,none",
        "oracle,oracle,invoice,gold,1.0,true,true,none",
        "oracle,oracle,leap-years,gold,1.0,true,true,none",
        "oracle,oracle,slugify,gold,1.0,true,true,none",
    ];
    assert_eq!(
        attempts(&sandbox, "run, model, instance_id, phase, reward, published_resolved, resolved, lists_from"),
        expected
    );
    assert!(sandbox.ok(&["ingest", &demo]).contains("0 new attempts, 6 unchanged"));
}

#[test]
fn a_line_in_a_later_step_leads_to_that_steps_file() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &checkout("corpora/demo/harbor/jobs/agent")]);

    let [row] = &sandbox.sql(
        "SELECT f.path, v.line - f.first_line + 1 AS line, v.evidence FROM verdicts v JOIN log_files f USING (attempt_id) \
         WHERE v.line >= f.first_line AND v.line <= coalesce(f.last_line, v.line)",
    )[..] else {
        panic!("one file holds the line")
    };
    let (path, line) = (row["path"].as_str().unwrap(), row["line"].as_u64().unwrap());
    assert!(path.ends_with("steps/step-2/verifier/test-stdout.txt"), "{path}");
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(text.lines().nth(line as usize - 1).unwrap().trim(), row["evidence"].as_str().unwrap().trim());
    let shown = sandbox.ok(&["explain", "invoice", "--run", "agent"]);
    assert!(shown.contains(&format!("step-2/verifier/test-stdout.txt:{line}")), "{shown}");
}

#[test]
fn a_trial_is_the_same_attempt_from_any_folder_and_once_its_log_arrives() {
    let (sandbox, folder) = (Sandbox::new(), "jobs/night/swebench-verified__acme__shop-12__3hPYcVV");
    trial(&sandbox, folder, "swe-bench/swebench-verified__acme__shop-12", None);
    sandbox.write(&format!("{folder}/agent/command-0/stdout.txt"), pytest("z"));
    let columns = "run, model, instance_id, harness, cost_usd, input_tokens, published_resolved, cause";

    sandbox.ok(&["ingest", "jobs"]);
    assert_eq!(attempts(&sandbox, columns), ["night,acme/m,acme__shop-12,harbor,0.25,900,,no_log"]);

    sandbox.write(&format!("{folder}/verifier/test-stdout.txt"), pytest("a"));
    sandbox.write(&format!("{folder}/verifier/reward.txt"), "1\n");
    assert!(sandbox.ok(&["ingest", &format!("{folder}/verifier")]).contains("0 new attempts, 1 replaced"));
    for path in ["jobs", folder, &format!("{folder}/agent"), &format!("{folder}/verifier/test-stdout.txt")] {
        assert!(sandbox.ok(&["ingest", path]).contains("0 new attempts, 1 unchanged"), "{path}");
    }
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all(".", sandbox.path("jobs/night")).unwrap();
    sandbox.write("night.tar", archive.into_inner().unwrap());
    sandbox.ok(&["ingest", "night.tar"]);
    assert_eq!(attempts(&sandbox, columns), ["night,acme/m,acme__shop-12,harbor,0.25,900,true,"]);
}

#[test]
fn a_damaged_result_costs_only_what_no_other_file_tells() {
    let sandbox = Sandbox::new();
    for folder in ["job/slug__aaaaaaa", "job/slug__bbbbbbb"] {
        trial(&sandbox, folder, "slug", Some(1.0));
        sandbox.write(&format!("{folder}/verifier/test-stdout.txt"), pytest("a"));
    }
    sandbox.write("job/slug__bbbbbbb/result.json", "{\"task_name\": \"sl");

    let ran = sandbox.run(&["ingest", "job"]);

    assert!(ran.code == Some(0) && ran.stderr.contains("slug__bbbbbbb/result.json"), "{ran:?}");
    assert_eq!(
        attempts(&sandbox, "instance_id, model, reward, resolved"),
        ["slug,acme/m,,true", "slug,acme/m,1.0,true"]
    );
}

#[test]
fn deep_swe_is_graded_by_its_reports_and_never_by_its_graders_conclusion() {
    let sandbox = Sandbox::new();
    let conclusion = json!({"reportFormat": "CTRF", "results": {"tool": {"name": "x"}, "tests": [{"name": "[f2p] t.a", "status": "passed"}]}});
    for task in ["kept", "lost"] {
        sandbox
            .write(&format!("tasks/{task}/tests/config.json"), r#"{"f2p_node_ids": ["t.a"], "p2p_node_ids": ["t.b"]}"#);
        sandbox.write(&format!("run/{task}/logs/verifier/reward.json"), r#"{"reward": 1, "f2p_total": 1}"#);
        sandbox.write(&format!("run/{task}/logs/verifier/ctrf.json"), conclusion.to_string());
        sandbox.write(&format!("run/{task}/logs/verifier/run.log"), "");
    }
    sandbox.write("run/kept/logs/verifier/reports/new.xml", junit(r#"<testcase classname="t" name="a"/>"#));
    let base = r#"<testcase classname="t" name="b"/><testcase classname="t" name="unlisted"><failure/></testcase>"#;
    sandbox.write("run/kept/logs/verifier/reports/base.xml", junit(base));

    sandbox.ok(&["ingest", "run"]);
    assert_eq!(attempts(&sandbox, "instance_id, resolved"), ["kept,true", "lost,true"]);
    assert_eq!(sandbox.csv("SELECT DISTINCT decided_by FROM verdicts"), ["harness"]);

    sandbox.ok(&["ingest", "--dataset", "tasks"]);
    let verdicts = sandbox.csv("SELECT instance_id, resolved, decided_by FROM verdicts ORDER BY 1");
    assert_eq!(verdicts, ["kept,true,log", "lost,true,harness"]);
}

#[test]
fn a_report_of_a_wrapper_test_does_not_stand_in_for_a_log_that_was_cut() {
    let (sandbox, log) = (Sandbox::new(), pytest("a b c"));
    sandbox.write("job/slug__aaaaaaa/verifier/test-stdout.txt", &log[..log.find("t.py::c").unwrap()]);
    sandbox.write("job/slug__aaaaaaa/verifier/wrapper.xml", junit(r#"<testcase classname="grade" name="all"/>"#));

    sandbox.ok(&["ingest", "job"]);

    assert_eq!(attempts(&sandbox, "instance_id, framework, resolved, cause"), ["slug,pytest,,not_understood"]);
}

#[test]
fn terminal_benchs_session_and_pane_are_one_run() {
    let sandbox = Sandbox::new();
    sandbox.write("r/run_metadata.json", r#"{"agent_name": "terminus", "model_name": "acme/m"}"#);
    sandbox.write("r/run.log", pytest("z"));
    sandbox.write("r/fix.easy/fix.easy.1-of-2.r/results.json", r#"{"task_id": "fix.easy", "is_resolved": false}"#);
    sandbox.write("r/fix.easy/fix.easy.1-of-2.r/sessions/tests.log", pytest("a b"));
    sandbox.write("r/fix.easy/fix.easy.1-of-2.r/panes/post-test.txt", format!("$ run\n{}", pytest("a b")));
    sandbox.write("r/fix.easy/fix.easy.2-of-2.r/panes/pre-agent.txt", "$\n");

    sandbox.ok(&["ingest", "r"]);

    let expected = ["r,acme/m,fix.easy,,,", "r,acme/m,fix.easy,2,false,false"];
    assert_eq!(attempts(&sandbox, "run, model, instance_id, tests_read, published_resolved, resolved"), expected);
    assert_eq!(attempts(&sandbox, "cause"), ["failed_by_harness", "no_log"]);
}

#[test]
fn pros_streams_and_copies_are_one_attempt_and_its_misreading_is_named() {
    let (sandbox, instance) = (Sandbox::new(), "instance_acme__shop-5042d1");
    dataset(&sandbox, &[instance]);
    for prefix in ["m_", "workspace/"] {
        sandbox.write(&format!("run/{instance}/{prefix}stdout.log"), "Running selected tests\n");
        sandbox.write(&format!("run/{instance}/{prefix}stderr.log"), pytest("a b"));
        sandbox.write(
            &format!("run/{instance}/{prefix}output.json"),
            json!({"tests": [{"name": id("a"), "status": "PASSED"}]}).to_string(),
        );
    }
    sandbox.write("run/eval_results.json", json!({instance: false}).to_string());

    sandbox.ok(&["ingest", "run", "--dataset", "tasks.jsonl"]);

    assert_eq!(attempts(&sandbox, "run, model, published_resolved, resolved"), ["run,m,false,true"]);
    assert!(reasons(&sandbox)[0].starts_with("the harness misread a test: `t.py::b` is passed"));
}

#[test]
fn each_gold_run_in_lives_validation_is_an_attempt_with_the_lines_of_the_file() {
    let sandbox = Sandbox::new();
    let runs = [pytest("a b"), "cat: out.log: No such file\n".to_owned(), pytest("a b!")];
    let log: String =
        runs.iter().enumerate().map(|(n, run)| format!("eval No.{n} \n\n========  \n\n{run} \n\n")).collect();
    sandbox.write("val/acme__shop-1/pre_patch_log.txt", pytest("a! b"));
    sandbox.write("val/acme__shop-1/post_patch_log.txt", &log);

    sandbox.ok(&["ingest", "val"]);

    assert_eq!(attempts(&sandbox, "phase, completed"), ["baseline,true", "gold,false", "gold,true", "gold,true"]);
    assert_eq!(sandbox.csv("SELECT test_id FROM flaky_tests"), [id("b")]);
    let failed = sandbox.sql("SELECT line FROM results WHERE test_id = 't.py::b' AND status = 'failed'");
    assert!(log.lines().nth(failed[0]["line"].as_u64().unwrap() as usize - 1).unwrap().contains("FAILED"));
}

#[test]
fn lives_evaluation_counts_empty_patches_and_lets_a_kept_test_be_missing() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &["acme__shop-1", "acme__shop-2"]);
    sandbox.write("eval/acme__shop-1/post_patch_log.txt", pytest("a"));
    sandbox.write("eval/acme__shop-1/report.json", r#"{"instance_id": "acme__shop-1", "resolved": true}"#);
    sandbox.write("eval/results.json", r#"{"success_ids": ["acme__shop-1"], "empty_patch_ids": ["acme__shop-2"]}"#);

    sandbox.ok(&["ingest", "eval", "--dataset", "tasks.jsonl"]);

    assert_eq!(attempts(&sandbox, "published_resolved, cause"), ["false,empty_patch", "true,"]);
    assert!(reasons(&sandbox).is_empty());
}

#[test]
fn swe_smiths_shared_log_is_gold_for_each_bug_and_no_bug_is_resolved() {
    let (sandbox, repo) = (Sandbox::new(), "run_validation/acme__shop.ef36347f/acme__shop.ef36347f");
    sandbox.write(&format!("{repo}.ref/test_output.txt"), pytest("a b"));
    for (bug, tests, broken) in [("1", "a! b", vec![id("a")]), ("2", "a b", vec![])] {
        sandbox.write(&format!("{repo}.{bug}/test_output.txt"), pytest(tests));
        sandbox.write(
            &format!("{repo}.{bug}/report.json"),
            json!({"FAIL_TO_PASS": broken, "PASS_TO_PASS": [id("b")]}).to_string(),
        );
    }

    sandbox.ok(&["ingest", "run_validation"]);

    let expected = ["1,baseline,false", "1,gold,true", "2,baseline,", "2,gold,"];
    assert_eq!(attempts(&sandbox, "right(instance_id, 1), phase, resolved"), expected);
}

#[test]
fn multi_swe_bench_has_its_own_ids_and_lists() {
    let sandbox = Sandbox::new();
    let row = json!({"org": "acme", "repo": "shop", "number": 7, "f2p_tests": {}, "n2p_tests": {id("a"): {}}, "p2p_tests": {id("b"): {}}});
    sandbox.write("tasks.jsonl", row.to_string());
    for (log, tests) in [("run", "b"), ("test-patch-run", "a! b"), ("fix-patch-run", "a b")] {
        sandbox.write(&format!("work/acme/shop/instances/pr-7/{log}.log"), pytest(tests));
    }
    sandbox.write("work/acme/shop/evals/pr-7/fix-patch-run.log", pytest("a b c"));
    sandbox.write(
        "output/final_report.json",
        r#"{"submitted_ids": ["acme/shop:pr-7"], "resolved_ids": ["acme/shop:pr-7"]}"#,
    );

    sandbox.ok(&["ingest", "work", "--dataset", "tasks.jsonl"]);

    let expected =
        ["baseline,,false", "candidate,true,true", "gold,,true"].map(|rest| format!("work,acme__shop-7,{rest}"));
    assert_eq!(attempts(&sandbox, "run, instance_id, phase, published_resolved, resolved"), expected);
}

#[test]
fn polybench_rebench_and_commit0_are_labelled_by_their_own_files() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &["acme__shop-1", "acme__shop-2"]);
    sandbox.write("all/poly/run_logs_python/acme__shop-1_run.log", pytest("a b"));
    sandbox.write("all/poly/out/acme__shop-1_result.json", r#"{"resolved": true}"#);
    sandbox.write("all/poly/out/acme__shop-2_result.json", r#"{"resolved": false}"#);
    sandbox.write("all/re/logs/acme__shop-1_log.txt", pytest("a! b"));
    sandbox.write("all/re/eval_report.json", r#"{"items": [{"instance_id": "acme__shop-1", "passed_match": false}]}"#);
    sandbox.write("all/logs/pytest/tinydb/agent/9f2/test_output.txt", pytest("x y"));
    sandbox.write("all/logs/pytest/tinydb/agent/9f2/pytest_exit_code.txt", "0");

    sandbox.ok(&["ingest", "all", "--dataset", "tasks.jsonl"]);

    let expected = [
        "commit0,agent,tinydb,,true",
        "swe-polybench,poly,acme__shop-1,true,true",
        "swe-polybench,poly,acme__shop-2,false,false",
        "swe-rebench,re,acme__shop-1,false,false",
    ];
    assert_eq!(attempts(&sandbox, "harness, run, instance_id, published_resolved, resolved"), expected);
}

#[test]
fn swebenchs_run_names_its_dataset_and_its_other_lists_are_the_reason() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &["acme__shop-1"]);
    let lists = json!({"FAIL_TO_PASS": {"success": [id("a")], "failure": []}});
    sandbox.write("r/m/acme__shop-1/test_output.txt", pytest("a b!"));
    sandbox.write(
        "r/m/acme__shop-1/report.json",
        json!({"acme__shop-1": {"resolved": true, "tests_status": lists}}).to_string(),
    );
    sandbox.write("r/run.json", r#"{"dataset": "acme/tasks", "split": "dev", "task_repo": null}"#);

    assert!(sandbox.run(&["ingest", "r/m"]).stderr.contains("--dataset acme/tasks --split dev"));
    assert!(!sandbox.run(&["ingest", "r", "--dataset", "tasks.jsonl"]).stderr.contains("run.json"));
    assert!(reasons(&sandbox)[0].starts_with("the harness has other lists: they lack `t.py::b`"));
}
