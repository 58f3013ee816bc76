//! What a search is asked for, and what it finds.

use std::collections::BTreeMap;

use crate::calibration::HeldOut;
use crate::{FeatureMap, Label, Metric, Params};

#[derive(Clone, Debug, Default)]
pub(crate) struct Goal {
    pub metric: Option<Metric>,
    /// What it costs to miss a row of a class.
    pub costs: BTreeMap<Label, f64>,
}

impl Goal {
    pub(super) fn metric(&self, params: &Params) -> Metric {
        let usual = if params.is_balanced() {
            Metric::BalancedAccuracy
        } else {
            Metric::Accuracy
        };
        self.metric.unwrap_or(usual)
    }
}

pub(super) struct Chosen {
    pub params: Params,
    pub map: Option<FeatureMap>,
    /// The margins of rows that were held out from a model with these parameters.
    pub held_out: HeldOut,
    pub candidates: usize,
}

impl Chosen {
    pub(super) fn untested(params: &Params, map: Option<FeatureMap>) -> Self {
        let held_out = HeldOut {
            classes: 2,
            ..HeldOut::default()
        };
        Self {
            params: params.clone(),
            map,
            held_out,
            candidates: 0,
        }
    }
}
