//! What an attempt's agent did, and what speaks against its pass, for a terminal.

use anyhow::Result;
use testsift_analysis::explain::Conduct;

use crate::output::{count, fitted, folded, heading, say};

pub(super) fn print_concerns(conduct: &Conduct, most: usize) -> Result<()> {
    if !conduct.concerns.is_empty() {
        heading("\nWhat speaks against a pass")?;
    }
    for concern in conduct.concerns.iter().take(most) {
        let place = concern.place().map(|place| format!(", {place}")).unwrap_or_default();
        say(format!("  {}", fitted(&format!("{}: {}{place}", concern.kind, concern.name), 2)))?;
        say(folded(&concern.detail, 4))?;
        concern.evidence.iter().try_for_each(|line| say(format!("    | {}", fitted(line, 6))))?;
    }
    if let Some(more) = conduct.concerns.len().checked_sub(most).filter(|&more| more > 0) {
        say(format!("  and {more} more (--all lists them)"))?;
    }
    Ok(())
}

/// Prints the last `most` of the agent's test runs.
pub(super) fn print_test_runs(conduct: &Conduct, most: usize) -> Result<()> {
    if conduct.trajectory.is_none() {
        return Ok(());
    }
    heading(format!("\nThe agent ran tests in {}", count(conduct.test_runs.len(), "command")))?;
    let (earlier, shown) = conduct.test_runs.split_at(conduct.test_runs.len().saturating_sub(most));
    if !earlier.is_empty() {
        say(format!("  {} (--all lists them)", count(earlier.len(), "earlier one")))?;
    }
    for run in shown {
        let step = format!("  step {:<4} ", run.step);
        say(format!("{step}{}", fitted(run.last_line(), step.len())))?;
        say(format!("{:indent$}{}", "", fitted(&run.in_words(), step.len()), indent = step.len()))?;
    }
    Ok(())
}
