//! What a task's solver is told, from whichever columns its dataset has for that.

use serde_json::{Map, Value};

use super::TaskRow;

impl TaskRow {
    /// All that the task's solver is told, if the row has that.
    ///
    /// It is `problem_statement`, or else the `resolved_issues` of Multi-SWE-bench. Datasets such as SWE-bench Pro also
    /// show an `interface` and its `requirements`. Without the former, `requirements` are the packages of an image.
    pub fn statement(&self) -> Option<String> {
        let text = |name| cell(&self.row, name)?.as_str().filter(|text| !text.trim().is_empty());
        let mut parts: Vec<_> = text("problemstatement").into_iter().collect();
        if parts.is_empty() {
            let issues = cell(&self.row, "resolvedissues")?.as_array()?.iter();
            parts.extend(issues.flat_map(|issue| ["title", "body"].map(|key| issue.get(key)?.as_str())).flatten());
        }
        parts.first()?;
        parts.extend(text("requirements").filter(|_| cell(&self.row, "interface").is_some()));
        parts.extend(text("interface"));
        Some(parts.join("\n\n"))
    }
}

/// A cell, by the letters of its column in lower case.
fn cell<'a>(row: &'a Map<String, Value>, letters: &str) -> Option<&'a Value> {
    let is_named = |column: &str| {
        column.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).eq(letters.chars())
    };
    row.iter().find(|(column, _)| is_named(column)).map(|(_, cell)| cell)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_statement_is_all_that_the_solver_is_told() {
        for (mut row, statement) in [
            (json!({"Problem Statement": "a", "requirements": "numpy==2", "hints_text": "b"}), Some("a")),
            (json!({"problem_statement": "a", "requirements": "b", "interface": "c"}), Some("a\n\nb\n\nc")),
            (json!({"body": "the fix", "resolved_issues": [{"title": "a", "body": "b"}]}), Some("a\n\nb")),
            (json!({"problem_statement": " ", "interface": "c"}), None),
        ] {
            row["FAIL_TO_PASS"] = json!(["t"]);
            row["PASS_TO_PASS"] = json!([]);
            let (task, _) = TaskRow::read(row.as_object().unwrap().clone()).unwrap();
            assert_eq!(task.statement().as_deref(), statement, "{row}");
        }
    }
}
