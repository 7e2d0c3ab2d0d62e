//! `grade` and `compare` on systems, and what their rates are out of.

use serde_json::{Value, json};

use crate::evaluation::{diff, pytest, task};
use crate::sandbox::{Sandbox, json_lines, pick};

/// Five tasks, and each run's attempts at them in order: `+` resolves it, `-` does not, and `.` is no attempt.
fn seeds(runs: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (run, verdicts) in runs {
        for (verdict, number) in verdicts.chars().zip(1..).filter(|(verdict, _)| *verdict != '.') {
            sandbox.attempt(run, &format!("shop-{number}"), run, &pytest(if verdict == '+' { "a" } else { "a!" }));
        }
    }
    sandbox.ingest_with(&(1..=5).map(|number| task(&format!("shop-{number}"), "a", "")).collect::<Vec<_>>());
    sandbox
}

const THREE_SEEDS: [(&str, &str); 3] = [("s1", "+++-."), ("s2", "++--."), ("s3", "+--..")];

/// These columns of the first row, to three places.
fn figures(sandbox: &Sandbox, command: &str, columns: &str) -> Value {
    let args: Vec<_> = command.split(' ').chain(["--format", "jsonl"]).collect();
    let row = json_lines(&sandbox.ok(&args)).remove(0);
    let rounded = |value: &Value| match value.as_f64() {
        Some(share) if value.is_f64() => json!((share * 1000.0).round() / 1000.0),
        _ => value.clone(),
    };
    columns.split(' ').map(|column| rounded(&row[column])).collect()
}

const PASSES: &str = "tasks k pass_at_1 pass_at_k pass_all_k short_tasks";

#[test]
fn a_system_has_pass_at_1_pass_at_k_and_pass_all_k() {
    let sandbox = seeds(&THREE_SEEDS);
    let passes = |flags| figures(&sandbox, &format!("grade --system mine=s* {flags}"), PASSES);

    // The tasks are resolved 3, 2, 1 and 0 times. The last has only two tries.
    assert_eq!(passes("--k 3"), json!([4, 3, 0.5, 0.75, 0.25, 1]));
    // Two of three tries hold a success with chances 1, 1, 2/3 and 0, and two with 1, 1/3, 0 and 0.
    assert_eq!(passes("--k 2"), json!([4, 2, 0.5, 0.667, 0.333, 0]));
    assert_eq!(passes("--out-of dataset"), json!([5, 3, 0.4, 0.6, 0.2, 0]));
    assert_eq!(passes("--k 4"), json!([4, 4, 0.5, null, null, 4]));
    assert!(sandbox.run(&["grade", "--system", "mine=s*", "--k", "4"]).stderr.contains("pass@4 needs 4 tries"));
    assert!(sandbox.refused(&["grade", "--system", "mine="]).contains("NAME=GLOB"));
}

#[test]
fn shards_of_one_run_are_one_try() {
    let sandbox = seeds(&[("shard1", "+-..."), ("shard2", "..++.")]);

    let passes = figures(&sandbox, "grade --system shard* --out-of dataset", PASSES);

    assert_eq!(passes, json!([5, 1, 0.6, 0.6, 0.6, 0]));
}

#[test]
fn a_rate_out_of_the_dataset_counts_no_task_outside_it() {
    let sandbox = seeds(&[("s1", "++-..+")]);
    sandbox.write("more.jsonl", task("shop-6", "a", "").to_string());
    sandbox.ok(&["ingest", "--dataset", "more.jsonl"]);
    let columns = "out_of resolved swebench_resolved denominator rate outside";

    assert_eq!(figures(&sandbox, "grade", columns), json!(["submitted", 3, 3, 4, 0.75, 0]));
    assert_eq!(figures(&sandbox, "grade --out-of dataset", columns), json!(["dataset", 2, 2, 5, 0.4, 1]));
    assert!(sandbox.run(&["grade"]).stderr.contains("Rates are out of the submitted tasks."));
    assert!(sandbox.run(&["grade", "--out-of", "dataset"]).stderr.contains("out of the whole dataset, tasks (5)."));
}

