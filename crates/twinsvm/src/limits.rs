//! Sizes beyond which work is refused before it starts.

use crate::{Error, Method, Multiclass, Params, Result};

/// The most classes in a model.
pub const CLASSES: usize = 1000;
/// The most memory that the moments, planes and matrices of one fit may take.
pub const BYTES: u64 = 12 << 30;
/// The most memory that a stream spends on inverses. Beyond it, it solves changed planes afresh.
pub(crate) const INVERSE_BYTES: usize = 1 << 30;

/// Refuses a model of `dim` features or landmarks that would not fit in [`BYTES`].
pub(crate) fn check_size(params: &Params, dim: usize, classes: usize, rows: usize) -> Result<()> {
    check_copies(params, dim, classes, rows, 1)
}

/// The same for work that holds several `copies` of each class's moments, as a search does.
pub(crate) fn check_copies(
    params: &Params,
    dim: usize,
    classes: usize,
    rows: usize,
    copies: usize,
) -> Result<()> {
    if classes > CLASSES {
        return Err(Error::TooManyClasses);
    }
    let (size, count) = (dim as f64 + 1.0, classes as f64);
    let planes = match params.multiclass {
        Multiclass::Pairs => count * (count - 1.0),
        Multiclass::Rest => count,
    };
    // Each class has a triangle, and two planes at a time have a square matrix or three.
    let squares = copies as f64 * count / 2.0
        + if params.method == Method::SmiIlstsvm {
            6.0
        } else {
            2.0
        };
    let whitened = if params.method == Method::Twsvm {
        rows as f64
    } else {
        0.0
    };
    let bytes = 8.0 * size * (squares * size + 2.0 * planes + whitened);
    if bytes <= BYTES as f64 {
        return Ok(());
    }
    let (unit, remedy) = if params.is_linear() {
        (
            "features",
            "use fewer features or classes, or a kernel with few landmarks",
        )
    } else {
        (
            "landmarks",
            "set the landmarks option to a smaller number, such as 1000",
        )
    };
    Err(Error::TooLarge {
        dim,
        unit,
        classes,
        bytes,
        remedy,
    })
}
