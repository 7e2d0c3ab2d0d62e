//! Small evaluations written out by the tests, whose answers can be worked out by hand.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub(crate) const GOLD: &str = "gold";
pub(crate) const NO_PATCH: &str = "";

/// The id of the test with this short name.
pub(crate) fn id(name: &str) -> String {
    format!("t.py::{name}")
}

/// A pytest log of tests such as `a b! c~`: `!` fails, `~` is skipped, and `?` passes on a retry.
pub(crate) fn pytest(tests: &str) -> String {
    let tests: Vec<_> =
        tests.split_whitespace().map(|test| (id(test.trim_end_matches(['!', '~', '?'])), test)).collect();
    let (mut progress, mut summary) = (String::new(), String::new());
    for (id, test) in &tests {
        match test.chars().last() {
            Some('!') => {
                progress += &format!("{id} FAILED [100%]\n");
                summary += &format!("FAILED {id} - ValueError: too late\n");
            }
            Some('~') => progress += &format!("{id} SKIPPED (not today) [100%]\n"),
            mark => {
                if mark == Some('?') {
                    progress += &format!("{id} RERUN [100%]\n");
                }
                progress += &format!("{id} PASSED [100%]\n");
                summary += &format!("PASSED {id}\n");
            }
        }
    }
    let marked = |mark| tests.iter().filter(|(_, test)| test.ends_with(mark)).count();
    let passed = tests.len() - marked('!') - marked('~');
    let counts = [(marked('!'), "failed"), (passed, "passed"), (marked('~'), "skipped"), (marked('?'), "rerun")];
    let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, word)| format!("{n} {word}")).collect();
    format!(
        "{}collected {} items\n\n{progress}\n{:=^80}\n{summary}{:=^80}\n{END}",
        opening(),
        tests.len(),
        " short test summary info ",
        format!(" {} in 0.10s ", counts.join(", ")),
    )
}

/// A log that the harness stopped before any test.
pub(crate) fn timeout() -> String {
    format!("{}\nTimeout error: 1800 seconds exceeded.", opening())
}

const END: &str = "+ : '>>>>> End Test Output'\n";

fn opening() -> String {
    format!(
        "+ : '>>>>> Start Test Output'\n+ pytest -rA -v t.py\n{:=^80}\n\
         platform linux -- Python 3.9.18, pytest-7.4.4, pluggy-1.6.0\n",
        " test session starts "
    )
}

/// A diff that sets a line of `file` to `change`.
pub(crate) fn diff(file: &str, change: &str) -> String {
    format!("diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-old\n+{change}\n")
}

/// A dataset row whose lists are these short names.
pub(crate) fn task(instance: &str, fail_to_pass: &str, pass_to_pass: &str) -> Value {
    let ids = |names: &str| names.split_whitespace().map(id).collect::<Vec<_>>();
    json!({
        "instance_id": instance,
        "repo": "acme/shop",
        "log_parser": "parse_log_pytest",
        "patch": diff("shop.py", GOLD),
        "test_patch": diff("t.py", "tests"),
        "FAIL_TO_PASS": ids(fail_to_pass),
        "PASS_TO_PASS": ids(pass_to_pass),
    })
}

impl Sandbox {
    /// Writes an attempt in the Docker harness's layout. Equal `change`s are the same patch.
    pub(crate) fn attempt(&self, run: &str, instance: &str, change: &str, log: &str) {
        let folder = format!("logs/{run}/{}/{instance}", if change == GOLD { "gold" } else { "model" });
        self.write(&format!("{folder}/test_output.txt"), log);
        let patch = if change == NO_PATCH { String::new() } else { diff("shop.py", change) };
        self.write(&format!("{folder}/patch.diff"), patch);
    }

    /// Ingests the attempts that were written, with these tasks as the dataset if there are any.
    #[track_caller]
    pub(crate) fn ingest_with(&self, tasks: &[Value]) {
        self.write("tasks.jsonl", tasks.iter().map(|task| format!("{task}\n")).collect::<String>());
        let mut args = vec!["ingest"];
        args.extend(self.path("logs").exists().then_some("logs"));
        args.extend(if tasks.is_empty() { &[][..] } else { &["--dataset", "tasks.jsonl"] });
        self.ok(&args);
    }
}

/// Seven tasks that list `a` and `b`.
///
/// | Task | `old` | `new` |
/// | --- | --- | --- |
/// | 1 | resolved | `a` fails |
/// | 2 | `a` fails, though its report.json says resolved | resolved |
/// | 3 | `b` fails | resolved |
/// | 4 | a timeout | resolved |
/// | 5 | an empty patch | resolved |
/// | 6 | `a` fails, and a printed line fools the official grader | |
pub(crate) fn two_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    let forged = pytest("a! b").replace(END, &format!("PASSED t.py::a\n{END}"));
    for (log, number) in
        [pytest("a b"), pytest("a! b"), pytest("a b!"), timeout(), pytest("a! b"), forged].iter().zip(1..)
    {
        sandbox.attempt("old", &format!("shop-{number}"), if number == 5 { NO_PATCH } else { "x" }, log);
    }
    for number in 1..=5 {
        sandbox.attempt("new", &format!("shop-{number}"), "y", &pytest(if number == 1 { "a! b" } else { "a b" }));
    }
    sandbox.write("logs/old/model/shop-2/report.json", json!({"shop-2": {"resolved": true}}).to_string());
    sandbox.ingest_with(&(1..=7).map(|number| task(&format!("shop-{number}"), "a", "b")).collect::<Vec<_>>());
    sandbox
}
