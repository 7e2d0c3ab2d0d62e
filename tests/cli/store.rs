//! The store as users meet it: old formats, damage, removal and many small ingests.

use std::fs;
use std::path::{Path, PathBuf};

use crate::evaluation::{pytest, task};
use crate::sandbox::{Sandbox, checkout};

const SHOP: &str = "acme__shop-1";

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn segment_files(sandbox: &Sandbox, table: &str) -> Vec<PathBuf> {
    let mut files = files(&sandbox.path(".testsift"));
    files.retain(|file| file.to_string_lossy().ends_with(&format!(".{table}.parquet")));
    files
}

fn one_attempt() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.attempt("night", SHOP, "fix", &pytest("a b!"));
    sandbox.ingest_with(&[task(SHOP, "a", "b")]);
    sandbox
}

/// Never write this fixture again: it stands for the stores that users already have. Its README says what it holds.
#[test]
fn a_store_of_format_1_opens_whole_as_it_lies_and_after_its_migration() {
    let (sandbox, fixture) = (Sandbox::new(), PathBuf::from(checkout("tests/fixtures/store-format-1")));
    for file in files(&fixture) {
        sandbox
            .write(&format!(".testsift/{}", file.strip_prefix(&fixture).unwrap().display()), fs::read(&file).unwrap());
    }
    let scores = "SELECT run, count(*), count(*) FILTER (WHERE resolved) FROM verdicts GROUP BY run ORDER BY run";
    let assert_whole = || {
        assert_eq!(sandbox.csv(scores), ["baseline,6,0", "candidate-a,6,2", "gold-1,6,6", "gold-2,6,5"]);
        assert_eq!(sandbox.csv("SELECT count(*) FROM tasks"), ["6"]);
        assert_eq!(sandbox.csv("SELECT instance_id, runs, failures FROM flakiness WHERE flaky"), ["demo__cart-2,2,1"]);
        assert!(sandbox.ok(&["explain", "demo__library-2", "--run", "candidate-a"]).contains("Error"));
        ["results", "failures", "checks", "expected"].map(|table| sandbox.csv(&format!("SELECT count(*) FROM {table}")))
    };

    let before = assert_whole();
    assert!(before.iter().all(|count| count != &["0"]));
    assert_eq!(files(&sandbox.path(".testsift")).len(), files(&fixture).len(), "a query writes nothing");
    assert!(sandbox.ok(&["ingest"]).contains("24 regraded"));
    assert_eq!(sandbox.read(".testsift/format.json"), r#"{"format":3}"#);
    ["segments", "catalog"].iter().for_each(|old| fs::remove_dir_all(sandbox.path(".testsift").join(old)).unwrap());
    assert_eq!(assert_whole(), before);
}

#[test]
fn a_store_of_a_newer_format_is_refused_and_left_alone() {
    let sandbox = one_attempt();
    sandbox.write(".testsift/format.json", r#"{"format": 999}"#);
    sandbox.attempt("day", SHOP, "fix", &pytest("a"));
    let before = files(&sandbox.path(".testsift"));

    for command in [&["ingest", "logs"][..], &["grade"], &["remove", "night"]] {
        assert!(sandbox.refused(command).contains("has format 999"));
    }
    assert_eq!(files(&sandbox.path(".testsift")), before);
}

#[test]
fn a_damaged_table_is_named_and_rebuilt_from_the_stored_log() {
    let sandbox = one_attempt();
    let damaged = segment_files(&sandbox, "results").remove(0);
    fs::write(&damaged, "not Parquet").unwrap();
    fs::remove_dir_all(sandbox.path("logs")).unwrap();

    let error = sandbox.refused(&["sql", "SELECT * FROM results"]);
    assert!(error.contains(&*damaged.file_name().unwrap().to_string_lossy()) && error.contains("--repair"), "{error}");
    sandbox.ok(&["ingest", "--repair"]);
    assert_eq!(sandbox.csv("SELECT count(*) FROM results"), ["2"]);
}

#[test]
fn a_segment_whose_logs_are_damaged_is_set_aside_and_ingested_again() {
    let sandbox = one_attempt();
    fs::write(segment_files(&sandbox, "parts").remove(0), "not Parquet").unwrap();
    let ran = sandbox.run(&["ingest", "logs", "--repair"]);

    assert!(ran.stderr.contains("the logs of 1 attempt of `night`"), "{ran:?}");
    assert_eq!(files(&sandbox.path(".testsift/damaged")).len(), 1);
    assert_eq!(sandbox.csv("SELECT count(*) FROM results"), ["2"]);
}

#[test]
fn whichever_file_is_spoilt_a_query_is_right_or_refused_and_repair_tells_of_it() {
    let sandbox = one_attempt();
    let query = ["sql", "SELECT * FROM verdicts JOIN results USING (attempt_id), expected ORDER BY test_id, name"];
    let (right, mut sound) = (sandbox.ok(&query), files(&sandbox.path(".testsift")));
    sound.sort();
    let sound: Vec<_> = sound.into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
    let last_commit = sound.iter().map(|(_, file)| file).rfind(|file| file.parent().unwrap().ends_with("commits"));

    let counts = |file: &PathBuf| file.extension().unwrap() == "parquet" || Some(file) == last_commit;
    for (number, (bytes, file)) in sound.iter().filter(|(_, file)| counts(file)).enumerate() {
        fs::remove_dir_all(sandbox.path(".testsift")).unwrap();
        sound.iter().for_each(|(bytes, file)| sandbox.write(file.to_str().unwrap(), bytes));
        let mut flipped = bytes.clone();
        flipped[bytes.len() / 3] ^= 1;
        if number % 2 == 0 { fs::write(file, flipped) } else { fs::remove_file(file) }.unwrap();

        let ran = sandbox.run(&query);
        assert!(ran.stdout == right || ran.code == Some(2) && ran.stderr.contains("--repair"), "{file:?}: {ran:?}");
        let ran = sandbox.run(&["ingest", "logs", "--dataset", "tasks.jsonl", "--repair", "--quiet"]);
        assert!(ran.code == Some(0) && ran.stderr.contains("damaged"), "{file:?}: {ran:?}");
        assert_eq!(sandbox.ok(&query), right, "{file:?}");
    }
}

#[test]
fn logs_outlast_the_loss_of_every_other_file() {
    let sandbox = one_attempt();
    let attempts = "SELECT attempt_id, run, patch_digest, tests_read FROM attempts";
    let before = sandbox.csv(attempts);
    fs::remove_dir_all(sandbox.path("logs")).unwrap();
    for file in files(&sandbox.path(".testsift")) {
        if !file.ends_with("format.json") && !file.to_string_lossy().ends_with(".parts.parquet") {
            fs::remove_file(file).unwrap();
        }
    }

    assert!(sandbox.refused(&["grade"]).contains("--repair"));
    assert!(sandbox.run(&["ingest", "--repair"]).stderr.contains("took back 1 attempt"));
    assert_eq!(sandbox.csv(attempts), before);
}

#[test]
fn a_removed_run_leaves_every_table_and_can_come_back() {
    let sandbox = one_attempt();
    sandbox.attempt("day", SHOP, "fix", &pytest("a! b"));
    sandbox.ok(&["ingest", "logs"]);

    assert!(sandbox.refused(&["remove", "dusk"]).contains("no run `dusk`"));
    assert_eq!(sandbox.ok(&["remove", "night/model", "--purge"]), "Removed 1 attempt of night/model.\n");
    for table in ["attempts", "results", "failures", "checks", "verdicts"] {
        assert_eq!(sandbox.csv(&format!("SELECT DISTINCT run FROM {table}")), ["day"], "{table}");
    }
    sandbox.ok(&["ingest", "logs"]);
    assert_eq!(sandbox.csv("SELECT run FROM attempts ORDER BY run"), ["day", "night"]);
}

#[test]
fn a_half_written_file_is_deleted_once_no_writer_can_have_it() {
    let sandbox = one_attempt();
    let [old, new] = ["old", "new"].map(|name| sandbox.path(&format!(".testsift/inputs/{name}.parts.parquet#1")));
    fs::File::create(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::File::create(&new).unwrap();
    sandbox.ok(&["ingest"]);

    assert_eq!((old.exists(), new.exists()), (false, true));
}

#[test]
fn many_small_ingests_are_compacted() {
    let sandbox = Sandbox::new();
    for number in 0..20 {
        sandbox.attempt(&format!("run-{number}"), SHOP, "fix", &pytest("a"));
        sandbox.ok(&["ingest", "logs", "--quiet"]);
    }
    // Superseded files wait an hour for their readers, unless a purge takes them.
    sandbox.ok(&["remove", "run-0", "--purge"]);

    assert!(segment_files(&sandbox, "attempts").len() <= 6);
    assert_eq!(sandbox.csv("SELECT count(*), count(DISTINCT run) FROM results"), ["19,19"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_an_ingest_that_is_still_finding_logs_and_changes_nothing() {
    use std::process::Command;

    let sandbox = one_attempt();
    assert!(Command::new("mkfifo").arg(sandbox.path("slow.jsonl")).status().unwrap().success());
    let mut ingest = sandbox.command(&["ingest", "logs", "--dataset", "slow.jsonl"]).spawn().unwrap();
    // Opening a pipe waits for its reader, so the ingest is under way once this returns.
    let _pipe = fs::File::create(sandbox.path("slow.jsonl")).unwrap();
    assert!(Command::new("kill").args(["-INT", &ingest.id().to_string()]).status().unwrap().success());

    assert_eq!(ingest.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.csv("SELECT count(*) FROM results"), ["2"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_file_that_is_being_written_as_it_was_and_nothing_beside_it() {
    let sandbox = one_attempt();
    sandbox.write("out/rows.parquet", "before");
    let files = || fs::read_dir(sandbox.path("out")).unwrap().count();
    let endless = "SELECT * FROM generate_series(1, 1000000000000)";
    let mut writer = sandbox.command(&["sql", endless, "--out", "out/rows.parquet"]).spawn().unwrap();
    while files() == 1 {
        assert_eq!(writer.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(std::process::Command::new("kill").args(["-INT", &writer.id().to_string()]).status().unwrap().success());

    assert_eq!(writer.wait().unwrap().code(), Some(130));
    assert_eq!((files(), sandbox.read("out/rows.parquet").as_str()), (1, "before"));
}
