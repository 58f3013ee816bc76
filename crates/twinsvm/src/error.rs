use std::path::PathBuf;

use crate::Label;

/// Why an operation was refused. A refused update leaves its model as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is not finite, a shape is wrong or a system is singular.
    #[error(transparent)]
    Numerical(linalg_core::Error),
    /// A kernel map could not be built.
    #[error(transparent)]
    Kernel(#[from] kernels::Error),
    /// There are no rows, or all have weight zero.
    #[error("there are no rows to learn from, or all have a weight of zero")]
    Empty,
    /// Every row has the same label.
    #[error("all rows are of one class ({0}): a classifier needs at least two")]
    OneClass(Label),
    /// The rows that a window keeps all have the same label.
    #[error(
        "the last {0} rows, which the window keeps, are all of one class ({1}): a classifier needs at least two"
    )]
    OneClassInWindow(usize, Label),
    /// The labels or weights are not as many as the rows.
    #[error("there are {rows} rows but {given} {what}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        given: usize,
        /// The number of rows.
        rows: usize,
    },
    /// The rows are not as wide as the model's.
    #[error("the rows have {given} features, but the model expects {expected}")]
    Width {
        /// The width of the rows.
        given: usize,
        /// The model's width.
        expected: usize,
    },
    /// A label is NaN or infinite, or a class id names no class.
    #[error("row {0} (counted from 0) has no valid label: it is NaN, infinite or not a class")]
    InvalidLabel(usize),
    /// A weight is negative or not finite.
    #[error(
        "row {row} (counted from 0) has the weight {weight}: weights must be finite and not negative"
    )]
    InvalidWeight {
        /// The row.
        row: usize,
        /// Its weight.
        weight: f64,
    },
    /// The weights differ by more than floating point can hold.
    #[error(
        "the weights range from {0:e} to {1:e}, which is too far apart to tune on: give negligible rows a weight of 0"
    )]
    WeightRange(f64, f64),
    /// All the rows of a class have weight zero.
    #[error("every row of class {0} has a weight of zero: give it weight or leave its rows out")]
    WeightlessClass(Label),
    /// A parameter is out of range.
    #[error("{name} must be {expected}, not {given}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// What it may be.
        expected: &'static str,
        /// What it is.
        given: String,
    },
    /// There are more classes than [`limits::CLASSES`](crate::limits::CLASSES).
    #[error(
        "the labels have more than {} distinct values: are they classes?",
        crate::limits::CLASSES
    )]
    TooManyClasses,
    /// The work needs more memory than [`limits::BYTES`](crate::limits::BYTES).
    #[error(
        "{dim} {unit} and {classes} classes need {:.1} GiB, above the limit of {} GiB: {remedy}",
        bytes / (1u64 << 30) as f64,
        crate::limits::BYTES >> 30
    )]
    TooLarge {
        /// The number of features or landmarks.
        dim: usize,
        /// Which of the two.
        unit: &'static str,
        /// The number of classes.
        classes: usize,
        /// The memory needed.
        bytes: f64,
        /// What to change.
        remedy: &'static str,
    },
    /// Sparse rows are too wide for something that would expand them: what, their width, and what
    /// to use instead.
    #[error("sparse rows of {1} features are too wide for {0}, which takes up to {most}: {2}", most = crate::limits::MODEST_WIDTH)]
    TooWide(&'static str, usize, &'static str),
    /// A row is finite, but its score is not.
    #[error("row {0} (counted from 0) is too large to score in 64-bit floating point")]
    ScoreOverflow(usize),
    /// The method needs all its rows at once.
    #[error(
        "{0} cannot learn, forget or merge rows after its fit: use ilstsvm, smi-ilstsvm or lstsvm"
    )]
    NotIncremental(&'static str),
    /// The model was not calibrated.
    #[error("this model has no probabilities: tune it, or ask for them when it is trained")]
    NoProbabilities,
    /// A cost is given for a label that is no class.
    #[error("there is a cost for {0}, which is not one of the classes")]
    UnknownClass(Label),
    /// The model has dropped its moments.
    #[error("this model is predict-only: it has no moments to update")]
    PredictOnly,
    /// New columns for a model that cannot make its feature map again.
    #[error(
        "the model's columns are fixed; only a stream that holds its rows, as one with a window does, can take more"
    )]
    FixedColumns,
    /// A kernel needs its landmarks before rows can be summed.
    #[error("summing rows in pieces with a kernel needs a feature map: make one from a sample")]
    MapRequired,
    /// The two sides of a merge do not fit together.
    #[error("cannot merge: {0}")]
    Incompatible(&'static str),
    /// The rows to forget cannot have been learned.
    #[error("cannot forget these rows of class {0}: the model has not learned them")]
    NeverLearned(Label),
    /// A row to forget is not among those that the model has.
    #[error(
        "cannot forget row {0} (counted from 0): the model has not learned it with this label and weight, or has already let it go"
    )]
    NotLearned(usize),
    /// Forgetting would strip a kernel of the landmarks that the other rows need.
    #[error(
        "cannot forget these rows: they are landmarks, and the {kept} of {drawn} that would remain cannot serve the other rows; train again on the rows that should remain, or follow the latest rows with a window"
    )]
    TooFewLandmarks {
        /// The landmarks that would remain.
        kept: usize,
        /// Those that the map was made with.
        drawn: usize,
    },
    /// A stream with an automatic window has no one feature map and no exact set of rows.
    #[error("a stream with an automatic window cannot {0}: give it a fixed window, or none")]
    AutoWindow(&'static str),
    /// Forgetting would leave no rows.
    #[error("cannot forget every row: the model would be empty")]
    NothingLeft,
    /// The update would leave some rows lost in the rounding errors of others.
    #[error(
        "lost precision: these rows dwarf the others, or without a ridge leave a column constant; fit again on the rows that should remain"
    )]
    LostPrecision,
    /// There are too few rows to hold some out.
    #[error("cross-validation needs at least two classes with two or more rows each")]
    TooFewRows,
    /// The schema does not encode rows of the model's width.
    #[error("the schema gives {given} features, but the model expects {expected}")]
    SchemaWidth {
        /// The schema's width.
        given: usize,
        /// The model's width.
        expected: usize,
    },
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// The bytes do not start as a model file does.
    #[error("not a twinsvm model file")]
    NotAModel,
    /// The file is from a later release.
    #[error(
        "the model file has format version {found}, and this release reads up to {newest}: upgrade twinsvm"
    )]
    NewerFormat {
        /// The file's version.
        found: u32,
        /// The newest version that this release reads.
        newest: u32,
    },
    /// The file ends early.
    #[error("the model file is truncated")]
    Truncated,
    /// The file's content is wrong.
    #[error("the model file is damaged: {0}")]
    Damaged(String),
    /// A file could not be read or written.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        error: std::io::Error,
    },
}

impl From<linalg_core::Error> for Error {
    fn from(error: linalg_core::Error) -> Self {
        match error {
            linalg_core::Error::Cancelled => Self::Cancelled,
            other => Self::Numerical(other),
        }
    }
}

impl Error {
    pub(crate) fn parameter(
        name: &'static str,
        expected: &'static str,
        given: impl ToString,
    ) -> Self {
        Self::Parameter {
            name,
            expected,
            given: given.to_string(),
        }
    }
}

/// The result of an operation of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
