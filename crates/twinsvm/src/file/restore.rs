//! Stored types become working ones, with every invariant checked: a checksum does not prove that
//! we wrote the file.

use std::sync::Arc;

use linalg_core::simd::all_finite;
use linalg_core::{MomentParts, Moments, RowMap};

use super::sparse;
use super::v2::{self, Numbers};
use crate::features::Scaler;
use crate::model::{Origin, Planes, Stage};
use crate::params::Size;
use crate::solve::Role;
use crate::store::{CellMoments, ClassMoments, HeldRow, HeldRows, Ledger, Print, Store};
use crate::{Accumulator, FeatureMap, Label, Landmarks, Model, Params, Report, Rule, limits};

pub(super) type Reason = Box<dyn std::error::Error>;

/// Far more rows than anyone learns, yet safe to add to.
pub(super) const MOST_ROWS: u64 = 1 << 60;

pub(super) fn require(holds: bool, what: &str) -> Result<(), Reason> {
    if holds {
        Ok(())
    } else {
        Err(format!("its {what} are inconsistent").into())
    }
}

impl TryFrom<v2::Model<'_>> for Model {
    type Error = Reason;

    fn try_from(stored: v2::Model) -> Result<Self, Reason> {
        let params = Params::try_from(stored.params)?;
        let origin = Origin {
            announced: classes(stored.announced)?,
            default_gamma: stored.default_gamma,
        };
        let classes = classes(stored.classes)?;
        require(
            params.auto_window == stored.mixture.is_some() && stored.store.count < MOST_ROWS,
            "counts",
        )?;
        let described = |mut model: Self| -> Result<Self, Reason> {
            if let Some(schema) = stored.schema {
                model.set_schema(schema.try_into()?)?;
            }
            Ok(Self { origin, ..model })
        };
        if let Some(mixture) = stored.mixture {
            let mixture = mixture.restore(classes.len())?;
            return described(Self::of_mixture(
                &params,
                mixture,
                classes,
                stored.store.count,
            )?);
        }
        let map = map(stored.map, &params)?;
        let roles = Role::all(classes.len(), params.multiclass);
        let count = roles.len() * map.cell_count();
        let planes = Planes {
            weights: stored.weights.into_vec(),
            biases: stored.biases.into_vec(),
            straight: stored.straight.into_vec(),
            norms: stored.norms.map(Numbers::into_vec),
            ..Planes::default()
        };
        let sound = |values: &[f64], len| values.len() == len && all_finite(values);
        let straight = map.straight().filter(|_| !planes.straight.is_empty());
        require(
            sound(&planes.weights, count * map.dim())
                && sound(&planes.biases, count)
                && sound(&planes.straight, count * straight.map_or(0, RowMap::dim)),
            "planes",
        )?;
        require(
            planes
                .norms
                .as_ref()
                .is_none_or(|norms| sound(norms, count)),
            "norms",
        )?;
        require(
            planes.norms.is_some() == (params.rule == Some(Rule::Distance)),
            "rule and norms",
        )?;
        let (rows, store) = (stored.store.count, store(stored.store, Some(&map))?);
        let moments = store.as_ref().and_then(Store::moments);
        require(
            !classes.is_empty() && moments.is_none_or(|moments| moments.classes == classes),
            "classes",
        )?;
        require(stored.rebuilds < MOST_ROWS, "counts")?;
        let stage = match stored.watching {
            _ if stored.warming_up => Stage::WarmingUp,
            Some(surprise) => Stage::Watching(surprise.into_vec()),
            None => Stage::Settled,
        };
        let holds_rows = store.as_ref().and_then(Store::rows).is_some();
        let is_equipped = match &stage {
            Stage::Settled => true,
            Stage::WarmingUp => holds_rows,
            Stage::Watching(surprise) => {
                sound(surprise, map.width() + 1) && (holds_rows || params.is_linear())
            }
        };
        require(is_equipped, "held rows")?;
        let report = Report {
            duality_gap: stored.duality_gap,
            passes: stored.passes.try_into()?,
            converged: stored.converged,
            rebuilds: stored.rebuilds,
        };
        described(Self {
            params,
            map,
            classes,
            roles,
            planes,
            rows,
            report,
            store,
            stage,
            lost_landmarks: stored.lost_landmarks.try_into()?,
            mixture: None,
            inverses: Vec::new(),
            schema: None,
            origin: Origin::default(),
        })
    }
}

