//! Which rows train and which test, and which labels are wrong. Only the labels decide.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

const FOLDS: usize = 10;
/// A larger data set has its parameters chosen on a sample of about this many rows.
pub(crate) const SEARCH_ROWS: usize = 2000;
/// Keeps the draw of wrong labels apart from that of the folds.
const NOISE_STREAM: u64 = 0x006e_6f69_7365;

/// A data set's rows, cut into stratified folds. Rows, folds and classes count from 0.
#[derive(Clone, Debug)]
pub struct Split {
    ids: Arc<[u32]>,
    /// The rows of each fold.
    members: Vec<Vec<usize>>,
    train_fraction: f64,
    seed: u64,
}

impl Split {
    /// Ten folds, or one a row if there are fewer rows.
    pub(crate) fn new(ids: &[u32], train_fraction: f64, seed: u64) -> Self {
        let every_row: Vec<usize> = (0..ids.len()).collect();
        let mut members = vec![Vec::new(); FOLDS.min(ids.len())];
        let shuffled = shuffled_by_class(ids, &every_row, seed);
        for (turn, row) in shuffled.into_iter().flatten().enumerate() {
            members[turn % FOLDS].push(row);
        }
        members.iter_mut().for_each(|rows| rows.sort_unstable());
        Self {
            ids: ids.into(),
            members,
            train_fraction,
            seed,
        }
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// Each row's fold.
    pub fn folds(&self) -> Vec<usize> {
        let mut folds = vec![0; self.ids.len()];
        for (fold, rows) in self.members.iter().enumerate() {
            rows.iter().for_each(|&row| folds[row] = fold);
        }
        folds
    }

    /// The rows to train on when this fold is held out. Panics if there is no such fold.
    pub fn train_rows(&self, fold: usize) -> Vec<usize> {
        let rows = self.without(fold).members.concat();
        sample_by_class(&self.ids, &rows, self.train_fraction, self.seed)
    }

    /// The rows of a fold. Panics if there is no such fold.
    pub fn test_rows(&self, fold: usize) -> &[usize] {
        &self.members[fold]
    }

    /// Each row's class to train on, when the share `noise` of them is changed to another class
    /// at random. A label that is wrong at one rate is wrong in the same way at every higher one.
    pub fn noisy_ids(&self, noise: f64) -> Vec<u32> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed ^ NOISE_STREAM);
        let mut rows: Vec<usize> = (0..self.ids.len()).collect();
        rows.shuffle(&mut random);
        rows.truncate((noise * rows.len() as f64).round() as usize);
        let (mut ids, classes) = (self.ids.to_vec(), class_count(&self.ids) as u32);
        for row in rows {
            ids[row] = (ids[row] + random.random_range(1..classes)) % classes;
        }
        ids
    }

    /// Each row's true class.
    pub(crate) fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// Whether a fold has rows of two classes, as AUC needs.
    pub(crate) fn is_mixed(&self, fold: usize) -> bool {
        let rows = self.test_rows(fold);
        rows.iter().any(|&row| self.ids[row] != self.ids[rows[0]])
    }

    /// The same folds, each thinned so that about [`SEARCH_ROWS`] are left in all.
    pub(crate) fn for_search(&self) -> Self {
        let share = SEARCH_ROWS as f64 / self.ids.len() as f64;
        let thin = |rows: &Vec<usize>| sample_by_class(&self.ids, rows, share, self.seed);
        Self {
            members: self.members.iter().map(thin).collect(),
            ..self.clone()
        }
    }

    /// The other folds.
    pub(crate) fn without(&self, fold: usize) -> Self {
        let mut others = self.clone();
        others.members.remove(fold);
        others
    }
}

pub(crate) fn class_count(ids: &[u32]) -> usize {
    ids.iter().max().map_or(0, |&last| last as usize + 1)
}

fn shuffled_by_class(ids: &[u32], rows: &[usize], seed: u64) -> Vec<Vec<usize>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut by_class = vec![Vec::new(); class_count(ids)];
    for &row in rows {
        by_class[ids[row] as usize].push(row);
    }
    by_class
        .iter_mut()
        .for_each(|rows| rows.shuffle(&mut random));
    by_class
}

/// A share of `rows` from each class, rounded up so that no class is lost, in the data's order.
/// With one seed, a smaller sample lies within a larger.
pub(super) fn sample_by_class(ids: &[u32], rows: &[usize], share: f64, seed: u64) -> Vec<usize> {
    let mut by_class = shuffled_by_class(ids, rows, seed);
    for rows in &mut by_class {
        rows.truncate((share * rows.len() as f64).ceil() as usize);
    }
    let mut sample = by_class.concat();
    sample.sort_unstable();
    sample
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_changes_its_share_of_labels_and_grows_by_adding_more() {
        let ids: Vec<u32> = (0..200).map(|row| row % 3).collect();
        let split = Split::new(&ids, 1.0, 5);
        let wrong = |noise| {
            let noisy = split.noisy_ids(noise).into_iter().enumerate();
            noisy
                .filter(|&(row, id)| id != ids[row])
                .collect::<Vec<_>>()
        };
        assert_eq!([0.0, 0.1, 0.3].map(|noise| wrong(noise).len()), [0, 20, 60]);
        assert!(wrong(0.1).iter().all(|change| wrong(0.3).contains(change)));
        assert!(wrong(0.3).iter().all(|&(_, id)| id < 3));
    }
}
