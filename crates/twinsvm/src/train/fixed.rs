//! Fitting with the parameters as they are.

use std::borrow::Cow;

use crate::features::Census;
use crate::solve::Algorithm;
use crate::store::Store;
use crate::{Dataset, Error, FeatureMap, Model, Params, Penalties, Result, search};

impl Params {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.fit_on(None, &*self.admit(data)?, true)
    }

    /// Fits a model on a given feature map, whose kernel and scaling replace these parameters'.
    ///
    /// An incremental method accepts rows of one class here, as one shard of the data may have.
    pub fn fit_with_map(&self, map: &FeatureMap, data: &Dataset) -> Result<Model> {
        self.fit_on(
            Some(map),
            &*self.admit(data)?,
            !self.method.is_incremental(),
        )
    }

    /// Fits a predict-only model for each set of penalties, from one pass over the rows.
    ///
    /// TWSVM starts each solve from the one before if their ridges agree, so let c rise within a
    /// ridge.
    pub fn fit_path(&self, data: &Dataset, path: &[Penalties]) -> Result<Vec<Model>> {
        (path.iter()).try_for_each(|&penalties| self.clone().with_penalties(penalties).check())?;
        let data = self.admit(data)?;
        let params = &self.for_rows(data.rows(), data.schema);
        let (map, data) = params.within_window(None, &data, true)?;
        let (map, store) = Store::on(params, map.as_ref(), &data)?;
        Model::solve_path(params, (&map, &store), &data, Algorithm::of(self), path)
    }

    /// The scaler and landmarks that [`fit`](Self::fit) would take from `data`.
    ///
    /// With the paper's kernels, the landmarks for a smaller count are the first of those for a larger one.
    pub fn feature_map(&self, data: &Dataset) -> Result<FeatureMap> {
        (self.for_rows(data.rows(), data.schema)).map_of(&*self.admit(data)?)
    }

    fn map_of(&self, data: &Dataset) -> Result<FeatureMap> {
        search::learned_map(self, data)?.map_or_else(|| Census::map_of(self, data), Ok)
    }

    /// Checks the parameters and the rows, and gives the rows their class weights.
    pub(crate) fn admit<'d>(&self, data: &'d Dataset) -> Result<Cow<'d, Dataset<'d>>> {
        self.check()?;
        let data = data.weighed(self)?;
        data.check_classes(false).map(|()| data)
    }

    pub(crate) fn fit_on(
        &self,
        map: Option<&FeatureMap>,
        data: &Dataset,
        needs_two: bool,
    ) -> Result<Model> {
        let mut params = self.clone();
        if let Some(map) = map {
            let kernel = self.for_map(map).kernel;
            (params.kernel, params.scale) = (kernel, map.scaler().scale);
        }
        let params = &params.for_rows(data.rows(), data.schema);
        if self.auto_window && map.is_none() {
            if data.rows().stays_sparse() {
                return Err(Error::TooWide(
                    "an automatic window",
                    data.rows().width(),
                    "give a number of rows",
                ));
            }
            return data
                .check_classes(needs_two)
                .and_then(|()| Model::start_auto(params, data));
        }
        let (map, data) = params.within_window(map, data, needs_two)?;
        Model::fit(params, map.as_ref(), &data, Algorithm::of(self))
    }

    /// The rows that a window keeps. If it drops any, the map is still that of them all.
    fn within_window<'d>(
        &self,
        map: Option<&FeatureMap>,
        data: &'d Dataset<'d>,
        needs_two: bool,
    ) -> Result<(Option<FeatureMap>, Cow<'d, Dataset<'d>>)> {
        data.check_classes(needs_two)?;
        if self.auto_window {
            return Err(Error::AutoWindow("keep to one feature map"));
        }
        let Some(window) = self
            .window
            .filter(|&window| data.len() > window || data.count() < data.len())
        else {
            let map = map.map_or_else(
                || search::learned_map(self, data),
                |map| Ok(Some(map.clone())),
            )?;
            return Ok((map, Cow::Borrowed(data)));
        };
        let map = map.map_or_else(|| self.map_of(data), |map| Ok(map.clone()))?;
        data.rows().check_finite()?;
        let rows: Vec<usize> = (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .collect();
        let latest = data.select(&rows[rows.len().saturating_sub(window)..]);
        match latest.classes() {
            [only] if needs_two => Err(Error::OneClassInWindow(window, only.clone())),
            _ => Ok((Some(map), Cow::Owned(latest))),
        }
    }
}
