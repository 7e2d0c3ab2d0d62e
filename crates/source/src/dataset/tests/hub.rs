use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;

use super::*;
use crate::dataset::hub::{Hub, HubId};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const SHARD: &str = "data/test-00000-of-00001.parquet";
const CACHE: &str = "hub/datasets--SWE-bench--SWE-bench_Verified";
const OFFLINE: [(&str, &str); 1] = [("HF_HUB_OFFLINE", "True")];

/// A stand-in for the Hub on the loopback interface, with an empty cache.
struct Stage {
    home: tempfile::TempDir,
    endpoint: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
    /// The answers to the next requests, whatever they ask.
    next: Arc<Mutex<VecDeque<Vec<u8>>>>,
}

fn ok(body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

fn empty(status: &str) -> Vec<u8> {
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").into()
}

/// The answer that is a file of one task.
fn task(id: &str) -> Vec<u8> {
    ok(&parquet(&batch(&[id])))
}

impl Stage {
    /// Lists `files` as those of SWE-bench Verified. Each comes with the answer to a request for it.
    fn new(files: &[(&str, Vec<u8>)]) -> Stage {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let siblings: Vec<_> = files.iter().map(|(name, _)| json!({"rfilename": name})).collect();
        let listing = ok(json!({"sha": COMMIT, "siblings": siblings}).to_string().as_bytes());
        let mut answers = std::collections::HashMap::new();
        for revision in ["main", COMMIT, "refs%2Fpr%2F1"] {
            answers.insert(format!("/api/datasets/SWE-bench/SWE-bench_Verified/revision/{revision}"), listing.clone());
        }
        for (name, answer) in files {
            // The same server under another name, as the Hub's file store is another host.
            let redirect =
                empty(&format!("302 AttemptFiles\r\nLocation: http://localhost:{}/blobs/{name}", address.port()));
            answers.insert(format!("/datasets/SWE-bench/SWE-bench_Verified/resolve/{COMMIT}/{name}"), redirect);
            answers.insert(format!("/blobs/{name}"), answer.clone());
        }
        let (home, endpoint) = (tempfile::tempdir().unwrap(), format!("http://{address}/"));
        let stage = Stage { home, endpoint, requests: Arc::default(), next: Arc::default() };
        let (seen, next) = (Arc::clone(&stage.requests), Arc::clone(&stage.next));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let usual = answers.get(head.split(' ').nth(1).unwrap_or_default()).cloned();
                let answer = next.lock().unwrap().pop_front().or(usual).unwrap_or_else(|| empty("401 Unauthorized"));
                seen.lock().unwrap().push(head);
                stream.write_all(&answer).unwrap();
            }
        });
        stage
    }

    fn answer_next(&self, statuses: &[&str]) {
        self.next.lock().unwrap().extend(statuses.iter().map(|status| empty(status)));
    }

    /// Puts a file in the cache, as another client would.
    fn cache(&self, file: &str, content: impl AsRef<[u8]>) {
        write(self.home.path(), &format!("{CACHE}/refs/main"), COMMIT);
        write(self.home.path(), &format!("{CACHE}/snapshots/{COMMIT}/{file}"), content);
    }

    fn load(&self, source: &str, split: Option<&str>, variables: &[(&str, &str)]) -> Result<Dataset, DatasetError> {
        let own = [("HF_HOME", self.home.path().to_str().unwrap()), ("HF_ENDPOINT", &self.endpoint)];
        let variable =
            |name: &str| variables.iter().chain(&own).find(|(key, _)| *key == name).map(|(_, v)| (*v).into());
        Dataset::of(DatasetFiles::open_with(source, split, &Hub::from_environment(variable))?)
    }

    /// The requests since the last call.
    fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

#[test]
fn an_alias_is_downloaded_once_and_the_token_goes_only_to_the_hub() {
    let stage = Stage::new(&[("data/dev-00000-of-00001.parquet", task("b")), (SHARD, task("a"))]);

    let first = stage.load("verified", None, &[("HF_TOKEN", "made-up")]).unwrap();
    let second = stage.load("SWE-bench/SWE-bench_Verified", Some("test"), &[]).unwrap();

    assert_eq!((first.name.as_str(), first.source.as_str()), ("SWE-bench_Verified", "SWE-bench/SWE-bench_Verified"));
    assert_eq!((ids(&second), second.split.as_deref(), &second.digest), (vec!["a"], Some("test"), &first.digest));
    let with_token: Vec<_> = stage.requests().iter().map(|head| head.contains("Bearer made-up")).collect();
    assert_eq!(with_token, [true, true, false, false]);
    assert!(stage.home.path().join(format!("{CACHE}/snapshots/{COMMIT}/{SHARD}")).is_file());
}

