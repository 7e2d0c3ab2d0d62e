//! How long something took, from the times that agents and harnesses record.

use arrow::compute::kernels::cast_utils::string_to_timestamp_nanos;
use serde_json::Value;

/// The earliest and the latest of some times, in seconds since 1970.
#[derive(Debug, Default)]
pub(crate) struct Span(Option<(f64, f64)>);

impl Span {
    /// Adds `2026-07-13T17:24:15.695421Z` or `1775802351.87`. Any other text is no time.
    pub(crate) fn widen(&mut self, time: &str) {
        let of_date = || string_to_timestamp_nanos(time).ok().map(|nanos| nanos as f64 / 1e9);
        if let Some(time) = time.parse().ok().or_else(of_date) {
            self.0 = Some(self.0.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        }
    }

    /// To the millisecond. None unless there are two times.
    pub(crate) fn seconds(&self) -> Option<f64> {
        self.0.filter(|(first, last)| first < last).map(|(first, last)| ((last - first) * 1e3).round() / 1e3)
    }
}

pub(crate) fn seconds_between(start: &Value, end: &Value) -> Option<f64> {
    let mut span = Span::default();
    [start, end].into_iter().filter_map(Value::as_str).for_each(|time| span.widen(time));
    span.seconds()
}
