//! How working types become the stored ones.

use super::v1::{
    StoredLabel, StoredMap, StoredModel, StoredMoments, StoredParams, StoredRow, StoredSum,
};
use crate::stream::Held;
use crate::tally::Tally;
use crate::{Accumulator, FeatureMap, Label, Landmarks, Model, Params};

impl<'a> From<&'a Model> for StoredModel<'a> {
    fn from(model: &'a Model) -> Self {
        Self {
            params: (&model.params).into(),
            map: (&model.map).into(),
            classes: model.classes.iter().map(Into::into).collect(),
            weights: (&model.planes.weights).into(),
            biases: (&model.planes.biases).into(),
            norms: model.planes.norms.as_ref().map(Into::into),
            rows: model.rows,
            duality_gap: model.report.duality_gap,
            passes: model.report.passes as u64,
            converged: model.report.converged,
            rebuilds: model.report.rebuilds,
            moments: model.memory.tally.as_ref().map(moments),
            held: model.memory.held.as_ref().map(rows),
            provisional: model.memory.provisional,
            schema: model.schema.as_ref().map(Into::into),
        }
    }
}

impl<'a> From<&'a Accumulator> for StoredSum<'a> {
    fn from(sum: &'a Accumulator) -> Self {
        Self {
            params: (&sum.params).into(),
            map: sum.map.as_ref().map(Into::into),
            width: sum.width.map(|width| width as u64),
            classes: sum.tally.classes.iter().map(Into::into).collect(),
            moments: moments(&sum.tally),
            held: rows(&sum.held),
            rows: sum.rows,
        }
    }
}

impl From<&Params> for StoredParams {
    fn from(params: &Params) -> Self {
        Self {
            method: params.method.to_string(),
            kernel: params.kernel.to_string(),
            gamma: params.gamma,
            degree: params.degree,
            coef0: params.coef0,
            landmarks: match params.landmarks {
                Landmarks::Count(count) => Some(count as u64),
                Landmarks::All => None,
            },
            penalties: [params.c1, params.c2, params.c3, params.c4],
            rule: params.rule.map(|rule| rule.to_string()),
            scale: params.scale.to_string(),
            balanced: params.balanced,
            multiclass: params.multiclass.to_string(),
            seed: params.seed,
            tolerance: params.tolerance,
            max_passes: params.max_passes as u64,
            window: params.window.map(|window| window as u64),
        }
    }
}

impl<'a> From<&'a FeatureMap> for StoredMap<'a> {
    fn from(map: &'a FeatureMap) -> Self {
        let landmarks = map
            .landmarks()
            .and_then(|rows| rows.as_slice())
            .unwrap_or_default();
        Self {
            mean: map.mean().into(),
            deviation: map.deviation().into(),
            landmarks: landmarks.into(),
        }
    }
}

impl From<&Label> for StoredLabel {
    fn from(label: &Label) -> Self {
        match label {
            Label::Integer(value) => Self::Integer(*value),
            Label::Real(value) => Self::Real(*value),
            Label::Text(text) => Self::Text(text.clone()),
        }
    }
}

fn moments(tally: &Tally) -> Vec<StoredMoments<'_>> {
    let parts = tally.moments.iter().map(|moments| moments.parts());
    parts
        .map(|parts| StoredMoments {
            shift: (&parts.shift).into(),
            triangle: (&parts.triangle).into(),
            compensation: (&parts.compensation).into(),
            noise: (&parts.noise).into(),
        })
        .collect()
}

fn rows(held: &Held) -> Vec<StoredRow<'_>> {
    let rows = held.0.iter();
    rows.map(|row| StoredRow {
        values: (*row.values).into(),
        label: (&row.label).into(),
        weight: row.weight,
    })
    .collect()
}
