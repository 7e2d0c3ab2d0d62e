//! The long cells of a task that attempts are set against: its problem statement, gold patch and test patch.

use serde::{Deserialize, Serialize};
use testsift_grade::TaskTexts;
use testsift_source::digest64;

/// Their columns in a dataset's `rows` file.
pub(super) const COLUMNS: [&str; 3] = ["problem_statement", "patch", "test_patch"];
/// The columns of the `tasks` file that say which row gives each.
pub(super) const SLOT_COLUMNS: [&str; 3] =
    ["testsift_statement_slot", "testsift_gold_slot", "testsift_test_patch_slot"];

/// Something for each of the three texts. None where no dataset gives that text, or it is blank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Texts<T> {
    pub(crate) statement: Option<T>,
    pub(crate) gold: Option<T>,
    pub(crate) test_patch: Option<T>,
}

impl<T> Default for Texts<T> {
    fn default() -> Self {
        Self { statement: None, gold: None, test_patch: None }
    }
}

impl<T> Texts<T> {
    /// From values in the order of [`COLUMNS`].
    pub(super) fn from_array([statement, gold, test_patch]: [Option<T>; 3]) -> Self {
        Self { statement, gold, test_patch }
    }

    pub(super) fn into_array(self) -> [Option<T>; 3] {
        [self.statement, self.gold, self.test_patch]
    }
}

impl Texts<String> {
    pub(crate) fn borrowed(&self) -> TaskTexts<'_> {
        let Self { statement, gold, test_patch } = self;
        TaskTexts { statement: statement.as_deref(), gold: gold.as_deref(), test_patch: test_patch.as_deref() }
    }
}

impl<'t> From<Texts<&'t str>> for TaskTexts<'t> {
    fn from(Texts { statement, gold, test_patch }: Texts<&'t str>) -> Self {
        Self { statement, gold, test_patch }
    }
}

impl Texts<&str> {
    pub(super) fn digests(self) -> Texts<i64> {
        Texts::from_array(self.into_array().map(|text| text.map(|text| digest64([text.as_bytes()]))))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{Ingest, Progress, Store};

    /// The texts and the digest of the task `a`, after each of these rows is added as a dataset of its own.
    fn after_each(rows: &[Value]) -> Vec<(Texts<String>, i64)> {
        let folder = tempfile::tempdir().unwrap();
        let location = folder.path().join("store").display().to_string();
        let add = |(number, row): (usize, &Value)| {
            let path = folder.path().join(format!("{number}.jsonl"));
            std::fs::write(&path, row.to_string()).unwrap();
            let ingest = Ingest { datasets: vec![path.to_str().unwrap().into()], ..Ingest::default() };
            ingest.run(&location, &Progress::default()).unwrap();
            let tasks = Store::open(&location).unwrap().snapshot().unwrap().task_reader().unwrap();
            assert_eq!(*tasks.texts("unknown").unwrap(), Texts::default());
            (Texts::clone(&tasks.texts("a").unwrap()), tasks.entry("a").unwrap().digest)
        };
        rows.iter().enumerate().map(add).collect()
    }

    #[test]
    fn each_text_comes_from_the_first_dataset_that_has_it_and_changes_the_digest() {
        let seen = after_each(&[
            json!({"instance_id": "a", "FAIL_TO_PASS": ["t"], "PASS_TO_PASS": [], "patch": "fix", "test_patch": " "}),
            json!({"instance_id": "a", "problem_statement": "It breaks.", "patch": "another fix"}),
            json!({"instance_id": "a", "problem_statement": "Other words."}),
        ]);

        let texts = |statement: Option<&str>| Texts::from_array([statement.map(Into::into), Some("fix".into()), None]);
        assert_eq!([&seen[0].0, &seen[1].0], [&texts(None), &texts(Some("It breaks."))]);
        assert_ne!(seen[0].1, seen[1].1);
        assert_eq!(seen[1], seen[2]);
    }
}
