//! A failure's whole message and its frames.

use std::borrow::Cow;

/// The most of a message that is kept.
const LONGEST_DETAIL: usize = 8000;
/// The most frames that are kept, from the innermost. A recursion error has a thousand.
pub(super) const MOST_FRAMES: usize = 100;

/// One frame of a traceback.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame<'a> {
    /// Relative to the repository's root, if it is in the repository.
    pub file: &'a str,
    /// The line in that file, from 1.
    pub line: u32,
    /// The function, where the runner names it.
    pub function: Option<&'a str>,
    /// The text of the line, stripped, where the runner shows it.
    pub source: Option<&'a str>,
    /// False in an installed package, in the runner and in the language's own library.
    pub in_project: bool,
}

impl<'a> Frame<'a> {
    /// A place in the project's code.
    pub fn at(file: &'a str, line: u32, source: Option<&'a str>) -> Self {
        Self { file, line, function: None, source, in_project: true }
    }
}

/// What a log shows of one failure.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Traceback<'a> {
    /// The whole message, to 8 kB.
    pub detail: Option<Cow<'a, str>>,
    /// The frames, the innermost first.
    pub frames: Vec<Frame<'a>>,
}

impl<'a> Traceback<'a> {
    /// The frame in which the project's code failed: its innermost, or else the innermost of all.
    pub fn failing_frame(&self) -> Option<&Frame<'a>> {
        self.frames.iter().find(|frame| frame.in_project).or(self.frames.first())
    }
}

/// The lines as one message, without blank lines at its ends.
pub(super) fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<Cow<'a, str>> {
    let mut lines = lines.into_iter().map(str::trim_end).skip_while(|line| line.is_empty());
    let cut = |text: &'a str, room| &text[..text.floor_char_boundary(room)];
    let mut detail = Cow::Borrowed(cut(lines.next()?, LONGEST_DETAIL));
    let mut blanks = 0;
    for line in lines {
        blanks += 1;
        let Some(room) = LONGEST_DETAIL.checked_sub(detail.len() + blanks).filter(|&room| room > 0) else { break };
        if !line.is_empty() {
            detail.to_mut().extend(std::iter::repeat_n("\n", std::mem::take(&mut blanks)).chain([cut(line, room)]));
        }
    }
    Some(detail)
}
