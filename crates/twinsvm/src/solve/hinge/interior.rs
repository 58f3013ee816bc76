//! The hinge-loss problem by a primal–dual interior-point method, with Mehrotra's corrector.
//!
//! A step costs as much as summing the rows' moments, but the number of steps does not grow with
//! the condition of the problem. With the slack sᵢ = uᵢ · v + ξᵢ − 1 and βᵢ = Cᵢ − αᵢ, it follows
//! v = Σ αᵢ uᵢ and αᵢ sᵢ = βᵢ ξᵢ = μ as μ falls to 0.

use linalg_core::simd::{axpy, dot};
use linalg_core::{Batch, Cholesky, Penalty, Ridge, Rows, Term, vectorised};

use crate::Result;
use crate::progress::Meter;

/// How much of the way to the boundary a step may go.
const REACH: f64 = 0.99;
/// The problem has no bias. A penalty this large holds that of a [`Ridge`] at 0.
const PINNED: f64 = 1e200;

/// One row's variables, which stay positive, or their changes in a step.
#[derive(Clone, Copy, Default)]
struct Row {
    alpha: f64,
    beta: f64,
    slack: f64,
    loss: f64,
}

impl Row {
    fn values(self) -> [f64; 4] {
        [self.alpha, self.beta, self.slack, self.loss]
    }

    fn moved(self, change: &Self, length: f64) -> Self {
        Self {
            alpha: self.alpha + length * change.alpha,
            beta: self.beta + length * change.beta,
            slack: self.slack + length * change.slack,
            loss: self.loss + length * change.loss,
        }
    }

    fn products(self) -> f64 {
        self.alpha * self.slack + self.beta * self.loss
    }
}

/// A point inside the feasible region, on its way to the solution.
pub(super) struct Interior<'a> {
    rows: &'a [f64],
    state: Vec<Row>,
    pub v: Vec<f64>,
}

impl<'a> Interior<'a> {
    pub fn new(rows: &'a [f64], dim: usize, bounds: &[f64]) -> Self {
        let start = |bound: &f64| Row {
            alpha: bound / 2.0,
            beta: bound / 2.0,
            slack: 1.0,
            loss: 2.0,
        };
        Self {
            rows,
            state: bounds.iter().map(start).collect(),
            v: vec![0.0; dim],
        }
    }

    pub fn alpha(&self) -> impl Iterator<Item = f64> {
        self.state.iter().map(|row| row.alpha)
    }

    /// One Newton step. It fails once rounding has made its system singular.
    pub fn step(&mut self, meter: &Meter) -> Result<()> {
        let weight = |row: &Row| (row.loss / row.beta + row.slack / row.alpha).recip();
        let weights: Vec<f64> = self.state.iter().map(weight).collect();
        let factor = self.factor(&weights, meter)?;

        // A trial step towards μ = 0 shows how far μ can fall, and what the products' curvature is.
        let (_, trial) =
            self.direction(&factor, &weights, 0.0, &vec![Row::default(); weights.len()]);
        let length = self.longest(&trial);
        let now: f64 = self.state.iter().map(|row| row.products()).sum();
        let after = self
            .state
            .iter()
            .zip(&trial)
            .map(|(row, change)| row.moved(change, length));
        let fall = after.map(Row::products).sum::<f64>() / now;
        let mu = fall.powi(3) * now / (2 * weights.len()) as f64;

        let (shift, changes) = self.direction(&factor, &weights, mu, &trial);
        let length = REACH * self.longest(&changes);
        vectorised!(|simd| axpy(simd, length, &shift, &mut self.v));
        for (row, change) in self.state.iter_mut().zip(&changes) {
            *row = row.moved(change, length);
        }
        Ok(())
    }

    /// Factors I + Σ weightᵢ uᵢ uᵢᵀ.
    fn factor(&self, weights: &[f64], meter: &Meter) -> Result<Cholesky> {
        let dim = self.v.len();
        let batch = Batch {
            rows: Rows::new(self.rows, dim)?,
            groups: &vec![0; weights.len()],
            group_count: 1,
            weights: Some(weights),
            map: None,
            proceed: &|_| meter.poll().is_continue(),
        };
        let moments = batch.moments()?;
        let term = |moments| Term {
            moments,
            factor: 1.0,
            target: 0.0,
        };
        Ok(Cholesky::new(&Ridge {
            terms: vec![term(
                moments[0]
                    .as_ref()
                    .ok_or(linalg_core::Error::NotPositiveDefinite)?,
            )],
            penalty: Penalty {
                dense: None,
                diagonal: vec![1.0; dim],
                bias: PINNED,
                anchor: vec![0.0; dim],
            },
            origin: &vec![0.0; dim],
        })?)
    }

    /// The changes to v and to each row that aim at `mu`, less the second-order terms of `trial`.
    fn direction(
        &self,
        factor: &Cholesky,
        weights: &[f64],
        mu: f64,
        trial: &[Row],
    ) -> (Vec<f64>, Vec<Row>) {
        let dim = self.v.len();
        let rows = || self.rows.chunks_exact(dim);
        let mut right: Vec<f64> = self.v.iter().map(|value| -value).collect();
        // Each row's change if v stayed as it is.
        let mut changes = vec![Row::default(); weights.len()];
        vectorised!(|simd| for (index, u) in rows().enumerate() {
            let (row, trial) = (self.state[index], trial[index]);
            let slack = (mu - trial.alpha * trial.slack) / row.alpha - row.slack;
            let loss = (mu - trial.beta * trial.loss) / row.beta - row.loss;
            let residual = dot(simd, u, &self.v) + row.loss - 1.0 - row.slack;
            let alpha = weights[index] * (slack - loss - residual);
            axpy(simd, row.alpha + alpha, u, &mut right);
            changes[index] = Row {
                alpha,
                beta: 0.0,
                slack,
                loss,
            };
        });
        let mut whitened = vec![0.0; dim + 1];
        factor.whiten(&right, &vec![0.0; dim], &mut whitened);
        let mut shift = factor.plane(whitened);
        shift.truncate(dim);
        vectorised!(|simd| for (index, u) in rows().enumerate() {
            let (row, change) = (self.state[index], &mut changes[index]);
            change.alpha -= weights[index] * dot(simd, u, &shift);
            change.beta = -change.alpha;
            change.slack -= row.slack / row.alpha * change.alpha;
            change.loss -= row.loss / row.beta * change.beta;
        });
        (shift, changes)
    }

    /// The longest step, up to 1, that leaves no variable negative.
    fn longest(&self, changes: &[Row]) -> f64 {
        let pairs = |(row, change): (&Row, &Row)| row.values().into_iter().zip(change.values());
        let falling = self
            .state
            .iter()
            .zip(changes)
            .flat_map(pairs)
            .filter(|(_, change)| *change < 0.0);
        falling
            .map(|(value, change)| -value / change)
            .fold(1.0, f64::min)
    }
}
