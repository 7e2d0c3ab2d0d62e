//! The derived rows of an attempt's patch and environment.

use testsift_grade::{CheckStatus, FileChange, id_pattern};
use testsift_parse::Package;
use testsift_source::digest64;

use crate::derivation::Derived;
use crate::table::table;

table! {
    pub(crate) PatchFilesTable, |(slot, change, in_gold): (i64, &FileChange<'_>, Option<bool>)| {
        slot: i64 = slot,
        file: &str = change.path,
        added: u32 = change.added,
        removed: u32 = change.removed,
        hunks: u32 = change.hunks,
        role: Word = change.role.as_str(),
        in_gold: Option<bool> = in_gold,
    }
}

table! {
    pub(crate) PackagesTable, |(slot, package, is_project): (i64, &Package<'_>, bool)| {
        slot: i64 = slot,
        name: Repeated = &package.name,
        version: Repeated = package.version,
        line: u32 = package.line,
        is_project: bool = is_project,
    }
}

/// Whether a package is the one under test, whose version says nothing about the image: it has the repository's
/// name, or was built from a checkout, as `4.0.dev20210514051028` and `7.1.0+/71db08c05` were.
pub(super) fn is_project(package: &Package<'_>, instance_id: Option<&str>) -> bool {
    let repository = instance_id.and_then(|id| id.split_once("__")?.1.rsplit_once('-')).map(|(name, _)| name);
    repository.is_some_and(|name| name.replace('_', "-").eq_ignore_ascii_case(&package.name))
        || ["dev", "+g", "+/"].iter().any(|mark| package.version.contains(mark))
}

/// What tells one environment from another, in pieces, since a log that ends early shows only some of them.
#[derive(Debug, Default)]
pub(crate) struct Environment<'a> {
    /// Without its patch level, which only some logs show.
    pub(super) python: Option<&'a str>,
    /// A digest of the runner and its plugins.
    pub(super) runner: Option<i64>,
    /// A digest of what installers listed.
    pub(super) installed: Option<i64>,
}

impl<'a> Environment<'a> {
    pub(super) fn of(packages: &[Package<'a>], instance_id: Option<&str>) -> Self {
        let mut environment = Self::default();
        for package @ Package { name, version, .. } in packages.iter().filter(|it| !is_project(it, instance_id)) {
            if name == "python" {
                environment.python =
                    Some(version.match_indices('.').nth(1).map_or(version, |(dot, _)| &version[..dot]));
            } else {
                let digest = if package.is_installed { &mut environment.installed } else { &mut environment.runner };
                *digest = Some(digest64([&digest.unwrap_or(0).to_le_bytes(), name.as_bytes(), version.as_bytes()]));
            }
        }
        environment
    }
}

/// Whether `testsift rerun` made the log of only some of the task's tests, by its own choice or by the user's command.
pub(super) fn is_set_aside(derived: &Derived<'_>) -> bool {
    let mut checks = derived.verdict().into_iter().flat_map(|verdict| &verdict.checks);
    derived.setting.heading.as_ref().is_some_and(|heading| {
        heading.is_experiment(&derived.reading) || checks.any(|check| check.status == CheckStatus::Missing)
    })
}

/// Equal for two runs of the same tests in the same order, by one worker. None if the log shows too little to tell.
///
/// Python's runners list their tests as they ran them. Others list them as they end, which varies by itself, so for
/// those it goes by what `testsift rerun` asked for.
pub(super) fn sequence(Derived { setting, reading, seed, .. }: &Derived<'_>) -> Option<i64> {
    if setting.hash_seed.is_none() && setting.time_zone.is_none() || setting.workers.is_some_and(|it| it > 1) {
        return None;
    }
    let listed = reading.tests.iter().filter(|_| reading.runner.naming.is_python());
    let mut ran: Vec<_> = listed.filter_map(|test| Some((test.position?, test.id))).collect();
    ran.sort_unstable();
    let asked = setting.heading.as_ref().map(|heading| heading.selection);
    let start = digest64([&asked.unwrap_or(0).to_le_bytes(), seed.as_deref().unwrap_or_default().as_bytes()]);
    let add = |digest: i64, (_, id): &(u32, &str)| {
        digest64([&digest.to_le_bytes(), id_pattern(id).as_deref().unwrap_or(id).as_bytes()])
    };
    (asked.is_some() || !ran.is_empty()).then(|| ran.iter().fold(start, add))
}
