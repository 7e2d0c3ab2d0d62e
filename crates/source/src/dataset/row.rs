//! A row in its dataset. [`TaskRow`] says what its cells mean.

use serde_json::{Map, Value};
pub(super) use testsift_grade::row::{FAIL_TO_PASS, INSTANCE_ID, LOG_PARSER, PASS_TO_PASS, known_column, respell};
use testsift_grade::{Group, Task};

use super::{DatasetError, Place, TaskRow};
use crate::digest64;

pub(super) fn is_patch(column: &str) -> bool {
    known_column(column).is_some_and(|column| column.ends_with("patch"))
}

pub(super) fn split(cells: &Map<String, Value>) -> Option<&str> {
    let (_, cell) = cells.iter().find(|(column, _)| column.trim().eq_ignore_ascii_case("split"))?;
    Some(cell.as_str()?.trim()).filter(|split| !split.is_empty())
}

/// A row that makes a task.
#[derive(Debug)]
pub(super) struct Row<'a> {
    pub(super) place: Place<'a>,
    pub(super) instance_id: String,
    pub(super) task: TaskRow,
    /// What is allowed, but may not be meant.
    pub(super) doubts: Vec<&'static str>,
}

/// Whether a row describes a task whose lists are yet to be derived, and has more to say than its id.
pub(super) fn is_metadata(cells: &Map<String, Value>) -> bool {
    cells.len() > 1 && testsift_grade::row::lacks_lists(cells)
}

/// With `may_lack_lists`, a row of metadata gets two empty ones.
pub(super) fn read(place: Place<'_>, cells: Map<String, Value>, may_lack_lists: bool) -> Result<Row<'_>, DatasetError> {
    let (task, doubts) =
        TaskRow::in_dataset(cells, place.row, may_lack_lists).map_err(|bad| place.refuse(bad.column, bad.problem))?;
    Ok(Row { place, instance_id: task.task.instance_id().to_owned(), task, doubts })
}

/// What a row's lists come to, so that two rows can be compared without holding either.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ListDigests {
    /// Of the FAIL_TO_PASS names, in any order and however often.
    pub fail_to_pass: i64,
    /// Likewise of the PASS_TO_PASS names.
    pub pass_to_pass: i64,
}

impl ListDigests {
    /// The digests of a task's lists.
    pub fn of(task: &Task) -> Self {
        let [fail_to_pass, pass_to_pass] = [Group::FailToPass, Group::PassToPass].map(|group| {
            let names = task.names().iter().filter(|listed| listed.group == group);
            let digests: foldhash::HashSet<_> = names.map(|listed| digest64([listed.name.as_bytes()])).collect();
            digests.into_iter().fold(0, i64::wrapping_add)
        });
        Self { fail_to_pass, pass_to_pass }
    }

    /// The first list on which two definitions of a task disagree.
    pub fn difference(self, other: Self) -> Option<&'static str> {
        let differs = [self.fail_to_pass != other.fail_to_pass, self.pass_to_pass != other.pass_to_pass];
        [FAIL_TO_PASS, PASS_TO_PASS].into_iter().zip(differs).find_map(|(list, differs)| differs.then_some(list))
    }
}
