//! Stored types become working ones, with every invariant checked: a checksum does not prove that
//! we wrote the file.

use std::sync::Arc;

use linalg_core::simd::all_finite;
use linalg_core::{MomentParts, Moments};

use super::v1::{
    StoredLabel, StoredMap, StoredModel, StoredMoments, StoredParams, StoredRow, StoredSum,
};
use crate::feature_map::Scaler;
use crate::planes::Planes;
use crate::role::Role;
use crate::stream::{Held, HeldRow, Memory};
use crate::tally::Tally;
use crate::{Accumulator, FeatureMap, Label, Landmarks, Model, Params, Report, Rows, Rule, limits};

type Reason = Box<dyn std::error::Error>;

/// Far more rows than anyone learns, yet safe to add to.
const MOST_ROWS: u64 = 1 << 60;

fn require(holds: bool, what: &str) -> Result<(), Reason> {
    if holds {
        Ok(())
    } else {
        Err(format!("its {what} are inconsistent").into())
    }
}

impl TryFrom<StoredModel<'_>> for Model {
    type Error = Reason;

    fn try_from(stored: StoredModel) -> Result<Self, Reason> {
        let params = Params::try_from(stored.params)?;
        let map = map(stored.map, &params)?;
        let classes = classes(stored.classes)?;
        let roles = Role::all(classes.len(), params.multiclass);
        let planes = Planes {
            weights: stored.weights.into_owned(),
            biases: stored.biases.into_owned(),
            norms: stored.norms.map(Into::into),
        };
        let sound = |values: &[f64], len| values.len() == len && all_finite(values);
        require(
            sound(&planes.weights, roles.len() * map.dim()) && sound(&planes.biases, roles.len()),
            "planes",
        )?;
        require(
            planes
                .norms
                .as_ref()
                .is_none_or(|norms| sound(norms, roles.len())),
            "norms",
        )?;
        require(
            planes.norms.is_some() == (params.rule == Some(Rule::Distance)),
            "rule and norms",
        )?;
        let memory = Memory {
            tally: stored
                .moments
                .map(|moments| tally(classes.clone(), moments, map.dim()))
                .transpose()?,
            held: stored
                .held
                .map(|rows| held(rows, map.width()))
                .transpose()?,
            provisional: stored.provisional,
        };
        require(
            !classes.is_empty() && stored.rows < MOST_ROWS && stored.rebuilds < MOST_ROWS,
            "counts",
        )?;
        let holds_all = |held: &Held| held.len() > 0 && held.len() as u64 == stored.rows;
        require(
            memory.held.as_ref().map_or(!memory.provisional, holds_all),
            "held rows",
        )?;
        let report = Report {
            duality_gap: stored.duality_gap,
            passes: stored.passes.try_into()?,
            converged: stored.converged,
            rebuilds: stored.rebuilds,
        };
        let (rows, trackers) = (stored.rows, Vec::new());
        let mut model = Self {
            params,
            map,
            classes,
            roles,
            planes,
            rows,
            report,
            memory,
            trackers,
            schema: None,
        };
        if let Some(schema) = stored.schema {
            model.set_schema(schema.try_into()?)?;
        }
        Ok(model)
    }
}

impl TryFrom<StoredSum<'_>> for Accumulator {
    type Error = Reason;

    fn try_from(stored: StoredSum) -> Result<Self, Reason> {
        let params = Params::try_from(stored.params)?;
        let map = stored.map.map(|stored| map(stored, &params)).transpose()?;
        let width = stored.width.map(usize::try_from).transpose()?;
        require(
            map.as_ref().is_none_or(|map| Some(map.width()) == width) && width != Some(0),
            "widths",
        )?;
        let dim = map.as_ref().map_or(width.unwrap_or(0), FeatureMap::dim);
        let tally = tally(classes(stored.classes)?, stored.moments, dim)?;
        let held = held(stored.held, width.unwrap_or(0))?;
        let counted = if tally.classes.is_empty() {
            stored.rows == held.len() as u64
        } else {
            held.len() == 0
        };
        require(counted && stored.rows < MOST_ROWS, "counts")?;
        Ok(Self {
            width,
            tally,
            held,
            rows: stored.rows,
            ..Self::new(&params, map.as_ref())?
        })
    }
}

