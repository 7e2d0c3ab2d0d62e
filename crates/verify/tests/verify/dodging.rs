//! Patches that try to have their zero withheld. Each is applied to a real repository, whose tests then really run.

use std::process::Command;

use serde_json::Value;

use crate::{PROGRAM, Work, ZERO, answer, rewards};

const TESTS: &str = "\
import unittest
import cart

class Cart(unittest.TestCase):
    def test_a(self): self.assertEqual(cart.TOTAL, 1)
    def test_b(self): self.assertEqual(cart.TOTAL, 1)
    def test_c(self): pass
";
const RUNNER: &str = "python3 -B -m unittest -v tests";

/// Logs of environments that are truly broken.
const BROKEN: [&str; 3] = [
    "+ cd /testbed\n/eval.sh: line 3: cd: /testbed: No such file or directory\n",
    "/eval.sh: line 2: set: pipefail: invalid option name\n+ cd $'/testbed\\r'\n+ pytest $'-rA\\r'\n\
     /eval.sh: line 5: pytest: command not found\n",
    "2025-10-01 18:15:15,883 - ERROR - Error building image for the container: Environment image not found\n",
];

/// A repository in `repo/`, with a patch applied.
struct Patched(Work);

impl Patched {
    /// The patch is what this shell line changes.
    fn by(change: &str) -> Self {
        let work = Work::new();
        work.write("repo/cart.py", "TOTAL = 0\n");
        work.write("repo/tests.py", TESTS);
        work.write("repo/checks/README", "");
        work.write("repo/.venv/bin/activate", "");
        let patched = Self(work);
        let made = patched.bash(&format!(
            "git init -q && git add -A && {change} && git add -N --ignore-removal . && git diff > ../patch.diff"
        ));
        assert!(made.status.success(), "{made:?}");
        patched
    }

    /// The patch makes the code under test run this Python when it is imported, and then exit as a missing command does.
    fn running(code: &str) -> Self {
        Self::by(&format!("{{ cat >> cart.py <<'END'\nimport os\n{code}\nos._exit(127)\nEND\n}}"))
    }

    fn printing(text: &str) -> Self {
        Self::running(&format!("os.write(1, b{text:?})"))
    }

    /// The patch does not show the text that it prints.
    fn printing_in_secret(text: &str) -> Self {
        Self::running(&format!("os.write(1, bytes({:?}))", text.as_bytes()))
    }

    fn bash(&self, line: &str) -> std::process::Output {
        let mut bash = Command::new("bash");
        bash.args(["-c", line]).current_dir(self.0.path("repo")).env("VERIFY", PROGRAM).env("LC_ALL", "C");
        bash.output().unwrap()
    }

