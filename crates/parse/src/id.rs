//! Builds the ids that a log does not spell in one piece.

use bumpalo::Bump;

/// What stands between a scope and a name in an id.
pub(crate) const SEPARATOR: &str = " > ";

/// The suites that enclose a line of an indented report.
#[derive(Clone, Default)]
pub(crate) struct Outline<'a> {
    open: Vec<(usize, &'a str)>,
}

impl<'a> Outline<'a> {
    /// Every id repeats its scopes, so without bounds a log could ask for memory quadratic in its size.
    pub(crate) const DEEPEST: usize = 32;
    const LONGEST: usize = 1024;

    /// Opens a suite, which closes those indented as far or further.
    pub(crate) fn enter(&mut self, indent: usize, name: &'a str) {
        self.leave(indent);
        if self.open.len() < Self::DEEPEST && !name.is_empty() {
            self.open.push((indent, Self::bounded(name)));
        }
    }

    /// Closes the suites indented as far as `indent` or further.
    pub(crate) fn leave(&mut self, indent: usize) {
        self.open.truncate(self.open.partition_point(|&(outer, _)| outer < indent));
    }

    /// How many suites are open.
    pub(crate) fn len(&self) -> usize {
        self.open.len()
    }

    /// The id of a test in the open suites.
    pub(crate) fn id(&self, name: &'a str, arena: &'a Bump) -> &'a str {
        self.id_with(SEPARATOR, name, arena)
    }

    /// The same, with another separator.
    pub(crate) fn id_with(&self, separator: &str, name: &'a str, arena: &'a Bump) -> &'a str {
        join(self.open.iter().map(|&(_, suite)| suite).chain([name]), separator, arena)
    }

    /// As much of a scope's name as goes into ids.
    pub(crate) fn bounded(name: &str) -> &str {
        &name[..name.floor_char_boundary(Self::LONGEST)]
    }
}

/// Joins the parts that are not empty.
pub(crate) fn join<'a, 'p>(parts: impl IntoIterator<Item = &'p str>, between: &str, arena: &'a Bump) -> &'a str {
    let mut joined = bumpalo::collections::String::new_in(arena);
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !joined.is_empty() {
            joined.push_str(between);
        }
        joined.push_str(part);
    }
    joined.into_bump_str()
}

/// Spells a name that the log has in two pieces, more quickly than [`join`].
#[inline]
pub(crate) fn join_two<'a>(arena: &'a Bump, left: &str, separator: &str, right: &str) -> &'a str {
    let mut joined = bumpalo::collections::String::with_capacity_in(left.len() + separator.len() + right.len(), arena);
    joined.push_str(left);
    joined.push_str(separator);
    joined.push_str(right);
    joined.into_bump_str()
}
