//! What like failures have in common.

use testsift_parse::Raised;

/// Appends the failure's signature to `out`.
pub fn signature(raised: &Raised<'_>, out: &mut String) {
    out.push_str(raised.exception.unwrap_or_default());
}
