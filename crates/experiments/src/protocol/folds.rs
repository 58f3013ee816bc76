//! A split together with the rows that twin SVMs are fitted to.

use twinsvm::{Dataset, Label, Model};

use super::split::{Split, sample_by_class};
use crate::measure::{Answers, Measure, Truth};

/// A data set cut into stratified folds.
pub(crate) struct Folds<'a> {
    /// The rows with the labels to train on, which may be noisy.
    taught: &'a Dataset<'a>,
    /// The same rows with the labels to test against.
    tested: &'a Dataset<'a>,
    classes: &'a [Label],
    split: Split,
}

impl<'a> Folds<'a> {
    #[cfg(any(test, feature = "paper"))]
    pub fn new(data: &'a Dataset<'a>, train_fraction: f64, seed: u64) -> Self {
        Self::of(Split::new(data.ids(), train_fraction, seed), data, data)
    }

    pub fn of(split: Split, taught: &'a Dataset<'a>, tested: &'a Dataset<'a>) -> Self {
        Self {
            taught,
            tested,
            classes: tested.classes(),
            split,
        }
    }

    pub fn for_search(&self) -> Self {
        Self {
            split: self.split.for_search(),
            ..*self
        }
    }

    pub fn count(&self) -> usize {
        self.split.count()
    }

    /// The other folds, for a search that may see neither this one nor any clean label.
    pub fn without(&self, fold: usize) -> Self {
        Self {
            split: self.split.without(fold),
            tested: self.taught,
            ..*self
        }
    }

    /// The training rows when this fold is held out.
    pub fn train(&self, fold: usize) -> Dataset<'a> {
        self.taught.select(&self.split.train_rows(fold))
    }

    pub fn test(&self, fold: usize) -> HeldOut<'a> {
        let data = self.tested.select(self.split.test_rows(fold));
        let known = positions(self.classes, data.classes());
        let truth = Truth {
            ids: data.ids().iter().map(|&id| known[id as usize]).collect(),
            weights: data.weights().map(Vec::from),
            classes: self.classes.len(),
        };
        HeldOut {
            data,
            truth,
            classes: self.classes,
        }
    }
}

/// The rows of one fold, to score models on.
pub(crate) struct HeldOut<'a> {
    data: Dataset<'a>,
    truth: Truth,
    classes: &'a [Label],
}

impl HeldOut<'_> {
    pub fn score(&self, model: &Model, measure: Measure) -> Result<Option<f64>, twinsvm::Error> {
        let (rows, scored) = (self.data.rows(), positions(self.classes, model.classes()));
        let predicted = model.predict_ids(rows)?.into_iter();
        let answers = Answers {
            predicted: predicted.map(|id| scored[id as usize]).collect(),
            scores: match measure {
                Measure::Auc => model.scores(rows)?,
                _ => Vec::new(),
            },
            scored,
        };
        measure.of(&self.truth, &answers)
    }

    /// How far the score is below 1. A fold without a score counts against no model.
    pub fn loss(&self, model: &Model, measure: Measure) -> Result<f64, twinsvm::Error> {
        Ok(self.score(model, measure)?.map_or(0.0, |score| 1.0 - score))
    }
}

/// Where each of `some` is among the sorted `classes`.
fn positions(classes: &[Label], some: &[Label]) -> Vec<u32> {
    let position = |label| classes.partition_point(|class| class < label) as u32;
    some.iter().map(position).collect()
}

/// A share of `rows` from each class of `data`.
pub(crate) fn stratified_sample(
    data: &Dataset,
    rows: &[usize],
    share: f64,
    seed: u64,
) -> Vec<usize> {
    sample_by_class(data.ids(), rows, share, seed)
}

pub(crate) fn accuracy(model: &Model, test: &Dataset) -> Result<f64, twinsvm::Error> {
    Ok(model.evaluate(test)?.accuracy())
}
