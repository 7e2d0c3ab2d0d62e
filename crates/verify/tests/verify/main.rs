//! The program from outside. `dodging` and `running` need a Unix with bash, git and python3.

#[cfg(unix)]
mod dodging;
mod files;
#[cfg(unix)]
mod running;
mod tasks;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_testsift-verify");

/// A working folder, with a `task.json` in which `test_a` and `test_b` are to be fixed and `test_c` is to be kept.
struct Work(TempDir);

impl Work {
    fn new() -> Self {
        let work = Self(TempDir::new().unwrap());
        let [a, b, c] = ["a", "b", "c"].map(|test| format!("test_{test} (tests.Cart)"));
        work.write("task.json", json!({"FAIL_TO_PASS": [a, b], "PASS_TO_PASS": [c]}).to_string());
        work
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    fn run(&self, args: &[&str]) -> Output {
        Command::new(PROGRAM).args(args).current_dir(self.0.path()).output().unwrap()
    }

    fn verify(&self, args: &[&str]) -> Value {
        answer(&self.run(args))
    }

    /// The message of a run that must be refused.
    fn refusal(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn grade(&self, log: &str) -> Value {
        self.write("log.txt", log);
        self.verify(&["log.txt", "--task", "task.json", "--out", "out"])
    }
}

fn answer(output: &Output) -> Value {
    let lines = output.stdout.iter().filter(|byte| **byte == b'\n').count();
    assert_eq!((output.status.code(), lines), (Some(0), 1), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn rewards(answer: &Value) -> (Option<f64>, Option<f64>) {
    (answer["reward"].as_f64(), answer["partial"].as_f64())
}

const ZERO: (Option<f64>, Option<f64>) = (Some(0.0), Some(0.0));

/// A run of `unittest -v` in which the three tests end so.
fn unittest(endings: [&str; 3]) -> String {
    let (thick, thin) = ("=".repeat(70), "-".repeat(70));
    let (mut results, mut failures) = (String::new(), Vec::new());
    for (test, ending) in ["a", "b", "c"].iter().zip(endings) {
        results += &format!("test_{test} (tests.Cart) ... {ending}\n");
        if ending == "FAIL" {
            failures.push(format!("{thick}\nFAIL: test_{test} (tests.Cart)\n{thin}\nAssertionError: 0 != 1\n\n"));
        }
    }
    let closing = if failures.is_empty() { "OK".to_owned() } else { format!("FAILED (failures={})", failures.len()) };
    format!("{results}\n{}{thin}\nRan 3 tests in 0.001s\n\n{closing}\n", failures.concat())
}

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The files of this name, at any depth.
fn files_named(name: &str, folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = |path: PathBuf| match path.is_dir() {
        true => files_named(name, &path),
        false => Vec::from_iter(path.ends_with(name).then_some(path)),
    };
    paths.flat_map(found).collect()
}
