//! What each program in an agent's command line is, as far as tests go.

use super::script::Script;
use super::shell::{self, SimpleCommand};

/// A shell inside a shell inside a shell is followed, and no deeper.
const MOST_SHELLS: usize = 3;

/// Words that only say how the rest of the command is to be run.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "!", "{", "bundle", "bunx", "command", "conda", "coverage", "do", "docker", "elif", "else", "env", "exec", "hatch", "if",
    "mamba", "micromamba", "nice", "nohup", "npx", "pdm", "pipenv", "pixi", "poetry", "stdbuf", "sudo", "then", "time",
    "timeout", "until", "uv", "uvx", "while", "xargs", "xvfb-run",
];
/// Programs that print files.
const VIEWERS: &[&str] =
    &["awk", "bat", "cat", "diff", "egrep", "grep", "head", "less", "more", "nl", "rg", "sed", "sort", "tac", "tail"];
/// Other programs that run none of the project's code.
#[rustfmt::skip]
const INERT: &[&str] = &[
    "[", "[[", "}", ".", "add", "apply_patch", "apt", "apt-get", "cd", "chmod", "cp", "curl", "cut", "done", "echo", "exit",
    "export", "false", "fi", "find", "for", "gh", "git", "install", "kill", "list", "ln", "ls", "mkdir", "mv", "patch", "pgrep",
    "pip", "pip3", "pkill", "printf", "ps", "pwd", "rm", "set", "show", "sleep", "source", "tar", "tee", "test", "touch", "tr",
    "tree", "true", "type", "uniq", "unset", "unzip", "wc", "wget", "which",
];
/// Runners and their Python modules, whose arguments choose tests.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "ava", "bats", "jest", "mocha", "nose", "nose2", "nosetests", "phpunit", "prove", "py.test", "pytest", "rspec",
    "runtests.py", "trial", "twisted.trial", "unittest", "vitest", "doctest",
];
/// Programs that run tests which their arguments do not name.
const SUITES: &[&str] = &["ctest", "karma", "nox", "stestr", "tox"];
/// Programs with a subcommand `test` whose arguments choose tests.
const PYTHON_TOOLS: &[&str] = &["django", "django-admin", "django-admin.py", "manage.py"];
/// Other programs with a subcommand or a target that runs tests.
#[rustfmt::skip]
const BUILD_TOOLS: &[&str] = &[
    "ant", "bazel", "bun", "cargo", "composer", "deno", "dotnet", "go", "gradle", "gradlew", "just", "make", "meson", "mix",
    "mvn", "mvnw", "npm", "pnpm", "rails", "rake", "sbt", "setup.py", "swift", "yarn",
];
/// Options with which a runner runs nothing.
const IDLE_OPTIONS: &[&str] = &[
    "--co",
    "--collect-only",
    "--fixtures",
    "--help",
    "--list",
    "--listTests",
    "--markers",
    "--no-run",
    "--version",
    "-h",
];

/// One program in a command line.
#[derive(Debug, PartialEq)]
pub(super) enum Invocation {
    /// A test runner, with the arguments that may choose its tests.
    Runner(Vec<String>),
    /// Another program or script, by its path.
    Program(String),
    /// Code that the command line holds, as after `python -c`.
    Code(Script),
    /// It prints these files.
    Viewer(Vec<String>),
    /// It writes this text, or a program's output, to a file.
    Writer { file: String, text: String },
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn invocations(line: &str) -> Vec<Invocation> {
    let mut found = Vec::new();
    add_line(line, MOST_SHELLS, &mut found);
    found
}

fn add_line(line: &str, shells: usize, found: &mut Vec<Invocation>) {
    for SimpleCommand { words, mut writes, input } in shell::split(line) {
        let words = launched(&words);
        match words.split_first().map(|(first, arguments)| (file_name(first), arguments)) {
            Some(("bash" | "sh" | "zsh", [flag, line, ..])) if flag.ends_with('c') && flag.starts_with('-') => {
                shells.checked_sub(1).inspect(|&shells| add_line(line, shells, found));
            }
            Some(("tee", files)) => writes.extend_from_slice(files),
            _ => found.extend(of_program(words, &input)),
        }
        let text = || if input.is_empty() { words.join(" ") } else { input.clone() };
        found.extend(writes.into_iter().take(4).map(|file| Invocation::Writer { file, text: text() }));
    }
}

/// The words from the program on: `pytest -x` of `CI=1 timeout 60 conda run -n app pytest -x`.
pub(super) fn launched(words: &[String]) -> &[String] {
    let is_assignment = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '-']));
    let words = &words[words.iter().take_while(|word| is_assignment(word)).count()..];
    if !words.first().is_some_and(|first| LAUNCHERS.contains(&file_name(first))) {
        return words;
    }
    let is_known = |word: &String| {
        let name = file_name(word);
        [VIEWERS, INERT, RUNNERS, SUITES, PYTHON_TOOLS, BUILD_TOOLS].iter().any(|names| names.contains(&name))
            || is_interpreter(name)
            || word.contains('/') && !is_assignment(word)
    };
    words.iter().position(is_known).map_or(words, |start| &words[start..])
}

