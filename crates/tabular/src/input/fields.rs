//! Splits a record into fields, and reads numbers.

use std::borrow::Cow;

use memchr::{memchr, memchr2};
use twinsvm::schema::{Mark, Marks};

use crate::error::Fault;

/// A field's text, without its quotes and the blanks around it.
pub(crate) type Field<'a> = Cow<'a, [u8]>;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub quote: u8,
    /// A quote within quotes has a backslash before it, as in R, and is not doubled.
    pub backslashes: bool,
}

impl Dialect {
    pub const fn separated_by(separator: u8) -> Self {
        Self {
            separator,
            quote: b'"',
            backslashes: false,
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
}

/// A label or category with its decimal comma or typographic minus made plain, if it is a number.
pub(crate) fn plain(mut field: Field<'_>, marks: Marks) -> Field<'_> {
    if let Some(size @ [b'0'..=b'9', ..]) = field.strip_prefix("−".as_bytes()) {
        field = [b"-", size].concat().into();
    }
    if marks.comma_groups == Some(false)
        && field.contains(&b',')
        && number(&field, Some(Mark::Comma)).is_some()
    {
        field = field
            .iter()
            .map(|&byte| if byte == b',' { b'.' } else { byte })
            .collect();
    }
    field
}

/// The value of a field that is a plain number with this decimal mark, or else a whole one.
pub(crate) fn number(field: &[u8], mark: Option<Mark>) -> Option<f64> {
    if mark == Some(Mark::Point) {
        return fast_float2::parse(field).ok();
    }
    let mut copy = [0; 64];
    let copy = copy.get_mut(..field.len())?;
    for (copied, &byte) in copy.iter_mut().zip(field) {
        *copied = match byte {
            b'.' => return None,
            b',' if mark.is_some() => b'.',
            _ => byte,
        };
    }
    fast_float2::parse(copy).ok()
}

/// A cursor over the fields of one record.
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
    done: bool,
    dialect: Dialect,
}

impl<'a> Fields<'a> {
    /// Takes the next field if it is a plain number with a decimal point. Its end is found by parsing it, not by a
    /// search beforehand.
    #[inline(always)]
    pub fn number(&mut self) -> Option<f64> {
        let (value, length) = fast_float2::parse_partial(self.rest).ok()?;
        self.finish_field(length).then_some(value)
    }

    /// Takes some of the plain, finite numbers that follow into `out`, and returns their count.
    #[inline]
    pub fn numbers(&mut self, mark: Option<Mark>, out: &mut [f64]) -> usize {
        // A separator never stands inside a number, so with it as the mark only whole ones pass.
        let separator = self.dialect.separator;
        let mark = mark.map_or(separator, Mark::byte);
        let count = super::number::run(&mut self.rest, separator, mark, out);
        if count > 0 {
            self.after_separator();
        }
        count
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
            separator => memchr(separator, rest),
        };
        let end = end.unwrap_or(rest.len());
        self.finish_field(end);
        Cow::Borrowed(rest[..end].trim_ascii())
    }

    fn in_quotes(&mut self) -> Result<Field<'a>, Fault> {
        let (field, rest) = unquote(self.rest, self.dialect.backslashes)?;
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
fn unquote(text: &[u8], backslashes: bool) -> Result<(Field<'_>, &[u8]), Fault> {
    let (quote, mut rest) = (text[0], &text[1..]);
    let mut unescaped = Vec::new();
    while let Some(at) = memchr(quote, rest) {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        if let (true, Some(before)) = (backslashes, before.strip_suffix(b"\\")) {
            unescaped.extend(before.iter().chain([&quote]));
            rest = after;
        } else if after.first() == Some(&quote) {
            unescaped.extend(&rest[..=at]);
            rest = &after[1..];
        } else if unescaped.is_empty() {
            return Ok((before.trim_ascii().into(), after));
        } else {
            unescaped.extend(before);
            return Ok((unescaped.trim_ascii().to_vec().into(), after));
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
            Some(&first) if first == self.dialect.quote => self.in_quotes(),
            _ => Ok(self.bare()),
        };
        self.done |= field.is_err();
        Some(field)
    }
}
