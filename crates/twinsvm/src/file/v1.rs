//! Version 1 of the payload.
//!
//! bincode writes fields and variants by position, and saved models must open in every later
//! release: never change these types. A new format is a new module, with a migration from this one.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::schema::StoredSchema;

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
