//! The hinge-loss problem min ½‖v‖² + Σ Cᵢ max(0, 1 − uᵢ · v), through its dual
//! max Σ αᵢ − ½‖Σ αᵢ uᵢ‖² with 0 ≤ αᵢ ≤ Cᵢ.
//!
//! The solver is dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and
//! Sundararajan, 2008). It stops on the duality gap, computed over every row.

use linalg_core::simd::{axpy, dot};
use linalg_core::vectorised;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::plane::{Plane, Report, Solution};
use crate::progress::Meter;
use crate::{Dataset, Error, Params, Result};

/// The rows of the problem, with the dual point that the last solve reached.
pub(super) struct Hinge {
    rows: Vec<f64>,
    dim: usize,
    squares: Vec<f64>,
    alpha: Vec<f64>,
    v: Vec<f64>,
}

impl Hinge {
    pub(super) fn new(rows: Vec<f64>, dim: usize) -> Self {
        let mut squares = vec![0.0; rows.len() / dim];
        vectorised!(
            |simd| for (square, row) in squares.iter_mut().zip(rows.chunks_exact(dim)) {
                *square = dot(simd, row, row);
            }
        );
        Self {
            alpha: vec![0.0; squares.len()],
            v: vec![0.0; dim],
            rows,
            dim,
            squares,
        }
    }

    /// Solves for the bounds Cᵢ, starting from the last solution.
    pub(super) fn solve(
        &mut self,
        bounds: &[f64],
        params: &Params,
        meter: &Meter,
    ) -> Result<Solution> {
        let len = bounds.len();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(params.seed);
        self.restart(bounds);
        let (mut visits, budget) = (0, params.max_passes.saturating_mul(len));
        let mut active: Vec<u32> = (0..len as u32).collect();
        let mut gap_wanted = f64::INFINITY;
        loop {
            // Sweep the rows that may still move until they look solved, then check all rows.
            let (round_end, mut threshold) = (budget.min(visits + 8 * len), f64::INFINITY);
            while !active.is_empty() {
                shuffle(&mut active, &mut rng);
                visits += active.len();
                let gap;
                (gap, threshold) = self.sweep(bounds, &mut active, threshold);
                if gap <= gap_wanted || visits >= round_end {
                    break;
                }
            }
            let (gap, primal) = self.certify(bounds, &mut active);
            let converged = gap <= params.tolerance * primal;
            visits += len;
            if converged || visits >= budget || !gap.is_finite() {
                let passes = visits.div_ceil(len).min(params.max_passes);
                let report = Report {
                    duality_gap: Some(gap / primal),
                    passes,
                    converged,
                    rebuilds: 0,
                };
                return Ok(Solution {
                    plane: self.v.clone(),
                    report,
                });
            }
            gap_wanted = (0.02 * gap).max(0.3 * params.tolerance * primal);
            meter.advance(0)?;
        }
    }

    /// Brings α within new bounds, and makes v = Σ αᵢ uᵢ again.
    fn restart(&mut self, bounds: &[f64]) {
        self.v.fill(0.0);
        vectorised!(|simd| for ((alpha, bound), row) in self
            .alpha
            .iter_mut()
            .zip(bounds)
            .zip(self.rows.chunks_exact(self.dim))
        {
            *alpha = alpha.min(*bound);
            if *alpha > 0.0 {
                axpy(simd, *alpha, row, &mut self.v);
            }
        });
    }

