//! What a file's hunks show of its code, before or after the patch.

use std::ops::Range;

use crate::FileDiff;

/// Stands between two hunks, and ends any block.
const GAP: &str = "...\n";

/// The first characters of all that starts a comment or a string.
const MARKS: &[u8] = b"\"'`#/<>r";

/// How a language writes comments and strings.
#[derive(Clone, Copy)]
struct Syntax {
    /// What starts a comment that ends with its line.
    comments: &'static [&'static str],
    /// The start and the end of each thing that may span lines, and whether it is a comment rather than a string.
    long: &'static [(&'static str, &'static str, bool)],
    /// The quotes of strings that end with their line.
    quotes: &'static [&'static str],
}

const BLOCK_COMMENT: (&str, &str, bool) = ("/*", "*/", true);
const DOCSTRING: (&str, &str, bool) = ("\"\"\"", "\"\"\"", false);
const BACKTICKS: (&str, &str, bool) = ("`", "`", false);

impl Syntax {
    fn of(path: &str) -> Self {
        let slashes = |long, quotes| Self { comments: &["//"], long, quotes };
        match path.rsplit_once('.').map_or("", |(_, ending)| ending) {
            "py" | "pyi" | "pyx" => {
                Self { comments: &["#", ">>> "], long: &[DOCSTRING, ("'''", "'''", false)], quotes: &["\"", "'"] }
            }
            "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx" | "go" => {
                slashes(&[BLOCK_COMMENT, BACKTICKS], &["\"", "'"])
            }
            "rs" => slashes(&[BLOCK_COMMENT, ("r#\"", "\"#", false)], &["\""]),
            "java" | "kt" | "kts" | "groovy" | "gradle" | "scala" | "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "php" => {
                slashes(&[BLOCK_COMMENT, DOCSTRING], &["\"", "'"])
            }
            "xml" | "html" => Self { comments: &[], long: &[("<!--", "-->", true)], quotes: &[] },
            "json" => Self { comments: &[], long: &[], quotes: &[] },
            _ => Self { comments: &["#"], long: &[], quotes: &[] },
        }
    }
}

/// One line of a [`Side`].
pub(super) struct Line<'a> {
    /// Where its code starts in [`Side::code`].
    pub(super) start: usize,
    /// Its text in the diff, without the sign.
    pub(super) text: &'a str,
    /// Whether only this side has it.
    pub(super) is_changed: bool,
    /// Whether it is the text after a hunk's `@@`, so that lines below it are not shown.
    pub(super) is_heading: bool,
    /// Whether it is more than a comment or blank.
    pub(super) has_code: bool,
    /// Its comment, or all of it if it lies in a docstring.
    pub(super) prose: &'a str,
}

/// The lines that one side of a file's hunks has.
pub(super) struct Side<'a> {
    /// Their text without comments and blank lines.
    pub(super) code: String,
    pub(super) lines: Vec<Line<'a>>,
    /// The parts of `code` that are inside strings, in order.
    strings: Vec<Range<usize>>,
}

/// A string or a comment that an earlier line left open.
#[derive(Clone, Copy)]
struct Open {
    end: &'static str,
    is_comment: bool,
    /// Whether it is a comment or a docstring.
    is_prose: bool,
}

impl<'a> Side<'a> {
    pub(super) fn new(file: &FileDiff<'a>) -> Self {
        Self::with(file, '+')
    }

    pub(super) fn old(file: &FileDiff<'a>) -> Self {
        Self::with(file, '-')
    }

    fn with(file: &FileDiff<'a>, sign: char) -> Self {
        let syntax = Syntax::of(file.path());
        let mut side = Self { code: String::new(), lines: Vec::new(), strings: Vec::new() };
        for hunk in file.hunks() {
            if let Some((_, heading)) = hunk.header.split_once(" @@ ") {
                side.push(heading, syntax, &mut None, false, true);
            }
            let lines = || hunk.lines.iter().filter(|line| line.starts_with([' ', sign]));
            let mut open = open_docstring(lines().map(|line| &line[1..]), syntax).filter(|_| !file.is_created());
            for line in lines() {
                side.push(&line[1..], syntax, &mut open, line.starts_with(sign), false);
            }
            side.code.push_str(GAP);
        }
        side
    }

