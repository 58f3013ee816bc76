//! The features of straight planes, which a kernel falls back on for a class that came after its
//! landmarks. Far from them, or in a column that the first classes did not need, it sees nothing.

use linalg_core::{RowMap, vectorised};

use super::Scaler;
use crate::Label;
use crate::hash::mix;

/// Wider rows are folded into this many sums, so that the moments cost little beside a kernel's.
const MOST_FEATURES: usize = 64;
/// Beyond this many deviations a column grows only as its logarithm, so that forgetting an outlier
/// loses few digits.
const FARTHEST: f64 = 1000.0;

/// Each scaled column is added to one feature.
#[derive(Debug)]
pub(crate) struct Straight {
    /// The checksums of the classes that the kernel's map was made from.
    pub founders: Vec<u64>,
    mean: Vec<f64>,
    /// 1 / deviation. Its sign is random, so that columns which move together do not all cancel.
    factors: Vec<f64>,
}

impl Straight {
    pub(super) fn new(scaler: &Scaler, founders: Vec<u64>) -> Self {
        let factor = |(column, deviation): (u64, &f64)| match mix(column) & 1 {
            0 => deviation.recip(),
            _ => -deviation.recip(),
        };
        Self {
            founders,
            mean: scaler.mean.clone(),
            factors: (0..).zip(&scaler.deviation).map(factor).collect(),
        }
    }

    pub(crate) fn is_late(&self, class: &Label) -> bool {
        !self.founders.contains(&class.checksum())
    }

    /// The coefficient of each column in the caller's units, and what that adds to the bias.
    pub(crate) fn in_columns(&self, weights: &[f64]) -> (Vec<f64>, f64) {
        let columns = self.factors.iter().zip(weights.iter().cycle());
        let w: Vec<f64> = columns.map(|(factor, weight)| factor * weight).collect();
        let at_mean: f64 = w.iter().zip(&self.mean).map(|(w, mean)| w * mean).sum();
        (w, -at_mean)
    }

    /// A row that has these features. Columns that share one share it evenly.
    pub(crate) fn row_of(&self, features: &[f64]) -> impl Iterator<Item = f64> {
        let (width, dim) = (self.mean.len(), self.dim());
        (0..width).map(move |column| {
            let score = features[column % dim] / (width - column % dim).div_ceil(dim) as f64;
            let beyond = (score.abs() / FARTHEST - 1.0).max(0.0);
            self.mean[column]
                + score.clamp(-FARTHEST, FARTHEST) * beyond.exp() / self.factors[column]
        })
    }
}

#[inline(always)]
fn softened(score: f64) -> f64 {
    match score.abs() > FARTHEST {
        true => (FARTHEST * (1.0 + (score.abs().min(f64::MAX) / FARTHEST).ln())).copysign(score),
        false => score,
    }
}

impl RowMap for Straight {
    fn dim(&self) -> usize {
        self.mean.len().min(MOST_FEATURES)
    }

    fn apply(&self, rows: &[f64], out: &mut [f64]) {
        let (width, dim) = (self.mean.len(), self.dim());
        out.fill(0.0);
        vectorised!(
            |_| for (row, out) in rows.chunks_exact(width).zip(out.chunks_exact_mut(dim)) {
                for first in (0..width).step_by(dim) {
                    let scales = self.mean[first..].iter().zip(&self.factors[first..]);
                    for ((out, x), (mean, factor)) in out.iter_mut().zip(&row[first..]).zip(scales)
                    {
                        *out += softened((x - mean) * factor);
                    }
                }
            }
        );
    }
}
