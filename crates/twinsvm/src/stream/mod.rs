//! Learning, forgetting and merging, each equal to a fresh fit on the same feature map.

mod forget;
mod prequential;
mod warm_up;

use linalg_core::Change;

use crate::model::{Stage, Update};
use crate::solve::Algorithm;
use crate::store::{HeldRow, HeldRows, Store, dataset};
use crate::{Dataset, Error, FeatureMap, Model, Result};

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
        let Some(held) = self.held() else {
            return self.change_moments(Some(data), None);
        };
        data.rows().check_finite()?;
        let (before, arriving) = (held.len(), HeldRows::of(data));
        let expired =
            (before + arriving.len()).saturating_sub(self.params.window.unwrap_or(usize::MAX));
        let renews = self.renews_map(data, expired);
        if !renews && expired < before && self.moments().is_ok() {
            let leaving = (expired > 0).then(|| dataset(held.0.range(..expired)));
            match self.change_moments(Some(data), leaving.as_ref()) {
                Err(Error::LostPrecision) => {}
                outcome => {
                    outcome?;
                    if let Some(held) = self.store.as_mut().and_then(Store::rows_mut) {
                        held.0.drain(..expired);
                        held.0.extend(arriving.0);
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

    /// Takes in every row that `other` has learned. The two must share a feature map; this model's
    /// parameters apply to the result.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.learning_store()?, other.learning_store()?);
        let refusal = match self.schema.as_ref().zip(other.schema.as_ref()) {
            _ if self.map != other.map => {
                Some("the models have different feature maps (kernel, scaler or landmarks)")
            }
            Some((ours, theirs)) if !ours.encodes_like(theirs) => {
                Some("the models read their columns differently")
            }
            _ => (self.params.window)
                .map(|_| "merged rows have no place in the order of a sliding window"),
        };
        if let Some(reason) = refusal {
            return Err(Error::Incompatible(reason));
        }
        let store = ours.merged(theirs, &self.params)?;
        *self = self.continued_by(Self::of_store(
            &self.params,
            &self.map,
            store,
            self.rows + other.rows,
            None,
        )?);
        self.report.rebuilds += other.report.rebuilds;
        if let (Some(ours), Some(theirs)) = (&mut self.schema, &other.schema) {
            theirs
                .spellings()
                .iter()
                .for_each(|spelling| ours.add_spelling(spelling));
        }
        Ok(())
    }

    /// Adds rows to the moments and removes others, and solves again. Held rows are not touched.
    fn change_moments(
        &mut self,
        adding: Option<&Dataset>,
        removing: Option<&Dataset>,
    ) -> Result<()> {
        let (mut moments, mut rows, mut steps) = (self.moments()?.clone(), self.rows, Vec::new());
        if let Some(data) = adding {
            (moments, rows) = (moments.with(data, &self.map)?, rows + data.count() as u64);
            steps.push((data, Change::Add));
        }
        if let Some(data) = removing {
            moments = moments.without(data, &self.map, self.held().is_some())?;
            rows = rows.saturating_sub(data.count() as u64);
            steps.push((data, Change::Remove));
        }
        let cause = steps[0].0;
        let update = Update {
            steps: (cause.len() <= FEW_ROWS).then_some(&steps),
            removes: removing.is_some(),
            progress: cause.progress,
        };
        self.resolve(moments, update).map_err(|error| match error {
            // The system had a solution before these rows.
            Error::Numerical(linalg_core::Error::NotPositiveDefinite) => Error::LostPrecision,
            other => other,
        })?;
        self.rows = rows;
        Ok(())
    }

    /// The model fitted afresh to held rows, on `map` or else on a new one.
    fn refitted<'r>(
        &self,
        map: Option<&FeatureMap>,
        rows: impl IntoIterator<Item = &'r HeldRow>,
        cause: &Dataset,
    ) -> Result<Self> {
        let mut data = dataset(rows);
        (data.progress, data.schema) = (cause.progress, self.schema.as_ref());
        let model = Self::fit(&self.params, map, &data, Algorithm::Direct)?;
        let warming =
            self.stage == Stage::WarmingUp && (map.is_some() || !self.params.is_warm(&data));
        Ok(self.continued_by(if warming {
            model.warming_up(&data)
        } else {
            model
        }))
    }

    /// What `model` has learned, with this model's description and history.
    fn continued_by(&self, model: Self) -> Self {
        Self {
            params: self.params.clone(),
            report: self.report,
            schema: self.schema.clone(),
            ..model
        }
    }

    fn held(&self) -> Option<&HeldRows> {
        self.store.as_ref().and_then(Store::rows)
    }

    fn learning_store(&self) -> Result<&Store> {
        self.params.check_incremental()?;
        self.store.as_ref().ok_or(Error::PredictOnly)
    }

    /// Says why, if the model cannot learn, forget or merge.
    pub fn check_learns(&self) -> Result<()> {
        self.learning_store().map(drop)
    }

    fn check_update(&self, data: &Dataset) -> Result<()> {
        self.check_learns()?;
        self.map.check_width(data.rows())
    }
}
