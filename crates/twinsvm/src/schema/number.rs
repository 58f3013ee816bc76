//! Numbers as people write them: `1,234.5`, `1 234,5`, `$12`, `4.5%`, `(0.61)`, `0.61-`.

use serde::{Deserialize, Serialize};

/// A character that either starts a fraction or groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// `.`
    Point,
    /// `,`
    Comma,
}

impl Mark {
    pub(super) const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    /// The character.
    pub fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    pub(super) fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// How to read the numbers that have two readings. `None` refuses them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    /// Whether `1.234` is 1234.
    pub point_groups: Option<bool>,
    /// Whether `1,234` is 1234.
    pub comma_groups: Option<bool>,
}

impl Marks {
    /// `mark` starts fractions, and the other groups thousands.
    pub fn decimal(mark: Mark) -> Self {
        Self {
            point_groups: Some(mark != Mark::Point),
            comma_groups: Some(mark != Mark::Comma),
        }
    }

    /// The mark that is known to start fractions.
    pub fn fraction_mark(self) -> Option<Mark> {
        (Mark::BOTH.into_iter()).find(|&mark| self.groups(mark) == Some(false))
    }

    pub(super) fn groups(self, mark: Mark) -> Option<bool> {
        [self.point_groups, self.comma_groups][mark as usize]
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            point_groups: self.point_groups.or(other.point_groups),
            comma_groups: self.comma_groups.or(other.comma_groups),
        }
    }
}

/// What a number's digits and marks can mean.
#[derive(Clone, Copy)]
pub(super) enum Digits {
    /// It has neither point nor comma.
    Whole,
    /// Only this decimal mark fits.
    Decimal(Mark),
    /// This mark may also group thousands, which gives this value.
    Either(Mark, f64),
}

pub(super) struct Written<'a> {
    /// Taking a doubtful mark to start a fraction. A percentage is in hundredths.
    pub value: f64,
    pub digits: Digits,
    /// A currency, `%` or nothing.
    pub unit: &'a str,
    /// It has only a leading sign, digits, one mark and an exponent.
    pub plain: bool,
}

impl<'a> Written<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::plain(text).or_else(|| Self::dressed(text))
    }

    /// The short way for `-12` and `12.5`, which most cells are.
    fn plain(text: &str) -> Option<Self> {
        let size = text.strip_prefix('-').unwrap_or(text);
        if !size
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
        {
            return None;
        }
        let value: f64 = text.parse().ok()?;
        let digits = match size.find('.') {
            None => Digits::Whole,
            Some(at @ 1..=3) if size.len() == at + 4 && !size.starts_with('0') => {
                Digits::Either(Mark::Point, (value * 1000.0).round())
            }
            Some(_) => Digits::Decimal(Mark::Point),
        };
        Some(Self {
            value,
            digits,
            unit: "",
            plain: true,
        })
    }

    fn dressed(text: &'a str) -> Option<Self> {
        let digit = |c: char| c.is_ascii_digit();
        let (before, after) = (&text[..text.find(digit)?], &text[text.rfind(digit)? + 1..]);
        let before = before.strip_suffix(['.', ',']).unwrap_or(before);
        let after = after.strip_prefix('.').unwrap_or(after);
        let body = &text[before.len()..text.len() - after.len()];

        let sign = |c: char| c.is_whitespace() || "-−()".contains(c);
        let prefix = before.trim_matches(|c| sign(c) || c == '+');
        let unit = match (prefix, after.trim_matches(sign)) {
            ("", unit) | (unit, "") => Some(unit).filter(|unit| is_unit(unit))?,
            _ => return None,
        };
        let brackets = before.matches('(').count();
        let around = || before.chars().chain(after.chars());
        let minuses = brackets + around().filter(|c| "-−".contains(*c)).count();
        let stray = before.contains(')') || after.contains('(');
        if minuses > 1 || stray || brackets != after.matches(')').count() {
            return None;
        }

        let (mantissa, exponent) = body.split_once(['e', 'E']).unwrap_or((body, "0"));
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - 2 * i64::from(unit == "%");
        let read = |mark| {
            let size: f64 = format!("{}e{exponent}", ungroup(mantissa, mark)?)
                .parse()
                .ok()?;
            Some(if minuses == 1 { -size } else { size })
        };
        let (value, digits) = match Mark::BOTH.map(read) {
            [Some(a), Some(b)] if mantissa.contains('.') => (a, Digits::Either(Mark::Point, b)),
            [Some(a), Some(b)] if mantissa.contains(',') => (b, Digits::Either(Mark::Comma, a)),
            [Some(value), Some(_)] => (value, Digits::Whole),
            [Some(value), None] => (value, Digits::Decimal(Mark::Point)),
            [None, value] => (value?, Digits::Decimal(Mark::Comma)),
        };
        let one_mark = matches!(mantissa.trim_matches(digit), "" | "." | ",");
        Some(Self {
            value,
            digits,
            unit,
            plain: one_mark && unit.is_empty() && after.is_empty(),
        })
    }
}

fn is_unit(unit: &str) -> bool {
    let symbol = |c: char| matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20c0}' | '￥');
    let country = |code: &str| code.len() <= 2 && code.bytes().all(|b| b.is_ascii_uppercase());
    matches!(unit, "" | "%" | "kr" | "zł" | "Kč" | "元")
        || matches!(
            unit,
            "USD" | "EUR" | "GBP" | "CHF" | "JPY" | "CNY" | "INR" | "CAD" | "AUD"
        )
        || unit.strip_suffix(symbol).is_some_and(country)
}

/// The mantissa with a decimal point and no groups, if it is well formed for this decimal mark.
fn ungroup(mantissa: &str, decimal: Mark) -> Option<String> {
    let (whole, fraction) = (mantissa.split_once(decimal.byte() as char)).unwrap_or((mantissa, ""));
    let Some(spacer) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(format!("{whole}.{fraction}"));
    };
    let groups: Vec<&str> = whole.split(spacer).collect();
    let [first, middle @ .., last] = &groups[..] else {
        return None;
    };
    // India writes 12,34,567.
    let full = |group: &&str| group.len() == 3 || (group.len() == 2 && spacer == ',');
    let sound = ".,'’ \u{a0}\u{202f}\u{2009}".contains(spacer)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(full)
        && last.len() == 3;
    sound.then(|| format!("{}.{fraction}", groups.concat()))
}
