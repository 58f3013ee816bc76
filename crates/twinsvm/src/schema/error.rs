//! Why a table and a schema do not fit.

/// Why a schema cannot be built, or does not fit a table. The caller adds the place.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The parts of a schema contradict each other.
    #[error("invalid schema: {0}")]
    Invalid(&'static str),
    /// The table lacks a column that the model uses.
    #[error("the model needs a column named {0:?}, and there is none")]
    MissingColumn(String),
    /// The table has more columns of one name than the training table had.
    #[error("more than one column is named {0:?}")]
    RepeatedColumn(String),
    /// A table without names has the wrong number of columns.
    #[error("found {found} columns, but the model takes {features}, with or without a label")]
    ColumnCount {
        /// Columns in the table.
        found: usize,
        /// Input columns of the model.
        features: usize,
    },
    /// A numeric column holds a word.
    #[error("{0:?} is not a number")]
    NotANumber(String),
    /// A number has two readings.
    #[error(
        "{text:?} is ambiguous: it is {fraction} or, with a thousands separator, {grouped}; \
         say which with --decimal point or --decimal comma"
    )]
    TwoNumbers {
        /// The cell.
        text: String,
        /// Its value if the mark starts a fraction.
        fraction: f64,
        /// Its value if the mark groups thousands.
        grouped: f64,
    },
    /// A number groups thousands by its column's decimal mark.
    #[error(
        "{0:?} has another decimal mark than the rows above; \
         say which holds with --decimal point or --decimal comma"
    )]
    OtherMark(String),
    /// A number is in another currency than its column, or only one of them is a percentage.
    #[error("{text:?} is not in the unit of this column, which {}; write all its values alike",
        if unit.is_empty() { "has plain numbers".into() } else { format!("is {unit}") })]
    OtherUnit {
        /// The cell.
        text: String,
        /// The column's unit.
        unit: String,
    },
    /// A column of dates holds something else.
    #[error("{0:?} is not a date; write it like 2024-01-31, or leave the cell empty")]
    NotADate(String),
    /// A date has two readings.
    #[error(
        "{text:?} is ambiguous: it is {day_first} or {month_first}; \
         say which with --dates day-first or --dates month-first"
    )]
    TwoDates {
        /// The cell.
        text: String,
        /// The date if the day comes first.
        day_first: String,
        /// The date if the month comes first.
        month_first: String,
    },
    /// A date does not fit its column's order.
    #[error(
        "{0:?} has its day and month in another order than this column; --dates gives the order"
    )]
    OtherOrder(String),
    /// A numeric column holds infinity.
    #[error("{0} is not a finite number; leave a missing value empty, or write NA")]
    NotFinite(f64),
    /// A value is missing, and the training data left nothing to put in its place.
    #[error("the value is missing, and the model has none to fill in")]
    NoFill,
}