#[test]
fn the_token_is_the_one_that_the_hubs_own_client_would_send() {
    let (new, old, none) =
        (("HF_TOKEN", "new"), ("HUGGING_FACE_HUB_TOKEN", "old"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"));
    let cases: [(&[_], _); 5] = [
        (&[], Some("saved")),
        (&[old], Some("old")),
        (&[old, new], Some("new")),
        (&[none], None),
        (&[new, none], None),
    ];
    let stage = Stage::new(&[]);
    write(stage.home.path(), "token", "saved\n");
    for (variables, sent) in cases {
        let advice = if sent.is_some() { "your token and its account" } else { "unset HF_HUB_DISABLE_IMPLICIT_TOKEN" };
        assert_refused(stage.load("shop/tasks", None, variables), advice);
        assert_eq!(stage.requests()[0].lines().find_map(|line| Some(line.split_once("Bearer ")?.1)), sent);
    }
}

#[test]
fn a_refusal_says_what_would_help() {
    let (gated, token) = ("403 Forbidden\r\nX-Error-Code: GatedRepo", &[("HF_TOKEN", "made-up")][..]);
    let cases = [
        (gated, &[][..], "/datasets/shop/tasks-v1.5, and set HF_TOKEN"),
        (gated, token, "/datasets/shop/tasks-v1.5, and see that your token"),
        ("401 Unauthorized", &[], "check the spelling, and if the dataset is private, set HF_TOKEN"),
        ("401 Unauthorized\r\nX-Error-Message: Invalid credentials in Authorization header", token, "has expired"),
        ("404 Not AttemptFiles\r\nX-Error-Code: RevisionNotFound", &[], "no such revision"),
        ("429 Too Many Requests\r\nRateLimit: \"api\";r=0;t=3600\r\nRetry-After: 1", &[], "try again in 3600 seconds"),
    ];
    let stage = Stage::new(&[]);
    for (status, variables, words) in cases {
        stage.answer_next(&[status]);
        assert_refused(stage.load("shop/tasks-v1.5", None, variables), words);
        assert_eq!(stage.requests().len(), 1);
    }
    assert_refused(stage.load("verified", None, &[("SSL_CERT_FILE", "Cargo.toml")]), "SSL_CERT_FILE is `Cargo.toml`");
}

#[test]
fn a_busy_hub_is_asked_again() {
    let stage = Stage::new(&[(SHARD, task("a"))]);
    stage.answer_next(&["429 Too Many Requests\r\nRetry-After: 2", "429 Too Many Requests", "502 Bad Gateway"]);

    assert_eq!(ids(&stage.load("verified", None, &[]).unwrap()), ["a"]);
    assert_eq!(stage.requests().len(), 6);
}

#[test]
fn a_revision_may_be_a_pull_request() {
    let stage = Stage::new(&[(SHARD, task("a"))]);

    let dataset = stage.load("verified@refs/pr/1", None, &[]).unwrap();

    assert_eq!(dataset.source, "SWE-bench/SWE-bench_Verified@refs/pr/1");
    assert!(stage.home.path().join(format!("{CACHE}/refs/refs/pr/1")).is_file());
    assert_eq!(ids(&stage.load("SWE-bench/SWE-bench_Verified@refs%2Fpr%2F1", None, &OFFLINE).unwrap()), ["a"]);
    assert_refused(stage.load("verified@refs/../../x", None, &[]), "does not exist");
}

#[test]
fn the_card_chooses_the_files() {
    let card = "---\nconfigs:\n- config_name: default\n  data_files:\n  - split: test\n    path: v2/*\n\
                - config_name: old\n  data_files:\n  - split: test\n    path: data/*\n---\n";
    let stage =
        Stage::new(&[("README.md", ok(card.as_bytes())), (SHARD, task("old")), ("v2/all.parquet", task("new"))]);
    stage.cache(SHARD, parquet(&batch(&["old"])));

    for variables in [&[][..], &OFFLINE] {
        assert_eq!(ids(&stage.load("verified", None, variables).unwrap()), ["new"]);
        assert_eq!(ids(&stage.load("verified", Some("old/test"), variables).unwrap()), ["old"]);
    }
}

#[test]
fn a_dataset_with_no_test_split_is_downloaded_only_once() {
    for file in ["data/train-00000-of-00001.parquet", "tasks.jsonl"] {
        let stage = Stage::new(&[("README.md", ok(b"# Tasks")), ("dataset_infos.json", ok(b"{}")), (file, task("a"))]);
        assert_eq!(ids(&stage.load("verified", None, &[]).unwrap()), ["a"]);
        stage.requests();

        let again = stage.load("verified", None, &[]).unwrap();

        assert_eq!((ids(&again), again.warnings.len(), stage.requests().len()), (vec!["a"], 0, 1));
    }
}

#[test]
fn what_the_datasets_library_cached_is_read_offline() {
    let stage = Stage::new(&[]);
    stage.cache(
        "README.md",
        "---\nconfigs:\n- config_name: default\n  data_files:\n  - split: train\n    path: data/train-*\n---",
    );
    stage.cache("data/train-00000-of-00001.parquet", parquet(&batch(&["a"])));

    for variable in ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_DATASETS_OFFLINE"] {
        let dataset = stage.load("verified", None, &[(variable, "1")]).unwrap();
        assert_eq!(ids(&dataset), ["a"]);
        assert!(dataset.warnings[0].contains(COMMIT) && dataset.warnings[0].contains(variable));
    }
    assert!(stage.requests().is_empty());
}

#[test]
fn a_newer_commit_takes_the_place_of_the_cached_one() {
    let (stage, old) = (Stage::new(&[(SHARD, task("new"))]), "f".repeat(40));
    write(stage.home.path(), &format!("{CACHE}/refs/main"), &old);
    write(stage.home.path(), &format!("{CACHE}/snapshots/{old}/{SHARD}"), parquet(&batch(&["old"])));

    assert_eq!(ids(&stage.load("verified", None, &OFFLINE).unwrap()), ["old"]);
    assert_eq!(ids(&stage.load("verified", None, &[]).unwrap()), ["new"]);
    assert_eq!(ids(&stage.load("verified", None, &OFFLINE).unwrap()), ["new"]);
    stage.requests();
    assert_eq!(ids(&stage.load(&format!("verified@{COMMIT}"), None, &[]).unwrap()), ["new"]);
    assert!(stage.requests().is_empty());
}

#[test]
fn the_cache_stands_in_for_a_failing_hub_but_not_for_a_deleted_revision() {
    let stage = Stage::new(&[(SHARD, task("a"))]);
    stage.load("verified", None, &[]).unwrap();

    for status in ["503 Service Unavailable", "401 Unauthorized"] {
        stage.answer_next(&[status]);
        let dataset = stage.load("verified", None, &[]).unwrap();
        assert!(dataset.warnings[0].contains("read from the cache") && dataset.warnings[0].contains(&status[..3]));
    }
    stage.answer_next(&["404 Not AttemptFiles\r\nX-Error-Code: RevisionNotFound"]);
    assert_refused(stage.load("verified", None, &[]), "no such revision");
}

#[test]
fn a_partly_filled_cache_is_completed_or_refused() {
    let stage = Stage::new(&[("test/0.parquet", task("a")), ("test/1.parquet", task("b"))]);
    stage.cache("test/0.parquet", parquet(&batch(&["a"])));

    stage.answer_next(&["403 Forbidden"]);
    assert_refused(stage.load("verified", None, &[]), "answered 403");
    assert_refused(stage.load("verified", None, &OFFLINE), "known to be whole");
    let whole = stage.load("verified", None, &[]).unwrap();
    assert_eq!((ids(&whole), whole.warnings.len()), (vec!["a", "b"], 0));

    std::fs::remove_file(stage.home.path().join(format!("{CACHE}/snapshots/{COMMIT}/test/1.parquet"))).unwrap();
    assert_refused(stage.load("verified", None, &OFFLINE), "has no whole copy");
}

#[test]
fn offline_reads_the_cache_and_never_takes_another_split() {
    let stage = Stage::new(&[]);
    assert_refused(stage.load("verified", None, &OFFLINE), "has no whole copy");

    stage.cache("data/dev-00000-of-00001.parquet", parquet(&batch(&["a"])));

    assert_refused(stage.load("verified", None, &OFFLINE), "no split `test`");
    let dev = stage.load(&format!("verified@{COMMIT}"), Some("dev"), &OFFLINE).unwrap();
    assert_eq!((ids(&dev), dev.warnings.len()), (vec!["a"], 0));
    assert!(stage.requests().is_empty());
}

#[test]
fn a_failed_download_is_never_read_from_the_cache() {
    let answers = [
        (task("b")[..task("b").len() - 20].to_vec(), "broke off"),
        (ok(b"<html>Sign in</html>"), "web page"),
        (empty("503 Service Unavailable"), "503; try again later"),
    ];
    for (answer, words) in answers {
        let stage = Stage::new(&[("test/0.parquet", task("a")), ("test/1.parquet", answer)]);
        assert_refused(stage.load("verified", None, &[]), words);
        assert_refused(stage.load(&format!("verified@{COMMIT}"), None, &OFFLINE), "has no whole copy");
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_a_warning() {
    let stage = Stage::new(&[(SHARD, task("a"))]);
    write(stage.home.path(), "hub", "a file where the cache should be");
    assert!(stage.load("verified", None, &[]).unwrap().warnings[0].contains("could not be cached"));
}

#[test]
fn a_listed_path_cannot_leave_the_cache() {
    let stage = Stage::new(&[("data/../../test.parquet", Vec::new()), ("/test.parquet", Vec::new())]);
    assert_refused(stage.load("verified", None, &[]), "holds no dataset");
}

#[test]
fn a_mistyped_path_is_never_requested() {
    let stage = Stage::new(&[]);
    // Tests run in the crate's folder, which has `src`.
    for path in ["data/tasks.jsonl", "data/tasks.parqet", "src/tasks", "./a/b", "/a/b", "a/b/c", "a/b/", "verifed"] {
        assert_refused(stage.load(path, None, &[]), "does not exist");
    }
    assert!(stage.requests().is_empty());
    assert_eq!(HubId::parse("hf:src/tasks").unwrap().to_string(), "src/tasks");
}
