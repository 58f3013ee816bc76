//! The one estimate of the memory that a fit takes, and the form of store that follows from it.

use super::{Loss, Multiclass, Params};
use crate::{Error, Result, Rows, limits};

/// What is to be fitted.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    /// Features, or with a kernel landmarks.
    pub dim: usize,
    pub classes: usize,
    pub rows: usize,
    /// How many such stores are held at once, as by the folds of a search.
    pub stores: usize,
    /// The values of rows that stay sparse.
    pub sparse: Option<usize>,
}

impl Size {
    pub(crate) fn new(dim: usize, classes: usize, rows: usize) -> Self {
        Self {
            dim,
            classes,
            rows,
            stores: 1,
            sparse: None,
        }
    }

    /// The same size, for rows as sparse as `sample`.
    pub(crate) fn like(self, sample: Rows) -> Self {
        let each = sample.stored() as f64 / sample.len().max(1) as f64;
        Self {
            sparse: sample
                .stays_sparse()
                .then_some((each * self.rows as f64) as usize),
            ..self
        }
    }
}

/// How the rows are best kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Moments,
    /// The data is wide: its rows are smaller than their moments, and are solved in their span
    /// or, if they are sparse, by passes over them.
    Rows,
}

impl Params {
    /// Whether a fit works on the non-zeros of these rows, and never expands them.
    pub(crate) fn keeps_sparse(&self, rows: Rows) -> bool {
        rows.stays_sparse() || self.scale.has_unit_rows()
    }

    /// The form for a fit of this size, unless neither fits in [`limits::BYTES`].
    pub(crate) fn form(&self, size: Size) -> Result<Form> {
        if size.classes > limits::CLASSES {
            return Err(Error::TooManyClasses);
        }
        let is_wide = self.is_linear() && size.dim >= 512 && size.rows <= size.dim / 2;
        let is_sparse = self.is_linear() && (size.sparse.is_some() || self.scale.has_unit_rows());
        if is_sparse && self.method.steps_by_row() {
            return Err(match size.sparse {
                Some(_) => Error::TooWide("smi-ilstsvm", size.dim, "ilstsvm gives the same planes"),
                None => Error::parameter(
                    "scale",
                    "standard or none for linear smi-ilstsvm",
                    self.scale,
                ),
            });
        }
        let forms: &[Form] = match (is_sparse, is_wide) {
            (true, _) => &[Form::Rows],
            (false, true) => &[Form::Rows, Form::Moments],
            (false, false) => &[Form::Moments],
        };
        let mut bytes = f64::INFINITY;
        for &form in forms {
            bytes = bytes.min(8.0 * self.numbers(size, form));
            if bytes <= limits::BYTES as f64 {
                return Ok(form);
            }
        }
        let (unit, remedy) = match self.is_linear() {
            true if is_sparse => (
                "features",
                "use fewer rows, features or classes, or set multiclass to rest",
            ),
            true => (
                "features",
                "use fewer features or classes, or a kernel with few landmarks",
            ),
            false => (
                "landmarks",
                "set the landmarks option to a smaller number, such as 1000",
            ),
        };
        Err(Error::TooLarge {
            dim: size.dim,
            unit,
            classes: size.classes,
            bytes,
            remedy,
        })
    }

    /// The numbers that are held at the peak, on two threads.
    fn numbers(&self, size: Size, form: Form) -> f64 {
        let [dim, classes, rows, stores] =
            [size.dim + 1, size.classes, size.rows, size.stores].map(|n| n as f64);
        let planes = match self.scheme() {
            Multiclass::Rest => classes,
            _ => classes * (classes - 1.0),
        };
        if form == Form::Rows && (size.sparse.is_some() || self.scale.has_unit_rows()) {
            // The rows are read and held, with their columns, and the solver has five vectors.
            let (values, lanes) = (
                size.sparse.map_or(rows * dim, |values| values as f64),
                planes.min(24.0),
            );
            return 3.0 * values
                + (20.0 + lanes) * rows
                + (12.0 + 2.0 * planes) * dim
                + 5.0 * lanes * dim.min(values);
        }
        let (order, stored) = match form {
            Form::Moments => (dim, stores * classes * dim * dim / 2.0),
            // The rows are read, held and cut into panels, and their products are summed in four.
            Form::Rows => (rows, rows * ((stores + 2.0) * dim + 5.0 * rows)),
        };
        let squares = if self.method.steps_by_row() { 6.0 } else { 2.0 };
        let whitened = if self.method.loss() == Loss::Hinge {
            rows
        } else {
            0.0
        };
        stored + order * (squares * order + whitened) + 2.0 * planes * dim
    }
}
