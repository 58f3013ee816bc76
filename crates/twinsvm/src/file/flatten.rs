//! How working types become the stored ones.

use super::sparse;
use super::v2::{self, Numbers};
use crate::model::Stage;
use crate::store::{CellMoments, ClassMoments, HeldRow, Ledger, Store};
use crate::{Accumulator, FeatureMap, Label, Landmarks, Model, Params};

impl<'a> From<&'a Model> for v2::Model<'a> {
    fn from(model: &'a Model) -> Self {
        Self {
            params: (&model.params).into(),
            map: (&model.map).into(),
            classes: model.classes.iter().map(Into::into).collect(),
            weights: Numbers::of(&model.planes.weights),
            biases: Numbers::of(&model.planes.biases),
            straight: Numbers::of(&model.planes.straight),
            norms: model.planes.norms.as_ref().map(Numbers::of),
            duality_gap: model.report.duality_gap,
            passes: model.report.passes as u64,
            converged: model.report.converged,
            rebuilds: model.report.rebuilds,
            store: store(model.store.as_ref(), model.rows),
            warming_up: model.stage == Stage::WarmingUp,
            watching: match &model.stage {
                Stage::Watching(surprise) => Some(Numbers::of(surprise)),
                _ => None,
            },
            lost_landmarks: model.lost_landmarks as u32,
            announced: model.announced().iter().map(Into::into).collect(),
            default_gamma: model.origin.default_gamma,
            mixture: model.mixture.as_deref().map(Into::into),
            schema: model.schema.as_ref().map(Into::into),
        }
    }
}

impl<'a> From<&'a Accumulator> for v2::Sum<'a> {
    fn from(sum: &'a Accumulator) -> Self {
        Self {
            params: (&sum.params).into(),
            map: sum.map.as_ref().map(Into::into),
            schema: sum.schema.as_ref().map(Into::into),
            store: store(sum.store.as_ref(), sum.rows),
        }
    }
}

impl From<&Params> for v2::Params {
    fn from(params: &Params) -> Self {
        Self {
            method: params.method.to_string(),
            kernel: params.kernel.unwrap_or_default().to_string(),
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
            class_weights: (params.class_weights.iter())
                .map(|(label, weight)| (label.into(), *weight))
                .collect(),
            multiclass: params.multiclass.to_string(),
            seed: params.seed,
            tolerance: params.tolerance,
            max_passes: params.max_passes as u64,
            window: params.window.map(|window| window as u64),
            auto_window: params.auto_window,
            ledger: params.ledger,
        }
    }
}

impl<'a> From<&'a FeatureMap> for v2::Map<'a> {
    fn from(map: &'a FeatureMap) -> Self {
        let (landmarks, pattern) = map.landmarks().map(sparse::flatten).unwrap_or_default();
        Self {
            mean: Numbers::of(map.mean()),
            deviation: Numbers::of(map.deviation()),
            ignored: map.scaler().ignored.clone(),
            landmarks,
            pattern,
            learned: map.learned().map(Into::into),
            calibration: map.calibration.as_deref().map(Into::into),
            founders: map.straight().map(|straight| straight.founders.clone()),
        }
    }
}

impl From<&Label> for v2::Label {
    fn from(label: &Label) -> Self {
        match label {
            Label::Integer(value) => Self::Integer(*value),
            Label::Real(value) => Self::Real(*value),
            Label::Text(text) => Self::Text(text.clone()),
        }
    }
}

fn store(store: Option<&Store>, count: u64) -> v2::Store<'_> {
    let rows = store
        .and_then(Store::rows)
        .into_iter()
        .flat_map(|held| &held.0);
    let cells = |part: fn(&ClassMoments) -> &[CellMoments]| {
        let cells = store.and_then(Store::moments).map(part);
        cells.into_iter().flatten().map(moments).collect()
    };
    v2::Store {
        count,
        moments: cells(|all| &all.cells),
        straight: cells(|all| &all.straight),
        rows: rows.map(row).collect(),
        ledger: match store {
            Some(Store::Moments(_, ledger)) => ledger.into(),
            _ => v2::Ledger::default(),
        },
    }
}

fn moments(all: &CellMoments) -> Vec<(v2::Label, v2::Moments<'_>)> {
    let stored = all.moments.iter().map(|moments| (&**moments).into());
    all.classes.iter().map(Into::into).zip(stored).collect()
}

impl<'a> From<&'a linalg_core::Moments> for v2::Moments<'a> {
    fn from(moments: &'a linalg_core::Moments) -> Self {
        let parts = moments.parts();
        Self {
            shift: Numbers::of(&parts.shift),
            triangle: Numbers::of(&parts.triangle),
            compensation: Numbers::of(&parts.compensation),
            noise: Numbers::of(&parts.noise),
        }
    }
}

impl From<&Ledger> for v2::Ledger<'_> {
    fn from(ledger: &Ledger) -> Self {
        let mut stored = Self {
            complete: ledger.complete,
            ..Self::default()
        };
        for (print, weight) in ledger.entries() {
            if weight == 1.0 {
                stored.plain.0.push(print);
            } else {
                stored.weighted.0.push(print);
                stored.weights.0.to_mut().push(weight);
            }
        }
        stored
    }
}

fn row(row: &HeldRow) -> v2::Row<'_> {
    let (values, pattern) = sparse::flatten(row.row());
    v2::Row(values, (&row.label).into(), row.weight, pattern)
}
