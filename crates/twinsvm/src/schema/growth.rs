//! The schema of a stream takes in the categories that come late.
//!
//! A category gets its indicator with its first row. So every row learned so far still encodes to
//! its old numbers, with constants between them, and can still be forgotten.

use std::sync::Arc;

use super::{Cell, Clues, Column, Conventions, Encoded, Extra, Marks, Notation, Role, Schema};
use super::{Shape, Vocabulary, is_missing};
use crate::limits::{STREAM_CATEGORIES, WORD_BYTES};

/// Some rows that a stream is about to learn.
pub struct Arrivals<'a> {
    /// Columns of the schema, each with a cell for every row.
    pub columns: Vec<(usize, Vec<Cell<'a>>)>,
    /// How their table writes numbers.
    pub marks: Marks,
    /// What the user said of that.
    pub conventions: Conventions,
}

/// Where a number of a recoded row comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Earlier(usize),
    /// The opposite of an earlier indicator.
    Unless(usize),
    Constant(f64),
}

impl Source {
    pub(crate) fn recode(sources: &[Self], row: &[f64]) -> Vec<f64> {
        let value = |source: &Self| match *source {
            Self::Earlier(place) => row[place],
            Self::Unless(place) => 1.0 - row[place],
            Self::Constant(value) => value,
        };
        sources.iter().map(value).collect()
    }
}

impl Column {
    /// A column of a stream that has had no value yet, and may turn out to hold anything.
    pub fn awaited(name: impl Into<String>) -> Self {
        let role = Role::Text {
            categories: Vocabulary::default(),
            fill: None,
        };
        Self {
            extras: vec![Extra::Missing],
            ..Self::new(name, role)
        }
    }

    /// Once a column pools some categories, it cannot tell them from new ones.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.role, Role::Text { .. }) && !self.extras.contains(&Extra::Other)
    }

    fn lacks(&self, cell: Cell, scratch: &mut Vec<f64>) -> Option<Encoded> {
        scratch.resize(self.width(), 0.0);
        let outcome = self.write(&self.notation, false, cell, scratch).ok();
        outcome.filter(|outcome| *outcome != Encoded::Plain)
    }

    /// The column with a place for each of `cells`, if it lacks any. With them it has `rows` rows.
    fn admitting(&self, cells: &[Cell], table: &Arrivals, rows: u64) -> Option<Self> {
        let mut scratch = Vec::new();
        let first = (cells.iter()).position(|cell| self.lacks(*cell, &mut scratch).is_some())?;
        if self.role.width() == 0
            && let Some(column) = self.of_numbers(cells, table)
        {
            return Some(column);
        }
        let mut column = self.clone();
        for (row, &cell) in cells.iter().enumerate().skip(first) {
            let outcome = column.lacks(cell, &mut scratch);
            let (Some(outcome), Role::Text { categories, fill }) = (outcome, &mut column.role)
            else {
                continue;
            };
            let (word, count) = (text(cell), categories.words().len());
            let rows_so_far = rows - (cells.len() - row) as u64;
            if outcome == Encoded::Filled {
                *fill = None;
                column.extras.push(Extra::Missing);
            } else if count < STREAM_CATEGORIES && word.len() <= WORD_BYTES {
                categories.add(&word);
            } else if count >= STREAM_CATEGORIES && 4 * count as u64 >= 3 * rows_so_far {
                // An id says nothing of other rows.
                column.role = Self::awaited("").role;
                column.extras = vec![Extra::Missing, Extra::Other];
            } else {
                column.extras.push(Extra::Other);
            }
        }
        Some(column)
    }

    /// The awaited column as one of numbers or dates, if that is what `cells` hold.
    fn of_numbers(&self, cells: &[Cell], table: &Arrivals) -> Option<Self> {
        let texts = cells.iter().map(|cell| text(*cell));
        let texts: Vec<String> = texts.filter(|text| !is_missing(text)).collect();
        let mut clues = Clues::default();
        texts.iter().for_each(|text| clues.add(text));
        let settle = |kept: &Notation| kept.in_table(&clues, table.marks, table.conventions);
        let notation = match Shape::of(texts.first()?) {
            Shape::Date => settle(&Notation::Date { order: None }),
            _ => Notation::of_numbers(&clues, table.marks, table.conventions),
        };
        let (settled, mut values) = (settle(&notation), Vec::new());
        for text in &texts {
            values.extend(settled.value(Cell::Text(text), []).ok()?);
        }
        let shares = values.iter().map(|(value, _)| value / values.len() as f64);
        let fill = Some(shares.reduce(|sum, share| sum + share)?);
        Some(Self {
            role: Role::Number { fill },
            notation,
            ..self.clone()
        })
    }

    /// The source of each number, given what the column was and where that `start`ed.
    fn sources(&self, earlier: &Self, start: usize) -> Vec<Source> {
        if self == earlier {
            return (start..start + self.width()).map(Source::Earlier).collect();
        }
        let own = (0..self.role.width()).map(|place| match self.role {
            _ if place < earlier.role.width() => Source::Earlier(start + place),
            Role::Number { fill: Some(fill) } => Source::Constant(fill),
            _ => Source::Constant(0.0),
        });
        let place = |extra: Extra| {
            let place = earlier.extras.iter().position(|old| *old == extra)?;
            Some(start + earlier.role.width() + place)
        };
        let is_id = self.role.width() == 0;
        let extras = self.extras.iter().map(|&extra| match place(extra) {
            Some(place) => Source::Earlier(place),
            None if is_id && extra == Extra::Other => {
                place(Extra::Missing).map_or(Source::Constant(1.0), Source::Unless)
            }
            None => Source::Constant(0.0),
        });
        own.chain(extras).collect()
    }
}

fn text(cell: Cell) -> String {
    match cell {
        Cell::Missing => String::new(),
        Cell::Number(value) => value.to_string(),
        Cell::Text(text) => text.trim().to_owned(),
    }
}

impl Schema {
    /// Whether some column may yet take in a category.
    pub(crate) fn is_open(&self) -> bool {
        !self.version_1 && self.columns.iter().any(Column::is_open)
    }

    /// The schema with a place for every cell that arrives after `rows` rows, if it lacks any, and
    /// how the rows that this one encoded become its rows. It has no counts.
    pub(crate) fn admitting(&self, arrivals: &Arrivals, rows: u64) -> Option<(Self, Vec<Source>)> {
        let mut grown = None;
        for (i, cells) in &arrivals.columns {
            let open = self.columns.get(*i).filter(|column| column.is_open());
            let rows = rows + cells.len() as u64;
            if let Some(column) = open.and_then(|open| open.admitting(cells, arrivals, rows)) {
                grown.get_or_insert_with(|| self.columns.to_vec())[*i] = column;
            }
        }
        let (columns, mut sources, mut offsets) = (grown?, Vec::new(), vec![0]);
        for ((column, earlier), start) in columns.iter().zip(self.columns()).zip(&self.offsets) {
            sources.extend(column.sources(earlier, *start));
            offsets.push(sources.len());
        }
        let schema = Self {
            columns: Arc::new(columns),
            offsets,
            counts: None,
            ..self.clone()
        };
        Some((schema, sources))
    }
}
