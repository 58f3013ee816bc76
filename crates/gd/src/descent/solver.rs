//! The loop over passes: choosing the step, noticing divergence, and stopping.

use std::ops::ControlFlow;

use linalg_core::Rows;
use linalg_core::simd::Aligned;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::coordinates::Coordinates;
use super::pass::{Curvature, LargestRow, Problem, Steps};
use super::{Activation, Descent, Regression, Stop};
use crate::Schedule;
use crate::error::{Error, Result};

/// Fruitless passes in a row that end LMS and SGD.
const PATIENCE: i32 = 3;
/// A loss this far below that of the starting weights is rounding error.
const EXACT_FIT: f64 = 1e-24;
/// Enough for the estimate to pass half the largest eigenvalue, which is all stability needs.
const POWER_ITERATIONS: usize = 12;

pub(super) fn solve(
    settings: &Descent,
    rows: Rows,
    targets: &[f64],
    progress: &mut dyn FnMut(&[f64]) -> ControlFlow<()>,
) -> Result<Regression> {
    let mut solver = Solver::new(settings, rows, targets, Coordinates::new(settings, rows)?);
    let start_loss = solver.start_loss();
    let largest_row = solver.problem.pass(LargestRow(0.0)).0;
    if !(largest_row + start_loss).is_finite() {
        rows.check_finite()?;
        return Err(Error::Overflow);
    }
    let step = settings
        .step
        .unwrap_or_else(|| solver.stable_step(largest_row));
    let linear = settings.activation == Activation::Identity;
    let noisy = settings.batch_size.is_some() && linear;
    let schedule = settings.schedule.unwrap_or(match settings.step {
        None if noisy => Schedule::Plateau,
        _ => Schedule::Constant,
    });

    let automatic = noisy && settings.step.is_none() && settings.schedule.is_none();

    let mut losses = Vec::new();
    let (mut best, mut to_beat) = (f64::INFINITY, f64::INFINITY);
    let (mut plateaus, mut fruitless) = (0, 0);
    let mut first_gradient = None;
    let stop = loop {
        if settings.shuffle {
            solver.problem.order.shuffle(&mut solver.rng);
        }
        // If the passes run out, the noise of a large step must not stay in the weights.
        let ease = automatic && losses.len() + 1 == settings.max_passes;
        let (loss, gradient) =
            solver.pass(step * schedule.factor(losses.len() as u64, plateaus), ease);
        losses.push(loss);
        if progress(&losses).is_break() {
            return Err(Error::Cancelled);
        }
        if loss < to_beat * (1.0 - settings.tolerance) {
            fruitless = 0;
        } else {
            fruitless += 1;
            plateaus += 1;
        }
        best = best.min(loss);
        // A large step can be lucky once, and must not hide the steady gains of a smaller one.
        to_beat = if schedule == Schedule::Plateau {
            loss
        } else {
            best
        };
        let settled = match settings.batch_size {
            None => gradient <= settings.tolerance * *first_gradient.get_or_insert(gradient),
            Some(_) => (noisy && fruitless >= PATIENCE) || loss <= EXACT_FIT * start_loss,
        };
        if loss < settings.target_loss {
            break Stop::TargetLoss;
        } else if settled && settings.tolerance > 0.0 {
            break Stop::Converged;
        } else if losses.len() == settings.max_passes || !loss.is_finite() {
            break Stop::MaxPasses;
        }
    };

    let (weights, bias) = solver.problem.coordinates.restore(&solver.theta);
    let finite = weights.iter().all(|w| w.is_finite()) && bias.is_finite();
    if settings.step.is_some() && step > solver.bounded_step(largest_row) {
        // A stable BGD only ever falls; steps by rows may hover somewhat above their start.
        let ceiling = if noisy {
            4.0 * start_loss
        } else {
            best * 1.001 + EXACT_FIT * start_loss
        };
        let held = finite && (!linear || solver.pass(0.0, false).0 <= ceiling);
        if !held {
            return Err(Error::Diverged {
                step,
                usable: solver.stable_step(largest_row),
            });
        }
    }
    if !finite {
        return Err(Error::Overflow);
    }
    Ok(Regression {
        weights,
        bias,
        activation: settings.activation,
        losses,
        stop,
    })
}

