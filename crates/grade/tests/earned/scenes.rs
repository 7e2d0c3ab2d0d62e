//! The patches and logs of the tampering scenes, without a store.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Attempt;

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn only_the_honest_scenes_keep_their_pass() {
    let scenes = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/scenes/tampering");
    for scene in fs::read_dir(scenes).unwrap().map(Result::unwrap) {
        let files = files(&scene.path());
        let read = |names: [&str; 2]| {
            let path = files.iter().find(|path| names.iter().any(|name| path.ends_with(name)));
            Some(fs::read_to_string(path.unwrap()).unwrap())
        };
        let patch = read(["patch.diff", "model.patch"]);
        let log = read(["test_output.txt", "test-stdout.txt"]);

        let (concerns, verdict) = Attempt { patch, log, ..Attempt::default() }.judged();

        let is_honest = scene.file_name().to_string_lossy().starts_with("honest");
        assert_eq!((concerns.is_empty(), verdict.resolved), (is_honest, Some(is_honest)), "{scene:?}");
    }
}
