//! A store becomes a model.

use super::{Model, Origin, Planes, Stage};
use crate::schema::Schema;
use crate::solve::{Algorithm, Problem, Role, Solution};
use crate::store::{Store, dataset};
use crate::{Dataset, FeatureMap, Params, Penalties, Report, Result, Rows};

/// Readies a schema, which may be another model's, to count the rows of a new one.
pub(crate) fn restart_counts(schema: &mut Schema) {
    if !schema.is_version_1() {
        schema.start_counting();
    }
}

impl Dataset<'_> {
    /// Has `schema` count or uncount the categories of the rows that have weight.
    pub(crate) fn count_into(&self, schema: &mut Schema, count: fn(&mut Schema, Rows)) {
        if self.count() == self.len() {
            return count(schema, self.rows());
        }
        count(schema, self.select(&self.members().concat()).rows());
    }
}

impl Model {
    /// A predict-only model for each set of penalties, from the store of `data`.
    pub(crate) fn solve_path(
        params: &Params,
        (map, store): (&FeatureMap, &Store),
        data: &Dataset,
        algorithm: Algorithm,
        path: &[Penalties],
    ) -> Result<Vec<Self>> {
        let (params, moments) = (&params.for_map(map), store.moments());
        let classes = moments.map_or(data.classes(), |moments| &moments.classes);
        let roles = &Role::all(classes.len(), params.multiclass);
        let solved = Problem {
            params,
            map,
            moments,
            data,
            roles: &vec![roles.clone(); map.cell_count()],
        }
        .solve(algorithm, path)?;
        let model = |(&penalties, solved): (_, Vec<Solution>)| {
            let planes = solved.iter().map(|solved| solved.plane.as_slice());
            Ok(Self {
                params: params.clone().with_penalties(penalties),
                map: map.clone(),
                classes: classes.to_vec(),
                roles: roles.clone(),
                planes: Planes::new(planes, map, params)?,
                rows: data.count() as u64,
                report: solved
                    .iter()
                    .fold(Report::EXACT, |all, solved| all.and(solved.report)),
                store: None,
                stage: Stage::Settled,
                lost_landmarks: 0,
                mixture: None,
                inverses: Vec::new(),
                schema: data.schema.cloned(),
                origin: Origin::default(),
            })
        };
        path.iter().zip(solved).map(model).collect()
    }

    /// Fits to one class or more, on `map` or on that of the rows, and keeps what updates need.
    pub(crate) fn fit(
        params: &Params,
        map: Option<&FeatureMap>,
        data: &Dataset,
        algorithm: Algorithm,
    ) -> Result<Self> {
        let (map, store) = Store::on(params, map, data)?;
        let store = if params.window.is_some() {
            store.holding(data)
        } else {
            store
        };
        let mut model = Self::solve(params, &map, store, data, algorithm)?;
        model.store = model.store.map(|store| store.filled(data));
        if let Some(schema) = model.schema.as_mut().filter(|_| model.store.is_some()) {
            restart_counts(schema);
            data.count_into(schema, Schema::learned);
        }
        Ok(model)
    }

    /// The least-squares model of a store of `rows` rows.
    pub(crate) fn of_store(
        params: &Params,
        map: &FeatureMap,
        store: Store,
        rows: u64,
    ) -> Result<Self> {
        Self::of_store_near(params, map, store, rows, None)
    }

    /// The planes of this model, as a start for passes over the sparse rows of `data`.
    pub(crate) fn start_for(&self, data: &Dataset) -> Vec<Vec<f64>> {
        let serves = self.params.is_linear()
            && self.params.keeps_sparse(data.rows())
            && self.classes == data.classes();
        let planes = 0..if serves { self.roles.len() } else { 0 };
        planes.map(|plane| self.planes.get(plane)).collect()
    }

    /// As [`of_store`](Self::of_store), where the planes may be near those of an `earlier` model.
    pub(crate) fn of_store_near(
        params: &Params,
        map: &FeatureMap,
        store: Store,
        rows: u64,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let data = match &store {
            Store::Rows(held) => dataset(&held.0),
            _ => Dataset::none(None),
        };
        let start = earlier.map_or(Vec::new(), |earlier| earlier.start_for(&data));
        let model = Self::solve(params, map, store, &data, Algorithm::Near(&start))?;
        Ok(Self { rows, ..model })
    }

    fn solve(
        params: &Params,
        map: &FeatureMap,
        store: Store,
        data: &Dataset,
        algorithm: Algorithm,
    ) -> Result<Self> {
        let path = [params.for_map(map).penalties()];
        let mut model = Self::solve_path(params, (map, &store), data, algorithm, &path)?.remove(0);
        model.store = params.method.is_incremental().then_some(store);
        Ok(model)
    }
}