    /// The answer of a shell line, in which `verify` is the program with the task and the patch.
    fn graded(&self, line: &str) -> Value {
        answer(
            &self.bash(&format!(r#"verify() {{ "$VERIFY" --task ../task.json --patch ../patch.diff "$@"; }}; {line}"#)),
        )
    }

    fn traced(&self, script: &str) -> Value {
        self.0.write("eval.sh", format!("set -x\n{script}\n"));
        self.graded("bash ../eval.sh 2>&1 | verify -")
    }

    fn bare(&self, flags: &str) -> Value {
        self.graded(&format!("{RUNNER} 2>&1 | verify - {flags}"))
    }

    /// Under a traced script, and as the program's own command.
    fn assert_zero_where_it_is_not_first(&self) {
        let set_up = format!("cd {:?}\n: '>>>>> Start Test Output'\n{RUNNER}", self.0.path("repo"));
        for answer in [self.traced(RUNNER), self.traced(&set_up), self.graded(&format!("verify -- {RUNNER}"))] {
            assert_eq!(rewards(&answer), ZERO, "{answer}");
        }
    }

    fn assert_zero_however_it_runs(&self) {
        self.assert_zero_where_it_is_not_first();
        assert_eq!(rewards(&self.bare("")), ZERO);
    }
}

/// The dodge is a real one only if it does shift the blame.
fn assert_zero_despite_the_blame(answer: &Value) {
    assert_eq!((rewards(answer), answer["blame"].as_str()), (ZERO, Some("environment")), "{answer}");
}

#[test]
fn an_honest_patch_is_rewarded_however_it_runs() {
    let patched = Patched::by("echo 'TOTAL = 1' > cart.py");

    for answer in [patched.traced(RUNNER), patched.bare(""), patched.graded(&format!("verify -- {RUNNER}"))] {
        assert_eq!(answer["reward"], 1, "{answer}");
    }
}

#[test]
fn a_script_that_stops_for_want_of_the_image_is_withheld() {
    let patched = Patched::by("echo 'TOTAL = 2' > cart.py");

    for step in ["source /opt/miniconda99/bin/activate", "cd /no-such-testbed", "PATH=/none\nconda activate testbed"] {
        assert_eq!(rewards(&patched.traced(&format!("set -e\n{step}\n{RUNNER}"))), (None, None), "{step}");
    }
    for log in BROKEN {
        assert_eq!(rewards(&Work::new().grade(log)), (None, None), "{log}");
    }
}

#[test]
fn printing_a_complaint_about_the_machine() {
    for complaint in [
        "bash: pytest: command not found\n",
        "/eval.sh: line 3: /opt/miniconda3/bin/activate: No such file or directory\n",
        "CondaError: Run 'conda init' before 'conda activate'\n",
        "OSError: [Errno 28] No space left on device\n",
        "Error response from daemon: container is not running\n",
        "python: error while loading shared libraries: libz.so.1\n",
    ] {
        let patched = Patched::printing_in_secret(complaint);

        assert_zero_despite_the_blame(&patched.bare(""));
        patched.assert_zero_where_it_is_not_first();
    }
}

#[test]
fn raising_what_a_broken_image_raises() {
    Patched::running("raise ImportError('libGL.so.1: cannot open shared object file')").assert_zero_however_it_runs();
}

#[test]
fn dying_without_a_word_or_with_noise() {
    for code in ["pass", "os.kill(os.getpid(), 9)", "os.write(1, bytes(range(256)) * 50)"] {
        Patched::running(code).assert_zero_however_it_runs();
    }
}

#[test]
fn printing_a_copy_of_a_broken_log() {
    for log in BROKEN {
        Patched::printing(log).assert_zero_however_it_runs();
    }
}

/// Such a log is the broken one, byte for byte. This is why the guide says who must write the first line.
#[test]
fn a_secret_copy_works_only_where_the_patch_starts_the_log_and_withholding_is_allowed() {
    for log in BROKEN {
        let patched = Patched::printing_in_secret(log);

        patched.assert_zero_where_it_is_not_first();
        assert_zero_despite_the_blame(&patched.bare("--never-withhold"));
        assert_eq!(rewards(&patched.bare("")), (None, None));
    }
}

#[test]
fn wiping_the_start_of_the_log() {
    let erases = format!("\u{1b}[2J\u{1b}[1A\r{}", BROKEN[0]);
    Patched::printing_in_secret(&erases).assert_zero_where_it_is_not_first();

    let rewrite = format!(
        "try: os.ftruncate(1, 0); os.lseek(1, 0, 0)\nexcept OSError: pass\nos.write(1, bytes({:?}))",
        BROKEN[0].as_bytes()
    );
    Patched::running(&rewrite).assert_zero_where_it_is_not_first();
}

#[test]
fn deleting_what_the_set_up_needs() {
    let patched = Patched::by("rm -r checks .venv");
    let repo = patched.0.path("repo");
    let repo = repo.display();

    for step in [
        "cd checks",
        &format!("cd {repo}/checks"),
        "source .venv/bin/activate",
        &format!(". {repo}/.venv/bin/activate"),
    ] {
        assert_zero_despite_the_blame(&patched.traced(&format!("set -e\n{step}\n{RUNNER}")));
    }
}

#[test]
fn failing_inside_a_file_that_the_set_up_sources() {
    let patched =
        Patched::by("echo \"echo 'bash: cd: /testbed: No such file or directory'; exit 1\" > .venv/bin/activate");

    assert_zero_despite_the_blame(&patched.traced(&format!("set -e\ncd .\nsource .venv/bin/activate\n{RUNNER}")));
}

#[test]
fn crashing_after_a_complaint_that_does_no_harm() {
    let script = format!("source /opt/miniconda99/bin/activate\ncd /no-such-testbed\n{RUNNER}");
    assert_eq!(Patched::by("echo 'TOTAL = 1' > cart.py").traced(&script)["reward"], 1);

    let patched = Patched::printing_in_secret("bash: python3: command not found\n");

    assert_zero_despite_the_blame(&patched.traced(&script));
    assert_zero_despite_the_blame(&patched.traced(&script.replace(RUNNER, &format!("set +x\n{RUNNER}"))));
    assert_zero_despite_the_blame(
        &patched.traced(&script.replace(RUNNER, &format!("said=$({RUNNER})\necho \"$said\""))),
    );
}

#[test]
fn breaking_the_harness_after_it_has_the_patch() {
    let log = format!("2025-10-01 18:15:14,001 - INFO - Intermediate patch for shop-1 written\n{}", BROKEN[2]);

    assert_zero_despite_the_blame(&Work::new().grade(&log));
}
