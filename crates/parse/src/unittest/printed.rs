//! Finds the headers and blocks that tests printed. Each rule needs the runner's own count to ask for it,
//! or a shape that the runner cannot have written.

use foldhash::HashSet;

use super::progress::{TestHeader, VerboseLines};
use super::report::{DecidingBlocks, FailureBlock};
use super::syntax::HeaderKind;
use crate::Status;

/// Takes out the blocks that a failure's message quotes:
///
/// ```text
/// FAIL: test_report (app.RunnerTests)
/// AssertionError: unexpected output:
/// ======================================================================
/// FAIL: test_inner (sample.Tests)
/// ```
///
/// `test_inner` has no header in the progress, so it never ran.
pub(super) fn quoted_blocks<'a>(
    blocks: &mut Vec<FailureBlock<'a>>,
    headers: &[TestHeader<'a>],
) -> Vec<FailureBlock<'a>> {
    let started: HashSet<&str> = headers.iter().map(|header| header.id).collect();
    let is_quoted = |block: &FailureBlock<'_>| block.kind == HeaderKind::Test && !started.contains(block.id);
    blocks.extract_if(.., |block| !started.is_empty() && is_quoted(block)).collect()
}

impl<'a> VerboseLines<'a> {
    /// Moves the headers that tests printed to [`Self::printed`]. `ran` is the closing count, if there is one.
    pub(super) fn remove_printed_headers(&mut self, ran: Option<usize>, verbose: bool, deciding: &DecidingBlocks<'_>) {
        if !verbose && ran.is_some_and(|ran| self.headers.len().saturating_mul(2) < ran) {
            self.printed.append(&mut self.headers);
            return;
        }
        let excess = |progress: &Self| {
            let counted = progress.headers.iter().filter(|header| header.is_counted()).count();
            ran.map(|ran| counted.saturating_sub(ran))
        };
        if self.headers.iter().any(TestHeader::is_open) {
            self.remove_nested_headers(excess(self), deciding);
        }
        // Python 3.12.1 does not count the tests that a decorator skips, so that much excess proves nothing.
        let uncounted = || if self.is_modern() { self.seen(Status::Skipped) } else { 0 };
        let excess =
            excess(self).filter(|&excess| excess > 0).map(|excess| excess.saturating_sub(uncounted() as usize));
        if let Some(excess @ 1..) = excess {
            self.remove_misplaced_headers(excess, deciding);
        }
    }

    /// Removes test headers that a running test printed, as when it runs a suite of its own:
    ///
    /// ```text
    /// test_outer (app.RunnerTests) ... test_inner (sample.Tests) ... ok
    /// ok
    /// ```
    ///
    /// `test_outer` has no outcome and `test_inner` has two, so `test_inner` is output and the second `ok` is
    /// `test_outer`'s. `excess` is how many more headers there are than the runner counted.
    fn remove_nested_headers(&mut self, mut excess: Option<usize>, deciding: &DecidingBlocks<'_>) {
        let mut kept: Vec<TestHeader<'a>> = Vec::with_capacity(self.headers.len());
        let mut outer_test: Option<usize> = None;
        for header in std::mem::take(&mut self.headers) {
            // Before Python 3.11 a failing subtest leaves its test without an outcome too.
            let lacks_outcome = header.is_open() && !deciding.get(header.id).is_some_and(|block| block.subtest);
            let spare = header.firm > 1 && header.kind == HeaderKind::Test;
            // The first outcome is the printed line's own, unless it stands for two alike.
            let is_shared = usize::from(header.firm) > header.words.len();
            let own = header.words.start + usize::from(!is_shared)..header.words.end;
            kept.push(header);
            let fits = |&outer_test: &usize| match (excess, kept.len() - outer_test - 1) {
                (_, 1) if kept[outer_test].modern => true,
                (Some(excess), printed) => printed <= excess,
                (None, printed) => printed == 1,
            };
            if let Some(printer) = outer_test.filter(|_| spare).filter(fits) {
                excess = excess.map(|excess| excess.saturating_sub(kept.len() - printer - 1));
                self.printed.extend(kept.drain(printer + 1..));
                kept[printer].words = own;
                kept[printer].firm = 1;
                outer_test = None;
            } else if lacks_outcome {
                outer_test = Some(kept.len() - 1);
            }
        }
        self.headers = kept;
    }

    /// Removes headers that split a class or a module, which the runner keeps together:
    ///
    /// ```text
    /// test_adds (shop.CartTests) ... ok
    /// test_ghost (ghost.Tests) ... ok
    /// test_rounds (shop.CartTests) ... ok
    /// ```
    ///
    /// It does so only if there are no more of them than `excess`, the headers that the runner did not count.
    fn remove_misplaced_headers(&mut self, excess: usize, deciding: &DecidingBlocks<'_>) {
        let module = |header: &TestHeader<'a>| header.class.rsplit_once('.').map_or(header.class, |(module, _)| module);
        let headers = &self.headers;
        let stands_apart = |index: usize, group: &dyn Fn(&TestHeader<'a>) -> &'a str, between_alike: bool| {
            let (before, after) = (headers.get(index.wrapping_sub(1)).map(group), headers.get(index + 1).map(group));
            let own = Some(group(&headers[index]));
            before.is_some() && before != own && after != own && (!between_alike || before == after)
        };
        let suspects = |strict: bool| -> Vec<bool> {
            let suspect = |(index, header): (usize, &TestHeader<'a>)| {
                let apart = stands_apart(index, &|header| header.class, true) || stands_apart(index, &module, strict);
                apart && header.kind == HeaderKind::Test && !deciding.contains_key(header.id)
            };
            headers.iter().enumerate().map(suspect).collect()
        };
        let few_enough = |suspects: &Vec<bool>| suspects.iter().filter(|&&suspect| suspect).count() <= excess;
        let Some(suspects) = [false, true].into_iter().map(suspects).find(few_enough) else { return };

        let mut kept: Vec<TestHeader<'a>> = Vec::with_capacity(headers.len());
        for (header, suspect) in std::mem::take(&mut self.headers).into_iter().zip(suspects) {
            match kept.last_mut().filter(|_| suspect) {
                Some(printer) => {
                    // The first outcome is the printed line's own.
                    if header.firm > 1 {
                        printer.words.end = header.words.end;
                    }
                    self.printed.push(header);
                }
                None => kept.push(header),
            }
        }
        self.headers = kept;
    }
}
