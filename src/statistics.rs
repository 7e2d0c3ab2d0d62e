//! How far a count of passes can be trusted.

/// The standard normal quantile that leaves 2.5% in each tail.
const Z_95: f64 = 1.959_963_984_540_054;

/// The 95% Wilson score interval for a rate, as its low and high ends from 0 to 1.
///
/// Unlike the normal approximation it stays sensible for few trials and for rates near 0 or 1, which is
/// where reruns and small evaluations live. With no trials, every rate is possible.
pub(crate) fn wilson_interval(successes: u64, trials: u64) -> (f64, f64) {
    if trials == 0 {
        return (0.0, 1.0);
    }
    let n = trials as f64;
    let rate = successes.min(trials) as f64 / n;
    let pull = Z_95 * Z_95 / n;
    let centre = (rate + pull / 2.0) / (1.0 + pull);
    let margin = Z_95 * (rate * (1.0 - rate) / n + pull / (4.0 * n)).sqrt() / (1.0 + pull);
    // At the ends, rounding would otherwise leave the observed rate just outside its own interval.
    let low = if successes == 0 { 0.0 } else { centre - margin };
    let high = if successes >= trials { 1.0 } else { centre + margin };
    (low, high)
}

/// The two-sided p-value of McNemar's exact test.
///
/// It is the chance of a split at least as uneven as `gained` to `lost`, if each change were a coin toss.
pub(crate) fn mcnemar(gained: u64, lost: u64) -> f64 {
    let changes = gained as f64 + lost as f64;
    // In logarithms, because 2^-changes underflows from 1,075 changes on.
    let mut ln_term = -changes * std::f64::consts::LN_2;
    let mut tail = ln_term.exp();
    for k in 1..=gained.min(lost) {
        ln_term += ((changes - k as f64 + 1.0) / k as f64).ln();
        tail += ln_term.exp();
    }
    (2.0 * tail).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(got: f64, want: f64) {
        assert!((got - want).abs() < 5e-5, "got {got}, want {want}");
    }

    #[test]
    fn interval_matches_worked_values() {
        for (successes, trials, want) in
            [(81, 263, (0.2553, 0.3662)), (1, 29, (0.0061, 0.1718)), (0, 20, (0.0, 0.1611))]
        {
            let (low, high) = wilson_interval(successes, trials);
            assert_close(low, want.0);
            assert_close(high, want.1);
        }
    }

    #[test]
    fn interval_reaches_the_end_that_was_observed() {
        assert_eq!(wilson_interval(0, 7).0, 0.0);
        assert_eq!(wilson_interval(7, 7).1, 1.0);
        assert_eq!(wilson_interval(0, 0), (0.0, 1.0));
    }

    #[test]
    fn mcnemar_is_twice_the_binomial_tail() {
        assert_close(mcnemar(6, 0), 2.0 / 64.0);
        assert_close(mcnemar(2, 8), 2.0 * (1.0 + 10.0 + 45.0) / 1024.0);
        assert_close(mcnemar(8, 2), mcnemar(2, 8));
    }

    #[test]
    fn an_even_split_is_no_evidence() {
        assert_eq!(mcnemar(0, 0), 1.0);
        assert_eq!(mcnemar(5, 5), 1.0);
    }

    #[test]
    fn mcnemar_holds_for_thousands_of_changes() {
        // The normal approximation with a continuity correction is good to four places here: z = 1.99.
        assert_close(mcnemar(5100, 4900), 0.0466);
    }
}
