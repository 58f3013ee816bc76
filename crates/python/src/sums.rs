//! Moments as values, which Dask can send between workers and compute again.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use twinsvm::{Accumulator, Dataset};

use crate::convert::{Batch, core_error};
use crate::model::{Model, inherit_schema};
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

    /// An empty sum on the feature map of `like`, or a linear one on none.
    #[staticmethod]
    fn empty(settings: &Bound<PyDict>, like: Option<&Model>) -> PyResult<Self> {
        let map = like.map(|like| like.read(settings.py()).feature_map().clone());
        Accumulator::new(&params::read(settings)?, map.as_ref())
            .map(Self)
            .map_err(core_error)
    }

    /// An empty sum on the feature map that a sample gives.
    #[staticmethod]
    fn from_sample(settings: &Bound<PyDict>, sample: Batch, jobs: Option<isize>) -> PyResult<Self> {
        let params = params::read(settings)?;
        let start = |data: &Dataset| Accumulator::new(&params, Some(&params.feature_map(data)?));
        sample.run(jobs, usize::MAX, start).map(Self)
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

    fn solve(&self, py: Python, like: Option<&Model>, jobs: Option<isize>) -> PyResult<Model> {
        let schema = like.and_then(|like| like.read(py).schema().cloned());
        threads::run(py, jobs, usize::MAX, |_| {
            let model = self.0.clone().finish()?;
            match model.classes() {
                [only] if like.is_none() => Err(twinsvm::Error::OneClass(only.clone())),
                _ => inherit_schema(model, schema.as_ref()).map(Model::from),
            }
        })
    }
}
