//! The hinge-loss problem min ½‖v‖² + Σ Cᵢ max(0, 1 − uᵢ · v), through its dual
//! max Σ αᵢ − ½‖Σ αᵢ uᵢ‖² with 0 ≤ αᵢ ≤ Cᵢ.
//!
//! The solver is dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and
//! Sundararajan, 2008). It stops on the duality gap, computed over every row. Where it crawls, as
//! without a ridge on columns that one class never varies, Newton steps finish the job.

mod interior;

use linalg_core::simd::{axpy, dot};
use linalg_core::{Buffer, vectorised};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use self::interior::Interior;
use super::plane::{Plane, Report, Solution};
use crate::progress::Meter;
use crate::{Dataset, Error, Params, Result};

/// Descent gets this many passes, or one for each dimension, before Newton steps are tried. By
/// then it has cost more than they will.
const DESCENT_PASSES: usize = 1000;
/// Newton steps that have not converged by then have met the limits of rounding.
const NEWTON_STEPS: usize = 100;

/// The rows of the problem, with the dual point that the last solve reached.
pub(super) struct Hinge {
    rows: Buffer,
    dim: usize,
    squares: Vec<f64>,
    alpha: Vec<f64>,
    v: Vec<f64>,
}

impl Hinge {
    pub(super) fn new(rows: Buffer, dim: usize) -> Self {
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
        let mut newton_at = DESCENT_PASSES.max(self.dim) * len;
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
            if visits >= newton_at {
                newton_at = usize::MAX;
                if let Some(solution) = self.newton(bounds, params, visits.div_ceil(len), meter)? {
                    return Ok(solution);
                }
            }
            gap_wanted = (0.02 * gap).max(0.3 * params.tolerance * primal);
            meter.advance(0)?;
        }
    }

    /// Solves afresh by Newton steps, which count as passes after those `done`. Unless they reach
    /// the tolerance, the descent is left as it was.
    fn newton(
        &mut self,
        bounds: &[f64],
        params: &Params,
        done: usize,
        meter: &Meter,
    ) -> Result<Option<Solution>> {
        let mut point = Interior::new(&self.rows, self.dim, bounds);
        for passes in done + 1..=params.max_passes.min(done + NEWTON_STEPS) {
            meter.advance(0)?;
            match point.step(meter) {
                Err(Error::Numerical(_)) => break,
                stepped => stepped?,
            }
            let alpha: Vec<f64> = point
                .alpha()
                .zip(bounds)
                .map(|(alpha, bound)| alpha.min(*bound))
                .collect();
            let gap = self.relative_gap(&point.v, &alpha, bounds);
            if gap <= params.tolerance {
                let report = Report {
                    duality_gap: Some(gap),
                    passes,
                    converged: true,
                    rebuilds: 0,
                };
                let plane = point.v;
                self.alpha = alpha;
                return Ok(Some(Solution { plane, report }));
            }
        }
        Ok(None)
    }

    /// The gap between any plane and any dual point, over the plane's objective. Large rows
    /// magnify the rounding of α, so Σ αᵢ uᵢ would be a worse plane than the one Newton steps keep.
    fn relative_gap(&self, v: &[f64], alpha: &[f64], bounds: &[f64]) -> f64 {
        let (mut gap, mut loss, mut apart) = (0.0, 0.0, v.to_vec());
        vectorised!(|simd| {
            for (index, row) in self.rows.chunks_exact(self.dim).enumerate() {
                let slope = dot(simd, row, v) - 1.0;
                gap += row_gap(alpha[index], bounds[index], slope);
                loss += bounds[index] * (-slope).max(0.0);
                axpy(simd, -alpha[index], row, &mut apart);
            }
            (gap + 0.5 * dot(simd, &apart, &apart)) / (loss + 0.5 * dot(simd, v, v))
        })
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
    let (rows, mut scratch, dim) = (data.rows(), Vec::new(), data.rows().width() + 1);
    rows.check_finite()?;
    let mut signed = Buffer::zeros(rows.len() * dim);
    for (row, out) in signed.chunks_exact_mut(dim).enumerate() {
        let sign = if data.ids()[row] == 1 { 1.0 } else { -1.0 };
        for (out, value) in out
            .iter_mut()
            .zip(rows.row(row, &mut scratch).iter().chain(&[1.0]))
        {
            *out = sign * value;
        }
    }
    let bounds: Vec<f64> = (0..data.len()).map(|row| c * data.weight(row)).collect();
    let mut w = Hinge::new(signed, dim)
        .solve(&bounds, &params, &data.meter("solving planes", 1))?
        .plane;
    let b = w.remove(rows.width());
    Ok(Plane {
        class: class.clone(),
        against: Some(against.clone()),
        cell: 0,
        w,
        b,
    })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// Rows of eight values that mostly lie on one side. The last four are sparse, and `scale` big.
    fn problem(scale: f64) -> Hinge {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
        let mut value = |index: usize| match index % 8 {
            ..4 => rng.random_range(-0.7..1.0),
            _ => scale * rng.random_range(-1.0..1.0) * f64::from(rng.random_bool(0.4)),
        };
        let mut rows = Buffer::zeros(200 * 8);
        (0..rows.len()).for_each(|index| rows[index] = value(index));
        Hinge::new(rows, 8)
    }

    #[test]
    fn newton_steps_find_the_plane_that_descent_does() {
        let (params, meter) = (Params::default().tolerance(1e-10), Meter::new(None, "", 1));
        let bounds: Vec<f64> = (0..200).map(|row| 0.01 * f64::from(1 + row % 3)).collect();
        let descended = problem(1.0).solve(&bounds, &params, &meter).unwrap();
        assert!(descended.report.passes < DESCENT_PASSES);
        let stepped = problem(1.0)
            .newton(&bounds, &params, 0, &meter)
            .unwrap()
            .unwrap();
        for (a, b) in descended.plane.iter().zip(&stepped.plane) {
            assert!((a - b).abs() < 1e-4, "{a} {b}");
        }
    }

    #[test]
    fn columns_of_very_different_sizes_converge() {
        let meter = Meter::new(None, "", 1);
        let report = |params| {
            problem(1e4)
                .solve(&[1.0; 200], &params, &meter)
                .unwrap()
                .report
        };
        assert!(!report(Params::default().max_passes(DESCENT_PASSES)).converged);
        assert!(report(Params::default()).converged);
    }
}
