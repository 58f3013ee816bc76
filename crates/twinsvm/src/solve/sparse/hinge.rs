//! TWSVM on sparse rows, by the method of multipliers (Hestenes, 1969).
//!
//! Given a multiplier α for each row of the other class, its hinge is replaced by a smooth loss
//! of slope clamp(α + stiffness · (1 − target · f(x)), 0, 1). Newton steps minimise that, and the
//! slopes become the next multipliers. They are a dual point, which gives the duality gap.

use std::array::from_fn;

use linalg_core::conjugate::Lanes;

use super::Bundle;
use crate::{Report, Result};

/// A stiffer loss needs fewer new multipliers, but more passes for each Newton step.
const MOST_STIFFNESS: f64 = 100.0;
/// A Newton step is solved until its squared gradient has shrunk by this factor.
const STEP_ACCURACY: f64 = 0.03;

/// The smooth loss.
struct Smoothed<'a, const L: usize> {
    bundle: &'a Bundle<'a, L>,
    multipliers: Vec<Lanes<L>>,
    stiffness: Lanes<L>,
}

impl<const L: usize> Smoothed<'_, L> {
    /// The next multiplier of a row of the other class, where a plane has this value.
    #[inline(always)]
    fn pull(&self, row: usize, lane: usize, value: f64) -> f64 {
        let shortfall = 1.0 - self.bundle.target(row)[lane] * value;
        (self.multipliers[row][lane] + self.stiffness[lane] * shortfall).clamp(0.0, 1.0)
    }

    #[inline(always)]
    fn slope(&self, row: usize, lane: usize, value: f64) -> f64 {
        self.bundle.costs[row][lane]
            * match self.bundle.target(row)[lane] {
                0.0 => value,
                target => -target * self.pull(row, lane, value),
            }
    }

    fn curvature(&self, row: usize, lane: usize, value: f64) -> f64 {
        self.bundle.costs[row][lane]
            * match self.pull(row, lane, value) {
                _ if self.bundle.target(row)[lane] == 0.0 => 1.0,
                0.0 | 1.0 => 0.0,
                _ => self.stiffness[lane],
            }
    }

    /// The share of `step` that brings the planes near their lowest along it.
    fn search_line(&self, planes: &[Lanes<L>], values: &[Lanes<L>], step: &[Lanes<L>]) -> Lanes<L> {
        let regressions = &self.bundle.regressions;
        let (changes, linear, square) = (
            regressions.values(step),
            regressions.penalty(planes, step),
            regressions.penalty(step, step),
        );
        let derivative = |share: Lanes<L>| -> Lanes<L> {
            let loss = self.bundle.total(|row, lane| {
                let change = changes[row][lane];
                change * self.slope(row, lane, values[row][lane] + share[lane] * change)
            });
            from_fn(|lane| loss[lane] + linear[lane] + share[lane] * square[lane])
        };
        let (start, mut share) = (derivative([0.0; L]), [1.0; L]);
        // Shares and their derivatives on both sides of the lowest point. A search that stopped
        // short of it might never pass a kink, and the next step would be the same.
        let (mut short, mut long) = (start.map(|start| (0.0, start)), [None; L]);
        for _ in 0..40 {
            let (here, mut is_settled) = (derivative(share), true);
            for lane in (0..L).filter(|&lane| start[lane] < 0.0) {
                match here[lane] / -start[lane] {
                    0.1.. => long[lane] = Some((share[lane], here[lane])),
                    ..-0.1 => short[lane] = (share[lane], here[lane]),
                    _ => continue,
                }
                if let ((near, falls), Some((far, rises))) = (short[lane], long[lane]) {
                    share[lane] = near + (far - near) * (falls / (falls - rises)).clamp(0.3, 0.7);
                    is_settled = false;
                }
            }
            if is_settled {
                break;
            }
        }
        share
    }
}

