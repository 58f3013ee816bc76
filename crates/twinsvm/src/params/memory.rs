//! The one estimate of the memory that a fit takes, and the form of store that follows from it.

use super::{Loss, Multiclass, Params};
use crate::{Error, Result, limits};

/// What is to be fitted.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    /// Features, or with a kernel landmarks.
    pub dim: usize,
    pub classes: usize,
    pub rows: usize,
    /// How many such stores are held at once, as by the folds of a search.
    pub stores: usize,
}

impl Size {
    pub(crate) fn new(dim: usize, classes: usize, rows: usize) -> Self {
        Self {
            dim,
            classes,
            rows,
            stores: 1,
        }
    }
}

/// How the rows are best kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Moments,
    /// The data is wide: its rows are smaller than their moments, and are solved in their span.
    Rows,
}

impl Params {
    /// The form for a fit of this size, unless neither fits in [`limits::BYTES`].
    pub(crate) fn form(&self, size: Size) -> Result<Form> {
        if size.classes > limits::CLASSES {
            return Err(Error::TooManyClasses);
        }
        let is_wide = self.is_linear() && size.dim >= 512 && size.rows <= size.dim / 2;
        let mut bytes = f64::INFINITY;
        for form in [Form::Rows, Form::Moments]
            .into_iter()
            .skip(usize::from(!is_wide))
        {
            bytes = bytes.min(8.0 * self.numbers(size, form));
            if bytes <= limits::BYTES as f64 {
                return Ok(form);
            }
        }
        let (unit, remedy) = match self.is_linear() {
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
        let planes = match self.multiclass {
            Multiclass::Pairs => classes * (classes - 1.0),
            Multiclass::Rest => classes,
        };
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
