//! A fitted twin SVM.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use twinsvm::schema::{Role, Schema};
use twinsvm::{Dataset, Label, Rows};

use crate::convert::{
    Batch, Floats, Matrix, core_error, label_from, label_to, labels_to, rows_to, value_error,
};
use crate::threads::Shared;
use crate::{params, table, threads};

/// Prediction looks for Ctrl-C after about this many multiplications.
const PREDICT_CHUNK_WORK: usize = 1 << 31;

type Ids<'py> = Bound<'py, PyArray1<u32>>;
type Classes = Vec<Py<PyAny>>;
type Plane<'py> = (Py<PyAny>, Option<Py<PyAny>>, Floats<'py>, f64);

/// The lock lets threads predict from a model while another teaches it.
#[pyclass(frozen, module = "twinsvm._native")]
pub struct Model(Shared<twinsvm::Model>);

impl From<twinsvm::Model> for Model {
    fn from(model: twinsvm::Model) -> Self {
        Self(Shared::new(model))
    }
}

impl Model {
    pub fn read(&self, py: Python) -> impl Deref<Target = twinsvm::Model> {
        self.0.read(py)
    }

    fn update<T: Send>(
        &self,
        py: Python,
        batch: &Batch,
        jobs: Option<isize>,
        change: impl FnOnce(&mut twinsvm::Model, &Dataset) -> twinsvm::Result<T> + Send,
    ) -> PyResult<T> {
        let model = &mut *self.0.write(py);
        // A young stream's landmarks grow with the batch.
        let growth = if model.is_provisional() {
            batch.shape().0
        } else {
            0
        };
        let row_work = match model.params().auto_window {
            true => params::AUTO_ROW_WORK,
            false => (model.feature_map().dim() + growth).pow(2) * model.classes().len(),
        };
        batch.run(jobs, row_work, |data| change(model, data))
    }

    /// The answers and the classes that they refer to, which an update cannot come between.
    fn judge<T: Send>(
        &self,
        x: &Matrix,
        jobs: Option<isize>,
        judge: impl Fn(&twinsvm::Model, Rows) -> twinsvm::Result<Vec<T>> + Send,
    ) -> PyResult<(Vec<T>, Classes)> {
        let (model, rows) = (&*self.read(x.py()), x.rows()?);
        let (values, pairs) = (
            1 + rows.stored() / rows.len().max(1),
            model.classes().len().pow(2),
        );
        let row_work = match model.feature_map().landmarks() {
            Some(_) => model.feature_map().dim() * (values + pairs),
            None => values * pairs * if rows.is_sparse() { 8 } else { 1 },
        };
        let row_work =
            row_work + usize::from(model.params().auto_window) * params::AUTO_ROW_WORK / 16;
        let chunk = (PREDICT_CHUNK_WORK / row_work).next_power_of_two();
        let answers = threads::run(x.py(), jobs, rows.len() * row_work, move |interrupt| {
            if rows.len() <= chunk {
                return judge(model, rows);
            }
            let mut all = Vec::new();
            for start in (0..rows.len())
                .step_by(chunk)
                .take_while(|_| interrupt.check().is_continue())
            {
                match judge(model, rows.range(start..rows.len().min(start + chunk))) {
                    Ok(part) => all.extend(part),
                    // Again from the top, so that the error has the caller's row number.
                    Err(_) => return judge(model, rows),
                }
            }
            Ok(all)
        })?;
        Ok((answers, labels_to(x.py(), model.classes())?))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        threads::run(py, None, bytes.len(), |_| twinsvm::Model::from_bytes(bytes)).map(Self::from)
    }

    fn __getnewargs__(&self, py: Python) -> (Vec<u8>,) {
        let model = &*self.read(py);
        (py.detach(|| model.to_bytes()),)
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        threads::run(py, None, 0, |_| twinsvm::Model::load(path)).map(Self::from)
    }

    fn save(&self, py: Python, path: PathBuf, predict_only: bool) -> PyResult<()> {
        let model = &*self.read(py);
        threads::run(py, None, 0, |_| match predict_only {
            true => model.clone().into_predict_only().save(path),
            false => model.save(path),
        })
    }

