//! A plane for each class against the rest, over some of a stream's rows.
//!
//! With c = 1, a class's twin plane is 1 less than the ridge regression of its indicator, so all
//! classes share one matrix. The values here are those regressions: the largest wins.

use linalg_core::simd::{axpy, dot};
use linalg_core::{
    Batch, Cholesky, Inverse, Moments, Penalty, Ridge, Rows, Term, parallel, vectorised,
};

use super::basis::Basis;
use crate::{Error, Result};

/// Rows whose features are held at once.
const BLOCK: usize = 512;
/// A Sherman–Morrison denominator outside this range cancels too many digits of the inverse.
const TRUSTED: std::ops::Range<f64> = 1e-7..1e7;

/// A row, or its features.
#[derive(Clone, Copy)]
pub(super) struct Example<'a> {
    pub values: &'a [f64],
    pub class: usize,
    pub weight: f64,
}

/// What a regression needs to know of its rows.
#[derive(Clone, Debug)]
pub(crate) struct Sums {
    pub moments: Moments,
    /// The weighted sum of each class's features, which ends with its weight.
    pub classes: Vec<Vec<f64>>,
}

impl Sums {
    pub(super) fn of(basis: &Basis, rows: &[Example], classes: usize) -> Result<Self> {
        let blocks: Vec<_> = rows.chunks(BLOCK).collect();
        let cost = rows.len() * basis.size().pow(2) / 16;
        let sum = |block| Self::of_block(basis, blocks[block], classes);
        let sums = parallel::map(blocks.len(), cost, sum).into_iter();
        sums.reduce(|sum, next| Ok(sum?.plus(&next?)))
            .unwrap_or(Err(Error::Empty))
    }

    fn of_block(basis: &Basis, rows: &[Example], classes: usize) -> Result<Self> {
        let dim = basis.size();
        let mut classes = vec![vec![0.0; dim]; classes];
        let (mut features, mut point) = (vec![0.0; rows.len() * (dim - 1)], Vec::new());
        for (row, features) in rows.iter().zip(features.chunks_exact_mut(dim - 1)) {
            basis.write(row.values, &mut point, features);
            let (sums, weight) = classes[row.class].split_at_mut(dim - 1);
            vectorised!(|simd| axpy(simd, row.weight, features, sums));
            weight[0] += row.weight;
        }
        let weights: Vec<f64> = rows.iter().map(|row| row.weight).collect();
        let batch = Batch {
            rows: Rows::packed(&features, dim - 1),
            groups: &vec![0; rows.len()],
            group_count: 1,
            weights: Some(&weights),
            map: None,
            proceed: &|_| true,
        };
        let moments = batch.moments()?.pop().flatten();
        let moments = moments.ok_or(Error::Empty)?;
        Ok(Self { moments, classes })
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        self.moments.add(&other.moments, 1.0);
        for (ours, theirs) in self.classes.iter_mut().zip(&other.classes) {
            vectorised!(|simd| axpy(simd, 1.0, theirs, ours));
        }
        self
    }

    /// The planes, and the factor of their matrix.
    pub(super) fn solve(&self, ridge: f64) -> Result<(Planes, Cholesky)> {
        let dim = self.moments.dim();
        let origin = vec![0.0; dim];
        let all = Term {
            moments: &self.moments,
            factor: 1.0,
            target: 0.0,
        };
        let factor = Cholesky::new(&regression(vec![all], ridge, &origin))?;
        let plane = |sums: &Vec<f64>| {
            let (weight, mut right) = (sums[dim], vec![0.0; dim + 1]);
            if weight > 0.0 {
                // Whitening is affine, so the whitened rows sum to their mean's, times the weight.
                let mean: Vec<f64> = sums[..dim].iter().map(|sum| sum / weight).collect();
                factor.whiten(&mean, &origin, &mut right);
                right.iter_mut().for_each(|value| *value *= weight);
            }
            factor.plane(right)
        };
        Ok((Planes(self.classes.iter().map(plane).collect()), factor))
    }
}

/// A regression with one ridge on every coefficient. `origin` is all zeros.
pub(super) fn regression<'a>(terms: Vec<Term<'a>>, ridge: f64, origin: &'a [f64]) -> Ridge<'a> {
    Ridge {
        terms,
        penalty: Penalty {
            dense: None,
            diagonal: vec![ridge; origin.len()],
            bias: ridge,
            anchor: origin.to_vec(),
        },
        origin,
    }
}

/// The coefficients of the regression of each class, or of each pair.
#[derive(Clone, Debug)]
pub(crate) struct Planes(pub Vec<Vec<f64>>);

impl Planes {
    /// Appends each class's value, cut to the range of an indicator.
    pub(super) fn extend(&self, features: &[f64], out: &mut Vec<f64>) {
        vectorised!(|simd| for plane in &self.0 {
            out.push(dot(simd, plane, features).clamp(0.0, 1.0));
        });
    }

    /// Takes in one row and lets another go, if any. Returns whether the planes and their
    /// `inverse` can still be trusted.
    pub(super) fn slide(
        &mut self,
        inverse: &mut Inverse,
        enters: Example,
        leaves: Option<Example>,
    ) -> bool {
        let Some(leaves) = leaves.map(|row| Example {
            weight: -row.weight,
            ..row
        }) else {
            let denominator = inverse.update(enters.values, enters.weight);
            return denominator
                .is_ok_and(|denominator| self.step(enters, (denominator, inverse.gain())));
        };
        let gains = inverse.update_twice([enters, leaves].map(|row| (row.values, row.weight)));
        gains.is_ok_and(|[first, second]| self.step(enters, first) && self.step(leaves, second))
    }

    fn step(&mut self, row: Example, (denominator, gain): (f64, &[f64])) -> bool {
        if !TRUSTED.contains(&denominator) {
            return false;
        }
        vectorised!(|simd| for (own, plane) in self.0.iter_mut().enumerate() {
            let error = f64::from(own == row.class) - dot(simd, plane, row.values);
            axpy(simd, row.weight * error / denominator, gain, plane);
        });
        true
    }
}
