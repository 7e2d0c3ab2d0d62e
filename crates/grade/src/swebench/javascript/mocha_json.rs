//! The official parsers of Mocha's `json` reporter. Each reads only what follows its project's traced command.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::swebench::Raises;
use crate::swebench::edited::offset_in;
use crate::swebench::python::{names, pattern};
use crate::swebench::statuses::{FAILED, PASSED, Statuses};

/// `parse_log_prismjs` loads all from the first `{` to the last `}`, and raises if that is no report.
pub(in crate::swebench) fn prismjs<'t>(text: &'t str, map: &mut Statuses<'t>) -> Result<(), Raises> {
    for run in text.split("./node_modules/.bin/mocha tests/run.js --reporter json").skip(1) {
        let inside = run.split_once('{').map_or(run, |(_, inside)| inside);
        let inside = inside.rsplit_once('}').map_or(inside, |(inside, _)| inside);
        let report = format!("{{{inside}}}");
        for (list, status) in [("failures", FAILED), ("passes", PASSED)] {
            for test in load::<Vec<&RawValue>>(member(&report, list)?)? {
                let title = member(test.get(), "fullTitle")?;
                let offset = offset_in(text, inside) + offset_in(&report, title);
                map.set(map.arena.alloc_str(&load::<String>(title)?), status, offset);
            }
        }
    }
    Ok(())
}

fn load<'j, T: Deserialize<'j>>(json: &'j str) -> Result<T, Raises> {
    serde_json::from_str(json).map_err(|_| Raises)
}

/// The JSON of an object's last member of this name.
fn member<'j>(object: &'j str, name: &str) -> Result<&'j str, Raises> {
    load::<HashMap<String, &RawValue>>(object)?.get(name).map(|value| value.get()).ok_or(Raises)
}

/// `parse_log_lighthouse`, before version 3, picks out the lines `"fullTitle": "cart adds",` and leaves their escapes.
pub(in crate::swebench) fn lighthouse<'t>(text: &'t str, map: &mut Statuses<'t>) {
    static TITLE: LazyLock<Regex> = LazyLock::new(|| pattern(r#""fullTitle":\s"(?<name>.*)",\n"#));
    for run in text.split("./node_modules/.bin/mocha --reporter json").skip(1) {
        for (start, end, status) in [(r#""passes": ["#, "]", PASSED), (r#""failures": ["#, "],", FAILED)] {
            let list = run.rsplit_once(start).map_or(run, |(_, list)| list);
            for name in names(&TITLE, list.rsplit_once(end).map_or(list, |(list, _)| list)) {
                map.set(name, status, offset_in(text, name));
            }
        }
    }
}
