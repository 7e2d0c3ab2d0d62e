//! The dataset with its names mended, from gold logs alone.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use testsift_grade::{Check, Form, Group, Listed, Matcher, Task, grade, swebench};
use testsift_parse::{Log, Reading, Status};
use testsift_query::Session;
use testsift_store::TaskRow;

use crate::flaky::NAMES_AT_FAULT;
use crate::names::NamesByInstance;
use crate::transitions::{Spelling, spelling};
use crate::{DatasetRow, Result, dataset_rows};

/// Of each task's gold logs, the one that passes the most names.
const GOLD_LOGS: &str = "
    SELECT instance_id, first_value(attempt_id ORDER BY f2p_passed + p2p_passed DESC, attempt_id) AS name
    FROM stored.attempts
    WHERE phase = 'gold' AND completed AND hides_passes IS NOT TRUE AND lists_from = 'dataset'
    GROUP BY instance_id";
const FLAKY_TESTS: &str = "SELECT DISTINCT instance_id, test_id AS name FROM flaky_faults WHERE fault = 'test'";
const VOLATILE: &str =
    "SELECT instance_id, name FROM volatile_names UNION SELECT instance_id, test_id FROM volatile_ids";

/// A dataset with mended lists.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct MendedTasks {
    /// The tasks, with all their columns.
    pub tasks: Vec<DatasetRow>,
    /// What was done to their lists.
    pub changes: Vec<ListChange>,
    /// The instances left out because no FAIL_TO_PASS name remains.
    pub emptied: Vec<String>,
    /// The instances with a cut or docstring name that stays, for want of a gold log that has its test.
    pub unmended: Vec<String>,
    /// Those whose gold log does not resolve the mended task.
    pub unresolved: Vec<String>,
    /// Those whose gold log the official grader resolved, and does not with the true ids.
    pub unofficial: Vec<String>,
}

/// A name that was taken out of a list, and a test that took its place, if any did.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ListChange {
    /// The task.
    pub instance_id: String,
    /// The list.
    pub test_group: &'static str,
    /// `renamed` or `removed`.
    pub change: &'static str,
    /// `flaky`, `repeated`, `unofficial_name`, or the kind of finding.
    pub reason: &'static str,
    /// The name as it was.
    pub name: String,
    /// The true id, or the official name, of a test that it stood for.
    pub new_name: Option<String>,
}

/// What the store knows to be wrong with names and tests.
struct Faults {
    flaky_names: NamesByInstance,
    flaky_tests: NamesByInstance,
    volatile: NamesByInstance,
}

/// What to do with one name.
enum Mend<'a> {
    Keep,
    Remove(&'static str),
    Rename(&'static str, Vec<&'a str>),
}

/// The store's datasets, or those that are named, without junk, volatile and flaky names.
///
/// Where a task gets true ids, its cut and docstring names become those. Where it gets its official parser's spelling,
/// they stay, and a name that this parser does not know becomes the one that it does.
pub fn mended_tasks(session: &Session, spelling: Spelling, datasets: &[String]) -> Result<MendedTasks> {
    let (mut rows, snapshot) = (dataset_rows(session)?, session.snapshot());
    let names = |sql: &str| NamesByInstance::of(session, sql);
    if !datasets.is_empty() {
        let is_chosen = super::is_in(session, datasets)?;
        let chosen = names(&format!("SELECT instance_id, '' AS name FROM stored.tasks WHERE {is_chosen}"))?;
        rows.retain(|row| row.get("instance_id").and_then(|id| chosen.any_of(id.as_str()?)).is_some());
    }
    let faults =
        Faults { flaky_names: names(NAMES_AT_FAULT)?, flaky_tests: names(FLAKY_TESTS)?, volatile: names(VOLATILE)? };
    let (gold_logs, reader, mut mended) = (names(GOLD_LOGS)?, snapshot.reader()?, MendedTasks::default());
    for row in rows {
        let TaskRow { task, mut row, .. } = TaskRow::read(row).map_err(testsift_store::StoreError::from)?.0;
        let instance = task.instance_id();
        let bytes = gold_logs.any_of(instance).map(|attempt_id| snapshot.log(attempt_id)).transpose()?;
        let log = bytes.as_deref().and_then(|bytes| Log::decode(bytes).ok());
        let reading = log.as_ref().map(|log| reader.read(log)).unwrap_or_default();
        let (verdict, matcher) = (grade(&task, log.as_ref(), &reading), Matcher::new(&reading));

        let spelling = match spelling {
            Spelling::Auto if task.log_parser().is_some() => Spelling::Swebench,
            Spelling::Auto => Spelling::Id,
            chosen => chosen,
        };
        let official = task.parser().zip(log.as_ref().and_then(Log::as_utf8));
        let needs_respelling = spelling == Spelling::Swebench && verdict.checks.iter().any(is_unofficial);
        let official = official.filter(|_| needs_respelling);
        let official_names = official.map(|(parser, text)| official_names(parser, &reading, text)).unwrap_or_default();

        let (mut lists, mut is_unmended) = (NewLists::default(), false);
        for (listed, check) in task.names().iter().zip(&verdict.checks) {
            let official = check.test_id.filter(|_| is_unofficial(check)).and_then(|id| official_names.get(id));
            let mend = match (faults.mend(instance, listed, check, &matcher, spelling), official) {
                (Mend::Keep, Some(name)) if *name != listed.name => Mend::Rename("unofficial_name", vec![name]),
                (mend, _) => mend,
            };
            is_unmended |= matches!(listed.form, Form::Docstring | Form::Truncated) && check.test_id.is_none();
            lists.add(instance, listed, mend, &mut mended.changes);
        }
        let [fail_to_pass, pass_to_pass] = lists.names;
        // With no FAIL_TO_PASS name, an empty patch would resolve the task.
        if fail_to_pass.is_empty() {
            mended.emptied.push(instance.to_owned());
            continue;
        }
        mended.unmended.extend((is_unmended && spelling == Spelling::Id).then(|| instance.to_owned()));
        row.insert(Group::FailToPass.as_str().to_owned(), fail_to_pass.clone().into());
        row.insert(Group::PassToPass.as_str().to_owned(), pass_to_pass.clone().into());
        mended.tasks.push(row);
        if let Some(log) = &log {
            let new = Task::new(instance.to_owned(), fail_to_pass, pass_to_pass);
            let new =
                new.with_log_parser(task.log_parser().map(Into::into)).with_eval_type(task.eval_type().map(Into::into));
            let official = task.parser().zip(log.as_utf8()).filter(|_| verdict.swebench_resolved == Some(true));
            let is_lost = official.is_some_and(|(parser, text)| !swebench::resolves_log(&new, parser, text));
            mended.unofficial.extend(is_lost.then(|| instance.to_owned()));
            mended
                .unresolved
                .extend((grade(&new, Some(log), &reading).resolved != Some(true)).then(|| instance.to_owned()));
        }
    }
    Ok(mended)
}

