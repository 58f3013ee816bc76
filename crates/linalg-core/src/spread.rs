//! The mean and spread of each column, without the products between columns.

use crate::{Error, Moments, Rows, parallel, vectorised};

/// Per-column statistics of weighted rows.
#[derive(Clone, Debug)]
pub struct Spread {
    /// The total weight.
    pub weight: f64,
    /// The mean of each column.
    pub mean: Vec<f64>,
    /// The weighted sum of squared deviations from the mean: exactly 0 for a constant column.
    pub scatter: Vec<f64>,
}

impl Spread {
    /// One pass over `rows`, which also checks that every value is finite.
    pub fn of_rows(rows: Rows, weights: Option<&[f64]>) -> Result<Self, Error> {
        const BLOCK: usize = 256;
        let (len, width) = (rows.len(), rows.width());
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        if rows.stays_sparse() {
            return Self::of_nonzeros(rows, weight, |_| 1.0);
        }
        // Every block is measured from one row, so that merging the means loses nothing.
        let mut origin = Vec::new();
        let first = (0..len).find(|&row| weight(row) > 0.0);
        let origin = first.map_or(vec![0.0; width], |row| rows.row(row, &mut origin).to_vec());
        let block = |index: usize| {
            let range = index * BLOCK..len.min((index + 1) * BLOCK);
            let mut scratch = Vec::new();
            let values = rows.range(range.clone()).row_major(&mut scratch);
            Self::of_block(values, range.map(weight), &origin)
        };
        let combine = |left: Self, right: Self| left.merged(&right, 1.0);
        let mut spread =
            parallel::reduce(0..len.div_ceil(BLOCK), 8 * len * width, &block, &combine);
        let out_of_range = (0..width).find(|&column| {
            let (mean, scatter) = (spread.mean[column], spread.scatter[column]);
            !(mean.is_finite() && scatter.is_finite()) || (scatter == 0.0 && mean != 0.0)
        });
        if let Some(column) = out_of_range {
            return rows.check_finite().and(Err(Error::OutOfRange { column }));
        }
        spread
            .mean
            .iter_mut()
            .zip(origin)
            .for_each(|(mean, origin)| *mean += origin);
        Ok(spread)
    }

    /// The same from the non-zeros alone, of rows that are each multiplied by a `factor`.
    pub fn of_nonzeros(
        rows: Rows,
        weight: impl Fn(usize) -> f64,
        factor: impl Fn(usize) -> f64,
    ) -> Result<Self, Error> {
        // For each column: its first non-zero, and the weight, sum and squares measured from that.
        let mut sums = vec![[0.0; 4]; rows.width()];
        let mut total = 0.0;
        for row in (0..rows.len()).filter(|&row| weight(row) > 0.0) {
            let (weight, factor) = (weight(row), factor(row));
            total += weight;
            rows.each_nonzero(row, |column, value| {
                let [first, present, sum, squares] = &mut sums[column];
                *first = if *present == 0.0 {
                    factor * value
                } else {
                    *first
                };
                let step = factor * value - *first;
                *present += weight;
                *sum += weight * step;
                *squares += weight * step * step;
            });
        }
        let (mut mean, mut scatter) = (vec![0.0; sums.len()], vec![0.0; sums.len()]);
        let used = sums
            .into_iter()
            .enumerate()
            .filter(|(_, sums)| sums[1] > 0.0);
        for (column, [first, present, sum, squares]) in used {
            let (level, share) = (first + sum / present, present / total);
            mean[column] = share * level;
            scatter[column] = (squares - sum * sum / present).max(0.0)
                + (total - present) * share * level * level;
            if !(squares.is_finite() && scatter[column].is_finite()) {
                return rows.check_finite().and(Err(Error::OutOfRange { column }));
            }
        }
        Ok(Self {
            weight: total,
            mean,
            scatter,
        })
    }

    fn of_block(
        values: &[f64],
        weights: impl Iterator<Item = f64> + Clone,
        origin: &[f64],
    ) -> Self {
        let width = origin.len();
        let rows = values.chunks_exact(width).zip(weights.clone());
        let total: f64 = weights.sum();
        let (mut mean, mut scatter) = (vec![0.0; width], vec![0.0; width]);
        vectorised!(|_| {
            for (row, weight) in rows.clone() {
                for ((mean, x), origin) in mean.iter_mut().zip(row).zip(origin) {
                    *mean += weight * (x - origin);
                }
            }
            if total > 0.0 {
                mean.iter_mut().for_each(|mean| *mean /= total);
            }
            for (row, weight) in rows.clone() {
                for (((scatter, x), origin), mean) in
                    scatter.iter_mut().zip(row).zip(origin).zip(&mean)
                {
                    let deviation = (x - origin) - mean;
                    *scatter += weight * deviation * deviation;
                }
            }
        });
        Self {
            weight: total,
            mean,
            scatter,
        }
    }

    /// The statistics of several sets of rows together, each taken `factor` times, with the mean
    /// measured from `origin`.
    pub fn of_moments<'a>(
        parts: impl IntoIterator<Item = (f64, &'a Moments)>,
        origin: &[f64],
    ) -> Self {
        let dim = origin.len();
        let mut total = Self {
            weight: 0.0,
            mean: vec![0.0; dim],
            scatter: vec![0.0; dim],
        };
        for (factor, moments) in parts {
            let part = Self {
                weight: moments.weight(),
                mean: (0..dim)
                    .map(|feature| moments.mean(feature, origin[feature]))
                    .collect(),
                scatter: (0..dim).map(|feature| moments.scatter(feature)).collect(),
            };
            total = total.merged(&part, factor);
        }
        total
    }

    /// Whether a column, whose mean is measured from `origin`, varies by no more than rounding does.
    pub fn is_constant(&self, column: usize, origin: f64) -> bool {
        let rounding = 16.0 * f64::EPSILON * (origin + self.mean[column]);
        (self.scatter[column] / self.weight).abs().sqrt() <= rounding.abs()
    }

    /// Takes in other rows, each `factor` times, by the update of Chan, Golub and LeVeque.
    #[must_use]
    pub fn merged(mut self, other: &Self, factor: f64) -> Self {
        let weight = self.weight + factor * other.weight;
        let share = if weight > 0.0 {
            factor * other.weight / weight
        } else {
            0.0
        };
        for column in 0..self.mean.len() {
            let distance = other.mean[column] - self.mean[column];
            self.mean[column] += share * distance;
            self.scatter[column] +=
                factor * other.scatter[column] + self.weight * share * distance * distance;
        }
        self.weight = weight;
        self
    }
}
