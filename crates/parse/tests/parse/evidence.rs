//! Whole messages and frames, in every real runner's log.

use std::fmt::Write;

use testsift_parse::{Log, Reader, tracebacks};

use crate::in_repository;

#[test]
fn a_traceback_agrees_with_its_failure_and_adds_to_it() {
    let (reader, mut shown) = (Reader::new(), String::new());
    for folder in ["django", "pytest", "runners", "sympy", "unittest"] {
        let mut paths: Vec<_> = std::fs::read_dir(in_repository("corpora").join(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths.sort();
        for path in paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == "log")) {
            let bytes = std::fs::read(path).unwrap();
            let log = Log::decode(&bytes).unwrap();
            let reading = reader.read(&log);
            let all = reading.failures.iter().map(|failure| failure.raised).chain(reading.crash);
            let all: Vec<_> = all.zip(tracebacks(&log, &reading)).collect();
            for (raised, traceback) in &all {
                let detail = traceback.detail.as_deref().unwrap_or_default().trim_start();
                assert!(
                    detail.starts_with(raised.message.unwrap_or_default().trim()),
                    "{path:?}: {raised:?} has {detail:?}"
                );
                let place = traceback.failing_frame().map(|frame| format!("{}:{}", frame.file, frame.line));
                let ends_alike = |location: &str| place.as_ref().is_some_and(|place| location.ends_with(place));
                assert!(raised.location.is_none_or(ends_alike), "{path:?}: {raised:?} is at {place:?}");
            }
            // The one with the longest message stands for its log.
            let lines =
                |traceback: &testsift_parse::Traceback<'_>| traceback.detail.iter().flat_map(|it| it.lines()).count();
            let Some((_, longest)) = all.iter().rev().max_by_key(|(_, it)| (lines(it), it.frames.len())) else {
                continue;
            };
            writeln!(shown, "{folder}/{}", path.file_stem().unwrap().display()).unwrap();
            longest.detail.iter().flat_map(|it| it.lines()).for_each(|line| writeln!(shown, "  |{line}").unwrap());
            for frame in longest.frames.iter().filter(|frame| frame.in_project) {
                let (function, source) = (frame.function.unwrap_or("-"), frame.source.unwrap_or("-"));
                writeln!(shown, "  {}:{} in {function}: {source}", frame.file, frame.line).unwrap();
            }
        }
    }
    insta::assert_snapshot!(shown);
}
