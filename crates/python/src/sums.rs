//! Samples and moments as values, which Dask can send between workers and compute again.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use twinsvm::{Accumulator, Dataset, Sampler};

use crate::convert::{Batch, core_error};
use crate::model::Model;
use crate::{params, threads};

/// Parameters, a feature map, and the moments of some rows. It never changes.
#[pyclass(frozen, module = "twinsvm._native")]
pub struct Sum(Accumulator);

#[pymethods]
impl Sum {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        threads::run(py, None, bytes.len(), |_| Accumulator::from_bytes(bytes)).map(Self)
    }

    fn __getnewargs__(&self, py: Python) -> (Vec<u8>,) {
        (py.detach(|| self.0.to_bytes()),)
    }

    /// Which of some rows the library's sampler draws, given their positions among all the rows
    /// and their classes. Drawing again from several draws gives the draw of their rows together.
    #[staticmethod]
    fn draw(
        settings: &Bound<PyDict>,
        width: usize,
        positions: PyReadonlyArray1<usize>,
        classes: PyReadonlyArray1<i64>,
    ) -> PyResult<Vec<usize>> {
        let mut sampler = Sampler::new(&params::read(settings)?, width);
        let rows = positions.as_slice()?.iter().zip(classes.as_slice()?);
        Ok(settings.py().detach(|| {
            for (row, (&position, &class)) in rows.enumerate() {
                sampler.offer(position, class, || row);
            }
            sampler.drawn().iter().map(|drawn| *drawn.row).collect()
        }))
    }

    /// An empty sum on the feature map and schema of `like`, or a linear one on none.
    #[staticmethod]
    fn empty(settings: &Bound<PyDict>, like: Option<&Model>) -> PyResult<Self> {
        let params = params::read(settings)?;
        let like = like.map(|like| like.read(settings.py()));
        let like = like.as_deref();
        let sum = Accumulator::new(&params, like.map(twinsvm::Model::feature_map));
        Ok(Self(
            sum.map_err(core_error)?
                .with_schema(like.and_then(twinsvm::Model::schema)),
        ))
    }

    /// An empty sum on the feature map that a sample gives.
    #[staticmethod]
    fn from_sample(settings: &Bound<PyDict>, sample: Batch, jobs: Option<isize>) -> PyResult<Self> {
        let params = params::read(settings)?;
        let start = |data: &Dataset| Accumulator::new(&params, Some(&params.feature_map(data)?));
        sample.run(jobs, usize::MAX, start).map(Self)
    }

    /// An empty sum for the model that is tuned on a sample of `rows` rows, with its score in the
    /// search and the name of the metric.
    #[staticmethod]
    fn tuned(
        settings: &Bound<PyDict>,
        sample: Batch,
        rows: usize,
        jobs: Option<isize>,
    ) -> PyResult<(Self, Option<f64>, String)> {
        let search = params::search(settings)?;
        sample.run(jobs, usize::MAX, |sample| {
            let tuned = search.tune_on_sample(sample, rows)?;
            let sum = tuned.accumulator(sample)?;
            Ok((
                Self(sum),
                tuned.score,
                tuned.metric.name().replace('-', "_"),
            ))
        })
    }

    fn plus_rows(&self, batch: Batch, jobs: Option<isize>) -> PyResult<Self> {
        batch.run(jobs, usize::MAX, |data| {
            let mut sum = self.0.clone();
            sum.push(data).map(|()| Self(sum))
        })
    }

    fn plus(&self, py: Python, other: &Self) -> PyResult<Self> {
        threads::run(py, None, 0, |_| {
            let mut sum = self.0.clone();
            sum.merge(&other.0).map(|()| Self(sum))
        })
    }

    /// A `shard` may have only one class.
    fn solve(&self, py: Python, shard: bool, jobs: Option<isize>) -> PyResult<Model> {
        threads::run(py, jobs, usize::MAX, |_| {
            let model = self.0.clone().finish()?;
            match model.classes() {
                [only] if !shard => Err(twinsvm::Error::OneClass(only.clone())),
                _ => Ok(model.into()),
            }
        })
    }
}
