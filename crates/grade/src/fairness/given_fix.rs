//! Whether a problem statement holds the lines that fix the problem.

use foldhash::HashSet;

use super::{Reference, is_import};
use crate::patch::is_code;

/// A shorter line, such as `return None`, is in a statement by chance. Spaces are not counted.
const SHORTEST_LINE: usize = 10;
/// Each line is searched for in the statement, and no statement holds a fix of more lines.
const MOST_LINES: usize = 500;

/// The longest of gold's new lines that the statement has, if those make up more than half of gold's new code.
///
/// ```text
/// statement:  I think that it should be `if fields is not None and f.name not in fields`:
/// gold:       -        if fields and f.name not in fields:
///             +        if fields is not None and f.name not in fields:
/// ```
///
/// A line that gold only moves, indents or wraps is not new: statements often quote the code as it is.
pub(super) fn given_line<'t>(task: &Reference<'t>) -> Option<&'t str> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (statement, mut seen) = (squeezed(task.statement?), HashSet::default());
    let lines = task.gold_code().filter(|line| is_code(line) && !is_import(line)).map(|line| (squeezed(line), line));
    let lines = lines.filter(|(code, _)| code.len() >= SHORTEST_LINE && seen.insert(code.clone()));
    let mut lines: Vec<_> = lines.take(MOST_LINES + 1).collect();
    let is_given = |code: &str| statement.contains(code.trim_end_matches([':', ';']));
    if lines.len() > MOST_LINES || !lines.iter().any(|(code, _)| is_given(code)) {
        return None;
    }
    let old: String = task.gold.files().iter().flat_map(|file| file.old_lines()).map(squeezed).collect();
    lines.retain(|(code, _)| !old.contains(code.trim_end_matches([':', ';'])));
    let size = |lines: &[(String, &str)]| lines.iter().map(|(code, _)| code.len()).sum::<usize>();
    let all = size(&lines);
    lines.retain(|(code, _)| is_given(code));
    let (_, longest) = lines.iter().max_by_key(|(code, _)| code.len())?;
    (2 * size(&lines) > all).then(|| longest.trim())
}
