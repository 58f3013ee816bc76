//! Which rows train and which test.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use twinsvm::{Dataset, Model};

const FOLDS: usize = 10;
/// A larger data set has its parameters chosen on a sample of about this many rows.
pub(crate) const SEARCH_ROWS: usize = 2000;

/// A data set cut into stratified folds.
pub(crate) struct Folds<'a> {
    data: &'a Dataset<'a>,
    /// The rows of each fold.
    members: Vec<Vec<usize>>,
    train_fraction: f64,
    seed: u64,
}

impl<'a> Folds<'a> {
    /// Ten folds, or one a row if there are fewer rows.
    pub fn new(data: &'a Dataset<'a>, train_fraction: f64, seed: u64) -> Self {
        let mut members = vec![Vec::new(); FOLDS];
        for (row, fold) in data.stratified_folds(FOLDS, seed).into_iter().enumerate() {
            members[fold].push(row);
        }
        members.retain(|rows| !rows.is_empty());
        Self {
            data,
            members,
            train_fraction,
            seed,
        }
    }

    /// The same folds, each thinned so that about [`SEARCH_ROWS`] are left in all.
    pub fn for_search(&self) -> Self {
        let share = SEARCH_ROWS as f64 / self.data.len() as f64;
        let thin = |rows: &Vec<usize>| stratified_sample(self.data, rows, share, self.seed);
        Self {
            members: self.members.iter().map(thin).collect(),
            ..*self
        }
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The other folds, for a search that must not see this one.
    pub fn without(&self, fold: usize) -> Self {
        let mut members = self.members.clone();
        members.remove(fold);
        Self { members, ..*self }
    }

    /// The training rows when this fold is held out.
    pub fn train(&self, fold: usize) -> Dataset<'a> {
        let rows = self.without(fold).members.concat();
        let rows = stratified_sample(self.data, &rows, self.train_fraction, self.seed);
        self.data.select(&rows)
    }

    pub fn test(&self, fold: usize) -> Dataset<'a> {
        self.data.select(&self.members[fold])
    }
}

/// A share of `rows` from each class, rounded up so that no class is lost, in the data's order.
/// With one seed, a smaller sample lies within a larger.
pub(crate) fn stratified_sample(
    data: &Dataset,
    rows: &[usize],
    share: f64,
    seed: u64,
) -> Vec<usize> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut by_class = vec![Vec::new(); data.classes().len()];
    for &row in rows {
        by_class[data.ids()[row] as usize].push(row);
    }
    for rows in &mut by_class {
        rows.shuffle(&mut random);
        rows.truncate((share * rows.len() as f64).ceil() as usize);
    }
    let mut sample = by_class.concat();
    sample.sort_unstable();
    sample
}

pub(crate) fn accuracy(model: &Model, test: &Dataset) -> Result<f64, twinsvm::Error> {
    Ok(model.evaluate(test)?.accuracy())
}
