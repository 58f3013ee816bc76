//! Splits of the caller's own, for rows that are not independent.

use super::Dataset;
use crate::{Error, OwnedRows, Result};

/// Rows to fit and rows to test on, by their positions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// The rows to fit.
    pub train: Vec<usize>,
    /// The rows to hold out.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out each fold in turn, given each row's fold.
    pub fn of_folds(assigned: &[usize]) -> Vec<Self> {
        let split = |fold| {
            let (test, train) = (0..assigned.len()).partition(|&row| assigned[row] == fold);
            Self { train, test }
        };
        let folds = assigned.iter().max().map_or(0, |last| last + 1);
        (0..folds).map(split).collect()
    }

    /// Cuts the rows into `count` + 1 periods of about equal size, and tests each but the first on
    /// all that came before it. Rows of one time share a period, so there may be fewer splits.
    pub fn by_time(times: &[f64], count: usize) -> Vec<Self> {
        let mut sorted = times.to_vec();
        sorted.sort_by(f64::total_cmp);
        let periods = count.min(times.len()) + 1;
        let second = sorted.iter().find(|&&time| time > sorted[0]);
        let Some(&second) = second else {
            return Vec::new();
        };
        let mut starts: Vec<f64> = (1..periods)
            .map(|period| sorted[period * times.len() / periods].max(second))
            .collect();
        starts.dedup();
        let split = |(period, &start): (usize, &f64)| {
            let is_over = |row: usize| starts.get(period + 1).is_some_and(|&end| times[row] >= end);
            let known = (0..times.len()).filter(|&row| !is_over(row));
            let (train, test) = known.partition(|&row| times[row] < start);
            Self { train, test }
        };
        starts.iter().enumerate().map(split).collect()
    }

    /// Refuses positions beyond `rows`, and a row that is on both sides.
    pub(crate) fn check(&self, rows: usize) -> Result<()> {
        let mut all = self.train.iter().chain(&self.test);
        if let Some(row) = all.find(|&&row| row >= rows) {
            return Err(Error::parameter(
                "a row of a split",
                "below the number of rows",
                row,
            ));
        }
        let mut trains = vec![false; rows];
        self.train.iter().for_each(|&row| trains[row] = true);
        match self.test.iter().find(|&&row| trains[row]) {
            Some(row) => Err(Error::parameter(
                "a held-out row",
                "outside its split's training rows",
                format!("row {row}"),
            )),
            None => Ok(()),
        }
    }

    /// The same splits among only the `kept` of `rows` rows, by their positions in that list.
    pub(crate) fn among(splits: &[Self], kept: &[usize], rows: usize) -> Vec<Self> {
        let mut places = vec![None; rows];
        (kept.iter().enumerate()).for_each(|(place, &row)| places[row] = Some(place));
        let part = |rows: &[usize]| rows.iter().filter_map(|&row| places[row]).collect();
        let split = |split: &Self| Self {
            train: part(&split.train),
            test: part(&split.test),
        };
        splits.iter().map(split).collect()
    }

    /// At most `most` splits of `rows` rows. Neighbours are joined, so that one holds out the rows
    /// of several and trains on the rows that they all train on, while that leaves it half of them.
    pub(crate) fn joined(splits: &[Self], most: usize, rows: usize) -> Vec<Self> {
        let join = |neighbours: &[Self]| {
            let mut joint = neighbours[0].clone();
            for next in &neighbours[1..] {
                let mut shared = vec![false; rows];
                next.train.iter().for_each(|&row| shared[row] = true);
                let mut train = joint.train.clone();
                train.retain(|&row| shared[row]);
                if 2 * train.len() > neighbours[0].train.len() {
                    joint.train = train;
                    joint.test.extend(&next.test);
                }
            }
            joint
        };
        let together = splits.len().div_ceil(most).max(1);
        splits.chunks(together).map(join).collect()
    }
}

impl Dataset<'_> {
    /// The positions of the rows that [`sample`](Self::sample) draws.
    pub(crate) fn sampled_positions(&self, size: usize, seed: u64) -> Vec<usize> {
        let positions = Dataset::owned(
            OwnedRows::dense((0..self.len()).map(|row| row as f64).collect(), 1),
            self.classes(),
            self.ids().to_vec(),
            self.weights().map(<[f64]>::to_vec),
        );
        let sample = positions.sample(size, seed);
        (0..sample.len())
            .map(|row| sample.rows().get(row, 0) as usize)
            .collect()
    }
}
