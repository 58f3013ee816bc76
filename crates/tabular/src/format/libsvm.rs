//! The LIBSVM and svmlight format: `label [qid:n] index:value ... [# comment]`.

use memchr::memchr;
use twinsvm::schema::Schema;

use crate::error::{Fault, quoted};
use crate::input::records::{Framing, Head};

pub(crate) const FRAMING: Framing = Framing {
    dialect: None,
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
    // With one feature, a lone number may also be its value.
    let is_class = |schema: &Schema, text: &[u8]| {
        schema
            .spellings()
            .iter()
            .any(|class| class.as_bytes() == text.trim_ascii())
    };
    let lines = || {
        head.spans(FRAMING)
            .take(500)
            .map(|span| span.of(head.bytes).text)
    };
    let takes_labels =
        |schema: &Schema| schema.features() > 1 || lines().all(|text| is_class(schema, text));
    let expected =
        schema.is_some_and(|schema| schema.sparse_base().is_some() && takes_labels(schema));
    (sparse > 0 && sparse >= other) || (expected && label_only > 0 && other == 0)
}

/// Refuses LIBSVM's precomputed kernel, whose row i is `label 0:i 1:K(i,1) 2:K(i,2) ...`.
pub(crate) fn refuse_kernel_matrix(head: Head) -> Result<(), Fault> {
    let rows: Vec<_> = head
        .spans(FRAMING)
        .take(20)
        .map(|span| span.of(head.bytes).text)
        .collect();
    let is_kernel_row = |(i, text): (usize, &&[u8])| {
        let mut pairs = split(text).1;
        let numbered = matches!(pairs.next(), Some(Ok((0, value))) if number(value).is_ok_and(|n| n == (i + 1) as f64));
        numbered
            && pairs
                .last()
                .is_some_and(|pair| pair.is_ok_and(|(index, _)| index >= rows.len() as u64))
    };
    if rows.len() > 2 && rows.iter().enumerate().all(is_kernel_row) {
        return Err(Fault::new(
            "each row starts with 0:its number, so this is a precomputed kernel; give the features instead",
        ));
    }
    Ok(())
}

/// The first index of a file, for a model with `features` features that was not trained on one.
pub(crate) fn base(head: Head, features: usize) -> Result<u32, Fault> {
    let pairs = head
        .spans(FRAMING)
        .flat_map(|span| split(span.of(head.bytes).text).1);
    let indices: Vec<u64> = pairs.flatten().map(|(index, _)| index).collect();
    match indices.iter().max() {
        _ if indices.contains(&0) => Ok(0),
        Some(&last) if last >= features as u64 => Ok(1),
        _ => Err(Fault::new(format!(
            "the first rows have neither index 0 nor index {features}, and the model was not trained \
             on a LIBSVM file; say where the indices start with --index-base 0 or --index-base 1"
        ))),
    }
}

/// The label of a row that must have one at most.
pub(crate) fn single_label(label: Option<&[u8]>) -> Result<&[u8], Fault> {
    match label.unwrap_or_default() {
        label if label.contains(&b',') => Err(Fault::new(format!(
            "{} is a list of labels, as in a multi-label file; each row must have one class",
            quoted(label)
        ))),
        label => Ok(label),
    }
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
