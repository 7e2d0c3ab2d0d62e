//! Names and packages that gold introduces, that the tests need, and that the statement never gives.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::definitions::{Scope, definitions};
use super::{Reference, is_import, is_in_word, words};
use crate::missing::{Lack, Missing};
use crate::{Examined, FileDiff, Patch, Role};

/// An object of one of these types that lacks an attribute is a wrong result, and no new name would mend it.
const BUILT_IN: [&str; 10] = ["NoneType", "str", "bytes", "int", "float", "bool", "list", "tuple", "dict", "set"];

/// Those that the diffs alone show:
///
/// ```text
/// gold:   +def get_annotation(node):                  +    appdirs>=1.4.0
/// tests:  +from shop.utils import get_annotation      +import appdirs
/// ```
///
/// A method that gold defines may override one that the repository already has, and a plain word may be anything's
/// name. So a name must be imported by the tests, or be made of several words. A method must also be private or be
/// mentioned again by gold, and not be called there on other objects.
pub(super) fn unstated(task: &Reference<'_>) -> Vec<String> {
    let defined = task.gold_files(Role::Source).flat_map(definitions).filter(|(_, scope)| *scope != Scope::Field);
    let packages = task.gold_files(Role::Config).flat_map(FileDiff::added_lines).filter_map(|line| words(line).next());
    let modules = new_modules(task).chain(packages).map(|name| (name, None));
    let mut candidates: Vec<_> = defined.map(|(name, scope)| (name, Some(scope))).chain(modules).collect();
    candidates.retain(|(name, _)| task.tests_use(name) && !task.is_old(name) && !task.states(name));
    if candidates.is_empty() {
        return Vec::new();
    }

    let test_files = || task.tests().into_iter().flat_map(Patch::files);
    let own: HashSet<_> = test_files().flat_map(definitions).map(|(name, _)| name).collect();
    let imported: HashSet<_> = task.test_code().filter(|line| is_import(line)).flat_map(words).collect();
    let in_tests = Uses::of(task.test_code());
    let in_gold = Uses::of(task.gold_code());
    let mut seen = HashSet::default();
    let added = task.gold.files().iter().flat_map(FileDiff::added_lines).flat_map(words);
    let repeated: HashSet<_> = added.filter(|word| !seen.insert(*word)).collect();
    let is_needed = |&(name, scope): &(&str, Option<Scope>)| match scope {
        None => imported.contains(name),
        Some(Scope::Parameter) => is_compound(name) && in_tests.keywords.contains(name),
        _ if own.contains(name) => false,
        Some(Scope::Module) => imported.contains(name) || is_compound(name) && in_tests.in_code.contains(name),
        Some(_) => {
            let is_new = (name.starts_with('_') || repeated.contains(name)) && !in_gold.members.contains(name);
            is_new && is_compound(name) && in_tests.members.contains(name)
        }
    };
    let names: IndexSet<_> = candidates.into_iter().filter(is_needed).map(|(name, _)| name).collect();
    names.into_iter().map(str::to_owned).collect()
}

/// Whether a test fails for want of such a name. The failure shows that nothing else provides it, so any name will do.
///
/// ```text
/// tests/test_writer.py:32: in <module>
///     from shop.utils import get_annotation
/// E   ImportError: cannot import name 'get_annotation' from 'shop.utils'
/// ```
pub(super) fn is_unstated(
    task: &Reference<'_>,
    missing: Missing<'_>,
    failure: &Examined<'_>,
    patch: Option<&Patch<'_>>,
) -> bool {
    let name = missing.name();
    let spelled = name.replace('-', "_");
    if task.is_old(&spelled) || task.states(name) || patch.is_some_and(|patch| patch.mentions(&spelled)) {
        return false;
    }
    let is_asked_for = match task.test_patch {
        Some(_) => task.tests_use(&spelled) || name != spelled && task.test_code().any(|line| line.contains(name)),
        None => failure.is_raised_by_the_test(),
    };
    let is_of_built_in = || {
        let class = failure.whole_message().and_then(|message| message.strip_prefix('\'')?.split_once("' object"));
        class.is_some_and(|(class, _)| BUILT_IN.contains(&class))
    };
    let defines = || task.gold_files(Role::Source).flat_map(definitions).any(|(defined, _)| defined == spelled);
    let is_new_module = || new_modules(task).any(|module| module == name);
    is_asked_for
        && match missing.lack {
            Lack::Module => is_new_module() || adds_dependency(task, missing),
            Lack::Member => defines() && !is_of_built_in(),
            // An import or a macro may be what gives the name.
            Lack::Name => defines() || is_new_module() || Uses::of(task.gold_code()).bare.contains(name),
            Lack::Keyword => task.gold_code().any(|line| line.contains(name) || line.contains(&spelled)),
        }
}

/// Whether gold lists a missing package in a file such as `setup.cfg`. `yaml` is listed as `PyYAML`, so a part of the
/// listed name will do where gold's code also imports it.
pub(super) fn adds_dependency(task: &Reference<'_>, missing: Missing<'_>) -> bool {
    if missing.lack != Lack::Module {
        return false;
    }
    let package = missing.package().unwrap_or(missing.name());
    let plain = |text: &str| text.to_lowercase().replace('-', "_");
    let is_imported = task.gold_code().filter(|line| is_import(line)).flat_map(words).any(|word| word == package);
    let package = plain(package);
    let lists = |line: &str| words(&plain(line)).any(|word| word == package || is_imported && word.contains(&package));
    task.gold_files(Role::Config).any(|file| file.added_lines().any(lists) && !file.old_lines().any(lists))
}

/// The names under which the source files that gold creates are imported.
fn new_modules<'t>(task: &Reference<'t>) -> impl Iterator<Item = &'t str> {
    task.gold_files(Role::Source).filter(|file| file.has_new_path()).filter_map(|file| {
        let mut stems = file.path().rsplit('/').filter_map(|part| part.split('.').next());
        stems.find(|stem| !matches!(*stem, "__init__" | "index" | "mod"))
    })
}

/// `get_total` or `getTotal`, but not `total` or `__eq__`.
fn is_compound(name: &str) -> bool {
    let has_hump = name.chars().zip(name.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    !name.ends_with("__") && (has_hump || name.trim_matches('_').contains('_'))
}

/// How some lines of code use their words.
#[derive(Default)]
struct Uses<'a> {
    /// Not between quotes.
    in_code: HashSet<&'a str>,
    /// Not after a dot.
    bare: HashSet<&'a str>,
    /// As in `cart.total`, of another object than `self` or `this`.
    members: HashSet<&'a str>,
    /// As in `tax=5`.
    keywords: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    fn of(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut uses = Self::default();
        for line in lines {
            let (mut start, mut is_quoted) = (0, false);
            for piece in line.split_inclusive(|c| !is_in_word(c)) {
                let (before, word) = (&line[..start], piece.trim_end_matches(|c| !is_in_word(c)));
                let is_member = [".", "->", "::"].iter().any(|mark| before.ends_with(mark));
                let is_own =
                    ["self.", "this.", "cls.", "this->", "Self::", "self::"].iter().any(|it| before.ends_with(it));
                uses.in_code.extend((!is_quoted).then_some(word));
                uses.bare.extend((!before.ends_with('.')).then_some(word));
                uses.members.extend((is_member && !is_own).then_some(word));
                uses.keywords.extend(piece.ends_with('=').then_some(word));
                is_quoted ^= piece.ends_with(['"', '\'']);
                start += piece.len();
            }
        }
        uses
    }
}
