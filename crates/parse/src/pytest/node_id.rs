//! Where a node id starts and ends.
//!
//! Nothing in `path::Class::name[parameters]` is quoted, and the parameters may hold anything, so
//! only what follows an id can tell where it ends.

use std::sync::LazyLock;

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;
use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memchr2};

/// The longest path, and the furthest that any part of a line is searched for another.
pub(super) const LONGEST: usize = 1024;

/// How many of an id's possible ends are tried, which keeps a line of brackets linear.
pub(super) const MOST_ENDS: usize = 64;

/// Where the name starts, if `text` starts with a path and `::`.
#[inline]
pub(super) fn name_start(text: &str) -> Option<usize> {
    let bytes = &text.as_bytes()[..text.len().min(LONGEST)];
    let colon = match memchr(b':', bytes)? {
        1 if matches!(bytes.get(2), Some(b'/' | b'\\')) => 2 + memchr(b':', &bytes[2..])?,
        colon => colon,
    };
    let has_name = bytes.get(colon + 1) == Some(&b':') && bytes.get(colon + 2).is_some_and(|byte| *byte != b' ');
    // The path is empty for a file outside the root directory.
    if has_name && (colon == 0 || is_file(&text[..colon])) {
        return Some(colon + 2);
    }
    // Rust and C++ write `::` too, so with no file the name must look like a test's.
    name_after_folder(text).filter(|&name| ["test", "Test"].iter().any(|start| text[name..].starts_with(start)))
}

/// Where the name starts in `ci::test_opens`. With `-c ci/pytest.ini`, a file outside `ci` has that for its path.
pub(super) fn name_after_folder(text: &str) -> Option<usize> {
    let is_of_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./".contains(byte) || !byte.is_ascii();
    let length = text.bytes().take(LONGEST).take_while(is_of_path).count();
    matches!(text.as_bytes()[length..], [b':', b':', first, ..] if first != b' ').then_some(length + 2)
}

/// Whether `path` could be a test file's. It may hold single spaces, but not start as a status or a log record does.
pub(super) fn is_file(path: &str) -> bool {
    let bytes = path.as_bytes();
    let extension = bytes.iter().rev().take(10).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if extension == 0 || bytes.iter().rev().nth(extension) != Some(&b'.') || matches!(bytes[0], b'[' | b'\'' | b'"') {
        return false;
    }
    let Some(space) = memchr2(b' ', b'\t', bytes) else { return true };
    let first_word = &path[..space];
    let is_label = !first_word.contains('/') && !first_word.bytes().any(|byte| byte.is_ascii_lowercase());
    !is_label && !path.contains("  ") && !path.contains(".py ") && !path.contains([':', '=', '\t', '\'', '"'])
}

/// The offsets at which the id may end, nearest first. Only a collector of other files than Python's
/// gives names with spaces outside brackets, so those are tried only if `spaced`.
pub(super) fn ends(text: &str, name: usize, spaced: bool) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let first = bytes.get(name..).and_then(|rest| memchr2(b' ', b'[', rest)).map_or(bytes.len(), |at| name + at);
    let has_parameters = bytes.get(first) == Some(&b'[');
    let spaces = memchr_iter(b' ', &bytes[first..]).map(move |at| first + at).chain([bytes.len()]);
    let most = if has_parameters || spaced { MOST_ENDS } else { 1 };
    spaces.filter(move |&end| !has_parameters || bytes[end - 1] == b']').take(most)
}

/// The end of an id that free text may follow: the first after which no bracket closes unopened.
pub(super) fn likeliest_end(text: &str, name: usize) -> usize {
    ends(text, name, false).find(|&end| !closes_unopened(&text[end..])).unwrap_or(text.len())
}

/// Whether a `]` that has no `[` ends a word of `text`.
pub(super) fn closes_unopened(text: &str) -> bool {
    let bytes = &text.as_bytes()[..text.len().min(LONGEST)];
    let mut depth = 0;
    memchr::memchr2_iter(b'[', b']', bytes).any(|at| {
        depth += if bytes[at] == b'[' { 1 } else { -1 };
        depth < 0 && bytes.get(at + 1).is_none_or(|next| *next == b' ')
    })
}

/// Whether any id in the text needs [`without_instance`].
pub(super) fn has_instance(text: &str) -> bool {
    static INSTANCE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("()::"));
    INSTANCE.find(text.as_bytes()).is_some()
}

/// Drops the `::()` that pytest before 4 put after a class.
pub(super) fn without_instance<'a>(id: &'a str, arena: &'a Bump) -> &'a str {
    let Some(at) = memchr2(b'(', b'[', id.as_bytes()).filter(|&at| id[at..].starts_with("()::")) else { return id };
    let (path, parameters) = id.split_at(id[at..].find('[').map_or(id.len(), |bracket| at + bracket));
    joined(path.split("::()").chain([parameters]), "", arena)
}

/// The name by which a heading knows the test: `Class.name[parameters]`.
pub(super) fn heading_name<'a>(id: &'a str, arena: &'a Bump) -> &'a str {
    let name = &id[name_start(id).unwrap_or(0)..];
    let Some(colon) = memchr2(b':', b'[', name.as_bytes()).filter(|&at| name[at..].starts_with("::")) else {
        return name;
    };
    let (path, parameters) = name.split_at(name[colon..].find('[').map_or(name.len(), |bracket| colon + bracket));
    let mut dotted = ArenaString::with_capacity_in(name.len(), arena);
    for (index, part) in path.split(':').filter(|part| !part.is_empty()).enumerate() {
        dotted.push_str(if index == 0 { "" } else { "." });
        dotted.push_str(part);
    }
    dotted.push_str(parameters);
    dotted.into_bump_str()
}

/// The id of the test in `file` that a heading calls `name`.
pub(super) fn from_heading<'a>(file: &'a str, name: &'a str, is_doctest: bool, arena: &'a Bump) -> &'a str {
    let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    let path = if is_doctest { path } else { joined(path.split('.'), "::", arena) };
    joined([file, "::", path, parameters].into_iter(), "", arena)
}

fn joined<'a, 'p>(parts: impl Iterator<Item = &'p str>, separator: &str, arena: &'a Bump) -> &'a str {
    let mut text = ArenaString::new_in(arena);
    for (index, part) in parts.enumerate() {
        text.push_str(if index == 0 { "" } else { separator });
        text.push_str(part);
    }
    text.into_bump_str()
}
