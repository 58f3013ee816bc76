//! Learning, forgetting and merging, each equal to a fresh fit on the same feature map.

mod auto;
mod forget;
mod prequential;
mod warm_up;
mod watch;
mod widen;

use linalg_core::Change;

use crate::model::{Stage, Update};
use crate::schema::Schema;
use crate::solve::Algorithm;
use crate::store::{ClassMoments, HeldRow, HeldRows, Store, dataset};
use crate::{Dataset, Error, FeatureMap, Model, Report, Result, search};

/// Up to this many rows, Sherman–Morrison steps cost less than a new Cholesky factor.
const FEW_ROWS: usize = 16;

impl Model {
    /// Learns more rows, of old classes or new. With a window, the oldest rows leave.
    ///
    /// A few rows take Sherman–Morrison steps, and many go through the moments.
    pub fn learn(&mut self, data: &Dataset) -> Result<()> {
        self.check_update(data)?;
        self.learn_weighed(&*data.weighed(&self.params)?)
    }

    fn learn_weighed(&mut self, data: &Dataset) -> Result<()> {
        if data.count() == 0 {
            return Ok(());
        }
        if self.mixture.is_some() {
            return self.follow(data, |_| {});
        }
        let lookout = self.look_out(data);
        let reviews = lookout.quiet < data.len();
        if self.held().is_some() {
            let expiring = self.expiring(data);
            self.learn_held(data, reviews)?;
            self.count_learned(data);
            expiring.iter().for_each(|rows| self.count_forgotten(rows));
        } else {
            self.solve_changed(self.moments()?.with(data, &self.map)?, Some(data), None)?;
            self.record(data);
            if reviews && let Some(model) = self.rescaled() {
                *self = model;
            }
        }
        self.keep_watch(lookout.surprise);
        Ok(())
    }

    /// Learns rows that the model will hold, and makes its map anew if that is due.
    fn learn_held(&mut self, data: &Dataset, reviews: bool) -> Result<()> {
        data.rows().check_finite()?;
        let (held, arriving) = (self.held().ok_or(Error::PredictOnly)?, HeldRows::of(data));
        let window = self.params.window.unwrap_or(usize::MAX);
        let expired = (held.len() + arriving.len()).saturating_sub(window);
        let renews = self.renews_map(data, expired)
            || (reviews
                && self.is_outgrown_by(
                    &self.dataset_of(held.0.iter().chain(&arriving.0).skip(expired), data),
                )?);
        if !renews
            && expired < held.len()
            && let Ok(moments) = self.moments()
        {
            let leaving = (expired > 0).then(|| dataset(held.0.range(..expired)));
            let mut moments = moments.with(data, &self.map)?;
            if let Some(leaving) = &leaving {
                moments = moments.without(leaving, &self.map, true)?;
            }
            match self.solve_changed(moments, Some(data), leaving.as_ref()) {
                Err(Error::LostPrecision) => {}
                outcome => {
                    outcome?;
                    if let Some(held) = self.store.as_mut().and_then(Store::rows_mut) {
                        held.0.drain(..expired);
                        held.0.extend(arriving.0);
                        self.rows = held.len() as u64;
                    }
                    return Ok(());
                }
            }
        }
        let rows = self
            .held()
            .into_iter()
            .flat_map(|held| &held.0)
            .chain(&arriving.0);
        *self = self.refitted((!renews).then_some(&self.map), rows.skip(expired), data)?;
        Ok(())
    }

    /// Counts and records rows that have joined the moments, when no window lets others go.
    fn record(&mut self, data: &Dataset) {
        self.rows += data.count() as u64;
        if let Some(store) = &mut self.store {
            store.record(data, &self.params);
        }
        self.count_learned(data);
    }

    fn count_learned(&mut self, data: &Dataset) {
        if let Some(schema) = &mut self.schema {
            data.count_into(schema, Schema::learned);
        }
    }

    /// Erases the names of the categories and classes that have left with these rows.
    fn count_forgotten(&mut self, data: &Dataset) {
        if let Some(schema) = &mut self.schema {
            data.count_into(schema, Schema::forgot);
            if data
                .classes()
                .iter()
                .any(|label| self.classes.binary_search(label).is_err())
            {
                schema.keep_classes(&self.classes);
            }
        }
    }

