//! What can go wrong, and the input checks that fitting and filtering share.

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a fit or a filter refused its input. A filter is unchanged after an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} must be {expected}, but it is {value}")]
    Parameter {
        /// The setting.
        name: &'static str,
        /// What it may be.
        expected: &'static str,
        /// What it was.
        value: String,
    },
    /// There is nothing to fit.
    #[error("there are no rows to fit")]
    Empty,
    /// Inputs and targets do not pair up.
    #[error("there are {inputs} inputs but {targets} targets")]
    Length {
        /// Rows or samples given.
        inputs: usize,
        /// Targets given.
        targets: usize,
    },
    /// The rows do not match the weights.
    #[error("the rows have {found} columns, but there are {expected} weights")]
    Width {
        /// The number of weights.
        expected: usize,
        /// The width of the rows.
        found: usize,
    },
    /// A signal or a target holds NaN or an infinity.
    #[error("the {what} at index {index} is {value}; NaN and infinity are not allowed")]
    NotFinite {
        /// Which input.
        what: &'static str,
        /// The position, from 0.
        index: usize,
        /// The value found.
        value: f64,
    },
    /// The step is too large for this data.
    #[error(
        "the descent diverged at step {step}; a step of {usable:.1e} is stable on this data, and so is the default"
    )]
    Diverged {
        /// The step that was set.
        step: f64,
        /// A step that does not diverge on the same data.
        usable: f64,
    },
    /// Squares of the values do not fit in an `f64`.
    #[error("the values are too large to square; rescale them")]
    Overflow,
    /// A deserialised filter contradicts itself.
    #[error("the saved filter is damaged: its parts do not fit together")]
    Damaged,
    /// The progress callback asked to stop.
    #[error("the work was cancelled")]
    Cancelled,
    /// The rows are malformed or hold a value that is not finite.
    #[error(transparent)]
    Rows(#[from] linalg_core::Error),
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    expected: &'static str,
    value: impl std::fmt::Debug,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Parameter {
        name,
        expected,
        value: format!("{value:?}"),
    })
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<()> {
    require(
        value > 0.0 && value.is_finite(),
        name,
        "a finite number above 0",
        value,
    )
}

pub(crate) fn not_negative(name: &'static str, value: f64) -> Result<()> {
    require(
        value >= 0.0 && value.is_finite(),
        name,
        "a finite number, 0 or more",
        value,
    )
}

pub(crate) fn check_finite(what: &'static str, values: &[f64]) -> Result<()> {
    if linalg_core::simd::all_finite(values) {
        return Ok(());
    }
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(Error::NotFinite {
            what,
            index,
            value: values[index],
        }),
        None => Ok(()),
    }
}

pub(crate) fn check_targets(inputs: usize, targets: &[f64]) -> Result<()> {
    if inputs != targets.len() {
        return Err(Error::Length {
            inputs,
            targets: targets.len(),
        });
    }
    check_finite("target", targets)
}

pub(crate) fn check_width(expected: usize, found: usize) -> Result<()> {
    if expected != found {
        return Err(Error::Width { expected, found });
    }
    Ok(())
}
