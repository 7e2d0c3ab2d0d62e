//! Holds the parsers to the random mixes that the scripts in `corpora/` write.
//!
//! `cargo run -p testsift-parse --example mixes FOLDER...` lists each misread row, and fails if one is silent.
//! A wrong pass is silent unless a doubt names it. Another wrong row is silent unless a doubt names it or the
//! tally disagrees, and a missing one unless the reading has a doubt, disagrees or did not complete.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use serde_json::Value;
use testsift_parse::{Log, Reader, Reading, Status, Tally};

#[derive(Default)]
struct Score {
    logs: u32,
    misread: u32,
    silent: u32,
    /// Logs that were read rightly, and have a test in doubt all the same.
    doubted: u32,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut is_silent = false;
    for folder in env::args().skip(1) {
        let mut paths = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|end| end == "log"));
        paths.sort();
        let mut score = Score::default();
        paths.iter().try_for_each(|path| score.add(path))?;
        let Score { logs, misread, silent, doubted } = score;
        println!("{folder}: {logs} logs, {misread} misread, {silent} of them silently; {doubted} right but in doubt");
        is_silent |= silent > 0;
    }
    Ok(if is_silent { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Score {
    fn add(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        let (bytes, truth) = (fs::read(path)?, fs::read_to_string(path.with_extension("truth.jsonl"))?);
        let truth = truth.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        // A run that is killed early may have printed nothing.
        let (reader, Ok(log)) = (Reader::new(), Log::decode(&bytes)) else { return Ok(()) };
        let reading = reader.read(&log);
        let misreads = misreads(&reading, &truth);
        for (what, is_stated) in &misreads {
            println!("{} {}: {what}", if *is_stated { "stated" } else { "SILENT" }, path.display());
        }
        self.logs += 1;
        self.misread += u32::from(!misreads.is_empty());
        self.silent += u32::from(misreads.iter().any(|(_, is_stated)| !is_stated));
        self.doubted += u32::from(misreads.is_empty() && reading.doubts.iter().any(|doubt| !doubt.tests.is_empty()));
        Ok(())
    }
}

/// Each row that is wrong, invented or missing, and whether the reading warns of it.
fn misreads(reading: &Reading<'_>, truth: &[Value]) -> Vec<(String, bool)> {
    let tests = truth.iter().filter(|row| row["kind"] != "collection");
    let mut truth: BTreeMap<_, _> = tests.filter_map(|row| Some((row["test_id"].as_str()?, row))).collect();
    let disagrees = reading.tally == Tally::Disagrees;
    let mut misreads = Vec::new();
    for test in &reading.tests {
        let status = truth.remove(test.id).and_then(|row| row["status"].as_str());
        if status != Some(test.status.as_str()) {
            let is_pass = matches!(test.status, Status::Passed | Status::Xpassed | Status::Xfailed);
            let is_stated = reading.doubts.iter().any(|doubt| doubt.tests.contains(&test.id)) || disagrees && !is_pass;
            let what =
                format!("line {}: {} is {}, not {}", test.line, test.id, status.unwrap_or("no test"), test.status);
            misreads.push((what, is_stated));
        }
    }
    let is_stated = disagrees || !reading.completed || !reading.doubts.is_empty();
    let missing = truth.into_iter().filter(|(_, row)| row["visible"] != false);
    misreads.extend(missing.map(|(id, _)| (format!("{id} has no row"), is_stated)));
    misreads
}
