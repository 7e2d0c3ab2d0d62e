//! The user's test command, and the command line that it gives for one run.

use std::borrow::Cow;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::RerunError;

const TESTS: &str = "{tests}";
const ENV: &str = "{env}";

/// The names and values of environment variables.
pub(crate) type Variables = Vec<(String, String)>;

/// A program and its arguments, in which `{tests}` stands for test ids and `{env}` for `-e NAME=VALUE` options.
#[derive(Debug, Clone)]
pub struct TestCommand {
    words: Vec<String>,
    /// What `{tests}` stands for when all the tests should run.
    suite: Vec<String>,
}

impl TestCommand {
    /// Refuses a command that starts a container and passes it no variables: all would seem held, and none would be.
    pub fn new(words: Vec<String>, suite: Vec<String>) -> Result<Self, RerunError> {
        let command = Self { words, suite };
        if !command.suite.is_empty() && !command.takes_tests() {
            return Err(RerunError::NoPlaceForSuite);
        }
        let parts: Vec<_> = command.words.iter().flat_map(|word| word.split_whitespace()).collect();
        let is_engine = |part: &&str| {
            let name = Path::new(part).file_name().and_then(|name| name.to_str());
            matches!(name, Some("docker" | "podman" | "nerdctl" | "docker-compose"))
        };
        let after_engine = parts.iter().position(is_engine).map_or(&[][..], |at| &parts[at + 1..]);
        let starts_container = after_engine.iter().take(4).any(|part| ["run", "exec"].contains(part));
        let passes = |name| after_engine.iter().any(|part| part.trim_start_matches("--env=") == name);
        if starts_container && !command.mentions(ENV) && !(passes("PYTHONHASHSEED") && passes("TZ")) {
            return Err(RerunError::NoVariables);
        }
        Ok(command)
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.words.iter().any(|word| word.contains(text))
    }

    pub(crate) fn takes_tests(&self) -> bool {
        self.mentions(TESTS)
    }

    /// How many bytes of ids the system is sure to take: less in one argument than in many.
    pub(crate) fn room(&self) -> usize {
        let is_inside_a_word = self.words.iter().any(|word| word.contains(TESTS) && word != TESTS);
        match (cfg!(windows), is_inside_a_word) {
            (true, _) => 30_000,
            (false, true) => 120_000,
            (false, false) => 900_000,
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        digest(&[&self.words[..], &self.suite].concat())
    }

    /// The words of one run. Inside a longer word, such as the script of `sh -c`, what is filled in is quoted.
    pub(crate) fn fill(&self, variables: &Variables, tests: &[String]) -> Vec<String> {
        let tests = if tests.is_empty() { &self.suite } else { tests };
        let options = variables.iter().flat_map(|(name, value)| ["-e".to_owned(), format!("{name}={value}")]);
        let options: Vec<_> = options.collect();
        let fill = |word: &String| match word.as_str() {
            TESTS => tests.to_vec(),
            ENV => options.clone(),
            script => {
                let pieces: Vec<_> = script.split(TESTS).map(|piece| piece.replace(ENV, &joined(&options))).collect();
                vec![pieces.join(&joined(tests))]
            }
        };
        self.words.iter().flat_map(fill).collect()
    }
}

pub(crate) fn digest(words: &[String]) -> u64 {
    words.iter().fold(0, |digest, word| xxh3_64_with_seed(word.as_bytes(), digest))
}

/// The line that makes a shell run `words` with `variables`.
pub(crate) fn shell_line(variables: &Variables, words: &[String]) -> String {
    let assignments: String = variables.iter().map(|(name, value)| format!("{name}={} ", quoted(value))).collect();
    assignments + &joined(words)
}

pub(crate) fn quoted(word: &str) -> Cow<'_, str> {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or(Cow::Borrowed("''"))
}

fn joined(words: &[String]) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> Result<TestCommand, RerunError> {
        TestCommand::new(shlex::split(line).unwrap(), Vec::new())
    }

    #[test]
    fn ids_stay_whole_words_in_arguments_and_in_a_script() {
        let tests = ["t.py::a[it's $HOME; {env}]".to_owned(), "t.py::b".to_owned()];
        let variables = vec![("TZ".to_owned(), "a b".to_owned())];

        let words = command("docker run {env} image {tests}").unwrap().fill(&variables, &tests);
        assert_eq!(words, ["docker", "run", "-e", "TZ=a b", "image", &tests[0], &tests[1]]);
        assert_eq!(shlex::split(&shell_line(&variables, &words)).unwrap()[1..], words);
        let script = command("sh -c 'pytest {tests}'").unwrap().fill(&variables, &tests);
        assert_eq!(shlex::split(&script[2]).unwrap(), ["pytest", &tests[0], &tests[1]]);
        assert_eq!(command("pytest {tests}").unwrap().fill(&variables, &[]), ["pytest"]);
    }

    #[test]
    fn the_suite_runs_unless_tests_are_chosen() {
        let command =
            |words: &[&str]| TestCommand::new(words.iter().map(|&it| it.into()).collect(), vec!["t.py".into()]);
        let filled = |tests: &[String]| command(&["pytest", TESTS]).unwrap().fill(&Vec::new(), tests);

        assert_eq!([filled(&[]), filled(&["t.py::a".into()])], [["pytest", "t.py"], ["pytest", "t.py::a"]]);
        assert!(command(&["pytest"]).is_err());
    }

    #[test]
    fn a_container_must_be_given_the_variables() {
        for line in ["docker run image pytest", "sudo /bin/podman exec box pytest", "sh -c 'docker compose run app'"] {
            assert!(command(line).is_err(), "{line}");
        }
        for line in ["docker run -e PYTHONHASHSEED --env=TZ image pytest", "pytest tests/docker {tests}"] {
            assert!(command(line).is_ok(), "{line}");
        }
    }
}
