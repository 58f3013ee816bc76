//! The statistics behind tables and verdicts.

use serde::Serialize;
use statrs::distribution::{ChiSquared, Continuous, ContinuousCDF, Normal};
use statrs::statistics::{Data, Median, OrderStatistics, RankTieBreaker, Statistics};

/// The significance level of every test and interval.
pub(crate) const ALPHA: f64 = 0.05;

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation.
pub fn std_dev(values: &[f64]) -> f64 {
    values.std_dev()
}

pub(crate) fn median(values: &[f64]) -> f64 {
    Data::new(values.to_vec()).median()
}

/// Mean ranks of methods over data sets, and whether they differ.
#[derive(Clone, Debug, Serialize)]
pub struct RankTest {
    /// Each method's mean rank. The most accurate has rank 1, and ties share their ranks.
    pub mean_ranks: Vec<f64>,
    /// Friedman's χ², corrected for ties. It needs two data sets and three methods.
    pub friedman_statistic: Option<f64>,
    /// The chance of so large a statistic if the methods were alike.
    pub friedman_p: Option<f64>,
    /// Nemenyi's test finds two methods different at the 5% level when their mean ranks are
    /// further apart than this.
    pub critical_difference: f64,
    /// Nemenyi's p-value for each pair of methods.
    pub nemenyi_p: Vec<Vec<f64>>,
}

impl RankTest {
    /// Tests `scores[data set][method]`: at least one data set, and two methods or more in each.
    pub(crate) fn new(scores: &[Vec<f64>]) -> Self {
        let methods = scores[0].len();
        let (n, k) = (scores.len() as f64, methods as f64);
        let ranks: Vec<Vec<f64>> = scores.iter().map(|row| ranks(row)).collect();
        let mean_ranks: Vec<f64> = (0..methods)
            .map(|method| ranks.iter().map(|row| row[method]).sum::<f64>() / n)
            .collect();

        let spread = |rank: &f64| (rank - (k + 1.0) / 2.0).powi(2);
        let between = n * mean_ranks.iter().map(spread).sum::<f64>();
        let within = ranks.iter().flatten().map(spread).sum::<f64>() / (n * (k - 1.0));
        let friedman_statistic = (scores.len() >= 2 && methods >= 3)
            .then(|| if within > 0.0 { between / within } else { 0.0 });
        let chi_squared = ChiSquared::new(k - 1.0).expect("two methods or more");

        let rank_unit = (k * (k + 1.0) / (12.0 * n)).sqrt();
        let nemenyi = |a: f64, b: f64| 1.0 - range_cdf((a - b).abs() / rank_unit, methods);
        Self {
            friedman_statistic,
            friedman_p: friedman_statistic.map(|statistic| chi_squared.sf(statistic)),
            critical_difference: range_quantile(1.0 - ALPHA, methods) * rank_unit,
            nemenyi_p: mean_ranks
                .iter()
                .map(|&a| mean_ranks.iter().map(|&b| nemenyi(a, b)).collect())
                .collect(),
            mean_ranks,
        }
    }
}

/// Rank 1 for the largest. Equal accuracies summed in another order differ in their last bits,
/// so they are rounded first.
fn ranks(scores: &[f64]) -> Vec<f64> {
    let negated: Vec<f64> = scores.iter().map(|score| -(score * 1e12).round()).collect();
    Data::new(negated).ranks(RankTieBreaker::Average)
}

/// P(the range of `k` standard normal values ≤ `q`) = k ∫ φ(z) (Φ(z + q) − Φ(z))ᵏ⁻¹ dz.
/// The trapezoid rule converges geometrically on so smooth an integrand.
fn range_cdf(q: f64, k: usize) -> f64 {
    const STEP: f64 = 0.1;
    let normal = Normal::standard();
    let integrand = |z: f64| normal.pdf(z) * (normal.cdf(z + q) - normal.cdf(z)).powi(k as i32 - 1);
    let sum: f64 = (-90..=90).map(|i| integrand(f64::from(i) * STEP)).sum();
    (k as f64 * STEP * sum).min(1.0)
}

fn range_quantile(probability: f64, k: usize) -> f64 {
    let (mut low, mut high) = (0.0, 16.0);
    while high - low > 1e-10 {
        let middle = (low + high) / 2.0;
        if range_cdf(middle, k) < probability {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: &[f64], expected: &[f64]) {
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(expected) {
            assert!((found - expected).abs() < 1e-8, "{found} ≠ {expected}");
        }
    }

    /// Expected values are SciPy 1.17's `rankdata`, `friedmanchisquare` and `studentized_range`.
    #[test]
    fn rank_tests_match_scipy() {
        let scores = [
            [0.763, 0.768, 0.771, 0.798],
            [0.599, 0.591, 0.590, 0.569],
            [0.954, 0.971, 0.968, 0.967],
            [0.628, 0.661, 0.654, 0.657],
            [0.882, 0.888, 0.886, 0.898],
            [0.936, 0.931, 0.916, 0.931],
            [0.661, 0.668, 0.609, 0.685],
            [0.583, 0.583, 0.563, 0.625],
            [0.775, 0.838, 0.866, 0.875],
            [1.0, 1.0, 1.0, 1.0],
        ];
        let test = RankTest::new(&scores.map(Vec::from));
        assert_close(&test.mean_ranks, &[3.0, 2.15, 2.95, 1.9]);
        assert_close(&[test.friedman_statistic.unwrap()], &[6.375]);
        assert_close(&[test.friedman_p.unwrap()], &[0.0947247162783786]);
        assert_close(&[test.critical_difference], &[1.483231185436413]);
        assert_close(
            &test.nemenyi_p[3],
            &[0.2257408797371, 0.9728042267351, 0.2644318415677, 1.0],
        );
        assert_close(
            &[2, 5, 10].map(|k| range_quantile(0.95, k)),
            &[2.771807648699355, 3.857655510378623, 4.474124221725907],
        );
    }

    #[test]
    fn methods_that_always_tie_do_not_differ() {
        let test = RankTest::new(&[vec![0.1 + 0.2, 0.3, 0.3], vec![1.0; 3]]);
        assert_eq!(test.mean_ranks, [2.0; 3]);
        assert_eq!(test.friedman_p, Some(1.0));
    }

    #[test]
    fn one_data_set_has_ranks_but_no_friedman_test() {
        let test = RankTest::new(&[vec![0.7, 0.9, 0.8]]);
        assert_eq!(test.mean_ranks, [3.0, 1.0, 2.0]);
        assert_eq!(test.friedman_p, None);
    }
}
