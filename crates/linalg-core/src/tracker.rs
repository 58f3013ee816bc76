//! A ridge regression kept current row by row.

use crate::simd::{axpy, dot};
use crate::{Cholesky, Error, Inverse, Penalty, Ridge, vectorised};

/// A Sherman–Morrison denominator outside this range cancels too many digits of the inverse.
const TRUSTED: std::ops::Range<f64> = 1e-4..1e8;
/// A plane is settled when a refinement step changes its values by less than this, relatively.
const SETTLED: f64 = 1e-9;
/// The most of such a change that may be put down to rounding in an ill-conditioned system.
const ROUNDING: f64 = 1e-6;
/// Refinement steps before a fresh factor is the better remedy.
const MOST_REFINEMENTS: usize = 5;

/// A plane with the inverse of its matrix. The moments are the truth and the inverse is a cache:
/// [`step`](Self::step) is fast but drifts, and [`settle`](Self::settle) removes the drift.
#[derive(Clone, Debug)]
pub struct Tracker {
    plane: Vec<f64>,
    inverse: Inverse,
    /// The penalty that the inverse was built with.
    diagonal: Vec<f64>,
    trusted: bool,
    /// The error that the last rebuild left, as a step measures it. Rounding allows no less.
    rounding: f64,
}

impl Tracker {
    /// The start of a regression without rows.
    pub fn empty(penalty: &Penalty) -> Result<Self, Error> {
        let Penalty {
            diagonal,
            dense,
            bias,
            anchor,
        } = penalty;
        if dense.is_some() {
            return Self::solved(&Ridge {
                terms: Vec::new(),
                penalty: penalty.clone(),
                origin: &vec![0.0; diagonal.len()],
            });
        }
        let dim = diagonal.len();
        let inverse = Inverse::from_fn(dim + 1, |row, column| match (row == dim, column == dim) {
            (false, _) if row == column => diagonal[row].recip(),
            (false, _) => 0.0,
            (true, false) => -anchor[column] / diagonal[column],
            (true, true) => {
                bias.recip()
                    + (0..dim)
                        .map(|j| anchor[j] / diagonal[j] * anchor[j])
                        .sum::<f64>()
            }
        });
        Ok(Self {
            plane: vec![0.0; dim + 1],
            inverse,
            diagonal: diagonal.clone(),
            trusted: true,
            rounding: 0.0,
        })
    }

    /// Solves `ridge` afresh.
    pub fn solved(ridge: &Ridge) -> Result<Self, Error> {
        let factor = Cholesky::new(ridge)?;
        let diagonal = ridge.penalty.diagonal.clone();
        Ok(Self {
            plane: factor.solve(ridge),
            inverse: factor.inverse(),
            diagonal,
            trusted: true,
            rounding: 0.0,
        })
    }

    /// The plane [w; b].
    #[inline]
    pub fn plane(&self) -> &[f64] {
        &self.plane
    }

    /// Whether every step since the last settling went well. If not, the plane is stale.
    #[inline]
    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// Takes in the row s = [x − origin; 1] with coefficient `k`, which is negative to remove it.
    pub fn step(&mut self, s: &[f64], k: f64, target: f64) {
        if !self.trusted {
            return;
        }
        vectorised!(|simd| match self.inverse.update_with(simd, s, k) {
            Ok(denominator) if TRUSTED.contains(&denominator) => {
                let error = target - dot(simd, &self.plane, s);
                axpy(
                    simd,
                    k * error / denominator,
                    self.inverse.gain(),
                    &mut self.plane,
                );
            }
            _ => self.trusted = false,
        });
    }

    /// Makes the plane the solution of `ridge`, by refinement if the inverse is good enough for
    /// that. Returns whether the inverse had to be rebuilt.
    pub fn settle(&mut self, ridge: &Ridge) -> Result<bool, Error> {
        // An inverse that is far too small takes small steps, and would pass for settled.
        let mut penalties = self.diagonal.iter().zip(&ridge.penalty.diagonal);
        if self.trusted && penalties.all(|(then, now)| *then <= 2.0 * now) && self.refine(ridge) {
            return Ok(false);
        }
        *self = Self::solved(ridge)?;
        let (_, change, energy) = self.correction(ridge);
        self.rounding = (change / energy).min(ROUNDING * ROUNDING);
        Ok(true)
    }

    fn refine(&mut self, ridge: &Ridge) -> bool {
        let mut last = f64::INFINITY;
        (0..MOST_REFINEMENTS).any(|_| {
            let (step, change, energy) = self.correction(ridge);
            vectorised!(|simd| axpy(simd, -1.0, &step, &mut self.plane));
            // Steps that have stopped shrinking, about where a fresh factor ends, are only noise.
            let has_stalled = 16.0 * change >= std::mem::replace(&mut last, change);
            let noise = if has_stalled {
                16.0 * self.rounding
            } else {
                0.0
            };
            (0.0..=noise.max(SETTLED * SETTLED) * energy).contains(&change)
        })
    }

    /// The step towards the solution of `ridge`, with its squared size and the plane's, both
    /// measured by the plane's values.
    fn correction(&mut self, ridge: &Ridge) -> (Vec<f64>, f64, f64) {
        let (mut gradient, mut step) = (self.plane.clone(), self.plane.clone());
        let energy = ridge.gradient(&self.plane, &mut gradient);
        self.inverse.apply(&gradient, &mut step);
        let change = vectorised!(|simd| dot(simd, &step, &gradient));
        (step, change, energy)
    }
}