    /// Minimises over each active αᵢ in turn, and drops rows that press on a bound harder than
    /// `threshold`. Returns the gap that the rows showed on the way, and their largest violation.
    fn sweep(&mut self, bounds: &[f64], active: &mut Vec<u32>, threshold: f64) -> (f64, f64) {
        let (mut gap, mut violation, mut kept) = (0.0, 0.0_f64, 0);
        vectorised!(|simd| for position in 0..active.len() {
            let index = active[position] as usize;
            let (row, alpha, bound) = (
                &self.rows[index * self.dim..][..self.dim],
                self.alpha[index],
                bounds[index],
            );
            let slope = dot(simd, row, &self.v) - 1.0;
            let pressure = pressure(alpha, bound, slope);
            active[kept] = index as u32;
            kept += usize::from(pressure <= threshold);
            if pressure <= 0.0 {
                gap += row_gap(alpha, bound, slope);
                violation = violation.max(slope.abs());
                self.alpha[index] = (alpha - slope / self.squares[index]).clamp(0.0, bound);
                axpy(simd, self.alpha[index] - alpha, row, &mut self.v);
            }
        });
        active.truncate(kept);
        (gap, violation)
    }

    /// The duality gap and the primal objective. Makes active the rows that may still move.
    fn certify(&self, bounds: &[f64], active: &mut Vec<u32>) -> (f64, f64) {
        let mut pressures = vec![0.0; bounds.len()];
        let (mut gap, mut loss, mut violation) = (0.0, 0.0, 0.0_f64);
        let square = vectorised!(|simd| {
            for (index, row) in self.rows.chunks_exact(self.dim).enumerate() {
                let (alpha, bound, slope) = (
                    self.alpha[index],
                    bounds[index],
                    dot(simd, row, &self.v) - 1.0,
                );
                gap += row_gap(alpha, bound, slope);
                loss += bound * (-slope).max(0.0);
                pressures[index] = pressure(alpha, bound, slope);
                violation = violation.max(-pressures[index]);
            }
            dot(simd, &self.v, &self.v)
        });
        active.clear();
        active.extend(
            (0..bounds.len() as u32).filter(|&index| pressures[index as usize] <= violation),
        );
        (gap, 0.5 * square + loss)
    }
}

/// How hard αᵢ is pressed against its bound. If it is free to move, minus the size of the slope.
#[inline(always)]
fn pressure(alpha: f64, bound: f64, slope: f64) -> f64 {
    let held = if slope > 0.0 {
        alpha == 0.0
    } else {
        alpha == bound
    };
    if held { slope.abs() } else { -slope.abs() }
}

/// One row's share of the duality gap, which is never negative.
#[inline(always)]
fn row_gap(alpha: f64, bound: f64, slope: f64) -> f64 {
    (alpha * slope).max((alpha - bound) * slope)
}

/// A fresh order. Long lists move in runs, which keeps reads from memory sequential.
fn shuffle(active: &mut [u32], rng: &mut Xoshiro256PlusPlus) {
    if active.len() > 2048 {
        active.as_chunks_mut::<16>().0.shuffle(rng);
    } else {
        active.shuffle(rng);
    }
}

/// The ordinary linear SVM on two classes, with the bias penalised too: the baseline that twin
/// SVMs are compared with. The plane is positive on the later class. Columns are not scaled.
#[doc(hidden)]
pub fn linear_svm(data: &Dataset, c: f64) -> Result<Plane> {
    let params = Params::default().c(c);
    params.check()?;
    data.check_classes(true)?;
    let [against, class] = data.classes() else {
        return Err(Error::parameter(
            "the number of classes",
            "2",
            data.classes().len(),
        ));
    };
    let (rows, mut scratch, mut signed) = (data.rows(), Vec::new(), Vec::new());
    rows.check_finite()?;
    for (row, &id) in data.ids().iter().enumerate() {
        let sign = if id == 1 { 1.0 } else { -1.0 };
        signed.extend(
            rows.row(row, &mut scratch)
                .iter()
                .chain(&[1.0])
                .map(|value| sign * value),
        );
    }
    let bounds: Vec<f64> = (0..data.len()).map(|row| c * data.weight(row)).collect();
    let mut w = Hinge::new(signed, rows.width() + 1)
        .solve(&bounds, &params, &data.meter("solving planes", 1))?
        .plane;
    let b = w.remove(rows.width());
    Ok(Plane {
        class: class.clone(),
        against: Some(against.clone()),
        w,
        b,
    })
}
