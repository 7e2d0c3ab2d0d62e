//! How far a count of passes can be trusted.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The standard normal quantile that leaves 2.5% in each tail.
const Z_95: f64 = 1.959_963_984_540_054;

/// The 95% Wilson score interval for a rate, as its low and high ends from 0 to 1.
///
/// Unlike the normal approximation it stays sensible for few trials and for rates near 0 or 1, which is
/// where reruns and small evaluations live. With no trials, every rate is possible.
pub fn wilson_interval(successes: u64, trials: u64) -> (f64, f64) {
    if trials == 0 {
        return (0.0, 1.0);
    }
    wilson(successes.min(trials) as f64 / trials as f64, trials as f64)
}

fn wilson(rate: f64, n: f64) -> (f64, f64) {
    let pull = Z_95 * Z_95 / n;
    let centre = (rate + pull / 2.0) / (1.0 + pull);
    let margin = Z_95 * (rate * (1.0 - rate) / n + pull / (4.0 * n)).sqrt() / (1.0 + pull);
    // At the ends, rounding would otherwise leave the observed rate just outside its own interval.
    let low = if rate <= 0.0 { 0.0 } else { centre - margin };
    let high = if rate >= 1.0 { 1.0 } else { centre + margin };
    (low, high)
}

/// Wilson's interval for as many independent trials as would give a rate this `variance`.
///
/// Tries at one task agree far more often than chance, so 900 attempts at 300 tasks are worth fewer than 900 trials.
/// With one try a task, they are worth exactly the tasks, and this is [`wilson_interval`].
fn task_interval(rate: f64, variance: f64, tasks: usize, attempts: u64) -> (f64, f64) {
    let spread = rate * (1.0 - rate);
    wilson(rate, if spread > 0.0 { (spread / variance).min(attempts as f64) } else { tasks as f64 })
}

/// The mean of one share from 0 to 1 for each task, and the ends of its 95% interval. None with no tasks.
pub fn mean_rate(shares: &[f64], attempts: u64) -> Option<[f64; 3]> {
    let tasks = (!shares.is_empty()).then_some(shares.len() as f64)?;
    let mean = shares.iter().sum::<f64>() / tasks;
    let variance = shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / tasks.powi(2);
    let (low, high) = task_interval(mean, variance, shares.len(), attempts.max(shares.len() as u64));
    Some([mean, low, high])
}

/// The 95% interval of all successes out of all trials, given both counts for each task. None with no trials.
pub fn pooled_interval(tasks: &[(u64, u64)]) -> Option<(f64, f64)> {
    let trials = Some(tasks.iter().map(|task| task.1).sum::<u64>()).filter(|&trials| trials > 0)?;
    let rate = tasks.iter().map(|task| task.0).sum::<u64>() as f64 / trials as f64;
    let residuals = tasks.iter().map(|&(successes, trials)| (successes as f64 - rate * trials as f64).powi(2));
    Some(task_interval(rate, residuals.sum::<f64>() / (trials as f64).powi(2), tasks.len(), trials))
}

/// The chance that `k` of a task's `tries`, drawn without replacement, hold one of its `successes`.
///
/// It is the unbiased estimate of pass@k, 1 - C(tries - successes, k) / C(tries, k). `k` is at most `tries`.
pub fn pass_at_k(tries: u64, successes: u64, k: u64) -> f64 {
    1.0 - pass_all_k(tries, tries.saturating_sub(successes), k)
}

/// The chance that they are all successes: the unbiased estimate of pass^k, C(successes, k) / C(tries, k).
pub fn pass_all_k(tries: u64, successes: u64, k: u64) -> f64 {
    if successes.min(tries) < k {
        return 0.0;
    }
    (0..k).map(|drawn| (successes - drawn) as f64 / (tries - drawn) as f64).product()
}

/// What the differences between two systems, task by task, say of the mean difference.
#[derive(Debug, Clone, Copy)]
pub struct PairedDifference {
    /// The low end of its 95% interval, by Student's t, and no lower than -1.
    pub low: f64,
    /// The high end, no higher than 1.
    pub high: f64,
    /// The two-sided p-value of the paired t-test.
    pub p_value: f64,
    /// The smallest true difference that this test would find at p < 0.05 four times in five.
    pub detectable: f64,
}

