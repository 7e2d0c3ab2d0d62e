//! `parse_log_p5js`, which reads Mocha's failures after it has cut out what looks like JSON or XML.

use std::collections::VecDeque;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::after_number;
use crate::swebench::Raises;
use crate::swebench::edited::Edited;
use crate::swebench::python::{indent, lines, lstrip, pattern, rstrip, strip};
use crate::swebench::statuses::{FAILED, Statuses};

/// How far from its number the colon after a failure's name may be, in characters.
const MAX_NAME: usize = 1000;
/// Cutting an element out can join the halves of another tag. The official parser goes on for as long as that does.
const MAX_ROUNDS: usize = 8;

/// Reads a name whose lines are ever deeper, and joins them with colons: `cart:rounds`.
///
/// ```text
///   1) cart
///        rounds:
/// ```
pub(in crate::swebench) fn parse<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    let mut edited = Edited::without_escapes(text);
    edited.rebuild(outside_json);
    for _ in 0..MAX_ROUNDS {
        let length = edited.text.len();
        edited.rebuild(outside_elements);
        if edited.text.len() == length {
            break;
        }
    }
    let mut read_to = 0;
    for (offset, line) in lines(&edited.text) {
        let Some(rest) = after_number(lstrip(line)).filter(|_| offset >= read_to) else { continue };
        let from = offset + line.len() - rest.len();
        let Some((length, _)) = edited.text[from..].char_indices().take(MAX_NAME + 1).find(|(_, c)| *c == ':') else {
            continue;
        };
        read_to = from + length + 1;
        let parts = || edited.text[from..from + length].split('\n');
        if [0].into_iter().chain(parts().map(indent)).is_sorted_by(|above, below| above < below) {
            map.set_joined(parts().map(strip), ":", FAILED, edited.origin(line))?;
        }
    }
    Ok(())
}

/// Leaves out the lines from one that ends with `{` or `[` to an unindented `}` or `]`, and those wholly in brackets.
fn outside_json(text: &str) -> Vec<&str> {
    let (mut in_object, mut in_list) = (false, false);
    let is_kept = |line: &&str| {
        match rstrip(line).as_bytes() {
            [.., b'{'] => in_object = true,
            [.., b'['] => in_list = true,
            b"}" if in_object => in_object = false,
            b"]" if in_list => in_list = false,
            [b'{', .., b'}'] | [b'[', .., b']'] => {}
            _ => return !in_object && !in_list,
        }
        false
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

/// Leaves out each `<a>…</a>`. Where the end tags run out, one `<a>` stays for each that is still open.
fn outside_elements(text: &str) -> Vec<&str> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"<\w+>"));
    static END: LazyLock<Regex> = LazyLock::new(|| pattern(r"</\w+>"));
    let mut ends = HashMap::<&str, VecDeque<usize>>::default();
    for end in END.find_iter(text) {
        ends.entry(&end.as_str()[2..]).or_default().push_back(end.end());
    }
    let (mut pieces, mut kept_from, mut at) = (Vec::new(), 0, 0);
    while let Some(start) = START.find_at(text, at) {
        at = start.end();
        let Some(ends) = ends.get_mut(&start.as_str()[1..]) else { continue };
        while ends.pop_front_if(|end| *end <= at).is_some() {}
        let mut open = 1;
        while open > 0
            && let Some(end) = ends.pop_front()
        {
            open = open + text[at..end].matches(start.as_str()).count() - 1;
            at = end;
        }
        pieces.push(&text[kept_from..start.start()]);
        pieces.extend(std::iter::repeat_n(start.as_str(), open));
        kept_from = at;
    }
    pieces.push(&text[kept_from..]);
    pieces
}
