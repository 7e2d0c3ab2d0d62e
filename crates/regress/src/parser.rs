//! The things that can stand on one side of a comparison.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use testsift_grade::{Listed, Matcher, Task, grade, swebench};
use testsift_parse::{Grammar, Log, Reader, Test};

use crate::answer::{Answer, Case, Fault, Meaning, Reply, Statuses, word};
use crate::python::{Python, PythonOptions};
use crate::{Corpus, Recording, RegressError};

/// One side of a comparison.
#[derive(Debug)]
pub struct Parser {
    label: String,
    engine: Engine,
}

#[derive(Debug)]
enum Engine {
    Exact(Reader),
    Swebench,
    Published,
    Python(Python),
    Recorded(Recording),
}

impl Parser {
    /// Loads `exact`, `swebench`, `published`, `FILE.py:FUNCTION`, a folder with a parser for each task, a TOML grammar,
    /// a saved snapshot, or a Python interpreter or virtual environment that has swebench. Python code is started here, so that a mistake shows at once.
    pub fn open(spec: &str, corpus: &Corpus<'_>, options: &PythonOptions) -> Result<Self, RegressError> {
        let path = Path::new(spec);
        let python = |started: Result<Python, String>| {
            started.map(Engine::Python).map_err(|problem| RegressError::load(spec, problem))
        };
        let is_python =
            |name: &std::ffi::OsStr| ["python", "pypy"].iter().any(|p| name.to_string_lossy().starts_with(p));
        let engine = match spec {
            "exact" => Engine::Exact(corpus.reader.clone()),
            "swebench" => Engine::Swebench,
            "published" => Engine::Published,
            _ if let Some((file, function)) = spec.rsplit_once(':').filter(|(file, _)| file.ends_with(".py")) => {
                Path::new(file).metadata().map_err(RegressError::read(Path::new(file)))?;
                python(Python::function(file, function, options))?
            }
            _ if spec.ends_with(".py") => {
                return Err(RegressError::load(spec, format!("name a function: {spec}:NAME")));
            }
            _ if spec.ends_with(".toml") => {
                let source = std::fs::read_to_string(path).map_err(RegressError::read(path))?;
                let grammar = Grammar::from_toml(&source).map_err(|error| RegressError::load(spec, error))?;
                Engine::Exact(Reader::new().with_grammar(grammar))
            }
            _ if is_recording(path) => Engine::Recorded(Recording::load(path)?),
            _ if let Some(inner) =
                ["bin/python", "Scripts/python.exe"].iter().map(|p| path.join(p)).find(|p| p.is_file()) =>
            {
                python(Python::package(&inner, options))?
            }
            _ if path.is_dir() => python(Python::folder(spec, options))?,
            _ if path.file_name().is_some_and(is_python) => python(Python::package(path, options))?,
            _ => return Err(RegressError::UnknownParser { parser: spec.to_owned() }),
        };
        let label = match &engine {
            Engine::Python(python) if let Some(version) = python.version() => format!("{spec} (swebench {version})"),
            _ => spec.to_owned(),
        };
        Ok(Self { label, engine })
    }

    /// How it was named, with the version of an installed swebench.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub(crate) fn reader(&self) -> Option<&Reader> {
        if let Engine::Exact(reader) = &self.engine { Some(reader) } else { None }
    }

    pub(crate) fn recording(&self) -> Option<&Recording> {
        if let Engine::Recorded(recording) = &self.engine { Some(recording) } else { None }
    }

    /// Whether it is the harness's own word, which only [`crate::published`] can give.
    pub(crate) fn is_published(&self) -> bool {
        matches!(self.engine, Engine::Published)
    }

    pub(crate) fn ask(&self, case: Case<'_>) -> Reply {
        match &self.engine {
            Engine::Exact(reader) => Ok(exact(reader, case)).into(),
            Engine::Swebench => official(case).into(),
            Engine::Published => Err(Fault::NotPublished).into(),
            Engine::Python(python) => python.ask(case),
            Engine::Recorded(recording) => recording.answer(case).into(),
        }
    }
}

pub(crate) fn is_recording(path: &Path) -> bool {
    let mut start = Vec::new();
    let read =
        path.is_file() && std::fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok();
    read && String::from_utf8_lossy(&start).contains(Recording::MARK)
}

/// The true statuses, under the names that the task's official parser would give, so that the two can be compared.
///
/// A task that has none has its own parser, whose spelling only its lists show.
fn exact(reader: &Reader, case: Case<'_>) -> Answer {
    let Ok(log) = Log::decode(case.bytes) else {
        return Answer { resolved: case.task.map(|_| false), ..Answer::default() };
    };
    let reading = reader.read(&log);
    let lines: Vec<_> = log.text().split('\n').collect();
    let line = |test: &Test<'_>| lines.get((test.first_line as usize).wrapping_sub(1)).copied().unwrap_or_default();
    let names: Vec<_> = match case.official() {
        None => {
            let (matcher, mut listed) = (Matcher::new(&reading), HashMap::new());
            for Listed { name, .. } in case.task.map_or(&[][..], Task::names) {
                listed.extend(matcher.tests_named(name).into_iter().map(|test| (test.id, name.as_str())));
            }
            reading.tests.iter().map(|test| listed.get(test.id).copied().unwrap_or(test.id).to_owned()).collect()
        }
        Some(parser) if parser.is_python() => {
            reading.tests.iter().map(|test| swebench::spelling_in(parser, test, line(test))).collect()
        }
        Some(parser) => swebench::spellings(parser, &reading, log.as_utf8().unwrap_or(log.text())),
    };
    let mut statuses = Statuses::new();
    for (test, name) in reading.tests.iter().zip(names) {
        let status = statuses.entry(name).or_default();
        if Meaning::of(word(test)) > Meaning::of(status) {
            word(test).clone_into(status);
        }
    }
    Answer { statuses, resolved: case.task.map(|task| grade(task, Some(&log), &reading).resolved == Some(true)) }
}

fn official(case: Case<'_>) -> Result<Answer, Fault> {
    let parser = case.official().ok_or(Fault::NoParser)?;
    let statuses = case.official_statuses().iter().map(|(name, status, _)| (name.into(), status.into())).collect();
    let resolves = |task| std::str::from_utf8(case.bytes).is_ok_and(|text| swebench::resolves_log(task, parser, text));
    Ok(Answer { statuses, resolved: case.task.map(resolves) })
}