    #[staticmethod]
    fn fit(
        settings: &Bound<PyDict>,
        batch: Batch,
        like: Option<&Self>,
        jobs: Option<isize>,
    ) -> PyResult<Self> {
        let params = params::read(settings)?;
        let Some(like) = like else {
            return batch
                .run(jobs, params::row_work(&params, batch.shape()), |data| {
                    params.fit(data)
                })
                .map(Self::from);
        };
        let like = &*like.read(settings.py());
        if like.params().auto_window {
            return Err(core_error(twinsvm::Error::AutoWindow(
                "share a feature map",
            )));
        }
        let fit = |data: &Dataset| {
            params.fit_with_map(like.feature_map(), &described(data, like.schema())?)
        };
        batch.run(jobs, usize::MAX, fit).map(Self::from)
    }

    #[staticmethod]
    fn start_stream(settings: &Bound<PyDict>, batch: Batch, jobs: Option<isize>) -> PyResult<Self> {
        let params = params::read(settings)?;
        batch
            .run(jobs, params::row_work(&params, batch.shape()), |data| {
                params.start_stream(data)
            })
            .map(Self::from)
    }

    /// Starts a stream on the schema of `like`, by predicting each row and then learning it. The
    /// predictions are as from `predict_then_learn`, without the first rows, which have none.
    #[staticmethod]
    fn start_testing<'py>(
        settings: &Bound<'py, PyDict>,
        batch: Batch,
        like: &Self,
        jobs: Option<isize>,
    ) -> PyResult<(Self, (Ids<'py>, Classes))> {
        let (py, params) = (settings.py(), params::read(settings)?);
        let schema = like.read(py).schema().cloned();
        let (model, predicted) = batch.run(jobs, usize::MAX, |data| {
            params.predict_then_learn(&described(data, schema.as_ref())?)
        })?;
        Ok((model.into(), numbered(py, predicted.iter().flatten())?))
    }

    fn set_class_weights(&self, py: Python, pairs: Vec<(Bound<PyAny>, f64)>) -> PyResult<()> {
        let weights = params::class_weights(pairs)?;
        self.0
            .write(py)
            .set_class_weights(weights)
            .map_err(core_error)
    }

    fn announce(&self, py: Python, classes: Vec<Bound<PyAny>>) -> PyResult<()> {
        let classes = classes.iter().map(label_from).collect::<PyResult<_>>()?;
        self.0.write(py).announce(classes);
        Ok(())
    }

    fn announced(&self, py: Python) -> PyResult<Classes> {
        labels_to(py, self.read(py).announced())
    }

    fn has_open_columns(&self, py: Python) -> bool {
        !self.read(py).open_columns().is_empty()
    }

    /// A copy with a place for every value of a table, if this stream lacks any.
    fn admitting(
        &self,
        py: Python,
        names: Option<Vec<String>>,
        columns: Vec<table::Values>,
        jobs: Option<isize>,
    ) -> PyResult<Option<Self>> {
        let (model, frame) = (&*self.read(py), table::frame(names.as_deref(), &columns)?);
        let wider = threads::run(py, jobs, usize::MAX, |_| Ok(frame.admitted_by(model)))?;
        Ok(wider.map_err(value_error)?.map(Self::from))
    }

    fn with_more_columns(&self, py: Python, count: usize, jobs: Option<isize>) -> PyResult<Self> {
        let model = &*self.read(py);
        threads::run(py, jobs, usize::MAX, |_| model.with_more_columns(count)).map(Self::from)
    }

    fn learn(&self, py: Python, batch: Batch, jobs: Option<isize>) -> PyResult<()> {
        self.update(py, &batch, jobs, twinsvm::Model::learn)
    }

    fn forget(&self, py: Python, batch: Batch, jobs: Option<isize>) -> PyResult<()> {
        self.update(py, &batch, jobs, twinsvm::Model::forget)
    }

    /// Each prediction as a position in the labels that follow, which a window may have dropped.
    fn predict_then_learn<'py>(
        &self,
        py: Python<'py>,
        batch: Batch,
        jobs: Option<isize>,
    ) -> PyResult<(Ids<'py>, Classes)> {
        numbered(
            py,
            &self.update(py, &batch, jobs, twinsvm::Model::predict_then_learn)?,
        )
    }

    fn merge(&self, py: Python, other: &Self, jobs: Option<isize>) -> PyResult<()> {
        // A copy, so that two locks are never held at once.
        let other = other.read(py).clone();
        let model = &mut *self.0.write(py);
        threads::run(py, jobs, model.feature_map().dim().pow(3), |_| {
            model.merge(&other)
        })
    }

    fn predict_ids<'py>(
        &self,
        x: Matrix<'py>,
        jobs: Option<isize>,
    ) -> PyResult<(Ids<'py>, Classes)> {
        let (ids, classes) = self.judge(&x, jobs, |model, rows| model.predict_ids(rows))?;
        Ok((ids.into_pyarray(x.py()), classes))
    }

    fn scores<'py>(&self, x: Matrix<'py>, jobs: Option<isize>) -> PyResult<(Floats<'py>, Classes)> {
        let (scores, classes) = self.judge(&x, jobs, |model, rows| model.scores(rows))?;
        Ok((scores.into_pyarray(x.py()), classes))
    }

    fn has_probabilities(&self, py: Python) -> bool {
        self.read(py).has_probabilities()
    }

    fn probabilities<'py>(
        &self,
        x: Matrix<'py>,
        jobs: Option<isize>,
    ) -> PyResult<(Floats<'py>, Classes)> {
        let (shares, classes) = self.judge(&x, jobs, |model, rows| model.probabilities(rows))?;
        Ok((shares.into_pyarray(x.py()), classes))
    }

    fn classes(&self, py: Python) -> PyResult<Classes> {
        labels_to(py, self.read(py).classes())
    }

    fn planes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Plane<'py>>> {
        let convert = |plane: twinsvm::Plane| {
            let against = plane
                .against
                .map(|label| label_to(py, &label))
                .transpose()?;
            Ok((
                label_to(py, &plane.class)?,
                against,
                plane.w.into_pyarray(py),
                plane.b,
            ))
        };
        self.read(py).planes().into_iter().map(convert).collect()
    }

    fn landmarks(&self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let (model, matrix) = (self.read(py), |rows: Rows| rows_to(py, rows));
        model.feature_map().landmarks().map(matrix).transpose()
    }

    fn params<'py>(&self, py: Python<'py>) -> PyResult<(&'static str, Bound<'py, PyDict>)> {
        params::write(py, self.read(py).params())
    }

    /// Rows, duality gap, passes, whether it converged, and rebuilds.
    fn report(&self, py: Python) -> (u64, Option<f64>, usize, bool, u64) {
        let model = self.read(py);
        let report = model.report();
        (
            model.rows(),
            report.duality_gap,
            report.passes,
            report.converged,
            report.rebuilds,
        )
    }

    /// The number of input columns, their names, and whether the schema does more than name them.
    fn inputs(&self, py: Python) -> (usize, Option<Vec<String>>, bool) {
        let model = self.read(py);
        let Some(schema) = model.schema() else {
            return (model.feature_map().width(), None, false);
        };
        let inputs = || schema.inputs().map(|(_, column)| column);
        let names = schema
            .has_names()
            .then(|| inputs().map(|column| column.name.clone()).collect());
        (
            schema.features(),
            names,
            inputs().any(|column| column.role != Role::Number { fill: None }),
        )
    }

    fn name_columns(&self, py: Python, names: Vec<String>, label: String) -> PyResult<()> {
        self.0
            .write(py)
            .set_schema(table::numeric_schema(names, label)?)
            .map_err(core_error)
    }

    fn encode<'py>(
        &self,
        py: Python<'py>,
        names: Option<Vec<String>>,
        columns: Vec<table::Values>,
        rows: usize,
    ) -> PyResult<Floats<'py>> {
        let model = self.read(py);
        let schema = model
            .schema()
            .ok_or_else(|| value_error("the model has no column names"))?;
        Ok(table::encode(schema, names.as_deref(), &columns, rows)?.into_pyarray(py))
    }
}

fn described<'a>(data: &Dataset<'a>, schema: Option<&'a Schema>) -> twinsvm::Result<Dataset<'a>> {
    schema
        .into_iter()
        .try_fold(data.clone(), Dataset::with_schema)
}

/// Each label as a position in a list of the distinct ones.
fn numbered<'py, 'l>(
    py: Python<'py>,
    labels: impl IntoIterator<Item = &'l Label>,
) -> PyResult<(Ids<'py>, Classes)> {
    let (mut positions, mut distinct) = (BTreeMap::new(), Vec::new());
    let position = |label: &'l Label| {
        *positions.entry(label).or_insert_with(|| {
            distinct.push(label.clone());
            distinct.len() as u32 - 1
        })
    };
    let ids: Vec<u32> = labels.into_iter().map(position).collect();
    Ok((ids.into_pyarray(py), labels_to(py, &distinct)?))
}
