//! Names that join the parts of an id in another way.
//!
//! Each of these stands for `/app/test/cart.js > cart > adds`:
//!
//! ```text
//! cart adds
//! cart.adds
//! test/cart.js | adds
//! test/cart.js: cart > adds
//! test/cart.js:adds
//! /app/test/cart.js->cart adds
//! ```
//!
//! A joint is free only where the id has one, so `cart.adds` is not the test whose title is `cart adds`.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashMap;

use super::id::{SEPARATOR, is_file, parts};
use crate::matcher::Fit;

/// What lists put between two parts.
const JOINTS: [&str; 10] = [" > ", " | ", " - ", " :: ", ": ", "::", " ", ".", ":", "#"];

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
    /// The same, also by the [`path_end`] of the test's file, since a thousand files may each have a test of one title.
    by_file: OnceCell<HashMap<(u64, &'a str), Vec<Ending>>>,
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
        Self { parts, endings, by_file: OnceCell::new() }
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
            [" | ", " > ", ": ", "::", "->", ":"].into_iter().filter_map(split).min_by_key(|(file, ..)| file.len())?;
        if matches!(joint, "->" | ":") {
            return self.titled_in_file(file, rest);
        }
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

    /// The tests of `file->title` and `file:title`, as SWE-PolyBench and Multi-SWE-bench write them.
    ///
    /// The title has either all of its suites or none, and the first reading goes before the second.
    fn titled_in_file(&self, file: &str, title: &str) -> Option<(Vec<usize>, Fit)> {
        let fits = self.endings_in_file(file, title).into_iter().filter_map(|Ending { place, first }| {
            let parts = &self.parts[place];
            let has_file = parts.len() > 1 && is_file(parts[0]);
            // A title such as `1 > 2` looks like two parts.
            let is_bare = first + 1 + title.matches(SEPARATOR).count() == parts.len();
            let is_full = first == usize::from(has_file);
            // Jest puts a project's name before the path.
            let in_project = || same_file(file, parts[0].split_once(' ')?.1);
            let path = if has_file { same_file(file, parts[0]).or_else(in_project)? } else { Fit::Partial };
            // Jest's JSON has the whole path of a file that its console prints from the project's root.
            let is_sure = path == Fit::Whole || has_file && file.starts_with('/');
            // `/app/unit/cart.js` is nearer to `unit/cart.js` than to `cart.js`.
            let distance =
                if path == Fit::Whole { 0 } else { 1 + file.len().abs_diff(parts[0].len()) * usize::from(has_file) };
            (is_full || is_bare).then_some(((distance, !is_full, !is_sure), place))
        });
        let fits: Vec<_> = fits.collect();
        let best = fits.iter().map(|(rank, _)| *rank).min()?;
        let fit = match best {
            (0, false, _) => Fit::Whole,
            (_, _, false) => Fit::Abridged,
            _ => Fit::Partial,
        };
        Some((fits.iter().filter(|(rank, _)| *rank == best).map(|(_, place)| *place).collect(), fit))
    }

    /// The near endings of the tests whose file may be `file`, or is not known.
    fn endings_in_file(&self, file: &str, title: &str) -> Vec<Ending> {
        let index = self.by_file.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (&key, ending) in self.endings.iter().flat_map(|(key, all)| all.iter().map(move |one| (key, *one))) {
                let own = Some(self.parts[ending.place][0]).filter(|own| is_file(own));
                index.entry((key, own.map_or("", |own| path_end(own, 2)))).or_default().push(ending);
            }
            index
        });
        let key = prepend(&plain(title), 0);
        let mut ends = vec![path_end(file, 2), path_end(file, 1), ""];
        ends.dedup();
        let candidates = ends.into_iter().filter_map(|end| index.get(&(key, end))).flatten().copied();
        self.spelling(title, candidates).collect()
    }

    fn near_endings(&self, name: &str) -> impl Iterator<Item = Ending> {
        self.spelling(name, self.candidates(name))
    }

    /// Those of the `endings` that `name` joins, with any whitespace.
    fn spelling(&self, name: &str, endings: impl Iterator<Item = Ending>) -> impl Iterator<Item = Ending> {
        let plain_name = plain(name);
        endings.filter(move |ending| {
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

/// The last `parts` of a path, without the name of a project that may stand before it.
fn path_end(path: &str, parts: usize) -> &str {
    let path = path.rsplit(' ').next().unwrap_or(path).trim_start_matches("./");
    path.rmatch_indices('/').nth(parts - 1).map_or(path, |(slash, _)| &path[slash + 1..])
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
