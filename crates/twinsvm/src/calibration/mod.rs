//! From the margins of the classes to their probabilities, and to decisions that weigh costs.
//!
//! A class's margin is its lead over its closest rival. Its log-odds are a rising function of
//! that margin plus a bias, and the probabilities are their softmax.

mod fit;

use std::collections::BTreeMap;

pub(crate) use fit::HeldOut;

use crate::{Error, Label, Params, Result};

/// The margins, in units, at which the link's slope changes.
const BENDS: [f64; 2] = [0.5, 1.0];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Calibration {
    /// The parameters whose margins it was fitted to.
    pub params: Params,
    pub link: Link,
    /// By the checksum of the class. One that is not here has neither.
    pub offsets: BTreeMap<u64, Offset>,
}

/// A rising function that is 0 at 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    /// A typical margin.
    pub unit: f64,
    pub slopes: [f64; 3],
}

/// What is added to the link's value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Offset {
    /// For the probability.
    pub bias: f64,
    /// For the decision: the bias plus the logarithm of what it costs to miss the class.
    pub lean: f64,
}

impl Link {
    /// What each slope multiplies.
    #[inline(always)]
    fn pieces(&self, margin: f64) -> [f64; 3] {
        let size = (margin / self.unit).abs().min(1e100);
        // The last piece levels off, as a margin far beyond the usual says little more.
        let beyond = (size - BENDS[1]).max(0.0);
        let pieces = [
            size.min(BENDS[0]),
            size.clamp(BENDS[0], BENDS[1]) - BENDS[0],
            beyond / (1.0 + 0.25 * beyond),
        ];
        pieces.map(|piece| piece.copysign(margin))
    }

    #[inline(always)]
    pub(crate) fn at(&self, margin: f64) -> f64 {
        let [first, second, third] = self.pieces(margin);
        self.slopes[0] * first + self.slopes[1] * second + self.slopes[2] * third
    }
}

impl Calibration {
    /// Whether a model with these parameters has the margins that were calibrated.
    pub(crate) fn suits(&self, params: &Params) -> bool {
        let key = |params: &Params| {
            (
                params.method.loss(),
                params.penalties(),
                params.rule,
                params.multiclass,
                params.is_balanced(),
            )
        };
        key(&self.params) == key(params)
    }

    /// Whether it decides a row's class. If not, the nearer plane does.
    pub(crate) fn decides(&self) -> bool {
        self.params.is_learned() || self.offsets.values().any(|offset| offset.lean != 0.0)
    }

    /// One part of the offset of each of `classes`.
    pub(crate) fn offsets(&self, classes: &[Label], part: fn(&Offset) -> f64) -> Vec<f64> {
        classes
            .iter()
            .map(|class| self.offsets.get(&class.checksum()).map_or(0.0, part))
            .collect()
    }

    /// Decides for the least expected cost, where missing a class costs 1 unless it is listed.
    pub(crate) fn set_costs(&mut self, costs: &BTreeMap<Label, f64>) {
        self.offsets
            .values_mut()
            .for_each(|offset| offset.lean = offset.bias);
        for (class, cost) in costs {
            self.offsets.entry(class.checksum()).or_default().lean += cost.ln();
        }
    }
}

pub(crate) fn check_costs(costs: &BTreeMap<Label, f64>, classes: &[Label]) -> Result<()> {
    costs
        .iter()
        .try_for_each(|(class, &cost)| match classes.contains(class) {
            false => Err(Error::UnknownClass(class.clone())),
            true if cost > 0.0 && cost.is_finite() => Ok(()),
            true => Err(Error::parameter("a cost", "a finite number above 0", cost)),
        })
}

/// Turns each row of log-odds into probabilities.
pub(crate) fn softmax(values: &mut [f64], classes: usize) {
    for row in values.chunks_exact_mut(classes) {
        let largest = row.iter().copied().fold(f64::MIN, f64::max);
        // No class is ever ruled out, so that every log loss is finite.
        row.iter_mut()
            .for_each(|value| *value = (*value - largest).max(-60.0));
    }
    kernels::exp_in_place(values);
    for row in values.chunks_exact_mut(classes) {
        let share = row.iter().sum::<f64>().recip();
        row.iter_mut().for_each(|value| *value *= share);
    }
}

/// The position of the largest score, and the earliest of equals.
pub(crate) fn winner(scores: &[f64]) -> u32 {
    (0..scores.len()).fold(0, |best, class| {
        if scores[class] > scores[best] {
            class
        } else {
            best
        }
    }) as u32
}