impl TryFrom<v2::Sum<'_>> for Accumulator {
    type Error = Reason;

    fn try_from(stored: v2::Sum) -> Result<Self, Reason> {
        let params = Params::try_from(stored.params)?;
        let map = stored.map.map(|stored| map(stored, &params)).transpose()?;
        let (rows, store) = (stored.store.count, store(stored.store, map.as_ref())?);
        Ok(Self {
            store,
            rows,
            schema: stored.schema.map(TryInto::try_into).transpose()?,
            ..Self::new(&params, map.as_ref())?
        })
    }
}

impl TryFrom<v2::Params> for Params {
    type Error = Reason;

    fn try_from(stored: v2::Params) -> Result<Self, Reason> {
        let [c1, c2, c3, c4] = stored.penalties;
        let params = Self {
            method: stored.method.parse()?,
            kernel: Some(stored.kernel.parse()?),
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
            class_weights: (stored.class_weights.into_iter())
                .map(|(label, weight)| (label.into(), weight))
                .collect(),
            multiclass: stored.multiclass.parse()?,
            seed: stored.seed,
            tolerance: stored.tolerance,
            max_passes: stored.max_passes.try_into()?,
            window: stored.window.map(usize::try_from).transpose()?,
            auto_window: stored.auto_window,
            ledger: stored.ledger,
        };
        params.check()?;
        Ok(params)
    }
}

impl From<v2::Label> for Label {
    fn from(stored: v2::Label) -> Self {
        match stored {
            v2::Label::Integer(value) => Self::Integer(value),
            v2::Label::Real(value) => value.into(),
            v2::Label::Text(text) => Self::Text(text),
        }
    }
}

fn map(stored: v2::Map, params: &Params) -> Result<FeatureMap, Reason> {
    let scaler = Scaler {
        scale: params.scale,
        mean: stored.mean.into_vec(),
        deviation: stored.deviation.into_vec(),
        ignored: stored.ignored,
    };
    let width = scaler.mean.len();
    let positive = scaler
        .deviation
        .iter()
        .all(|deviation| deviation.is_normal() && *deviation > 0.0);
    require(
        scaler.deviation.len() == width
            && positive
            && all_finite(&scaler.mean)
            && scaler.ignored.iter().all(|column| *column < width),
        "scales",
    )?;
    require(
        stored.learned.is_some() == params.is_learned(),
        "kernel and map",
    )?;
    let mut map = match stored.learned {
        Some(learned) => {
            FeatureMap::of_learned(scaler, learned.restore(width, stored.landmarks.into_vec())?)
        }
        None => {
            let landmarks = sparse::restore(&stored.landmarks.0, stored.pattern, width)?;
            FeatureMap::new(
                scaler,
                params
                    .kernel_function(width)
                    .map(|kernel| (kernel, landmarks.rows())),
            )?
        }
    };
    if !params.is_linear() {
        params.form(Size::new(map.dim(), 0, 0))?;
    }
    map.calibration = stored
        .calibration
        .map(TryInto::try_into)
        .transpose()?
        .map(Arc::new);
    Ok(match stored.founders {
        Some(founders) => map.founded_on(founders),
        None => map,
    })
}

fn classes(stored: Vec<v2::Label>) -> Result<Vec<Label>, Reason> {
    let classes: Vec<Label> = stored.into_iter().map(Into::into).collect();
    require(
        classes.len() <= limits::CLASSES && classes.is_sorted_by(|a, b| a < b),
        "classes",
    )?;
    Ok(classes)
}

