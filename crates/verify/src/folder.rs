//! The files of `--out`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use testsift_grade::Reward;

const REWARD: &str = "reward.json";
const CTRF: &str = "ctrf.json";
const REPORT: &str = "report.json";
/// Harbor also takes a reward from `reward.txt`.
const ALL: [&str; 4] = [REWARD, "reward.txt", CTRF, REPORT];

/// A folder in which the policy may have left files, before the tests or during them.
pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Removes the earlier files. One that is among the `inputs` stays, and is refused.
    pub(crate) fn cleared<'p>(path: &Path, inputs: impl Iterator<Item = &'p Path>) -> Result<Self> {
        let inputs: Vec<_> = inputs.filter_map(|input| input.canonicalize().ok()).collect();
        // A link that was planted there is no input, whatever it points to.
        let is_input = |name: &&str| path.canonicalize().is_ok_and(|path| inputs.contains(&path.join(name)));
        let (kept, stale): (Vec<_>, Vec<_>) = ALL.into_iter().partition(is_input);
        let folder = Self(path.to_owned());
        stale.into_iter().try_for_each(|name| folder.replace(name, None))?;
        if let Some(name) = kept.first() {
            bail!("--out would replace `{}`, which is an input; give it another name", path.join(name).display());
        }
        Ok(folder)
    }

    pub(crate) fn write_zero(&self) -> Result<()> {
        self.replace(REWARD, Some(&reward_json(Reward::default())))
    }

    /// The reward goes first, so that one which the tests wrote does not outlast a later error.
    pub(crate) fn write(&self, reward: Option<Reward>, ctrf: &Value, report: Option<&Value>) -> Result<()> {
        // This was a folder before the tests ran, so any file in its place is theirs.
        if !self.0.is_dir() {
            let _ = fs::remove_file(&self.0);
        }
        let reward = reward.map(reward_json);
        let contents = [reward.as_ref(), None, Some(ctrf), report];
        ALL.into_iter().zip(contents).try_for_each(|(name, content)| self.replace(name, content))
    }

    /// Removes whatever has this name, be it a link or a folder, and puts any `content` in its place.
    fn replace(&self, name: &str, content: Option<&Value>) -> Result<()> {
        let path = self.0.join(name);
        let replace = || -> io::Result<()> {
            fs::create_dir_all(&self.0)?;
            match path.symlink_metadata() {
                Ok(old) if old.is_dir() => fs::remove_dir_all(&path)?,
                Ok(_) => fs::remove_file(&path)?,
                Err(_) => {}
            }
            content.map_or(Ok(()), |content| File::create_new(&path)?.write_all(format!("{content:#}\n").as_bytes()))
        };
        replace().with_context(|| format!("cannot write `{}`; give --out a folder that can be written", path.display()))
    }
}

fn reward_json(reward: Reward) -> Value {
    json!({"reward": reward.whole, "partial": reward.partial})
}
