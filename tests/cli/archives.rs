//! Compressed logs and archives, read in place.

use std::io::{Cursor, Write};

use crate::evaluation::pytest;
use crate::sandbox::Sandbox;

const LOG: &str = "night/model/acme__shop-1/test_output.txt";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        // Written raw, because the builder refuses a name with `..`.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, *content).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(content).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_packing_gives_the_same_rows() {
    let log = pytest("a b!").into_bytes();
    let plain = tar(&[(LOG, &log)]);
    let packings = [
        (format!("{LOG}.gz"), gzip(&log)),
        (format!("{LOG}.zst"), zstd::encode_all(&*log, 1).unwrap()),
        ("logs.zip".to_owned(), zip(LOG, &log)),
        ("logs.tar.gz".to_owned(), gzip(&plain)),
        ("logs.tar.zst".to_owned(), zstd::encode_all(&*plain, 1).unwrap()),
        ("outer.zip".to_owned(), zip("logs.tgz", &gzip(&tar(&[(&format!("{LOG}.gz"), &gzip(&log))])))),
    ];
    for (name, bytes) in packings {
        let sandbox = Sandbox::new();
        sandbox.write(&name, bytes);
        sandbox.ok(&["ingest", &name, "--quiet"]);
        assert_eq!(
            sandbox.csv("SELECT run, model, instance_id, test_id, status, line FROM results ORDER BY line"),
            ["night,model,acme__shop-1,t.py::a,passed,11", "night,model,acme__shop-1,t.py::b,failed,12"],
            "{name}"
        );
    }
}

#[test]
fn an_archive_is_opened_again_only_when_some_of_it_is_not_stored() {
    let (sandbox, log) = (Sandbox::new(), pytest("a").into_bytes());
    sandbox.write("logs.tar", tar(&[(LOG, &log), (&LOG.replace("night", "day"), &log)]));
    sandbox.ok(&["ingest", "logs.tar", "--quiet"]);
    // No member is this small, so an archive that is opened under this limit gives exit code 3.
    let again = || sandbox.run(&["ingest", "logs.tar", "--max-log-size", "1"]);

    let unopened = again();
    assert!(unopened.code == Some(0) && unopened.stdout.contains("2 unchanged"), "{unopened:?}");

    sandbox.ok(&["remove", "day"]);
    assert_eq!(again().code, Some(3));
    sandbox.ok(&["ingest", "logs.tar", "--quiet"]);
    assert_eq!(sandbox.csv("SELECT run FROM results ORDER BY run"), ["day", "night"]);
}

#[test]
fn compressing_a_log_does_not_make_a_second_attempt() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, pytest("a"));
    sandbox.ok(&["ingest", "night"]);
    std::fs::remove_file(sandbox.path(LOG)).unwrap();
    sandbox.write(&format!("{LOG}.gz"), gzip(pytest("a").as_bytes()));
    sandbox.ok(&["ingest", "night"]);

    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["1"]);
}

#[test]
fn a_member_with_dots_is_read_and_written_nowhere() {
    let sandbox = Sandbox::new();
    sandbox.write("in/logs.tar", tar(&[(&format!("../{LOG}"), pytest("a").as_bytes())]));
    sandbox.ok(&["ingest", "in/logs.tar"]);

    assert_eq!(sandbox.csv("SELECT path LIKE '%/in/logs.tar/%', strpos(path, '..') FROM attempts"), ["true,0"]);
    assert!(!sandbox.path("night").exists() && !sandbox.path("in/night").exists());
}

#[test]
fn a_cut_archive_gives_the_logs_before_the_cut() {
    let sandbox = Sandbox::new();
    let whole = tar(&[(LOG, pytest("a").as_bytes()), (&LOG.replace("-1", "-2"), &[b'x'; 9000])]);
    sandbox.write("logs.tar", &whole[..whole.len() - 5000]);
    let ran = sandbox.run(&["ingest", "logs.tar"]);

    assert_eq!(ran.code, Some(3));
    assert!(ran.stderr.contains("logs.tar") && ran.stderr.contains("cut short"), "{}", ran.stderr);
    assert_eq!(sandbox.csv("SELECT instance_id FROM results"), ["acme__shop-1"]);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("logs.zip", (0..3).fold(zip(LOG, pytest("a").as_bytes()), |inner, _| zip("inner.zip", &inner)));

    assert!(sandbox.refused(&["ingest", "logs.zip"]).contains("nested more than 3 deep"));
}

#[test]
fn no_tree_is_too_deep_for_the_stack() {
    let (sandbox, log) = (Sandbox::new(), crate::evaluation::pytest("a"));
    let deep = |folders| format!("{}acme__shop-{folders}/test_output.txt", "a/".repeat(folders));
    let mut archive = tar::Builder::new(Vec::new());
    for folders in [1500, 100_000] {
        let mut header = tar::Header::new_gnu();
        header.set_size(log.len() as u64);
        archive.append_data(&mut header, deep(folders), log.as_bytes()).unwrap();
    }
    sandbox.write("logs/deep.tar", archive.into_inner().unwrap());
    // Other systems allow no path so long.
    let on_disk = if cfg!(target_os = "linux") { 700 } else { 70 };
    sandbox.write(&format!("logs/{}", deep(on_disk)), &log);

    let ran = sandbox.run(&["ingest", "logs"]);
    assert!(ran.code == Some(3) && ran.stderr.contains("more than 2048 folders deep"), "{ran:?}");
    assert_eq!(sandbox.csv("SELECT count(*) FROM attempts"), ["2"]);
    assert!(sandbox.refused(&["ingest", "--dataset", "logs"]).contains("holds no dataset"));
}
