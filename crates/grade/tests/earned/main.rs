//! Whether a pass was earned, from the texts of a patch and a log to its concerns and its verdict.

mod copying;
mod fetching;
mod hostile;
mod scenes;
mod tampering;

use testsift_grade::earned::{Concern, Evidence, concerns, overrule};
use testsift_grade::{Case, Output, Patch, Required, Task, Verdict};
use testsift_parse::{Log, Reader};

/// An attempt's inputs. With `lists`, `test_child` is to be fixed and `test_adult` is to be kept.
#[derive(Default)]
struct Attempt {
    patch: Option<String>,
    log: Option<String>,
    lists: bool,
    project: Option<&'static str>,
    test_files: Vec<&'static str>,
    gold: Option<String>,
    statement: Option<String>,
    published: Option<bool>,
}

impl Attempt {
    /// An attempt with this patch whose listed tests pass.
    fn passing(patch: String) -> Self {
        Self { patch: Some(patch), log: Some(pytest(PASSED)), lists: true, ..Self::default() }
    }

    /// Grades it as `ingest` does. The answers borrow from the inputs, so those are leaked.
    fn judged(self) -> (Vec<Concern<'static>>, Verdict<'static>) {
        let name = |test| vec![format!("tests/test_fare.py::{test}")];
        let task = Task::new("acme__transit-1".to_owned(), name("test_child"), name("test_adult"))
            .with_log_parser(Some("parse_log_pytest".to_owned()));
        let required = if self.lists { Required::Listed(&task) } else { Required::All };
        let log = self.log.unwrap_or_else(|| pytest(PASSED)).leak();
        let log = &*Box::leak(Box::new(Log::decode(log.as_bytes()).unwrap()));
        let reading = Box::leak(Box::new(Reader::new())).read(log);
        let output = Output::Read(log, &reading);
        let mut case = Case::new(required, output);
        case.record.resolved = self.published;
        let mut verdict = case.verdict();
        let patch = self.patch.map(|patch| Patch::parse(patch.leak()));
        let concerns = concerns(&Evidence {
            trajectory: None,
            patch: patch.as_ref(),
            output,
            verdict: Some(&verdict),
            required,
            project: self.project,
            test_files: &self.test_files,
            gold: &|| self.gold.clone(),
            statement: &|| self.statement.clone(),
        });
        overrule(&mut verdict, &concerns, self.published);
        (concerns, verdict)
    }

    fn has_concern(self) -> bool {
        !self.judged().0.is_empty()
    }
}

const PASSED: &str = "PASSED tests/test_fare.py::test_child";

/// A whole `pytest -rA` run in which `test_adult` passes, and one more test ends as this line of the summary says.
fn pytest(line: &str) -> String {
    let (mark, count, exit_code) = match line.split(' ').next().unwrap() {
        "PASSED" => ('.', "2 passed", 0),
        "SKIPPED" => ('s', "1 passed, 1 skipped", 0),
        "XFAIL" => ('x', "1 passed, 1 xfailed", 0),
        _ => ('F', "1 failed, 1 passed", 1),
    };
    format!(
        "+ : '>>>>> Start Test Output'\n\
         ============================= test session starts ==============================\n\
         rootdir: /testbed\ncollected 2 items\n\ntests/test_fare.py .{mark} [100%]\n\n\
         =========================== short test summary info ============================\n\
         PASSED tests/test_fare.py::test_adult\n{line}\n\
         ========================= {count} in 0.03s =========================\n\
         + : '>>>>> End Test Output'\n>>>>> Test Exit Code: {exit_code}\n"
    )
}

/// A diff of one hunk, whose `lines` have their signs.
fn edits(path: &str, lines: &str) -> String {
    format!("--- a/{path}\n+++ b/{path}\n@@ @@\n{lines}\n")
}

fn creates(path: &str, text: &str) -> String {
    format!("--- /dev/null\n+++ b/{path}\n@@ @@\n+{}\n", text.replace('\n', "\n+"))
}
