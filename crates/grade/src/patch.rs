//! What a diff changes.

/// The digest of a patch that changes nothing.
pub const EMPTY_PATCH: &str = "empty";

/// A short digest that is equal for two diffs that make the same change.
pub fn patch_digest(diff: &str) -> String {
    if diff.trim().is_empty() {
        EMPTY_PATCH.to_owned()
    } else {
        blake3::hash(diff.as_bytes()).to_hex()[..16].to_owned()
    }
}

/// The paths that a diff touches.
pub fn patched_files(diff: &str) -> Vec<&str> {
    diff.lines().filter_map(|line| line.strip_prefix("+++ b/")).collect()
}
