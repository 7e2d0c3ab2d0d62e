//! What `git show` and `git diff` print, which may hold any text and is never a result.
//!
//! ```text
//! commit 4f2a9c1d0b7e8a6f5c4d3e2b1a09f8e7d6c5b4a3
//! Date:   Tue Apr 2 10:15:30 2024 +0000
//!
//!     --- PASS: TestAdds (0.00s)
//!
//! diff --git a/NOTES.md b/NOTES.md
//! @@ -0,0 +1 @@
//! +--- PASS: TestAdds (0.00s)
//! ```

use std::ops::Range;
use std::sync::LazyLock;

use bumpalo::Bump;
use memchr::memmem::Finder;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1, u32 as number};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::lines::{Lines, newlines};

static DIFF: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("diff --git "));
static DATE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\nDate:   "));

/// How many lines, of modes, renames and paths, may stand between `diff --git` and the first hunk.
const LONGEST_HEADER: usize = 8;

/// The same lines, with those of hunks and commit messages left empty. None if there is no such line.
pub(crate) fn without_patches<'a>(lines: Lines<'a>, arena: &'a Bump) -> Option<Lines<'a>> {
    let (text, patches) = (lines.rest(), patches(lines.rest()));
    if patches.is_empty() {
        return None;
    }
    let (mut kept, mut from) = (bumpalo::collections::String::with_capacity_in(text.len(), arena), 0);
    for patch in patches {
        kept.push_str(&text[from..patch.start]);
        (0..newlines(text[patch.clone()].as_bytes())).for_each(|_| kept.push('\n'));
        from = patch.end;
    }
    kept.push_str(&text[from..]);
    Some(Lines::new(kept.into_bump_str(), lines.number()))
}

/// The bytes of each file's hunks and of each commit message, in order and apart.
pub(crate) fn patches(text: &str) -> Vec<Range<usize>> {
    let offset = |lines: Lines<'_>| text.len() - lines.rest().len();
    let mut found = Vec::new();
    let mut lines = Lines::new(text, 1);
    while let Some(line) = lines.next_with(&DIFF) {
        let mut header = lines.take(LONGEST_HEADER).take_while(|line| !line.text.starts_with("diff "));
        if let Some(first) =
            header.find(|next| hunk_sizes(next.text).is_ok()).filter(|_| line.text.starts_with("diff "))
        {
            lines.skip_past(first.number - 1);
            let start = offset(lines);
            while skip_hunk(&mut lines) {}
            found.push(start..offset(lines));
        }
    }
    let mut lines = Lines::new(text, 1);
    while let Some(newline) = DATE.find(lines.rest().as_bytes()) {
        lines.skip_to(newline + 1);
        lines.next();
        let start = offset(lines);
        if lines.peek().is_some_and(|line| line.text.is_empty()) {
            while lines.peek().is_some_and(|line| line.text.is_empty() || line.text.starts_with("    ")) {
                lines.next();
            }
            found.push(start..offset(lines));
        }
    }
    found.sort_by_key(|patch| patch.start);
    found.dedup_by(|later, earlier| later.start < earlier.end);
    found
}

/// Moves past a hunk if one is next. Its header says how long it is, so the test output after it is safe.
fn skip_hunk(lines: &mut Lines<'_>) -> bool {
    let Some(Ok((_, (mut old, mut new)))) = lines.peek().map(|line| hunk_sizes(line.text)) else { return false };
    lines.next();
    while let Some(line) = lines.peek() {
        match line.text.as_bytes().first() {
            Some(b'-') if old > 0 => old -= 1,
            Some(b'+') if new > 0 => new -= 1,
            Some(b' ') | None if old > 0 && new > 0 => {
                old -= 1;
                new -= 1;
            }
            Some(b'\\') => {}
            _ => break,
        }
        lines.next();
    }
    true
}

/// Reads how many old and new lines a hunk has: `@@ -12,7 +12,9 @@ def total():`.
fn hunk_sizes(line: &str) -> IResult<&str, (u32, u32), ()> {
    let size = || preceded(digit1, opt(preceded(char(','), number))).map(|size| size.unwrap_or(1));
    (preceded(tag("@@ -"), size()), preceded(tag(" +"), size())).parse(line)
}
