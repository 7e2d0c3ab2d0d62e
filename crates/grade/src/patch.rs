//! What a diff changes.
//!
//! Models miscount the lines of their hunks, so the counts are not trusted: headers are told by their shape.

/// The digest of a patch that changes nothing.
pub const EMPTY_PATCH: &str = "empty";

/// Lines of git's header that say nothing about the change itself.
const NOISE: [&str; 7] = [
    "index ",
    "new file mode ",
    "deleted file mode ",
    "old mode ",
    "new mode ",
    "similarity index ",
    "dissimilarity index ",
];

/// The part of a diff that is about one file.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct FileDiff<'a> {
    /// None for a file that is deleted.
    new: Option<&'a str>,
    /// None for a file that is created.
    old: Option<&'a str>,
    lines: Vec<&'a str>,
}

/// A short digest that is equal for two diffs that make the same change in the same context.
///
/// It leaves out git's header lines, the text after each `@@`, line ends and the order of the files.
pub fn patch_digest(diff: &str) -> String {
    if diff.trim().is_empty() {
        return EMPTY_PATCH.to_owned();
    }
    let mut files = file_diffs(diff);
    files.sort_unstable();
    // One buffer, because BLAKE3 is many times faster on long input than line by line.
    let mut text = String::with_capacity(diff.len());
    for file in &files {
        text.extend(["\0", file.old.unwrap_or_default(), "\0", file.new.unwrap_or_default(), "\n"]);
        text.extend(file.lines.iter().flat_map(|line| [line, "\n"]));
    }
    let text = if files.is_empty() { diff.trim().replace('\r', "") } else { text };
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

/// The paths that a diff creates, changes, renames or deletes, sorted, each once.
pub fn patched_files(diff: &str) -> Vec<&str> {
    let mut paths: Vec<_> = file_diffs(diff).iter().flat_map(|file| [file.old, file.new]).flatten().collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

fn file_diffs(diff: &str) -> Vec<FileDiff<'_>> {
    let lines: Vec<&str> = diff.lines().map(|line| line.trim_end_matches('\r')).collect();
    let (mut files, mut in_header) = (Vec::<FileDiff<'_>>::new(), false);
    let mut rest = lines.as_slice();
    while let [line, after @ ..] = rest {
        rest = after;
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let (old, new) = paths.split_at(paths.find(" b/").or_else(|| paths.find(' ')).unwrap_or(0));
            files.push(FileDiff { old: path(old), new: path(new), lines: Vec::new() });
            in_header = true;
        } else if let (Some(old), [new, after @ ..]) = (line.strip_prefix("--- "), after)
            && let Some(new) = new.strip_prefix("+++ ")
            && (in_header || after.first().is_some_and(|hunk| hunk.starts_with("@@")))
        {
            files.truncate(files.len() - usize::from(in_header));
            files.push(FileDiff { old: path(old), new: path(new), lines: Vec::new() });
            (rest, in_header) = (after, false);
        } else if let Some(file) = files.last_mut() {
            if line.starts_with("@@") {
                file.lines.push("@@");
                in_header = false;
            } else if !(line.starts_with("diff ") || in_header && NOISE.iter().any(|start| line.starts_with(start))) {
                // Editors strip the space from an empty line of context.
                file.lines.push(if *line == " " { "" } else { line });
            }
        }
    }
    for file in &mut files {
        while file.lines.pop_if(|line| line.is_empty()).is_some() {}
    }
    files
}

/// The path in `a/shop/cart.py`, which may be quoted or followed by a tab and a time.
fn path(field: &str) -> Option<&str> {
    let path = field.split_once('\t').map_or(field, |(path, _)| path).trim().trim_matches('"');
    let path = path.strip_prefix("a/").or_else(|| path.strip_prefix("b/")).unwrap_or(path);
    (!path.is_empty() && path != "/dev/null").then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CART: &str = "diff --git a/cart.py b/cart.py\nindex 1a..2b 100644\n--- a/cart.py\n+++ b/cart.py\n\
                        @@ -1,3 +1,3 @@ def total():\n x = 1\n \n-y = 2\n+y = 3\n";
    const NEW: &str =
        "diff --git a/new.py b/new.py\nnew file mode 100644\n--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+z\n";

    #[test]
    fn headers_line_ends_and_order_do_not_change_the_digest() {
        let digest = patch_digest(&format!("{CART}{NEW}"));
        let plain = "--- cart.py\t2024-01-01\n+++ cart.py\n@@ -7,3 +7,3 @@\n x = 1\n\n-y = 2\n+y = 3";
        for same in
            [format!("{NEW}{CART}\n"), format!("{CART}{NEW}").replace('\n', "\r\n"), format!("Fix:\n{NEW}{plain}")]
        {
            assert_eq!(patch_digest(&same), digest, "{same}");
        }
    }

    #[test]
    fn change_context_and_path_each_change_the_digest() {
        for (from, to) in [("y = 3", "y = 4"), ("x = 1", "x = 2"), ("cart.py", "till.py"), ("+y", "+ y")] {
            assert_ne!(patch_digest(&CART.replace(from, to)), patch_digest(CART), "{to}");
        }
    }

    #[test]
    fn only_a_blank_diff_is_the_empty_patch() {
        assert_eq!(patch_digest(" \r\n"), EMPTY_PATCH);
        assert_ne!(patch_digest("I could not fix it."), EMPTY_PATCH);
        assert_ne!(patch_digest("I could not fix it."), patch_digest("Done."));
    }

    #[test]
    fn files_include_renames_and_not_removed_lines_that_look_like_headers() {
        let rename = "diff --git a/old name.py b/new name.py\nsimilarity index 100%\nrename from old name.py\n";
        let sql = "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- a comment\n+++ counter\n select\n";
        assert_eq!(patched_files(&format!("{sql}{rename}{NEW}")), ["new name.py", "new.py", "old name.py", "q.sql"]);
    }
}
