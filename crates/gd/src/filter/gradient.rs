//! LMS and NLMS, which differ only in how they choose each sample's step.

use linalg_core::simd::{axpy, dot};
use linalg_core::vectorised;
use pulp::Simd;
use serde::{Deserialize, Serialize};

use super::inputs::Samples;
use crate::Schedule;
use crate::error::{Error, Result, not_negative, positive, require};

/// The peak of ‖x‖² halves in 7,000 samples, so one click does not freeze the filter for good.
const PEAK_DECAY: f64 = 0.9999;
/// Keeps the peak normal, and steps finite, through any silence.
const FAINTEST_PEAK: f64 = 1e-200;
/// An output this many times any desired value so far, at an unstable step, is divergence.
const RUNAWAY: f64 = 100.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum StepRule {
    Fixed(f64),
    /// ½ over the recent peak of ‖x‖².
    Peak,
    Normalised {
        step: f64,
        epsilon: Option<f64>,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Gradient {
    rule: StepRule,
    l2: f64,
    schedule: Schedule,
    samples: u64,
    peak_power: f64,
    peak_desired: f64,
}

impl Gradient {
    pub(super) fn new(rule: StepRule, l2: f64, schedule: Schedule) -> Result<Self> {
        let gradient = Self {
            rule,
            l2,
            schedule,
            samples: 0,
            peak_power: 0.0,
            peak_desired: 0.0,
        };
        gradient.check()?;
        Ok(gradient)
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.rule {
            StepRule::Fixed(step) => positive("step", step)?,
            StepRule::Peak => {}
            StepRule::Normalised { step, epsilon } => {
                require(
                    step > 0.0 && step < 2.0,
                    "the step of NLMS",
                    "between 0 and 2",
                    step,
                )?;
                epsilon.map_or(Ok(()), |epsilon| positive("epsilon", epsilon))?;
            }
        }
        not_negative("l2", self.l2)?;
        let timed = self.schedule != Schedule::Plateau;
        require(
            timed,
            "a filter's schedule",
            "a function of time",
            self.schedule,
        )?;
        self.schedule.check()
    }

    pub(super) fn run(
        &mut self,
        weights: &mut [f64],
        samples: Samples,
        outputs: &mut [f64],
    ) -> Result<()> {
        let outcome = vectorised!(|simd| self.run_with(simd, weights, samples, outputs));
        match (outcome, self.rule) {
            (Some(state), _) if state.peak_power.is_finite() => {
                *self = state;
                Ok(())
            }
            (None, StepRule::Fixed(step)) => {
                match (samples.inputs.peak_power() + self.l2).recip() {
                    0.0 => Err(Error::Overflow),
                    usable => Err(Error::Diverged { step, usable }),
                }
            }
            _ => Err(Error::Overflow),
        }
    }

    #[inline(always)]
    fn next_step<S: Simd>(&mut self, simd: S, x: &[f64]) -> f64 {
        let step = match self.rule {
            StepRule::Fixed(step) => step,
            StepRule::Peak => {
                self.observe_power(simd, x);
                0.5 / (self.peak_power + self.l2)
            }
            StepRule::Normalised { step, epsilon } => {
                let power = self.observe_power(simd, x);
                step / (power + epsilon.unwrap_or(1e-3 * self.peak_power) + self.l2)
            }
        };
        let factor = self.schedule.factor(self.samples, 0);
        self.samples = self.samples.wrapping_add(1);
        step * factor
    }

    #[inline(always)]
    fn observe_power<S: Simd>(&mut self, simd: S, x: &[f64]) -> f64 {
        let power = dot(simd, x, x);
        self.peak_power = (self.peak_power * PEAK_DECAY).max(power.max(FAINTEST_PEAK));
        power
    }

    /// Fills the outputs and gives the new state, unless they ran away.
    #[inline(always)]
    fn run_with<S: Simd>(
        mut self,
        simd: S,
        weights: &mut [f64],
        samples: Samples,
        outputs: &mut [f64],
    ) -> Option<Self> {
        let Samples {
            inputs,
            desired,
            start,
        } = samples;
        let mut scratch = Vec::new();
        for (i, (slot, &desired)) in (start..).zip(outputs.iter_mut().zip(&desired[start..])) {
            let x = inputs.get(i, &mut scratch);
            let step = self.next_step(simd, x);
            let output = dot(simd, weights, x);
            *slot = output;
            self.peak_desired = self.peak_desired.max(desired.abs());
            let plausible = output.abs() <= RUNAWAY * self.peak_desired;
            if !plausible && (!output.is_finite() || step * (dot(simd, x, x) + self.l2) > 2.0) {
                return None;
            }
            if self.l2 > 0.0 {
                for weight in weights.iter_mut() {
                    *weight *= 1.0 - step * self.l2;
                }
            }
            axpy(simd, step * (desired - output), x, weights);
        }
        Some(self)
    }
}
