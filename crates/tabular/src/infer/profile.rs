//! What is known of one column's cells, wherever they came from.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use twinsvm::schema::{Clues, Shape};

/// A row of the sample, which stands for `weight` rows of its class.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub line: u64,
    pub class: usize,
    pub weight: f64,
}

/// How often a value occurs in a column, and where first.
#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    pub count: usize,
    pub line: u64,
}

pub(crate) type ValueCounts = HashMap<Vec<u8>, Occurrence>;

/// What a look at every row found in a column that is not plain numbers.
#[derive(Clone, Default)]
pub(crate) struct Census {
    /// Every value, unless they are too many or too long.
    pub counts: Option<ValueCounts>,
    pub clues: Clues,
}

/// One column of the sample.
#[derive(Clone, Default)]
pub(crate) struct Profile<'a> {
    /// One for each sampled row; NaN where there is no finite number.
    pub numbers: Vec<f64>,
    /// The cells that came as text, with their rows.
    pub texts: Vec<(usize, Cow<'a, str>, Shape)>,
}

impl<'a> Profile<'a> {
    pub fn push_number(&mut self, number: f64) {
        self.numbers
            .push(if number.is_finite() { number } else { f64::NAN });
    }

    pub fn push_text(&mut self, text: Cow<'a, str>) {
        let shape = Shape::of(&text);
        self.texts.push((self.numbers.len(), text, shape));
        self.push_number(shape.number().unwrap_or(f64::NAN));
    }

    pub fn present_numbers(&self) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().copied().filter(|n| !n.is_nan())
    }

    /// The cells that are neither numbers nor missing.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let is_word = |shape: &Shape| !matches!(shape, Shape::Missing | Shape::Number(_));
        let words = self.texts.iter().filter(move |(.., shape)| is_word(shape));
        words.map(|(_, text, _)| text.as_ref())
    }

    /// Cells that are not missing.
    pub fn present(&self) -> usize {
        self.present_numbers().count() + self.words().count()
    }

    pub fn distinct(&self) -> usize {
        let numbers: HashSet<u64> = self.present_numbers().map(f64::to_bits).collect();
        numbers.len() + self.words().collect::<HashSet<_>>().len()
    }

    pub fn is_whole(&self) -> bool {
        self.present_numbers().all(|number| number.fract() == 0.0)
    }

    /// The share of the numbers' variance that lies between the classes.
    pub fn share_explained_by_class(&self, rows: &[Member]) -> f64 {
        let cells = self.numbers.iter().zip(rows).filter(|(n, _)| !n.is_nan());
        let mean = weighted_mean(self.present_numbers().map(|n| (n, 1.0))).unwrap_or(0.0);
        let classes = rows.iter().map(|row| row.class + 1).max().unwrap_or(0);
        let (mut sums, mut total) = (vec![(0.0, 0.0); classes], 0.0);
        for (number, row) in cells {
            sums[row.class].0 += number - mean;
            sums[row.class].1 += 1.0;
            total += (number - mean).powi(2);
        }
        let between = sums
            .iter()
            .map(|(sum, count)| sum * sum / f64::max(*count, 1.0));
        between.sum::<f64>() / total
    }
}

/// The mean of values with weights. It is exact for a constant column, and cannot overflow.
pub(crate) fn weighted_mean(cells: impl Iterator<Item = (f64, f64)> + Clone) -> Option<f64> {
    let (first, _) = cells.clone().next()?;
    let total: f64 = cells.clone().map(|(_, weight)| weight).sum();
    let halves = cells.map(|(value, weight)| (value / 2.0 - first / 2.0) * (weight / total));
    let half = halves.sum::<f64>();
    Some(first + half + half)
}
