//! Lets one ingest overtake another at each of its writes, and checks that the store is as one ingest makes it.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use object_store::memory::InMemory;
use serde_json::json;

use super::{Evaluation, Failing, Fault, run, store_over};
use crate::Ingest;

const GOLD: &str = "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-wrong\n+right\n";

impl Evaluation {
    /// The run `agent`, and a dataset that gives its three tasks a gold patch.
    fn of_an_agent() -> Self {
        let evaluation = Self::new();
        evaluation.write_run("agent", "ok");
        let task = |n| {
            let (id, names) = (format!("acme__shop-{n}"), ["test_a (shop.Tests)"]);
            json!({"instance_id": id, "patch": GOLD, "FAIL_TO_PASS": names, "PASS_TO_PASS": []}).to_string()
        };
        std::fs::write(evaluation.0.path().join("gold.jsonl"), [1, 2, 3].map(task).join("\n")).unwrap();
        evaluation
    }

    fn folder(&self, task: u8) -> std::path::PathBuf {
        self.0.path().join(format!("agent/model/acme__shop-{task}"))
    }

    fn write(&self, task: u8, name: &str, text: &str) {
        std::fs::create_dir_all(self.folder(task)).unwrap();
        std::fs::write(self.folder(task).join(name), text).unwrap();
    }

    fn share(&self, tasks: &[u8]) -> Arc<Ingest> {
        Arc::new(Ingest { paths: tasks.iter().map(|&task| self.folder(task)).collect(), ..Ingest::default() })
    }

    fn with_dataset_alone(&self) -> Arc<InMemory> {
        let memory = Arc::new(InMemory::new());
        self.ingest(&store_over(memory.clone()), &[], "gold.jsonl").unwrap();
        memory
    }

    /// A column of `attempts`, after an ingest of these tasks with no rival.
    fn alone(&self, tasks: &[u8], column: &str) -> Vec<String> {
        let memory = self.with_dataset_alone();
        run(&self.share(tasks), &store_over(memory.clone())).unwrap();
        values(memory, column)
    }

    fn every_race_gives(&self, [one, other]: [&[u8]; 2], column: &str, expected: &[&str]) {
        assert_eq!(self.alone(&[one, other].concat(), column), expected);
        let start = self.with_dataset_alone();
        for (slow, fast) in [(one, other), (other, one)] {
            for write in 1.. {
                let (inner, left) = (Arc::new(start.fork()), Arc::new(AtomicUsize::new(write)));
                let fault = Fault::Overtaken(self.share(fast));
                let overtaken = Failing { inner: inner.clone(), left: left.clone(), fault };
                run(&self.share(slow), &store_over(Arc::new(overtaken))).unwrap();
                if left.load(SeqCst) > 0 {
                    assert!(write > 2, "a commit alone takes two writes");
                    break;
                }
                assert_eq!(values(inner, column), expected, "{fast:?} overtook {slow:?} at write {write}");
            }
        }
    }
}

/// A column of `attempts` in the order of the instances, with nothing for a null.
fn values(memory: Arc<InMemory>, column: &str) -> Vec<String> {
    let store = store_over(memory);
    let (manifest, mut rows) = (store.manifest().unwrap(), Vec::new());
    assert!(manifest.phases.in_doubt.is_empty(), "a run is left in doubt");
    for layer in manifest.layers() {
        let scanned = layer.scan(&store.objects, &["instance_id", column], |batch, live| {
            let texts = [batch.text("instance_id")?, batch.text(column)?];
            rows.extend(live.iter().map(|&(at, _)| texts.each_ref().map(|text| text(at).unwrap_or("").to_owned())));
            Ok(())
        });
        scanned.unwrap();
    }
    rows.sort();
    rows.into_iter().map(|[_, value]| value).collect()
}

#[test]
fn a_share_whose_patches_are_all_gold_does_not_decide_its_run_s_phase() {
    let evaluation = Evaluation::of_an_agent();
    for (task, line) in [(1, "right"), (2, "near"), (3, "far")] {
        evaluation.write(task, "patch.diff", &GOLD.replace("right", line));
    }

    assert_eq!(evaluation.alone(&[1], "phase"), ["gold"]);
    evaluation.every_race_gives([&[1], &[2, 3]], "phase", &["candidate"; 3]);
}

#[test]
fn a_share_that_the_dataset_leaves_out_does_not_decide_its_run_s_coverage() {
    let evaluation = Evaluation::of_an_agent();
    evaluation.write(4, "test_output.txt", ">>>>> Patch Apply Failed\n");
    evaluation.write(4, "report.json", r#"{"acme__shop-4": {}}"#);

    assert_eq!(evaluation.alone(&[4], "lists_from"), ["none"]);
    evaluation.every_race_gives([&[4], &[1, 2, 3]], "lists_from", &["dataset", "dataset", "dataset", ""]);
}
