//! Reading the rows of a few attempts from a large store.

/// The engine skips row groups for a range, and not for a long list.
const MOST_RANGES: usize = 32;

/// The condition that a row's `slot` is one of these. Files are sorted on slots, so few others are read.
pub(crate) fn is_among(slots: impl IntoIterator<Item = i64>) -> String {
    let mut slots = Vec::from_iter(slots);
    slots.sort_unstable();
    let mut gaps: Vec<_> = slots.windows(2).map(|pair| pair[1].abs_diff(pair[0])).collect();
    gaps.sort_unstable();
    let widest_bridged = gaps.iter().nth_back(MOST_RANGES - 1).map_or(1, |&gap| gap.max(1));
    let ranges = slots.chunk_by(|a, b| a.abs_diff(*b) <= widest_bridged);
    let ranges: Vec<_> =
        ranges.map(|range| format!("slot BETWEEN {} AND {}", range[0], range[range.len() - 1])).collect();
    match (ranges.join(" OR "), widest_bridged) {
        _ if slots.is_empty() => "false".to_owned(),
        (ranges, 1) => format!("({ranges})"),
        (ranges, _) => {
            format!("(({ranges}) AND slot IN ({}))", Vec::from_iter(slots.iter().map(i64::to_string)).join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_make_a_range_and_many_ranges_are_bridged() {
        assert_eq!(is_among([]), "false");
        assert_eq!(is_among([9, 2, 1]), "(slot BETWEEN 1 AND 2 OR slot BETWEEN 9 AND 9)");
        let scattered = is_among((0..100).map(|n| n * n));
        assert_eq!(scattered.matches("BETWEEN").count(), MOST_RANGES);
        assert!(
            scattered.starts_with("((slot BETWEEN 0 AND 4624 OR") && scattered.ends_with(" 9604, 9801))"),
            "{scattered}"
        );
    }
}
