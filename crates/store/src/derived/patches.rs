//! The text of each attempt's patch. It has a file of its own, so that no other query reads or checks it.

use crate::table::table;

table! {
    pub(crate) PatchesTable, |(slot, text): (i64, &str)| {
        slot: i64 = slot,
        patch: Unique = text,
    }
}
