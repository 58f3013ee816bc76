//! Wilcoxon's signed-rank test of two methods, and Holm's correction for testing many pairs.

use statrs::distribution::{ContinuousCDF, Normal};

use super::{TIE, ascending_ranks};

/// The p-value is exact for up to this many differences, and from the normal distribution beyond.
const EXACT_DIFFERENCES: usize = 50;

/// The two-sided p-value for paired differences. Zeros are left out, and ties share their ranks.
pub(super) fn signed_rank_p(differences: impl Iterator<Item = f64>) -> f64 {
    let differences: Vec<f64> = differences.filter(|gap| gap.abs() >= TIE).collect();
    let ranks = ascending_ranks(differences.iter().map(|gap| gap.abs()));
    let total: f64 = ranks.iter().sum();
    let gains = ranks
        .iter()
        .zip(&differences)
        .filter(|(_, gap)| **gap > 0.0);
    let gains: f64 = gains.map(|(rank, _)| rank).sum();
    let smaller = gains.min(total - gains);
    let tail = if ranks.len() <= EXACT_DIFFERENCES {
        // The chance of each doubled sum up to the one seen, when every rank counts by a coin's toss.
        let mut chances = vec![0.0; (2.0 * smaller) as usize + 1];
        chances[0] = 1.0;
        for step in ranks.iter().map(|rank| (2.0 * rank) as usize) {
            for sum in (0..chances.len()).rev() {
                let with = sum.checked_sub(step).map_or(0.0, |rest| chances[rest]);
                chances[sum] = (chances[sum] + with) / 2.0;
            }
        }
        chances.iter().sum()
    } else {
        let deviation = ranks.iter().map(|rank| rank * rank).sum::<f64>().sqrt() / 2.0;
        Normal::standard().cdf((smaller - total / 2.0) / deviation)
    };
    (2.0 * tail).min(1.0)
}

/// The p-values, raised so that the chance of any false rejection among them keeps its level.
pub(super) fn holm(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let (mut corrected, mut floor) = (vec![0.0; p.len()], 0.0_f64);
    for (done, index) in order.into_iter().enumerate() {
        floor = floor.max((p.len() - done) as f64 * p[index]);
        corrected[index] = floor.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_steps_down_and_never_falls() {
        let p = [0.25, 0.015625, 0.03125, 0.0390625, 0.75];
        assert_eq!(holm(&p), [0.5, 0.078125, 0.125, 0.125, 0.75]);
    }
}
