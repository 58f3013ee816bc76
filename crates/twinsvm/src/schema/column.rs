//! One column of a table, and the numbers that it becomes.

use chrono::{Datelike, NaiveDateTime, Timelike};
use serde::{Deserialize, Serialize};

use super::notation::Notation;
use super::vocabulary::Vocabulary;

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
    /// How many numbers the role becomes, before the column's extras.
    pub fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Text { categories, .. } => categories.words().len(),
            Self::Label | Self::Ignored => 0,
        }
    }
}

/// Indicators that follow a column's own numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extra {
    /// The value is missing.
    Missing,
    /// The category was rare in training, or never seen.
    Other,
    /// A date's month, from January.
    Month,
    /// A date's weekday, from Monday.
    Weekday,
    /// A time's hour, from 0.
    Hour,
}

impl Extra {
    /// How many indicators it has.
    pub fn width(self) -> usize {
        match self {
            Self::Missing | Self::Other => 1,
            Self::Month => 12,
            Self::Weekday => 7,
            Self::Hour => 24,
        }
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Other => "other",
            Self::Month => "month",
            Self::Weekday => "weekday",
            Self::Hour => "hour",
        }
    }

    /// The indicator that a date sets.
    pub(super) fn of_date(self, date: NaiveDateTime) -> Option<usize> {
        match self {
            Self::Missing | Self::Other => None,
            Self::Month => Some(date.month0() as usize),
            Self::Weekday => Some(date.weekday().num_days_from_monday() as usize),
            Self::Hour => Some(date.hour() as usize),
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
    /// How its text is read, if its role is a number.
    pub notation: Notation,
    /// The indicators that follow the role's numbers.
    pub extras: Vec<Extra>,
}

impl Column {
    /// A column with this name and role.
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        Self {
            name: name.into(),
            role,
            notation: Notation::default(),
            extras: Vec::new(),
        }
    }

    /// Whether the model reads this column to predict.
    pub fn is_feature(&self) -> bool {
        matches!(self.role, Role::Number { .. } | Role::Text { .. })
    }

    /// Whether it holds dates or times.
    pub fn is_date(&self) -> bool {
        matches!(self.notation, Notation::Date { .. })
    }

    /// How many numbers the column becomes.
    pub fn width(&self) -> usize {
        self.role.width() + self.extras.iter().map(|extra| extra.width()).sum::<usize>()
    }

    /// A name for each of those numbers, given that the column is called `name`.
    pub fn encoded_names(&self, name: &str) -> Vec<String> {
        let mut names = match &self.role {
            Role::Text { categories, .. } => {
                let indicator = |word| format!("{name}={word}");
                categories.words().iter().map(indicator).collect()
            }
            role => vec![name.to_owned(); role.width()],
        };
        for &extra in &self.extras {
            let first = usize::from(extra != Extra::Hour);
            names.extend((first..first + extra.width()).map(|i| match extra.width() {
                1 => format!("{name} ({})", extra.name()),
                _ => format!("{name} ({} {i})", extra.name()),
            }));
        }
        names
    }

    /// Whether both give the same cells the same numbers, although one may have erased a name.
    pub(super) fn encodes_like(&self, other: &Self) -> bool {
        let same_role = match (&self.role, &other.role) {
            (
                Role::Text { categories, fill },
                Role::Text {
                    categories: theirs,
                    fill: their_fill,
                },
            ) => fill == their_fill && categories.stands_for_the_same(theirs),
            (ours, theirs) => ours == theirs,
        };
        same_role
            && (&self.name, &self.notation, &self.extras)
                == (&other.name, &other.notation, &other.extras)
    }
}