impl<const L: usize> Bundle<'_, L> {
    /// Moves the planes to the minimum.
    pub(super) fn hinge(&self, planes: &mut [Lanes<L>]) -> Result<Report> {
        let (regressions, costs, len) = (&self.regressions, &self.costs, self.costs.len());
        let tolerance = self.shared.group.source.params.tolerance;
        let at_zero = self.total(|row, lane| costs[row][lane] * self.target(row)[lane].abs());
        let weight = self.total(|row, lane| costs[row][lane]);
        let mut loss = Smoothed {
            bundle: self,
            multipliers: vec![[0.0; L]; len],
            stiffness: [1.0; L],
        };
        let (mut passes, mut may_renew, mut last_slack) = (0, false, [f64::MAX; L]);
        loop {
            let (values, mut gradient) = (regressions.values(planes), planes.to_vec());
            let slope = |row, values: Lanes<L>| from_fn(|lane| loss.slope(row, lane, values[lane]));
            regressions.gradient(planes, slope, &mut gradient);
            let mut step = gradient.clone();
            let lengths = regressions.precondition(&gradient, weight, &mut step);
            passes += 1;

            let shortfall =
                |row: usize, lane: usize| 1.0 - self.target(row)[lane] * values[row][lane];
            let errors = self.total(|row, lane| match self.target(row)[lane] {
                0.0 => 0.5 * costs[row][lane] * values[row][lane].powi(2),
                _ => costs[row][lane] * shortfall(row, lane).max(0.0),
            });
            let slack = self.total(|row, lane| {
                let (pull, shortfall) = (
                    loss.pull(row, lane, values[row][lane]),
                    shortfall(row, lane),
                );
                costs[row][lane]
                    * self.target(row)[lane].abs()
                    * (shortfall.max(0.0) - pull * shortfall)
            });
            let penalty = regressions.penalty(planes, planes);
            // Without a ridge the minimum may be all but zero.
            let least = if self.has_ridge {
                0.0
            } else {
                tolerance.sqrt()
            };
            let objective: Lanes<L> =
                from_fn(|lane| (errors[lane] + 0.5 * penalty[lane]).max(least * at_zero[lane]));
            let unsolved = self.gaps(lengths, objective, at_zero);
            let report = self.report(
                from_fn(|lane| unsolved[lane] + slack[lane] / objective[lane]),
                passes,
            );
            // Another step would take two passes.
            if self.is_final(Report {
                passes: passes + 1,
                ..report
            })? {
                return Ok(report);
            }

            // Multipliers are renewed only once their change outweighs what is left unsolved.
            let change = self.total(|row, lane| {
                let moved = loss.pull(row, lane, values[row][lane]) - loss.multipliers[row][lane];
                0.5 * costs[row][lane] * self.target(row)[lane].abs() * moved * moved
            });
            let is_due = |&lane: &usize| {
                lengths.estimate[lane]
                    <= (0.1 * slack[lane]).min(change[lane] / loss.stiffness[lane])
                    && slack[lane] > 0.5 * tolerance * objective[lane]
            };
            let due: Vec<usize> = (0..L).filter(is_due).collect();
            if std::mem::take(&mut may_renew) && !due.is_empty() {
                for lane in due {
                    for (row, values) in values.iter().enumerate() {
                        loss.multipliers[row][lane] = loss.pull(row, lane, values[lane]);
                    }
                    if slack[lane] > 0.5 * std::mem::replace(&mut last_slack[lane], slack[lane]) {
                        loss.stiffness[lane] = (2.0 * loss.stiffness[lane]).min(MOST_STIFFNESS);
                    }
                }
                continue;
            }
            let curvature =
                |row: usize| from_fn(|lane| loss.curvature(row, lane, values[row][lane]));
            let curvature: Vec<Lanes<L>> = (0..len).map(curvature).collect();
            step.fill([0.0; L]);
            regressions.descend(&mut step, gradient, &curvature, |now, _| {
                passes += 1;
                let converged =
                    (0..L).all(|lane| now.estimate[lane] <= STEP_ACCURACY * lengths.estimate[lane]);
                // The last pass is kept for the gap.
                self.is_final(Report {
                    passes: passes + 1,
                    converged,
                    ..report
                })
            })?;
            let share = loss.search_line(planes, &values, &step);
            for (plane, step) in planes.iter_mut().zip(step) {
                *plane = from_fn(|lane| plane[lane] + share[lane] * step[lane]);
            }
            may_renew = true;
        }
    }
}
