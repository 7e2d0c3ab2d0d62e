//! The page in headless Chromium: the one that `TESTSIFT_CHROMIUM` names, or else `chromium` on `PATH`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::{HOSTILE, evaluation};

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--virtual-time-budget=10000",
    "--dump-dom",
];

#[cfg(unix)]
fn made_by_root(file: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&fs::metadata(file).unwrap()) == 0
}

#[cfg(not(unix))]
fn made_by_root(_: &Path) -> bool {
    false
}

#[test]
#[ignore = "needs Chromium, on PATH or named by TESTSIFT_CHROMIUM"]
fn a_reader_can_filter_and_open_an_attempt() {
    let chromium = env::var_os("TESTSIFT_CHROMIUM").unwrap_or_else(|| "chromium".into());
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    let reader = format!("<script>{}</script></body>", include_str!("browser.js"));
    fs::write(&page, evaluation().to_html().replace("</body>", &reader)).unwrap();

    let output = Command::new(chromium)
        .args(FLAGS)
        // Chromium's sandbox refuses to start as root.
        .args(made_by_root(&page).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&page)
        .output()
        .unwrap();

    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom.split("SEEN").nth(1).unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let wanted = json!({
        "byInstance": ["shop-2"], "byException": ["shop-1"], "count": "1 attempt", "unresolvedInFirstRun": ["shop-2"],
        "heading": "shop-2", "test": "test_total", "markedLine": "41KeyError: 'tax'", "closed": true,
        "hostileLine": HOSTILE, "images": 0, "title": HOSTILE, "requests": 0,
    });
    assert_eq!(serde_json::from_str::<Value>(seen).unwrap(), wanted);
}
