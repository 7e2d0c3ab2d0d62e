//! pytest's ids, where the log prints their paths from another folder than the lists do.
//!
//! Each of these is the listed `tests/test_shelf.py::test_room`:
//!
//! ```text
//! PASSED test_shelf.py::test_room                  after `cd tests`
//! PASSED testbed/tests/test_shelf.py::test_room    after `cd /`
//! PASSED ../dev/::test_room                        under `-c /dev/null`
//! ```
//!
//! A change of folder moves every path alike. So if any listed file is printed as it is listed, none has moved.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use testsift_parse::{FailureKind, Naming, Reading};

use super::Matches;
use crate::Listed;
use crate::matcher::{Fit, Matcher};

/// How many listed files of one name are compared with a printed file. The bound keeps matching linear.
const MOST_NAMESAKES: usize = 64;
/// How many changes of folder are tried on all the printed files.
const MOST_SHIFTS: usize = 16;

/// The tests of each name whose file is printed from another folder.
pub(super) fn pair<'t>(names: &'t [Listed], reading: &Reading<'_>, matcher: &Matcher<'_, '_>) -> Matches<'t> {
    let ids =
        || names.iter().filter_map(|listed| Some((listed, split(listed.spelled_id.as_ref().unwrap_or(&listed.name))?)));
    let listed: HashSet<_> = ids().map(|(_, (file, _))| file).collect();
    let unloaded = || reading.failures.iter().filter(|failure| failure.kind == FailureKind::Collection);
    let ran = reading.tests.iter().filter_map(|test| Some(split(test.id)?.0));
    let printed: HashSet<_> = ran.chain(unloaded().map(|failure| failure.test_id)).collect();
    if !matches!(reading.runner.naming, Naming::NodeIds | Naming::ClassAndName) || !printed.is_disjoint(&listed) {
        return Matches::default();
    }
    let command = Command::new(reading.harness.command.unwrap_or_default());
    let root = printed.iter().map(|file| command.root_of(file)).reduce(|one, other| one.filter(|_| one == other));
    let files = match root.flatten() {
        // Files that are printed alike cannot be told apart, so any of them may be the one that did not load.
        Some(_) if unloaded().next().is_some() => return Matches::default(),
        Some(root) => outside_root(root, &listed, &printed, &command),
        None => shifted(&listed, &printed, &command),
    };

    let (mut matches, mut claims) = (Matches::default(), HashMap::<usize, HashSet<&str>>::default());
    for (listed, (file, rest)) in ids() {
        let Some(printed) = files.get(file) else { continue };
        let mut found = Vec::new();
        matcher.find(&format!("{printed}::{rest}"), None, &mut found);
        found.iter().for_each(|&place| _ = claims.entry(place).or_default().insert(file));
        matches.insert(&listed.name, (found, Fit::Moved));
    }
    matches.retain(|_, (found, _)| found.iter().all(|place| claims[place].len() == 1));
    matches
}

/// The file of an id, and the rest.
fn split(id: &str) -> Option<(&str, &str)> {
    id.split_once("::")
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders of `path` above `tail`, with the last slash, if `path` ends in `tail`.
fn above<'p>(path: &'p str, tail: &str) -> Option<&'p str> {
    path.strip_suffix(tail).filter(|folders| folders.is_empty() || folders.ends_with('/'))
}

/// What the test command says of paths, where the log shows it.
struct Command<'a> {
    /// The folder that `--rootdir` or the file after `-c` makes pytest's root.
    root: Option<&'a str>,
    /// The Python files that it names.
    files: HashSet<&'a str>,
}

impl<'a> Command<'a> {
    fn new(command: &'a str) -> Self {
        let words: Vec<_> = command.split([' ', '=']).map(|word| word.trim_matches(['\'', '"'])).collect();
        let after =
            |flags: &[&str]| words.array_windows().find(|[flag, _]| flags.contains(flag)).map(|[_, value]| *value);
        let of_configuration = || Some(after(&["-c", "--config-file"])?.rsplit_once('/')?.0);
        let root =
            after(&["--rootdir"]).or_else(of_configuration).map(|root| root.trim_start_matches("./").trim_matches('/'));
        let paths = words.iter().map(|word| split(word).map_or(*word, |(file, _)| file).trim_start_matches("./"));
        // Tests that the command finds inside the root are printed under their true paths.
        let is_under = |root: &str, path: &str| path.trim_start_matches('/').starts_with(root);
        let has_no_tests = |root: &&str| paths.clone().filter(|path| is_under(root, path)).count() < 2;
        let root = root.filter(|root| !matches!(*root, "" | ".")).filter(has_no_tests);
        Self { root, files: paths.filter(|path| path.ends_with(".py")).collect() }
    }

