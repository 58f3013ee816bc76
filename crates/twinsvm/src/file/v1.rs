//! Version 1 of the payload, which is only read.
//!
//! bincode writes fields and variants by position, and saved models must open in every later
//! release: never change these types.

use serde::Deserialize;

use crate::schema::StoredSchemaV1 as StoredSchema;

type Numbers = Vec<f64>;

#[derive(Deserialize)]
pub(super) enum Stored {
    Model(Box<StoredModel>),
    Sum(Box<StoredSum>),
}

#[derive(Deserialize)]
pub(super) struct StoredModel {
    pub params: StoredParams,
    pub map: StoredMap,
    pub classes: Vec<StoredLabel>,
    pub weights: Numbers,
    pub biases: Numbers,
    pub norms: Option<Numbers>,
    pub rows: u64,
    pub duality_gap: Option<f64>,
    pub passes: u64,
    pub converged: bool,
    pub rebuilds: u64,
    pub moments: Option<Vec<StoredMoments>>,
    pub held: Option<Vec<StoredRow>>,
    pub provisional: bool,
    pub schema: Option<StoredSchema>,
}

#[derive(Deserialize)]
pub(super) struct StoredSum {
    pub params: StoredParams,
    pub map: Option<StoredMap>,
    #[expect(dead_code, reason = "the map, the moments or the rows give it")]
    pub width: Option<u64>,
    pub classes: Vec<StoredLabel>,
    pub moments: Vec<StoredMoments>,
    pub held: Vec<StoredRow>,
    pub rows: u64,
}

/// Choices are stored by name.
#[derive(Deserialize)]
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
#[derive(Deserialize)]
pub(super) struct StoredMap {
    pub mean: Numbers,
    pub deviation: Numbers,
    pub landmarks: Numbers,
}

#[derive(Deserialize)]
pub(super) enum StoredLabel {
    Integer(i128),
    Real(f64),
    Text(String),
}

#[derive(Deserialize)]
pub(super) struct StoredMoments {
    pub shift: Numbers,
    pub triangle: Numbers,
    pub compensation: Numbers,
    pub noise: Numbers,
}

#[derive(Deserialize)]
pub(super) struct StoredRow {
    pub values: Numbers,
    pub label: StoredLabel,
    pub weight: f64,
}
