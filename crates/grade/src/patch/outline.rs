//! Whether two copies of a diff are one agent's work, though the tools between have reformatted it or left files out.

use std::collections::BTreeMap;
use std::fmt;

use super::Patch;

/// A digest of each file's changed lines, without their white space or their context.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outline(Vec<u64>);

/// How a tested patch is related to the one that an agent made. The later is the closer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They make other changes.
    Different,
    /// Nothing tells, since one is unknown or the agent's is empty.
    Unknown,
    /// Neither changes anything.
    BothEmpty,
    /// The tested one lacks some files, as when a script removes the agent's tests.
    Part,
    /// They make the same changes.
    Same,
}

impl Outline {
    /// The outline of a diff. Text that is no diff has that of the empty one.
    pub fn of(patch: &Patch<'_>) -> Self {
        let mut changes = BTreeMap::<_, Vec<u8>>::new();
        for file in &patch.files {
            let lines = file.hunks().flat_map(|hunk| hunk.lines);
            for line in lines.filter(|line| line.starts_with(['+', '-']) && line.trim_ascii_end().len() > 1) {
                let text = changes.entry(file.path()).or_insert_with(|| file.path().into());
                text.extend(line.bytes().filter(|byte| !byte.is_ascii_whitespace()));
            }
        }
        let digest = |text: &Vec<u8>| blake3::hash(text).as_bytes().first_chunk().copied().map(u64::from_le_bytes);
        let mut digests: Vec<_> = changes.values().filter_map(digest).collect();
        digests.sort_unstable();
        Self(digests)
    }

    /// Reads what [`fmt::Display`] wrote.
    pub fn parse(text: &str) -> Self {
        Self(text.split(' ').filter_map(|digest| u64::from_str_radix(digest, 16).ok()).collect())
    }

    /// Whether the diff changes nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How the `tested` patch is related to this one. A harness may collect a patch that its agent did not submit.
    pub fn likeness(&self, tested: &Self) -> Likeness {
        match (self.is_empty(), tested.is_empty()) {
            (true, true) => Likeness::BothEmpty,
            (true, false) => Likeness::Unknown,
            _ if self == tested => Likeness::Same,
            (false, false) if tested.0.iter().all(|file| self.0.binary_search(file).is_ok()) => Likeness::Part,
            _ => Likeness::Different,
        }
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|digest| write!(out, "{digest:x} "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CART: &str = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,3 @@\n x = 1\n-y = 2\n+y = 3\n+\n";
    const SCRIPT: &str = "--- /dev/null\n+++ b/repro.py\n@@ -0,0 +1 @@\n+import cart\n";

    #[test]
    fn white_space_and_left_out_files_do_not_make_another_patch() {
        let outline = |text: &str| Outline::parse(&Outline::of(&Patch::parse(text)).to_string());
        let made = outline(&format!("{CART}{SCRIPT}"));
        let reformatted = format!("\n{SCRIPT}{CART}").replace("y = 3\n+\n", "y  =\t3 \n").replace('\n', "\r\n");
        assert_eq!(made.likeness(&outline(&reformatted)), Likeness::Same);
        assert_eq!(made.likeness(&outline(CART)), Likeness::Part);
        assert_eq!(outline(CART).likeness(&made), Likeness::Different);
        assert_eq!(made.likeness(&outline(&CART.replace("= 3", "= 4"))), Likeness::Different);
        assert_eq!(made.likeness(&outline("")), Likeness::Different);
        assert_eq!(outline("RateLimitError").likeness(&outline("")), Likeness::BothEmpty);
    }
}