    fn push(&mut self, text: &'a str, syntax: Syntax, open: &mut Option<Open>, is_changed: bool, is_heading: bool) {
        let start = self.code.len();
        let mut prose = "";
        let mut rest = text;
        let unindented = text.len() - indent(text);
        while !rest.is_empty() {
            if let Some(Open { end, is_comment, is_prose }) = *open {
                let close = if is_comment { rest.find(end) } else { closing(rest, end) };
                let (inside, after) = rest.split_at(close.unwrap_or(rest.len()));
                prose = if is_prose { inside } else { prose };
                if !is_comment {
                    self.strings.push(self.code.len()..self.code.len() + inside.len());
                    self.code.extend([inside, if close.is_some() { end } else { "" }]);
                }
                *open = open.filter(|_| close.is_none());
                rest = after.strip_prefix(end).unwrap_or(after);
                continue;
            }
            let is_first = rest.len() == unindented;
            // In `${#names}` and `http://host`, no comment starts.
            let may_be_comment = self.code.len() == start || self.code.ends_with([' ', '\t', ';']);
            if may_be_comment && let Some(comment) = syntax.comments.iter().find_map(|mark| rest.strip_prefix(mark)) {
                prose = comment;
                break;
            }
            let taken = if let Some(&(mark, end, is_comment)) = syntax.long.iter().find(|it| rest.starts_with(it.0)) {
                *open = Some(Open { end, is_comment, is_prose: is_comment || is_first && end.len() == 3 });
                self.code.push_str(if is_comment { "" } else { mark });
                mark.len()
            } else {
                if let Some(end) = syntax.quotes.iter().find(|quote| rest.starts_with(**quote)) {
                    *open = Some(Open { end, is_comment: false, is_prose: false });
                }
                let opens_string = open.is_some();
                let next_mark = || rest.bytes().skip(1).position(|byte| MARKS.contains(&byte));
                let length = if opens_string { 1 } else { next_mark().map_or(rest.len(), |at| at + 1) };
                self.code.push_str(&rest[..length]);
                length
            };
            rest = &rest[taken..];
        }
        *open = open.filter(|open| !syntax.quotes.contains(&open.end));
        self.code.truncate(start + self.code[start..].trim_end().len());
        if let Some(last) = self.strings.last_mut() {
            *last = last.start.min(self.code.len())..last.end.min(self.code.len());
        }
        let has_code = self.code.len() > start;
        if has_code {
            self.code.push('\n');
        }
        self.lines.push(Line { start, text, is_changed, is_heading, has_code, prose });
    }

    /// Whether this place in the code is inside a string. The indentation of a line in a long string is.
    pub(super) fn is_quoted(&self, at: usize) -> bool {
        self.strings.get(self.strings.partition_point(|string| string.end <= at)).is_some_and(|it| it.contains(&at))
    }

    /// The lines that hold this part of the code, with the comments and blank lines between them.
    pub(super) fn lines_of(&self, part: &Range<usize>) -> &[Line<'a>] {
        let first = self.lines.partition_point(|line| line.start <= part.start).saturating_sub(1);
        &self.lines[first..self.lines.partition_point(|line| line.start < part.end).max(first)]
    }

    /// The whole lines of code around a part of it.
    pub(super) fn whole_lines(&self, part: &Range<usize>) -> Range<usize> {
        let bytes = self.code.as_bytes();
        let start = memchr::memrchr(b'\n', &bytes[..part.start]).map_or(0, |newline| newline + 1);
        let last = part.end.saturating_sub(1).max(part.start);
        start..memchr::memchr(b'\n', &bytes[last..]).map_or(bytes.len(), |newline| last + newline + 1)
    }

    /// The block that the line at this place opens: what is indented below it with its closing brace, or a `[section]`.
    pub(super) fn block(&self, at: usize) -> Range<usize> {
        let opener = self.whole_lines(&(at..at));
        let first = &self.code[opener.clone()];
        let depth = indent(first);
        let mut end = opener.end;
        for line in self.code[opener.end..].split_inclusive('\n') {
            let is_inside = match first.starts_with('[') {
                true => !line.starts_with('[') && line != GAP,
                false => indent(line) > depth || line.trim_start().starts_with([')', '{']),
            };
            if is_inside || line.trim_start().starts_with(['}', ']']) {
                end += line.len();
            }
            if !is_inside {
                break;
            }
        }
        opener.start..end
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Where the string that `text` is inside of ends.
fn closing(text: &str, end: &str) -> Option<usize> {
    let is_escaped = |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    text.match_indices(end).map(|(at, _)| at).find(|&at| !is_escaped(at))
}

/// The docstring that a hunk starts inside of, as its first quotes show by following prose:
///
/// ```text
/// @@ -7,3 +7,4 @@ def fare(zones):
///      Children pay half.
/// +    A test may call pytest.skip("no tariff").
///      """
/// ```
fn open_docstring<'a>(lines: impl Iterator<Item = &'a str>, syntax: Syntax) -> Option<Open> {
    let (_, end, _) = *syntax.long.iter().find(|&&long| long == DOCSTRING)?;
    let mut previous = None;
    let mut lines = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    while let Some(line) = lines.next() {
        if let Some((before, after)) = line.split_once(end) {
            let closes = match Some(before).filter(|before| !before.is_empty()).or(previous) {
                Some(before) => {
                    let before = before.trim_end_matches(['r', 'f', 'b', 'u']).trim_end();
                    !before.is_empty() && !before.ends_with([':', '=', '(', ',', '[', '\\'])
                }
                // The hunk starts with the quotes. A docstring would go on with a sentence.
                None => !lines.next()?.starts_with(char::is_uppercase),
            };
            return (closes && after.is_empty()).then_some(Open { end, is_comment: false, is_prose: true });
        }
        previous = Some(line);
    }
    None
}
