//! Version 2 of the payload.
//!
//! Fields and variants are written by name. So a later release may add a variant, or a field with
//! a default that is not written, and older files still open. Never rename or remove one. A reader
//! refuses a name that it does not know, so it never opens only a part of a model.

use std::borrow::Cow;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use super::mixture::Mixture;
use super::sparse::Pattern;
use crate::schema::StoredSchema;

#[derive(Serialize, Deserialize)]
pub(super) enum Stored<'a> {
    Model(Box<Model<'a>>),
    Sum(Box<Sum<'a>>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Model<'a> {
    pub params: Params,
    pub map: Map<'a>,
    pub classes: Vec<Label>,
    #[serde(with = "super::sparse")]
    pub weights: Numbers<'a>,
    pub biases: Numbers<'a>,
    /// The planes' weights on the straight features, if any plane has them.
    pub straight: Numbers<'a>,
    pub norms: Option<Numbers<'a>>,
    pub duality_gap: Option<f64>,
    pub passes: u64,
    pub converged: bool,
    pub rebuilds: u64,
    pub store: Store<'a>,
    pub warming_up: bool,
    /// The surprise of a stream that watches its map.
    pub watching: Option<Numbers<'a>>,
    pub lost_landmarks: u32,
    /// If this is there, the map and the planes are not read.
    pub mixture: Option<Mixture<'a>>,
    pub schema: Option<StoredSchema>,
    pub announced: Vec<Label>,
    pub default_gamma: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sum<'a> {
    pub params: Params,
    pub map: Option<Map<'a>>,
    pub schema: Option<StoredSchema>,
    pub store: Store<'a>,
}

/// A list is empty if the store does not have it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Store<'a> {
    pub count: u64,
    /// For each cell.
    pub moments: Vec<Vec<(Label, Moments<'a>)>>,
    /// The same of the straight features.
    pub straight: Vec<Vec<(Label, Moments<'a>)>>,
    pub rows: Vec<Row<'a>>,
    pub ledger: Ledger<'a>,
}

/// Fingerprints of five bytes each: those of weight 1, and the others with their weights.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ledger<'a> {
    pub complete: bool,
    pub plain: Prints,
    pub weighted: Prints,
    pub weights: Numbers<'a>,
}

/// Written as one string of bytes.
#[derive(Default)]
pub(super) struct Prints(pub Vec<[u8; 5]>);

impl Serialize for Prints {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_flattened())
    }
}

impl<'de> Deserialize<'de> for Prints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <&[u8]>::deserialize(deserializer)?.as_chunks() {
            (prints, []) => Ok(Self(prints.to_vec())),
            _ => Err(de::Error::custom("the ledger is cut short")),
        }
    }
}

/// Choices are stored by name.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Params {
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
    pub class_weights: Vec<(Label, f64)>,
    pub multiclass: String,
    pub seed: u64,
    pub tolerance: f64,
    pub max_passes: u64,
    pub window: Option<u64>,
    pub auto_window: bool,
    pub ledger: bool,
}

/// The kernel and the kind of scaling are those of the parameters.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Map<'a> {
    #[serde(with = "super::sparse")]
    pub mean: Numbers<'a>,
    #[serde(with = "super::sparse")]
    pub deviation: Numbers<'a>,
    /// The columns that the kernel leaves out.
    pub ignored: Vec<usize>,
    pub landmarks: Numbers<'a>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Pattern<'a>>,
    pub learned: Option<Learned<'a>>,
    pub calibration: Option<Calibration>,
    /// The checksums of the classes that it was made from, if it has straight features.
    pub founders: Option<Vec<u64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Learned<'a> {
    /// The knots of each column, and its values there.
    pub warps: Vec<(Numbers<'a>, Numbers<'a>)>,
    pub mix: Option<Numbers<'a>>,
    /// Whether the kernel is boxy, and not round.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub boxy: bool,
    /// The centres and their reach.
    pub cells: Option<(Numbers<'a>, f64)>,
    pub ridge: f64,
    pub floor: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Calibration {
    pub params: Params,
    pub unit: f64,
    pub slopes: [f64; 3],
    /// The checksum of each class, with its bias and its lean.
    pub offsets: Vec<(u64, f64, f64)>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Label {
    Integer(i128),
    Real(f64),
    Text(String),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Moments<'a> {
    pub shift: Numbers<'a>,
    pub triangle: Numbers<'a>,
    pub compensation: Numbers<'a>,
    pub noise: Numbers<'a>,
}

/// Values, label, weight and, if the row is sparse, its columns.
#[derive(Serialize, Deserialize)]
pub(super) struct Row<'a>(
    pub Numbers<'a>,
    pub Label,
    pub f64,
    #[serde(default)] pub Option<Pattern<'a>>,
);

/// Written as one string of little-endian bytes.
#[derive(Default)]
pub(super) struct Numbers<'a>(pub Cow<'a, [f64]>);

impl<'a> Numbers<'a> {
    pub(super) fn of(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self(values.into())
    }

    pub(super) fn into_vec(self) -> Vec<f64> {
        self.0.into_owned()
    }
}

impl Serialize for Numbers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<[u8; 8]> = self.0.iter().map(|value| value.to_le_bytes()).collect();
        serializer.serialize_bytes(bytes.as_flattened())
    }
}

impl<'de> Deserialize<'de> for Numbers<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <&[u8]>::deserialize(deserializer)?.as_chunks() {
            (values, []) => Ok(Self(
                values.iter().copied().map(f64::from_le_bytes).collect(),
            )),
            _ => Err(de::Error::custom("a list of numbers is cut short")),
        }
    }
}
