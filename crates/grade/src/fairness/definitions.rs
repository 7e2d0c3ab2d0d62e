//! The names that a patch's added lines define, in the common languages.

use super::{is_comment, is_in_word, words};
use crate::FileDiff;

#[rustfmt::skip]
const KEYWORDS: [&str; 16] = [
    "def", "class", "fn", "func", "function", "struct", "enum", "interface", "trait", "type", "const", "var", "let",
    "mod", "module", "record",
];
const VISIBILITIES: [&str; 5] = ["public", "protected", "private", "pub", "static"];

/// Where a name is defined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// At the top of a file.
    Module,
    /// As a function or a class that is indented.
    Method,
    /// As an attribute, a field or a local variable.
    Field,
    /// As a parameter of a Python function.
    Parameter,
}

/// The names that the added lines of a file define.
pub(super) fn definitions<'a>(file: &FileDiff<'a>) -> Vec<(&'a str, Scope)> {
    let mut found = Vec::new();
    for hunk in file.hunks() {
        // git repeats the function's first line after the `@@`, and the hunk may begin among its parameters.
        let mut in_signature = hunk.header.ends_with(['(', ',']) && hunk.header.contains(" def ");
        let mut overrides = false;
        for signed in hunk.lines.iter().filter(|line| !line.starts_with('-')) {
            let line = signed.get(1..).unwrap_or_default();
            let opens = line.trim_start().trim_start_matches("async ").starts_with("def ");
            if signed.starts_with('+') && !is_comment(line) && !overrides {
                found.extend(defined(line).filter(|_| opens || !in_signature));
                let list =
                    if opens { line.split_once('(').map(|(_, list)| list) } else { in_signature.then_some(line) };
                found.extend(list.into_iter().flat_map(parameters).map(|name| (name, Scope::Parameter)));
            }
            in_signature = (opens || in_signature) && line.trim_end().ends_with(['(', ',']);
            overrides = line.trim().eq_ignore_ascii_case("@override");
        }
    }
    found
}

/// The names in `self, tax: int = 0, *, rounding=None):`.
fn parameters(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter_map(|parameter| Some(leading_name(parameter.trim_start())?.0))
}

/// The identifier that a text starts with, and the rest.
fn leading_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
    name.starts_with(|c: char| !c.is_numeric()).then_some((name, rest))
}

/// Reads the name that a line defines:
///
/// ```text
/// def total(cart):                      pub const RATE: u32 = 5;
/// func (c *Cart) Total() int {          public static int total(Cart cart) {
/// RATE = 5                              self.rate = rate
///     total(cart) {                         Rate int
/// ```
fn defined(line: &str) -> Option<(&str, Scope)> {
    let code = line.trim_start();
    let scope = |inner| if code.len() == line.len() { Scope::Module } else { inner };
    let mut rest = code.strip_prefix("func (").and_then(|rest| rest.split_once(") ")).map(|(_, rest)| (true, rest));
    // Modifiers such as `export default async` come before the keyword.
    let mut head = if rest.is_some() { "" } else { code.trim_start_matches("pub(crate) ") };
    while let Some((word, after)) = leading_name(head).filter(|(_, after)| after.starts_with(' ')) {
        head = after.trim_start();
        if KEYWORDS.contains(&word) {
            rest = Some((!matches!(word, "const" | "var" | "let"), head));
        }
    }
    if let Some((is_callable, rest)) = rest {
        let (name, after) = leading_name(rest.trim_start_matches("self.").trim_start_matches("mut "))?;
        let is_prose =
            !is_callable && !after.contains(['=', ':']) || words(after).count() > 2 && !after.contains(['(', '{', '=']);
        return (!is_prose).then(|| (name, scope(if is_callable { Scope::Method } else { Scope::Field })));
    }
    let (first, after) = leading_name(code.trim_start_matches("self.").trim_start_matches("this."))?;
    if VISIBILITIES.contains(&first) {
        let end = code.find(['(', '=', ';', ':'])?;
        let inner = if code[end..].starts_with('(') { Scope::Method } else { Scope::Field };
        return Some((words(&code[..end]).last()?, scope(inner)));
    }
    let is_method = after.starts_with('(') && after.ends_with(") {") && !after.contains("function");
    let is_assigned = after.starts_with(" = ") || after.starts_with(": ") && after.contains(" = ");
    let is_go_field = line.starts_with('\t') && after.starts_with(' ') && first.starts_with(char::is_uppercase);
    (is_method || is_assigned || is_go_field)
        .then(|| (first, scope(if is_method { Scope::Method } else { Scope::Field })))
}

#[cfg(test)]
mod tests {
    use super::Scope::{Field, Method, Module};
    use super::*;

    #[test]
    fn a_definition_is_told_from_a_use() {
        for (line, scope) in [
            ("async def tax(cart):", Some(Module)),
            ("    def tax(self):", Some(Method)),
            ("func (c *Cart) tax() int {", Some(Module)),
            ("    pub(crate) const fn tax(&self) -> u32 {", Some(Method)),
            ("export const tax = () => 5;", Some(Module)),
            ("  public static List<Rate> tax(Cart cart) {", Some(Method)),
            ("  tax(cart) {", Some(Method)),
            ("tax: int = 5", Some(Module)),
            ("        self.tax = rate", Some(Field)),
            ("    return tax(cart)", None),
            ("    cart.tax = 5", None),
            ("    The type tax is for what is sold abroad.", None),
        ] {
            assert_eq!(defined(line), scope.map(|scope| ("tax", scope)), "{line}");
        }
    }
}
