//! What a diff changes.
//!
//! Models miscount the lines of their hunks, so the counts are not trusted: headers are told by their shape.

mod hunk;
mod outline;
mod overlap;
mod role;

use std::sync::OnceLock;

use testsift_parse::Frame;

pub use self::hunk::Hunk;
pub use self::outline::{Likeness, Outline};
pub(crate) use self::overlap::{Overlap, is_code};
pub use self::role::Role;
use crate::fairness::words;

/// The digest of a patch that changes nothing.
pub const EMPTY_PATCH: &str = "empty";

/// How far from where its header says a hunk may have landed. Further off, a line that reads the same is another.
const FARTHEST_SHIFT: u32 = 30;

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

/// A diff, parsed.
#[derive(Debug, Clone)]
pub struct Patch<'a> {
    text: &'a str,
    files: Vec<FileDiff<'a>>,
}

/// The part of a diff that is about one file. A diff may have two for one.
#[derive(Debug, Clone)]
pub struct FileDiff<'a> {
    /// None for a file that is deleted.
    new: Option<&'a str>,
    /// None for a file that is created.
    old: Option<&'a str>,
    lines: Vec<&'a str>,
    role: OnceLock<Role>,
}

/// How much a diff changes one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileChange<'a> {
    /// Its path, which is the new one if it is renamed.
    pub path: &'a str,
    /// How many lines are added.
    pub added: u32,
    /// How many are removed.
    pub removed: u32,
    /// In how many hunks.
    pub hunks: u32,
    /// What the file is for.
    pub role: Role,
}

impl<'a> FileDiff<'a> {
    /// Takes the two paths as a header spells them.
    fn between(old: &'a str, new: &'a str) -> Self {
        Self { old: path(old), new: path(new), lines: Vec::new(), role: OnceLock::new() }
    }

    /// Its path, which is the new one if it is renamed.
    pub fn path(&self) -> &'a str {
        self.new.or(self.old).unwrap_or_default()
    }

    /// Its hunks, in order.
    pub fn hunks(&self) -> impl Iterator<Item = Hunk<'_, 'a>> {
        hunk::hunks(&self.lines)
    }

    pub(crate) fn is_created(&self) -> bool {
        self.old.is_none()
    }

    pub(crate) fn role(&self) -> Role {
        *self.role.get_or_init(|| Role::of(self.path()))
    }

    pub(crate) fn has_path(&self, path: &str) -> bool {
        [self.new, self.old].contains(&Some(path))
    }

    /// Whether it creates the file, or renames it.
    pub(crate) fn has_new_path(&self) -> bool {
        self.new.is_some() && self.new != self.old
    }

    /// The lines that it adds, without their signs.
    pub(crate) fn added_lines(&self) -> impl Iterator<Item = &'a str> {
        self.hunks().flat_map(|hunk| hunk.lines).filter_map(|line| line.strip_prefix('+'))
    }

    /// What it shows of the file as it was: its context, the lines that it removes, and the text after each `@@`.
    pub(crate) fn old_lines(&self) -> impl Iterator<Item = &'a str> {
        self.hunks().flat_map(|hunk| {
            let heading = hunk.header.splitn(3, "@@").nth(2);
            heading.into_iter().chain(hunk.lines.iter().filter_map(|line| line.strip_prefix([' ', '-'])))
        })
    }

    /// Java and Go give only the end of a path, and a checkout in an unknown place gives more than all of it.
    fn holds(&self, frame: &Frame<'_>) -> bool {
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with('/'));
        let (path, file) = (self.path(), frame.file);
        let is_partial = !file.ends_with(".py") && ends_with(path, file);
        frame.in_project && (path == file || is_partial || file.starts_with('/') && ends_with(file, path))
    }
}

impl<'a> Patch<'a> {
    /// Reads a unified diff, and whatever a model wrote around it.
    pub fn parse(text: &'a str) -> Self {
        Self { text, files: file_diffs(text) }
    }

    /// The text that it was read from.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Whether the text is blank.
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The number of the diff's line that `part` is borrowed from, from 1.
    pub(crate) fn line_of(&self, part: &str) -> Option<u32> {
        let before = self.text.as_bytes().get(..part.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?)?;
        u32::try_from(memchr::memchr_iter(b'\n', before).count() + 1).ok()
    }

    /// Its parts, in order.
    pub fn files(&self) -> &[FileDiff<'a>] {
        &self.files
    }

    /// A short digest that is equal for two diffs that make the same change in the same context.
    ///
    /// It leaves out git's header lines, the text after each `@@`, line ends and the order of the files.
    pub fn digest(&self) -> String {
        if self.is_empty() {
            return EMPTY_PATCH.to_owned();
        }
        let bare = |line: &&'a str| if line.starts_with("@@") { "@@" } else { *line };
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_unstable_by(|a, b| {
            (a.new, a.old).cmp(&(b.new, b.old)).then_with(|| a.lines.iter().map(bare).cmp(b.lines.iter().map(bare)))
        });
        // One buffer, because BLAKE3 is many times faster on long input than line by line.
        let mut text = String::with_capacity(self.text.len());
        for file in &files {
            text.extend(["\0", file.old.unwrap_or_default(), "\0", file.new.unwrap_or_default(), "\n"]);
            text.extend(file.lines.iter().flat_map(|line| [bare(line), "\n"]));
        }
        let text = if files.is_empty() { self.text.trim().replace('\r', "") } else { text };
        blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
    }

