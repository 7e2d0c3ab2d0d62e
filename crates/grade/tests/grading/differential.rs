//! The frozen module beside the real swebench 5.0.2, on mutated logs.
//!
//! It runs under `--ignored`, where `TESTSIFT_ORACLE_PYTHON` must name an interpreter that has that package.
//! `TESTSIFT_ORACLE_TRIALS` sets the number of logs for each parser, and `TESTSIFT_ORACLE_LOGS` names a folder of
//! more logs to start from.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use testsift_grade::swebench::{Parser, status_map};
use testsift_grade::{Check, Task, grade};
use testsift_parse::{Log, Reader, Reading};

use crate::cases;
use crate::mutation::Random;
use crate::samples::{command, sample};

const TRIALS: usize = 700;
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
    assert_eq!(verdict.disagreement.is_some(), verdict.swebench_resolved != verdict.resolved);
    assert_eq!(verdict.cause.is_none(), verdict.resolved == Some(true));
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

/// The real package, in a process of its own.
struct Oracle {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Oracle {
    fn start() -> Self {
        let mut command =
            Command::new(env::var_os("TESTSIFT_ORACLE_PYTHON").expect("TESTSIFT_ORACLE_PYTHON is not set"));
        command.args(["-X", "utf8", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/grading/oracle.py")]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    fn answer(&mut self, task: &Value, log: &[u8]) -> Value {
        let trial = json!({"log": log.iter().copied().map(char::from).collect::<String>(), "task": task});
        self.process.stdin.as_mut().unwrap().write_all(format!("{trial}\n").as_bytes()).unwrap();
        serde_json::from_str(&self.answers.next().expect("the oracle stopped").unwrap()).unwrap()
    }

    /// Damages `original`, makes up lists, and returns the answer on which both graders agree.
    fn compare(&mut self, parser: Parser, original: &str, random: &mut Random) -> Value {
        let bytes = random.mutate(original);
        // A log that is refused as binary or blank has no text to grade, as docs/grading.md states.
        if Log::decode(&bytes).is_err() {
            return Value::Null;
        }
        let maps = [parser.parse(original), parser.parse(&String::from_utf8_lossy(&bytes))];
        let found = maps.iter().flat_map(|map| map.iter()).map(|(name, ..)| name);
        let known: Vec<_> = found.chain(["t.py::a["]).map(str::to_owned).collect();
        let (fail_to_pass, pass_to_pass) = (some_names(&known, random), some_names(&known, random));
        let eval_type = if random.below(8) == 0 { "fail_only" } else { "pass_and_fail" };
        let (log_parser, instance_id, version) = *random.pick(&ways_to(parser));
        let row = json!({
            "instance_id": instance_id, "version": version, "log_parser": log_parser, "eval_type": eval_type,
            "FAIL_TO_PASS": fail_to_pass, "PASS_TO_PASS": pass_to_pass,
        });
        let task = Task::new(instance_id.to_owned(), fail_to_pass, pass_to_pass).with_version(Some(version.to_owned()));
        let task = task.with_log_parser(Some(log_parser.to_owned())).with_eval_type(Some(eval_type.to_owned()));
        assert_eq!(task.parser(), Some(parser));

        let theirs = self.answer(&row, &bytes);

        assert_eq!(our_answer(&task, &bytes), theirs, "{row}\n{:?}", String::from_utf8_lossy(&bytes));
        theirs
    }
}

/// Each `log_parser`, instance and version that leads to `parser`.
fn ways_to(parser: Parser) -> Vec<(&'static str, &'static str, &'static str)> {
    let ids = ["j-9141", "j-8047", "j-8167-a", "j-8761", "j-8771", "i-j-2005", "i-j-2006", "j-1"];
    let versions = ["1.27", "1.2", "2.9", "3", "9.5", "10.0", "10.1", "10.2", "v3"];
    let choosing = [Parser::Jekyll, Parser::ImmutableJs, Parser::Next, Parser::Lighthouse];
    let all = choosing.into_iter().chain([Parser::named(parser.name()).unwrap()]);
    let all = all.flat_map(|named| ids.into_iter().flat_map(move |id| versions.map(|version| (named, id, version))));
    let leading = all.filter(|(named, id, version)| named.for_task(id, Some(version)) == Some(parser));
    leading.map(|(named, id, version)| (named.name(), id, version)).collect()
}

#[test]
#[ignore = "needs TESTSIFT_ORACLE_PYTHON, an interpreter with swebench 5.0.2"]
fn mutated_logs_are_graded_as_the_real_package_grades_them() {
    let trials = env::var("TESTSIFT_ORACLE_TRIALS").map_or(TRIALS, |count| count.parse().unwrap());
    let mut logs = Vec::new();
    cases::folders().iter().for_each(|folder| collect_logs(folder, &mut logs));
    collect_logs(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpora")), &mut logs);
    env::var_os("TESTSIFT_ORACLE_LOGS").inspect(|folder| collect_logs(Path::new(folder), &mut logs));
    let mut oracle = Oracle::start();

    // `Next` always chooses another.
    for parser in Parser::all().filter(|parser| *parser != Parser::Next) {
        let (mut random, sample) = (Random::new(), sample(parser));
        sample.iter().for_each(|sample| random.take_fragments_from(sample));
        let reads = |log: &&String| !parser.parse(&[command(parser), log].concat()).is_empty();
        let real: Vec<_> = logs.iter().filter(reads).collect();
        let (mut read, mut resolved, mut rejected) = (0, 0, 0);
        for _ in 0..trials {
            let original = match (random.below(4), &sample) {
                (0 | 1, Some(sample)) => sample.clone(),
                (1 | 2, _) if !real.is_empty() => {
                    [command(parser), &excerpt(random.pick(&real).as_str(), &mut random)].concat()
                }
                _ => [command(parser), &random.noise()].concat(),
            };
            let answer = oracle.compare(parser, &original, &mut random);
            read += usize::from(answer["statuses"].as_array().is_some_and(|statuses| !statuses.is_empty()));
            resolved += usize::from(answer["resolved"] == true);
            rejected += usize::from(answer["applied"] == false);
        }
        let figures =
            format!("{parser:?}: {} real logs, {read} read, {resolved} resolved, {rejected} rejected", real.len());
        println!("{figures}");
        let always_raises = parser.try_parse("").is_none();
        assert!(always_raises || read > trials / 10 && resolved > trials / 100 && rejected > trials / 50, "{figures}");
    }
    assert!(oracle.process.wait().unwrap().success());
}
