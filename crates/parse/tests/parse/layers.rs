//! The model uses no runner, and a runner uses neither the registry nor the search.

use std::fs;

use crate::examples::source;
use crate::in_repository;

/// The modules of each layer, from the lowest, with the types of theirs that the crate's root exports.
const LAYERS: [&str; 6] = [
    "count framework git harness id lines log paths reading run runner shell traceback",
    "grammar Grammar pytest runners sympy unittest",
    "registry",
    "search",
    "gather",
    "reader Reader",
];

#[test]
fn no_module_imports_from_a_later_layer() {
    for (layer, modules) in LAYERS.iter().enumerate() {
        let later: Vec<_> = LAYERS[layer + 1..].iter().flat_map(|names| names.split(' ')).collect();
        for module in modules.split(' ').filter(|name| name.starts_with(char::is_lowercase)) {
            let folder = in_repository("crates/parse/src").join(module);
            let mut code = fs::read_to_string(folder.with_extension("rs")).unwrap();
            code.extend(folder.is_dir().then(|| source(&folder)));
            let imports = code.split("use crate::").skip(1).filter_map(|rest| rest.split(';').next());
            for name in imports.flat_map(|import| import.split(|c: char| !c.is_alphanumeric() && c != '_')) {
                assert!(!later.contains(&name), "`{module}` imports `{name}`");
            }
        }
    }
}
