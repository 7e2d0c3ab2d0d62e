//! Runs and instances, from the names of folders and files.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use crate::archive;

/// The name of the folder so many `levels` above this one.
pub(crate) fn folder_name(folder: &Path, levels: usize) -> Option<Cow<'_, str>> {
    Some(plain_folder(folder.ancestors().nth(levels)?.file_name()?))
}

/// An archive stands for the folder that it would unpack to.
pub(crate) fn plain_folder(name: &OsStr) -> Cow<'_, str> {
    let name = name.to_string_lossy();
    archive::stem(&name).map(str::to_owned).map_or(name, Cow::Owned)
}

/// The run that the folder so many `levels` above this one stands for.
pub(crate) fn run_name(folder: &Path, levels: usize) -> Arc<str> {
    match (folder_name(folder, levels).as_deref(), folder_name(folder, levels + 1)) {
        (Some("logs" | "eval_outputs"), Some(parent)) => parent.into(),
        (Some("eval_logs"), Some(parent)) => format!("{parent}/eval_logs").into(),
        (own, _) => own.unwrap_or("logs").into(),
    }
}

/// The `owner__repo-123` at the start of a name. A repository's name may hold dots, as a model's may.
pub(crate) fn leading_instance(name: &str) -> Option<&str> {
    let mut starts = name.match_indices('.').map(|(dot, _)| &name[..dot]).chain([name]);
    starts.find(|start| {
        let (repo, number) = start.rsplit_once('-').unwrap_or_default();
        repo.contains("__") && is_number(number)
    })
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_called_logs_takes_its_parents_name() {
        assert_eq!(&*run_name(Path::new("/data/agent/logs"), 0), "agent");
        assert_eq!(&*run_name(Path::new("/data/agent/eval_logs"), 0), "agent/eval_logs");
        assert_eq!(&*run_name(Path::new("/data/agent.tar.gz/logs"), 0), "agent");
        assert_eq!(&*run_name(Path::new("/data/nightly"), 0), "nightly");
    }
}
