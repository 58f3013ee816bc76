//! Least squares by gradient descent: minimise ½ Σ (h(x) − y)² + ½ l2 ‖w‖², h(x) = w·x + b.

mod coordinates;
mod pass;
mod regression;
mod solver;

use std::ops::ControlFlow;

use linalg_core::Rows;
use serde::{Deserialize, Serialize};

use crate::Schedule;
use crate::error::{Error, Result, check_targets, not_negative, positive, require};
pub use regression::{Activation, Regression, Stop};

/// The settings of a fit by batch or stochastic gradient descent.
///
/// Without a [`step`](Self::step), the descent runs on standardised columns with a step that
/// cannot diverge, and reports weights in the caller's units. With one, it is the textbook rule
/// `w ← w + step · Σ (y − h(x)) x` on the rows as given, from zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descent {
    /// `None` is every row.
    batch_size: Option<usize>,
    shuffle: bool,
    seed: u64,
    step: Option<f64>,
    schedule: Option<Schedule>,
    l2: f64,
    bias: bool,
    activation: Activation,
    max_passes: usize,
    target_loss: f64,
    tolerance: f64,
}

impl Descent {
    /// Batch gradient descent (BGD): one step a pass, by the sum over all rows.
    pub fn batch() -> Self {
        Self {
            batch_size: None,
            shuffle: false,
            max_passes: 10_000,
            tolerance: 1e-8,
            ..Self::stochastic()
        }
    }

    /// Stochastic gradient descent (SGD): one step a row, in a new random order each pass.
    pub fn stochastic() -> Self {
        Self {
            batch_size: Some(1),
            shuffle: true,
            seed: 0,
            step: None,
            schedule: None,
            l2: 0.0,
            bias: true,
            activation: Activation::Identity,
            max_passes: 1000,
            target_loss: 0.0,
            tolerance: 1e-4,
        }
    }

    /// The least-mean-squares rule (LMS): one step a row, in the order given.
    pub fn lms() -> Self {
        Self::stochastic().shuffle(false)
    }

    /// Steps once for every `rows` rows, by the sum of their gradients.
    pub fn batch_size(mut self, rows: usize) -> Self {
        self.batch_size = Some(rows);
        self
    }

    /// Whether each pass takes the rows in a new random order.
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.shuffle = shuffle;
        self
    }

    /// The seed of the shuffle; 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The step (learning rate), applied to the rows as given.
    pub fn step(mut self, step: f64) -> Self {
        self.step = Some(step);
        self
    }

    /// How the step shrinks. By default it is constant, except that LMS and SGD with no step set
    /// use [`Schedule::Plateau`].
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.schedule = Some(schedule);
        self
    }

    /// The ridge penalty on the weights, as in ridge regression; the bias is not penalised.
    pub fn l2(mut self, l2: f64) -> Self {
        self.l2 = l2;
        self
    }

    /// Whether to fit a bias (an intercept); on by default.
    pub fn bias(mut self, bias: bool) -> Self {
        self.bias = bias;
        self
    }

    /// What `w·x + b` passes through; the identity by default.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.activation = activation;
        self
    }

    /// Stops after this many passes: 10,000 for BGD and otherwise 1,000 by default.
    pub fn max_passes(mut self, passes: usize) -> Self {
        self.max_passes = passes;
        self
    }

    /// Stops once a pass's loss is under this.
    pub fn target_loss(mut self, loss: f64) -> Self {
        self.target_loss = loss;
        self
    }

    /// BGD stops when its gradient has fallen to this share of the first (default 1e-8). LMS and
    /// SGD stop when three passes in a row improve the loss by less than this share (default
    /// 1e-4). Zero turns the rule off.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// Fits one target a row.
    pub fn fit<'a>(&self, rows: impl Into<Rows<'a>>, targets: &[f64]) -> Result<Regression> {
        self.fit_with_progress(rows, targets, |_| ControlFlow::Continue(()))
    }

    /// Fits, calling `progress` with the losses so far after each pass. `Break` cancels.
    pub fn fit_with_progress<'a>(
        &self,
        rows: impl Into<Rows<'a>>,
        targets: &[f64],
        mut progress: impl FnMut(&[f64]) -> ControlFlow<()>,
    ) -> Result<Regression> {
        let rows = rows.into();
        self.check()?;
        check_targets(rows.len(), targets)?;
        if targets.is_empty() {
            return Err(Error::Empty);
        }
        if self.activation == Activation::Threshold {
            for &target in targets {
                let binary = target == 0.0 || target == 1.0;
                require(
                    binary,
                    "a target of the threshold activation",
                    "0 or 1",
                    target,
                )?;
            }
        }
        solver::solve(self, rows, targets, &mut progress)
    }

    fn check(&self) -> Result<()> {
        self.step.map_or(Ok(()), |step| positive("step", step))?;
        self.schedule.map_or(Ok(()), Schedule::check)?;
        not_negative("l2", self.l2)?;
        not_negative("target_loss", self.target_loss)?;
        not_negative("tolerance", self.tolerance)?;
        require(self.batch_size != Some(0), "batch_size", "at least 1", 0)?;
        require(self.max_passes > 0, "max_passes", "at least 1", 0)
    }
}
