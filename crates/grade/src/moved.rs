//! Names whose tests ran under other ids, because an id holds a path or a line number that has changed.
//!
//! Which test such a name means depends on the task's other names, so they are all matched together.

pub(crate) mod doctests;
mod folders;

use std::cell::OnceCell;

use foldhash::HashMap;
use testsift_parse::Reading;

use crate::Listed;
use crate::matcher::{Fit, Matcher};

/// The places of the tests that each moved name stands for.
type Matches<'t> = HashMap<&'t str, (Vec<usize>, Fit)>;

/// A [`Matcher`] that knows all of a task's names.
pub(crate) struct ListMatcher<'t, 'r, 'a> {
    names: &'t [Listed],
    reading: &'r Reading<'a>,
    matcher: Matcher<'r, 'a>,
    may_have_doctests: bool,
    doctests: OnceCell<Matches<'t>>,
    folders: OnceCell<Matches<'t>>,
}

impl<'t, 'r, 'a> ListMatcher<'t, 'r, 'a> {
    pub(crate) fn new(names: &'t [Listed], reading: &'r Reading<'a>) -> Self {
        Self {
            names,
            reading,
            matcher: Matcher::new(reading),
            may_have_doctests: !reading.runner.naming.is_python(),
            doctests: OnceCell::new(),
            folders: OnceCell::new(),
        }
    }

    /// Fills the empty `found` with the places of the tests that `listed` stands for.
    pub(crate) fn find(&self, listed: &Listed, found: &mut Vec<usize>) -> Fit {
        let (name, spelled_id) = (listed.name.as_str(), listed.spelled_id.as_deref());
        // Another doctest may have moved to this one's line, so an equal id proves nothing.
        if self.may_have_doctests
            && doctests::item_and_line(name).is_some()
            && let Some((places, fit)) =
                self.doctests.get_or_init(|| doctests::pair(self.names, self.reading)).get(name)
        {
            found.extend(places);
            return *fit;
        }
        let fit = self.matcher.find(name, spelled_id, found);
        if !found.is_empty() || self.reading.tests.is_empty() || !name.contains("::") {
            return fit;
        }
        let moved = self.folders.get_or_init(|| folders::pair(self.names, self.reading, &self.matcher));
        moved.get(name).map_or(fit, |(places, fit)| {
            found.extend(places);
            *fit
        })
    }
}
