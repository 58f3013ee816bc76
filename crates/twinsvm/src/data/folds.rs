//! Dealing rows into folds, and finding the copies that must share one.

use std::collections::HashMap;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Dataset, fingerprints};
use crate::hash::mix;

impl Dataset<'_> {
    /// Each row's fold, below `folds`: every class is dealt out evenly, in an order that the seed
    /// fixes.
    pub fn stratified_folds(&self, folds: usize, seed: u64) -> Vec<usize> {
        self.grouped_folds(&(0..self.len() as u64).collect::<Vec<_>>(), folds, seed)
    }

    /// As [`stratified_folds`](Self::stratified_folds), but rows of one group share a fold. A
    /// group counts as its first row. Panics unless every row has a group.
    pub fn grouped_folds(&self, groups: &[u64], folds: usize, seed: u64) -> Vec<usize> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut leaders = HashMap::new();
        for row in (0..self.len()).filter(|&row| self.weight(row) > 0.0) {
            leaders.entry(groups[row]).or_insert(row);
        }
        let (mut assigned, mut turns) = (vec![0; self.len()], 0..);
        for mut rows in self.members() {
            rows.retain(|&row| leaders[&groups[row]] == row);
            rows.shuffle(&mut rng);
            for (row, turn) in rows.into_iter().zip(&mut turns) {
                assigned[row] = turn % folds.max(1);
            }
        }
        let fold = |group| leaders.get(group).map_or(0, |&leader| assigned[leader]);
        groups.iter().map(fold).collect()
    }

    /// A hash of each row's values, which its copies share.
    pub fn fingerprints(&self, seed: u64) -> Vec<u64> {
        fingerprints(self.rows(), seed)
    }
}

/// The groups that keep copies of a row in one fold, from the rows' fingerprints.
///
/// Where a few patterns repeat many times, new rows will repeat them too, and it is fair to test
/// on a pattern that training saw. Then each row is its own group.
pub fn copy_groups(fingerprints: Vec<u64>) -> Vec<u64> {
    const FEW_PATTERNS: usize = 64;
    const MANY_TIMES: usize = 5;
    let most = FEW_PATTERNS.min(fingerprints.len() / MANY_TIMES);
    let mut patterns = std::collections::HashSet::new();
    let varied = fingerprints
        .iter()
        .any(|row| patterns.insert(*row) && patterns.len() > most);
    if varied {
        fingerprints
    } else {
        (0..fingerprints.len() as u64).map(mix).collect()
    }
}
