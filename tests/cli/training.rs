//! The labels of rollouts, scores over training steps, and the tasks that teach nothing.

use serde_json::{Value, json};

use crate::evaluation::{diff, pytest, task};
use crate::sandbox::{Sandbox, json_lines, pick};

const INGEST: [&str; 6] = ["ingest", "rl.jsonl", "--log-column", "out", "--dataset", "tasks.jsonl"];
const NO_IMAGE: &str = "+ : '>>>>> Start Test Output'\n+ pytest -rA\n/eval.sh: line 9: pytest: command not found\n+ : '>>>>> End Test Output'\n";

fn rollout(task: u8, step: u32, log: &str, reward: f64) -> Value {
    json!({"instance_id": format!("shop-{task}"), "step": step, "out": log, "reward": reward, "model_patch": diff("shop.py", "x")})
}

fn ingest(sandbox: &Sandbox, rows: &[Value]) {
    let lines = |rows: &[Value]| rows.iter().map(|row| format!("{row}\n")).collect::<String>();
    sandbox.write("rl.jsonl", lines(rows));
    sandbox
        .write("tasks.jsonl", lines(&Vec::from_iter((1..=7).map(|number| task(&format!("shop-{number}"), "a", "b")))));
    sandbox.ok(&INGEST);
}

#[test]
fn short_cells_are_labels_and_outlast_their_columns() {
    let sandbox = Sandbox::new();
    let mut row = rollout(1, 2, &pytest("a b"), 1.0);
    row["info"] = json!({"Group ID": " g7 ", "kl": 0.25, "turns": 10.0, "statuses": {"a": "passed"}});
    row["truncated"] = false.into();
    row["response"] = "word ".repeat(50).into();
    ingest(&sandbox, &[row]);

    ingest(&sandbox, &[rollout(1, 2, &pytest("a b"), 1.0)]);

    assert_eq!(
        sandbox.csv("SELECT name, value, number FROM labels ORDER BY 1"),
        ["info.Group ID,g7,", "info.kl,0.25,0.25", "info.turns,10,10.0", "step,2,2.0", "truncated,false,"]
    );
}

#[test]
fn a_step_that_is_written_over_the_last_one_is_added_though_its_rows_are_alike() {
    let sandbox = Sandbox::new();
    ingest(&sandbox, &[rollout(1, 1, &pytest("a! b"), 0.0), rollout(2, 1, "", 0.0)]);

    ingest(&sandbox, &[rollout(1, 2, &pytest("a! b"), 0.0), rollout(2, 2, "", 0.0)]);
    sandbox.ok(&INGEST);

    assert_eq!(sandbox.csv("SELECT value, count(*) FROM labels GROUP BY 1 ORDER BY 1"), ["1,2", "2,2"]);
}

#[test]
fn scores_and_failures_come_in_the_order_of_the_steps() {
    let sandbox = Sandbox::new();
    ingest(
        &sandbox,
        &[
            rollout(1, 100, &pytest("a b"), 1.0),
            rollout(1, 20, &pytest("a b!"), 0.5),
            rollout(2, 20, &pytest("a b"), 1.0),
            rollout(1, 3, &pytest("a! b!"), 0.0),
        ],
    );

    let scores = sandbox.ok(&["grade", "--by", "Step", "--format", "jsonl"]);
    let failures = sandbox.ok(&["failures", "--by", "step"]);

    assert_eq!(
        pick(&scores, "group rate reward diagnoses"),
        json!([["3", 0.0, 0.0, {"makes_worse": 1}], ["20", 0.5, 0.75, {"breaks_others": 1}], ["100", 1.0, 1.0, {}]])
    );
    assert!(failures.starts_with("3: 1 unresolved attempt") && failures.contains("\n20: 1"), "{failures}");
    assert!(sandbox.refused(&["grade", "--by", "stepp"]).contains("did you mean `step"));
}

#[test]
fn only_a_task_whose_rewards_differ_for_what_the_policy_did_is_worth_training_on() {
    let sandbox = Sandbox::new();
    let [pass, fail] = [pytest("a b"), pytest("a! b")];
    let pairs = [
        [(&*pass, 1.0), (&fail, 0.0)],
        [(&pass, 1.0), (&pass, 1.0)],
        [(&fail, 0.0), (&fail, 0.0)],
        [(NO_IMAGE, 0.0), (NO_IMAGE, 0.0)],
        [(&pass, 1.0), (NO_IMAGE, 0.0)],
        [(&fail, 1.0), (&fail, 0.0)],
        [(&pass, 0.0), (&pass, 0.0)],
    ];
    let mut rows = Vec::new();
    for (pair, task) in pairs.iter().zip(1..) {
        for (&(log, reward), step) in pair.iter().zip(1..) {
            rows.push(rollout(task, step, log, reward));
            rows.last_mut().unwrap()["model_patch"] = diff("shop.py", &format!("try {step}")).into();
        }
    }
    ingest(&sandbox, &rows);

    let groups = sandbox.ok(&["rewards", "--emit", "train.jsonl", "--format", "jsonl"]);

    assert_eq!(
        pick(&groups, "rewards reason contradicted"),
        json!([
            ["mixed", null, 0],
            ["all_1", null, 0],
            ["all_0", "hard", 0],
            ["all_0", "broken_environment", 0],
            ["mixed", "broken_environment", 0],
            ["mixed", "wrong_reward", 1],
            ["all_0", "wrong_reward", 2],
        ])
    );
    assert_eq!(pick(&sandbox.read("train.jsonl"), "instance_id FAIL_TO_PASS"), json!([["shop-1", ["t.py::a"]]]));
    assert_eq!(json_lines(&sandbox.ok(&["rewards", "--by", "step", "--format", "jsonl"])).len(), 14);
    let listed = sandbox.ok(&["rewards", "--contradicted"]);
    assert!(
        listed.contains("`t.py::a` is failed in the log on line") && listed.contains("every listed test passes"),
        "{listed}"
    );
}
