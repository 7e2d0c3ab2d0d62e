//! The width of the terminal that a log may have been copied from.

use memchr::memrchr;

use crate::lines::Lines;

/// The widths that terminals have.
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=200;

/// A log is rarely exactly this wide by chance.
pub(crate) const USUAL_WIDTHS: [usize; 4] = [80, 100, 120, 132];

/// The width of the widest line, unless it is too wide for a terminal or no other line is as wide.
pub(crate) fn widest(text: &str) -> Option<usize> {
    let (mut width, mut shared, mut start) = (*WIDTHS.start() - 1, false, 0);
    let bytes = text.as_bytes();
    // Every line that ends within `width` of here is narrower, so jump to the last of them.
    while let Some(window) = bytes.get(start..start + width) {
        if let Some(newline) = memrchr(b'\n', window) {
            start += newline + 1;
            continue;
        }
        let line = Lines::new(&text[start..], 1).next()?.text;
        match line.chars().count() {
            columns if columns > *WIDTHS.end() => return None,
            columns if columns > width => {
                width = columns;
                shared = false;
            }
            columns => shared |= columns == width,
        }
        start += line.len() + 1;
    }
    (shared || USUAL_WIDTHS.contains(&width)).then_some(width).filter(|width| WIDTHS.contains(width))
}
