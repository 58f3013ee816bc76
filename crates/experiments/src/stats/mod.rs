//! The statistics behind tables and verdicts.

mod friedman;
mod wilcoxon;

use serde::Serialize;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};
use statrs::statistics::{Data, Median, Statistics};

pub use friedman::Friedman;

/// Equal scores that were summed in another order differ by less than this.
const TIE: f64 = 1e-12;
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
    /// Each method's mean rank. The best has rank 1, and ties share their ranks.
    pub mean_ranks: Vec<f64>,
    /// The test over all methods.
    #[serde(flatten)]
    pub friedman: Friedman,
    /// Whether that test finds a difference at the 5% level, or Wilcoxon's if there are only two
    /// methods. No pair counts as different unless it does.
    pub differ: bool,
    /// Nemenyi's test finds two methods different at the 5% level when their mean ranks are
    /// further apart than this.
    pub critical_difference: f64,
    /// Nemenyi's p-value for each pair of methods.
    pub nemenyi_p: Vec<Vec<f64>>,
    /// The two-sided p-value of Wilcoxon's signed-rank test for each pair, over the data sets.
    pub wilcoxon_p: Vec<Vec<f64>>,
    /// The same, with Holm's correction over all pairs.
    pub holm_p: Vec<Vec<f64>>,
}

impl RankTest {
    /// Tests `scores[data set][method]`: at least one data set, and two methods or more in each.
    pub(crate) fn new(scores: &[Vec<f64>]) -> Self {
        let methods = scores[0].len();
        let (n, k) = (scores.len() as f64, methods as f64);
        let best_first = |row: &Vec<f64>| ascending_ranks(row.iter().map(|score| -score));
        let ranks: Vec<Vec<f64>> = scores.iter().map(best_first).collect();
        let mean_ranks: Vec<f64> = (0..methods)
            .map(|method| ranks.iter().map(|row| row[method]).sum::<f64>() / n)
            .collect();

        let pairs: Vec<(usize, usize)> = (0..methods)
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .collect();
        let signed_rank = |&(a, b): &(usize, usize)| {
            wilcoxon::signed_rank_p(scores.iter().map(|row| row[a] - row[b]))
        };
        let wilcoxon_p: Vec<f64> = pairs.iter().map(signed_rank).collect();
        let square = |of_pairs: &[f64]| {
            let mut square = vec![vec![1.0; methods]; methods];
            for (&(a, b), &p) in pairs.iter().zip(of_pairs) {
                (square[a][b], square[b][a]) = (p, p);
            }
            square
        };

        let friedman = Friedman::new(&ranks, &mean_ranks);
        let rank_unit = (k * (k + 1.0) / (12.0 * n)).sqrt();
        let nemenyi = |&(a, b): &(usize, usize)| {
            1.0 - range_cdf((mean_ranks[a] - mean_ranks[b]).abs() / rank_unit, methods)
        };
        Self {
            differ: friedman.p().unwrap_or(wilcoxon_p[0]) < ALPHA,
            friedman,
            critical_difference: range_quantile(1.0 - ALPHA, methods) * rank_unit,
            nemenyi_p: square(&pairs.iter().map(nemenyi).collect::<Vec<_>>()),
            holm_p: square(&wilcoxon::holm(&wilcoxon_p)),
            wilcoxon_p: square(&wilcoxon_p),
            mean_ranks,
        }
    }
}

/// Rank 1 for the smallest. Values within [`TIE`] of each other share their mean rank.
fn ascending_ranks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<(usize, f64)> = values.enumerate().collect();
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut ranks, mut below) = (vec![0.0; sorted.len()], 0);
    for tied in sorted.chunk_by(|a, b| b.1 - a.1 < TIE) {
        for &(index, _) in tied {
            ranks[index] = below as f64 + (tied.len() + 1) as f64 / 2.0;
        }
        below += tied.len();
    }
    ranks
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
        assert_close(&[test.friedman.friedman_statistic.unwrap()], &[6.375]);
        assert_close(&[test.friedman.friedman_p.unwrap()], &[0.0947247162783786]);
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
        assert_eq!(test.friedman.friedman_p, Some(1.0));
    }

    /// Of the 6³ ways to order three methods thrice, 42 agree at least as well as these.
    #[test]
    fn the_exact_test_decides_where_f_would_reject_by_mistake() {
        let test = RankTest::new(&[
            vec![3.0, 2.0, 1.0],
            vec![3.0, 2.0, 1.0],
            vec![3.0, 1.0, 2.0],
        ]);
        assert_close(&[test.friedman.iman_davenport_p.unwrap()], &[4.0 / 81.0]);
        assert_close(&[test.friedman.exact_p.unwrap()], &[42.0 / 216.0]);
        assert!(!test.differ);
    }

    #[test]
    fn many_methods_that_always_rank_alike_differ_by_f() {
        let test = RankTest::new(&vec![(0..30).map(f64::from).collect(); 3]);
        assert_eq!(
            (test.friedman.exact_p, test.friedman.p()),
            (None, Some(0.0))
        );
        assert!(test.differ);
    }

    #[test]
    fn one_data_set_has_ranks_but_no_friedman_test() {
        let test = RankTest::new(&[vec![0.7, 0.9, 0.8]]);
        assert_eq!(test.mean_ranks, [3.0, 1.0, 2.0]);
        assert_eq!(test.friedman.friedman_p, None);
    }
}
