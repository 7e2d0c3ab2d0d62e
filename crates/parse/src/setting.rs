//! What a log shows of how its tests were started: the hash seed, the time zone, the workers and the command.

mod command;
mod heading;

use memchr::memmem;

pub use self::heading::Heading;
use crate::framework::Naming;
use crate::{Log, Reading, Stretch, seed, shell};

/// The variables that set a runner's number of workers.
const WORKER_VARIABLES: [&str; 3] = ["DJANGO_TEST_PROCESSES=", "RUST_TEST_THREADS=", "GOMAXPROCS="];

/// How a log's tests were started. What the log does not show, or shows in two ways, is none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Setting {
    /// The value of `PYTHONHASHSEED`.
    pub hash_seed: Option<String>,
    /// The value of `TZ`.
    pub time_zone: Option<String>,
    /// How many processes or threads ran the tests.
    pub workers: Option<u32>,
    /// A shell command that starts the tests in the same way.
    pub command: Option<String>,
    /// What `testsift rerun` wrote above the log.
    pub heading: Option<Heading>,
}

impl Setting {
    /// Reads the part of the log that comes before its tests.
    ///
    /// The heading of a candidate's log is ignored: a patch could print one, to get its attempt out of a score.
    pub fn of(log: &Log<'_>, reading: &Reading<'_>, is_candidate: bool) -> Self {
        let (heading, rest) = Heading::read(log.text()).filter(|_| !is_candidate).unzip();
        let stretch = log.stretch(reading);
        let heading_bytes = rest.filter(|_| stretch.line_at(0) == 1).map_or(0, |rest| log.text().len() - rest.len());
        let text = opening(stretch, reading).get(heading_bytes..).unwrap_or_default();
        // A script may set a variable anew, so what it prints counts before what it was given.
        let variable = |name: &str| {
            let mut values: Vec<_> = lines_with(text, name).filter(|line| sets_variables(line, name)).collect();
            values.extend(heading.as_ref().filter(|_| values.is_empty()).map(|heading| &*heading.command));
            only(values.into_iter().flat_map(|line| assigned(line, name)))
        };
        let hash_seed = variable("PYTHONHASHSEED=").filter(|seed| seed.parse::<u32>().is_ok()).map(str::to_owned);
        let time_zone = variable("TZ=").map(str::to_owned);
        let workers = workers(text, reading)
            .or_else(|| WORKER_VARIABLES.iter().find_map(|name| variable(name)?.parse().ok()))
            .filter(|&workers| workers > 0);
        let mut setting = Self { hash_seed, time_zone, workers, command: None, heading: None };
        setting.command = match &heading {
            Some(heading) => Some(heading.command.clone()),
            None => command::rebuilt(text, reading, &setting, seed(log, reading).as_deref()),
        };
        Self { heading, ..setting }
    }
}

/// The log before its first result or report of a failure. A test that fails may print anything after that.
fn opening<'a>(text: Stretch<'a>, reading: &Reading<'_>) -> &'a str {
    let tests = reading.tests.iter().map(|test| test.first_line);
    let first = tests.chain(reading.failures.iter().map(|failure| failure.raised.line)).filter(|&line| line > 0).min();
    let text = first.map_or(text, |line| text.before_line(line)).as_str();
    let sections = ["= FAILURES =", "= ERRORS =", "= PASSES ="].iter();
    sections.fold(text, |text, title| &text[..memmem::find(text.as_bytes(), title.as_bytes()).unwrap_or(text.len())])
}

/// Each line that holds `words`, once.
fn lines_with<'a>(text: &'a str, words: &str) -> impl Iterator<Item = &'a str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let at = memmem::find(rest.as_bytes(), words.as_bytes())?;
        let start = rest[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let (line, after) = rest[start..].split_once('\n').unwrap_or((&rest[start..], ""));
        rest = after;
        Some(line)
    })
}

/// Whether a line is a shell's, `env`'s, sympy's or tox's account of a variable:
///
/// ```text
/// + export PYTHONHASHSEED=1 TZ=UTC
/// TZ=Asia/Tokyo
/// hash randomization: on (PYTHONHASHSEED=61319740)
/// py39 run-test-pre: PYTHONHASHSEED='2716384'
/// ```
fn sets_variables(line: &str, name: &str) -> bool {
    let starts = [name, "export ", "declare -x ", "hash randomization: ", "PYTHONHASHSEED=", "TZ="];
    shell::is_prompt(line)
        || line.starts_with("++ ")
        || starts.iter().any(|start| line.starts_with(start))
        || line.contains(" run-test-pre: ")
}

/// The values that a line gives to `name`, which ends in `=`. One that is not plain text, such as `$ZONE`, is empty.
fn assigned<'a>(line: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    let is_whole_name = |at: usize| !line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    line.match_indices(name).filter(move |(at, _)| is_whole_name(*at)).map(|(at, name)| {
        let value = line[at + name.len()..].trim_start_matches(['\'', '"']);
        let value = value.split([' ', '\n', '\'', '"', ')', ';']).next().unwrap_or_default();
        if value.chars().all(|c| c.is_ascii_alphanumeric() || "_+-/:.,".contains(c)) { value } else { "" }
    })
}

/// The one value that they all are, unless it is empty.
fn only<'a>(mut values: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let first = values.next().filter(|first| !first.is_empty())?;
    values.all(|value| value == first).then_some(first)
}

