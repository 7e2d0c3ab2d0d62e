//! A log gives the same rows, on the same lines, in each form that people save it in.

use std::fs;

use testsift_parse::{DecodeError, Log, Reading};

use crate::{corpus, read, statuses};

fn each_line(log: &str, edit: impl Fn(&str) -> String) -> Vec<u8> {
    log.split_terminator('\n').flat_map(|line| (edit(line) + "\n").into_bytes()).collect()
}

fn forms(log: &str) -> Vec<(&'static str, Vec<u8>)> {
    let prefixed = |prefix: &'static str| (prefix, each_line(log, |line| format!("{prefix}{line}")));
    vec![
        ("CRLF", each_line(log, |line| format!("{line}\r"))),
        ("padding", each_line(log, |line| format!("{line:199} "))),
        ("BOM", format!("\u{feff}{log}").into_bytes()),
        ("UTF-16 with a BOM", format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Buildkite", each_line(log, |line| format!("\x1b_bk;t=1712052930123\x07{line}"))),
        ("colour", each_line(log, |line| format!("\x1b[1;32m{}\x1b[0m\x1b[K", line.replace("::", "::\x1b[1m")))),
        ("titles", each_line(log, |line| format!("\x1b]0;tests\x07{line}\x1b(B"))),
        ("NULs", [&[0; 5000], log.as_bytes()].concat()),
        ("invalid bytes", [log.as_bytes(), b"\ncaf\xe9 \xff\xc3("].concat()),
        prefixed("2024-04-02T10:15:30.1234567Z "),
        prefixed("[2024-04-02T10:15:30.123Z] "),
        prefixed("10:15:30 "),
        prefixed("\x1b[36mtests-1  | \x1b[0m"),
        prefixed("tests_1  | 2024-04-02T10:15:30.123456789Z "),
        prefixed("#12 3.456 "),
        prefixed("2024-04-02T10:15:30.123456789+02:00 stdout F "),
        prefixed("unit tests\tRun pytest\t2024-04-02T10:15:30.1234567Z "),
    ]
}

fn text(bytes: impl AsRef<[u8]>) -> String {
    Log::decode(bytes.as_ref()).unwrap().text().to_owned()
}

#[test]
fn every_form_of_every_log_gives_the_same_rows() {
    let rows = |reading: &Reading<'_>| {
        (statuses(reading), reading.tests.iter().map(|test| test.line).collect::<Vec<_>>(), reading.tally)
    };
    for (name, path) in corpus::logs() {
        let log = text(fs::read(path).unwrap());
        let expected = read(&log, rows);
        for (form, saved) in forms(&log) {
            assert_eq!(read(saved, rows), expected, "{name} saved with {form}");
        }
    }
}

#[test]
fn lines_that_a_terminal_wrapped_are_rejoined() {
    for (name, path) in corpus::logs() {
        let log = text(fs::read(path).unwrap());
        let wrapped = each_line(&log, |line| {
            line.chars().collect::<Vec<_>>().chunks(80).map(String::from_iter).collect::<Vec<_>>().join("\n")
        });
        assert_eq!(read(wrapped, statuses), read(&log, statuses), "{name}");
    }
}

#[test]
fn rejoining_keeps_the_numbers_of_later_lines() {
    let (start, end) = (format!("a.py::test_{}", "x".repeat(69)), "y PASSED [ 50%]");
    read(
        format!(
            "{start}
{end}
a.py::test_b PASSED [100%]
"
        ),
        |reading| {
            let rows: Vec<_> = reading.tests.iter().map(|test| (test.id, test.line)).collect();
            assert_eq!(rows, [(format!("{start}y").as_str(), 1), ("a.py::test_b", 3)]);
        },
    );
}

#[test]
fn clean_text_is_not_copied() {
    let log = "café\n1 passed in 0.01s\n";
    assert!(std::ptr::eq(Log::decode(log.as_bytes()).unwrap().text(), log));
}

#[test]
fn a_redrawn_line_keeps_its_last_frame_and_any_test_that_it_named() {
    assert_eq!(text("10%\r50%\r100%\r\nnext\n"), "100%\nnext\n");
    assert_eq!(read("a.py::test_a 10%\r50%\rPASSED\n1 passed in 0.1s\n", statuses), "passed a.py::test_a\n");
}

#[test]
fn tabs_after_a_timestamp_are_the_runners_own() {
    assert_eq!(text("2024-04-02T10:15:30Z ok  \tshop\t0.1s\n"), "ok  \tshop\t0.1s\n");
}

#[test]
fn a_few_timestamps_are_not_a_prefix() {
    let log = format!("{}2024-04-02T10:15:30Z ERROR: logged by a test\n", "plain line\n".repeat(20));
    assert_eq!(text(&log), log);
}

#[test]
fn empty_and_binary_files_are_told_apart() {
    for empty in [&b""[..], b"\n \n", b"\xef\xbb\xbf", b"\xff\xfe"] {
        assert!(matches!(Log::decode(empty), Err(DecodeError::Empty)), "{empty:?}");
    }
    for binary in [(0..=255).cycle().take(4000).collect(), vec![0; 4000]] {
        assert!(matches!(Log::decode(&binary), Err(DecodeError::Binary)));
    }
}

#[test]
fn utf16_without_a_mark_is_refused_with_the_way_out() {
    let units = || "1 passed in 0.01s\n".encode_utf16();
    for saved in [units().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), units().flat_map(u16::to_be_bytes).collect()]
    {
        assert!(Log::decode(&saved).unwrap_err().to_string().ends_with("saved as UTF-8"));
    }
}

#[test]
fn bytes_that_a_test_dumped_leave_a_log_readable() {
    let (dump, lines) = ((0..=255).cycle().take(64_000).collect::<Vec<u8>>(), "a.py::test_a PASSED\n".repeat(20));
    assert!(text([&dump, lines.as_bytes()].concat()).ends_with(&lines));
    assert!(text([lines.as_bytes(), &dump].concat()).starts_with(&lines));
}

#[test]
fn an_escape_that_was_cut_short_costs_no_later_line() {
    assert_eq!(text("a\x1b]0;title\r\nb\x1b[3\nc\n"), "a\nb\nc\n");
}
