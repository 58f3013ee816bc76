//! How the columns of a user's table become rows of numbers.
//!
//! A [`Schema`] is learned from the training table and kept in the model, so that every later
//! table is read the same way. Bind it to that table's columns, then encode cell by cell:
//!
//! ```
//! use twinsvm::schema::{Cell, Column, Role, Schema, Vocabulary};
//!
//! let colours = Vocabulary::new(["blue", "red"])?;
//! let schema = Schema::new(vec![
//!     Column::new("size", Role::Number { fill: Some(2.5) }),
//!     Column::new("colour", Role::Text { categories: colours, fill: Some(0) }),
//!     Column::new("class", Role::Label),
//! ])?;
//!
//! let binding = schema.bind_names(&["colour", "size"])?;
//! let mut row = vec![0.0; schema.width()];
//! for (column, cell) in binding.into_iter().zip([Cell::Text("red"), Cell::Missing]) {
//!     if let Some(column) = column {
//!         schema.encode(column, cell, &mut row)?;
//!     }
//! }
//! assert_eq!(row, [2.5, 0.0, 1.0]);
//! # Ok::<(), twinsvm::schema::Error>(())
//! ```

mod bind;
mod encode;
mod indicators;
mod stored;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use bind::{Binding, name_key};
pub use encode::{Cell, Encoded, is_missing};
pub(crate) use stored::StoredSchema;
pub use vocabulary::Vocabulary;

use crate::Label;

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
    /// A numeric column holds NaN or infinity.
    #[error("{0} is not a finite number; leave a missing value empty, or write NA")]
    NotFinite(f64),
    /// A value is missing, and the training data left nothing to put in its place.
    #[error("the value is missing, and the model has none to fill in")]
    NoFill,
}

/// What a column contributes to the encoded row.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// One number.
    Number {
        /// Stands in for a missing value. Without it, a missing value is an error.
        fill: Option<f64>,
    },
    /// One indicator for each category.
    Text {
        /// The categories, in the order of their indicators.
        categories: Vocabulary,
        /// The category that stands in for a missing value. Without it, all indicators are zero.
        fill: Option<usize>,
    },
    /// The class.
    Label,
    /// Nothing: an id, a column the user left out, or a sparse index that training never saw.
    Ignored,
}

impl Role {
    /// How many numbers the column becomes.
    pub fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Text { categories, .. } => categories.words().len(),
            Self::Label | Self::Ignored => 0,
        }
    }
}

/// One column of the training table.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name in the header; empty if it had none.
    pub name: String,
    /// How it is used.
    pub role: Role,
}

impl Column {
    /// A column with this name and role.
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        let name = name.into();
        Self { name, role }
    }

    /// Whether the model reads this column to predict.
    pub fn is_feature(&self) -> bool {
        self.role.width() > 0
    }
}

/// The columns of a training table, and how each is encoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    columns: Vec<Column>,
    /// Where each column starts in the encoded row, then the row's width.
    offsets: Vec<usize>,
    sparse_base: Option<u32>,
    spellings: Vocabulary,
}

impl Schema {
    /// A schema of every column of the training table in order, the unused ones included.
    pub fn new(columns: Vec<Column>) -> Result<Self, Error> {
        let mut offsets = vec![0];
        let mut width = 0;
        for column in &columns {
            match &column.role {
                Role::Number { fill: Some(fill) } if !fill.is_finite() => {
                    return Err(Error::Invalid("a fill value is not finite"));
                }
                Role::Text { fill, .. } if fill.unwrap_or(0) >= column.role.width() => {
                    return Err(Error::Invalid("a text column lacks a category"));
                }
                role => width += role.width(),
            }
            offsets.push(width);
        }
        if width == 0 {
            return Err(Error::Invalid("no column is a feature"));
        }
        if columns.iter().filter(|c| c.role == Role::Label).count() > 1 {
            return Err(Error::Invalid("more than one column is the label"));
        }
        Ok(Self {
            columns,
            offsets,
            sparse_base: None,
            spellings: Vocabulary::default(),
        })
    }

    /// The schema of a model fitted on a bare array: `width` unnamed numbers, then the label.
    pub fn numeric(width: usize) -> Result<Self, Error> {
        let mut columns = vec![Column::new("", Role::Number { fill: None }); width];
        columns.push(Column::new("", Role::Label));
        Self::new(columns)
    }

    /// Marks the columns as those of a sparse file: column `i` is the index `base + i`.
    pub fn with_sparse_base(mut self, base: u32) -> Self {
        self.sparse_base = Some(base);
        self
    }

    /// Every column of the training table, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The length of an encoded row.
    pub fn width(&self) -> usize {
        self.offsets[self.columns.len()]
    }

    /// Where the numbers of a column lie in an encoded row.
    pub fn place(&self, column: usize) -> Option<std::ops::Range<usize>> {
        Some(*self.offsets.get(column)?..*self.offsets.get(column + 1)?)
    }

    /// The number of input columns before one-hot coding. For a sparse file, that is every index
    /// from the base to the largest.
    pub fn features(&self) -> usize {
        self.inputs().count()
    }

    /// The columns that [`features`](Self::features) counts.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &Column)> {
        let sparse = self.sparse_base.is_some();
        let columns = self.columns.iter().enumerate();
        columns.filter(move |(_, c)| c.is_feature() || (sparse && c.role == Role::Ignored))
    }

    /// The position of the label among the columns.
    pub fn label_column(&self) -> Option<usize> {
        self.columns.iter().position(|c| c.role == Role::Label)
    }

    /// The first index of the sparse training file, if it was one.
    pub fn sparse_base(&self) -> Option<u32> {
        self.sparse_base
    }

    /// Whether the training table had a header.
    pub fn has_names(&self) -> bool {
        self.columns.iter().any(|c| !c.name.is_empty())
    }

    /// Whether both schemas turn the same table into the same rows.
    pub(crate) fn encodes_like(&self, other: &Self) -> bool {
        self.columns == other.columns && self.sparse_base == other.sparse_base
    }

    /// How the training data spelled its classes.
    pub fn spellings(&self) -> &[String] {
        self.spellings.words()
    }

    /// Remembers how a class is written, unless it already has a spelling.
    pub fn add_spelling(&mut self, text: &str) {
        self.spellings.add(text);
    }

    /// The class that a label cell names: a number if it reads as one, and otherwise text.
    pub fn label(&self, text: &str) -> Label {
        let known = self.spellings.find(text);
        vocabulary::parse_label(known.map_or(text, |i| &self.spellings()[i]))
    }

    /// A class as the training data wrote it, such as `+1` for 1.
    pub fn spell(&self, label: &Label) -> String {
        let plain = label.to_string();
        match self.spellings.find(&plain) {
            Some(i) if label.as_str().is_none() => self.spellings()[i].clone(),
            _ => plain,
        }
    }
}
