//! Whether what kept the tests from loading, or broke tests that passed before, is the patch's doing or the image's.

use crate::examine::{Circumstances, Examined};
use crate::fairness::{Reference, words};
use crate::image::ImageFault;
use crate::missing::Missing;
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
    deciding: &'b [&'b Examined<'a>],
    /// Whether every other deciding failure raised the same as one of those.
    explains_all: bool,
    circumstances: Circumstances<'b>,
    reference: Option<&'b Reference<'b>>,
}

impl<'b, 'a> Breakage<'b, 'a> {
    pub(crate) fn of(
        cause: Cause,
        deciding: &'b [&'b Examined<'a>],
        passed_before: impl Fn(&Examined<'_>) -> bool,
        circumstances: Circumstances<'b>,
        reference: Option<&'b Reference<'b>>,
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
        Self { failures, deciding, explains_all, circumstances, reference }
    }

    /// The blame, where the failures and the patch settle it, with the reason if it is not the patch's.
    pub(crate) fn blame(&self) -> Option<(Blame, Option<String>)> {
        let first = self.deciding.first()?;
        let is_image_broken = self.deciding.iter().all(|failure| self.image_fault(failure).is_some());
        let fault = self.image_fault(first).filter(|_| is_image_broken).map(ImageFault::in_words);
        let Some(patch) = self.circumstances.patch else {
            return fault.map(|fault| (Blame::Unknown, Some(format!("{fault}, and the patch was not kept"))));
        };
        if fault.is_some() {
            return Some((Blame::Environment, fault));
        }
        let imports_it =
            |failure: &&Examined<'_>| failure.in_patch == Some(true) && failure.message().and_then(missing).is_some();
        let omits_it = |failure: &&Examined<'_>| {
            let package = self.added_by_gold(failure).and_then(|it| it.package()).filter(|it| !patch.mentions(it));
            package.zip(self.reference).is_some_and(|(package, reference)| reference.states(package))
        };
        if self.failures.iter().any(imports_it) || self.deciding.iter().any(omits_it) {
            return Some((Blame::Patch, None));
        }
        let mut reasons = self.failures.iter().map(|failure| self.foreign_reason(failure, patch));
        let reason = reasons.next()??;
        (self.explains_all && reasons.all(|other| other.is_some())).then_some((Blame::Environment, Some(reason)))
    }

    /// Whether the image explains each of these failures, whatever became of the other tests.
    pub(crate) fn is_foreign(&self) -> bool {
        let is_foreign = |failure: &&Examined<'_>| match self.circumstances.patch {
            Some(patch) => self.foreign_reason(failure, patch).is_some(),
            None => self.image_fault(failure).is_some(),
        };
        !self.failures.is_empty() && self.failures.iter().all(is_foreign)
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
                || failure.message().and_then(missing).is_some_and(|(package, _)| self.is_own(package, failure))
                || self.added_by_gold(failure).is_some()
        };
        if self.explains_all && !self.failures.iter().any(is_tied) { &self.failures } else { &[] }
    }

    /// The package that is missing, if only gold makes the project depend on it. The image is then as it should be.
    fn added_by_gold<'f>(&self, failure: &'f Examined<'_>) -> Option<Missing<'f>> {
        let reference = self.reference?;
        Missing::of(failure.whole_message()?).filter(|&missing| reference.adds_dependency(missing))
    }

    /// What the image lacks, unless the patch may have caused that, or it is the very problem that gold mends.
    fn image_fault<'f>(&self, failure: &'f Examined<'_>) -> Option<ImageFault<'f>> {
        let fault = ImageFault::of(failure)?;
        let is_the_patchs = |patch| passes_through(failure, patch) || fault.concerns(patch);
        let is_the_task = matches!(fault, ImageFault::RemovedName(name) if self.gold_drops(name));
        (!is_the_task && !self.circumstances.patch.is_some_and(is_the_patchs)).then_some(fault)
    }

    /// Whether gold stops using a name, as it does where the task is to support a library's new release.
    fn gold_drops(&self, name: &str) -> bool {
        self.reference.is_some_and(|Reference { gold, .. }| {
            let mut added = gold.files().iter().flat_map(|file| file.added_lines());
            gold.mentions(name) && !added.any(|line| words(line).any(|word| word == name))
        })
    }

    /// Why a failure is the image's fault, if it is.
    fn foreign_reason(&self, failure: &Examined<'_>, patch: &Patch<'_>) -> Option<String> {
        if passes_through(failure, patch) || self.added_by_gold(failure).is_some() {
            return None;
        }
        if let Some(fault) = self.image_fault(failure) {
            return Some(fault.in_words());
        }
        let detail = failure.traceback.detail.as_deref().unwrap_or_default();
        if let Some((package, name)) = missing(detail) {
            let is_foreign = !self.is_own(package, failure) && !patch.mentions(name) && !self.gold_drops(name);
            return is_foreign.then(|| format!("`{name}` is missing, and is neither the project's nor in the patch"));
        }
        let class = failure.raised.exception.unwrap_or_default();
        let is_rejected = class.starts_with("Pytest")
            || class == "PluginValidationError"
            || REJECTIONS.iter().any(|rejection| detail.contains(rejection));
        if is_rejected {
            let sets_up_tests = patch.files().iter().any(|file| matches!(file.role(), Role::Test | Role::Config));
            let is_foreign = !sets_up_tests && !self.is_own("pytest", failure);
            return is_foreign.then(|| "the installed pytest rejects tests that the patch left alone".to_owned());
        }
        let untouched = |path| !patch.files().iter().any(|file| file.has_path(path));
        let innermost = failure.traceback.frames.first().filter(|frame| frame.file.ends_with(".py"))?;
        (class == "SyntaxError" && failure.stops_the_tests() && untouched(innermost.file))
            .then(|| format!("{} is written for another Python, and the patch left it alone", innermost.file))
    }

    /// Whether a package is the project's: its repository has that name, or one of its folders or files does.
    fn is_own(&self, package: &str, failure: &Examined<'_>) -> bool {
        let Circumstances { task, patch, gold_files, .. } = self.circumstances;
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

/// The top package and the name that a Python import or a module's attribute did not find.
fn missing(message: &str) -> Option<(&str, &str)> {
    let missing = Missing::of(message)?;
    Some((missing.package()?, missing.name()))
}
