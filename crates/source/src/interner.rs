//! One copy of each label and file name, however many attempts have it. A search may hold millions.

use std::ffi::OsStr;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;

use crate::attempt::Labels;
use crate::attempt_files::AttemptFiles;

#[derive(Debug, Default)]
pub(crate) struct Interner {
    labels: Mutex<HashSet<Arc<str>>>,
    names: Mutex<HashSet<Arc<OsStr>>>,
}

impl Interner {
    pub(crate) fn share(&self, found: &mut AttemptFiles) {
        self.share_labels(found);
        // Only an attempt with a folder of its own has names that others have too.
        if found.known_as.is_some() {
            let files = found.parts.iter_mut().map(|(_, file)| file).chain([&mut found.file]);
            intern(&self.names, files.map(|file| &mut file.name));
        }
    }

    pub(crate) fn share_labels(&self, found: &mut AttemptFiles) {
        for Labels { run, model, instance_id, .. } in
            [&mut found.labels].into_iter().chain(found.own_labels.as_deref_mut())
        {
            intern(&self.labels, [run].into_iter().chain(model).chain(instance_id));
        }
    }
}

fn intern<'a, T: ?Sized + Hash + Eq + 'a>(known: &Mutex<HashSet<Arc<T>>>, texts: impl Iterator<Item = &'a mut Arc<T>>) {
    let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
    for text in texts {
        match known.get(text) {
            Some(first) => *text = Arc::clone(first),
            None => _ = known.insert(Arc::clone(text)),
        }
    }
}
