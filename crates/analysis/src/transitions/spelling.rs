//! Lists that the official grader can match.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use testsift_grade::is_doctest;
use testsift_grade::swebench::{self, Parser};
use testsift_parse::Log;
use testsift_store::Snapshot;

use super::decision::Reason;
use super::names::Lists;
use super::{SideAttempt, Sides};
use crate::{AnalysisError, DatasetRow, Result};

/// Rewrites `lists` as the task's official parser names their tests, and sets that parser in `task`.
///
/// A name stays only if that parser has it passing in every log from after the patch, and stays in FAIL_TO_PASS only if
/// it does so in none from before. Returns why the task must go, if it must.
pub(super) fn respell(
    lists: &mut Lists,
    task: &mut DatasetRow,
    snapshot: &Snapshot,
    sides: &Sides,
) -> Result<Option<(Reason, String)>> {
    let Some(first) = sides.after.used.first() else { return Ok(None) };
    let (bytes, reader) = (snapshot.log(&first.attempt_id)?, snapshot.reader()?);
    let log = Log::decode(&bytes).ok();
    let reading = log.as_ref().map(|log| reader.read(log)).unwrap_or_default();
    let text = log.as_ref().map_or("", |log| log.as_utf8().unwrap_or(log.text()));
    let is_coloured = text.contains("\x1b[");
    let Some((parser_name, parser)) = parser(task, reading.framework, is_coloured) else {
        let why = "testsift reproduces no official parser for its logs; --names id keeps it";
        return Ok(Some((Reason::NoParser, why.to_owned())));
    };

    let passing = |attempt: &SideAttempt| Ok::<_, AnalysisError>(passing(parser, &snapshot.log(&attempt.attempt_id)?));
    let (mut usable, mut passed_before) = (passing(first)?, HashSet::new());
    for attempt in &sides.after.used[1..] {
        usable = &usable & &passing(attempt)?;
    }
    for attempt in &sides.before.used {
        passed_before.extend(passing(attempt)?);
    }
    let ids = reading.tests.iter().map(|test| test.id);
    let names: HashMap<_, _> = ids.zip(swebench::spellings(parser, &reading, text)).collect();
    for name in lists.unfit.iter().filter_map(|id| names.get(id.as_str())) {
        usable.remove(name);
    }

    // The official grader takes the line in a doctest's name literally, and would reject a patch that moves it.
    usable.retain(|name| !is_doctest(name));
    lists.not_loaded = lists.not_loaded.iter().filter_map(|id| names.get(id.as_str())).cloned().collect();

    let (mut fixed, mut kept, mut written) = (Vec::new(), Vec::new(), HashSet::new());
    for (ids, is_fixed) in [(&lists.fail_to_pass, true), (&lists.pass_to_pass, false)] {
        for id in ids {
            match names.get(id.as_str()).filter(|name| usable.contains(*name)) {
                None => lists.unspelled += 1,
                Some(name) if !written.insert(name) => lists.merged += 1,
                Some(name) if is_fixed && !passed_before.contains(name) => fixed.push(name.clone()),
                Some(name) => {
                    lists.demoted += usize::from(is_fixed);
                    kept.push(name.clone());
                }
            }
        }
    }
    (lists.fail_to_pass, lists.pass_to_pass) = (fixed, kept);
    if lists.fail_to_pass.is_empty() {
        let way_out = match reading.framework {
            _ if is_coloured && usable.is_empty() => {
                ", because its logs are in colour; run the tests without colour, or add --names id"
            }
            Some("pytest") if usable.is_empty() => "; run the tests with -rA, or add --names id",
            _ => "; --names id keeps it",
        };
        return Ok(Some((Reason::ParserMisreads, format!("{parser_name} does not see the fix{way_out}"))));
    }
    task.insert("log_parser".to_owned(), parser_name.into());
    Ok(None)
}

/// Whether the task has an official parser, and that misses one of these true ids in a log from after the patch.
pub(super) fn misses_an_id(lists: &Lists, task: &DatasetRow, snapshot: &Snapshot, sides: &Sides) -> Result<bool> {
    let Some(first) = sides.after.used.first() else { return Ok(false) };
    let Some((_, parser)) = parser(task, first.framework.as_deref(), false) else { return Ok(false) };
    let passing = passing(parser, &snapshot.log(&first.attempt_id)?);
    Ok(!lists.fail_to_pass.iter().chain(&lists.pass_to_pass).all(|id| passing.contains(id)))
}

/// The names that an official parser has passing in a log.
pub(crate) fn passing(parser: Parser, log: &[u8]) -> HashSet<String> {
    let statuses = swebench::status_map(parser, &String::from_utf8_lossy(log));
    statuses
        .iter()
        .filter(|(_, status, _)| matches!(*status, "PASSED" | "XFAIL"))
        .map(|(name, ..)| name.to_owned())
        .collect()
}

/// The name of the official parser that the task, or else its repository, has.
pub(super) fn own_parser(task: &DatasetRow) -> Option<&str> {
    let column = |name| task.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
    column("log_parser").or_else(|| swebench::parser_for(column("instance_id")?))
}

/// The task's own parser, else the usual one for its runner. Only one of pytest's reads colour.
fn parser(task: &DatasetRow, framework: Option<&str>, is_coloured: bool) -> Option<(String, Parser)> {
    let column = |name| task.get(name).and_then(Value::as_str);
    let usual = match framework.and_then(Parser::for_framework) {
        Some(Parser::Pytest) if is_coloured => Some(Parser::PytestV2),
        usual => usual,
    };
    let name = own_parser(task).or(usual.map(Parser::name))?;
    Some((
        name.to_owned(),
        Parser::named(name)?.for_task(column("instance_id").unwrap_or_default(), column("version"))?,
    ))
}
