//! A dataset in one file whose rows name their splits.

use crate::evaluation::task;
use crate::sandbox::Sandbox;

#[test]
fn a_file_gives_its_test_split_or_its_only_one() {
    let sandbox = Sandbox::new();
    let ingest = |splits: &[&str]| {
        let rows = splits.iter().zip(1..).map(|(split, number)| {
            let mut row = task(&format!("shop-{number}"), "a", "");
            row["split"] = (*split).into();
            format!("{row}\n")
        });
        sandbox.write("tasks.jsonl", rows.collect::<String>());
        sandbox.run(&["ingest", "--dataset", "tasks.jsonl"]).stderr
    };
    let tasks = || sandbox.csv("SELECT instance_id FROM tasks ORDER BY 1");

    ingest(&["train", "train"]);
    assert_eq!(tasks(), ["shop-1", "shop-2"]);
    assert!(ingest(&["train", "Test", "dev"]).contains("--split chooses another: dev, train"));
    assert_eq!(tasks(), ["shop-2"]);
    assert!(ingest(&["train", "dev"]).contains("has no split `test`"));
}