    /// The start of a printed path that is only pytest's root, for a file that lies outside the root.
    ///
    /// pytest then gives the path from the command's argument, so `tests` yields `../dev/test_shelf.py`, and
    /// `tests/test_shelf.py` yields no more than `../dev`.
    fn root_of<'p>(&self, printed: &'p str) -> Option<&'p str> {
        let down = printed.trim_start_matches("../");
        let below = |root| down.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        // `-c /dev/null` is plain even where the command is not shown.
        let rest = self.root.and_then(below).or_else(|| below("dev").filter(|_| down != printed));
        let is_folder = !file_name(printed).trim_start_matches('.').contains('.');
        let root = rest.map(|rest| &printed[..printed.len() - rest.len()]).or(is_folder.then_some(printed));
        root.map(|root| root.trim_end_matches('/'))
    }
}

/// The printed path of each listed file, where every printed path starts with pytest's `root`.
fn outside_root<'l, 'p>(
    root: &str,
    listed: &HashSet<&'l str>,
    printed: &HashSet<&'p str>,
    command: &Command<'_>,
) -> HashMap<&'l str, &'p str> {
    let by_tail: HashMap<_, _> =
        printed.iter().filter_map(|&path| Some((path.strip_prefix(root)?.trim_start_matches('/'), path))).collect();
    let named: HashSet<_> = command.files.iter().flat_map(|file| tails(file)).collect();
    let printed_as = |file: &str| {
        let in_folder = tails(file).find_map(|tail| by_tail.get(tail));
        let was_named =
            named.is_empty() || named.contains(file) || tails(file).any(|tail| command.files.contains(tail));
        in_folder.or_else(|| by_tail.get("").filter(|_| was_named)).copied()
    };
    listed.iter().filter_map(|&file| Some((file, printed_as(file)?))).collect()
}

/// The path, and what follows each of its last slashes, the longest first.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    let starts: Vec<_> = path.rmatch_indices('/').take(32).map(|(slash, _)| slash + 1).collect();
    [path].into_iter().chain(starts.into_iter().rev().map(|start| &path[start..]))
}

/// A change of folder: what to take from the start of a printed path, and what to put there to get the listed one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Shift<'s> {
    printed: &'s str,
    listed: &'s str,
}

impl<'s> Shift<'s> {
    fn between(listed: &'s str, printed: &'s str) -> Option<Self> {
        let down = printed.trim_start_matches("../").trim_start_matches("./");
        let shorter =
            above(listed, down).map(|listed| Self { printed: &printed[..printed.len() - down.len()], listed });
        shorter.or_else(|| Some(Self { printed: above(printed, listed)?, listed: "" }))
    }

    /// The path as the lists would have it. None if this change of folder cannot have printed it.
    fn apply(self, printed: &str) -> Option<String> {
        let (mut folder, mut rest) = (self.listed, printed.strip_prefix(self.printed)?);
        // From inside `tests`, no path starts with `tests/`.
        if !folder.is_empty() && self.printed.is_empty() && rest.starts_with(folder) {
            return None;
        }
        while let Some(below) = rest.strip_prefix("../") {
            let inner = folder.strip_suffix('/')?;
            folder = &inner[..inner.len() - file_name(inner).len()];
            rest = below;
        }
        Some(format!("{folder}{rest}"))
    }
}

/// The printed path of each listed file, under the one change of folder that explains the most files.
fn shifted<'l, 'p>(
    listed: &HashSet<&'l str>,
    printed: &HashSet<&'p str>,
    command: &Command<'_>,
) -> HashMap<&'l str, &'p str> {
    let mut namesakes = HashMap::<_, Vec<_>>::default();
    listed.iter().for_each(|&file| namesakes.entry(file_name(file)).or_default().push(file));
    namesakes.retain(|_, files| files.len() <= MOST_NAMESAKES);
    let mut votes = HashMap::<_, usize>::default();
    for &path in printed {
        let files = namesakes.get(file_name(path)).into_iter().flatten();
        files.filter_map(|file| Shift::between(file, path)).for_each(|shift| *votes.entry(shift).or_default() += 1);
    }
    let mut shifts: Vec<_> = votes.into_iter().collect();
    shifts.sort_unstable_by_key(|&(shift, votes)| (Reverse(votes), shift));
    // A command that finds a file under its listed path does not run in a folder below.
    let names_listed_file = !command.files.is_disjoint(listed);
    let likely = shifts.iter().take(MOST_SHIFTS).filter(|(shift, _)| shift.listed.is_empty() || !names_listed_file);
    let explained = |(shift, _): &(Shift<'_>, usize)| -> HashMap<_, _> {
        let moved: Option<Vec<_>> = printed.iter().map(|&path| Some((shift.apply(path)?, path))).collect();
        moved.into_iter().flatten().filter_map(|(file, path)| Some((*listed.get(file.as_str())?, path))).collect()
    };
    let mut readings: Vec<_> = likely.map(explained).collect();
    readings.sort_unstable_by_key(HashMap::len);
    let best = readings.pop().unwrap_or_default();
    let has_rival = readings.iter().any(|other| other.len() == best.len() && *other != best);
    if has_rival { HashMap::default() } else { best }
}
