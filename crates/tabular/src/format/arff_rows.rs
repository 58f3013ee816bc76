//! The rows of an ARFF or KEEL file: dense or sparse, with or without a weight.

use memchr::{memchr, memchr_iter, memchr3};

use super::arff_tokens::{Token, Tokens};
use super::layout::{Declared, Layout};
use crate::error::Fault;
use crate::input::fields::Field;

/// Whether the row is just values between commas, and so splits like delimited text.
pub(super) fn is_plain(layout: &Layout, record: &[u8]) -> bool {
    memchr3(b'\'', b'"', b'{', record).is_none()
        && memchr(b'%', record).is_none()
        && memchr_iter(b',', record).count() + 1 == layout.names.len()
}

/// The row's weight, if it has one.
pub(crate) fn weight(layout: &Layout, record: &[u8]) -> Result<Option<f64>, Fault> {
    let sparse = usize::from(record.trim_ascii_start().starts_with(b"{"));
    match memchr_iter(b'{', record).nth(sparse) {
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
    if record.trim_ascii_start().starts_with(b"{") {
        return sparse(layout, tokens(false));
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

/// A row like `{1 X, 4 2.5}`. An omitted number is 0, and an omitted nominal is its first
/// declared value.
fn sparse<'a>(
    layout: &'a Layout,
    mut tokens: Tokens<'a>,
) -> Result<(Vec<Field<'a>>, Option<f64>), Fault> {
    let malformed = || Fault::new("a sparse row must be {index value, index value, ...}");
    tokens.next();
    let (given, Some(Token::Close)) = values(layout, &mut tokens)? else {
        return Err(malformed());
    };
    let mut row = vec![None; layout.names.len()];
    let mut given = given.into_iter();
    while let Some(index) = given.next() {
        let index = str::from_utf8(&index)
            .ok()
            .and_then(|index| index.parse().ok());
        let (index, value): (usize, _) = index.zip(given.next()).ok_or_else(malformed)?;
        let unknown = || Fault::new(format!("no attribute has the index {index}"));
        if row
            .get_mut(index)
            .ok_or_else(unknown)?
            .replace(value)
            .is_some()
        {
            return Err(Fault::new("the row has two values here").column(index));
        }
    }
    let weight = match tokens.next().transpose()? {
        None => None,
        Some(Token::Open) => Some(tokens.weight()?),
        Some(_) => return Err(malformed()),
    };
    let value = |(given, declared): (Option<Field<'a>>, &'a Declared)| match (given, declared) {
        (Some(value), _) => value,
        (None, Declared::Nominal(values)) => values.words()[0].as_bytes().into(),
        (None, Declared::Date(_)) if !layout.version_1 => b"1970-01-01".into(),
        (None, _) => b"0".into(),
    };
    Ok((
        row.into_iter().zip(&layout.declared).map(value).collect(),
        weight,
    ))
}
