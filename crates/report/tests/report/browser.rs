//! The page in headless Chromium: the one that `TESTSIFT_CHROMIUM` names, or else `chromium` if it is on `PATH`.

use std::path::{Path, PathBuf};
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

fn chromium() -> Option<PathBuf> {
    env::var_os("TESTSIFT_CHROMIUM").map(PathBuf::from).or_else(|| {
        env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join("chromium")).find(|program| program.is_file())
    })
}

#[cfg(unix)]
fn made_by_root(file: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&fs::metadata(file).unwrap()) == 0
}

#[cfg(not(unix))]
fn made_by_root(_: &Path) -> bool {
    false
}

#[test]
fn a_reader_can_filter_and_open_an_attempt() {
    let Some(chromium) = chromium() else {
        eprintln!("TESTSIFT_CHROMIUM is not set and chromium is not on PATH, so the page was not tried in a browser");
        return;
    };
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
