//! Splits a record into fields, and reads numbers.

use std::borrow::Cow;

use memchr::{memchr, memchr2};
use twinsvm::schema::is_missing;

use crate::error::{Fault, quoted};

/// A field's text, without its quotes and the blanks around it.
pub(crate) type Field<'a> = Cow<'a, [u8]>;

/// How a file writes fractions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Decimal {
    Point,
    /// A point may then group thousands.
    Comma,
    /// The start of the file held only whole numbers.
    Either,
}

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub decimal: Decimal,
    /// ARFF also has single quotes, backslash escapes and `%` comments.
    pub arff: bool,
}

impl Dialect {
    pub const fn separated_by(separator: u8) -> Self {
        Self {
            separator,
            decimal: Decimal::Point,
            arff: false,
        }
    }

    pub fn fields(self, record: &[u8]) -> Fields<'_> {
        let mut fields = Fields {
            rest: record,
            done: false,
            dialect: self,
        };
        fields.skip_blanks();
        fields
    }

    /// A number with its decimal comma or typographic minus made plain, or else the field as it is.
    pub fn plain(self, mut field: Field<'_>) -> Field<'_> {
        if let Some(size @ [b'0'..=b'9', ..]) = field.strip_prefix("−".as_bytes()) {
            field = [b"-", size].concat().into();
        }
        match self.decimal {
            Decimal::Point => field,
            _ => comma_number(&field).map_or(field, Cow::Owned),
        }
    }

    /// Refuses 1.234 among decimal commas, where it may mean 1234.
    pub fn check_number(self, field: &[u8]) -> Result<(), Fault> {
        if self.decimal == Decimal::Comma && may_group_thousands(field, b'.') {
            return Err(Fault::new(format!(
                "{} is ambiguous, as this file seems to have decimal commas; \
                 write numbers without thousands separators",
                quoted(field)
            )));
        }
        Ok(())
    }
}

/// What a cell looks like, whatever its column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Missing,
    /// NaN and infinity too, so that they are refused instead of becoming categories.
    Number(f64),
    Word,
}

impl Kind {
    pub fn of(field: &[u8]) -> Self {
        match str::from_utf8(field).map(str::trim) {
            Ok(text) if is_missing(text) => Self::Missing,
            Ok(text) => text.parse().map_or(Self::Word, Self::Number),
            Err(_) => Self::Word,
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            _ => None,
        }
    }
}

/// `12,5` as `12.5`, if the field is such a number.
pub(crate) fn comma_number(field: &[u8]) -> Option<Vec<u8>> {
    let comma = memchr(b',', field)?;
    let mut number = field.to_vec();
    number[comma] = b'.';
    let parsed = fast_float2::parse::<f64, _>(&number);
    parsed.is_ok().then_some(number)
}

/// Whether the field is like `12.345`, with `mark` for the point.
pub(crate) fn may_group_thousands(field: &[u8], mark: u8) -> bool {
    let field = field.strip_prefix(b"-").unwrap_or(field);
    let Some(at @ 1..=3) = memchr(mark, field) else {
        return false;
    };
    let digits = field.iter().filter(|byte| byte.is_ascii_digit()).count();
    field[0] != b'0' && field.len() == at + 4 && digits == at + 3
}

/// A cursor over the fields of one record.
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
    done: bool,
    dialect: Dialect,
}

impl<'a> Fields<'a> {
    /// Takes the next field if it is a plain number. Its end is found by parsing it, not by a
    /// search beforehand.
    #[inline(always)]
    pub fn number(&mut self) -> Option<f64> {
        if self.dialect.decimal == Decimal::Comma {
            return None;
        }
        let (value, length) = fast_float2::parse_partial(self.rest).ok()?;
        self.finish_field(length).then_some(value)
    }

    /// Takes some of the plain, finite numbers that follow into `out`, and returns their count.
    #[inline]
    pub fn numbers(&mut self, out: &mut [f64]) -> usize {
        let Dialect {
            separator, decimal, ..
        } = self.dialect;
        let mark = if decimal == Decimal::Comma {
            b','
        } else {
            b'.'
        };
        let count = super::number::run(&mut self.rest, separator, mark, out);
        if count > 0 {
            self.after_separator();
        }
        count
    }

    /// Takes the index that precedes a value in a sparse ARFF row.
    pub fn index(&mut self) -> Option<usize> {
        let digits = memchr2(b' ', b'\t', self.rest)?;
        let index = str::from_utf8(&self.rest[..digits]).ok()?.parse().ok()?;
        self.rest = self.rest[digits..].trim_ascii_start();
        Some(index)
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    /// Moves to the next field, if the current one ends after `length` bytes.
    #[inline(always)]
    fn finish_field(&mut self, length: usize) -> bool {
        let spaced = self.dialect.separator == b' ';
        match self.rest.get(length) {
            Some(&byte) if byte == self.dialect.separator || (spaced && byte == b'\t') => {
                self.rest = &self.rest[length + 1..];
                self.after_separator();
            }
            Some(b'%') if self.dialect.arff => (self.rest, self.done) = (&[], true),
            None => (self.rest, self.done) = (&[], true),
            Some(_) => return false,
        }
        true
    }

    #[inline(always)]
    fn after_separator(&mut self) {
        self.skip_blanks();
        self.done = self.dialect.separator == b' ' && self.rest.is_empty();
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        while let [blank @ (b' ' | b'\t'), rest @ ..] = self.rest {
            if *blank == b'\t' && self.dialect.separator == b'\t' {
                break;
            }
            self.rest = rest;
        }
    }

    fn bare(&mut self) -> Field<'a> {
        let rest = self.rest;
        let end = match self.dialect.separator {
            b' ' => memchr2(b' ', b'\t', rest),
            separator if self.dialect.arff => memchr2(separator, b'%', rest),
            separator => memchr(separator, rest),
        };
        let end = end.unwrap_or(rest.len());
        self.finish_field(end);
        Cow::Borrowed(rest[..end].trim_ascii())
    }

    fn in_quotes(&mut self) -> Result<Field<'a>, Fault> {
        let (field, rest) = unquote(self.rest, self.dialect.arff)?;
        self.rest = rest;
        if self.dialect.separator != b' ' {
            self.skip_blanks();
        }
        if self.finish_field(0) {
            Ok(field)
        } else {
            Err(Fault::new(
                "text follows a closing quote; is a quote missing?",
            ))
        }
    }
}

/// Splits text that starts with a quote into the quoted part and what follows it.
pub(crate) fn unquote(text: &[u8], backslashes: bool) -> Result<(Field<'_>, &[u8]), Fault> {
    let (quote, mut rest) = (text[0], &text[1..]);
    let escape = if backslashes { b'\\' } else { quote };
    let mut unescaped = Vec::new();
    while let Some(at) = memchr2(quote, escape, rest) {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        match after.first() {
            Some(&next) if rest[at] != quote || next == quote => {
                unescaped.extend_from_slice(before);
                unescaped.push(next);
                rest = &after[1..];
            }
            _ if rest[at] != quote => break,
            _ if unescaped.is_empty() => return Ok((before.trim_ascii().into(), after)),
            _ => {
                unescaped.extend_from_slice(before);
                return Ok((unescaped.trim_ascii().to_vec().into(), after));
            }
        }
    }
    Err(Fault::new("a quote is never closed"))
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<Field<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        let field = match self.rest.first() {
            Some(b'"') => self.in_quotes(),
            Some(b'\'') if self.dialect.arff => self.in_quotes(),
            _ => Ok(self.bare()),
        };
        self.done |= field.is_err();
        Some(field)
    }
}
