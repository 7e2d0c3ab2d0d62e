//! The template that logs in no known layout seem to follow. It is only ever suggested.

use std::collections::{BTreeMap, BTreeSet};

use super::phase_named;
use crate::layout::names::{is_number, leading_instance};

/// `paths` are the logs' paths below the folder that was searched, each as its steps.
pub(crate) fn guess(paths: &[Vec<String>]) -> Option<String> {
    let depth = commonest(paths.iter().map(Vec::len))?;
    let paths: Vec<_> = paths.iter().filter(|path| path.len() == depth).collect();
    let mut steps = Vec::new();
    for at in 0..depth {
        let is_file = at + 1 == depth;
        let shapes = || paths.iter().map(|path| shape(&path[at]));
        let usual = commonest(shapes())?;
        let varies = paths.iter().map(|path| &path[at]).collect::<BTreeSet<_>>().len() > 1;
        let is_usual = shapes().filter(|shape| *shape == usual).count() * 2 > paths.len();
        let has_label = usual.contains("{instance}") || usual.contains("{phase}");
        steps.push(match paths[0][at].rsplit_once('.') {
            _ if is_usual && has_label => usual,
            _ if !varies => paths[0][at].clone(),
            _ if is_usual && usual.contains("{n}") && (is_file || usual == "{n}") => usual,
            Some((_, ending)) if is_file => format!("{{?}}.{ending}"),
            _ => "{?}".to_owned(),
        });
    }
    let mut template = steps.join("/");
    // Of the names that vary and say nothing of themselves, the innermost is the likeliest to be the task.
    for name in ["{instance}", "{run}"] {
        if let Some(at) = template.rfind("{?}").filter(|_| !template.contains(name)) {
            template.replace_range(at..at + "{?}".len(), name);
        }
    }
    let template = template.replace("{?}", "*");
    ["{instance}", "{phase}"].iter().any(|field| template.contains(field)).then_some(template)
}

fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}

/// `{instance}_{phase}_{n}.log` for `acme__shop-12_before_1.log`.
fn shape(name: &str) -> String {
    let separators = ['_', '-', '.'];
    let mut starts = name.match_indices(separators).map(|(at, _)| &name[..at]).chain([name]);
    let id = starts.find(|start| leading_instance(start) == Some(start)).unwrap_or_default();
    let words = name[id.len()..].split_inclusive(separators).map(|piece| {
        let word = piece.trim_end_matches(separators);
        let field = if is_number(word) { "{n}" } else { phase_named(word).map_or(word, |_| "{phase}") };
        format!("{field}{}", &piece[word.len()..])
    });
    format!("{}{}", if id.is_empty() { "" } else { "{instance}" }, words.collect::<String>())
}

#[cfg(test)]
mod tests {
    fn guess(paths: &str) -> Option<String> {
        super::guess(&paths.split(' ').map(|path| path.split('/').map(str::to_owned).collect()).collect::<Vec<_>>())
    }

    #[test]
    fn ids_phases_and_numbers_become_fields() {
        assert_eq!(guess("a__b-1/before_1.log a__b-1/after_2.log notes.txt").unwrap(), "{instance}/{phase}_{n}.log");
        assert_eq!(guess("mon/cart/out.txt mon/slug/out.txt tue/cart/out.txt").unwrap(), "{run}/{instance}/out.txt");
        assert_eq!(guess("1.log 2.log"), None);
    }
}
