//! Sets a task's problem statement against its gold patch and its tests.
//!
//! A task is unfair if its tests need something that only gold spells out: a name (`names.rs`) or the words of a
//! message (`wording.rs`). It is too easy if the statement holds the fix (`given_fix.rs`). Only the diffs are at hand,
//! not the repository, so each rule would rather miss a task than accuse a sound one.

mod definitions;
mod given_fix;
mod names;
mod wording;

use std::cell::OnceCell;

use foldhash::HashSet;

use crate::missing::Missing;
use crate::{Examined, FileDiff, Patch, Role};

/// The long cells of a task, each where it is known.
#[derive(Debug, Clone, Copy, Default)]
pub struct TaskTexts<'t> {
    /// All that the solver is told.
    pub statement: Option<&'t str>,
    /// The reference patch.
    pub gold: Option<&'t str>,
    /// The patch that brings the graded tests.
    pub test_patch: Option<&'t str>,
}

impl TaskTexts<'_> {
    /// The names, packages and phrases that the new tests need, that gold introduces, and that the statement never
    /// gives. It is empty unless all three texts are known.
    pub fn unstated_names(self) -> Vec<String> {
        let task = Reference::of(self).filter(|task| task.statement.is_some() && task.test_patch.is_some());
        task.map(|task| [names::unstated(&task), wording::unstated(&task)].concat()).unwrap_or_default()
    }

    /// The longest of gold's new lines of code, if the statement holds most of them.
    pub fn given_fix(self) -> Option<String> {
        given_fix::given_line(&Reference::of(self)?).map(str::to_owned)
    }
}

/// A task whose gold patch is known.
pub(crate) struct Reference<'t> {
    statement: Option<&'t str>,
    pub(crate) gold: Patch<'t>,
    test_patch: Option<&'t str>,
    tests: OnceCell<Option<Patch<'t>>>,
    phrases: OnceCell<Vec<wording::Phrase<'t>>>,
    old_words: OnceCell<HashSet<&'t str>>,
    test_words: OnceCell<HashSet<&'t str>>,
    lower_statement: OnceCell<String>,
}

impl<'t> Reference<'t> {
    pub(crate) fn of(texts: TaskTexts<'t>) -> Option<Self> {
        Some(Self {
            statement: texts.statement,
            gold: Patch::parse(texts.gold?),
            test_patch: texts.test_patch,
            tests: OnceCell::new(),
            phrases: OnceCell::new(),
            old_words: OnceCell::new(),
            test_words: OnceCell::new(),
            lower_statement: OnceCell::new(),
        })
    }

    /// What a failure is for want of, if gold introduces that, and neither the statement nor the patch has it.
    pub(crate) fn unstated_in(&self, failure: &Examined<'_>, patch: Option<&Patch<'_>>) -> Option<String> {
        self.statement?;
        let message = failure.whole_message()?;
        match Missing::of(message) {
            Some(missing) => names::is_unstated(self, missing, failure, patch).then(|| missing.name().to_owned()),
            None => wording::unstated_in(self, message, patch),
        }
    }

    /// Whether gold adds the package that is missing to what the project depends on.
    pub(crate) fn adds_dependency(&self, missing: Missing<'_>) -> bool {
        names::adds_dependency(self, missing)
    }

    /// Whether the statement has a name, in any case and with hyphens or underscores.
    pub(crate) fn states(&self, name: &str) -> bool {
        let lower = self.lower_statement.get_or_init(|| self.statement.unwrap_or_default().to_lowercase());
        let name = name.to_lowercase();
        let spelled = name.replace('-', "_");
        let bare = spelled.trim_matches('_');
        let hyphened = || lower.split(|c| !is_in_word(c) && c != '-').map(|word| word.trim_matches(['_', '-']));
        let is_alike = |word: &str| word.len() == bare.len() && word.replace('-', "_") == bare;
        bare.split('_').all(|part| lower.contains(part))
            && (words(lower).any(|word| word == name || word == bare) || hyphened().any(is_alike))
    }

    fn tests(&self) -> Option<&Patch<'t>> {
        self.tests.get_or_init(|| self.test_patch.map(Patch::parse)).as_ref()
    }

    /// The lines that the repository had before, as far as the two patches show them.
    fn old_lines(&self) -> impl Iterator<Item = &'t str> {
        [&self.gold].into_iter().chain(self.tests()).flat_map(Patch::files).flat_map(FileDiff::old_lines)
    }

    fn is_old(&self, word: &str) -> bool {
        self.old_words.get_or_init(|| self.old_lines().flat_map(words).collect()).contains(word)
    }

    fn gold_files(&self, role: Role) -> impl Iterator<Item = &FileDiff<'t>> {
        self.gold.files().iter().filter(move |file| file.role() == role)
    }

    /// The lines that gold adds to the project's code, but for comments.
    fn gold_code(&self) -> impl Iterator<Item = &'t str> {
        self.gold_files(Role::Source).flat_map(FileDiff::added_lines).filter(|line| !is_comment(line))
    }

    /// The lines that the test patch adds, but for comments.
    fn test_code(&self) -> impl Iterator<Item = &'t str> {
        self.tests().into_iter().flat_map(Patch::files).flat_map(FileDiff::added_lines).filter(|line| !is_comment(line))
    }

    fn tests_use(&self, word: &str) -> bool {
        self.test_words.get_or_init(|| self.test_code().flat_map(words).collect()).contains(word)
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The identifiers, words and numbers of a text.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// Whether a line is a comment, or opens a docstring, or is an example in one.
pub(crate) fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    ["#", "//", "/*", "* ", "*/", "\"\"\"", "'''", ">>>"].iter().any(|start| line.starts_with(start))
}

/// Whether a line brings in another module: `import os`, `from a import b`, `use a::b;` or `a = require("a")`.
pub(crate) fn is_import(line: &str) -> bool {
    let line = line.trim_start();
    ["import ", "use ", "require ", "#include"].iter().any(|start| line.starts_with(start))
        || line.starts_with("from ") && line.contains(" import ")
        || line.contains("require(")
}
