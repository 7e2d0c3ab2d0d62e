//! Whose a file is, and its path inside the repository.

use memchr::{memchr_iter, memmem};

use crate::Reading;

/// Whether a Python file is neither in an installed package nor in Python itself.
pub(crate) fn is_in_project(path: &str) -> bool {
    let is_installed = |at: usize| match path.as_bytes().split_at(at) {
        ([.., b'-'], rest) => rest.starts_with(b"packages/") || rest.starts_with(b"packages\\"),
        ([] | [.., b'/' | b'\\'], rest) => rest.starts_with(b"python2.") || rest.starts_with(b"python3."),
        _ => false,
    };
    !path.starts_with('<') && !path.contains("\\Lib\\") && !memchr_iter(b'p', path.as_bytes()).any(is_installed)
}

/// Drops the checkout's own place from a path: harnesses call it `testbed`, `owner__repo`, `/app` or `/repo`.
pub(crate) fn from_root(path: &str) -> &str {
    let mut rest = path.strip_prefix('/').unwrap_or("");
    let mut is_top = true;
    let is_owner_and_repo =
        |folder: &str| folder.trim_matches('_').as_bytes().array_windows().any(|pair| pair == b"__");
    while let Some((folder, inside)) = rest.split_once('/') {
        if folder == "testbed" || is_top && matches!(folder, "app" | "repo") || is_owner_and_repo(folder) {
            return inside.trim_start_matches("./");
        }
        (rest, is_top) = (inside, false);
    }
    path.trim_start_matches("./")
}

/// Where a log's runner says that it was started.
#[derive(Debug, Clone, Copy)]
pub(super) struct Checkout<'a>(Option<&'a str>);

impl<'a> Checkout<'a> {
    /// Reads pytest's `rootdir: /srv/shop, configfile: tox.ini` or Vitest's ` RUN  v3.2.4 /srv/shop`.
    pub(super) fn of(text: &'a str, reading: &Reading<'_>) -> Self {
        let after = |start: &str| text[memmem::find(text.as_bytes(), start.as_bytes())? + start.len()..].lines().next();
        Self(match reading.framework {
            Some("pytest") => after("\nrootdir: ").and_then(|line| line.split(", ").next()),
            Some("vitest") => after(" RUN  v").and_then(|line| Some(line.split_once(' ')?.1)),
            _ => None,
        })
    }

    pub(super) fn relative(self, path: &'a str) -> &'a str {
        let path = from_root(path);
        self.0.and_then(|root| path.strip_prefix(root.trim_end())?.strip_prefix('/')).unwrap_or(path)
    }
}
