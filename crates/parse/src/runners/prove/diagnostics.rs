//! What Perl and its test libraries write to standard error. It may come before the name of its file, so it goes by
//! the place that it names.

use bumpalo::Bump;
use foldhash::HashMap;

use crate::Raised;
use crate::lines::Line;
use crate::runners::{join_two, raised_at};

#[derive(Default)]
pub(super) struct Diagnostics<'a> {
    /// By file and by the name of the assertion.
    tests: HashMap<(&'a str, &'a str), Raised<'a>>,
    /// The first failed assertion of each file.
    failures: HashMap<&'a str, Raised<'a>>,
    /// The last error that names each file. Those before it may be warnings.
    errors: HashMap<&'a str, Raised<'a>>,
}

impl<'a> Diagnostics<'a> {
    /// Reads failed assertions, and errors with the lines that pass them on:
    ///
    /// ```text
    /// #   Failed test 'rounds'
    /// #   at t/cart.t line 4.
    /// syntax error at lib/Cart.pm line 3, near "}"
    /// Compilation failed in require at t/stock.t line 1.
    /// ```
    pub(super) fn read<'l>(lines: impl Iterator<Item = &'l Line<'a>>, arena: &'a Bump) -> Self
    where
        'a: 'l,
    {
        let mut found = Self::default();
        let (mut failed, mut error) = (None, None);
        for line in lines {
            let comment = line.text.trim_start().strip_prefix('#').map(str::trim);
            if let Some(text) = comment.filter(|text| text.starts_with("Failed test")) {
                failed = Some(Raised { message: Some(text), ..raised_at(line) });
            }
            let Some((file, number)) = place(line.text) else { continue };
            let location = Some(join_two(arena, file, ":", number));
            if comment.is_none() {
                let passes_on = ["BEGIN failed--", "Compilation failed in "].iter().any(|s| line.text.starts_with(s));
                // Perl lists every folder that it searched, which says nothing about the failure.
                let message = line.text.split(" (@INC ").next();
                let own = Raised { message, location, ..raised_at(line) };
                found.errors.insert(file, *error.insert(error.filter(|_| passes_on).unwrap_or(own)));
            } else if let Some(raised) = failed.take() {
                let name = raised.message.and_then(|text| text.strip_prefix("Failed test '")?.strip_suffix('\''));
                let raised = Raised { location, ..raised };
                found.failures.entry(file).or_insert(raised);
                found.tests.entry((file, name.unwrap_or_default())).or_insert(raised);
            }
        }
        found
    }

    pub(super) fn of_test(&self, file: &'a str, name: &'a str) -> Option<Raised<'a>> {
        self.tests.get(&(file, name)).copied()
    }

    pub(super) fn of_file(&self, file: &str) -> Option<Raised<'a>> {
        self.failures.get(file).or_else(|| self.errors.get(file)).copied()
    }
}

/// The file and the line in `no till at t/cart.t line 4.`
fn place(text: &str) -> Option<(&str, &str)> {
    let (before, after) = text.rsplit_once(" line ")?;
    let number = &after[..after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())];
    let (_, file) = before.rsplit_once(" at ")?;
    (!number.is_empty() && !file.contains(' ')).then_some((file, number))
}
