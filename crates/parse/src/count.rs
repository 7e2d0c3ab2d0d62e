//! The figures that a runner closes its report with.

use crate::Status;

/// A closing count. Each figure is checked only if it is stated.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Count {
    /// With the unexpected passes, unless `xpassed` is stated.
    pub(crate) passed: Option<u32>,
    /// With the errors, unless `errors` is stated.
    pub(crate) failed: Option<u32>,
    /// Skipped and pending tests, with the expected failures unless `xfailed` is stated.
    pub(crate) skipped: Option<u32>,
    pub(crate) errors: Option<u32>,
    pub(crate) xfailed: Option<u32>,
    pub(crate) xpassed: Option<u32>,
    /// Tries that were repeated, which are no part of the total.
    pub(crate) retries: Option<u32>,
    pub(crate) total: Option<u32>,
}

impl Count {
    /// Adds to one figure, which is then stated.
    pub(crate) fn add(figure: &mut Option<u32>, more: u32) {
        *figure = Some(figure.unwrap_or(0).saturating_add(more));
    }

    /// The passed, failed, skipped and total of tests with these statuses.
    pub(crate) fn of(statuses: impl IntoIterator<Item = Status>) -> Self {
        Self::default().recount(statuses)
    }

    /// The count of tests with these statuses, which sets apart the statuses that this one does.
    pub(crate) fn recount(&self, statuses: impl IntoIterator<Item = Status>) -> Self {
        let [errors, xfailed, xpassed] = [self.errors, self.xfailed, self.xpassed].map(|stated| stated.and(Some(0)));
        let zero = Some(0);
        let mut count =
            Self { passed: zero, failed: zero, skipped: zero, errors, xfailed, xpassed, retries: None, total: zero };
        for status in statuses {
            let figure = match status {
                Status::Error if errors.is_some() => &mut count.errors,
                Status::Xfailed if xfailed.is_some() => &mut count.xfailed,
                Status::Xpassed if xpassed.is_some() => &mut count.xpassed,
                Status::Passed | Status::Xpassed => &mut count.passed,
                Status::Failed | Status::Error => &mut count.failed,
                Status::Skipped | Status::Xfailed => &mut count.skipped,
            };
            Self::add(figure, 1);
            Self::add(&mut count.total, 1);
        }
        count
    }

    pub(crate) fn by_status(&self) -> [Option<u32>; 6] {
        [self.passed, self.failed, self.skipped, self.errors, self.xfailed, self.xpassed]
    }
}

/// A number of things, as the runners' arithmetic holds it.
pub(crate) fn count(items: impl Iterator) -> u32 {
    u32::try_from(items.count()).unwrap_or(u32::MAX)
}
