//! The settings of the three filters.

use serde::{Deserialize, Serialize};

use super::gradient::{Gradient, StepRule};
use super::recursive::Recursive;
use super::{Algorithm, Filter};
use crate::Schedule;
use crate::error::{Result, require};

const MAX_TAPS: usize = 1 << 24;
/// RLS keeps a taps × taps matrix, 512 MB at this size.
const MAX_RLS_TAPS: usize = 1 << 13;

/// The least-mean-squares filter: `w ← w + step · e · x`, where `e` is the desired sample less
/// the output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lms {
    taps: usize,
    step: Option<f64>,
    l2: f64,
    schedule: Schedule,
}

impl Lms {
    /// A filter with `taps` weights, all zero.
    pub fn new(taps: usize) -> Self {
        Self {
            taps,
            step: None,
            l2: 0.0,
            schedule: Schedule::Constant,
        }
    }

    /// A fixed step. The default is ½ over the recent peak of `‖x‖²`, stable at any signal level.
    pub fn step(mut self, step: f64) -> Self {
        self.step = Some(step);
        self
    }

    /// Leaks the weights towards zero: each sample first multiplies them by `1 − step · l2`.
    pub fn l2(mut self, l2: f64) -> Self {
        self.l2 = l2;
        self
    }

    /// How the step shrinks with the number of samples; constant by default.
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.schedule = schedule;
        self
    }

    /// Checks the settings and makes the filter.
    pub fn build(&self) -> Result<Filter> {
        let rule = self.step.map_or(StepRule::Peak, StepRule::Fixed);
        gradient_filter(self.taps, rule, self.l2, self.schedule)
    }
}

/// The normalised LMS filter: `w ← w + step · e · x / (epsilon + ‖x‖²)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nlms {
    taps: usize,
    step: f64,
    epsilon: Option<f64>,
    l2: f64,
    schedule: Schedule,
}

impl Nlms {
    /// A filter with `taps` weights, all zero.
    pub fn new(taps: usize) -> Self {
        Self {
            taps,
            step: 0.5,
            epsilon: None,
            l2: 0.0,
            schedule: Schedule::Constant,
        }
    }

    /// The share of each error that is corrected, between 0 and 2; ½ by default.
    pub fn step(mut self, step: f64) -> Self {
        self.step = step;
        self
    }

    /// Damps the steps on faint input. The default is a thousandth of the recent peak of `‖x‖²`.
    pub fn epsilon(mut self, epsilon: f64) -> Self {
        self.epsilon = Some(epsilon);
        self
    }

    /// Leaks the weights towards zero, as [`Lms::l2`] does; `l2` is also added to `epsilon`.
    pub fn l2(mut self, l2: f64) -> Self {
        self.l2 = l2;
        self
    }

    /// How the step shrinks with the number of samples; constant by default.
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.schedule = schedule;
        self
    }

    /// Checks the settings and makes the filter.
    pub fn build(&self) -> Result<Filter> {
        let rule = StepRule::Normalised {
            step: self.step,
            epsilon: self.epsilon,
        };
        gradient_filter(self.taps, rule, self.l2, self.schedule)
    }
}

fn gradient_filter(taps: usize, rule: StepRule, l2: f64, schedule: Schedule) -> Result<Filter> {
    require(
        (1..=MAX_TAPS).contains(&taps),
        "taps",
        "from 1 to 16,777,216",
        taps,
    )?;
    Ok(Filter::new(
        taps,
        Algorithm::Gradient(Gradient::new(rule, l2, schedule)?),
    ))
}

/// The recursive least-squares filter: after every sample the weights minimise
/// `Σ forgettingᵃᵍᵉ · e²`. It costs taps² a sample and converges in a few times `taps` samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rls {
    taps: usize,
    forgetting: f64,
    delta: Option<f64>,
}

impl Rls {
    /// A filter with `taps` weights, all zero.
    pub fn new(taps: usize) -> Self {
        Self {
            taps,
            forgetting: 0.999,
            delta: None,
        }
    }

    /// The weight of a sample relative to the next, from ½ to 1 (never forget); 0.999 by default.
    pub fn forgetting(mut self, forgetting: f64) -> Self {
        self.forgetting = forgetting;
        self
    }

    /// The starting ridge: the inverse correlation matrix begins as `I / delta`. The default is a
    /// hundredth of the square of each tap's first input, which suits any signal level.
    pub fn delta(mut self, delta: f64) -> Self {
        self.delta = Some(delta);
        self
    }

    /// Checks the settings and makes the filter.
    pub fn build(&self) -> Result<Filter> {
        let taps = self.taps;
        require(
            (1..=MAX_RLS_TAPS).contains(&taps),
            "taps",
            "from 1 to 8,192 for RLS",
            taps,
        )?;
        let recursive = Recursive::new(taps, self.forgetting, self.delta)?;
        Ok(Filter::new(taps, Algorithm::Recursive(recursive)))
    }
}