/// The paired t-test. None if the differences are all alike, which leaves their spread unknown.
pub fn paired_difference(differences: &[f64]) -> Option<PairedDifference> {
    let tasks = differences.len() as f64;
    let student = StudentsT::new(0.0, 1.0, tasks - 1.0).ok()?;
    let mean = differences.iter().sum::<f64>() / tasks;
    let error = (differences.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (tasks - 1.0) / tasks).sqrt();
    (error > 1e-12).then(|| {
        let critical = student.inverse_cdf(0.975);
        PairedDifference {
            low: (mean - critical * error).max(-1.0),
            high: (mean + critical * error).min(1.0),
            p_value: 2.0 * student.sf(mean.abs() / error),
            detectable: (critical + student.inverse_cdf(0.8)) * error,
        }
    })
}

/// The two-sided p-value of the paired permutation test, from each task's difference in the share of tries that pass.
///
/// It is the chance of a total difference at least as large, if each task were as likely to have gone the other way.
/// With one try a task it is McNemar's exact test.
pub fn paired_permutation(differences: &[f64]) -> f64 {
    /// Past this many additions, the tasks are so many that the normal distribution is as good.
    const MOST_STEPS: usize = 50_000_000;
    let changed: Vec<_> = differences.iter().copied().filter(|difference| difference.abs() > 1e-9).collect();
    if changed.iter().all(|difference| (difference.abs() - changed[0].abs()).abs() < 1e-9) {
        let gained = changed.iter().filter(|difference| **difference > 0.0).count();
        return mcnemar(gained as u64, (changed.len() - gained) as u64);
    }
    // The shares are fractions, so the differences are whole numbers of some unit.
    let are_whole = |parts: &f64| changed.iter().all(|it| (it * parts - (it * parts).round()).abs() < 1e-6);
    let parts = (1..=2520).map(f64::from).find(are_whole).unwrap_or(2520.0);
    let sizes: Vec<_> = changed.iter().map(|difference| (difference.abs() * parts).round() as usize).collect();
    let side =
        |is_gain| changed.iter().zip(&sizes).filter(|(it, _)| (**it > 0.0) == is_gain).map(|(_, size)| size).sum();
    let smaller_side = usize::min(side(true), side(false));
    if smaller_side.saturating_mul(sizes.len()) > MOST_STEPS {
        let spread = changed.iter().map(|difference| difference.powi(2)).sum::<f64>().sqrt();
        return 2.0 * Normal::standard().sf(changed.iter().sum::<f64>().abs() / spread);
    }
    // The chance of each total, up to that of the smaller side, that the tasks which go one way may have.
    let mut chances = vec![0.0; smaller_side + 1];
    chances[0] = 1.0;
    for size in sizes {
        for total in (0..=smaller_side).rev() {
            chances[total] = (chances[total] + total.checked_sub(size).map_or(0.0, |before| chances[before])) / 2.0;
        }
    }
    (2.0 * chances.iter().sum::<f64>()).min(1.0)
}

/// Holm's correction of some p-values, so that the chance of any false alarm among them stays at the level of one.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut largest) = (p_values.to_vec(), 0.0_f64);
    for (rank, at) in order.into_iter().enumerate() {
        largest = largest.max(p_values[at] * (p_values.len() - rank) as f64).min(1.0);
        adjusted[at] = largest;
    }
    adjusted
}

