//! Text from logs, made fit for a terminal, a spreadsheet or Markdown.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use thousands::Separable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a terminal would act on `c`, or reorder or break the line at it.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replace_chars(text: &str, unfit: impl Fn(char) -> bool, spell: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.chars().any(&unfit) {
        return Cow::Borrowed(text);
    }
    let mut fit = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unfit(c) { spell(c, &mut fit) } else { fit.push(c) }
    }
    Cow::Owned(fit)
}

/// `text` on one line, with control characters written out as `\n` or `\u{1b}`.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    replace_chars(text, is_control, |c, fit| fit.extend(c.escape_default()))
}

/// The same JSON, with escapes for the control characters that encoders leave bare.
pub(super) fn printable_json(json: &str) -> Cow<'_, str> {
    replace_chars(
        json,
        |c| c >= '\x7f' && is_control(c),
        |c, fit| {
            let _ = write!(fit, "\\u{:04x}", u32::from(c));
        },
    )
}

/// `text` as it must be written for Markdown to show it in a table's cell.
pub(super) fn markdown(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::with_capacity(text.len());
    // Underscores that follow a letter cannot open emphasis, so `django__django` stays readable.
    let mut in_word = false;
    for c in text.chars() {
        if "\\`*[]<>|&~$".contains(c) || (c == '_' && !in_word) {
            escaped.push('\\');
        }
        in_word = c.is_alphanumeric() || (c == '_' && in_word);
        escaped.push(c);
    }
    escaped
}

/// As much of an attempt's id as `explain` needs.
pub(crate) fn short_id(attempt_id: &str) -> &str {
    attempt_id.get(..8).unwrap_or(attempt_id)
}

/// Cuts `text` to fit `width` columns. Prose loses its end, and an id its middle.
pub(super) fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    let is_prose = text.chars().take(width.saturating_sub(1)).any(|c| c == ' ');
    cut(text, width, if is_prose { width } else { width.saturating_sub(1) / 3 })
}

/// Keeps at most `head` columns of the start, and fills `width` with the end.
fn cut(text: &str, width: usize, head: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return Cow::Borrowed(text);
    }
    let room = width.saturating_sub(1);
    let head_room = head.min(room);
    let head = bytes_within(text.chars(), head_room);
    let tail = bytes_within(text[head..].chars().rev(), room - head_room);
    Cow::Owned(format!("{}…{}", &text[..head], &text[text.len() - tail..]))
}

fn bytes_within(chars: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// Breaks a line at spaces. A word wider than `width` stays whole.
pub(crate) fn wrap(line: &str, width: usize) -> String {
    let options = textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(line, options)
}

/// The width to fit: `COLUMNS`, or the terminal's. None in a pipe, where nothing is shortened.
pub(crate) fn terminal_width() -> Option<usize> {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    asked.or_else(|| comfy_table::Table::new().width().map(usize::from)).filter(|&width| width >= 20)
}

/// What is left of a line after `indent` columns. A pipe gets enough to recognise a text by.
pub(crate) fn room_after(indent: usize) -> usize {
    terminal_width().unwrap_or(200).saturating_sub(indent)
}

/// `text` cut to what is left of a line after `indent` columns.
pub(crate) fn fitted(text: &str, indent: usize) -> String {
    shorten(&printable(text), room_after(indent)).into_owned()
}

/// Like [`fitted`], for a line of a log, where paths and timestamps come first and the news last.
pub(crate) fn fitted_end(text: &str, indent: usize) -> String {
    let (mut text, room) = (printable(text).into_owned(), room_after(indent));
    // Rules and padding say the least, so they give way first.
    for filler in ["====", "____", "----", "    "] {
        let start = text.len() - text.trim_start().len();
        while text.width() > room
            && let Some(at) = text[start..].rfind(filler)
        {
            text.remove(start + at);
        }
    }
    cut(&text, room, room / 4).into_owned()
}

/// `text` on at most three lines, each indented by `indent` columns.
pub(crate) fn folded(text: &str, indent: usize) -> String {
    let wrapped = wrap(&printable(text), room_after(indent));
    let lines =
        wrapped.splitn(3, '\n').map(|line| format!("{:indent$}{}", "", fitted(&line.replace('\n', " "), indent)));
    lines.collect::<Vec<_>>().join("\n")
}

/// `path:line` as editors take it, from the working folder if the file is inside it.
pub(crate) fn place(path: &str, line: Option<u32>) -> String {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let path = here.and_then(|here| Path::new(path).strip_prefix(here).ok()?.to_str()).unwrap_or(path);
    line.map_or_else(|| path.to_owned(), |line| format!("{path}:{line}"))
}

/// `1,741`.
pub(crate) fn thousands(number: impl TryInto<u64>) -> String {
    number.try_into().unwrap_or(0).separate_with_commas()
}

/// `1 attempt` or `1,741 attempts`, for a noun whose plural adds `s`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `$1.25`, or `$0.0042` for less than a cent.
pub(crate) fn dollars(amount: f64) -> String {
    format!("${amount:.*}", if amount > 0.0 && amount < 0.01 { 4 } else { 2 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_written_out() {
        assert_eq!(printable("a\x1b[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
    }

    #[test]
    fn escaped_json_means_the_same() {
        let text = "\x1b\x7f\u{9b}\u{202e}é";
        let json = serde_json::to_string(text).unwrap();
        let escaped = printable_json(&json);
        assert!(!escaped.chars().any(is_control));
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
    }

    #[test]
    fn markup_is_escaped_and_ids_stay_readable() {
        assert_eq!(markdown("django__django-1 __init__ <b>|[x]"), r"django__django-1 \_\_init__ \<b\>\|\[x\]");
    }

    #[test]
    fn an_id_keeps_its_end_and_prose_its_start() {
        assert_eq!(shorten("tests/test_cart.py::test_total", 16), "tests…test_total");
        assert_eq!(shorten("no module named cart", 10), "no module…");
        assert_eq!(shorten("日本語日本語日本語", 8), "日…本語");
    }

    #[test]
    fn lines_break_between_words() {
        assert_eq!(wrap("one two three a_very_long_word", 7), "one two\nthree\na_very_long_word");
    }

    #[test]
    fn counts_are_grouped_and_plural() {
        assert_eq!([count(1, "log"), count(0, "log"), count(1_234_567, "log")], ["1 log", "0 logs", "1,234,567 logs"]);
    }
}
