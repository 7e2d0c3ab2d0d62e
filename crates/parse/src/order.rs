//! The seed that repeats the order in which tests ran.

use memchr::memmem;

use crate::{Log, Reading};

/// The option that makes the runner use this log's seed again, such as `--randomly-seed=833494448`.
pub fn seed(log: &Log<'_>, reading: &Reading<'_>) -> Option<String> {
    let (before, option) = reading.runner.seed?;
    let text = log.stretch(reading);
    let read = |at: usize| {
        let word = text[at + before.len()..].trim_start_matches(' ').split([' ', '\n', '"', ':']).next()?;
        let number = word.strip_prefix("ly-seed=").or(word.strip_prefix("-order-seed=")).unwrap_or(word);
        number.parse::<i128>().ok().map(|_| format!("{option}{word}"))
    };
    // RSpec prints its seed again after its closing count, and so above the next run's own.
    let nearest_above = || {
        let first_test = reading.stretch.and(reading.tests.first())?.first_line;
        memmem::rfind_iter(text.before_line(first_test).as_bytes(), before).take(4).find_map(read)
    };
    nearest_above().or_else(|| memmem::find_iter(text.as_bytes(), before).take(4).find_map(read))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    fn session(progress: &str, summary: &str) -> String {
        format!(
            "===== test session starts =====\nplatform linux -- Python 3.9.18, pytest-7.4.4\n\
             Using --random-order-bucket=module\nUsing --random-order-seed=17\ncollected 4 items\n\n{progress}\n\n\
             ===== short test summary info =====\n{summary}\n===== 2 failed, 1 passed, 1 skipped in 0.10s =====\n"
        )
    }

    fn order(text: &str) -> String {
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());
        let mut tests: Vec<_> = reader.read(&log).tests.iter().filter_map(|it| Some((it.position?, it.id))).collect();
        tests.sort_unstable();
        tests.iter().map(|(_, id)| &id["t.py::".len()..]).collect()
    }

    const SUMMARY: &str =
        "PASSED t.py::a\nSKIPPED [1] t.py:3: no\nFAILED t.py::b - KeyError\nFAILED t.py::c - KeyError";

    #[test]
    fn the_dots_or_the_verbose_lines_give_the_order_of_the_summary() {
        assert_eq!(order(&session("t.py Fs.F [100%]", SUMMARY)), "bac");
        let verbose =
            "t.py::b FAILED [ 25%]\nt.py::d SKIPPED (no) [ 50%]\nt.py::c FAILED [ 75%]\nt.py::a PASSED [100%]";
        assert_eq!(order(&session(verbose, SUMMARY)), "bdca");
    }

    #[test]
    fn workers_and_damaged_dots_give_no_order() {
        assert_eq!(order(&session("t.py Fs [ 50%]", SUMMARY)), "");
        let parallel = session("Fs.F [100%]", SUMMARY).replace("collected 4 items", "2 workers [4 items]");
        assert_eq!(order(&parallel), "");
    }

    #[test]
    fn the_seed_comes_as_the_option_that_repeats_it() {
        let text = session("t.py Fs.F [100%]", SUMMARY);
        let (log, reader) = (Log::decode(text.as_bytes()).unwrap(), Reader::new());
        assert_eq!(seed(&log, &reader.read(&log)).as_deref(), Some("--random-order-seed=17"));
    }
}
