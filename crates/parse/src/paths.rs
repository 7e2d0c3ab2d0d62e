//! Whose a file is, and its path inside the repository.

use memchr::memchr_iter;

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
        rest = inside;
        is_top = false;
    }
    path.trim_start_matches("./")
}