impl TryFrom<v2::Moments<'_>> for Moments {
    type Error = linalg_core::Error;

    fn try_from(stored: v2::Moments) -> Result<Self, Self::Error> {
        let parts = [
            stored.shift,
            stored.triangle,
            stored.compensation,
            stored.noise,
        ];
        let [shift, triangle, compensation, noise] = parts.map(Numbers::into_vec);
        Self::from_parts(MomentParts {
            shift,
            triangle,
            compensation,
            noise,
        })
    }
}

impl TryFrom<v2::Ledger<'_>> for Ledger {
    type Error = Reason;

    fn try_from(stored: v2::Ledger) -> Result<Self, Reason> {
        let weights = stored.weights.into_vec();
        let positive = weights
            .iter()
            .all(|weight| *weight > 0.0 && weight.is_finite());
        require(
            positive && weights.len() == stored.weighted.0.len(),
            "fingerprints",
        )?;
        let plain = stored.plain.0.into_iter().map(|print: Print| (print, 1.0));
        Ok(Self::from_entries(
            plain.chain(stored.weighted.0.into_iter().zip(weights)),
            stored.complete,
        ))
    }
}

fn store(stored: v2::Store, map: Option<&FeatureMap>) -> Result<Option<Store>, Reason> {
    let cell = |stored: Vec<(v2::Label, v2::Moments)>| -> Result<CellMoments, Reason> {
        let (labels, moments): (Vec<_>, Vec<_>) = stored.into_iter().unzip();
        let restore = |stored| Moments::try_from(stored).map(Arc::new);
        Ok(CellMoments {
            classes: classes(labels)?,
            moments: moments.into_iter().map(restore).collect::<Result<_, _>>()?,
        })
    };
    let [cells, straight] = [stored.moments, stored.straight]
        .map(|cells| cells.into_iter().map(cell).collect::<Result<Vec<_>, _>>());
    let (cells, straight) = (cells?, straight?);
    let straight_dim = map.and_then(FeatureMap::straight).map(RowMap::dim);
    require(
        [0, cells.len()].contains(&straight.len())
            && (straight.iter().flat_map(|cell| &cell.moments))
                .all(|moments| Some(moments.dim()) == straight_dim),
        "moments",
    )?;
    let moments: Vec<_> = cells.iter().flat_map(|cell| &cell.moments).collect();
    require(
        moments.is_empty() || cells.len() == map.map_or(1, FeatureMap::cell_count),
        "moments",
    )?;
    let restore = |v2::Row(values, label, weight, pattern)| -> Result<HeldRow, Reason> {
        let page = Arc::new(sparse::restore(&values.0, pattern, values.0.len())?);
        require(page.rows().len() == 1, "held rows")?;
        Ok(HeldRow {
            page,
            place: 0,
            label: label.into(),
            weight,
        })
    };
    let rows = HeldRows(
        stored
            .rows
            .into_iter()
            .map(restore)
            .collect::<Result<_, _>>()?,
    );

    let dim = map
        .map(FeatureMap::dim)
        .or(moments.first().map(|moments| moments.dim()));
    require(
        dim != Some(0) && moments.iter().all(|moments| Some(moments.dim()) == dim),
        "moments",
    )?;
    let width = map
        .map(FeatureMap::width)
        .or(rows.0.front().map(|row| row.row().width()));
    let sound = |row: &HeldRow| {
        Some(row.row().width()) == width
            && row.row().check_finite().is_ok()
            && row.weight > 0.0
            && row.weight.is_finite()
    };
    require(width != Some(0) && rows.0.iter().all(sound), "held rows")?;
    require(
        stored.count < MOST_ROWS && [0, stored.count].contains(&(rows.len() as u64)),
        "counts",
    )?;
    let is_linear = map.is_none_or(|map| map.landmarks().is_none());
    require(
        is_linear || rows.len() == 0 || !moments.is_empty(),
        "moments",
    )?;
    Ok(Store::from_parts(
        ClassMoments::new(cells, straight).ok(),
        (rows.len() > 0).then_some(rows),
        stored.ledger.try_into()?,
    ))
}