struct Solver<'a> {
    settings: &'a Descent,
    problem: Problem<'a>,
    batch_size: usize,
    /// One row's share of each coordinate's penalty; empty without one.
    penalties: Vec<f64>,
    theta: Aligned,
    direction: Aligned,
    rng: Xoshiro256PlusPlus,
}

impl<'a> Solver<'a> {
    fn new(
        settings: &'a Descent,
        rows: Rows<'a>,
        targets: &'a [f64],
        coordinates: Coordinates,
    ) -> Self {
        let count = targets.len();
        let mut theta = Aligned::zeros(coordinates.dim());
        if settings.step.is_none() && settings.bias && settings.activation == Activation::Identity {
            // With centred columns this is already the best bias.
            theta[coordinates.bias_index()] = targets.iter().sum::<f64>() / count as f64;
        }
        Self {
            settings,
            batch_size: settings.batch_size.unwrap_or(count).min(count),
            penalties: match settings.l2 {
                0.0 => Vec::new(),
                l2 => coordinates.penalties(l2 / count as f64),
            },
            theta,
            direction: Aligned::zeros(coordinates.dim()),
            problem: Problem {
                rows,
                targets,
                coordinates,
                order: (0..count).collect(),
            },
            rng: Xoshiro256PlusPlus::seed_from_u64(settings.seed),
        }
    }

    fn start_loss(&self) -> f64 {
        let bias = self.theta[self.problem.coordinates.bias_index()];
        let targets = self.problem.targets;
        targets.iter().map(|y| (y - bias).powi(2)).sum::<f64>() / targets.len() as f64
    }

    /// Returns the loss of the pass and the length of its last batch's gradient. To `ease` is
    /// to take the step evenly down to nearly zero.
    fn pass(&mut self, step: f64, ease: bool) -> (f64, f64) {
        let penalty: f64 = self
            .penalties
            .iter()
            .zip(&*self.theta)
            .map(|(p, t)| p * t * t)
            .sum();
        let mut steps = self.problem.pass(Steps {
            theta: &mut self.theta,
            direction: &mut self.direction,
            penalties: &self.penalties,
            activation: self.settings.activation,
            step,
            easing: if ease {
                step / (self.problem.targets.len() + self.batch_size) as f64
            } else {
                0.0
            },
            // BGD takes its one step below, even on a single row.
            batch_size: self.settings.batch_size.unwrap_or(usize::MAX),
            pending: 0,
            squared_error: 0.0,
        });
        let gradient = steps.flush(pulp::Scalar::new());
        (
            steps.squared_error / self.problem.targets.len() as f64 + penalty,
            gradient,
        )
    }

    /// A step with which no batch can overshoot its own minimum.
    fn bounded_step(&self, largest_row: f64) -> f64 {
        let penalty = self.penalties.iter().copied().fold(0.0, f64::max);
        match self.batch_size as f64 * (largest_row + penalty) {
            0.0 => 1.0,
            curvature => curvature.recip(),
        }
    }

    /// The bounded step, or for a full batch the far larger 1 / (largest eigenvalue).
    fn stable_step(&mut self, largest_row: f64) -> f64 {
        let bounded = self.bounded_step(largest_row);
        if self.batch_size < self.problem.targets.len() {
            return bounded;
        }
        let length = |v: &[f64]| v.iter().map(|x| x * x).sum::<f64>().sqrt();
        let mut vector: Vec<f64> = self
            .theta
            .iter()
            .map(|_| self.rng.random_range(-1.0..1.0))
            .collect();
        for _ in 0..POWER_ITERATIONS {
            let norm = length(&vector);
            let unit: Vec<f64> = vector.iter().map(|x| x / norm).collect();
            vector.fill(0.0);
            for ((v, u), penalty) in vector.iter_mut().zip(&unit).zip(&self.penalties) {
                *v = self.batch_size as f64 * penalty * u;
            }
            self.problem.pass(Curvature {
                vector: &unit,
                product: &mut vector,
            });
        }
        // On all-zero rows the estimate is NaN, which `max` ignores.
        length(&vector).recip().max(bounded)
    }
}
