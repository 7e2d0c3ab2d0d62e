//! How a runner is told the tests and the workers of a trial.

use testsift_parse::{Log, Naming, Reading, Setting, packages, seed};

use crate::TestCommand;
use crate::command::Variables;
use crate::trial::Trial;

/// The workers of a parallel trial. They overlap even on one core.
const WORKERS: u32 = 4;

/// What the first log shows of the runner.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Runner {
    Pytest {
        has_xdist: bool,
        /// Its configuration starts workers, unless it is told not to.
        starts_workers: bool,
        /// pytest-randomly is there, or the log is too quiet to tell. It would undo any order.
        may_shuffle: bool,
    },
    /// `unittest` or Django. The second takes a number of processes only if it was asked for some.
    Unittest { has_workers: bool },
    /// Another runner, with the variable that sets its workers if it has one.
    Other(Option<&'static str>),
    #[default]
    Unknown,
}

impl Runner {
    pub(crate) fn of(log: &Log<'_>, reading: &Reading<'_>, command: &TestCommand) -> Self {
        let starts_workers = Setting::of(log, reading, false).workers.is_some_and(|workers| workers > 1);
        match (reading.runner.naming, reading.framework) {
            (Naming::NodeIds, _) => Self::Pytest {
                has_xdist: starts_workers || packages(log, reading).iter().any(|package| package.name == "xdist"),
                starts_workers,
                may_shuffle: !command.mentions("randomly")
                    && (reading.runner_version.is_none()
                        || seed(log, reading).is_some_and(|seed| seed.starts_with("--randomly"))),
            },
            (Naming::DottedPaths, _) => {
                Self::Unittest { has_workers: starts_workers || command.mentions("--parallel") }
            }
            (_, Some("cargo")) => Self::Other(Some("RUST_TEST_THREADS")),
            (_, Some("go")) => Self::Other(Some("GOMAXPROCS")),
            _ => Self::Other(None),
        }
    }

    pub(crate) fn has_workers(self) -> bool {
        matches!(
            self,
            Self::Pytest { has_xdist: true, .. } | Self::Unittest { has_workers: true } | Self::Other(Some(_))
        )
    }

    pub(crate) fn takes_ids(self) -> bool {
        matches!(self, Self::Pytest { .. } | Self::Unittest { .. })
    }

    /// Whether it runs the test when given this id, and takes the id for neither an option nor a file of arguments.
    pub(crate) fn can_name(self, id: &str) -> bool {
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
        match self {
            Self::Pytest { .. } => id.contains("::") && !id.starts_with(['-', '@']) && !id.contains(char::is_control),
            Self::Unittest { .. } => id.split('.').all(is_name) && !id.starts_with("unittest.loader."),
            Self::Other(_) | Self::Unknown => false,
        }
    }

    /// `addopts` is the user's own `PYTEST_ADDOPTS`, which is kept.
    pub(crate) fn variables(self, trial: &Trial, addopts: &str) -> Variables {
        let workers = if trial.parallel { WORKERS } else { 1 };
        let own = match self {
            Self::Pytest { starts_workers, may_shuffle, .. } => {
                let mut options = String::new();
                options += if may_shuffle { " -p no:randomly" } else { "" };
                if trial.parallel || starts_workers {
                    options += &format!(" -n {}", if trial.parallel { workers } else { 0 });
                }
                (!options.is_empty()).then(|| ("PYTEST_ADDOPTS", format!("{addopts}{options}").trim().to_owned()))
            }
            Self::Unittest { has_workers: true } => Some(("DJANGO_TEST_PROCESSES", workers.to_string())),
            Self::Other(Some(name)) => Some((name, workers.to_string())),
            _ => None,
        };
        let common = [("PYTHONHASHSEED", trial.hash_seed.to_string()), ("TZ", trial.time_zone.clone())];
        common.into_iter().chain(own).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}
