//! Writes one cell of a table into an encoded row.

use super::{Error, Role, Schema};

/// One value of a table, as its source holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value. A data frame's NaN is this.
    Missing,
    /// A number. In a text column it finds the category of the same value.
    Number(f64),
    /// Text, which may spell a category, a number or a missing value.
    Text(&'a str),
}

/// What became of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoded {
    /// It was used as it is, or its column is not a feature.
    Plain,
    /// It was missing, and the fill value took its place.
    Filled,
    /// Training never saw this category, so all its indicators are zero.
    Unseen,
}

/// Whether `text` is one of the usual ways to write that a value is missing.
pub fn is_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "<null>" | "NULL" | "null"
    )
}

impl Schema {
    /// Writes the cell of the schema's column number `column` into its place in `row`.
    ///
    /// # Errors
    /// If the cell does not suit the column, there is no such column, or `row` is not
    /// [`width`](Self::width) long.
    pub fn encode(&self, column: usize, cell: Cell, row: &mut [f64]) -> Result<Encoded, Error> {
        match self.place(column).filter(|_| row.len() == self.width()) {
            Some(place) => encode(&self.columns[column].role, cell, &mut row[place]),
            None => Err(Error::Invalid("the column or the row is out of range")),
        }
    }
}

fn encode(role: &Role, cell: Cell, out: &mut [f64]) -> Result<Encoded, Error> {
    match role {
        Role::Label | Role::Ignored => Ok(Encoded::Plain),
        Role::Number { fill } => {
            let value = match cell {
                Cell::Number(value) => Some(value),
                // A frame's boolean column is fitted as numbers, and pandas writes it so.
                Cell::Text("True") => Some(1.0),
                Cell::Text("False") => Some(0.0),
                Cell::Text(text) if !is_missing(text.trim()) => {
                    let word = |_| Error::NotANumber(text.chars().take(60).collect());
                    Some(text.trim().parse().map_err(word)?)
                }
                _ => None,
            };
            if let Some(value) = value.filter(|value| !value.is_finite()) {
                return Err(Error::NotFinite(value));
            }
            out[0] = value.or(*fill).ok_or(Error::NoFill)?;
            Ok(value.map_or(Encoded::Filled, |_| Encoded::Plain))
        }
        Role::Text { categories, fill } => {
            // The lookup comes first, as a file may declare a category named NA.
            let (found, missing) = match cell {
                Cell::Missing => (None, true),
                Cell::Number(value) => (categories.find(&value.to_string()), value.is_nan()),
                Cell::Text(text) => (categories.find(text), is_missing(text.trim())),
            };
            let (category, outcome) = match found {
                Some(_) => (found, Encoded::Plain),
                None if missing => (*fill, Encoded::Filled),
                None => (None, Encoded::Unseen),
            };
            out.fill(0.0);
            if let Some(category) = category {
                out[category] = 1.0;
            }
            Ok(outcome)
        }
    }
}
