//! The frameworks that report as `unittest` does.

use crate::framework::{Closes, Framework, Naming};

pub(super) const UNITTEST: Framework = Framework {
    flag: Some("-v"),
    programs: &["runtests.py", "manage.py", "django-admin", "unittest", "nose2"],
    naming: Naming::DottedPaths,
    closes: Closes::Always,
    fail_fast: Some("-f"),
    ..Framework::named("unittest")
};
pub(super) const DJANGO: Framework = Framework {
    name: "django",
    flag: Some("--verbosity 2"),
    seed: Some(("\nUsing shuffle seed: ", "--shuffle ")),
    ..UNITTEST
};
pub(super) const NOSE2: Framework = Framework { name: "nose2", fail_fast: Some("-F"), ..UNITTEST };

/// Whose way of naming tests a run has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    #[default]
    Unittest,
    Nose2,
}
