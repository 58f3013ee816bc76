//! Data frames through a schema.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tabular::Frame;
use twinsvm::schema::{Column, Role, Schema};

use crate::convert::value_error;
use crate::threads;

/// One column: numbers with NaN for missing; or distinct words, each row's place among them or
/// -1, and whether they are declared categories.
#[derive(FromPyObject)]
pub enum Values<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Words(Vec<String>, PyReadonlyArray1<'py, i64>, bool),
}

pub fn frame<'a>(names: Option<&[String]>, columns: &'a [Values]) -> PyResult<Frame<'a>> {
    let borrow = |values: &'a Values| {
        PyResult::Ok(match values {
            Values::Numbers(numbers) => tabular::Values::Numbers(numbers.as_slice()?),
            Values::Words(words, codes, categorical) => tabular::Values::Words {
                words,
                codes: codes.as_slice()?,
                categorical: *categorical,
            },
        })
    };
    let columns = columns.iter().map(borrow).collect::<PyResult<_>>()?;
    Frame::new(names.unwrap_or_default().to_vec(), columns).map_err(value_error)
}

/// The schema of a frame of numbers without gaps, followed by its label.
pub fn numeric_schema(names: Vec<String>, label: String) -> PyResult<Schema> {
    let features = names
        .into_iter()
        .map(|name| Column::new(name, Role::Number { fill: None }));
    let columns = features.chain([Column::new(label, Role::Label)]).collect();
    Schema::new(columns).map_err(value_error)
}

/// The encoded rows, one after another. One thread does it, which is within any `n_jobs`.
pub fn encode(
    schema: &Schema,
    names: Option<&[String]>,
    columns: &[Values],
    rows: usize,
) -> PyResult<Vec<f64>> {
    let (frame, work) = (frame(names, columns)?, rows.saturating_mul(schema.width()));
    Python::attach(|py| threads::run(py, Some(1), work, |_| Ok(frame.encode(schema))))?
        .map_err(value_error)
}