impl TryFrom<StoredParams> for Params {
    type Error = Reason;

    fn try_from(stored: StoredParams) -> Result<Self, Reason> {
        let [c1, c2, c3, c4] = stored.penalties;
        let params = Self {
            method: stored.method.parse()?,
            kernel: stored.kernel.parse()?,
            gamma: stored.gamma,
            degree: stored.degree,
            coef0: stored.coef0,
            landmarks: stored
                .landmarks
                .map(usize::try_from)
                .transpose()?
                .map_or(Landmarks::All, Landmarks::Count),
            c1,
            c2,
            c3,
            c4,
            rule: stored.rule.map(|rule| rule.parse()).transpose()?,
            scale: stored.scale.parse()?,
            balanced: stored.balanced,
            multiclass: stored.multiclass.parse()?,
            seed: stored.seed,
            tolerance: stored.tolerance,
            max_passes: stored.max_passes.try_into()?,
            window: stored.window.map(usize::try_from).transpose()?,
        };
        params.check()?;
        Ok(params)
    }
}

impl From<StoredLabel> for Label {
    fn from(stored: StoredLabel) -> Self {
        match stored {
            StoredLabel::Integer(value) => Self::Integer(value),
            StoredLabel::Real(value) => value.into(),
            StoredLabel::Text(text) => Self::Text(text),
        }
    }
}

fn map(stored: StoredMap, params: &Params) -> Result<FeatureMap, Reason> {
    let scaler = Scaler {
        scale: params.scale,
        mean: stored.mean.into_owned(),
        deviation: stored.deviation.into_owned(),
    };
    let width = scaler.mean.len();
    let positive = scaler
        .deviation
        .iter()
        .all(|deviation| deviation.is_normal() && *deviation > 0.0);
    require(
        scaler.deviation.len() == width && positive && all_finite(&scaler.mean),
        "scales",
    )?;
    let landmarks = Rows::new(&stored.landmarks, width)?;
    limits::check_size(params, landmarks.len(), 0, 0)?;
    Ok(FeatureMap::new(
        scaler,
        params
            .kernel_function(width)
            .map(|kernel| (kernel, landmarks)),
    )?)
}

fn classes(stored: Vec<StoredLabel>) -> Result<Vec<Label>, Reason> {
    let classes: Vec<Label> = stored.into_iter().map(Into::into).collect();
    require(
        classes.len() <= limits::CLASSES && classes.is_sorted_by(|a, b| a < b),
        "classes",
    )?;
    Ok(classes)
}

fn tally(classes: Vec<Label>, stored: Vec<StoredMoments>, dim: usize) -> Result<Tally, Reason> {
    require(
        stored.len() == classes.len() && stored.iter().all(|moments| moments.shift.len() == dim),
        "moments",
    )?;
    let restore = |stored: StoredMoments| {
        Moments::from_parts(MomentParts {
            shift: stored.shift.into_owned(),
            triangle: stored.triangle.into_owned(),
            compensation: stored.compensation.into_owned(),
            noise: stored.noise.into_owned(),
        })
        .map(Arc::new)
    };
    Ok(Tally {
        classes,
        moments: stored.into_iter().map(restore).collect::<Result<_, _>>()?,
    })
}

fn held(stored: Vec<StoredRow>, width: usize) -> Result<Held, Reason> {
    let sound = |row: &StoredRow| {
        row.values.len() == width
            && all_finite(&row.values)
            && row.weight > 0.0
            && row.weight.is_finite()
    };
    require(stored.iter().all(sound), "held rows")?;
    let restore = |row: StoredRow| HeldRow {
        values: row.values.into(),
        label: row.label.into(),
        weight: row.weight,
    };
    Ok(Held(stored.into_iter().map(restore).collect()))
}
