//! The fitted model.

use linalg_core::simd::{all_finite, dot};
use linalg_core::{Rows, vectorised};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_width};

/// What `w·x + b` passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    /// Nothing: linear regression.
    Identity,
    /// 1 above zero and otherwise 0: the perceptron.
    Threshold,
}

impl Activation {
    #[inline(always)]
    pub(super) fn apply(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Threshold => f64::from(value > 0.0),
        }
    }
}

/// Why a descent stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// A pass's loss was under the target.
    TargetLoss,
    /// Progress fell below the tolerance.
    Converged,
    /// The passes ran out first.
    MaxPasses,
}

/// A linear model fitted by a [`Descent`](crate::Descent), with the history of the fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    pub(super) weights: Vec<f64>,
    pub(super) bias: f64,
    pub(super) activation: Activation,
    pub(super) losses: Vec<f64>,
    pub(super) stop: Stop,
}

impl Regression {
    /// One weight a column, in the caller's units.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The bias, or 0 if none was fitted.
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// The loss of each pass: the mean squared error, with each row's error taken before its own
    /// step, plus `l2 ‖w‖² / rows`.
    pub fn losses(&self) -> &[f64] {
        &self.losses
    }

    /// Why the fit stopped.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The model's output for each row.
    pub fn predict<'a>(&self, rows: impl Into<Rows<'a>>) -> Result<Vec<f64>> {
        let rows = rows.into();
        check_width(self.weights.len(), rows.width())?;
        let mut scratch = Vec::new();
        let mut sums = vec![self.bias; rows.len()];
        vectorised!(|simd| for (i, sum) in sums.iter_mut().enumerate() {
            *sum += dot(simd, &self.weights, rows.row(i, &mut scratch));
        });
        if !all_finite(&sums) {
            rows.check_finite()?;
            return Err(Error::Overflow);
        }
        Ok(sums
            .into_iter()
            .map(|sum| self.activation.apply(sum))
            .collect())
    }
}
