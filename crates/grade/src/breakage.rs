//! Whether what kept the tests from loading, or broke tests that passed before, is the patch's doing or the image's.

use crate::examine::{Circumstances, Examined};
use crate::{Blame, Cause, Patch, Role};

/// What a newer pytest says when it rejects a suite that was written for an older one.
const REJECTIONS: [&str; 9] = [
    "'yield' keyword is allowed in fixtures",
    "yield tests were removed",
    "called directly. Fixtures are not meant",
    "arks applied to fixtures",
    "arks cannot be applied to fixtures",
    "'pytest_plugins' in a non-top-level conftest",
    "is using nose-specific method",
    "exceptions must be derived from Warning, not",
    "unrecognized arguments: --",
];

/// The deciding failures that go beyond the task itself: those that stopped the tests, or else of PASS_TO_PASS tests.
pub(crate) struct Breakage<'b, 'a> {
    failures: Vec<&'b Examined<'a>>,
    /// Whether every other deciding failure raised the same as one of those.
    explains_all: bool,
    circumstances: Circumstances<'b>,
}

/// What an import or an attribute did not find.
struct Missing<'a> {
    /// The top package.
    package: &'a str,
    /// The name that a patch would have to mention in order to have caused it.
    name: &'a str,
}

impl<'b, 'a> Breakage<'b, 'a> {
    pub(crate) fn of(
        cause: Cause,
        deciding: &[&'b Examined<'a>],
        passed_before: impl Fn(&Examined<'_>) -> bool,
        circumstances: Circumstances<'b>,
    ) -> Self {
        let is_broken = |failure: &&Examined<'_>| match cause {
            Cause::CollectionError | Cause::SetupCrash => failure.stops_the_tests(),
            Cause::F2pFailed | Cause::P2pFailed => passed_before(failure),
            _ => false,
        };
        let (failures, others): (Vec<_>, Vec<_>) = deciding.iter().copied().partition(is_broken);
        let raised = |failure: &'b Examined<'a>| (failure.raised.exception, failure.message());
        let said: foldhash::HashSet<_> = failures.iter().copied().map(raised).collect();
        let explains_all = others.into_iter().map(raised).all(|other| other.1.is_some() && said.contains(&other));
        Self { failures, explains_all, circumstances }
    }

    /// The blame, where the failures and the patch settle it.
    pub(crate) fn blame(&self) -> Option<Blame> {
        let patch = self.circumstances.patch.filter(|_| !self.failures.is_empty())?;
        let imports_it =
            |failure: &&Examined<'_>| failure.in_patch == Some(true) && failure.message().and_then(missing).is_some();
        if self.failures.iter().any(imports_it) {
            return Some(Blame::Patch);
        }
        let is_foreign =
            |failure: &&Examined<'_>| !passes_through(failure, patch) && self.is_the_images(failure, patch);
        (self.explains_all && self.failures.iter().all(is_foreign)).then_some(Blame::Environment)
    }

    /// The failures, unless something ties them to this patch. If other patches share them, no patch caused them.
    ///
    /// A name that the project itself lacks is not among those: the tests ask for what gold adds, and every patch that
    /// does not add it fails alike.
    pub(crate) fn shareable(&self) -> &[&'b Examined<'a>] {
        let is_tied = |failure: &&Examined<'_>| {
            self.circumstances.patch.is_none_or(|patch| passes_through(failure, patch))
                // Python 3.6 does not say from where.
                || failure.message().is_some_and(|said| said.starts_with("cannot import name") && missing(said).is_none())
                || failure.message().and_then(missing).is_some_and(|it| self.is_own(it.package, failure))
        };
        if self.explains_all && !self.failures.iter().any(is_tied) { &self.failures } else { &[] }
    }

    fn is_the_images(&self, failure: &Examined<'_>, patch: &Patch<'_>) -> bool {
        let detail = failure.traceback.detail.as_deref().unwrap_or_default();
        if let Some(Missing { package, name }) = missing(detail) {
            return !self.is_own(package, failure) && !patch.mentions(name);
        }
        let class = failure.raised.exception.unwrap_or_default();
        let is_rejected = class.starts_with("Pytest")
            || class == "PluginValidationError"
            || REJECTIONS.iter().any(|rejection| detail.contains(rejection));
        if is_rejected {
            let sets_up_tests = patch.files().iter().any(|file| matches!(file.role(), Role::Test | Role::Config));
            return !sets_up_tests && !self.is_own("pytest", failure);
        }
        // A file that the patch left alone is written for another Python.
        let untouched = |path| !patch.files().iter().any(|file| file.has_path(path));
        let innermost = failure.traceback.frames.first().filter(|frame| frame.file.ends_with(".py"));
        class == "SyntaxError" && failure.stops_the_tests() && innermost.is_some_and(|frame| untouched(frame.file))
    }

    /// Whether a package is the project's: its repository has that name, or one of its folders or files does.
    fn is_own(&self, package: &str, failure: &Examined<'_>) -> bool {
        let Circumstances { task, patch, gold_files } = self.circumstances;
        let repository = task.and_then(|task| task.instance_id().split_once("__")).map(|(_, rest)| rest);
        let repository = repository.map(|rest| rest.rsplit_once('-').map_or(rest, |(name, _)| name).replace('-', "_"));
        let frames = failure.traceback.frames.iter().filter(|frame| frame.in_project).map(|frame| frame.file);
        let patched = patch.into_iter().flat_map(|patch| patch.files()).map(|file| file.path());
        let mut paths = frames.chain(patched).chain(gold_files.into_iter().flatten().copied());
        let is_named =
            |part: &str| part.trim_end_matches(".py").trim_start_matches('_') == package.trim_start_matches('_');
        repository.is_some_and(|name| name.eq_ignore_ascii_case(package))
            || paths.any(|path| path.split('/').take(2).any(is_named))
    }
}

/// Whether any frame is on a line that the patch added.
fn passes_through(failure: &Examined<'_>, patch: &Patch<'_>) -> bool {
    failure.traceback.frames.iter().any(|frame| patch.added(frame))
}

/// Reads what is missing, anywhere in a message, since frameworks wrap these in their own:
///
/// ```text
/// Could not import extension sphinx.builders.latex (exception: No module named 'roman')
/// cannot import name 'url_quote' from 'werkzeug.urls' (/opt/lib/python3.11/site-packages/werkzeug/urls.py)
/// module 'numpy' has no attribute 'float'
/// ```
fn missing(message: &str) -> Option<Missing<'_>> {
    fn quoted<'a>(text: &'a str, before: &str) -> Option<&'a str> {
        Some(text.split_once(before)?.1.split_once('\'')?.0)
    }
    let top = |module| str::split(module, '.').next().unwrap_or(module);
    if let Some(module) = quoted(message, "No module named '") {
        return Some(Missing { package: top(module), name: module.rsplit('.').next().unwrap_or(module) });
    }
    let (name, module) = (quoted(message, "cannot import name '").zip(quoted(message, "' from '")))
        .or_else(|| quoted(message, "' has no attribute '").zip(quoted(message, "module '")))?;
    Some(Missing { package: top(module), name })
}
