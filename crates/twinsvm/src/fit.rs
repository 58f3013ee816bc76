//! Fitting: rows become moments in one pass, and moments become planes.

use crate::planes::Planes;
use crate::role::Role;
use crate::solve::{Fitted, Objective, Solver, wide};
use crate::stream::{Held, Memory};
use crate::tally::Tally;
use crate::{Dataset, FeatureMap, Label, Model, Params, Penalties, Report, Result, limits};

impl Params {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        data.check_classes(true)?;
        self.build(None, data)
    }

    /// Fits a model on a given feature map, whose kernel and scaling replace these parameters'.
    ///
    /// An incremental method accepts rows of one class here, as one shard of the data may have.
    pub fn fit_with_map(&self, map: &FeatureMap, data: &Dataset) -> Result<Model> {
        data.check_classes(!self.method.is_incremental())?;
        self.build(Some(map), data)
    }

    /// Fits a predict-only model for each set of penalties, from one pass over the rows.
    ///
    /// TWSVM starts each solve from the one before if their ridges agree, so let c rise within a
    /// ridge.
    pub fn fit_path(&self, data: &Dataset, path: &[Penalties]) -> Result<Vec<Model>> {
        data.check_classes(true)?;
        let each: Vec<Self> = path
            .iter()
            .map(|&penalties| self.clone().with_penalties(penalties))
            .collect();
        each.iter().try_for_each(Self::check)?;
        let summed = Summed::new(self, None, data)?;
        let assemble = |(params, planes): (&Self, Vec<Fitted>)| {
            Model::assemble(
                params,
                &summed.map,
                data.classes(),
                data.count() as u64,
                &planes,
            )
        };
        each.iter()
            .zip(summed.solve(self, data, path)?)
            .map(assemble)
            .collect()
    }

    /// Fits to one class or more, and keeps what later updates need.
    pub(crate) fn build(&self, map: Option<&FeatureMap>, data: &Dataset) -> Result<Model> {
        self.check()?;
        if let Some(window) = self.window
            && (data.len() > window || data.count() < data.len())
        {
            let map = map.map_or_else(|| self.feature_map(data), |map| Ok(map.clone()))?;
            data.rows().check_finite()?;
            let weighted: Vec<usize> = (0..data.len())
                .filter(|&row| data.weight(row) > 0.0)
                .collect();
            return self.build(
                Some(&map),
                &data.select(&weighted[weighted.len().saturating_sub(window)..]),
            );
        }
        let summed = Summed::new(self, map, data)?;
        let params = self.for_map(&summed.map);
        let planes = summed
            .solve(&params, data, &[params.penalties()])?
            .remove(0);
        let mut model = Model::assemble(
            &params,
            &summed.map,
            data.classes(),
            data.count() as u64,
            &planes,
        )?;
        if self.method.is_incremental() {
            let held = (summed.tally.is_none() || self.window.is_some()).then(|| Held::of(data));
            model.memory = Memory {
                tally: summed.tally,
                held,
                provisional: false,
            };
        }
        Ok(model)
    }
}

/// The result of the pass over the rows.
struct Summed {
    map: FeatureMap,
    /// Absent if there are far more columns than rows.
    tally: Option<Tally>,
}

impl Summed {
    fn new(params: &Params, map: Option<&FeatureMap>, data: &Dataset) -> Result<Self> {
        let params = map.map_or_else(|| params.clone(), |map| params.for_map(map));
        let (width, classes, rows) = (data.rows().width(), data.classes().len(), data.count());
        let is_wide = wide::suits(&params, width, rows);
        let map = match map {
            Some(map) => map.clone(),
            None if params.is_linear() && !is_wide => {
                limits::check_size(&params, width, classes, rows)?;
                let tally = Tally::of(data, None)?;
                return Ok(Self {
                    map: FeatureMap::new(tally.scaler(params.scale)?, None)?,
                    tally: Some(tally),
                });
            }
            None => params.feature_map(data)?,
        };
        map.check_width(data.rows())?;
        if is_wide {
            data.rows().check_finite()?;
            return Ok(Self { map, tally: None });
        }
        limits::check_size(&params, map.dim(), classes, rows)?;
        Ok(Self {
            tally: Some(Tally::of(data, map.row_map())?),
            map,
        })
    }

    fn solve(
        &self,
        params: &Params,
        data: &Dataset,
        path: &[Penalties],
    ) -> Result<Vec<Vec<Fitted>>> {
        let roles = Role::all(data.classes().len(), params.multiclass);
        let Some(tally) = &self.tally else {
            return wide::solve(params, self.map.frame(), data, &roles, path);
        };
        let objective = Objective::new(self.map.frame(), &tally.moments, params.is_balanced());
        Solver {
            params,
            objective,
            rows: data.batch(self.map.row_map()),
            progress: data.progress,
        }
        .solve(&roles, path)
    }
}

impl Model {
    /// A predict-only model of these planes.
    pub(crate) fn assemble(
        params: &Params,
        map: &FeatureMap,
        classes: &[Label],
        rows: u64,
        planes: &[Fitted],
    ) -> Result<Self> {
        let params = params.for_map(map);
        Ok(Self {
            map: map.clone(),
            classes: classes.to_vec(),
            roles: Role::all(classes.len(), params.multiclass),
            planes: Planes::new(
                planes.iter().map(|fitted| fitted.plane.as_slice()),
                map,
                params.rule.unwrap_or_default(),
            )?,
            rows,
            report: planes
                .iter()
                .fold(Report::EXACT, |report, fitted| report.and(fitted.report)),
            memory: Memory::default(),
            trackers: Vec::new(),
            schema: None,
            params,
        })
    }

    /// The least-squares model of these moments.
    pub(crate) fn of_tally(
        params: &Params,
        map: &FeatureMap,
        tally: Tally,
        rows: u64,
    ) -> Result<Self> {
        let mut model = Self::assemble(params, map, &[], rows, &[])?;
        model.adopt(tally, crate::stream::Update::default())?;
        Ok(model)
    }
}
