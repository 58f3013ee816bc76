//! Arrays, labels, settings and errors across the boundary.

use std::fmt::Display;

use numpy::{
    IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyString};
use twinsvm::{Dataset, Error, Label, Rows};

pub type Floats<'py> = Bound<'py, PyArray1<f64>>;

pub fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// `ValueError`, except that a file's failure is the `OSError` that `open` would raise.
pub fn core_error(error: Error) -> PyErr {
    match error {
        Error::Io { path, error } => match error.raw_os_error() {
            Some(code) if cfg!(unix) => {
                PyOSError::new_err((code, error.to_string(), path.into_os_string()))
            }
            _ => std::io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
        },
        other => value_error(other),
    }
}

/// Borrows an array in C or Fortran order.
pub fn rows<'a>(x: &'a PyReadonlyArray2<f64>) -> PyResult<Rows<'a>> {
    let layout = if x.is_c_contiguous() {
        Rows::new
    } else {
        Rows::column_major
    };
    layout(x.as_slice()?, x.shape()[1]).map_err(value_error)
}

/// An array, or the parts of `_inputs.Sparse`.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse {
        starts: PyReadonlyArray1<'py, u32>,
        columns: PyReadonlyArray1<'py, u32>,
        values: PyReadonlyArray1<'py, f64>,
        shape: (usize, usize),
    },
}

impl<'py> Matrix<'py> {
    pub fn rows(&self) -> PyResult<Rows<'_>> {
        match self {
            Self::Dense(x) => rows(x),
            Self::Sparse {
                starts,
                columns,
                values,
                shape,
            } => Rows::sparse(
                starts.as_slice()?,
                columns.as_slice()?,
                values.as_slice()?,
                shape.1,
            )
            .map_err(value_error),
        }
    }

    pub fn py(&self) -> Python<'py> {
        match self {
            Self::Dense(x) => x.py(),
            Self::Sparse { values, .. } => values.py(),
        }
    }
}

/// An array of the rows, or if they are sparse the arguments of SciPy's `csr_array`.
pub fn rows_to(py: Python, rows: Rows) -> PyResult<Py<PyAny>> {
    let shape = (rows.len(), rows.width());
    if !rows.is_sparse() {
        let flat = PyArray1::from_slice(py, rows.row_major(&mut Vec::new()));
        return flat.reshape(shape)?.into_py_any(py);
    }
    let (mut values, mut columns, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for row in 0..rows.len() {
        columns.extend_from_slice(rows.entries(row).0);
        values.extend_from_slice(rows.entries(row).1);
        starts.push(values.len());
    }
    (
        (values.into_pyarray(py), columns.into_pyarray(py), starts),
        shape,
    )
        .into_py_any(py)
}

/// Converts a parameter, naming it if it has the wrong type.
pub fn named<'py, T: FromPyObjectOwned<'py>>(value: &Bound<'py, PyAny>, name: &str) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let error: PyErr = error.into();
        value_error(format!(
            "{name} cannot be {value:?}: {}",
            error.value(value.py())
        ))
    })
}

/// A parameter, unless it is absent or `None`.
pub fn setting<'py, T: FromPyObjectOwned<'py>>(
    settings: &Bound<'py, PyDict>,
    name: &str,
) -> PyResult<Option<T>> {
    let value = settings.get_item(name)?.filter(|value| !value.is_none());
    value.map(|value| named(&value, name)).transpose()
}

pub fn label_from(value: &Bound<PyAny>) -> PyResult<Label> {
    if value.is_instance_of::<PyString>() {
        value.extract::<String>().map(Label::from)
    } else if value.is_instance_of::<PyFloat>() {
        value.extract::<f64>().map(Label::from)
    } else {
        named::<i128>(value, "a label").map(Label::from)
    }
}

pub fn label_to(py: Python, label: &Label) -> PyResult<Py<PyAny>> {
    match label {
        Label::Integer(value) => value.into_py_any(py),
        Label::Real(value) => value.into_py_any(py),
        Label::Text(text) => text.into_py_any(py),
    }
}

pub fn labels_to(py: Python, labels: &[Label]) -> PyResult<Vec<Py<PyAny>>> {
    labels.iter().map(|label| label_to(py, label)).collect()
}

/// Rows; integer labels, or positions in the classes that follow; and weights.
#[derive(FromPyObject)]
pub struct Batch<'py>(
    Matrix<'py>,
    PyReadonlyArray1<'py, i64>,
    Option<Vec<Bound<'py, PyAny>>>,
    Option<PyReadonlyArray1<'py, f64>>,
);

impl Batch<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match &self.0 {
            Matrix::Dense(x) => (x.shape()[0], x.shape()[1]),
            Matrix::Sparse { shape, .. } => *shape,
        }
    }

    pub fn py(&self) -> Python<'_> {
        self.0.py()
    }

    /// What makes the data set later, without the GIL.
    pub fn borrow<'a>(&'a self) -> PyResult<impl FnOnce() -> twinsvm::Result<Dataset<'a>> + Send> {
        let Self(x, labels, classes, weights) = self;
        let (rows, labels) = (x.rows()?, labels.as_slice()?);
        let classes = classes
            .as_ref()
            .map(|classes| classes.iter().map(label_from).collect::<PyResult<_>>());
        let classes = classes.transpose()?;
        let weights = weights
            .as_ref()
            .map(|weights| weights.as_slice())
            .transpose()?;
        Ok(move || {
            let data = match classes {
                None => Dataset::new(rows, labels)?,
                Some(classes) => {
                    Dataset::from_ids(rows, classes, labels.iter().map(|&id| id as u32).collect())?
                }
            };
            match weights {
                Some(weights) => data.with_weights(weights),
                None => Ok(data),
            }
        })
    }
}
