//! Lists that the official grader can match.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use testsift_grade::swebench::{self, Parser};
use testsift_parse::{Log, Reader};

use super::lists::Lists;

/// Rewrites `lists` as the task's official parser names their tests in `log`, from after the patch.
///
/// Returns how many tests had to go, or none if that parser is not reproduced.
pub(super) fn respell(lists: &mut Lists, task: &mut Map<String, Value>, reader: &Reader, log: &[u8]) -> Option<usize> {
    let log = Log::decode(log).ok()?;
    let reading = reader.read(&log);
    let parser_name = parser_name(task, reading.framework)?;
    let column = |name| task.get(name).and_then(Value::as_str);
    let parser = Parser::named(&parser_name)?.for_task(column("instance_id").unwrap_or_default(), column("version"))?;
    task.insert("log_parser".to_owned(), parser_name.into());

    let text = log.as_utf8().unwrap_or(log.text());
    let statuses = swebench::status_map(parser, text);
    let passing = statuses.iter().filter(|(_, status, _)| matches!(*status, "PASSED" | "XFAIL"));
    let mut usable: HashSet<_> = passing.map(|(name, ..)| name).collect();
    let ids = reading.tests.iter().map(|test| test.id);
    let names: HashMap<_, _> = ids.zip(swebench::spellings(parser, &reading, text)).collect();
    for name in lists.unfit.iter().filter_map(|id| names.get(id.as_str())) {
        usable.remove(name.as_str());
    }

    let (mut lost, mut written) = (0, HashSet::new());
    for list in [&mut lists.fail_to_pass, &mut lists.pass_to_pass] {
        let spelled = list.iter().filter_map(|id| names.get(id.as_str())).filter(|name| usable.contains(name.as_str()));
        let spelled: Vec<_> = spelled.collect();
        lost += list.len() - spelled.len();
        *list = spelled.into_iter().filter(|name| written.insert(*name)).cloned().collect();
    }
    Some(lost)
}

/// The task's own parser, else its repository's, else the usual one for its runner.
fn parser_name(task: &Map<String, Value>, framework: Option<&str>) -> Option<String> {
    let column = |name| task.get(name).and_then(Value::as_str);
    let usual = framework.and_then(Parser::for_framework).map(Parser::name);
    let known = column("log_parser").or_else(|| swebench::parser_for(column("instance_id")?));
    known.or(usual).map(str::to_owned)
}
