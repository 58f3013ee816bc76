//! A fitted model: what it predicts and what it is made of.

mod accumulator;
mod challenges;
mod costs;
mod decision;
mod fit;
mod occlusion;
mod planes;
mod probability;
mod reasons;
mod resolve;
mod sparse;
mod stand_ins;

use linalg_core::Tracker;

pub use accumulator::Accumulator;
pub(crate) use decision::Decider;
pub(crate) use fit::restart_counts;
pub(crate) use planes::{Planes, by_row};
pub use reasons::Reason;
pub(crate) use resolve::Update;

use crate::calibration::winner;
use crate::mixture::Mixture;
use crate::schema::Schema;
use crate::solve::Role;
use crate::store::Store;
use crate::{
    Confusion, Dataset, Error, FeatureMap, Label, Params, Plane, Report, Result, Rows, Rule,
};

/// A fitted twin SVM, from [`Params::fit`].
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) params: Params,
    pub(crate) map: FeatureMap,
    pub(crate) classes: Vec<Label>,
    pub(crate) roles: Vec<Role>,
    pub(crate) planes: Planes,
    pub(crate) rows: u64,
    pub(crate) report: Report,
    /// A predict-only model has none.
    pub(crate) store: Option<Store>,
    pub(crate) stage: Stage,
    /// How many landmarks have left the map with forgotten rows.
    pub(crate) lost_landmarks: usize,
    /// With an automatic window this predicts and learns, and there are no planes and no store.
    pub(crate) mixture: Option<Box<Mixture>>,
    /// A cache of inverses, by role. It may be shorter than the roles.
    pub(crate) inverses: Vec<Option<Tracker>>,
    pub(crate) schema: Option<Schema>,
    pub(crate) origin: Origin,
}

/// What a model was told, beyond its parameters and rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    /// Sorted.
    pub announced: Vec<Label>,
    /// A stream was given no γ, which so follows its number of columns.
    pub default_gamma: bool,
}

/// Whether a model's feature map is final.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    Settled,
    /// A young stream holds its rows, and makes its map anew as they grow.
    WarmingUp,
    /// An older one makes it anew only if the rows outgrow it. This is their surprise so far.
    Watching(Vec<f64>),
}

