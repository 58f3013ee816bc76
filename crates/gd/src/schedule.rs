//! How the step shrinks.

use serde::{Deserialize, Serialize};

use crate::error::{Result, positive};

/// How the step shrinks with time `t`, which counts passes in a [`Descent`](crate::Descent) and
/// samples in a [`Filter`](crate::Filter), from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Schedule {
    /// The step never changes.
    Constant,
    /// `step / (1 + t / scale)`, for the given scale.
    InverseTime(f64),
    /// `step / √(1 + t / scale)`, for the given scale.
    InverseSqrt(f64),
    /// The step halves each time `t` grows by the given scale.
    Exponential(f64),
    /// The step falls to a fifth after each pass that does not improve the loss. Not for filters,
    /// which have no passes.
    Plateau,
}

impl Schedule {
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Constant | Self::Plateau => Ok(()),
            Self::InverseTime(scale) | Self::InverseSqrt(scale) | Self::Exponential(scale) => {
                positive("the schedule's scale", scale)
            }
        }
    }

    /// The share of the first step that is left after `time`, and `plateaus` fruitless passes.
    #[inline(always)]
    pub(crate) fn factor(self, time: u64, plateaus: i32) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::InverseTime(scale) => scale / (scale + time as f64),
            Self::InverseSqrt(scale) => (scale / (scale + time as f64)).sqrt(),
            Self::Exponential(scale) => (-(time as f64) / scale).exp2(),
            Self::Plateau => 0.2_f64.powi(plateaus),
        }
    }
}
