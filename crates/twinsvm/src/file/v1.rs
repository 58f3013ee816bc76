//! Version 1 of the payload, and how working types become it.
//!
//! bincode writes fields and variants by position, and saved models must open in every later
//! release: never change these types. A new format is a new module, with a migration from this one.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::schema::StoredSchema;
use crate::stream::Held;
use crate::tally::Tally;
use crate::{Accumulator, FeatureMap, Label, Landmarks, Model, Params};

type Numbers<'a> = Cow<'a, [f64]>;

#[derive(Serialize, Deserialize)]
pub(super) enum Stored<'a> {
    Model(Box<StoredModel<'a>>),
    Sum(Box<StoredSum<'a>>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel<'a> {
    pub params: StoredParams,
    pub map: StoredMap<'a>,
    pub classes: Vec<StoredLabel>,
    pub weights: Numbers<'a>,
    pub biases: Numbers<'a>,
    pub norms: Option<Numbers<'a>>,
    pub rows: u64,
    pub duality_gap: Option<f64>,
    pub passes: u64,
    pub converged: bool,
    pub rebuilds: u64,
    pub moments: Option<Vec<StoredMoments<'a>>>,
    pub held: Option<Vec<StoredRow<'a>>>,
    pub provisional: bool,
    pub schema: Option<StoredSchema>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSum<'a> {
    pub params: StoredParams,
    pub map: Option<StoredMap<'a>>,
    pub width: Option<u64>,
    pub classes: Vec<StoredLabel>,
    pub moments: Vec<StoredMoments<'a>>,
    pub held: Vec<StoredRow<'a>>,
    pub rows: u64,
}

/// Choices are stored by name.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredParams {
    pub method: String,
    pub kernel: String,
    pub gamma: Option<f64>,
    pub degree: u32,
    pub coef0: f64,
    /// `None` is every row.
    pub landmarks: Option<u64>,
    pub penalties: [Option<f64>; 4],
    pub rule: Option<String>,
    pub scale: String,
    pub balanced: Option<bool>,
    pub multiclass: String,
    pub seed: u64,
    pub tolerance: f64,
    pub max_passes: u64,
    pub window: Option<u64>,
}

/// The kernel and the kind of scaling are those of the parameters.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredMap<'a> {
    pub mean: Numbers<'a>,
    pub deviation: Numbers<'a>,
    pub landmarks: Numbers<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum StoredLabel {
    Integer(i128),
    Real(f64),
    Text(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMoments<'a> {
    pub shift: Numbers<'a>,
    pub triangle: Numbers<'a>,
    pub compensation: Numbers<'a>,
    pub noise: Numbers<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRow<'a> {
    pub values: Numbers<'a>,
    pub label: StoredLabel,
    pub weight: f64,
}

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
