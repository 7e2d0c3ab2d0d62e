//! Kills every kind of change at each of its writes, and checks that nothing is lost or doubled.

mod races;

use std::collections::BTreeMap;
use std::path::Path as FilePath;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use arrow::array::Int64Array;
use futures::StreamExt;
use futures::stream::BoxStream;
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt,
    PutMultipartOptions, PutOptions, PutPayload, PutResult,
};
use tempfile::TempDir;
use testsift_source::Budget;

use crate::manifest::Manifest;
use crate::objects::Objects;
use crate::table_reader::TableReader;
use crate::{Ingest, Progress, Snapshot, Store, StoreError, Stored, commit, compact, sweep};

/// Counts `left` down with each write, and has its fault at the last.
#[derive(Debug, Clone)]
struct Failing {
    inner: Arc<InMemory>,
    left: Arc<AtomicUsize>,
    fault: Fault,
}

#[derive(Debug, Clone)]
enum Fault {
    /// That write fails, and all that follow, as with a full disk or a kill.
    Lost,
    /// The same, but that write lands, as when only its answer is lost.
    Unanswered,
    /// That write waits until another ingest has run from start to end.
    Overtaken(Arc<Ingest>),
}

impl std::fmt::Display for Failing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("failing")
    }
}

impl Failing {
    async fn write<T>(&self, write: impl Future<Output = object_store::Result<T>>) -> object_store::Result<T> {
        match (self.left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)), &self.fault) {
            (Ok(1), Fault::Overtaken(rival)) => {
                std::thread::scope(|scope| _ = scope.spawn(|| run(rival, &store_over(self.inner.clone())).unwrap()));
                return write.await;
            }
            (Ok(2..), _) | (_, Fault::Overtaken(_)) => return write.await,
            (Ok(_), Fault::Unanswered) => drop(write.await),
            _ => {}
        }
        Err(object_store::Error::Generic { store: "failing", source: "no space left on device".into() })
    }
}