impl Model {
    /// The label of each row.
    pub fn predict<'r>(&self, rows: impl Into<Rows<'r>>) -> Result<Vec<&Label>> {
        Ok(self
            .predict_ids(rows)?
            .into_iter()
            .map(|id| &self.classes[id as usize])
            .collect())
    }

    /// The position of each row's label in [`classes`](Self::classes).
    pub fn predict_ids<'r>(&self, rows: impl Into<Rows<'r>>) -> Result<Vec<u32>> {
        if self.mixture.is_some() {
            let scores = self.scores(rows)?;
            let rows = scores.chunks_exact(self.classes.len());
            return Ok(rows.map(winner).collect());
        }
        let rows = rows.into();
        self.winners_by_challenges(rows)
            .map_or_else(|| self.winners_by_votes(rows), Ok)
    }

    fn winners_by_votes(&self, rows: Rows) -> Result<Vec<u32>> {
        self.decide(rows, 1, Decider::winners)
    }

    /// A score for each class, row by row. The largest wins, and the earliest of equals.
    ///
    /// - Two classes: −m and m, where m is the distance to the earlier class's plane minus that
    ///   to the later class's.
    /// - Pairs: the votes, plus s / (3 (|s| + 1)) for the sum s of the class's margins m.
    /// - One against the rest: minus the distance to the class's plane.
    /// - A tuned model with the kernel `auto`, or one with costs: the log-odds of each class, plus
    ///   the logarithm of its cost.
    /// - An automatic window: log-odds, centred on zero.
    pub fn scores<'r>(&self, rows: impl Into<Rows<'r>>) -> Result<Vec<f64>> {
        let (rows, classes) = (rows.into(), self.classes.len());
        if let Some(mixture) = &self.mixture {
            return self
                .map
                .check_width(rows)
                .and_then(|()| mixture.scores(rows));
        }
        self.decide(rows, classes, |decider, norms, values, out| {
            by_row(
                decider.scores(norms, values, out.len() / classes),
                classes,
                out,
            );
        })
    }

    /// Predicts `data` and counts the outcomes, over the classes of both.
    pub fn evaluate(&self, data: &Dataset) -> Result<Confusion> {
        Ok(Confusion::of(
            data,
            &self.classes,
            self.predict_ids(data.rows())?,
        ))
    }

    /// The signed value f(x) of each of the [`planes`](Self::planes) of a row's cell, row by row.
    pub fn plane_values<'r>(&self, rows: impl Into<Rows<'r>>) -> Result<Vec<f64>> {
        let planes = self.roles.len();
        self.decide(rows.into(), planes, |_, _, values, out| {
            by_row(values, planes, out)
        })
    }

    /// The distance to each of the [`planes`](Self::planes) under the model's rule, row by row.
    pub fn plane_distances<'r>(&self, rows: impl Into<Rows<'r>>) -> Result<Vec<f64>> {
        let planes = self.roles.len();
        self.decide(rows.into(), planes, |decider, norms, values, out| {
            decider.distances(norms, values, out.len() / planes);
            by_row(values, planes, out);
        })
    }

    /// Calls `write(decider, norms, values, out)` for each block of rows.
    fn decide<'m, T: Send + Clone + Default>(
        &'m self,
        rows: Rows,
        per_row: usize,
        write: impl Fn(&mut Decider<'m>, Option<&[f64]>, &mut [f64], &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let write = &write;
        self.planes.evaluate(&self.map, rows, per_row, || {
            let mut decider = self.decider();
            move |norms: Option<&[f64]>, values: &mut [f64], out: &mut [T]| {
                write(&mut decider, norms, values, out)
            }
        })
    }

    /// The planes: for each pair of classes in order, that of the later class and then that of the
    /// earlier; or, against the rest, one for each class. Each cell has them all, in turn. An
    /// automatic window has none to show.
    pub fn planes(&self) -> Vec<Plane> {
        let zero: Vec<f64> = self
            .map
            .frame()
            .origin
            .iter()
            .map(|origin| -origin)
            .collect();
        let plane = |(index, role): (usize, &Role)| {
            let mut w = self.planes.get(index);
            let (mut b, straight) = (
                linalg_core::evaluate(&w, &zero),
                w.split_off(zero.len() + 1),
            );
            w.pop();
            if let Some(features) = self.map.straight().filter(|_| !straight.is_empty()) {
                let (columns, offset) = features.in_columns(&straight);
                w.extend(columns);
                b += offset;
            }
            let against = role.other.map(|other| self.classes[other].clone());
            Plane {
                class: self.classes[role.own].clone(),
                against,
                cell: index / self.roles.len(),
                w,
                b,
            }
        };
        (self.roles.iter().cycle().take(self.planes.biases.len()))
            .enumerate()
            .map(plane)
            .collect()
    }

    /// The labels, sorted. A stream that has seen only one class predicts that.
    pub fn classes(&self) -> &[Label] {
        &self.classes
    }

    /// Names the classes that the model is expected to meet, which are saved with it. They change
    /// no answer, and are among its [`classes`](Self::classes) only once they have rows.
    pub fn announce(&mut self, mut classes: Vec<Label>) {
        classes.sort();
        classes.dedup();
        self.origin.announced = classes;
    }

    /// What [`announce`](Self::announce) was last given, sorted.
    pub fn announced(&self) -> &[Label] {
        &self.origin.announced
    }

    /// The parameters, with every default filled in.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The scaler and the landmarks.
    pub fn feature_map(&self) -> &FeatureMap {
        &self.map
    }

    /// The number of rows that the model has learned and not forgotten.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// How the solver fared.
    pub fn report(&self) -> Report {
        self.report
    }

    /// Changes the decision rule, which needs no new fit.
    pub fn set_rule(&mut self, rule: Rule) {
        self.params.rule = Some(rule);
        self.planes.set_norms(&self.map, &self.params);
    }

    /// Changes the class weights of the rows that are learned or forgotten from now on.
    pub fn set_class_weights(
        &mut self,
        weights: std::collections::BTreeMap<Label, f64>,
    ) -> Result<()> {
        let params = self.params.clone().class_weights(weights);
        params.check().map(|()| self.params = params)
    }

    /// How the columns of a file or frame become this model's rows, if it was trained on one.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Attaches a schema, which is saved with the model.
    pub fn set_schema(&mut self, schema: Schema) -> Result<()> {
        let (given, expected) = (schema.width(), self.map.width());
        if given != expected {
            return Err(Error::SchemaWidth { given, expected });
        }
        self.schema = Some(schema);
        Ok(())
    }

    /// Whether the model can learn, forget and merge.
    pub fn can_learn(&self) -> bool {
        self.store.is_some()
            || self
                .mixture
                .as_ref()
                .is_some_and(|mixture| mixture.learner.is_some())
    }

    /// Drops the moments and any held rows: the model predicts the same, is far smaller, and can
    /// learn no more. Landmarks stay.
    #[must_use]
    pub fn into_predict_only(mut self) -> Self {
        if let Some(mixture) = &mut self.mixture {
            mixture.learner = None;
        }
        Self {
            store: None,
            stage: Stage::Settled,
            inverses: Vec::new(),
            ..self
        }
    }
}
