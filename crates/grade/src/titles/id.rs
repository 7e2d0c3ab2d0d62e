//! The parts of a test's id, under a runner that is not Python's.

pub(crate) const SEPARATOR: &str = " > ";
pub(super) const FIRST: &str = " (#1)";
/// No real suite is nested deeper. The bound keeps an id of nothing but separators linear.
const MAX_SCOPES: usize = 40;

/// The file or package, the suites and the title of `unit/cart.test.js > cart > adds` or `shop.CartTest#adds`.
pub(crate) fn parts(id: &str) -> Vec<&str> {
    let id = without_ordinal(id);
    let class = id.split_once('#').filter(|(class, _)| !class.is_empty() && !class.contains(' '));
    let mut parts: Vec<_> = class.map_or(id, |(_, rest)| rest).rsplitn(MAX_SCOPES, SEPARATOR).collect();
    parts.extend(class.map(|(class, _)| class));
    parts.reverse();
    parts
}

/// What follows each separator, the longest first.
pub(super) fn tails(id: &str) -> impl Iterator<Item = &str> {
    let starts: Vec<_> = id.rmatch_indices(SEPARATOR).take(MAX_SCOPES).collect();
    starts.into_iter().rev().map(|(at, _)| &id[at + SEPARATOR.len()..])
}

/// Whether this part is a file of tests. A suite may well be called `socket.io`, so only known endings count.
pub(crate) fn is_file(part: &str) -> bool {
    let endings = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "coffee", "vue", "svelte", "rb", "php"];
    part.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

/// `adds` from `adds (#2)`, the id of the second test of that name.
pub(crate) fn without_ordinal(id: &str) -> &str {
    let split = id.strip_suffix(')').and_then(|id| id.rsplit_once(" (#"));
    split.filter(|(_, ordinal)| is_number(ordinal)).map_or(id, |(id, _)| id)
}

/// `adds (#1)`, the name of the test `adds` alone. As a name, `adds` stands for `adds (#2)` too.
///
/// None for an id that has its number.
pub fn first_namesake(id: &str) -> Option<String> {
    (without_ordinal(id) == id).then(|| format!("{id}{FIRST}"))
}

/// `cart.test.ts` from Vitest's `cart.test.ts (3 tests)`, or from the `cart.test.ts (3)` of its old versions.
pub(crate) fn without_test_count(name: &str) -> &str {
    let is_count =
        |count: &str| is_number(count.split_once(" test").map_or(count.trim_end_matches(')'), |(number, _)| number));
    name.rsplit_once(" (").filter(|(_, count)| is_count(count)).map_or(name, |(file, _)| file.trim_end())
}

/// `tests::rejects` from `tests::rejects - should panic`, where Rust's harness says how it runs the test.
pub(crate) fn without_mode(name: &str) -> &str {
    [" - should panic", " - compile fail", " - compile"].iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name)
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
