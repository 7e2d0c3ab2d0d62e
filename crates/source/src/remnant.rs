//! Tells what is left of an attempt's files from the files of a new evaluation.

use testsift_grade::{Cause, Mishap};
use testsift_parse::{Log, Reader, Reading, decode_text, is_text};

use crate::attempt::{Attempt, Parts};
use crate::{json, layout, output};

/// Whether `now` is what remains of a part that was `whole`, after its file was emptied, cut at either end, or damaged.
pub fn is_remnant(part: &str, now: &[u8], whole: &[u8]) -> bool {
    // After a power cut, a file may end in zeros.
    let kept = &now[..now.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let (kept, all) = (kept.trim_ascii(), whole.trim_ascii());
    let is_readable = |bytes| is_text(&decode_text(bytes).0);
    let is_json = |bytes| json::parse(bytes).is_ok();
    let is_cut = kept.len() < all.len() && (all.starts_with(kept) || all.ends_with(kept));
    // A runner that reports in JSON prints plain text when it crashes, and that is a new log.
    let must_be_json = all.starts_with(b"{") && (part != Parts::LOG || kept.starts_with(b"{"));
    let is_broken_json = must_be_json && (kept == b"{}" || !is_json(now)) && is_json(whole);
    now != whole && (is_cut || is_broken_json || !is_readable(now) && is_readable(whole))
}

fn reads_so(log: Option<&[u8]>, test: impl Fn(&Reading<'_>) -> bool) -> bool {
    log.and_then(|log| Log::decode(log).ok()).is_some_and(|log| test(&Reader::new().read(&log)))
}

impl Parts {
    /// Whether the part of this name is what the tests printed, or a runner's report on them.
    pub fn is_test_output(name: &str) -> bool {
        name == Self::LOG || name.starts_with(output::PREFIX)
    }

    /// Whether the part of this name is one in which a harness records labels or a verdict.
    pub fn is_record(name: &str) -> bool {
        !Self::is_test_output(name) && ![Self::PATCH, Self::HARNESS_LOG].contains(&name)
    }
}

impl Attempt {
    /// Whether its harness says that the patch was empty or did not apply, which is why no test ran.
    pub fn was_rejected(&self) -> bool {
        let own_log = self.parts.get(Parts::LOG).filter(|_| !self.has_test_output);
        matches!(self.record().mishap, Some(Mishap::Stopped(Cause::PatchApplyFailed | Cause::EmptyPatch)))
            || reads_so(own_log, |reading| reading.harness.patch_failed.is_some())
    }

    /// Whether its log shows a test runner, or the harness starting one.
    pub fn shows_tests(&self) -> bool {
        reads_so(self.parts.get(Parts::LOG), |reading| reading.framework.is_some() || reading.harness.start.is_some())
    }

    /// Whether its layout is one that takes a folder only when `other`'s does not, as when that one's files are gone.
    pub fn has_vaguer_layout_than(&self, other: &Self) -> bool {
        layout::precedence(self.layout.as_deref()) > layout::precedence(other.layout.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emptied_cut_or_damaged_file_is_a_remnant_and_another_whole_one_is_not() {
        let (log, report) = (&b"a PASSED\nb PASSED\n2 passed\n"[..], &br#"{"resolved": true}"#[..]);
        for now in [&b""[..], b" \n", b"a PASSED\nb PA", b"a PASSED\n\0\0\0\0", b"2 passed\n", &[0, 1, 2, 0, 0, 3, 4]] {
            assert!(is_remnant(Parts::LOG, now, log), "{now:?}");
        }
        for now in [log, b"a PASSED\nb PASSED\n2 passed", b"a FAILED\n", b"a PASSED\nb PASSED\n2 passed\nmore\n"] {
            assert!(!is_remnant(Parts::LOG, now, log), "{now:?}");
        }
        assert!(is_remnant(Parts::REPORT, b"{}", report) && is_remnant(Parts::REPORT, b"Killed", report));
        assert!(!is_remnant(Parts::LOG, b"Killed", report));
        assert!(is_remnant(Parts::REPORT, br#"{"resolved": fal"#, report));
        assert!(!is_remnant(Parts::REPORT, br#"{"resolved": false}"#, report));
    }
}