/// The two-sided p-value of McNemar's exact test.
///
/// It is the chance of a split at least as uneven as `gained` to `lost`, if each change were a coin toss.
fn mcnemar(gained: u64, lost: u64) -> f64 {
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

/// The expected values are those of SciPy 1.17.1 and statsmodels 0.15.0; each test names the call.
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
        // scipy.stats.binomtest(5100, 10000)
        assert_close(mcnemar(5100, 4900), 0.046_585_5);
    }

    #[test]
    fn the_permutation_test_counts_the_ways_in_which_tasks_could_have_gone() {
        let differences = [1.0, 2.0 / 3.0, -1.0 / 3.0, 0.5, 0.0, 1.0, -0.25, 1.0 / 3.0, 1.0];
        let total = |flips: u32| {
            let signed = differences.iter().enumerate().map(|(at, it)| if flips >> at & 1 == 1 { -it } else { *it });
            signed.sum::<f64>().abs()
        };
        let as_large = (0..512).filter(|&flips| total(flips) >= total(0) - 1e-9).count();

        assert_close(paired_permutation(&differences), as_large as f64 / 512.0);
        assert_close(paired_permutation(&[vec![1.0; 8], vec![-1.0; 2], vec![0.0; 9]].concat()), mcnemar(8, 2));
        assert_eq!(paired_permutation(&[]), 1.0);
    }

    #[test]
    fn the_permutation_test_of_very_many_tasks_is_close_to_the_exact_one() {
        let tasks = |times: usize| {
            [(1.0, 51_usize), (-1.0, 50), (0.5, 50), (-0.5, 50)].map(|(it, n)| vec![it; n * times]).concat()
        };
        // The totals are 0.445 and 0.891 standard deviations from zero.
        assert!((paired_permutation(&tasks(25)) - 0.656).abs() < 0.01);
        assert!((paired_permutation(&tasks(100)) - 0.373).abs() < 0.01);
    }

    #[test]
    fn holm_multiplies_the_smallest_p_value_the_most_and_keeps_their_order() {
        let adjusted = holm(&[0.04, 0.01, 0.03, 0.6]);
        adjusted.into_iter().zip([0.09, 0.04, 0.09, 0.6]).for_each(|(got, want)| assert_close(got, want));
    }

    #[test]
    fn pass_at_k_and_pass_all_k_are_hypergeometric() {
        // 1 - scipy.stats.hypergeom.pmf(0, tries, successes, k), and pmf(k, tries, successes, k)
        for (tries, successes, k, any, all) in [
            (10, 3, 4, 0.833_333, 0.0),
            (200, 13, 100, 0.999_919, 0.0),
            (5, 4, 2, 1.0, 0.6),
            (1000, 990, 50, 1.0, 0.597_311),
        ] {
            assert_close(pass_at_k(tries, successes, k), any);
            assert_close(pass_all_k(tries, successes, k), all);
        }
    }

    // The next two: OLS(resolved, ones).fit(cov_type="cluster", use_correction=False) gives the variance, and so the
    // `nobs` for proportion_confint(method="wilson").
    #[test]
    fn tries_at_one_task_count_as_one_cluster() {
        let shares = [vec![0.0; 222], vec![1.0 / 3.0; 25], vec![2.0 / 3.0; 16], vec![1.0; 37]].concat();
        let [mean, low, high] = mean_rate(&shares, 900).unwrap();
        assert_close(mean, 0.186_667);
        assert_close(low, 0.150_480);
        assert_close(high, 0.229_207);
    }

    #[test]
    fn clusters_may_differ_in_size() {
        let (low, high) = pooled_interval(&[(0, 2), (1, 1), (4, 5), (3, 3), (0, 4), (1, 2)]).unwrap();
        assert_close(low, 0.228_213);
        assert_close(high, 0.810_613);
    }

    #[test]
    fn with_one_try_a_task_the_interval_is_wilson_s() {
        let [_, low, high] = mean_rate(&[vec![1.0; 81], vec![0.0; 182]].concat(), 263).unwrap();
        assert_close(low, 0.255_289);
        assert_close(high, 0.366_210);
        assert_eq!(mean_rate(&[0.0; 20], 60).unwrap()[2], wilson_interval(0, 20).1);
        assert_eq!(mean_rate(&[0.5; 4], 8).unwrap()[1], wilson_interval(4, 8).0);
    }

    #[test]
    fn a_paired_difference_is_the_paired_t_test() {
        // scipy.stats.ttest_rel, and TTestPower().solve_power(nobs=n, alpha=0.05, power=0.8) times the deviation
        let many = [vec![1.0; 30], vec![-1.0; 18], vec![1.0 / 3.0; 12], vec![0.0; 240]].concat();
        let few = [3.0, 0.0, 0.0, -1.0, 2.0, 0.0, 3.0, 1.0].map(|thirds| thirds / 3.0);
        for (differences, low, high, p_value, detectable) in [
            (&many[..], 0.007_583, 0.099_084, 0.022_477, 0.065_341),
            (&few, -0.087_982, 0.754_648, 0.103_552, 0.582_587),
        ] {
            let paired = paired_difference(differences).unwrap();
            assert_close(paired.low, low);
            assert_close(paired.high, high);
            assert_close(paired.p_value, p_value);
            // The reference solves the noncentral t, which the sum of two quantiles approximates.
            assert!((paired.detectable / detectable - 1.0).abs() < 0.005, "{paired:?}");
        }
        assert!([&[][..], &[1.0], &[1.0 / 3.0; 7]].iter().all(|alike| paired_difference(alike).is_none()));
    }
}
