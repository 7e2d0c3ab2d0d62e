//! Names that join the parts of an id in another way.
//!
//! Each of these stands for `/app/test/cart.js > cart > adds`:
//!
//! ```text
//! cart adds
//! cart.adds
//! test/cart.js | adds
//! test/cart.js: cart > adds
//! ```
//!
//! A joint is free only where the id has one, so `cart.adds` is not the test whose title is `cart adds`.

use std::borrow::Cow;

use foldhash::HashMap;

use super::id::{is_file, parts};
use crate::matcher::Fit;

/// What lists put between two parts.
const JOINTS: [&str; 9] = [" > ", " | ", " - ", ": ", "::", " ", ".", ":", "#"];

/// A test whose parts, from `first` on, may be what a name joins.
#[derive(Debug, Clone, Copy)]
struct Ending {
    place: usize,
    first: usize,
}

/// The tests, by what is left of each ending of their ids once all that could be a joint is gone.
#[derive(Debug)]
pub(super) struct Joined<'a> {
    parts: Vec<Vec<&'a str>>,
    endings: HashMap<u64, Vec<Ending>>,
}

impl<'a> Joined<'a> {
    pub(super) fn new(ids: impl Iterator<Item = &'a str>) -> Self {
        let parts: Vec<_> = ids.map(parts).collect();
        let mut endings = HashMap::<_, Vec<_>>::default();
        for (place, parts) in parts.iter().enumerate() {
            let mut key = 0;
            for (first, part) in parts.iter().enumerate().rev() {
                key = prepend(&plain(part), key);
                endings.entry(key).or_default().push(Ending { place, first });
            }
        }
        Self { parts, endings }
    }

    /// The tests whose last parts `name` joins, to the letter.
    pub(super) fn exactly(&self, name: &str) -> impl Iterator<Item = usize> {
        self.candidates(name).filter(move |ending| joins(name, self.parts_of(*ending))).map(|ending| ending.place)
    }

    /// The same, with other whitespace.
    pub(super) fn nearly(&self, name: &str) -> Vec<usize> {
        self.near_endings(name).map(|ending| ending.place).collect()
    }

    /// The tests that a name which starts with a file stands for. A test that is known to be in another file is none.
    pub(super) fn in_file(&self, name: &str) -> Option<(Vec<usize>, Fit)> {
        let split =
            |joint| name.split_once(joint).filter(|(file, _)| is_file(file)).map(|(file, rest)| (file, joint, rest));
        let (file, joint, rest) =
            [" | ", " > ", ": ", "::"].into_iter().filter_map(split).min_by_key(|(file, ..)| file.len())?;
        // SWE-bench Pro's `file | title` may leave out outer suites, and gives a file that the log may not.
        let is_pro = joint == " | ";
        let (mut sure, mut unsure) = (Vec::new(), Vec::new());
        for ending @ Ending { place, first } in self.near_endings(rest) {
            let fit = match self.parts[place][0] {
                _ if first == 0 => is_pro.then_some(Fit::Partial),
                own if is_file(own) && (is_pro || first == 1) => same_file(file, own),
                _ => None,
            };
            match fit {
                Some(Fit::Whole) if joins(rest, self.parts_of(ending)) => sure.push(place),
                Some(_) => unsure.push(place),
                None => {}
            }
        }
        [(sure, Fit::Whole), (unsure, Fit::Partial)].into_iter().find(|(places, _)| !places.is_empty())
    }

    fn near_endings(&self, name: &str) -> impl Iterator<Item = Ending> {
        let plain_name = plain(name);
        self.candidates(name).filter(move |ending| {
            joins(&plain_name, &self.parts_of(*ending).iter().map(|part| plain(part)).collect::<Vec<_>>())
        })
    }

    fn candidates(&self, name: &str) -> impl Iterator<Item = Ending> {
        self.endings.get(&prepend(&plain(name), 0)).into_iter().flatten().copied()
    }

    fn parts_of(&self, ending: Ending) -> &[&'a str] {
        &self.parts[ending.place][ending.first..]
    }
}

/// The key of `text` followed by the text whose key is `key`.
fn prepend(text: &str, key: u64) -> u64 {
    let kept = text.bytes().rev().filter(|byte| !b" >|-:.#".contains(byte));
    kept.fold(key, |key, byte| (key.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

/// Whether `name` is these parts with a joint between each two.
fn joins(name: &str, parts: &[impl AsRef<str>]) -> bool {
    let mut rests = vec![name];
    for (index, part) in parts.iter().enumerate() {
        let joints: &[&str] = if index == 0 { &[""] } else { &JOINTS };
        let after_joint = rests.iter().flat_map(|rest| joints.iter().filter_map(|joint| rest.strip_prefix(joint)));
        rests = after_joint.filter_map(|rest| rest.strip_prefix(part.as_ref())).collect();
        rests.sort_unstable_by_key(|rest| rest.len());
        rests.dedup_by_key(|rest| rest.len());
    }
    rests.contains(&"")
}

/// `text` with one space between its words, and without the `test/cart.js::` that a script may put before a suite.
fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(".js::") && text.split(' ').all(|word| !word.is_empty() && !word.contains(char::is_whitespace)) {
        return text.into();
    }
    let words = text.split_whitespace().map(|word| word.split_once(".js::").map_or(word, |(_, suite)| suite));
    words.collect::<Vec<_>>().join(" ").into()
}

/// Whether the `listed` path and a test's `own` are one file. They may start from different folders.
pub(super) fn same_file(listed: &str, own: &str) -> Option<Fit> {
    let (listed, own) = (listed.trim_start_matches("./"), own.trim_start_matches("./"));
    let ends_with = |long: &str, short| long.strip_suffix(short).is_some_and(|folders: &str| folders.ends_with('/'));
    match listed == own {
        true => Some(Fit::Whole),
        false => (ends_with(own, listed) || ends_with(listed, own)).then_some(Fit::Partial),
    }
}
