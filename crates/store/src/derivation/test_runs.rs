//! Reads a log once for all the attempts that it holds: one, or one for each whole run of the tests.

use std::collections::BTreeMap;

use bumpalo::Bump;
use testsift_grade::SharedOfficial;
use testsift_parse::{Log, Package, Reader, Reading, packages};
use testsift_source::{Parts, TestOutput};

use super::{BUG, unless_it_panics};
use crate::error::Result;
use crate::inputs::Input;

/// An attempt's run of the tests, read and not yet graded.
pub(super) struct TestRun<'r, 'a> {
    pub(super) output: Option<&'a TestOutput<'a>>,
    pub(super) log: Option<&'a Log<'a>>,
    /// Why the log cannot be read, if there was one.
    pub(super) problem: Option<String>,
    pub(super) reading: Reading<'a>,
    pub(super) packages: Vec<Package<'a>>,
    /// How many runs the harness marked in the whole log, if it marks them. `log` then has just one.
    pub(super) marked_runs: Option<u32>,
    pub(super) official: &'r SharedOfficial<'a>,
}

/// Hands `visit` the place and the run of each of `inputs`, which have the same files.
pub(super) fn for_each(
    inputs: &[Input],
    reader: &Reader,
    visit: &mut dyn FnMut(usize, TestRun<'_, '_>) -> Result<()>,
) -> Result<()> {
    let Some(Input { attempt, .. }) = inputs.first() else { return Ok(()) };
    let output = unless_it_panics(|| attempt.parts.test_output(reader)).flatten();
    let whole = output.as_ref().map(|output| &*output.bytes).or(attempt.parts.get(Parts::LOG));
    let starts = whole.and_then(|whole| attempt.run_starts(whole));
    let marked_runs = starts.as_ref().map(|starts| starts.len().max(1).try_into().unwrap_or(u32::MAX));

    // Each of `wanted` is the place of an attempt, with its run where the bytes hold several.
    let mut read = |bytes: Option<&[u8]>, wanted: &[(usize, Option<u32>)]| {
        let (log, mut problem) = match bytes.map(Log::decode) {
            Some(Ok(log)) => (Some(log), None),
            Some(Err(error)) => (None, Some(error.to_string())),
            None => (None, attempt.problem.clone()),
        };
        let is_repeated = wanted.iter().any(|(_, run)| run.is_some());
        let runs = log.as_ref().and_then(|log| unless_it_panics(|| read_runs(reader, log, is_repeated)));
        if log.is_some() && runs.is_none() {
            problem = Some(BUG.to_owned());
        }
        let log = log.as_ref().filter(|_| runs.is_some());
        let (mut runs, arena) = (runs.unwrap_or_default(), Bump::new());
        let official = SharedOfficial::new(&arena);
        wanted.iter().try_for_each(|&(place, run)| {
            let (reading, packages) = runs.get_mut(run.unwrap_or(0) as usize).map(std::mem::take).unwrap_or_default();
            let (output, problem, official) = (output.as_ref(), problem.clone(), &official);
            visit(place, TestRun { output, log, problem, reading, packages, marked_runs, official })
        })
    };
    let mut wanted = inputs.iter().map(|input| input.repeat).enumerate();
    match whole.zip(starts) {
        Some((whole, starts)) => wanted.try_for_each(|(place, run)| {
            let own = run.and_then(|run| marked_run(whole, &starts, run));
            read(Some(own.as_deref().unwrap_or(whole)), &[(place, None)])
        }),
        None => read(whole, &wanted.collect::<Vec<_>>()),
    }
}

/// The reading of each run, or of all as one, with the packages that were installed by then.
fn read_runs<'a>(reader: &'a Reader, log: &'a Log<'a>, is_repeated: bool) -> Vec<(Reading<'a>, Vec<Package<'a>>)> {
    if !is_repeated {
        let reading = reader.read(log);
        let packages = packages(log, &reading);
        return vec![(reading, packages)];
    }
    let mut installed = BTreeMap::new();
    let with_packages = |reading| {
        installed.extend(packages(log, &reading).into_iter().map(|package| (package.name.clone(), package)));
        (reading, installed.values().cloned().collect())
    };
    reader.read_runs(log).into_iter().map(with_packages).collect()
}

/// One of the runs that a harness marked in a log, after enough blank lines to keep the numbers of its own.
fn marked_run(log: &[u8], starts: &[usize], run: u32) -> Option<Vec<u8>> {
    let (&start, later) = starts.get(run as usize..)?.split_first()?;
    let before = log[..start].iter().filter(|&&byte| byte == b'\n');
    Some(before.chain(&log[start..later.first().copied().unwrap_or(log.len())]).copied().collect())
}
