//! The hunks of one file's diff.

use std::ops::RangeInclusive;

use nom::bytes::complete::tag;
use nom::character::complete::u32 as number;
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// One hunk, as the diff has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hunk<'p, 'a> {
    /// Its `@@` line.
    pub header: &'a str,
    /// The lines below that, each with its sign.
    pub lines: &'p [&'a str],
}

/// Reads the old length, the new start and the new length in `@@ -7,3 +7,4 @@`.
fn ranges(header: &str) -> IResult<&str, (u32, u32, u32)> {
    let range = |sign| preceded(tag(sign), (number, opt(preceded(tag(","), number)).map(|length| length.unwrap_or(1))));
    (range("@@ -"), range(" +")).map(|((_, old), (start, new))| (old, start, new)).parse(header)
}

/// The hunks in the lines that follow a file's header.
pub(super) fn hunks<'p, 'a>(lines: &'p [&'a str]) -> impl Iterator<Item = Hunk<'p, 'a>> {
    let mut chunks = lines.chunk_by(|_, next| !next.starts_with("@@")).peekable();
    std::iter::from_fn(move || {
        let (header, body) = chunks.find(|chunk| chunk[0].starts_with("@@"))?.split_first()?;
        // What follows a file's last hunk may be prose or a mail's `-- `, which git leaves alone once the counts are met.
        let counted = counted_length(header, body).filter(|_| chunks.peek().is_none());
        let shaped =
            || body.iter().take_while(|line| line.is_empty() || line.starts_with([' ', '+', '-', '\\'])).count();
        Some(Hunk { header, lines: &body[..counted.unwrap_or_else(shaped)] })
    })
}

/// How many lines meet both of the header's counts, if any number does.
fn counted_length(header: &str, body: &[&str]) -> Option<usize> {
    let (mut old, _, mut new) = ranges(header).ok()?.1;
    for (index, line) in body.iter().enumerate() {
        old = old.checked_sub((!line.starts_with(['+', '\\'])).into())?;
        new = new.checked_sub((!line.starts_with(['-', '\\'])).into())?;
        if (old, new) == (0, 0) {
            return Some(index + 1);
        }
    }
    None
}

impl<'a> Hunk<'_, 'a> {
    pub(super) fn count(&self, sign: char) -> u32 {
        self.lines.iter().filter(|line| line.starts_with(sign)).count().try_into().unwrap_or(u32::MAX)
    }

    fn old_start(&self) -> Option<u32> {
        preceded(tag::<_, _, ()>("@@ -"), number).parse(self.header).ok().map(|(_, start)| start)
    }

    /// The lines of the old file that it covers, with its context and the place just after that.
    pub(super) fn old_span(&self) -> Option<RangeInclusive<u32>> {
        let (start, length) =
            (self.old_start()?, self.lines.iter().filter(|line| !line.starts_with(['+', '\\'])).count());
        Some(start..=start.saturating_add(length.try_into().ok()?))
    }

    /// The lines of the old file that it removes, or before which it adds one.
    pub(super) fn changed_places(&self) -> Option<Vec<u32>> {
        let (mut at, mut places) = (self.old_start()?, Vec::new());
        for line in self.lines {
            places.extend(line.starts_with(['+', '-']).then_some(at));
            at = at.saturating_add((!line.starts_with(['+', '\\'])).into());
        }
        Some(places)
    }

    /// The lines that the new file has: each with its number by the header, whether it is added, and its text.
    pub(super) fn new_lines(&self) -> impl Iterator<Item = (Option<u32>, bool, &'a str)> {
        let start = ranges(self.header).ok().map(|(_, (_, start, _))| start);
        let kept = self.lines.iter().filter(|line| !line.starts_with(['-', '\\'])).zip(0..);
        kept.map(move |(line, offset)| {
            (
                start.map(|start| start.saturating_add(offset)),
                line.starts_with('+'),
                line.get(1..).unwrap_or_default().trim(),
            )
        })
    }
}
