//! The frozen module beside the real swebench 5.0.2, on mutated logs.
//!
//! It runs under `--ignored`, where `TESTSIFT_ORACLE_PYTHON` must name an interpreter that has that package.
//! `TESTSIFT_ORACLE_TRIALS` sets the number of logs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use testsift_grade::swebench::{Parser, status_map};
use testsift_grade::{Check, Task, grade};
use testsift_parse::{DecodeError, Log, Reader, Reading};

use crate::cases;
use crate::mutation::Random;

const TRIALS: usize = 5000;
/// The official SymPy and Django patterns are slow, so a long log gives only a excerpt of its lines.
const MAX_LINES: usize = 150;

fn collect_logs(folder: &Path, logs: &mut Vec<String>) {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    // The official grader is never handed the harness's own log.
    for path in paths.into_iter().filter(|path| !path.ends_with("run_instance.log")) {
        if path.is_dir() {
            collect_logs(&path, logs);
        } else if path.extension().is_some_and(|extension| extension == "log") || path.ends_with("test_output.txt") {
            logs.push(String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned());
        }
    }
}

fn excerpt(log: &str, random: &mut Random) -> String {
    let lines: Vec<_> = log.split('\n').filter(|line| line.len() < 1000).collect();
    let start = random.below(lines.len().saturating_sub(MAX_LINES) + 1);
    lines[start..].iter().take(MAX_LINES).copied().collect::<Vec<_>>().join("\n")
}

/// Names that the parser finds before or after the damage, some of them cut short.
fn some_names(known: &[String], random: &mut Random) -> Vec<String> {
    let name = |random: &mut Random| {
        let name = random.pick(known);
        let cut = if random.below(3) == 0 { name.find('[').map(|open| open + 1 + random.below(3)) } else { None };
        name[..name.floor_char_boundary(cut.unwrap_or(name.len()))].to_owned()
    };
    (0..random.below(4)).map(|_| name(random)).collect()
}

fn our_answer(task: &Task, bytes: &[u8]) -> Value {
    let (reader, log) = (Reader::new(), Log::decode(bytes).ok());
    let verdict = grade(task, log.as_ref(), &log.as_ref().map_or_else(Reading::default, |log| reader.read(log)));
    assert_eq!(verdict.disagreement.is_some(), verdict.swebench_resolved != Some(verdict.resolved));
    assert_eq!(verdict.cause.is_none(), verdict.resolved);
    let names = |keep: fn(&Check<'_>) -> bool| -> Vec<_> {
        task.names()
            .iter()
            .zip(&verdict.checks)
            .filter(|(_, check)| keep(check))
            .map(|(listed, _)| &listed.name)
            .collect()
    };
    let is_read = str::from_utf8(bytes).is_ok() || verdict.swebench_applied == Some(true);
    let statuses = status_map(task.parser().unwrap(), &String::from_utf8_lossy(if is_read { bytes } else { b"" }));
    json!({
        "statuses": statuses.iter().map(|(name, status, _)| [name, status]).collect::<Vec<_>>(),
        "applied": verdict.swebench_applied,
        "resolved": verdict.swebench_resolved,
        "success": names(|check| check.swebench_ok == Some(true)),
        "failure": names(|check| check.swebench_failed),
    })
}

#[test]
#[ignore = "needs TESTSIFT_ORACLE_PYTHON, an interpreter with swebench 5.0.2"]
fn mutated_logs_are_graded_as_the_real_package_grades_them() {
    let python = env::var_os("TESTSIFT_ORACLE_PYTHON").expect("TESTSIFT_ORACLE_PYTHON names an interpreter");
    let trials = env::var("TESTSIFT_ORACLE_TRIALS").map_or(TRIALS, |count| count.parse().unwrap());
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (mut marked, mut corpora) = (Vec::new(), Vec::new());
    cases::folders().iter().for_each(|folder| collect_logs(folder, &mut marked));
    collect_logs(&root.join("../../corpora"), &mut corpora);
    let mut command = Command::new(python);
    command.args(["-X", "utf8"]).arg(root.join("tests/grading/oracle.py"));
    let mut oracle = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(oracle.stdout.take().unwrap()).lines();

    let (mut random, mut resolved, mut rejected) = (Random::new(), 0, 0);
    for _ in 0..trials {
        let original = match random.below(4) {
            0 => random.pick(&marked).clone(),
            1 if !corpora.is_empty() => excerpt(random.pick(&corpora).as_str(), &mut random),
            _ => random.noise(),
        };
        let bytes = random.mutate(&original);
        // The one limit, which docs/grading.md states.
        if matches!(Log::decode(&bytes), Err(DecodeError::Binary)) {
            continue;
        }
        let parser = *random.pick(&Parser::ALL);
        let maps = [parser.parse(&original), parser.parse(&String::from_utf8_lossy(&bytes))];
        let found = maps.iter().flat_map(|map| map.iter()).map(|(name, ..)| name);
        let known: Vec<_> = found.chain(["t.py::a["]).map(str::to_owned).collect();
        let (fail_to_pass, pass_to_pass) = (some_names(&known, &mut random), some_names(&known, &mut random));
        let eval_type = if random.below(8) == 0 { "fail_only" } else { "pass_and_fail" };
        let trial = json!({
            "log": bytes.iter().copied().map(char::from).collect::<String>(),
            "task": {"log_parser": parser.name(), "eval_type": eval_type, "FAIL_TO_PASS": fail_to_pass, "PASS_TO_PASS": pass_to_pass},
        });
        oracle.stdin.as_mut().unwrap().write_all(format!("{trial}\n").as_bytes()).unwrap();
        let task = Task::new("task".to_owned(), fail_to_pass, pass_to_pass);
        let task = task.with_log_parser(Some(parser.name().to_owned())).with_eval_type(Some(eval_type.to_owned()));

        let ours = our_answer(&task, &bytes);

        let theirs: Value = serde_json::from_str(&answers.next().expect("the oracle stopped").unwrap()).unwrap();
        assert_eq!(ours, theirs, "{}\n{:?}", trial["task"], String::from_utf8_lossy(&bytes));
        resolved += usize::from(theirs["resolved"] == true);
        rejected += usize::from(theirs["applied"] == false);
    }
    assert!(oracle.wait().unwrap().success());
    assert!(resolved > trials / 20 && rejected > trials / 20, "{resolved} resolved and {rejected} rejected is too few");
}
