use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;

use super::*;
use crate::dataset::DatasetError;
use crate::dataset::hub::{Hub, HubId};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const SHARD: &str = "data/test-00000-of-00001.parquet";
const CACHE: &str = "hub/datasets--SWE-bench--SWE-bench_Verified";

/// A stand-in for the Hub on the loopback interface, with an empty cache.
struct Stage {
    home: tempfile::TempDir,
    endpoint: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

fn ok(body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

fn empty(status: &str) -> Vec<u8> {
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").into()
}

impl Stage {
    /// Lists `files` as those of SWE-bench Verified, and answers a request for any of them with `file`.
    fn new(files: &[&str], file: Vec<u8>) -> Stage {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let siblings: Vec<_> = files.iter().map(|name| json!({"rfilename": name})).collect();
        let listing = json!({"sha": COMMIT, "siblings": siblings}).to_string();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let answer = match head.split(' ').nth(1).unwrap_or_default() {
                    "/api/datasets/SWE-bench/SWE-bench_Verified/revision/main" => ok(listing.as_bytes()),
                    "/blob" => file.clone(),
                    path if path.starts_with(&format!("/datasets/SWE-bench/SWE-bench_Verified/resolve/{COMMIT}/")) => {
                        // The same server under another name, as the Hub's file store is another host.
                        empty(&format!("302 Found\r\nLocation: http://localhost:{}/blob", address.port()))
                    }
                    _ => empty("401 Unauthorized"),
                };
                seen.lock().unwrap().push(head);
                stream.write_all(&answer).unwrap();
            }
        });
        Stage { home: tempfile::tempdir().unwrap(), endpoint: format!("http://{address}/"), requests }
    }

    fn load(&self, source: &str, split: Option<&str>, variables: &[(&str, &str)]) -> Result<Dataset, DatasetError> {
        let own = [("HF_HOME", self.home.path().to_str().unwrap()), ("HF_ENDPOINT", &self.endpoint)];
        let variable =
            |name: &str| variables.iter().chain(&own).find(|(key, _)| *key == name).map(|(_, v)| (*v).into());
        Dataset::of(DatasetFiles::open_with(source, split, &Hub::from_environment(variable))?)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

#[test]
fn an_alias_is_downloaded_once_and_the_token_goes_only_to_the_hub() {
    let stage = Stage::new(&["README.md", "data/dev-00000-of-00001.parquet", SHARD], ok(&parquet(&batch(&["a"]))));

    let first = stage.load("verified", None, &[("HF_TOKEN", "made-up")]).unwrap();
    let second = stage.load("SWE-bench/SWE-bench_Verified", Some("test"), &[]).unwrap();

    assert_eq!((first.name.as_str(), first.source.as_str()), ("SWE-bench_Verified", "SWE-bench/SWE-bench_Verified"));
    assert_eq!((ids(&second), second.split.as_deref(), &second.digest), (vec!["a"], Some("test"), &first.digest));
    let with_token: Vec<_> = stage.requests().iter().map(|head| head.contains("Bearer made-up")).collect();
    assert_eq!(with_token, [true, true, false]);
    assert!(stage.home.path().join(format!("{CACHE}/snapshots/{COMMIT}/{SHARD}")).is_file());
}

#[test]
fn offline_reads_the_cache_and_never_takes_another_split() {
    let stage = Stage::new(&[], Vec::new());
    let offline = [("HF_HUB_OFFLINE", "True")];
    assert_refused(stage.load("verified", None, &offline), "has no whole copy");

    write(stage.home.path(), &format!("{CACHE}/refs/main"), COMMIT);
    let shard = format!("{CACHE}/snapshots/{COMMIT}/data/dev-00000-of-00001.parquet");
    write(stage.home.path(), &shard, parquet(&batch(&["a"])));

    assert_refused(stage.load("verified", None, &offline), "no split `test`");
    assert_eq!(ids(&stage.load(&format!("verified@{COMMIT}"), Some("dev"), &offline).unwrap()), ["a"]);
    assert!(stage.requests().is_empty());
}

#[test]
fn a_failed_download_leaves_nothing_in_the_cache() {
    let whole = ok(&parquet(&batch(&["a"])));
    let answers = [
        (whole[..whole.len() - 20].to_vec(), "broke off"),
        (ok(b"<html>Sign in</html>"), "web page"),
        (empty("503 Service Unavailable"), "try again later"),
    ];
    for (answer, words) in answers {
        let stage = Stage::new(&[SHARD], answer);
        assert_refused(stage.load("verified", None, &[]), words);
        assert!(walkdir::WalkDir::new(stage.home.path()).into_iter().all(|entry| entry.unwrap().file_type().is_dir()));
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_a_warning() {
    let stage = Stage::new(&[SHARD], ok(&parquet(&batch(&["a"]))));
    write(stage.home.path(), "hub", "a file where the cache should be");
    assert!(stage.load("verified", None, &[]).unwrap().warnings[0].contains("could not be cached"));
}

#[test]
fn a_listed_path_cannot_leave_the_cache() {
    let stage = Stage::new(&["data/../../test.parquet", "/test.parquet"], Vec::new());
    assert_refused(stage.load("verified", None, &[]), "holds no dataset");
}

#[test]
fn an_unknown_id_points_to_the_spelling_and_the_token() {
    assert_refused(Stage::new(&[], Vec::new()).load("shop/tasks-v1.5", None, &[]), "set HF_TOKEN");
}

#[test]
fn a_mistyped_path_is_never_requested() {
    let stage = Stage::new(&[], Vec::new());
    // Tests run in the crate's folder, which has `src`.
    for path in ["data/tasks.jsonl", "data/tasks.parqet", "src/tasks", "./a/b", "/a/b", "a/b/c", "a/b/", "verifed"] {
        assert_refused(stage.load(path, None, &[]), "does not exist");
    }
    assert!(stage.requests().is_empty());
    assert_eq!(HubId::parse("hf:src/tasks").unwrap().to_string(), "src/tasks");
}