#[async_trait::async_trait]
impl ObjectStore for Failing {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> object_store::Result<PutResult> {
        self.write(self.inner.put_opts(path, payload, options)).await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> object_store::Result<Box<dyn MultipartUpload>> {
        self.write(self.inner.put_multipart_opts(path, options)).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> object_store::Result<()> {
        self.write(self.inner.copy_opts(from, to, options)).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, object_store::Result<Path>>,
    ) -> BoxStream<'static, object_store::Result<Path>> {
        let this = self.clone();
        let delete = move |path: object_store::Result<Path>| {
            let this = this.clone();
            async move {
                let path = path?;
                this.write(this.inner.delete(&path)).await.map(|()| path)
            }
        };
        paths.then(delete).boxed()
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> object_store::Result<GetResult> {
        self.inner.get_opts(path, options).await
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, object_store::Result<ObjectMeta>> {
        self.inner.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> object_store::Result<ListResult> {
        self.inner.list_with_delimiter(prefix).await
    }
}

fn store_over(objects: Arc<dyn ObjectStore>) -> Store {
    Store::over(Objects(testsift_source::Objects::over(objects, "memory".to_owned())))
}

fn run(ingest: &Ingest, store: &Store) -> Result<(), StoreError> {
    ingest.run_on(Some(store.clone()), || unreachable!(), &Progress::default()).map(drop)
}

/// Each live attempt's log, and how many rows it has in `attempts`, `results`, `failures` and `checks`.
type Content = BTreeMap<String, (Vec<u8>, [usize; 4])>;

fn content(snapshot: &Snapshot) -> Content {
    let (mut rows, mut ids) = (BTreeMap::<i64, [usize; 4]>::new(), BTreeMap::new());
    for (index, table) in [Stored::Attempts, Stored::Results, Stored::Failures, Stored::Checks].into_iter().enumerate()
    {
        for file in snapshot.manifest.layers().filter_map(|layer| layer.files.get(table.name())) {
            let count = |batch: &crate::table_reader::Batch<'_>| {
                let slots = batch.column::<Int64Array>("slot")?.values().iter().enumerate();
                for (at, &slot) in slots.filter(|(_, slot)| !snapshot.superseded().contains(slot)) {
                    rows.entry(slot).or_default()[index] += 1;
                    if let Ok(id) = batch.text("attempt_id") {
                        assert_eq!(ids.insert(id(at).unwrap().to_owned(), slot), None, "an attempt is there twice");
                    }
                }
                Ok(())
            };
            TableReader::open(&snapshot.objects, file).unwrap().scan(&["slot", "attempt_id"], count).unwrap();
        }
    }
    let content =
        ids.into_iter().map(|(id, slot)| (id.clone(), (snapshot.log(&id).unwrap(), rows.remove(&slot).unwrap())));
    let content = content.collect();
    assert!(rows.is_empty(), "rows of no live attempt are visible: {rows:?}");
    content
}

/// Logs of three instances per run, and datasets that list one test and two.
struct Evaluation(TempDir);

impl Evaluation {
    fn new() -> Self {
        let evaluation = Self(TempDir::new().unwrap());
        for (name, kept) in [("one.jsonl", "[]"), ("two.jsonl", r#"["test_b (shop.Tests)"]"#)] {
            let task = |n| {
                format!(
                    r#"{{"instance_id":"acme__shop-{n}","FAIL_TO_PASS":["test_a (shop.Tests)"],"PASS_TO_PASS":{kept}}}"#
                )
            };
            std::fs::write(evaluation.0.path().join(name), [1, 2, 3].map(task).join("\n")).unwrap();
        }
        evaluation
    }

    fn write_run(&self, run: &str, status: &str) {
        for n in 1..=3 {
            let folder = self.0.path().join(format!("{run}/model/acme__shop-{n}"));
            let log =
                format!("test_a (shop.Tests) ... {status}\ntest_b (shop.Tests) ... ok\n\nRan 2 tests in 0.1s\n\nOK\n");
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join("test_output.txt"), log).unwrap();
        }
    }

    fn ingest(&self, store: &Store, runs: &[&str], dataset: &str) -> Result<(), StoreError> {
        let path = |name: &str| self.0.path().join(FilePath::new(name));
        let ingest = Ingest {
            paths: runs.iter().map(|run| path(run)).collect(),
            datasets: vec![path(dataset).display().to_string()],
            replace: true,
            ..Ingest::default()
        };
        run(&ingest, store)
    }

    /// A store with these runs, each from an ingest of its own.
    fn stored(&self, runs: &[&str]) -> Arc<InMemory> {
        let memory = Arc::new(InMemory::new());
        for run in runs {
            self.write_run(run, "ok");
            self.ingest(&store_over(memory.clone()), &[run], "one.jsonl").unwrap();
        }
        memory
    }
}

/// Runs `change` on copies of `start`, failing at each write in turn. Returns what it makes when it is let be.
fn survives_every_fault(start: &InMemory, change: impl Fn(&Store) -> Result<(), StoreError>) -> Snapshot {
    let clean = store_over(Arc::new(start.fork()));
    let before = content(&clean.snapshot().unwrap());
    change(&clean).unwrap();
    let after = content(&clean.snapshot().unwrap());

    for fault in [Fault::Lost, Fault::Unanswered] {
        let mut faults = 0;
        loop {
            let inner = Arc::new(start.fork());
            let failing =
                Failing { inner: inner.clone(), left: Arc::new(AtomicUsize::new(faults + 1)), fault: fault.clone() };
            let Err(error) = change(&store_over(Arc::new(failing))) else { break };
            assert!(matches!(error, StoreError::Write { .. }), "write {faults}: {error}");

            let healed = store_over(inner);
            let midway = content(&healed.snapshot().unwrap());
            for id in before.keys().chain(after.keys()).chain(midway.keys()) {
                assert!([before.get(id), after.get(id)].contains(&midway.get(id)), "write {faults} tore attempt {id}");
            }
            match change(&healed) {
                Ok(()) | Err(StoreError::NoSuchRun { .. }) => {}
                Err(error) => panic!("after write {faults}: {error}"),
            }
            let healed = healed.snapshot().unwrap();
            assert_eq!((content(&healed), healed.stale()), (after.clone(), 0), "after write {faults}");
            faults += 1;
        }
        assert!(faults >= 2, "a commit alone takes two writes");
    }
    clean.snapshot().unwrap()
}

fn files_in(snapshot: &Snapshot, folder: &str) -> usize {
    snapshot.objects.list(&snapshot.objects.path(folder)).unwrap().len()
}

fn row_counts(snapshot: &Snapshot) -> Vec<[usize; 4]> {
    content(snapshot).into_values().map(|(_, counts)| counts).collect()
}

#[test]
fn a_first_ingest_survives_a_fault_at_every_write() {
    let evaluation = Evaluation::new();
    evaluation.write_run("a", "ok");
    let after = survives_every_fault(&InMemory::new(), |store| evaluation.ingest(store, &["a"], "one.jsonl"));
    assert_eq!(row_counts(&after), [[1, 2, 0, 1]; 3]);
}

#[test]
fn replacing_logs_survives_a_fault_at_every_write() {
    let evaluation = Evaluation::new();
    let start = evaluation.stored(&["a"]);
    evaluation.write_run("a", "FAIL");
    let after = survives_every_fault(&start, |store| evaluation.ingest(store, &["a"], "one.jsonl"));
    assert_eq!(row_counts(&after), [[1, 2, 1, 1]; 3]);
}

#[test]
fn regrading_survives_a_fault_at_every_write() {
    let evaluation = Evaluation::new();
    let after =
        survives_every_fault(&evaluation.stored(&["a", "b"]), |store| evaluation.ingest(store, &[], "two.jsonl"));
    assert_eq!(row_counts(&after), [[1, 2, 0, 2]; 6]);
}

#[test]
fn removing_and_purging_survive_a_fault_at_every_write() {
    let evaluation = Evaluation::new();
    let after = survives_every_fault(&evaluation.stored(&["a", "b"]), |store| store.remove("a", true).map(drop));
    assert_eq!(row_counts(&after), [[1, 2, 0, 1]; 3]);
    assert_eq!(files_in(&after, "inputs"), 2, "the removed run's segment is deleted");
}

fn many_small_ingests(evaluation: &Evaluation) -> Arc<InMemory> {
    let runs: Vec<_> = (0..16).map(|n| format!("run-{n}")).collect();
    evaluation.stored(&runs.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn compaction_survives_a_fault_at_every_write() {
    let evaluation = Evaluation::new();
    let after =
        survives_every_fault(&many_small_ingests(&evaluation), |store| evaluation.ingest(store, &[], "one.jsonl"));
    assert_eq!(row_counts(&after), [[1, 2, 0, 1]; 48]);
    assert_eq!(after.files(Stored::Results).len(), 1);
}

#[test]
fn a_query_begun_before_a_compaction_still_reads_its_files() {
    let evaluation = Evaluation::new();
    let store = store_over(many_small_ingests(&evaluation));
    let query = store.snapshot().unwrap();

    evaluation.ingest(&store, &[], "one.jsonl").unwrap();
    evaluation.ingest(&store, &[], "one.jsonl").unwrap();

    let compacted = store.snapshot().unwrap();
    assert_eq!((query.files(Stored::Results).len(), compacted.files(Stored::Results).len()), (16, 1));
    assert_eq!(content(&query), content(&compacted));
    sweep::sweep(&store, Duration::ZERO).unwrap();
    let swept = store.snapshot().unwrap();
    assert_eq!((files_in(&swept, "inputs"), content(&swept)), (2, content(&compacted)));
}

#[test]
fn a_loop_of_small_ingests_keeps_few_files_unless_a_query_may_need_them() {
    let (evaluation, folder) = (Evaluation::new(), TempDir::new().unwrap());
    let store = Store::create(folder.path().to_str().unwrap()).unwrap();
    let ingest = |step: usize| {
        evaluation.write_run(&step.to_string(), "ok");
        evaluation.ingest(&store, &[&step.to_string()], "one.jsonl").unwrap();
    };
    ingest(0);
    let query = store.snapshot().unwrap();
    let rows = content(&query);

    (1..100).for_each(ingest);
    assert!(files_in(&query, "inputs") > 200);
    assert_eq!(content(&query), rows);

    drop(query);
    ingest(100);
    let after = store.snapshot().unwrap();
    assert!(files_in(&after, "inputs") < 100);
    assert_eq!(content(&after).len(), 303);
}

#[test]
fn a_compaction_that_began_earlier_does_not_undo_a_removal_or_a_new_log() {
    let evaluation = Evaluation::new();
    let store = store_over(many_small_ingests(&evaluation));
    let slow = store.manifest().unwrap();
    store.remove("run-0", false).unwrap();
    evaluation.write_run("run-1", "FAIL");
    evaluation.ingest(&store, &["run-1"], "one.jsonl").unwrap();
    let wanted = content(&store.snapshot().unwrap());

    compact::compact_in(&store, &slow, &slow, &Budget::new(1 << 20), &Progress::default()).unwrap();

    assert_eq!(wanted.len(), 45);
    assert_eq!(content(&store.snapshot().unwrap()), wanted);
}

#[test]
fn ingests_that_race_each_other_and_a_reader_double_nothing() {
    let evaluation = Evaluation::new();
    evaluation.write_run("a", "ok");
    let memory = Arc::new(InMemory::new());
    let store = store_over(memory.clone());
    std::thread::scope(|scope| {
        let racers = [(); 4]
            .map(|()| scope.spawn(|| evaluation.ingest(&store_over(memory.clone()), &["a"], "one.jsonl").unwrap()));
        while !racers.iter().all(std::thread::ScopedJoinHandle::is_finished) {
            assert!(row_counts(&store.snapshot().unwrap()).iter().all(|counts| *counts == [1, 2, 0, 1]));
        }
    });
    let snapshot = store.snapshot().unwrap();
    assert_eq!((row_counts(&snapshot), snapshot.datasets().len()), (vec![[1, 2, 0, 1]; 3], 1));
}

#[test]
fn moving_logs_survives_a_fault_at_every_write() {
    let evaluation = Evaluation::new();
    let start = evaluation.stored(&["here/a"]);
    std::fs::rename(evaluation.0.path().join("here"), evaluation.0.path().join("there")).unwrap();
    let after = survives_every_fault(&start, |store| evaluation.ingest(store, &["there"], "one.jsonl"));
    assert_eq!(row_counts(&after), [[1, 2, 0, 1]; 3]);
}

#[test]
fn migrating_from_format_1_survives_a_fault_at_every_write() {
    let (start, fixture) = (Arc::new(InMemory::new()), FilePath::new("../../tests/fixtures/store-format-1"));
    let (old, copy) = (testsift_source::Objects::local(fixture).unwrap(), store_over(start.clone()).objects);
    for file in old.list(old.prefix()).unwrap() {
        copy.create(&file.location, old.get(&file.location).unwrap()).unwrap();
    }
    let before = content(&store_over(start.clone()).snapshot().unwrap());

    let after = survives_every_fault(&start, |store| {
        run(&Ingest::default(), store)?;
        sweep::sweep(store, Duration::ZERO)
    });

    assert_eq!((before.len(), content(&after)), (24, before));
    assert_eq!(["segments", "catalog"].map(|folder| files_in(&after, folder)), [0, 0]);
}

#[test]
fn a_writer_that_stalled_past_the_commits_that_are_kept_does_not_think_that_it_won() {
    let store = store_over(many_small_ingests(&Evaluation::new()));
    let stalled = Manifest { number: 2, ..Manifest::default() };

    assert!(!commit::numbers(&store.objects).unwrap().contains(&stalled.number));
    assert!(!commit::write(&store.objects, &stalled).unwrap());
    assert_eq!(content(&store.snapshot().unwrap()).len(), 48);
}
