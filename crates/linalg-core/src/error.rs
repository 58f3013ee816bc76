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
    /// Sparse rows have no columns, or more than an index can name.
    #[error("sparse rows must have from 1 to 4,294,967,295 columns, not {0}")]
    SparseWidth(usize),
    /// The three lists of sparse rows do not fit together.
    #[error(
        "the starts of sparse rows must not fall, and must end within columns and values of one length"
    )]
    SparseStarts,
    /// A sparse row's columns do not rise.
    #[error(
        "row {0} (counted from 0) has unsorted or repeated column indices: sort them, and add up the repeats"
    )]
    ColumnOrder(usize),
    /// A sparse row names a column that does not exist.
    #[error(
        "row {row} (counted from 0) has the column index {column}, but there are only {width} columns"
    )]
    ColumnBeyond {
        /// The row.
        row: usize,
        /// The index.
        column: usize,
        /// The number of columns.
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
