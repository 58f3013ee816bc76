//! Friedman's test of whether methods differ at all, from their ranks on each data set.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

/// The exact p-value is given up after about this many sums of rank vectors.
const EXACT_STEPS: usize = 3_000_000;

/// Friedman's test. It needs two data sets and three methods.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Friedman {
    /// Friedman's χ², corrected for ties.
    pub friedman_statistic: Option<f64>,
    /// Its p-value by the χ² distribution, which is too large when data sets are few.
    pub friedman_p: Option<f64>,
    /// Iman and Davenport's F. It is infinite if every data set ranks the methods alike.
    pub iman_davenport_statistic: Option<f64>,
    /// Its p-value by the F distribution.
    pub iman_davenport_p: Option<f64>,
    /// The share of all orders of each data set's ranks that give so large a statistic, if they
    /// are few enough to count.
    pub exact_p: Option<f64>,
}

impl Friedman {
    pub(super) fn new(ranks: &[Vec<f64>], mean_ranks: &[f64]) -> Self {
        if ranks.len() < 2 || mean_ranks.len() < 3 {
            return Self::default();
        }
        let (n, k) = (ranks.len() as f64, mean_ranks.len() as f64);
        let spread = |rank: &f64| (rank - (k + 1.0) / 2.0).powi(2);
        let between = n * mean_ranks.iter().map(spread).sum::<f64>();
        let within = ranks.iter().flatten().map(spread).sum::<f64>() / (n * (k - 1.0));
        let statistic = if within > 0.0 { between / within } else { 0.0 };
        let disagreement = n * (k - 1.0) - statistic;
        let f = if disagreement > 1e-9 {
            (n - 1.0) * statistic / disagreement
        } else {
            f64::INFINITY
        };
        let chi_squared = ChiSquared::new(k - 1.0).expect("three methods or more");
        let fisher =
            FisherSnedecor::new(k - 1.0, (k - 1.0) * (n - 1.0)).expect("two data sets or more");
        Self {
            friedman_statistic: Some(statistic),
            friedman_p: Some(chi_squared.sf(statistic)),
            iman_davenport_statistic: Some(f),
            iman_davenport_p: Some(fisher.sf(f)),
            exact_p: exact_p(ranks),
        }
    }

    /// The p-value that decides. F alone would not do for the smallest studies: for three methods
    /// on three data sets it can say 0.049 where the truth is 0.194.
    pub fn p(&self) -> Option<f64> {
        self.exact_p.or(self.iman_davenport_p)
    }
}

/// The statistic grows with the squares of the methods' rank sums, whatever their order. So it is
/// enough to follow the chance of each sorted vector of sums, one data set after another.
fn exact_p(ranks: &[Vec<f64>]) -> Option<f64> {
    // Tied ranks end in a half.
    let doubled = |row: &Vec<f64>| row.iter().map(|rank| (2.0 * rank) as u64).collect();
    let rows: Vec<Vec<u64>> = ranks.iter().map(doubled).collect();
    let plus = |a: &[u64], b: &[u64]| a.iter().zip(b).map(|(a, b)| a + b).collect::<Vec<_>>();
    let squares = |sums: &[u64]| sums.iter().map(|sum| sum * sum).sum::<u64>();
    let observed = squares(&rows.iter().cloned().reduce(|a, b| plus(&a, &b))?);

    let mut chances = BTreeMap::from([(vec![0; rows[0].len()], 1.0)]);
    let mut steps_left = EXACT_STEPS;
    let orders_of_a_row = (1..=rows[0].len()).try_fold(1, usize::checked_mul)?;
    for row in &rows {
        steps_left = steps_left.checked_sub(chances.len().checked_mul(orders_of_a_row)?)?;
        let orders = orders(row);
        let mut next = BTreeMap::new();
        for (sums, chance) in &chances {
            for order in &orders {
                let mut sums = plus(sums, order);
                sums.sort_unstable();
                *next.entry(sums).or_insert(0.0) += chance / orders.len() as f64;
            }
        }
        chances = next;
    }
    let as_large = chances.iter().filter(|(sums, _)| squares(sums) >= observed);
    Some(as_large.map(|(_, chance)| chance).sum::<f64>().min(1.0))
}

/// Every order of the values, counting equal values as different.
fn orders(values: &[u64]) -> Vec<Vec<u64>> {
    values.iter().fold(vec![Vec::new()], |shorter, &value| {
        let insertions = |order: Vec<u64>| {
            (0..=order.len())
                .map(move |place| [&order[..place], &[value], &order[place..]].concat())
        };
        shorter.into_iter().flat_map(insertions).collect()
    })
}