#[test]
fn every_submitted_task_counts_in_scores_comparisons_and_failures() {
    let sandbox = seeds(&[("all", "+++--")]);
    sandbox.write("more/some/model/shop-1/test_output.txt", pytest("a"));
    sandbox.write("more/some/model/shop-4/test_output.txt", pytest("a!"));
    let prediction = |(number, patch): (u32, String)| {
        format!(
            "{}\n",
            json!({"instance_id": format!("shop-{number}"), "model_name_or_path": "model", "model_patch": patch})
        )
    };
    let patches = [diff("shop.py", "y"), String::new(), diff("shop.py", "y"), diff("shop.py", "y")];
    sandbox.write("predictions.jsonl", (1..).zip(patches).map(prediction).collect::<String>());
    sandbox.ok(&["ingest", "more", "--predictions", "predictions.jsonl"]);
    let rate = |out_of| figures(&sandbox, &format!("grade --run some --out-of {out_of}"), "denominator rate");

    assert_eq!(["graded", "submitted", "dataset"].map(rate), [json!([2, 0.5]), json!([4, 0.25]), json!([5, 0.2])]);
    assert_eq!(
        sandbox.csv("SELECT graded, submitted, swebench_resolved, rate, empty, errors FROM scores WHERE run = 'some'"),
        ["2,4,1,0.25,1,1"]
    );
    let changes =
        |out_of| pick(&sandbox.ok(&["compare", "all", "some", "--out-of", out_of, "--format", "jsonl"]), "cause");
    assert_eq!(["submitted", "graded"].map(changes), [json!([["empty_patch"], ["no_log"]]), json!([])]);
    assert!(sandbox.ok(&["failures", "--run", "some"]).starts_with("3 unresolved attempts"));
    assert!(sandbox.ok(&["explain", "shop-2", "--run", "some"]).contains("the patch is empty"));
    assert_eq!(
        sandbox.csv("SELECT count(*) FROM transitions WHERE run = 'some' AND transition = 'FAIL_TO_PASS'"),
        ["1"]
    );
}

#[test]
fn two_systems_are_compared_task_by_task() {
    let sandbox = seeds(&[&THREE_SEEDS[..], &[("t1", "+++++"), ("t2", "-+++-")]].concat());
    let columns = "instances gained lost difference difference_low difference_high p_value_paired only_after";

    let summary = figures(&sandbox, "compare old t* --system old=s* --summary", columns);

    // scipy.stats.ttest_rel([1/2, 1, 1, 1], [1, 2/3, 1/3, 0]), whose interval goes on to 1.4.
    assert_eq!(summary, json!([4, 3, 1, 0.375, -0.649, 1.0, 0.328, 1]));
    let changes = sandbox.ok(&["compare", "s*", "t*", "--out-of", "dataset", "--format", "jsonl"]);
    assert_eq!(pick(&changes, "instance_id cause rate_after")[3], json!(["shop-5", "not_submitted", 0.5]));
    assert!(sandbox.ok(&["compare", "s*", "t*"]).contains("could be chance (paired permutation test, p = 0.375)"));
    assert!(sandbox.refused(&["compare", "s*", "s1"]).contains("`s1/model` is in both"));
}

#[test]
fn one_set_of_patches_that_counts_twice_gets_a_warning() {
    let sandbox = seeds(&THREE_SEEDS);
    (1..=4).for_each(|number| sandbox.attempt("s1-again", &format!("shop-{number}"), "s1", &pytest("a!")));
    sandbox.ok(&["ingest", "logs"]);
    let warns =
        |args: &[&str]| sandbox.run(args).stderr.contains("`s1` and `s1-again` evaluate the same patches at 4 tasks");

    assert!(warns(&["failures"]) && warns(&["grade", "--system", "s*"]) && warns(&["compare", "s1*", "s2"]));
    assert!(
        !warns(&["failures", "--by", "run"])
            && !warns(&["grade", "--system", "s?"])
            && !warns(&["compare", "s1", "s1-again"])
    );
}

#[test]
fn task_scores_count_candidates_and_tell_tasks_that_all_patches_fail_alike() {
    let sandbox = seeds(&[("s1", "+--"), ("s2", "--.")]);
    sandbox.attempt("s3", "shop-2", "s2", &pytest("a!"));
    sandbox.attempt("gold", "shop-2", "gold", &pytest("a"));
    sandbox.attempt("s1", "shop-4", "s1", &pytest("a! b"));
    sandbox.attempt("s2", "shop-4", "s2", &pytest("a! b!"));
    sandbox.ok(&["ingest", "logs"]);

    assert_eq!(
        sandbox.csv("SELECT * EXCLUDE (undecided, broken) FROM task_scores ORDER BY 1"),
        ["shop-1,2,1,0.5,2,false", "shop-2,3,0,0.0,2,true", "shop-3,1,0,0.0,1,false", "shop-4,2,0,0.0,2,false"]
    );
}

#[test]
fn a_paper_s_table_has_rounded_percentages() {
    let table =
        seeds(&THREE_SEEDS).ok(&["grade", "--system", "my_agent=s*", "--out-of", "dataset", "--format", "latex"]);

    assert!(
        table.contains(r"system & runs & tasks & pass@1 (95\%) & pass@3 (95\%) & pass\textasciicircum{}3"),
        "{table}"
    );
    assert!(table.contains(r"my\_agent & 3 & 5 & 40.0\% (") && table.contains(r"60.0\% (23.1–88.2)"), "{table}");
}

#[test]
fn k_defaults_to_the_tries_that_most_tasks_have() {
    let sandbox = seeds(&[("s1", "+++--"), ("s2", "++---"), ("s3", "+....")]);

    assert_eq!(figures(&sandbox, "grade --system s*", "k short_tasks"), json!([2, 0]));
}
