//! Fitting to more rows than fit in memory, or on one machine.

use super::fit::restart_counts;
use crate::features::Census;
use crate::schema::Schema;
use crate::store::{Store, dataset};
use crate::{Dataset, Error, FeatureMap, Model, Params, Result, Scale};

/// Sums batches of rows into moments, in memory that does not grow with them, and solves once at
/// the end. The model equals a fit to all the rows together.
///
/// ```
/// use twinsvm::{Accumulator, Dataset, Kernel, Params};
///
/// let mut sum = Accumulator::new(&Params::default().kernel(Kernel::Linear), None)?;
/// sum.push(&Dataset::new(&[[0.0], [1.0]], &["low", "low"])?)?;
/// sum.push(&Dataset::new(&[[8.0], [9.0]], &["high", "high"])?)?;
/// assert_eq!(sum.finish()?.predict(&[[7.0]])?, ["high"]);
/// # Ok::<(), twinsvm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Accumulator {
    pub(crate) params: Params,
    pub(crate) map: Option<FeatureMap>,
    /// Absent until there are rows.
    pub(crate) store: Option<Store>,
    pub(crate) rows: u64,
    pub(crate) schema: Option<Schema>,
}

impl Accumulator {
    /// An empty sum. A kernel needs a `map`; without one, a linear model takes its scaler from all
    /// the rows. SMI-ILSTSVM is solved as ILSTSVM, which gives the same planes.
    pub fn new(params: &Params, map: Option<&FeatureMap>) -> Result<Self> {
        let params = map.map_or_else(|| params.clone(), |map| params.for_map(map));
        params.check()?;
        params.check_incremental()?;
        if let Some(window) = params.window {
            return Err(Error::parameter(
                "window",
                "unset when rows are summed in pieces",
                window,
            ));
        }
        if params.auto_window {
            return Err(Error::AutoWindow("sum rows in pieces"));
        }
        if map.is_none() && !params.is_linear() {
            return Err(Error::MapRequired);
        }
        Ok(Self {
            params,
            map: map.cloned(),
            store: None,
            rows: 0,
            schema: None,
        })
    }

    /// Gives an empty sum the schema of its rows, which the model will keep.
    #[must_use]
    pub fn with_schema(mut self, schema: Option<&Schema>) -> Self {
        self.schema = schema.cloned();
        self.schema.iter_mut().for_each(restart_counts);
        self
    }

    /// Adds rows.
    pub fn push(&mut self, data: &Dataset) -> Result<()> {
        let data = data.weighed(&self.params)?;
        if data.count() == 0 {
            return Ok(());
        }
        if self.store.is_none() && self.map.is_none() {
            self.params = self.params.for_rows(data.rows(), self.schema.as_ref());
        }
        self.add(
            &Store::of(&self.params, self.map.as_ref(), &data)?,
            data.count() as u64,
        )?;
        if let Some(schema) = &mut self.schema {
            data.count_into(schema, Schema::learned);
        }
        Ok(())
    }

    /// Adds the rows of another sum on the same feature map.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (&mut self.params, &other.params);
        let is_rescaled = ours.scale.has_unit_rows() != theirs.scale.has_unit_rows()
            && self.store.is_some()
            && other.store.is_some();
        if self.map != other.map || is_rescaled {
            return Err(Error::Incompatible(
                "the sums have different feature maps (kernel, scaler or landmarks)",
            ));
        }
        if self.store.is_none() {
            // The first rows settle the defaults.
            if ours.scale == Scale::Auto {
                ours.scale = theirs.scale;
            }
            ours.multiclass = ours.multiclass.or(theirs.multiclass);
            (ours.c1, ours.c2) = (ours.c1.or(theirs.c1), ours.c2.or(theirs.c2));
        }
        (other.store.as_ref()).map_or(Ok(()), |store| self.add(store, other.rows))?;
        if let Some((ours, theirs)) = self.schema.as_mut().zip(other.schema.as_ref()) {
            ours.absorb(theirs);
        }
        Ok(())
    }

    /// Solves for the model. With a given map, one class is enough, as in a shard of sorted data.
    pub fn finish(self) -> Result<Model> {
        let schema = self.schema.as_ref();
        let (params, store) = (&self.params, self.store.ok_or(Error::Empty)?);
        let map = match (&self.map, &store) {
            (Some(map), _) => map.clone(),
            (None, Store::Moments(moments, _) | Store::Both(moments, _)) => {
                moments.linear_map(params, schema)?
            }
            (None, Store::Rows(held)) => {
                let mut data = dataset(&held.0);
                data.schema = schema;
                Census::map_of(params, &data)?
            }
        };
        let mut model = Model::of_store(params, &map, store, self.rows)?;
        self.schema
            .map_or(Ok(()), |schema| model.set_schema(schema))?;
        match model.classes() {
            [only] if self.map.is_none() => Err(Error::OneClass(only.clone())),
            _ => Ok(model),
        }
    }

    fn add(&mut self, more: &Store, rows: u64) -> Result<()> {
        self.store = Some(match &self.store {
            Some(store) => store.merged(more, &self.params)?,
            None => more.clone(),
        });
        self.rows += rows;
        Ok(())
    }
}
