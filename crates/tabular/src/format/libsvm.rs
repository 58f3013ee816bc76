//! The LIBSVM and svmlight format: `label [qid:n] index:value ... [# comment]`.

use memchr::memchr;
use twinsvm::schema::Schema;

use crate::error::{Fault, quoted};
use crate::input::records::{Framing, Head};

pub(crate) const FRAMING: Framing = Framing {
    separator: None,
    comment: Some(b'#'),
};

pub(crate) fn recognise(head: Head, schema: Option<&Schema>) -> bool {
    let (mut sparse, mut label_only, mut other) = (0, 0, 0);
    for span in head.spans(FRAMING).take(500) {
        let text = span.of(head.bytes).text;
        let is_sound =
            |pair: Result<(u64, &[u8]), _>| pair.is_ok_and(|(_, value)| number(value).is_ok());
        let sound: Vec<bool> = split(text).1.take(20).map(is_sound).collect();
        // A few damaged pairs are reported with their place; one time of day makes no sparse row.
        if sound.iter().filter(|&&sound| sound).count() * 2 > sound.len() {
            sparse += 1;
        } else if sound.is_empty() && !text.contains(&b',') {
            label_only += 1;
        } else {
            other += 1;
        }
    }
    let expected = schema.is_some_and(|s| s.sparse_base().is_some() && s.features() > 1);
    (sparse > 0 && sparse >= other) || (expected && label_only > 0 && other == 0)
}

/// A row's label, which data to predict may lack, and its pairs.
pub(crate) fn split(record: &[u8]) -> (Option<&[u8]>, Pairs<'_>) {
    let record = &record[..memchr(b'#', record).unwrap_or(record.len())];
    let mut pairs = Pairs(record);
    match pairs.token() {
        Some(label) if !label.contains(&b':') => (Some(label), pairs),
        _ => (None, Pairs(record)),
    }
}

pub(crate) fn number(value: &[u8]) -> Result<f64, Fault> {
    fast_float2::parse(value).map_err(|_| Fault::new(format!("{} is not a number", quoted(value))))
}

/// Each index of a row, with the text of its value.
pub(crate) struct Pairs<'a>(&'a [u8]);

impl<'a> Pairs<'a> {
    fn token(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let length = text.iter().position(u8::is_ascii_whitespace);
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        self.0 = rest;
        (!token.is_empty()).then_some(token)
    }
}

impl<'a> Iterator for Pairs<'a> {
    type Item = Result<(u64, &'a [u8]), Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut token = self.token()?;
        while token.starts_with(b"qid:") {
            token = self.token()?;
        }
        let digits = token.iter().take_while(|b| b.is_ascii_digit()).count();
        let push = |index: u64, digit: &u8| {
            let shifted = index.saturating_mul(10);
            shifted.saturating_add(u64::from(digit - b'0'))
        };
        Some(match token.split_at(digits) {
            (index @ [_, ..], [b':', value @ ..]) => Ok((index.iter().fold(0, push), value)),
            _ => Err(Fault::new(format!("{} is not index:value", quoted(token)))),
        })
    }
}
