//! The filters' answers for some attempts, written out for a page that has to filter without the store.

use std::collections::HashMap;

use serde::Deserialize;

use super::filter::COLUMNS;
use super::{Entry, Index, slots};
use crate::Result;

/// The filters other than [`COLUMNS`], each with the query of its `value`, `category` and `slot`.
const OTHER_FILTERS: [(&str, &str); 5] = [
    ("show", "SELECT unnest(string_to_array(shows, ' ')), '', slot FROM entries"),
    ("category", "SELECT category, '', slot FROM attempt_clusters WHERE NOT is_cluster"),
    ("cluster", "SELECT signature, category, slot FROM attempt_clusters"),
    ("finding", "SELECT kind, '', slot FROM finding_attempts"),
    ("q", "SELECT text, '', unnest(slots) FROM searched_texts"),
];

/// A value of a filter, with the attempts that it chooses. The values of `q` are the texts that a search looks in.
#[derive(Debug)]
pub struct Tag {
    /// The filter.
    pub filter: &'static str,
    /// The value.
    pub value: String,
    /// What the value is a part of, as a cluster is of a category. Often empty.
    pub group: String,
    /// The places of the attempts among those that were asked about, in order.
    pub attempts: Vec<usize>,
}

impl Index {
    /// Every value of a filter that chooses some of `entries`, except those of `run` and of a comparison.
    pub fn tags(&self, entries: &[Entry]) -> Result<Vec<Tag>> {
        #[derive(Deserialize)]
        struct Row {
            value: String,
            category: String,
            slots: Vec<i64>,
        }
        let places: HashMap<_, _> = entries.iter().enumerate().map(|(place, entry)| (entry.slot, place)).collect();
        let columns = COLUMNS.map(|(filter, column)| (filter, format!("SELECT {column}, '', slot FROM entries")));
        // A list of thousands of slots is slow to plan, so it is planned only once.
        self.session.keep("tagged", &format!("SELECT slot FROM entries WHERE {}", slots(entries)))?;
        let mut tags = Vec::new();
        for (filter, values) in columns.into_iter().chain(OTHER_FILTERS.map(|(filter, sql)| (filter, sql.to_owned()))) {
            let sql = format!(
                "SELECT value, category, array_agg(slot) AS slots FROM ({values}) AS tag (value, category, slot)
                WHERE value IS NOT NULL AND slot IN (SELECT slot FROM tagged) GROUP BY 1, 2 ORDER BY 1, 2"
            );
            for Row { value, category, slots } in self.session.rows(&sql, &[])? {
                let mut attempts: Vec<_> = slots.iter().filter_map(|slot| places.get(slot).copied()).collect();
                attempts.sort_unstable();
                attempts.dedup();
                tags.push(Tag { filter, value, group: category, attempts });
            }
        }
        Ok(tags)
    }
}
