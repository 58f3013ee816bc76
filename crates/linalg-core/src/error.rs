/// Why a numerical operation was refused. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The values do not fill whole rows.
    #[error("{values} values do not make rows of width {width}")]
    Shape {
        /// The number of values given.
        values: usize,
        /// The width asked for.
        width: usize,
    },
    /// A value is NaN or infinite.
    #[error(
        "row {row}, column {column} (counted from 0) is {value}: values must be finite, not NaN or infinity"
    )]
    NotFinite {
        /// The value's row.
        row: usize,
        /// The value's column.
        column: usize,
        /// The value.
        value: f64,
    },
    /// The squares of a feature overflow or underflow.
    #[error(
        "feature {column} (counted from 0) is too large or too small to square in 64-bit floating point: rescale it"
    )]
    OutOfRange {
        /// The feature.
        column: usize,
    },
    /// A matrix that must be positive definite is not.
    #[error("the system is singular to working precision: use a larger ridge or rescale the data")]
    NotPositiveDefinite,
    /// Stored moments contradict themselves.
    #[error("the moments have inconsistent sizes or values")]
    InvalidMoments,
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
}