    /// The rows that `data` will push out of the window, if a schema counts them.
    fn expiring(&self, data: &Dataset) -> Option<Dataset<'static>> {
        let (held, window) = (self.held()?, self.schema.as_ref().and(self.params.window)?);
        let expired = (held.len() + data.count())
            .checked_sub(window)
            .filter(|&count| count > 0)?;
        Some(dataset(
            held.0.iter().chain(&HeldRows::of(data).0).take(expired),
        ))
    }

    /// Takes in every row that `other` has learned. The two must share a feature map; this model's
    /// parameters apply to the result.
    ///
    /// A stream with a kernel can change its map only while it holds all its rows. So merging in a
    /// model that does not hold its own fixes the map, and is refused during the warm-up.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.exact_store("merge")?, other.exact_store("merge")?);
        let is_linear = self.params.is_linear() && other.params.is_linear();
        let is_open = self.stage != Stage::Settled;
        let rows = ours.rows().zip(theirs.rows()).filter(|_| is_open);
        let refusal = match self.schema.as_ref().zip(other.schema.as_ref()) {
            // Linear moments do not depend on the scaler, which a stream may have changed since.
            _ if self.map != other.map && !(is_linear && is_open) => {
                Some("the models have different feature maps (kernel, scaler or landmarks)")
            }
            Some((ours, theirs)) if !ours.encodes_like(theirs) => {
                Some("the models read their columns differently")
            }
            _ if self.is_provisional() && !is_linear && rows.is_none() => Some(
                "this stream has too few rows yet to fix its landmarks; have it learn the rows instead",
            ),
            _ => (self.params.window)
                .map(|_| "merged rows have no place in the order of a sliding window"),
        };
        if let Some(reason) = refusal {
            return Err(Error::Incompatible(reason));
        }
        let (store, stage) = match (ours.merged(theirs, &self.params)?, rows) {
            (Store::Moments(moments, _), Some((ours, theirs))) => {
                let rows = HeldRows(ours.0.iter().chain(&theirs.0).cloned().collect());
                (Store::Both(moments, rows), self.stage.clone())
            }
            // Its next row has it review the scaler.
            (store, _) if is_open && is_linear => {
                (store, Stage::Watching(vec![1.0; self.map.width() + 1]))
            }
            (store, _) => (store, Stage::Settled),
        };
        let model = Self::of_store_near(
            &self.params,
            &self.map,
            store,
            self.rows + other.rows,
            Some(self),
        )?;
        *self = Self {
            stage,
            lost_landmarks: self.lost_landmarks,
            ..self.continued_by(model)
        };
        self.report.rebuilds += other.report.rebuilds;
        if let (Some(ours), Some(theirs)) = (&mut self.schema, &other.schema) {
            ours.absorb(theirs);
        }
        Ok(())
    }

    /// Moves to the moments that adding and removing some rows gave. The record of the rows is not
    /// touched.
    fn solve_changed(
        &mut self,
        moments: ClassMoments,
        added: Option<&Dataset>,
        removed: Option<&Dataset>,
    ) -> Result<()> {
        let steps = added.map(|data| (data, Change::Add)).into_iter();
        let steps: Vec<_> = steps
            .chain(removed.map(|data| (data, Change::Remove)))
            .collect();
        let cause = steps[0].0;
        let update = Update {
            steps: (cause.len() <= FEW_ROWS).then_some(&steps),
            removes: removed.is_some(),
            progress: cause.progress,
        };
        self.resolve(moments, update).map_err(|error| match error {
            // The system had a solution before these rows.
            Error::Numerical(linalg_core::Error::NotPositiveDefinite) => Error::LostPrecision,
            other => other,
        })
    }

    fn dataset_of<'s, 'r>(
        &'s self,
        rows: impl IntoIterator<Item = &'r HeldRow>,
        cause: &Dataset<'s>,
    ) -> Dataset<'s> {
        let mut data = dataset(rows);
        (data.progress, data.schema) = (cause.progress, self.schema.as_ref());
        data
    }

    /// The model fitted afresh to held rows, on `map` or else on a new one.
    fn refitted<'r>(
        &self,
        map: Option<&FeatureMap>,
        rows: impl IntoIterator<Item = &'r HeldRow>,
        cause: &Dataset,
    ) -> Result<Self> {
        let data = self.dataset_of(rows, cause);
        let learned = map.map_or_else(|| search::learned_map(&self.params, &data), |_| Ok(None))?;
        let mut model = Self::fit(
            &self.params,
            map.or(learned.as_ref()),
            &data,
            Algorithm::Near(&self.start_for(&data)),
        )?;
        if let Some(map) = map {
            model.lost_landmarks = self.lost_landmarks + self.map.dim() - map.dim();
        }
        Ok(self.continued_by(match self.stage {
            Stage::Settled => model,
            Stage::WarmingUp if map.is_some() || !self.params.is_warm(&data) => {
                model.warming_up(&data)
            }
            _ => model.watching(&data),
        }))
    }

    /// What `model` has learned, with this model's description and history.
    fn continued_by(&self, model: Self) -> Self {
        Self {
            params: self.params.clone(),
            report: Report {
                rebuilds: self.report.rebuilds,
                ..model.report
            },
            schema: self.schema.clone(),
            origin: self.origin.clone(),
            ..model
        }
    }

    fn held(&self) -> Option<&HeldRows> {
        self.store.as_ref().and_then(Store::rows)
    }

    /// The store of a model that knows exactly which rows it has, as it must to do `what`.
    fn exact_store(&self, what: &'static str) -> Result<&Store> {
        self.check_learns()?;
        self.store.as_ref().ok_or(Error::AutoWindow(what))
    }

    /// Says why, if the model cannot learn more.
    pub fn check_learns(&self) -> Result<()> {
        self.params.check_incremental()?;
        self.can_learn().then_some(()).ok_or(Error::PredictOnly)
    }

    fn check_update(&self, data: &Dataset) -> Result<()> {
        self.check_learns()?;
        self.map.check_width(data.rows())
    }
}
