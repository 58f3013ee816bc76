//! Dates and times, as days since 1970.

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, Datelike, NaiveDateTime};
use serde::{Deserialize, Serialize};

/// What comes first in a date like `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    /// Day, month, year.
    Day,
    /// Month, day, year.
    Month,
    /// A year of two digits, month, day.
    Year,
}

impl DateOrder {
    pub(super) const ALL: [Self; 3] = [Self::Day, Self::Month, Self::Year];

    fn formats(self) -> &'static [&'static str] {
        match self {
            Self::Day => &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"],
            Self::Month => &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"],
            Self::Year => &["%y/%m/%d", "%y-%m-%d"],
        }
    }
}

/// The formats that have one reading.
const DATES: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%B %d, %Y",
    "%B %d %Y",
    "%a, %d %B %Y",
    "%Y-%m",
    "%B-%Y",
    "%B %Y",
];
const TIMES: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Moment {
    /// As the clock on the wall showed it.
    pub local: NaiveDateTime,
    /// Seconds ahead of UTC.
    offset: i32,
}

impl Moment {
    pub fn days(self) -> f64 {
        let milliseconds = self.local.and_utc().timestamp_millis() - 1000 * i64::from(self.offset);
        milliseconds as f64 / 86_400_000.0
    }

    /// The moment that `text` names in each order of [`DateOrder::ALL`].
    pub fn readings(text: &str) -> [Option<Self>; 3] {
        // Most words and numbers end here, before any format is tried.
        let Some(mark) = text.chars().find(|c| !c.is_alphanumeric()) else {
            return [None; 3];
        };
        let version = mark == '.' && text.len() < 8;
        if version
            || !(4..=48).contains(&text.len())
            || !text.contains(|c: char| c.is_ascii_digit())
        {
            return [None; 3];
        }
        if let Some(moment) = Self::timestamp(text) {
            return [Some(moment); 3];
        }
        let first = |formats: &[&str]| {
            let mut likely = formats.iter().filter(|format| format.contains(mark));
            likely.find_map(|format| Self::parse(text, format))
        };
        match if mark == ':' {
            Self::parse(text, "")
        } else {
            first(&DATES)
        } {
            Some(moment) => [Some(moment); 3],
            None => DateOrder::ALL.map(|order| first(order.formats())),
        }
    }

    /// A time as RFC 3339 writes it, with or without its zone. Logs and frames have one in every
    /// row, and chrono reads these many times faster than it follows a format.
    fn timestamp(text: &str) -> Option<Self> {
        if text.len() < "2024-01-31 12:00:00".len() {
            return None;
        }
        let moment = DateTime::parse_from_rfc3339(text)
            .or_else(|_| DateTime::parse_from_rfc3339(&[text, "Z"].concat()))
            .ok()?;
        let (local, offset) = (moment.naive_local(), moment.offset().local_minus_utc());
        (local.year() >= 1000).then_some(Self { local, offset })
    }

    /// Reads a date in this format, and any time of day and zone after it.
    fn parse(text: &str, format: &str) -> Option<Self> {
        let step = |parsed: &Parsed, text, format| {
            let mut parsed = parsed.clone();
            let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(format));
            Some((rest.ok()?, parsed))
        };
        let (mut rest, mut parsed) = step(&Parsed::new(), text, format)?;
        // chrono takes any digits for %Y.
        if parsed
            .year()
            .is_some_and(|year| !(1000..=9999).contains(&year))
        {
            return None;
        }
        if !rest.is_empty() {
            let time = rest.trim_start_matches([' ', ',', 'T']);
            if time.len() == rest.len() && !format.is_empty() {
                return None;
            }
            (rest, parsed) = TIMES
                .iter()
                .find_map(|format| step(&parsed, time, format))?;
        }
        if !matches!(rest.trim_start(), "" | "UTC" | "GMT") {
            (_, parsed) = step(&parsed, rest, " %#z").filter(|(rest, _)| rest.is_empty())?;
        }
        Self::complete(parsed)
    }

    /// What a format leaves out is at its start: a month is its first day.
    fn complete(mut parsed: Parsed) -> Option<Self> {
        // A field that has a value refuses another.
        if parsed.year_mod_100().is_none() {
            let _ = parsed.set_year(1970);
        }
        if parsed.ordinal().is_none() {
            let _ = (parsed.set_month(1), parsed.set_day(1));
        }
        let _ = (
            parsed.set_ampm(false),
            parsed.set_hour12(12),
            parsed.set_minute(0),
        );
        let local = parsed
            .to_naive_date()
            .ok()?
            .and_time(parsed.to_naive_time().ok()?);
        let offset = parsed.offset().unwrap_or(0);
        (local.year() <= 9999).then_some(Self { local, offset })
    }
}

/// A date in a known `strftime` format, written so that any date column reads it.
pub fn iso_date(text: &str, format: &str) -> Option<String> {
    let Moment { local, offset } = Moment::parse(text, format)?;
    let zone = chrono::FixedOffset::east_opt(offset)?;
    Some(format!("{local}{zone}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_is_read_as_its_format_reads_it() {
        for text in [
            "2024-01-31 23:59:58",
            "2024-01-31T00:00:00.250",
            "1969-12-31 13:05:00.000000Z",
            "2024-06-01 01:30:00+02:00",
            "2024-06-01T01:30:00.123456789-09:30",
        ] {
            let quick = Moment::timestamp(text);
            assert!(
                quick.is_some() && quick == Moment::parse(text, DATES[0]),
                "{text}"
            );
        }
        for text in [
            "0999-01-31 12:00:00",
            "2023-02-29 12:00:00",
            "2024-01-31 01:00:00 PM",
        ] {
            assert!(Moment::timestamp(text).is_none(), "{text}");
        }
    }
}
