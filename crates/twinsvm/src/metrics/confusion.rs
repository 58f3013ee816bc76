//! Counting predictions against the truth.

use crate::{Dataset, Label, Metric};

/// How much weight of each true class was predicted as each class. Without weights, these are
/// counts of rows. A figure whose denominator is zero is 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Confusion {
    classes: Vec<Label>,
    /// By true class, then by predicted class.
    counts: Vec<f64>,
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Confusion {
    /// Counts predictions for `data`, over its classes and these. Each is a position in `classes`,
    /// which must be sorted; it panics on one beyond them, or on more predictions than rows.
    pub fn of(data: &Dataset, classes: &[Label], predicted: impl IntoIterator<Item = u32>) -> Self {
        let mut confusion = Self::new([classes, data.classes()].concat());
        let (actual, places) = (
            confusion.positions(data.classes()),
            confusion.positions(classes),
        );
        for (row, id) in predicted.into_iter().enumerate() {
            confusion.record(
                actual[data.ids()[row] as usize],
                places[id as usize],
                data.weight(row),
            );
        }
        confusion
    }

    pub(crate) fn new(mut classes: Vec<Label>) -> Self {
        classes.sort();
        classes.dedup();
        Self {
            counts: vec![0.0; classes.len().pow(2)],
            classes,
        }
    }

    pub(crate) fn record(&mut self, actual: usize, predicted: usize, weight: f64) {
        self.counts[actual * self.classes.len() + predicted] += weight;
    }

    fn positions(&self, labels: &[Label]) -> Vec<usize> {
        labels
            .iter()
            .map(|label| self.classes.partition_point(|class| class < label))
            .collect()
    }

    /// Adds the counts of `other`, whose classes may differ.
    pub fn add(&mut self, other: &Self) {
        if !other
            .classes
            .iter()
            .all(|label| self.classes.binary_search(label).is_ok())
        {
            let before = std::mem::replace(
                self,
                Self::new([&self.classes[..], &other.classes].concat()),
            );
            self.add(&before);
        }
        let positions = self.positions(&other.classes);
        for (cell, &weight) in other.counts.iter().enumerate() {
            self.record(
                positions[cell / positions.len()],
                positions[cell % positions.len()],
                weight,
            );
        }
    }

    /// The labels that the other methods index, sorted. They panic on an index beyond these.
    pub fn classes(&self) -> &[Label] {
        &self.classes
    }

    /// The weight of one true class that was predicted as another.
    pub fn count(&self, actual: usize, predicted: usize) -> f64 {
        self.counts[actual * self.classes.len()..][..self.classes.len()][predicted]
    }

    /// The weight of all rows.
    pub fn total(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The weight of the rows that are truly of `class`.
    pub fn support(&self, class: usize) -> f64 {
        self.all()
            .map(|predicted| self.count(class, predicted))
            .sum()
    }

    fn predicted(&self, class: usize) -> f64 {
        self.all().map(|actual| self.count(actual, class)).sum()
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.classes.len()
    }

    /// The share of predictions of `class` that were right.
    pub fn precision(&self, class: usize) -> f64 {
        share(self.count(class, class), self.predicted(class))
    }

    /// The share of `class` that was found.
    pub fn recall(&self, class: usize) -> f64 {
        share(self.count(class, class), self.support(class))
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self, class: usize) -> f64 {
        share(
            2.0 * self.count(class, class),
            self.support(class) + self.predicted(class),
        )
    }

    /// The share of rows that were classified correctly.
    pub fn accuracy(&self) -> f64 {
        share(
            self.all().map(|class| self.count(class, class)).sum(),
            self.total(),
        )
    }

    /// One figure from 0 to 1. Means are over the classes that have rows. Counts do not give the
    /// metrics that need scores or probabilities, which are NaN.
    pub fn score(&self, metric: Metric) -> f64 {
        let present = || self.all().filter(|&class| self.support(class) > 0.0);
        let mean = |figure: fn(&Self, usize) -> f64| {
            share(
                present().map(|class| figure(self, class)).sum(),
                present().count() as f64,
            )
        };
        match metric {
            Metric::Accuracy => self.accuracy(),
            Metric::BalancedAccuracy => mean(Self::recall),
            Metric::F1 if self.classes.len() == 2 => self.f1(1),
            Metric::F1 => mean(Self::f1),
            Metric::Auc | Metric::AveragePrecision | Metric::LogLoss => f64::NAN,
        }
    }
}
