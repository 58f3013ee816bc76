//! Class labels: whatever the caller calls their classes.

use std::cmp::Ordering;
use std::fmt;

/// The name of a class. Numbers sort by value and before text.
///
/// Build one with `From`, which makes `1.0` and `1` the same label.
///
/// ```
/// use twinsvm::Label;
/// assert_eq!(Label::from(2.0), Label::from(2));
/// assert!(Label::from(9) < Label::from(10));
/// assert_eq!(Label::from("spam"), "spam");
/// ```
#[derive(Clone, Debug)]
pub enum Label {
    /// A whole number. `false` and `true` are 0 and 1.
    Integer(i128),
    /// A number with a fraction.
    Real(f64),
    /// A word.
    Text(String),
}

impl Label {
    /// The label as an integer of the caller's type, if it is one and fits.
    pub fn as_integer<T: TryFrom<i128>>(&self) -> Option<T> {
        match self {
            Self::Integer(value) => T::try_from(*value).ok(),
            _ => None,
        }
    }

    /// The label as a number, unless it is text.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(*value as f64),
            Self::Real(value) => Some(*value),
            Self::Text(_) => None,
        }
    }

    /// The label as text, unless it is a number.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Text(_), _) => Ordering::Greater,
            (_, Self::Text(_)) => Ordering::Less,
            (Self::Real(a), Self::Real(b)) => a.total_cmp(b),
            (Self::Integer(a), Self::Real(b)) => (*a as f64).total_cmp(b),
            (Self::Real(a), Self::Integer(b)) => a.total_cmp(&(*b as f64)),
        }
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Label {}

impl PartialEq<str> for Label {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == Some(other)
    }
}

impl PartialEq<&str> for Label {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl PartialEq<i64> for Label {
    fn eq(&self, other: &i64) -> bool {
        self.as_integer() == Some(*other)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

macro_rules! from_integer {
    ($($type:ty),*) => {$(
        impl From<$type> for Label {
            fn from(value: $type) -> Self {
                Self::Integer(value as i128)
            }
        }
    )*};
}
from_integer!(
    bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize
);

impl From<f64> for Label {
    fn from(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < i128::MAX as f64 {
            Self::Integer(value as i128)
        } else {
            Self::Real(value)
        }
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Label {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<char> for Label {
    fn from(letter: char) -> Self {
        Self::Text(letter.to_string())
    }
}

impl From<&Label> for Label {
    fn from(label: &Label) -> Self {
        label.clone()
    }
}
