//! Recursive least squares on Sherman–Morrison updates.
//!
//! With forgetting, the textbook's inverse P grows without bound in every direction that the
//! input does not excite. Two guards stop that and otherwise change nothing: an all-zero input is
//! skipped, and a tap is restarted once its entry of P is too large for the next update to keep
//! any precision. Both are independent of the units of each tap.

use linalg_core::simd::{axpy, dot};
use linalg_core::{Inverse, vectorised};
use serde::{Deserialize, Serialize};

use super::inputs::Samples;
use crate::error::{Error, Result, positive, require};

/// A tap restarts when P's diagonal times its energy, 1 for uncorrelated taps, passes this.
const MAX_INFLATION: f64 = 1e10;
/// A restarted tap's ridge, as a share of its energy.
const RESTART_RIDGE: f64 = 1e-2;
/// A sample with this many times its tap's past energy says the weight was fitted to nothing.
const ONSET: f64 = 1e6;
/// The energy of a tap that is silent; its first sample then restarts it.
const FAINTEST_ENERGY: f64 = 1e-100;
/// Forgetting is gathered in one factor up to this size, which saves a sweep of P a sample.
const MAX_GROWTH: f64 = 1e3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Recursive {
    forgetting: f64,
    /// P is `growth` times this.
    #[serde(with = "matrix")]
    inverse: Inverse,
    growth: f64,
    /// Each tap's sum of squares, with forgetting.
    energy: Vec<f64>,
}

impl Recursive {
    pub(super) fn new(taps: usize, forgetting: f64, delta: Option<f64>) -> Result<Self> {
        let delta = delta.unwrap_or(RESTART_RIDGE * FAINTEST_ENERGY);
        positive("delta", delta)?;
        let recursive = Self {
            forgetting,
            inverse: Inverse::scaled_identity(taps, delta.recip()),
            growth: 1.0,
            energy: vec![FAINTEST_ENERGY; taps],
        };
        recursive.check(taps)?;
        Ok(recursive)
    }

    pub(super) fn check(&self, taps: usize) -> Result<()> {
        if self.inverse.dim() != taps || self.energy.len() != taps {
            return Err(Error::Damaged);
        }
        require(
            (0.5..=1.0).contains(&self.forgetting),
            "forgetting",
            "from 0.5 to 1",
            self.forgetting,
        )
    }

    pub(super) fn run(
        &mut self,
        weights: &mut [f64],
        samples: Samples,
        outputs: &mut [f64],
    ) -> Result<()> {
        let Samples {
            inputs,
            desired,
            start,
        } = samples;
        let mut scratch = Vec::new();
        vectorised!(|simd| {
            for (i, (output, desired)) in (start..).zip(outputs.iter_mut().zip(&desired[start..])) {
                let x = inputs.get(i, &mut scratch);
                let power = dot(simd, x, x);
                if !power.is_finite() {
                    return Err(Error::Overflow);
                }
                if power > 0.0 {
                    self.age(x, weights);
                    *output = dot(simd, weights, x);
                    let share = self.growth / self.update(x)?;
                    axpy(
                        simd,
                        share * (desired - *output),
                        self.inverse.gain(),
                        weights,
                    );
                }
            }
            Ok(())
        })
    }

    /// Ages the past by one sample, and restarts the taps that `x` would overwhelm.
    #[inline(always)]
    fn age(&mut self, x: &[f64], weights: &mut [f64]) {
        if self.growth > MAX_GROWTH {
            self.inverse.scale(self.growth);
            self.growth = 1.0;
        }
        self.growth /= self.forgetting;
        for (energy, x) in self.energy.iter_mut().zip(x) {
            *energy = (*energy * self.forgetting + x * x).max(FAINTEST_ENERGY);
        }
        if (0..x.len()).any(|tap| !self.is_sound(tap)) {
            let unsound: Vec<bool> = (0..x.len()).map(|tap| !self.is_sound(tap)).collect();
            for tap in (0..x.len()).filter(|&tap| unsound[tap]) {
                let square = x[tap] * x[tap];
                if square > ONSET * (self.energy[tap] - square) {
                    weights[tap] = 0.0;
                }
            }
            self.restart(&unsound);
        }
    }

    #[inline(always)]
    fn is_sound(&self, tap: usize) -> bool {
        let inflation = self.growth * self.inverse.row(tap)[tap] * self.energy[tap];
        inflation > 0.0 && inflation < MAX_INFLATION
    }

    /// Drops what P knows about the chosen taps, and keeps what it knows about the others.
    #[cold]
    fn restart(&mut self, chosen: &[bool]) {
        self.inverse = Inverse::from_fn(chosen.len(), |i, j| match chosen[i] || chosen[j] {
            false => self.inverse.row(i)[j],
            true if i == j => (self.growth * RESTART_RIDGE * self.energy[i]).recip(),
            true => 0.0,
        });
    }

    /// Takes `x` into P and returns 1 + xᵀPx.
    fn update(&mut self, x: &[f64]) -> Result<f64> {
        match self.inverse.update(x, self.growth) {
            Ok(denominator) if denominator >= 1.0 => Ok(denominator),
            // Rounding has made P indefinite.
            _ => {
                self.restart(&vec![true; x.len()]);
                self.inverse
                    .update(x, self.growth)
                    .map_err(|_| Error::Overflow)
            }
        }
    }
}

/// An [`Inverse`] as a list of rows.
mod matrix {
    use linalg_core::Inverse;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(
        inverse: &Inverse,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..inverse.dim()).map(|i| inverse.row(i)))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Inverse, D::Error> {
        let rows = Vec::<Vec<f64>>::deserialize(deserializer)?;
        if rows.iter().any(|row| row.len() != rows.len()) {
            return Err(de::Error::custom(crate::Error::Damaged));
        }
        Ok(Inverse::from_fn(rows.len(), |i, j| rows[i][j]))
    }
}