/// Whether a name stands for one test that passes, and the official grader does not find it so.
fn is_unofficial(check: &Check<'_>) -> bool {
    check.ok && check.matches == 1 && check.swebench_ok == Some(false)
}

/// The name under which an official parser has each test passing, by its id. No name stands for a test that does not pass.
fn official_names<'a>(parser: swebench::Parser, reading: &Reading<'a>, text: &str) -> HashMap<&'a str, String> {
    let names = swebench::spellings(parser, reading, text);
    let mut usable = spelling::passing(parser, text.as_bytes());
    for (_, name) in reading.tests.iter().zip(&names).filter(|(test, _)| !passes(test.status)) {
        usable.remove(name);
    }
    reading.tests.iter().map(|test| test.id).zip(names).filter(|(_, name)| usable.contains(name)).collect()
}

fn passes(status: Status) -> bool {
    matches!(status, Status::Passed | Status::Xfailed | Status::Xpassed)
}

impl Faults {
    fn mend<'a>(
        &self,
        instance: &str,
        listed: &Listed,
        check: &Check<'a>,
        matcher: &Matcher<'_, 'a>,
        spelling: Spelling,
    ) -> Mend<'a> {
        // A name that is ok without a test is what a nested session printed.
        if listed.form == Form::Junk || check.ok && check.matches == 0 {
            return Mend::Remove("junk_name");
        }
        let fault = |name| match (self.volatile.has(instance, name), self.flaky_tests.has(instance, name)) {
            (true, _) => Some("volatile_name"),
            (_, is_flaky) => is_flaky.then_some("flaky"),
        };
        let mut tests = matcher.tests_named(&listed.name);
        if tests.is_empty() {
            tests.extend(check.test_id.into_iter().flat_map(|id| matcher.tests_named(id)));
        }
        let kind = match listed.form {
            Form::Docstring => Some("docstring_name"),
            Form::Truncated => Some("truncated_name"),
            _ => None,
        };
        if let Some(kind) = kind.filter(|_| spelling == Spelling::Id) {
            // Of several tests, the name was listed for those that pass.
            let meant = tests.iter().filter(|test| tests.len() == 1 || passes(test.status) && !test.never_ran);
            let sound: Vec<_> = meant.map(|test| test.id).filter(|id| fault(*id).is_none()).collect();
            if !sound.is_empty() {
                return Mend::Rename(kind, sound);
            }
        }
        // A name that leaves out the address or the folder in its test's id is the same in every run.
        let of_tests = tests.iter().any(|test| self.flaky_tests.has(instance, test.id)).then_some("flaky");
        let of_name = fault(&listed.name).or(self.flaky_names.has(instance, &listed.name).then_some("flaky"));
        of_name.or(of_tests).map_or(Mend::Keep, Mend::Remove)
    }
}

/// The two lists of a task, in which each name stands once.
#[derive(Default)]
struct NewLists {
    names: [Vec<String>; 2],
    written: HashSet<String>,
}

impl NewLists {
    fn add(&mut self, instance: &str, listed: &Listed, mend: Mend<'_>, changes: &mut Vec<ListChange>) {
        let list = &mut self.names[usize::from(listed.group == Group::PassToPass)];
        let mut write = |name: &str| {
            let is_new = self.written.insert(name.to_owned());
            list.extend(is_new.then(|| name.to_owned()));
            is_new
        };
        let change = |reason, new_name: Option<&str>| ListChange {
            instance_id: instance.to_owned(),
            test_group: listed.group.as_str(),
            change: if new_name.is_some() { "renamed" } else { "removed" },
            reason,
            name: listed.name.clone(),
            new_name: new_name.map(str::to_owned),
        };
        match mend {
            Mend::Keep => changes.extend((!write(&listed.name)).then(|| change("repeated", None))),
            Mend::Remove(reason) => changes.push(change(reason, None)),
            Mend::Rename(reason, ids) => {
                for id in ids {
                    changes.push(if write(id) { change(reason, Some(id)) } else { change("repeated", None) });
                }
            }
        }
    }
}
