//! Notices a file of rollouts that was named as if it were one log.

use std::io::Read;

use serde_json::Value;
use testsift_parse::{Log, Reader};

use super::Cells;
use crate::dataset::{self, DatasetError};
use crate::file::File;

/// How many rows are looked at.
const SAMPLE: usize = 50;

/// Ends the reading of a file early. One that cannot be read as rows is simply not rollouts.
struct Enough;

impl From<DatasetError> for Enough {
    fn from(_: DatasetError) -> Self {
        Self
    }
}

/// Why a file cannot be taken for a log, if it holds rows.
pub(crate) fn refusal(file: &File, reader: &Reader) -> Option<String> {
    let mut head = Vec::new();
    file.open().ok()?.take(4).read_to_end(&mut head).ok()?;
    (dataset::is_named_as_data(&file.plain_name()) || head.starts_with(b"{") || head == b"PAR1").then_some(())?;

    let shows_runner = |bytes: &[u8]| Log::decode(bytes).is_ok_and(|log| reader.read(&log).framework.is_some());
    let mut rows = Vec::new();
    let sample = |_, row| {
        rows.push(row);
        if rows.len() < SAMPLE { Ok(()) } else { Err(Enough) }
    };
    if dataset::for_each_record(&file.display(), &super::saved(file).ok()?, sample).is_err() && rows.is_empty() {
        // A damaged line must not hide the rows before it.
        let first = crate::json::parse(file.bytes().ok()?.split(|&byte| byte == b'\n').next()?).ok()?;
        rows.extend(first.as_object().cloned());
    }
    let mut logs: Vec<_> = rows.iter().flat_map(texts).filter(|(_, text)| shows_runner(text.as_bytes())).collect();
    logs.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    logs.dedup_by(|a, b| a.0 == b.0);
    let has_instances = rows.iter().any(|row| row.contains_key("instance_id"));
    // Some runners report in JSON, and quote their own output there.
    let is_report = || file.bytes().is_ok_and(|bytes| shows_runner(&bytes));
    ((has_instances || !logs.is_empty()) && !is_report()).then_some(())?;

    let quoted = |name: &str| shlex::try_quote(name).map(String::from).unwrap_or_default();
    let flags: Vec<_> = logs.iter().map(|(name, _)| format!("`--log-column {}`", quoted(name))).collect();
    Some(match flags.is_empty() {
        false => format!("it holds rows of rollouts, and is not one log; add {}", flags.join(" or ")),
        true => format!(
            "it holds rows, and is not one log; pass it to --dataset or --predictions, or if they are rollouts, give \
             --log-column one of {}",
            rows.first()?.keys().take(super::OFFERED).cloned().collect::<Vec<_>>().join(", ")
        ),
    })
}

/// The cells that hold several lines of text, in a row and in its objects, each with the name of its column.
fn texts(row: &Cells) -> Vec<(String, &str)> {
    let mut texts = Vec::new();
    for (column, cell) in row {
        match cell {
            Value::String(text) if text.contains('\n') => texts.push((column.clone(), text.as_str())),
            Value::Object(inner) => {
                texts.extend(self::texts(inner).into_iter().map(|(name, text)| (format!("{column}.{name}"), text)));
            }
            _ => {}
        }
    }
    texts
}