    /// The paths that it creates, changes, renames or deletes, sorted, each once.
    pub fn paths(&self) -> Vec<&'a str> {
        let mut paths: Vec<_> = self.files.iter().flat_map(|file| [file.old, file.new]).flatten().collect();
        paths.sort_unstable();
        paths.dedup();
        paths
    }

    /// How much it changes each file, in order.
    pub fn changes(&self) -> Vec<FileChange<'a>> {
        let mut changes = indexmap::IndexMap::new();
        for file in self.files.iter().filter(|file| !file.path().is_empty()) {
            let untouched = FileChange { path: file.path(), added: 0, removed: 0, hunks: 0, role: file.role() };
            let change = changes.entry(file.path()).or_insert(untouched);
            for hunk in file.hunks() {
                change.added = change.added.saturating_add(hunk.count('+'));
                change.removed = change.removed.saturating_add(hunk.count('-'));
                change.hunks += 1;
            }
        }
        changes.into_values().collect()
    }

    /// The file and the hunk that a frame lies in, and whether it is on an added line.
    ///
    /// git applies a hunk wherever its context fits, whatever its header says. So where the frame shows its source,
    /// that must be the line's text, and the number only chooses among lines that read the same.
    pub fn hunk_at(&self, frame: &Frame<'_>) -> Option<(&'a str, Hunk<'_, 'a>, bool)> {
        let files = self.files.iter().filter(|file| file.holds(frame));
        let hunks = files.flat_map(|file| file.hunks().map(move |hunk| (file.path(), hunk)));
        let nearest = hunks.filter_map(|(path, hunk)| {
            let lines = hunk.new_lines().filter_map(|(number, is_added, text)| {
                let distance = number.map_or(0, |number| number.abs_diff(frame.line));
                let fits = match frame.source {
                    Some(source) => source == text && distance <= FARTHEST_SHIFT,
                    None => number == Some(frame.line),
                };
                fits.then_some((distance, is_added))
            });
            lines.min().map(|(distance, is_added)| (distance, (path, hunk, is_added)))
        });
        nearest.min_by_key(|(distance, _)| *distance).map(|(_, place)| place)
    }

    pub(crate) fn added(&self, frame: &Frame<'_>) -> bool {
        self.hunk_at(frame).is_some_and(|(.., is_added)| is_added)
    }

    /// Whether a line that it adds has this text.
    pub(crate) fn adds(&self, text: &str) -> bool {
        self.files
            .iter()
            .flat_map(|file| &file.lines)
            .any(|line| line.strip_prefix('+').is_some_and(|it| it.contains(text)))
    }

    /// Whether a line that it adds or removes has this word.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        let changed = self.files.iter().flat_map(|file| &file.lines).filter(|line| line.starts_with(['+', '-']));
        changed.filter(|line| line.contains(word)).flat_map(|line| words(line)).any(|its| its == word)
    }
}

/// The [`Patch::digest`] of a diff.
pub fn patch_digest(diff: &str) -> String {
    Patch::parse(diff).digest()
}

/// The [`Patch::paths`] of a diff.
pub fn patched_files(diff: &str) -> Vec<&str> {
    Patch::parse(diff).paths()
}

fn file_diffs(diff: &str) -> Vec<FileDiff<'_>> {
    let lines: Vec<&str> = diff.lines().map(|line| line.trim_end_matches('\r')).collect();
    let (mut files, mut in_header) = (Vec::<FileDiff<'_>>::new(), false);
    let mut rest = lines.as_slice();
    while let [line, after @ ..] = rest {
        rest = after;
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let (old, new) = paths.split_at(paths.find(" b/").or_else(|| paths.find(' ')).unwrap_or(0));
            files.push(FileDiff::between(old, new));
            in_header = true;
        } else if let (Some(old), [new, after @ ..]) = (line.strip_prefix("--- "), after)
            && let Some(new) = new.strip_prefix("+++ ")
            && (in_header || after.first().is_some_and(|hunk| hunk.starts_with("@@")))
        {
            files.truncate(files.len() - usize::from(in_header));
            files.push(FileDiff::between(old, new));
            rest = after;
            in_header = false;
        } else if let Some(file) = files.last_mut() {
            if line.starts_with("@@") {
                file.lines.push(line);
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
    fn lines_are_counted_by_their_shape_where_the_header_miscounts() {
        let miscounted =
            "--- a/cart.py\n+++ b/cart.py\n@@ -9,1 +9,9 @@\n-a\n+b\n+c\n d\nThat should fix it:\n- really\n";
        let mailed = format!("{miscounted}{CART}{NEW}-- \n2.47.3\n");
        let changes = Patch::parse(&mailed).changes();
        let counts: Vec<_> = changes.iter().map(|it| (it.path, it.added, it.removed, it.hunks)).collect();
        assert_eq!(counts, [("cart.py", 3, 2, 2), ("new.py", 1, 0, 1)]);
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
