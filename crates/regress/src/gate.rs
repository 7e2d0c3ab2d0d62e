//! Which differences fail a check.

use crate::answer::Meaning;
use crate::{Change, Difference, ParserComparison, Ruling, Side};

/// What makes a comparison fail.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum FailOn {
    /// Any difference at all.
    #[default]
    Change,
    /// A verdict that changes, for better or worse.
    Flip,
    /// A name or a verdict that is ruled a break.
    Break,
    /// A new pass for a test that did not pass or for a listed name that covers one, or a new "resolved" that the referee does not confirm.
    FalsePass,
}

impl ParserComparison {
    /// How many attempts fail the check. A crash that only the new parser has loses a verdict, and is a break.
    pub fn failing(&self, check: FailOn) -> usize {
        let crashes = self.incidents.iter().filter(|incident| incident.is_change).filter(|crash| match check {
            FailOn::Change => true,
            FailOn::Flip | FailOn::Break => crash.side == Side::New,
            FailOn::FalsePass => false,
        });
        crashes.count() + self.differences.iter().filter(|difference| difference.fails(check)).count()
    }
}

impl Difference {
    fn fails(&self, check: FailOn) -> bool {
        let (flip, mut breaks) = (self.flip.as_ref(), self.changes.iter().filter(|it| it.kind.ruling == Ruling::Break));
        match check {
            FailOn::Change => true,
            FailOn::Flip => flip.is_some(),
            FailOn::Break => flip.is_some_and(|flip| flip.ruling == Ruling::Break) || breaks.next().is_some(),
            // A log that was cut short has no count to confirm any reading, and is just where a false "resolved" arises.
            FailOn::FalsePass => {
                flip.is_some_and(|flip| flip.resolved && flip.ruling != Ruling::Fix)
                    || breaks.any(is_false_pass)
                    || self.changes.iter().any(hides_failure)
            }
        }
    }
}

/// Whether a listed name that stands for a failing test has turned to passed, whatever the ruling.
fn hides_failure(change: &Change) -> bool {
    let covers_failure = change.exact.and_then(Meaning::of) == Some(Meaning::Fails);
    change.test_group.is_some() && covers_failure && is_false_pass(change) && !passes(change.kind.old.as_deref())
}

fn passes(status: Option<&str>) -> bool {
    status.and_then(Meaning::of) == Some(Meaning::Passes)
}

fn is_false_pass(change: &Change) -> bool {
    passes(change.kind.new.as_deref()) && change.exact.is_some() && !passes(change.exact)
}
