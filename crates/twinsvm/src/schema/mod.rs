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
mod column;
mod counts;
mod date;
mod encode;
mod error;
mod growth;
mod indicators;
mod missing;
mod notation;
mod number;
mod stored;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use bind::{Binding, name_key};
pub use column::{Column, Extra, Role};
pub use date::{DateOrder, iso_date};
pub use encode::{Cell, Encoded};
pub use error::Error;
pub use growth::Arrivals;
pub(crate) use growth::Source;
pub use missing::{is_gap, is_missing};
pub use notation::{Clues, Conventions, Notation, Shape};
pub use number::{Mark, Marks};
pub(crate) use stored::{StoredSchema, StoredSchemaV1};
pub use vocabulary::Vocabulary;

use std::sync::Arc;

use crate::Label;

/// The columns of a training table, and how each is encoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// Copies share them, as a sparse file has millions.
    columns: Arc<Vec<Column>>,
    /// Where each column starts in the encoded row, then the row's width.
    offsets: Vec<usize>,
    sparse_base: Option<u32>,
    weight_column: Option<usize>,
    spellings: Vocabulary,
    /// Labels are text as written, because some that differ would be the same number or word.
    verbatim_labels: bool,
    /// The model's rows of each category, if they have been counted from the start.
    counts: Option<Vec<u64>>,
    /// Cells are read by the rules of the release that wrote version 1 files.
    version_1: bool,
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
                Role::Text { fill, .. }
                    if column.width() == 0
                        || fill.is_some_and(|fill| fill >= column.role.width()) =>
                {
                    return Err(Error::Invalid("a text column lacks a category"));
                }
                Role::Label | Role::Ignored if !column.extras.is_empty() => {
                    return Err(Error::Invalid("an unused column has indicators"));
                }
                _ => width += column.width(),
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
            columns: Arc::new(columns),
            offsets,
            sparse_base: None,
            weight_column: None,
            spellings: Vocabulary::default(),
            verbatim_labels: false,
            counts: None,
            version_1: false,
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

    /// Takes each row's weight from this column, which must be an ignored one.
    pub fn with_weight_column(mut self, column: usize) -> Result<Self, Error> {
        if self
            .columns
            .get(column)
            .is_none_or(|c| c.role != Role::Ignored)
        {
            return Err(Error::Invalid("the weights are not in an ignored column"));
        }
        self.weight_column = Some(column);
        Ok(self)
    }

    /// Remembers how the classes are written. If some differ only in spelling, such as `1.1` and
    /// `1.10`, every label is text.
    pub fn with_spellings(mut self, spellings: Vocabulary) -> Self {
        self.verbatim_labels = spellings.has_twins();
        self.spellings = spellings;
        self
    }

    /// The column that gives each row its weight.
    pub fn weight_column(&self) -> Option<usize> {
        self.weight_column
    }

    /// Whether it came from a version 1 model file, and so reads files as that release did.
    pub fn is_version_1(&self) -> bool {
        self.version_1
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
        let mut pairs = self.columns.iter().zip(other.columns());
        self.columns.len() == other.columns.len()
            && self.version_1 == other.version_1
            && pairs.all(|(ours, theirs)| ours.encodes_like(theirs))
            && self.sparse_base == other.sparse_base
    }

    /// How the training data spelled its classes.
    pub fn spellings(&self) -> &[String] {
        self.spellings.words()
    }

    /// Remembers how a class is written, unless it already has a spelling.
    pub fn add_spelling(&mut self, text: &str) {
        if self.spellings.find(text).is_none() && self.label(text) == self.label_as_written(text) {
            self.spellings.add(text);
        }
    }

    /// The class that a label cell names: a number if it reads as one, and otherwise text.
    pub fn label(&self, text: &str) -> Label {
        let answer = || missing::same_answer(self.spellings(), text).filter(|_| !self.version_1);
        let known = self.spellings.find(text).or_else(answer);
        self.label_as_written(known.map_or(text, |i| &self.spellings()[i]))
    }

    fn label_as_written(&self, text: &str) -> Label {
        match self.verbatim_labels {
            true => text.into(),
            false => vocabulary::parse_label(text),
        }
    }

    /// Whether a label cell says that the label is missing, and is no class of the training data.
    pub fn lacks_label(&self, text: &str) -> bool {
        let gap = match self.version_1 {
            true => missing::is_missing_in_version_1(text),
            false => is_gap(text),
        };
        (gap || text.eq_ignore_ascii_case("nan")) && self.spellings.find_exact(text).is_none()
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
