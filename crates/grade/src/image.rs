//! Failures that tell of a broken image wherever they are raised.

use crate::missing::is_in_path;
use crate::{Examined, Patch, Role};

/// What the loader says of a compiled library that is absent, or was built for something else.
const NOT_LOADED: [&str; 7] = [
    "cannot open shared object file",
    "Library not loaded: ",
    "DLL load failed",
    "version `GLIBC",
    "may indicate binary incompatibility",
    "numpy.core.multiarray failed to import",
    "was compiled against a different Node.js version",
];
/// What a library says of a name that it no longer has.
const REMOVED: [&str; 4] = [" was removed ", " has been removed", " is removed", " was a deprecated alias"];
/// A patch to a file that ends so may be why the project's own library was not built.
const COMPILED: [&str; 10] = ["c", "h", "cc", "cpp", "hpp", "pyx", "pxd", "rs", "f", "f90"];

/// Something that the image lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImageFault<'a> {
    /// ```text
    /// ImportError: libGL.so.1: cannot open shared object file: No such file or directory
    /// ```
    SharedObject,
    /// The installed package raises this itself, so the project's own notices of removal are not taken for it:
    ///
    /// ```text
    /// site-packages/numpy/__init__.py:397: in __getattr__
    /// E   AttributeError: `np.Inf` was removed in the NumPy 2.0 release. Use `np.inf` instead.
    /// ```
    RemovedName(&'a str),
}

impl<'a> ImageFault<'a> {
    pub(crate) fn of(failure: &'a Examined<'_>) -> Option<Self> {
        // An assertion may only quote these words.
        let class = failure.raised.exception.filter(|class| !class.contains("Assert") && *class != "Failed")?;
        let message = failure.whole_message()?;
        if NOT_LOADED.iter().any(|words| message.contains(words)) {
            return Some(Self::SharedObject);
        }
        let subject = REMOVED.iter().find_map(|words| Some(message.split_once(words)?.0))?;
        let quoted =
            subject.lines().last()?.split(['`', '\'', '"']).nth(1).filter(|path| path.chars().all(is_in_path))?;
        let is_from_a_library = match failure.traceback.frames.first() {
            Some(innermost) => !innermost.in_project,
            None => quoted.starts_with("np."),
        };
        let is_about_a_name = matches!(class, "AttributeError" | "ImportError" | "ModuleNotFoundError");
        (is_from_a_library && is_about_a_name).then_some(Self::RemovedName(quoted.rsplit('.').next()?))
    }

    /// Whether a patch could have brought it about, or have mended it.
    pub(crate) fn concerns(self, patch: &Patch<'_>) -> bool {
        match self {
            Self::RemovedName(name) => patch.mentions(name),
            Self::SharedObject => patch.files().iter().any(|file| {
                let ending = file.path().rsplit('.').next().unwrap_or_default();
                file.role() == Role::Config || COMPILED.contains(&ending)
            }),
        }
    }

    /// As a clause for the user.
    pub(crate) fn in_words(self) -> String {
        match self {
            Self::SharedObject => "a compiled library in the image does not load".to_owned(),
            Self::RemovedName(name) => format!("an installed library no longer has `{name}`"),
        }
    }
}
