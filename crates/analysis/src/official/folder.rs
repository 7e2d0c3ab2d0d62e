//! The folder of the official files, and the names of the files in it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::{AnalysisError, Result};

/// Two of these, a number and an extension fit in a file name of 255 bytes.
const LONGEST: usize = 120;

/// `name` as one step of a path. It came from a log's surroundings, and must not lead anywhere else.
pub(super) fn step(name: &str) -> String {
    // The official harness spells a slash this way.
    let name = name.replace(['/', '\\'], "__").replace(|c: char| c.is_control() || "<>:\"|?*".contains(c), "_");
    let name = &name[..name.floor_char_boundary(LONGEST)];
    if name.trim_matches(['.', ' ']).is_empty() { format!("_{name}_") } else { name.to_owned() }
}

/// Hands out paths, none of them twice.
#[derive(Debug, Default)]
pub(super) struct Paths {
    /// In lower case, since some file systems ignore case.
    taken: HashSet<String>,
}

impl Paths {
    /// `parent/{stem}{extension}`, with `~2`, `~3` and so on after a stem that is taken.
    pub(super) fn claim(&mut self, parent: &Path, stem: &str, extension: &str) -> PathBuf {
        let mut path = parent.join(format!("{stem}{extension}"));
        for number in 2_u64.. {
            if self.taken.insert(path.to_string_lossy().to_lowercase()) {
                break;
            }
            path = parent.join(format!("{stem}~{number}{extension}"));
        }
        path
    }
}

/// Writes `value` as the official harness does, indented by four. On a full disk, no half of it is left.
pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut text = Vec::new();
        value.serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b"    ")))?;
        text.push(b'\n');
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Made by `File`, to have the usual permissions rather than a temporary file's.
        let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        draft.as_file().write_all(&text)?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().map_err(|source| AnalysisError::Write { path: path.to_owned(), source })
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use super::*;

    #[test]
    fn any_name_becomes_one_plain_step() {
        for name in ["..", ".", "", "../../x", "/etc", "C:\\x", ".. ", "a\0b", &"é".repeat(300)] {
            let step = step(name);
            let parts: Vec<_> = Path::new(&step).components().collect();
            assert!(matches!(parts[..], [Component::Normal(_)]), "{name:?} became {step:?}");
            assert!(step.len() <= LONGEST + 2 && !step.contains(['\\', ':', '\0']));
        }
        assert_eq!(step("openai/gpt-4.1"), "openai__gpt-4.1");
    }

    #[test]
    fn names_that_collide_are_numbered() {
        let mut paths = Paths::default();
        let claimed = ["a", "A", "a"].map(|stem| paths.claim(Path::new(""), stem, ".json"));
        assert_eq!(claimed, ["a.json", "A~2.json", "a~3.json"].map(PathBuf::from));
    }
}
