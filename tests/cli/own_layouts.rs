//! `--layout`, and rollouts in rows.

use serde_json::json;

use crate::evaluation::{id, pytest};
use crate::harnesses::{attempts, dataset, junit};
use crate::sandbox::Sandbox;

const LAYOUT: &str = "{instance}/{phase}_{n}.log";

fn curators_folders() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("night/cart/before_1.log", pytest("a! b"));
    sandbox.write("night/cart/after_1.log", pytest("a b"));
    sandbox.write(
        "night/cart/after_1.xml",
        junit(r#"<testcase classname="t" name="a"/><testcase classname="t" name="b"/>"#),
    );
    sandbox.write("night/slug/after_1.log", "the runner never started\n");
    sandbox.write("night/slug/install.log", "Successfully installed slug\n");
    sandbox
}

#[test]
fn a_layout_labels_logs_and_outlasts_an_ingest_without_it() {
    let sandbox = curators_folders();

    let ran = sandbox.run(&["ingest", "night", "--layout", LAYOUT]);

    assert!(ran.stderr.contains("Left out 1 file that --layout does not fit"), "{ran:?}");
    let expected = ["night,cart,baseline,pytest", "night,cart,gold,pytest", "night,slug,gold,"];
    assert_eq!(attempts(&sandbox, "run, instance_id, phase, framework"), expected);
    assert!(sandbox.ok(&["ingest", "night/cart"]).contains("0 new attempts, 2 unchanged"));
    assert_eq!(attempts(&sandbox, "run, instance_id, phase, framework"), expected);
}

#[test]
fn folders_in_no_layout_get_a_suggestion_and_a_layout_that_fits_nothing_is_refused() {
    let sandbox = curators_folders();
    sandbox.write("night/slug/after_2.log", pytest("c"));

    assert!(
        sandbox.refused(&["ingest", "night", "--layout", "{instance}/test.log"]).contains("night/cart/after_1.log")
    );
    assert!(sandbox.run(&["ingest", "night"]).stderr.contains(LAYOUT));
}

#[test]
fn a_report_is_read_where_the_console_names_no_test() {
    let sandbox = Sandbox::new();
    sandbox.write("ci/cart/console", "..                                  [100%]\n2 passed in 0.01s\n");
    sandbox.write(
        "ci/cart/junit.xml",
        junit("<testcase classname=\"t\" name=\"a\"/>\n<testcase classname=\"t\" name=\"b\"/>"),
    );

    sandbox.ok(&["ingest", "ci", "--layout", "{instance}/console"]);

    assert_eq!(attempts(&sandbox, "instance_id, path LIKE '%junit.xml'"), ["cart,true"]);
    assert_eq!(sandbox.csv("SELECT line FROM results ORDER BY 1"), ["3", "4"]);
}

#[test]
fn an_archive_is_opened_again_under_another_layout() {
    let sandbox = curators_folders();
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all(".", sandbox.path("night")).unwrap();
    sandbox.write("night.tar", archive.into_inner().unwrap());

    sandbox.ok(&["ingest", "night.tar", "--layout", "{model}/{phase}_{n}.log"]);
    sandbox.ok(&["ingest", "night.tar", "--layout", LAYOUT]);

    assert_eq!(attempts(&sandbox, "run, instance_id"), ["night,cart", "night,cart", "night,slug"]);
}

#[test]
fn each_row_of_rollouts_is_an_attempt_and_a_cut_line_costs_only_itself() {
    let sandbox = Sandbox::new();
    dataset(&sandbox, &["cart"]);
    let row = |log: Option<String>, reward| json!({"task": "cart", "step": 7, "info": {"out": log}, "reward": reward});
    let rows = [row(Some(pytest("a b")), 1), row(Some(pytest("a b")), 1), row(Some(pytest("a! b")), 1), row(None, 0)];
    let rows = rows.map(|row| format!("{row}\n")).concat();
    sandbox.write("rl.jsonl", &rows[..rows.len() - 9]);
    let flags = ["--log-column", "info.out", "--instance-column", "task", "--run-column", "step"];
    let ingest = [&["ingest", "rl.jsonl", "--dataset", "tasks.jsonl"][..], &flags].concat();

    let ran = sandbox.run(&ingest);
    assert!(ran.code == Some(3) && ran.stderr.contains("rl.jsonl#4"), "{ran:?}");
    sandbox.write("rl.jsonl", &rows);
    assert!(sandbox.ok(&ingest).contains("1 new attempt, 3 unchanged"));

    let expected = ["1,7,true,", "2,7,true,", "3,7,true,f2p_failed", "4,7,false,no_log"];
    assert_eq!(attempts(&sandbox, "right(path, 1), run, published_resolved, cause"), expected);
    assert!(sandbox.refused(&["ingest", "rl.jsonl", "--log-column", "log"]).contains("choose among task, step, info"));
}

#[test]
fn rollouts_in_parquet_may_bring_their_own_lists() {
    let sandbox = Sandbox::new();
    let row = json!({"instance_id": "cart", "log": pytest("a b!"), "f2p": [id("a")], "p2p": "[]"});
    let schema = arrow::json::reader::infer_json_schema_from_iterator([Ok(&row)].into_iter()).unwrap();
    let rows = row.to_string();
    let batch = arrow::json::ReaderBuilder::new(schema.into()).build(rows.as_bytes()).unwrap().next().unwrap().unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    sandbox.write("step-9.parquet", writer.into_inner().unwrap());

    sandbox.ok(&["ingest", "step-9.parquet", "--log-column", "log"]);

    assert_eq!(attempts(&sandbox, "run, instance_id, resolved"), ["step-9,cart,true"]);
}
