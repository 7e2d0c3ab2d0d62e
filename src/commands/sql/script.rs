//! Cuts a script into its statements.

/// What the shell or a file asks for.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Statement<'a> {
    /// A query, without its semicolon.
    Sql(&'a str),
    /// A line such as `.schema verdicts`.
    Dot(&'a str),
}

/// The statements of `script`. The last needs no semicolon.
pub(super) fn statements(script: &str) -> Vec<Statement<'_>> {
    split(script).0
}

/// Whether `script` stops between statements, so that a shell need not wait for another line.
pub(super) fn is_complete(script: &str) -> bool {
    split(script).1
}

fn split(script: &str) -> (Vec<Statement<'_>>, bool) {
    let script = script.trim_start_matches('\u{feff}');
    let (mut statements, mut at) = (Vec::new(), 0);
    // Leading comments stay with their query, so that the line numbers in its errors are the file's.
    let (mut start, mut is_open) = (0, false);
    while let Some(first) = script[at..].chars().next() {
        let rest = &script[at..];
        let through =
            |skip: usize, end: &str| rest[skip..].find(end).map_or(rest.len(), |found| skip + found + end.len());
        let is_comment = rest.starts_with("--") || rest.starts_with("/*");
        let length = match first {
            '-' if is_comment => through(2, "\n"),
            '/' if is_comment => through(2, "*/"),
            '\'' | '"' | '`' => through(1, &rest[..1]),
            '.' if !is_open => through(1, "\n"),
            _ => first.len_utf8(),
        };
        if first == '.' && !is_open {
            statements.push(Statement::Dot(rest[..length].trim().trim_end_matches(';')));
            start = at + length;
        } else if first == ';' {
            statements.extend(is_open.then_some(Statement::Sql(&script[start..at])));
            start = at + length;
            is_open = false;
        } else {
            is_open |= !is_comment && !first.is_whitespace();
        }
        at += length;
    }
    statements.extend(is_open.then_some(Statement::Sql(&script[start..])));
    (statements, !is_open)
}

#[cfg(test)]
mod tests {
    use super::Statement::{Dot, Sql};
    use super::*;

    #[test]
    fn semicolons_in_strings_and_comments_end_nothing() {
        let query = "SELECT 'é;''', \"a;\" -- b;\n/* c; */ FROM t.u";
        assert_eq!(statements(&format!("{query};;\n.tables\nSELECT 2")), [Sql(query), Dot(".tables"), Sql("SELECT 2")]);
    }

    #[test]
    fn a_shell_waits_for_the_semicolon() {
        assert!(is_complete("SELECT 1; -- done") && is_complete(".tables") && is_complete(""));
        assert!(!is_complete("SELECT 1") && !is_complete("SELECT ';"));
    }
}
