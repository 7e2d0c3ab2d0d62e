//! Finds the starts and blocks that tests printed. Each rule needs the runner's own count to ask for it,
//! or a shape that the runner cannot have written.

use foldhash::HashSet;

use super::progress::{Progress, Start};
use super::report::{Block, Deciding};
use super::syntax::Subject;
use crate::Status;

/// Takes out the blocks that a failure's message quotes, which name tests that never started.
pub(super) fn quoted_blocks<'a>(blocks: &mut Vec<Block<'a>>, starts: &[Start<'a>]) -> Vec<Block<'a>> {
    let started: HashSet<&str> = starts.iter().map(|start| start.id).collect();
    let is_quoted = |block: &Block<'_>| block.subject == Subject::Test && !started.contains(block.id);
    blocks.extract_if(.., |block| !started.is_empty() && is_quoted(block)).collect()
}

impl<'a> Progress<'a> {
    /// Moves the starts that tests printed to [`Self::printed`]. `ran` is the closing count, if there is one.
    pub(super) fn drop_printed(&mut self, ran: Option<usize>, verbose: bool, deciding: &Deciding<'_>) {
        if !verbose && ran.is_some_and(|ran| self.starts.len().saturating_mul(2) < ran) {
            self.printed.append(&mut self.starts);
            return;
        }
        let excess = |progress: &Self| {
            let counted = progress.starts.iter().filter(|start| start.is_counted()).count();
            ran.map(|ran| counted.saturating_sub(ran))
        };
        if self.starts.iter().any(Start::is_open) {
            self.drop_guests(excess(self), deciding);
        }
        // Python 3.12.1 does not count the tests that a decorator skips, so that much excess proves nothing.
        let uncounted = || if self.starts.iter().any(|start| start.modern) { self.seen(Status::Skipped) } else { 0 };
        let excess =
            excess(self).filter(|&excess| excess > 0).map(|excess| excess.saturating_sub(uncounted() as usize));
        if let Some(excess @ 1..) = excess {
            self.drop_strangers(excess, deciding);
        }
    }

    /// Drops the starts between a host, which lacks an outcome, and a start that has one to spare.
    fn drop_guests(&mut self, mut excess: Option<usize>, deciding: &Deciding<'_>) {
        let mut kept: Vec<Start<'a>> = Vec::with_capacity(self.starts.len());
        let mut host: Option<usize> = None;
        for start in std::mem::take(&mut self.starts) {
            let fails = |status| matches!(status, Status::Failed | Status::Error);
            let ends_in_failure = self.sightings_of(&start).last().is_some_and(|last| fails(last.status));
            // Before Python 3.11 a failing subtest leaves its test without an outcome too.
            let is_host = start.is_open() && !deciding.get(start.id).is_some_and(|block| block.subtest);
            let spare = start.firm > 1 && start.subject == Subject::Test;
            // The first outcome is the printed line's own, unless it stands for two alike.
            let is_shared = usize::from(start.firm) > start.sightings.len();
            let own = start.sightings.start + usize::from(!is_shared)..start.sightings.end;
            let class = start.class;
            kept.push(start);
            let fits = |&host: &usize| match (excess, kept.len() - host - 1) {
                (_, 1) if kept[host].modern => true,
                (Some(excess), guests) => guests <= excess,
                (None, guests) => guests == 1 && (!ends_in_failure || kept[host].class != class),
            };
            if let Some(printer) = host.filter(|_| spare).filter(fits) {
                excess = excess.map(|excess| excess.saturating_sub(kept.len() - printer - 1));
                self.printed.extend(kept.drain(printer + 1..));
                (kept[printer].sightings, kept[printer].firm) = (own, 1);
                host = None;
            } else if is_host {
                host = Some(kept.len() - 1);
            }
        }
        self.starts = kept;
    }

    /// Drops the starts that are out of place, if there are no more of them than `excess`.
    ///
    /// The runner keeps the tests of a class together, and nearly always those of a module.
    fn drop_strangers(&mut self, excess: usize, deciding: &Deciding<'_>) {
        let module = |start: &Start<'a>| start.class.rsplit_once('.').map_or(start.class, |(module, _)| module);
        let starts = &self.starts;
        let stands_apart = |index: usize, group: &dyn Fn(&Start<'a>) -> &'a str, between_alike: bool| {
            let (before, after) = (starts.get(index.wrapping_sub(1)).map(group), starts.get(index + 1).map(group));
            let own = Some(group(&starts[index]));
            before.is_some() && before != own && after != own && (!between_alike || before == after)
        };
        let suspects = |strict: bool| -> Vec<bool> {
            let suspect = |(index, start): (usize, &Start<'a>)| {
                let apart = stands_apart(index, &|start| start.class, true) || stands_apart(index, &module, strict);
                apart && start.subject == Subject::Test && !deciding.contains_key(start.id)
            };
            starts.iter().enumerate().map(suspect).collect()
        };
        let few_enough = |suspects: &Vec<bool>| suspects.iter().filter(|&&suspect| suspect).count() <= excess;
        let Some(suspects) = [false, true].into_iter().map(suspects).find(few_enough) else { return };

        let mut kept: Vec<Start<'a>> = Vec::with_capacity(starts.len());
        for (start, suspect) in std::mem::take(&mut self.starts).into_iter().zip(suspects) {
            match kept.last_mut().filter(|_| suspect) {
                Some(printer) => {
                    // The first outcome is the printed line's own.
                    if start.firm > 1 {
                        printer.sightings.end = start.sightings.end;
                    }
                    self.printed.push(start);
                }
                None => kept.push(start),
            }
        }
        self.starts = kept;
    }
}
