//! Small folders as users bring them. Each `scene.json` has the reason, the commands and the rows that must come out.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::{Sandbox, checkout, json_lines};

#[derive(Deserialize)]
struct Scene {
    why: String,
    steps: Vec<String>,
    expect: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    sql: String,
    rows: Vec<Vec<Value>>,
    store: Option<String>,
}

fn copy(from: &Path, sandbox: &Sandbox, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => copy(&entry.path(), sandbox, &to),
            false => sandbox.write(to.to_str().unwrap(), fs::read(entry.path()).unwrap()),
        }
    }
}

/// What is wrong with the scene in `folder`.
fn faults(folder: &Path) -> Vec<String> {
    let scene: Scene = serde_json::from_slice(&fs::read(folder.join("scene.json")).unwrap()).unwrap();
    let sandbox = Sandbox::new();
    copy(folder, &sandbox, Path::new(""));
    for step in &scene.steps {
        sandbox.ok(&step.split(' ').collect::<Vec<_>>());
    }
    let fault = |Expected { sql, rows, store }: &Expected| {
        let answer = sandbox.ok(&["sql", sql, "--format", "jsonl", "--store", store.as_deref().unwrap_or(".testsift")]);
        let values = |row: Value| row.as_object().unwrap().values().cloned().collect();
        let got: Vec<Vec<Value>> = json_lines(&answer).into_iter().map(values).collect();
        (got != *rows).then(|| format!("{}: {}\n  {sql} gives {got:?}, not {rows:?}", folder.display(), scene.why))
    };
    scene.expect.iter().filter_map(fault).collect()
}

#[test]
fn each_scene_about_verdicts_gives_its_rows() {
    play("verdicts");
}

#[test]
fn each_scene_about_lists_gives_its_rows() {
    play("lists");
}

fn play(topic: &str) {
    let folders: Vec<_> =
        fs::read_dir(checkout(&format!("tests/scenes/{topic}"))).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!folders.is_empty());
    let faults: Vec<_> = folders.iter().flat_map(|folder| faults(folder)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
