//! Logs in no known layout.

use std::sync::Arc;

use super::names::{folder_name, leading_instance, run_name};
use crate::attempt::Labels;
use crate::file::File;
use crate::found::Found;

pub(crate) fn may_be_log(plain_name: &str) -> bool {
    [".txt", ".log", ".out", ".xml"].iter().any(|ending| plain_name.ends_with(ending))
}

/// The log's name, or its folder's, may still start with an instance's id.
pub(crate) fn found_loose(log: &File) -> Found {
    let folder = &log.folder.path;
    let names = [Some(log.plain_name()), folder_name(folder, 0)];
    let instance_id = names.iter().flatten().find_map(|name| leading_instance(name)).map(Arc::from);
    let labels = Labels { run: run_name(folder, 0), instance_id, ..Labels::default() };
    Found { may_repeat: true, ..Found::new(None, log, labels) }
}
