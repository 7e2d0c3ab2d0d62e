//! Generates Python's `testsift.answers` from the row types of `testsift-analysis`.

use std::collections::HashSet;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};
use testsift_analysis::{
    audit, compare, explain, failures, flaky, group_scores, official, rewards, scores, systems, transitions,
};

use crate::sandbox::checkout;

const REGENERATE: &str = "TESTSIFT_REGENERATE=1 cargo test --workspace --test cli python_types";

const OPENING: &str = r#""""The shapes of what a `Store` answers. Each is a plain `dict`, so a list of them makes a data frame.

The keys are those of the commands' `--format json`, and mean what the tables' columns of the same names mean.
Rates are from 0 to 1, and `_low` and `_high` are the ends of a 95% interval.
"""

from typing import Any, Literal, TypeAlias, TypedDict
"#;

/// The JSON Schemas, by name, of what the methods of `Store` return and of every type inside that.
fn schemas() -> Map<String, Value> {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<scores::Score>();
    generator.subschema_for::<systems::SystemScore>();
    generator.subschema_for::<group_scores::GroupScore>();
    generator.subschema_for::<rewards::Rewards>();
    generator.subschema_for::<compare::Comparison>();
    generator.subschema_for::<official::Written>();
    generator.subschema_for::<failures::Failures>();
    generator.subschema_for::<explain::Explanation>();
    generator.subschema_for::<transitions::TestTransition>();
    generator.subschema_for::<transitions::DerivedLists>();
    generator.subschema_for::<flaky::Flakiness>();
    generator.subschema_for::<flaky::StableTasks>();
    generator.subschema_for::<audit::MendedTasks>();
    generator.subschema_for::<audit::Finding>();
    generator.take_definitions(true)
}

/// Python source, in which a type comes after those that it names.
#[derive(Default)]
struct Module {
    defined: HashSet<String>,
    aliases: String,
    classes: String,
}

impl Module {
    fn define(&mut self, name: &str, schemas: &Map<String, Value>) {
        if !self.defined.insert(name.to_owned()) {
            return;
        }
        let schema = &schemas[name];
        let Some(fields) = schema["properties"].as_object() else {
            let values: Vec<_> = items(&schema["oneOf"]).map(|variant| variant["const"].to_string()).collect();
            let line = format!("{name}: TypeAlias = Literal[{}]\n", values.join(", "));
            let lines = format!("{name}: TypeAlias = Literal[\n    {},\n]\n", values.join(",\n    "));
            self.aliases += if line.len() <= 120 { &line } else { &lines };
            return;
        };
        let (mut required, mut optional) = (String::new(), String::new());
        for (key, field) in fields {
            let body = if items(&schema["required"]).any(|it| it == key) { &mut required } else { &mut optional };
            *body += &format!("    {key}: {}\n{}", self.hint(field, schemas), docstring(field));
        }
        // Python 3.10 has no `NotRequired`.
        let base = if optional.is_empty() { "TypedDict".to_owned() } else { format!("_Optional{name}") };
        if !optional.is_empty() {
            self.classes += &format!("\n\nclass {base}(TypedDict, total=False):\n{optional}");
        }
        self.classes += &format!("\n\nclass {name}({base}):\n{}\n{required}", docstring(schema));
    }

    fn hint(&mut self, schema: &Value, schemas: &Map<String, Value>) -> String {
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
            self.define(name, schemas);
            return name.to_owned();
        }
        let mut choices: Vec<_> = items(&schema["anyOf"]).map(|choice| self.hint(choice, schemas)).collect();
        for kind in items(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str) {
            choices.push(match kind {
                "null" => "None".to_owned(),
                "boolean" => "bool".to_owned(),
                "integer" => "int".to_owned(),
                "number" => "float".to_owned(),
                "string" => "str".to_owned(),
                "array" => format!("list[{}]", self.hint(&schema["items"], schemas)),
                _ => format!("dict[str, {}]", self.hint(&schema["additionalProperties"], schemas)),
            });
        }
        if choices.is_empty() { "Any".to_owned() } else { choices.join(" | ") }
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// A doc comment, without the brackets of its links.
fn docstring(schema: &Value) -> String {
    let Some(text) = schema["description"].as_str() else { return String::new() };
    let text = text.replace("[`Self::", "`").replace("[`", "`").replace("`]", "`").replace('\\', r"\\");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match &textwrap::wrap(&text, 110)[..] {
        [line] => format!("    \"\"\"{line}\"\"\"\n"),
        lines => format!("    \"\"\"{}\n    \"\"\"\n", lines.join("\n    ")),
    }
}

#[test]
fn the_python_types_are_current() {
    let (schemas, mut module) = (schemas(), Module::default());
    schemas.keys().for_each(|name| module.define(name, &schemas));
    let Module { aliases, classes, .. } = module;
    let mark = format!("# @generated from the row types in crates/analysis. Do not edit; run\n# {REGENERATE}");
    let made = format!("{mark}\n{OPENING}\n{aliases}{classes}");

    let path = checkout("crates/python/python/testsift/answers.py");
    if env::var_os("TESTSIFT_REGENERATE").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(made == fs::read_to_string(path).unwrap(), "answers.py is stale; run `{REGENERATE}`");
}
