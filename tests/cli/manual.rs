//! The `console` blocks of the README and of `docs/`, in [`trycmd`]'s syntax.
//!
//! Each page runs in a temporary folder that has copies of `corpora/demo` and `corpora/agents`, in a terminal of
//! 100 columns. Its store holds the demo, unless the page's first command is an `ingest`.
//! `TRYCMD=overwrite` brings the pages up to date, but turns the backslashes of LaTeX into `/`.

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, checkout, copy};

#[test]
fn the_examples_print_what_the_pages_show() {
    let docs = fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|end| end == "md"));
    let pages = pages.chain([checkout("README.md").into()]).map(|path| (fs::read_to_string(&path).unwrap(), path));
    let pages: Vec<_> = pages.filter(|(text, _)| text.contains("```console")).collect();
    assert!(!pages.is_empty());

    let overwrite = std::env::var("TRYCMD").is_ok_and(|mode| mode == "overwrite");
    let (sandbox, cases) = (Sandbox::new(), trycmd::TestCases::new());
    cases.register_bin("testsift", Path::new(env!("CARGO_BIN_EXE_testsift")));
    cases.env("TESTSIFT_STORE", ".testsift").env("COLUMNS", "100").env("NO_COLOR", "1");
    let copy_of = |page: &Path| sandbox.path(page.file_name().unwrap().to_str().unwrap());
    for (text, page) in &pages {
        // trycmd runs the commands of `page.md` in `page.in`.
        let folder = copy_of(page).with_extension("in");
        for corpus in ["corpora/demo", "corpora/agents"] {
            copy(Path::new(&checkout(corpus)), &folder.join(corpus));
        }
        if !text.split("```console\n").nth(1).unwrap().starts_with("$ testsift ingest") {
            let mut ingest = sandbox.command(&["ingest", "corpora/demo/logs", "--dataset", "corpora/demo/tasks.jsonl"]);
            assert!(ingest.current_dir(&folder).output().unwrap().status.success());
        }
        fs::write(copy_of(page), for_trycmd(text, !overwrite)).unwrap();
        cases.case(copy_of(page));
    }
    cases.run();

    for (_, page) in pages.iter().filter(|_| overwrite) {
        fs::write(page, fs::read_to_string(copy_of(page)).unwrap().replace("\n\n```\n", "\n```\n")).unwrap();
    }
}

/// Spares the pages what trycmd needs: an empty line after a block's output, a wildcard for each attempt's id, which
/// depends on where its log is, and `/` for each backslash.
fn for_trycmd(page: &str, any_id: bool) -> String {
    let is_id = |word: &str| word.trim_end().len() == 8 && word.trim_end().bytes().all(|byte| byte.is_ascii_hexdigit());
    let (mut copy, mut in_block, mut after_output) = (String::new(), false, false);
    for line in page.lines() {
        if line.starts_with("```") {
            copy += if after_output { "\n" } else { "" };
            in_block = line == "```console";
        }
        let is_output = in_block && !["```", "$ ", "> ", "? "].iter().any(|start| line.starts_with(start));
        let words = line.split(' ').map(|word| if is_output && any_id && is_id(word) { "[..]" } else { word });
        let shown = words.collect::<Vec<_>>().join(" ") + "\n";
        copy += &if is_output && any_id { shown.replace('\\', "/") } else { shown };
        after_output = is_output && !line.is_empty();
    }
    copy
}
