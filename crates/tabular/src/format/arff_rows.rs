//! The rows of an ARFF or KEEL file: dense or sparse, with or without a weight.

use memchr::{memchr, memchr_iter, memchr3};

use super::arff_tokens::{Token, Tokens};
use super::layout::{Declared, Layout};
use crate::error::Fault;
use crate::input::fields::Field;

/// A column and its value.
type Given<'a> = (usize, Field<'a>);

pub(crate) fn is_sparse(record: &[u8]) -> bool {
    record.trim_ascii_start().starts_with(b"{")
}

/// Whether the row is just values between commas, and so splits like delimited text.
pub(super) fn is_plain(layout: &Layout, record: &[u8]) -> bool {
    memchr3(b'\'', b'"', b'{', record).is_none()
        && memchr(b'%', record).is_none()
        && memchr_iter(b',', record).count() + 1 == layout.names.len()
}

/// The row's weight, if it has one.
pub(crate) fn weight(layout: &Layout, record: &[u8]) -> Result<Option<f64>, Fault> {
    let sparse = usize::from(is_sparse(record));
    match memchr_iter(b'{', record).nth(sparse) {
        Some(_) if is_sparse(record) => Ok(given(layout, record)?.1),
        Some(_) => Ok(split(layout, record)?.1),
        None => Ok(None),
    }
}

/// A value that had no quotes. Only such a `?` is missing.
pub(super) fn bare<'a>(layout: &Layout, word: Field<'a>) -> Field<'a> {
    match &word[..] {
        b"?" if !layout.version_1 => Field::default(),
        _ => word,
    }
}

/// The row's values, of which there may be too few or too many, and its weight.
pub(super) fn split<'a>(
    layout: &'a Layout,
    record: &'a [u8],
) -> Result<(Vec<Field<'a>>, Option<f64>), Fault> {
    let tokens = |commas_only| Tokens {
        rest: record,
        commas_only,
        escapes: !layout.version_1,
    };
    if is_sparse(record) {
        let (given, weight) = given(layout, record)?;
        let mut row: Vec<_> = (0..layout.names.len())
            .map(|column| omitted(layout, column))
            .collect();
        given
            .into_iter()
            .for_each(|(column, value)| row[column] = value);
        return Ok((row, weight));
    }
    let fits = |(values, _): &(Vec<Field>, _)| values.len() == layout.names.len();
    match dense(layout, tokens(true)) {
        Ok(row) if fits(&row) => Ok(row),
        by_commas => dense(layout, tokens(false))
            .ok()
            .filter(fits)
            .map_or(by_commas, Ok),
    }
}

/// The values up to a brace or the end of the line, and that brace.
fn values<'a>(
    layout: &Layout,
    tokens: &mut Tokens<'a>,
) -> Result<(Vec<Field<'a>>, Option<Token<'a>>), Fault> {
    let mut values = Vec::new();
    for token in tokens {
        match token.map_err(|fault| fault.column(values.len()))? {
            Token::Bare(word) => values.push(bare(layout, word.into())),
            Token::Quoted(word) => values.push(word),
            brace => return Ok((values, Some(brace))),
        }
    }
    Ok((values, None))
}

fn dense<'a>(
    layout: &Layout,
    mut tokens: Tokens<'a>,
) -> Result<(Vec<Field<'a>>, Option<f64>), Fault> {
    match values(layout, &mut tokens)? {
        (values, None) => Ok((values, None)),
        (values, Some(Token::Open)) => Ok((values, Some(tokens.weight()?))),
        _ => Err(Fault::new("a value with a brace in it needs quotes")),
    }
}

/// The values that a row like `{1 X, 4 2.5}` gives, by rising column, and its weight.
pub(super) fn given<'a>(
    layout: &Layout,
    record: &'a [u8],
) -> Result<(Vec<Given<'a>>, Option<f64>), Fault> {
    let malformed = || Fault::new("a sparse row must be {index value, index value, ...}");
    let mut tokens = Tokens {
        rest: record,
        commas_only: false,
        escapes: !layout.version_1,
    };
    tokens.next();
    let (given, Some(Token::Close)) = values(layout, &mut tokens)? else {
        return Err(malformed());
    };
    let (mut row, mut given) = (Vec::new(), given.into_iter());
    while let Some(index) = given.next() {
        let index = str::from_utf8(&index)
            .ok()
            .and_then(|index| index.parse().ok());
        let (index, value): (usize, _) = index.zip(given.next()).ok_or_else(malformed)?;
        if index >= layout.names.len() {
            return Err(Fault::new(format!("no attribute has the index {index}")));
        }
        row.push((index, value));
    }
    row.sort_by_key(|(index, _)| *index);
    if let Some(pair) = row.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(Fault::new("the row has two values here").column(pair[0].0));
    }
    match tokens.next().transpose()? {
        None => Ok((row, None)),
        Some(Token::Open) => Ok((row, Some(tokens.weight()?))),
        Some(_) => Err(malformed()),
    }
}

/// What a sparse row has where it gives nothing: 0, or a nominal's first declared value.
pub(super) fn omitted(layout: &Layout, column: usize) -> Field<'_> {
    match &layout.declared[column] {
        Declared::Nominal(values) => values.words()[0].as_bytes().into(),
        Declared::Date(_) if !layout.version_1 => b"1970-01-01".into(),
        _ => b"0".into(),
    }
}

impl Declared {
    pub(crate) fn is_zero_if_omitted(&self) -> bool {
        !matches!(self, Self::Nominal(_) | Self::Date(_))
    }
}
