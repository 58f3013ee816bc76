//! Fits on the rows of a table, which the model then reads later tables by.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tabular::Frame;
use twinsvm::Dataset;
use twinsvm::schema::{Column, Role};

use crate::convert::{Batch, Floats, rows, value_error};
use crate::model::Model;
use crate::table::{Values, frame};
use crate::{params, threads};

type Jobs = Option<isize>;

/// How a table's columns become rows.
#[pyclass(frozen, module = "twinsvm._native")]
pub struct Schema(twinsvm::schema::Schema);

impl Schema {
    pub fn run<T: Send>(
        &self,
        batch: &Batch,
        jobs: Jobs,
        row_work: usize,
        task: impl FnOnce(&Dataset) -> twinsvm::Result<T> + Send,
    ) -> PyResult<T> {
        batch.run(jobs, row_work, |data| {
            task(&data.clone().with_schema(&self.0)?)
        })
    }
}

fn is_plain(column: &Column) -> bool {
    matches!(column.role, Role::Number { .. })
        && column.width() == 1
        && column.notation.takes_bare_numbers()
}

#[pymethods]
impl Schema {
    /// That of a table of numbers, unless it takes a survey to tell.
    #[staticmethod]
    fn of_numbers(
        names: Option<Vec<String>>,
        label: &str,
        x: PyReadonlyArray2<f64>,
    ) -> PyResult<Option<Self>> {
        Ok(Frame::plain_schema(&names.unwrap_or_default(), label, rows(&x)?).map(Self))
    }

    /// That of any table, what was decided, and the encoded rows.
    #[staticmethod]
    fn survey<'py>(
        settings: &Bound<'py, PyDict>,
        names: Option<Vec<String>>,
        label: &str,
        columns: Vec<Values>,
        classes: PyReadonlyArray1<i64>,
        is_stream: bool,
        jobs: Jobs,
    ) -> PyResult<(Self, Vec<String>, Floats<'py>)> {
        let (py, params, classes) = (settings.py(), params::read(settings)?, classes.as_slice()?);
        let frame = frame(names.as_deref(), &columns)?;
        let survey = || {
            let (schema, notes) = frame.survey_as(label, classes, &params, is_stream)?;
            frame.encode(&schema).map(|rows| (schema, notes, rows))
        };
        let (schema, notes, rows) =
            threads::run(py, jobs, usize::MAX, |_| Ok(survey()))?.map_err(value_error)?;
        Ok((Self(schema), notes, rows.into_pyarray(py)))
    }

    /// Whether each input of the model is one number, so that rows without gaps need no encoding.
    #[staticmethod]
    fn is_plain(py: Python, model: &Model) -> bool {
        let plain = |(_, column)| is_plain(column);
        model
            .read(py)
            .schema()
            .is_none_or(|schema| schema.inputs().all(plain))
    }

    /// The inputs that are features, if each is one number. A LIBSVM file leaves some unused.
    #[staticmethod]
    fn plain_inputs(py: Python, model: &Model) -> Option<Vec<usize>> {
        let model = model.read(py);
        let inputs = model
            .schema()?
            .inputs()
            .map(|(_, column)| column)
            .enumerate();
        let used = inputs.filter(|(_, column)| column.is_feature());
        used.map(|(input, column)| is_plain(column).then_some(input))
            .collect()
    }

    fn fit(&self, settings: &Bound<PyDict>, batch: Batch, jobs: Jobs) -> PyResult<Model> {
        let params = params::read(settings)?;
        let work = params::row_work(&params, batch.shape());
        self.run(&batch, jobs, work, |data| Ok(params.fit(data)?.into()))
    }

    fn start_stream(&self, settings: &Bound<PyDict>, batch: Batch, jobs: Jobs) -> PyResult<Model> {
        let params = params::read(settings)?;
        let work = params::row_work(&params, batch.shape());
        self.run(&batch, jobs, work, |data| {
            Ok(params.start_stream(data)?.into())
        })
    }
}
