//! Writes one cell of a table into an encoded row.

use super::date::Moment;
use super::missing::{is_gap, is_missing, is_missing_in_version_1, same_answer};
use super::{Column, Error, Extra, Notation, Role, Schema, Vocabulary};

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
    /// Training never saw this category, and pooled none, so all its indicators are zero.
    Unseen,
}

impl Schema {
    /// Writes the cell of the schema's column number `column` into its place in `row`.
    ///
    /// # Errors
    /// If the cell does not suit the column, there is no such column, or `row` is not
    /// [`width`](Self::width) long.
    pub fn encode(&self, column: usize, cell: Cell, row: &mut [f64]) -> Result<Encoded, Error> {
        let own = self.columns.get(column).ok_or(OUT_OF_RANGE)?;
        self.encode_as(column, &own.notation, cell, row)
    }

    /// As [`encode`](Self::encode), in the notation that [`Notation::in_table`] gave for the
    /// cell's table.
    pub fn encode_as(
        &self,
        column: usize,
        notation: &Notation,
        cell: Cell,
        row: &mut [f64],
    ) -> Result<Encoded, Error> {
        let place = self.place(column).filter(|_| row.len() == self.width());
        self.encode_alone(column, notation, cell, &mut row[place.ok_or(OUT_OF_RANGE)?])
    }

    /// The same, where `out` is only the column's [`place`](Self::place), as sparse rows need.
    #[inline]
    pub fn encode_alone(
        &self,
        column: usize,
        notation: &Notation,
        cell: Cell,
        out: &mut [f64],
    ) -> Result<Encoded, Error> {
        let own = self
            .columns
            .get(column)
            .filter(|own| own.width() == out.len());
        own.ok_or(OUT_OF_RANGE)?
            .write(notation, self.version_1, cell, out)
    }
}

const OUT_OF_RANGE: Error = Error::Invalid("the column or the row is out of range");

/// What a cell holds, by the rules of its column.
enum Content {
    Missing,
    Number(f64, Option<Moment>),
    Category(usize),
    Unseen,
}

impl Column {
    pub(super) fn write(
        &self,
        notation: &Notation,
        version_1: bool,
        cell: Cell,
        out: &mut [f64],
    ) -> Result<Encoded, Error> {
        let content = match &self.role {
            Role::Label | Role::Ignored => return Ok(Encoded::Plain),
            Role::Number { .. } => number(cell, notation, version_1)?,
            Role::Text { categories, .. } => category(cell, categories, version_1),
        };
        out.fill(0.0);
        let mut outcome = match (&content, &self.role) {
            (&Content::Number(value, _), _) => {
                out[0] = value;
                Encoded::Plain
            }
            (&Content::Category(category), _) => {
                out[category] = 1.0;
                Encoded::Plain
            }
            (Content::Unseen, _) => Encoded::Unseen,
            (Content::Missing, role) => {
                match *role {
                    Role::Number { fill } => out[0] = fill.ok_or(Error::NoFill)?,
                    Role::Text {
                        fill: Some(category),
                        ..
                    } => out[category] = 1.0,
                    _ => {}
                }
                Encoded::Filled
            }
        };
        let mut start = self.role.width();
        for &extra in &self.extras {
            let set = match (&content, extra) {
                (Content::Missing, Extra::Missing) | (Content::Unseen, Extra::Other) => Some(0),
                (Content::Number(_, Some(moment)), _) => extra.of_date(moment.local),
                _ => None,
            };
            if let Some(indicator) = set {
                out[start + indicator] = 1.0;
                if matches!(self.role, Role::Text { .. }) {
                    outcome = Encoded::Plain;
                }
            }
            start += extra.width();
        }
        Ok(outcome)
    }
}

impl Notation {
    /// The number in a cell, unless it is missing. For a date, also which indicator it sets of
    /// each of the `extras`.
    pub fn value<const N: usize>(
        &self,
        cell: Cell,
        extras: [Extra; N],
    ) -> Result<Option<(f64, [usize; N])>, Error> {
        let Content::Number(value, moment) = number(cell, self, false)? else {
            return Ok(None);
        };
        let indicator = |extra: Extra| extra.of_date(moment?.local);
        Ok(Some((
            value,
            extras.map(|extra| indicator(extra).unwrap_or(0)),
        )))
    }
}

fn number(cell: Cell, notation: &Notation, version_1: bool) -> Result<Content, Error> {
    let is_gap = if version_1 {
        is_missing_in_version_1
    } else {
        is_gap
    };
    let (value, moment) = match cell {
        Cell::Missing => return Ok(Content::Missing),
        Cell::Text(text) if is_gap(text.trim()) => return Ok(Content::Missing),
        Cell::Text(text) => notation.read(text.trim(), version_1)?,
        Cell::Number(value) if notation.takes_bare_numbers() || value.is_nan() => (value, None),
        Cell::Number(value) => notation.read(&value.to_string(), version_1)?,
    };
    match value {
        _ if value.is_finite() => Ok(Content::Number(value, moment)),
        _ if value.is_nan() && !version_1 => Ok(Content::Missing),
        _ => Err(Error::NotFinite(value)),
    }
}

fn category(cell: Cell, categories: &Vocabulary, version_1: bool) -> Content {
    let text = match cell {
        Cell::Text(text) => text,
        Cell::Number(value) if !value.is_nan() || version_1 => &value.to_string(),
        _ => return Content::Missing,
    };
    // The lookup comes first, as a file may declare a category named NA.
    let (found, missing) = match categories.find_exact(text) {
        Some(category) => return Content::Category(category),
        None if version_1 => (
            categories.find(text),
            is_missing_in_version_1(text.trim())
                || matches!(cell, Cell::Number(value) if value.is_nan()),
        ),
        None if is_missing(text.trim()) => return Content::Missing,
        None => (
            categories
                .find(text)
                .or_else(|| same_answer(categories.words(), text)),
            false,
        ),
    };
    match found {
        Some(category) => Content::Category(category),
        None if missing => Content::Missing,
        None => Content::Unseen,
    }
}
