//! How a column writes its numbers or dates, and how its cells reveal that.

use serde::{Deserialize, Serialize};

use super::date::{DateOrder, Moment};
use super::error::Error;
use super::missing::{boolean, is_gap};
use super::number::{Digits, Mark, Marks, Written};

/// How the text of a numeric column is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notation {
    /// Numbers.
    Number {
        /// Settles `1.234` and `1,234`.
        marks: Marks,
        /// The currency or the `%` that training wrote, if any.
        unit: String,
    },
    /// Dates or times, which become days since 1970.
    Date {
        /// Settles `01/02/2024`. `None` refuses it.
        order: Option<DateOrder>,
    },
}

impl Default for Notation {
    fn default() -> Self {
        let (marks, unit) = Default::default();
        Self::Number { marks, unit }
    }
}

/// What the user says about a table, which overrules what its cells suggest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conventions {
    /// The decimal mark.
    pub decimal: Option<Mark>,
    /// The order of dates.
    pub dates: Option<DateOrder>,
}

/// What a cell looks like, whatever its column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// No value.
    Missing,
    /// A number, by one of its readings. Infinity too, so that it is refused and no category.
    Number(f64),
    /// `True` or `False`.
    Boolean,
    /// A date or a time.
    Date,
    /// Anything else.
    Word,
}

impl Shape {
    /// The shape of a cell's text.
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        let written = || Written::parse(text).map(|number| number.value);
        match text.parse().ok().or_else(written) {
            Some(number) if number.is_nan() => Self::Missing,
            Some(number) => Self::Number(number),
            None if is_gap(text) => Self::Missing,
            None if boolean(text).is_some() => Self::Boolean,
            None if Moment::readings(text) != [None; 3] => Self::Date,
            None => Self::Word,
        }
    }

    /// The value, if it is a number.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            _ => None,
        }
    }
}

/// What some cells of a column show about its notation. Their order does not matter.
#[derive(Clone, Debug, Default)]
pub struct Clues {
    /// By decimal mark, the cells that allow no other, and those where it may group thousands.
    proofs: [usize; 2],
    doubts: [usize; 2],
    wholes: bool,
    unit: String,
    /// The orders that some date does not fit.
    misfits: [bool; 3],
}

impl Clues {
    /// Takes in a cell.
    pub fn add(&mut self, text: &str) {
        let text = text.trim();
        if let Some(number) = Written::parse(text) {
            match number.digits {
                Digits::Whole => self.wholes = true,
                Digits::Decimal(mark) => self.proofs[mark as usize] += 1,
                Digits::Either(mark, _) => self.doubts[mark as usize] += 1,
            }
            self.add_unit(number.unit);
        } else if let readings = Moment::readings(text)
            && readings != [None; 3]
        {
            self.add_misfits(readings.map(|reading| reading.is_none()));
        }
    }

    /// Takes in the cells that `other` has seen.
    pub fn merge(&mut self, other: &Self) {
        for mark in 0..2 {
            self.proofs[mark] += other.proofs[mark];
            self.doubts[mark] += other.doubts[mark];
        }
        self.wholes |= other.wholes;
        self.add_unit(&other.unit);
        self.add_misfits(other.misfits);
    }

    fn add_unit(&mut self, unit: &str) {
        if unit > self.unit.as_str() {
            self.unit = unit.to_owned();
        }
    }

    fn add_misfits(&mut self, misfits: [bool; 3]) {
        self.misfits = std::array::from_fn(|i| self.misfits[i] || misfits[i]);
    }

    /// The marks of a table with these cells, for its columns that show none of their own.
    pub fn table_marks(&self, separator: u8) -> Marks {
        let [points, commas] = [0, 1].map(|mark| self.proofs[mark] + self.doubts[mark]);
        match (self.proofs.map(|count| count > 0), separator) {
            ([false, true], b';') => Marks::decimal(Mark::Comma),
            ([_, true], _) if commas > points => Marks::decimal(Mark::Comma),
            ([true, _], _) | (_, b',') => Marks::decimal(Mark::Point),
            // Semicolons are the custom where the comma is the decimal mark.
            _ => Marks {
                point_groups: (separator != b';').then_some(false),
                comma_groups: (separator == b';').then_some(false),
            },
        }
    }

    fn order(&self) -> Option<DateOrder> {
        match self.misfits {
            [false, true, _] => Some(DateOrder::Day),
            [true, false, _] => Some(DateOrder::Month),
            [true, true, false] => Some(DateOrder::Year),
            _ => None,
        }
    }
}

