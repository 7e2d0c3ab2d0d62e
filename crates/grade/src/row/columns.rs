//! The columns that are read, under each name that datasets give them.

use serde_json::{Map, Value};

/// The task's id.
pub const INSTANCE_ID: &str = "instance_id";
/// The tests that a patch must fix.
pub const FAIL_TO_PASS: &str = "FAIL_TO_PASS";
/// The tests that it must not break.
pub const PASS_TO_PASS: &str = "PASS_TO_PASS";
/// The task's parser in the official registry.
pub const LOG_PARSER: &str = "log_parser";

/// The columns of datasets and predictions that we read, by their letters and digits in lower case.
const KNOWN_COLUMNS: &[(&str, &str)] = &[
    ("instanceid", INSTANCE_ID),
    ("failtopass", FAIL_TO_PASS),
    ("passtopass", PASS_TO_PASS),
    ("f2p", FAIL_TO_PASS),
    ("p2p", PASS_TO_PASS),
    ("f2pnodeids", FAIL_TO_PASS),
    ("p2pnodeids", PASS_TO_PASS),
    ("repo", "repo"),
    ("version", "version"),
    ("logparser", LOG_PARSER),
    ("evaltype", "eval_type"),
    ("patch", "patch"),
    ("testpatch", "test_patch"),
    ("modelpatch", "model_patch"),
    ("modelnameorpath", "model_name_or_path"),
];

/// The usual spelling of a column that we read: `FAIL_TO_PASS` for `Fail to pass`.
pub fn known_column(name: &str) -> Option<&'static str> {
    let letters = || name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    KNOWN_COLUMNS.iter().find(|(known, _)| letters().eq(known.chars())).map(|(_, usual)| *usual)
}

/// Gives known columns their usual spelling. Where two claim one, the one already spelled so wins, as in the
/// official harness, or else the first.
pub fn respell(cells: Map<String, Value>) -> Map<String, Value> {
    let taken: Vec<_> = KNOWN_COLUMNS.iter().map(|(_, usual)| *usual).filter(|key| cells.contains_key(*key)).collect();
    let mut respelled = Map::with_capacity(cells.len());
    for (key, mut cell) in cells {
        let usual = known_column(&key).filter(|usual| !taken.contains(usual) && !respelled.contains_key(*usual));
        let key = usual.map_or(key, str::to_owned);
        if let (INSTANCE_ID | LOG_PARSER | "repo" | "version" | "eval_type", Value::String(text)) = (&*key, &mut cell) {
            *text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')).to_owned();
        }
        respelled.insert(key, cell);
    }
    respelled
}

/// Whether a row has neither list under any name, and is no prediction.
pub fn lacks_lists(cells: &Map<String, Value>) -> bool {
    let rules_out = |key: &String| {
        matches!(known_column(key), Some(FAIL_TO_PASS | PASS_TO_PASS | "model_patch")) || key == "f2p_tests"
    };
    !cells.keys().any(rules_out)
}

/// Multi-SWE-bench keys its lists by name, and keeps apart the fixed tests that were skipped or absent before.
pub(super) fn from_multi_swe_bench(row: &mut Map<String, Value>) {
    if row.contains_key(FAIL_TO_PASS) || !row.contains_key("f2p_tests") {
        return;
    }
    for (list, columns) in
        [(FAIL_TO_PASS, &["f2p_tests", "s2p_tests", "n2p_tests"][..]), (PASS_TO_PASS, &["p2p_tests"])]
    {
        let names = columns.iter().filter_map(|column| row.shift_remove(*column)).flat_map(|cell| {
            let cell = cell.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(cell);
            match cell {
                // Parquet gives every row the keys of all, with nulls.
                Value::Object(tests) => {
                    tests.into_iter().filter(|(_, test)| !test.is_null()).map(|(name, _)| name.into()).collect()
                }
                Value::Array(names) => names,
                Value::Null => Vec::new(),
                other => vec![Value::Array(vec![other])],
            }
        });
        let names = names.collect();
        row.insert(list.to_owned(), names);
    }
    if let (Some(Value::String(org)), Some(Value::String(repo)), Some(number)) =
        (row.get("org"), row.get("repo"), row.get("number"))
    {
        let id = format!("{org}__{repo}-{}", number.to_string().trim_matches('"'));
        row.entry(INSTANCE_ID).or_insert(id.into());
    }
    if let Some(patch) = row.get("fix_patch").cloned() {
        row.entry("patch").or_insert(patch);
    }
}
