//! Fitting to more rows than fit in memory, or on one machine.

use crate::solve::wide;
use crate::stream::{Held, dataset};
use crate::tally::Tally;
use crate::{Dataset, Error, FeatureMap, Model, Params, Result, limits};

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
    pub(crate) width: Option<usize>,
    pub(crate) tally: Tally,
    /// Very wide rows, for as long as they are smaller than their moments.
    pub(crate) held: Held,
    pub(crate) rows: u64,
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
        if map.is_none() && !params.is_linear() {
            return Err(Error::MapRequired);
        }
        let (map, width) = (map.cloned(), map.map(FeatureMap::width));
        Ok(Self {
            params,
            map,
            width,
            tally: Tally::default(),
            held: Held::default(),
            rows: 0,
        })
    }

    /// Adds rows.
    pub fn push(&mut self, data: &Dataset) -> Result<()> {
        let (width, rows) = (data.rows().width(), data.count() as u64);
        self.check_width(width)?;
        if self.stays_wide(width, rows) {
            data.rows().check_finite()?;
            return self.add(width, &Tally::default(), Held::of(data), rows);
        }
        let dim = self.map.as_ref().map_or(width, FeatureMap::dim);
        limits::check_size(
            &self.params,
            dim,
            data.classes().len().max(self.tally.classes.len()),
            0,
        )?;
        let tally = Tally::of(data, self.map.as_ref().and_then(FeatureMap::row_map))?;
        self.add(width, &tally, Held::default(), rows)
    }

    /// Adds the rows of another sum on the same feature map.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.map != other.map {
            return Err(Error::Incompatible(
                "the sums have different feature maps (kernel, scaler or landmarks)",
            ));
        }
        let Some(width) = other.width else {
            return Ok(());
        };
        self.check_width(width)?;
        self.add(width, &other.tally, other.held.clone(), other.rows)
    }

    /// Solves for the model. With a given map, one class is enough, as in a shard of sorted data.
    pub fn finish(self) -> Result<Model> {
        let model = self.solve()?;
        match model.classes() {
            [only] if self.map.is_none() => Err(Error::OneClass(only.clone())),
            _ => Ok(model),
        }
    }

    pub(crate) fn solve(&self) -> Result<Model> {
        let width = self.width.filter(|_| self.rows > 0).ok_or(Error::Empty)?;
        if self.tally.classes.is_empty() {
            return self
                .params
                .build(self.map.as_ref(), &dataset(&self.held.0, width));
        }
        let map = match &self.map {
            Some(map) => map.clone(),
            None => FeatureMap::new(self.tally.scaler(self.params.scale)?, None)?,
        };
        Model::of_tally(&self.params, &map, self.tally.clone(), self.rows)
    }

    fn check_width(&self, given: usize) -> Result<()> {
        match self.width {
            Some(expected) if expected != given => Err(Error::Width { given, expected }),
            _ => Ok(()),
        }
    }

    fn stays_wide(&self, width: usize, more_rows: u64) -> bool {
        self.tally.classes.is_empty()
            && wide::suits(&self.params, width, (self.rows + more_rows) as usize)
    }

    fn add(&mut self, width: usize, tally: &Tally, held: Held, rows: u64) -> Result<()> {
        if tally.classes.is_empty() && self.stays_wide(width, rows) {
            self.held.0.extend(held.0);
        } else {
            let mut sum = self.tally.merged(tally)?;
            if self.held.len() + held.len() > 0 {
                let data = dataset(self.held.0.iter().chain(&held.0), width);
                limits::check_size(&self.params, width, data.classes().len(), 0)?;
                sum = sum.merged(&Tally::of(&data, None)?)?;
            }
            let dim = self.map.as_ref().map_or(width, FeatureMap::dim);
            limits::check_size(&self.params, dim, sum.classes.len(), 0)?;
            (self.tally, self.held) = (sum, Held::default());
        }
        self.width = Some(width);
        self.rows += rows;
        Ok(())
    }
}

impl Model {
    /// What the model has learned, as a sum that others can join.
    pub(crate) fn accumulator(&self) -> Accumulator {
        let held = self
            .memory
            .held
            .as_ref()
            .filter(|_| self.memory.tally.is_none());
        Accumulator {
            params: self.params.clone(),
            map: Some(self.map.clone()),
            width: Some(self.map.width()),
            tally: self.memory.tally.clone().unwrap_or_default(),
            held: held.cloned().unwrap_or_default(),
            rows: self.rows,
        }
    }
}