impl Notation {
    /// What a model keeps of a numeric training column: only what a later table might need to be
    /// told, so that one in another style is still read by its own.
    pub fn of_numbers(clues: &Clues, table: Marks, given: Conventions) -> Self {
        let all = Self::marks(Marks::default(), clues, table, given);
        let [points, commas] = clues
            .doubts
            .map(|count| count > 0 || given.decimal.is_some());
        let usual = given.decimal.is_none() && table.point_groups == Some(false);
        let marks = Marks {
            point_groups: (all.point_groups).filter(|&groups| points && (groups || !usual)),
            comma_groups: all.comma_groups.filter(|_| commas || clues.proofs[1] > 0),
        };
        let unit = clues.unit.clone();
        Self::Number { marks, unit }
    }

    /// The notation in a table whose cells gave these clues. The user's word comes first, then the
    /// column's own cells, then what training found, and last the rest of the table.
    pub fn in_table(&self, clues: &Clues, table: Marks, given: Conventions) -> Self {
        match self {
            Self::Number { marks, unit } => Self::Number {
                marks: Self::marks(*marks, clues, table, given),
                unit: unit.clone(),
            },
            // Most dates that start with a short year also fit another order, so prove nothing.
            Self::Date {
                order: Some(DateOrder::Year),
            } if given.dates.is_none() && !clues.misfits[2] => self.clone(),
            Self::Date { order } => Self::Date {
                order: given.dates.or(clues.order()).or(*order),
            },
        }
    }

    fn marks(kept: Marks, clues: &Clues, table: Marks, given: Conventions) -> Marks {
        match (given.decimal, clues.proofs.map(|count| count > 0)) {
            (Some(mark), _) => Marks::decimal(mark),
            (_, [true, false]) => Marks::decimal(Mark::Point),
            (_, [false, true]) => Marks::decimal(Mark::Comma),
            (_, [true, true]) => kept,
            // Thousands seldom come without any smaller number.
            _ => kept.or(table).or(Marks {
                point_groups: (clues.doubts[0] > 0 && !clues.wholes).then_some(false),
                comma_groups: None,
            }),
        }
    }

    /// Whether a bare number means itself here.
    pub fn takes_bare_numbers(&self) -> bool {
        matches!(self, Self::Number { unit, .. } if unit != "%")
    }

    /// The number that `text` writes and, for a date, its moment.
    pub(super) fn read(&self, text: &str, version_1: bool) -> Result<(f64, Option<Moment>), Error> {
        match self {
            Self::Number { marks, unit } => Ok((read_number(text, *marks, unit, version_1)?, None)),
            Self::Date { order } => read_date(text, *order).map(|at| (at.days(), Some(at))),
        }
    }
}

fn excerpt(text: &str) -> String {
    text.chars().take(60).collect()
}

fn read_number(text: &str, marks: Marks, unit: &str, version_1: bool) -> Result<f64, Error> {
    let Some(number) = Written::parse(text).filter(|number| number.plain || !version_1) else {
        let other = boolean(text).map(f64::from).or(text.parse().ok());
        return other.ok_or_else(|| Error::NotANumber(excerpt(text)));
    };
    // A currency sign may come and go, but 5 beside 5% could mean two things.
    let optional = [unit, number.unit].contains(&"") && ![unit, number.unit].contains(&"%");
    if number.unit != unit && !optional && number.value != 0.0 {
        let (text, unit) = (excerpt(text), unit.to_owned());
        return Err(Error::OtherUnit { text, unit });
    }
    match number.digits {
        Digits::Either(mark, grouped) => match marks.groups(mark) {
            Some(false) => Ok(number.value),
            Some(true) if !version_1 => Ok(grouped),
            _ => Err(Error::TwoNumbers {
                text: excerpt(text),
                fraction: number.value,
                grouped,
            }),
        },
        // Earlier cells like 1.234 have been read as fractions, and this one groups by points.
        Digits::Decimal(mark)
            if marks.groups(mark.other()) == Some(false)
                && text.contains(mark.other().byte() as char) =>
        {
            Err(Error::OtherMark(excerpt(text)))
        }
        _ => Ok(number.value),
    }
}

fn read_date(text: &str, order: Option<DateOrder>) -> Result<Moment, Error> {
    let readings = Moment::readings(text);
    match (order, readings) {
        (_, [None, None, None]) => Err(Error::NotADate(excerpt(text))),
        (Some(order), _) => {
            readings[order as usize].ok_or_else(|| Error::OtherOrder(excerpt(text)))
        }
        (None, [Some(day), Some(month), _]) if day != month => Err(Error::TwoDates {
            text: excerpt(text),
            day_first: day.local.date().to_string(),
            month_first: month.local.date().to_string(),
        }),
        (None, [Some(moment), ..] | [_, Some(moment), _] | [.., Some(moment)]) => Ok(moment),
    }
}
