//! Probabilities, and decisions that weigh costs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Decider, Model, by_row};
use crate::calibration::{Calibration, check_costs, softmax};
use crate::{Error, Label, Result, Rows};

impl Model {
    /// Whether the model gives [`probabilities`](Self::probabilities): it was tuned or calibrated
    /// by a [`Search`](crate::Search), it shares the map and the parameters of one that was, or it
    /// has an automatic window.
    pub fn has_probabilities(&self) -> bool {
        self.mixture.is_some() || self.calibration().is_some()
    }

    /// The probability of each class, row by row. Unless a cost or a threshold has moved the
    /// decision, the model predicts the most probable.
    pub fn probabilities<'r>(&self, rows: impl Into<Rows<'r>>) -> Result<Vec<f64>> {
        let classes = self.classes.len();
        if self.mixture.is_some() || (classes == 1 && self.has_probabilities()) {
            let mut scores = self.scores(rows)?;
            softmax(&mut scores, classes);
            return Ok(scores);
        }
        let calibration = self.calibration().ok_or(Error::NoProbabilities)?;
        self.planes.evaluate(&self.map, rows.into(), classes, || {
            let mut decider = Decider::new(&self.roles, classes).calibrated(
                calibration,
                &self.classes,
                |offset| offset.bias,
            );
            move |norms: Option<&[f64]>, values: &mut [f64], out: &mut [f64]| {
                by_row(
                    decider.scores(norms, values, out.len() / classes),
                    classes,
                    out,
                );
                softmax(out, classes);
            }
        })
    }

    /// What it costs to miss a row of each class, if the model has a calibration. It predicts the
    /// class whose probability times this is largest.
    pub fn costs(&self) -> Option<Vec<f64>> {
        Some(
            self.calibration()?
                .offsets(&self.classes, |offset| offset.lean - offset.bias)
                .into_iter()
                .map(f64::exp)
                .collect(),
        )
    }

    /// Replaces the [`costs`](Self::costs). That of a class which is not listed is 1.
    pub fn set_costs(&mut self, costs: &BTreeMap<Label, f64>) -> Result<()> {
        check_costs(costs, &self.classes)?;
        let mut calibration = self.calibration().ok_or(Error::NoProbabilities)?.clone();
        calibration.set_costs(costs);
        self.map.calibration = Some(Arc::new(calibration));
        Ok(())
    }

    /// Has a model of two classes predict the later where its probability is above `threshold`.
    pub fn set_threshold(&mut self, threshold: f64) -> Result<()> {
        let [_, later] = &self.classes[..] else {
            return Err(Error::parameter(
                "the number of classes",
                "2 for a threshold",
                self.classes.len(),
            ));
        };
        if !(threshold > 0.0 && threshold < 1.0) {
            return Err(Error::parameter("threshold", "between 0 and 1", threshold));
        }
        self.set_costs(&[(later.clone(), (1.0 - threshold) / threshold)].into())
    }

    pub(crate) fn calibration(&self) -> Option<&Calibration> {
        self.map
            .calibration
            .as_deref()
            .filter(|calibration| calibration.suits(&self.params))
    }

    /// What turns the values of the planes into the model's scores.
    pub(crate) fn decider(&self) -> Decider<'_> {
        let decider = Decider::new(&self.roles, self.classes.len());
        match self
            .calibration()
            .filter(|calibration| calibration.decides())
        {
            Some(calibration) => {
                decider.calibrated(calibration, &self.classes, |offset| offset.lean)
            }
            None => decider,
        }
    }
}
