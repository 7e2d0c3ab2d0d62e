//! The derived rows of what speaks against an attempt's pass.

use testsift_grade::earned::Concern;

use super::excerpt;
use crate::table::table;

table! {
    pub(crate) ConcernsTable, |(slot, concern): (i64, &Concern<'_>)| {
        slot: i64 = slot,
        kind: Word = concern.kind.as_str(),
        file: &str = &concern.file,
        detail: &str = excerpt(&concern.seen),
        text: &str = excerpt(concern.text),
        line: Option<u32> = concern.log_line,
        patch_line: Option<u32> = concern.patch_line,
        step: Option<u32> = concern.step,
    }
}
