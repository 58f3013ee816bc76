//! What the sample holds in each column.

use foldhash::HashSet;

use super::sample::SampledRow;
use super::scan::{Occurrence, ValueCounts};
use crate::error::Fault;
use crate::format::layout::{Layout, Value, Want};
use crate::input::fields::Kind;

/// One column of the sample.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// One for each sampled row; NaN where there is no finite number.
    pub numbers: Vec<f64>,
    /// The cells that are neither numbers nor missing.
    pub words: ValueCounts,
}

impl Profile {
    /// Profiles the columns that are `wanted`.
    pub fn of_columns(
        layout: &Layout,
        rows: &[SampledRow],
        wanted: &[bool],
    ) -> Result<Vec<Self>, Fault> {
        let want = |&wanted: &bool| if wanted { Want::Number } else { Want::Skip };
        let wants: Vec<Want> = wanted.iter().map(want).collect();
        let mut profiles = vec![Self::default(); wanted.len()];
        for SampledRow { record, .. } in rows {
            let line = record.line;
            let split = layout.cells(record.text, &wants, |column, value| {
                profiles[column].push(value, line);
                Ok(())
            });
            split.map_err(|fault| fault.line(line))?;
        }
        Ok(profiles)
    }

    fn push(&mut self, value: Value, line: u64) {
        let number = match value {
            Value::Number(number) => Some(number),
            Value::Text(cell) => {
                let kind = Kind::of(&cell);
                if kind == Kind::Word {
                    let first = Occurrence { count: 0, line };
                    self.words.entry(cell.into_owned()).or_insert(first).count += 1;
                }
                kind.number()
            }
        };
        let finite = number.filter(|number| number.is_finite());
        self.numbers.push(finite.unwrap_or(f64::NAN));
    }

    pub fn present_numbers(&self) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().copied().filter(|n| !n.is_nan())
    }

    pub fn word_count(&self) -> usize {
        self.words.values().map(|word| word.count).sum()
    }

    /// Cells that are not missing.
    pub fn present(&self) -> usize {
        self.present_numbers().count() + self.word_count()
    }

    pub fn distinct(&self) -> usize {
        let numbers: HashSet<u64> = self.present_numbers().map(f64::to_bits).collect();
        numbers.len() + self.words.len()
    }

    pub fn is_whole(&self) -> bool {
        self.present_numbers().all(|number| number.fract() == 0.0)
    }

    /// The mean of the whole file, as far as the sample tells.
    pub fn mean(&self, rows: &[SampledRow]) -> Option<f64> {
        let cells = self.numbers.iter().zip(rows).filter(|(n, _)| !n.is_nan());
        weighted_mean(cells.map(|(&number, row)| (number, row.weight)))
    }

    /// The share of the numbers' variance that lies between the classes.
    pub fn share_explained_by_class(&self, rows: &[SampledRow]) -> f64 {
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
