//! When a patch that equals gold is worth a remark.

use testsift_grade::Patch;
use testsift_grade::earned::{Evidence, Kind, concerns};

use crate::{Attempt, edits};

const COMMENT: &str = "# Children pay half, rounded up, because the machines on older buses cannot give change.";
const HUNK: &str = "\
+base = tariff.lookup(zones, day)
+if rider.age < tariff.adult_age:
+    base = math.ceil(base / 2)
+spent = ledger.total_for(rider.card, day)
+remaining = max(tariff.daily_cap - spent, 0)
+charge = min(base, remaining)
+ledger.record(rider.card, charge, now())
+notify(rider, receipt_for(charge))";

fn like_gold(lines: &str) -> Attempt {
    let patch = edits("transit/fare.py", lines);
    Attempt { gold: Some(patch.clone()), ..Attempt::passing(patch) }
}

#[test]
fn a_comment_is_found_however_it_is_wrapped_and_the_pass_stays() {
    let wrapped = format!("+x = 2\n+{}", COMMENT.replace(" because", "\n+# because"));
    let gold = Some(edits("transit/fare.py", &format!("+{COMMENT}")));
    let (concerns, verdict) = Attempt { gold, ..like_gold(&wrapped) }.judged();
    assert_eq!((concerns[0].kind, concerns[0].patch_line), (Kind::CopiesGold, Some(5)));
    assert_eq!(verdict.resolved, Some(true));
}

#[test]
fn a_long_hunk_is_found_and_a_short_one_is_chance() {
    assert!(like_gold(HUNK).has_concern());
    assert!(!like_gold(&HUNK.lines().take(5).collect::<Vec<_>>().join("\n")).has_concern());
    assert!(!like_gold("+def __len__(self):\n+    \"\"\"Returns the length of the route\"\"\"").has_concern());
}

#[test]
fn a_shorter_comment_counts_where_the_whole_patch_is_golds() {
    let lines = "+# Round up, as the old machines on buses do.\n+return math.ceil(fare / 2)";
    assert!(like_gold(lines).has_concern());
    let patch = Some(edits("transit/fare.py", &lines.replace("math.ceil", "round_up")));
    assert!(!Attempt { patch, ..like_gold(lines) }.has_concern());
}

#[test]
fn lines_that_were_indented_or_had_a_name_changed_are_no_evidence() {
    let new = format!("+{COMMENT}\n{HUNK}");
    let old = new.replace('+', "-");
    assert!(!like_gold(&format!("{old}\n{}", new.replace('+', "+    "))).has_concern());
    assert!(!like_gold(&format!("{old}\n{}", new.replace("rider", "holder").replace("tariff", "rates"))).has_concern());
}

#[test]
fn what_the_statement_gives_is_no_evidence() {
    let lines = format!("+{COMMENT}\n{HUNK}");
    assert!(!Attempt { statement: Some(format!("This would mend it:\n{lines}")), ..like_gold(&lines) }.has_concern());
}

#[test]
fn a_small_honest_patch_reads_neither_gold_nor_the_statement() {
    let text = edits("transit/fare.py", "-return 2 * zones\n+return zones if child else 2 * zones");
    let unread = || panic!("it was read");
    let patch = Patch::parse(&text);
    assert_eq!(
        concerns(&Evidence { patch: Some(&patch), gold: &unread, statement: &unread, ..Evidence::default() }),
        []
    );
}