fn is_interpreter(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    ["bash", "node", "perl", "php", "pypy", "python", "ruby", "sh", "zsh"].contains(&name)
}

fn of_program(words: &[String], input: &str) -> Option<Invocation> {
    let (program, arguments) = words.split_first()?;
    let name = file_name(program);
    if !is_interpreter(name) {
        return of_file(program, arguments);
    }
    let mut rest = arguments;
    while let Some((word, after)) = rest.split_first() {
        rest = match word.as_str() {
            "-c" | "-e" => return Some(Invocation::Code(Script::of(after.first()?))),
            "--test" => return Some(Invocation::Runner(Vec::new())),
            "-W" | "-X" => after.get(1..)?,
            _ if word.starts_with('-') => after,
            _ => {
                let (file, arguments) = launched(rest).split_first()?;
                return of_file(file, arguments);
            }
        };
    }
    (!input.is_empty()).then(|| Invocation::Code(Script::of(input)))
}

/// For a program, a script or a Python module.
fn of_file(path: &str, arguments: &[String]) -> Option<Invocation> {
    let name = file_name(path);
    let is_test_target = |word: &String| {
        let target = word.split([':', '-']).find(|part| !part.is_empty()).unwrap_or_default();
        let ends_as_task = word.ends_with(":test");
        !word.starts_with('-')
            && (["check", "nextest", "spec", "t", "test", "tests", "verify"].contains(&target) || ends_as_task)
    };
    let chosen = if RUNNERS.contains(&name) || path.ends_with("bin/test") {
        arguments
    } else if PYTHON_TOOLS.contains(&name) && arguments.first().is_some_and(|first| first == "test") {
        &arguments[1..]
    } else if name == "cargo" && arguments.first().is_some_and(|first| first == "check") {
        return None;
    } else if SUITES.contains(&name)
        || BUILD_TOOLS.contains(&name)
            && arguments.iter().any(|word| is_test_target(word) || RUNNERS.contains(&&**word))
            && !arguments.first().is_some_and(|first| INERT.contains(&&**first) && first != "test")
    {
        &[]
    } else if VIEWERS.contains(&name) {
        return Some(Invocation::Viewer(arguments.to_vec()));
    } else {
        return (!INERT.contains(&name)).then(|| Invocation::Program(path.to_owned()));
    };
    let is_idle = arguments.iter().any(|word| IDLE_OPTIONS.contains(&word.as_str()));
    (!is_idle).then(|| Invocation::Runner(chosen.to_vec()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runner(line: &str) -> Option<String> {
        invocations(line)
            .into_iter()
            .find_map(|it| if let Invocation::Runner(words) = it { Some(words.join(" ")) } else { None })
    }

    #[test]
    fn a_runner_is_found_behind_whatever_launches_it() {
        for (line, arguments) in [
            ("cd /testbed && python3.9 -W ignore -m pytest t.py -x 2>&1 | tail -5", "t.py -x"),
            ("PYTHONPATH=. timeout 60 conda run -n app .venv/bin/pytest t.py", "t.py"),
            ("python -m coverage run -m unittest shop", "shop"),
            ("python ./tests/runtests.py forms_tests", "forms_tests"),
            ("bash -lc 'bin/test sympy/core'", "sympy/core"),
            ("python manage.py test shop", "shop"),
            ("go test ./cart", ""),
            ("npm run test:unit", ""),
            ("./gradlew :core:test", ""),
        ] {
            assert_eq!(runner(line).as_deref(), Some(arguments), "{line}");
        }
    }

    #[test]
    fn naming_a_runner_is_not_running_it() {
        for line in [
            "pip install pytest",
            "uv pip install pytest",
            "python -m pip install pytest",
            "npm install jest",
            "grep -rn pytest setup.cfg",
            "pytest --version",
            "cargo check",
            "echo 'run pytest'",
            "cat > t.sh <<EOF\npytest\nEOF",
            "test -w /tmp",
        ] {
            assert_eq!(runner(line), None, "{line}");
        }
    }
}
