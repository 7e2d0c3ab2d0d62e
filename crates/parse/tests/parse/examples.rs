//! Runs the examples of each page in `grammars/`.
//!
//! A block fenced as `log` is read, and must give the `status id` lines of the `reading` block after it.
//! Each production of an `ebnf` block must be a function in the parser.

use std::fs;
use std::path::Path;

use crate::{in_repository, read, statuses};

/// The blocks of `page` that are fenced as `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

pub(crate) fn source(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { source(&path) } else { fs::read_to_string(path).unwrap() }).collect()
}

/// Checks `grammars/<framework>.md`.
pub(crate) fn check(framework: &str) {
    let page = fs::read_to_string(in_repository("grammars").join(framework).with_extension("md")).unwrap();
    let (logs, readings) = (blocks(&page, "log"), blocks(&page, "reading"));
    assert!(!logs.is_empty() && logs.len() == readings.len(), "{framework}: each `log` block needs a `reading` block");
    for (log, expected) in logs.into_iter().zip(readings) {
        assert_eq!(read(log, statuses), expected, "{framework}:\n{log}");
    }
    let source = source(&in_repository("crates/parse/src"));
    for line in
        blocks(&page, "ebnf").into_iter().flat_map(str::lines).filter(|line| line.starts_with(char::is_lowercase))
    {
        let name = line.split([' ', '=']).next().unwrap();
        let is_function = ['(', '<'].iter().any(|open| source.contains(&format!("fn {name}{open}")));
        assert!(is_function, "{framework}: no function is called `{name}`");
    }
}
