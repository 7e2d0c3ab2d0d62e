//! The part of a log that belongs to one whole run of the tests.

use std::ops::Deref;

use memchr::memchr_iter;

use crate::lines::{Lines, newlines};
use crate::run::Run;
use crate::{Log, Reading};

/// Some whole lines of a log, which keep the numbers that they have in the file.
///
/// In a log that repeats its tests, a run's stretch goes from the end of the run before it to the start of the next.
/// Another run's seed or crash then says nothing about it, and the log is not searched once more for each run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stretch<'a> {
    text: &'a str,
    first_line: u32,
}

impl Log<'_> {
    /// The text that `reading` is about: all of the log, unless that repeats its tests and this is one run of them.
    pub fn stretch<'a>(&'a self, reading: &Reading<'a>) -> Stretch<'a> {
        reading.stretch.unwrap_or(Stretch::whole(self.text()))
    }
}

impl<'a> Stretch<'a> {
    /// All of a text.
    pub fn whole(text: &'a str) -> Self {
        Self { text, first_line: 1 }
    }

    /// The stretch of each of a log's whole runs, which are in the order in which they start.
    pub(crate) fn of_each(text: &'a str, whole_runs: &[Vec<Run<'_>>]) -> Vec<Self> {
        let starts: Vec<_> = [0].into_iter().chain(memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1)).collect();
        let offset = |line: u32| starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(text.len());
        let extents: Vec<_> = whole_runs.iter().map(|runs| extent(runs)).collect();
        let neighbour = |at: Option<usize>| extents.get(at?).copied().flatten();
        let stretch = |(at, own): (usize, &Option<(u32, u32)>)| {
            let Some((first, last)) = *own else { return Self::whole(text) };
            let first_line = neighbour(at.checked_sub(1)).map_or(1, |(_, end)| first.min(end.saturating_add(1)));
            let after = neighbour(Some(at + 1)).map_or(u32::MAX, |(start, _)| start.max(last.saturating_add(1)));
            Self { text: &text[offset(first_line)..offset(after)], first_line }
        };
        extents.iter().enumerate().map(stretch).collect()
    }

    /// The text, for as long as the log lives.
    pub fn as_str(self) -> &'a str {
        self.text
    }

    /// The part before byte `end`.
    #[must_use]
    pub fn until(self, end: usize) -> Self {
        Self { text: self.text.get(..end).unwrap_or(self.text), ..self }
    }

    /// The part before line `number`.
    #[must_use]
    pub fn before_line(self, number: u32) -> Self {
        self.until(self.text.len() - self.after_line(number.saturating_sub(1)).len())
    }

    /// The text after line `number`.
    pub fn after_line(self, number: u32) -> &'a str {
        let mut lines = self.cursor();
        lines.skip_past(number);
        lines.rest()
    }

    /// The text of line `number`, if that is in this stretch.
    pub fn line(self, number: u32) -> Option<&'a str> {
        (number >= self.first_line).then(|| self.after_line(number - 1).lines().next()).flatten()
    }

    /// The number of the line that holds byte `offset`.
    pub fn line_at(self, offset: usize) -> u32 {
        self.first_line.saturating_add(newlines(self.text.as_bytes().get(..offset).unwrap_or(self.text.as_bytes())))
    }

    /// Each line with its number.
    pub fn numbered_lines(self) -> impl Iterator<Item = (&'a str, u32)> {
        self.text.lines().zip(self.first_line..u32::MAX)
    }

    pub(crate) fn cursor(self) -> Lines<'a> {
        Lines::new(self.text, self.first_line)
    }
}

impl Deref for Stretch<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.text
    }
}

/// The first and the last line that these invocations are known to have printed.
fn extent(runs: &[Run<'_>]) -> Option<(u32, u32)> {
    let lines = runs.iter().flat_map(|run| {
        let results = run.rows.iter().flat_map(|row| [row.test.first_line, row.test.line]);
        let failures = run.failures.iter().map(|failure| failure.raised).chain(run.crash).map(|raised| raised.line);
        run.span().into_iter().flat_map(<[u32; 2]>::from).chain(results).chain(failures)
    });
    lines.filter(|&line| line > 0).map(|line| (line, line)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Reader, Setting, seed};

    proptest! {
        #[test]
        fn a_line_is_found_by_its_number_in_the_file(
            lines in prop::collection::vec("[aé ]{0,700}", 0..9), first_line in 1..4_u32, number in 0..14_u32,
        ) {
            let text = lines.join("\n");
            let plain = number.checked_sub(first_line).and_then(|index| text.lines().nth(index as usize));
            prop_assert_eq!(Stretch { text: &text, first_line }.line(number), plain);
        }
    }

    #[test]
    fn each_run_of_a_log_has_its_own_seed_and_variables() {
        let run = |number: u32| {
            format!(
                "+ PYTHONHASHSEED={number} pytest\n===== test session starts =====\nUsing --randomly-seed={number}0\n\
                 collected 1 item\n\nt.py::a FAILED [100%]\n\n===== FAILURES =====\n===== 1 failed in 0.10s =====\n"
            )
        };
        let text = [1, 2, 3].map(run).concat();
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());

        let shown = |run: &Reading<'_>| [Setting::of(&log, run, false).hash_seed.unwrap(), seed(&log, run).unwrap()];
        let shown: Vec<_> = reader.read_runs(&log).iter().map(|run| shown(run).join(" ")).collect();

        assert_eq!(shown, ["1 --randomly-seed=10", "2 --randomly-seed=20", "3 --randomly-seed=30"]);
    }
}
