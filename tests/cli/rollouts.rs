//! A row of rollouts is known by what it holds, and not by its line.

use std::io::Write;

use serde_json::{Value, json};

use crate::evaluation::{diff, pytest};
use crate::sandbox::{Sandbox, checkout};

const INGEST: [&str; 4] = ["ingest", "rl.jsonl", "--log-column", "out"];

fn row(instance: &str, tests: &str) -> Value {
    json!({"instance_id": instance, "out": pytest(tests), "reward": 1})
}

fn lines(rows: &[&Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn attempts(sandbox: &Sandbox) -> Vec<String> {
    sandbox.csv("SELECT instance_id, tests_read, attempt_id FROM attempts ORDER BY 1, 2, 3")
}

#[test]
fn rows_keep_their_ids_when_others_are_removed_and_the_file_is_sorted_compressed_or_moved() {
    let (sandbox, a, b, c) = (Sandbox::new(), row("cart", "a"), row("cart", "a b"), row("slug", "a"));
    sandbox.write("rl.jsonl", lines(&[&a, &a, &b, &c]));
    sandbox.ok(&INGEST);
    let before = attempts(&sandbox);
    assert_eq!(before.len(), 4);

    for text in [lines(&[&a, &b, &c]), lines(&[&c, &a, &b, &a]).replace('\n', "\n\n"), lines(&[&b])] {
        sandbox.write("rl.jsonl", text);
        sandbox.ok(&INGEST);
        assert_eq!(attempts(&sandbox), before);
    }
    assert_eq!(sandbox.csv("SELECT right(path, 2) FROM attempts WHERE tests_read = 2"), ["#1"]);

    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(lines(&[&c, &b, &a, &a]).as_bytes()).unwrap();
    sandbox.write("rl.jsonl.gz", packed.finish().unwrap());
    sandbox.ok(&["ingest", "rl.jsonl.gz", "rl.jsonl", "--log-column", "out"]);
    assert_eq!(attempts(&sandbox), before);
    sandbox.write("moved/rl.jsonl", lines(&[&a, &c, &a, &b]));
    sandbox.ok(&["ingest", "moved/rl.jsonl", "--log-column", "out"]);
    assert_eq!(attempts(&sandbox), before);
}

#[test]
fn an_equal_row_or_another_sample_is_one_more_attempt() {
    let (sandbox, a, b) = (Sandbox::new(), row("cart", "a"), row("cart", "a b"));
    for (rows, count) in [(&[&a][..], 1), (&[&a, &a], 2), (&[&b], 3), (&[&a, &b, &a, &a], 4)] {
        sandbox.write("rl.jsonl", lines(rows));
        sandbox.ok(&INGEST);
        assert_eq!(attempts(&sandbox).len(), count);
    }
}

#[test]
fn a_row_outlasts_the_loss_of_its_log_and_takes_a_new_reward_or_evaluation() {
    let sandbox = Sandbox::new();
    let ingest = |row: &Value| {
        sandbox.write("rl.jsonl", lines(&[row]));
        sandbox.ok(&INGEST);
        sandbox.csv("SELECT tests_read, reward FROM attempts")
    };
    let (mut row, log) = (row("cart", "a b"), pytest("a b"));
    ingest(&row);
    for remnant in [Value::Null, json!(""), json!(log[..200])] {
        row["out"] = remnant;
        assert_eq!(ingest(&row), ["2,1.0"]);
    }
    (row["out"], row["reward"]) = (json!(log), json!(0.5));
    assert_eq!(ingest(&row), ["2,0.5"]);
    row["model_patch"] = json!(diff("shop.py", "fix"));
    ingest(&row);
    row["out"] = json!(pytest("a b c"));
    assert_eq!(ingest(&row), ["3,0.5"]);
}

#[test]
fn naming_a_column_later_labels_the_stored_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("rl.jsonl", lines(&[&json!({"task": "cart", "step": 7, "Model": "m", "out": pytest("a")})]));
    sandbox.ok(&INGEST);
    sandbox.ok(&[&INGEST[..], &["--instance-column", "task", "--run-column", "step"]].concat());
    assert_eq!(sandbox.csv("SELECT run, model, instance_id FROM attempts"), ["7,m,cart"]);
}

#[cfg(unix)]
#[test]
fn rows_that_were_stored_by_their_line_keep_their_ids() {
    let (sandbox, fixture) = (Sandbox::new(), checkout("tests/fixtures/store-0.2.0"));
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all(".testsift", format!("{fixture}/store")).unwrap();
    tar::Archive::new(&archive.into_inner().unwrap()[..]).unpack(sandbox.path("")).unwrap();
    let before = attempts(&sandbox);
    let rows = std::fs::read_to_string(format!("{fixture}/rl.jsonl")).unwrap();
    let rows: Vec<_> = rows.lines().collect();
    assert_eq!((before.len(), rows.len()), (4, 4));

    // First where that release found the file, and then somewhere else.
    let place = "/tmp/testsift-0.2.0.jsonl";
    for (file, order) in [(place, &[1, 2, 3][..]), (place, &[3, 0, 2, 1]), ("testsift-0.2.0.jsonl", &[2, 1, 0, 3])] {
        sandbox.write(file, order.iter().map(|&at| format!("{}\n", rows[at])).collect::<String>());
        sandbox.ok(&["ingest", file, "--log-column", "out"]);
        std::fs::remove_file(sandbox.path(file)).unwrap();
        assert_eq!(attempts(&sandbox), before);
    }
    assert_eq!(sandbox.csv("SELECT published_resolved FROM attempts WHERE instance_id = 'slug'"), ["false"]);
}

#[test]
fn a_verdict_or_a_reward_may_be_a_number_or_text() {
    let sandbox = Sandbox::new();
    let cells = [json!([0, 1]), json!(["false", 1]), json!([1, null]), json!([null, "1.0"]), json!(["maybe", "0.5"])];
    let rows =
        cells.map(|cells| json!({"instance_id": "cart", "out": pytest("a"), "resolved": cells[0], "reward": cells[1]}));
    sandbox.write("rl.jsonl", lines(&rows.each_ref()));

    assert!(sandbox.run(&INGEST).stderr.contains("rl.jsonl#5`: its `resolved` is \"maybe\""));
    let published = sandbox.csv("SELECT published_resolved, reward FROM attempts ORDER BY path");
    assert_eq!(published, ["false,1.0", "false,1.0", "true,", "true,1.0", "false,0.5"]);
}

#[test]
fn a_runners_report_in_json_is_not_taken_for_rows() {
    let sandbox = Sandbox::new();
    let results = json!({"tool": {"name": "x"}, "summary": {"tests": 1, "passed": 1}, "tests": [{"name": "a", "status": "passed"}]});
    sandbox.write("ctrf.json", json!({"results": results}).to_string());
    sandbox.ok(&["ingest", "ctrf.json"]);
    assert_eq!(sandbox.csv("SELECT tests_read FROM attempts"), ["1"]);
}

#[test]
fn rows_are_not_taken_for_one_log() {
    let sandbox = Sandbox::new();
    sandbox.write("rl.jsonl", lines(&[&json!({"task": "cart", "info": {"out": pytest("a")}})]));
    sandbox.write("a.log", pytest("a"));

    assert!(sandbox.refused(&["ingest", "rl.jsonl"]).contains("add `--log-column info.out`"));
    assert!(!sandbox.path(".testsift").exists());
    assert_eq!(sandbox.run(&["ingest", "rl.jsonl", "a.log"]).code, Some(3));
    assert_eq!(attempts(&sandbox).len(), 1);
}

#[test]
fn an_untouched_file_is_read_again_under_other_columns_and_after_its_run_is_removed() {
    let sandbox = Sandbox::new();
    let mut scored = row("a-1", "a");
    scored["score"] = 0.5.into();
    sandbox.write("rl.jsonl", lines(&[&scored]));
    sandbox.ok(&INGEST);
    assert!(sandbox.ok(&INGEST).contains("1 unchanged"));

    let rescored = [&INGEST[..], &["--reward-column", "score"]].concat();
    sandbox.ok(&rescored);
    assert_eq!(sandbox.csv("SELECT reward FROM attempts"), ["0.5"]);

    sandbox.ok(&["remove", "rl"]);
    sandbox.ok(&rescored);
    assert_eq!(attempts(&sandbox).len(), 1);
}