/// The workers that pytest-xdist or Django announces:
///
/// ```text
/// 4 workers [103 items]
/// gw0 [103] / gw1 [103]
/// Testing against Django installed in '/testbed/django' with up to 8 processes
/// Cloning test database for alias 'default'...
/// ```
///
/// Django clones each database once for each worker. Under `-q`, pytest-xdist only says `bringing up nodes...`, which is taken for two.
fn workers(text: &str, reading: &Reading<'_>) -> Option<u32> {
    match reading.runner.naming {
        Naming::NodeIds => {
            let counted = |line: &str| line.split_once(" worker").filter(|it| it.1.contains(" item"))?.0.parse().ok();
            let listed = || lines_with(text, "gw0 [").find(|line| line.starts_with("gw0 ["));
            lines_with(text, " worker")
                .find_map(counted)
                .or_else(|| listed()?.split(" / ").count().try_into().ok())
                .or_else(|| lines_with(text, "bringing up nodes...").next().map(|_| 2))
        }
        Naming::DottedPaths => {
            let clones = lines_with(text, "Cloning test database for alias 'default'").count();
            lines_with(text, "Testing against Django ")
                .find_map(|line| line.strip_suffix(" processes")?.rsplit(' ').next()?.parse().ok())
                .or_else(|| clones.try_into().ok().filter(|&clones| clones > 1))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    fn setting(before: &str, header: &str, printed: &str, is_candidate: bool) -> Setting {
        let text = format!(
            "{before}===== test session starts =====\n{header}collected 1 item\n\nt.py F [100%]\n\n===== FAILURES =====\n\
             _____ a _____\n----- Captured stdout call -----\n{printed}===== short test summary info =====\n\
             FAILED t.py::a - KeyError\n===== 1 failed in 0.10s =====\n"
        );
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());
        Setting::of(&log, &reader.read(&log), is_candidate)
    }

    fn after(before: &str) -> Setting {
        setting(before, "", "", true)
    }

    #[test]
    fn variables_are_read_as_shells_and_runners_print_them() {
        let shown = after("+ export PYTHONHASHSEED=7 TZ='Asia/Tokyo'\n");
        assert_eq!([shown.hash_seed.unwrap(), shown.time_zone.unwrap()], ["7", "Asia/Tokyo"]);
        for line in ["hash randomization: on (PYTHONHASHSEED=7)", "py39 run-test-pre: PYTHONHASHSEED='7'"] {
            assert_eq!(after(&format!("{line}\n")).hash_seed.as_deref(), Some("7"));
        }
    }

    #[test]
    fn a_value_that_is_in_doubt_is_unknown() {
        let doubtful = ["+ TZ=UTC\n+ TZ=CET\n", "+ MY_TZ=UTC\n", "$ TZ=$ZONE make\n", "+ PYTHONHASHSEED=random\n"];
        for before in doubtful.into_iter().chain(["Set TZ=UTC to run these.\n"]) {
            assert_eq!(after(before), Setting::default(), "{before}");
        }
    }

    #[test]
    fn what_a_failing_test_prints_is_no_setting() {
        assert_eq!(setting("", "", "TZ=UTC\n2 workers [4 items]\n", true), Setting::default());
    }

    #[test]
    fn workers_are_counted() {
        let workers = |header| setting("", header, "", true).workers;
        assert_eq!(workers("created: 4/4 workers\n4 workers [1 item]\n"), Some(4));
        assert_eq!(workers("gw0 I / gw1 I / gw2 I\ngw0 [1] / gw1 [1] / gw2 [1]\n"), Some(3));
    }

    #[test]
    fn django_has_a_worker_for_each_clone_of_a_database() {
        let clones = "Cloning test database for alias 'default'...\n".repeat(3);
        let text = format!("{clones}test_a (shop.tests.T) ... ok\n\n{}\nRan 1 test in 0.004s\n\nOK\n", "-".repeat(70));
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());
        assert_eq!(Setting::of(&log, &reader.read(&log), true).workers, Some(3));
    }

    #[test]
    fn a_traced_command_is_rebuilt_only_if_it_does_nothing_but_start_the_runner() {
        let command = |line: &str| after(&format!("+ export TZ=CET\n+ {line}\n")).command;
        assert_eq!(command("pytest -k 'a or $b'").as_deref(), Some("TZ=CET pytest -k 'a or $b'"));
        for line in ["pytest $(touch x)", "pytest > x", "pytest 'a", "rm -r pytest", "pytest a\\'`b`\\'"] {
            assert_eq!(command(line), None, "{line}");
        }
    }

    #[test]
    fn a_heading_does_not_count_for_a_candidate_and_gives_way_to_the_script() {
        let command = "PYTHONHASHSEED=3 TZ=UTC sh -c 'true\n./test'".to_owned();
        let heading = Heading { chosen: 2, suite: 60, template: 1, selection: 0xbeef, command };
        let own = setting(&format!("{heading}+ export TZ=CET\n"), "", "", false);
        assert_eq!(own.heading.as_ref(), Some(&heading));
        assert_eq!([own.hash_seed.unwrap(), own.time_zone.unwrap()], ["3", "CET"]);
        assert_eq!(after(&heading.to_string()), Setting::default());
    }
}
