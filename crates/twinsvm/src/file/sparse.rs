//! The stored forms that keep a file in proportion to the non-zeros.

use std::borrow::Cow;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use super::v2::Numbers;
use crate::{OwnedRows, Rows, limits};

/// Where the values of sparse rows stand.
#[derive(Serialize, Deserialize)]
pub(super) struct Pattern<'a>(u32, Vec<u32>, Cow<'a, [u32]>);

/// The values of rows, with their pattern if they are sparse.
pub(super) fn flatten(rows: Rows<'_>) -> (Numbers<'_>, Option<Pattern<'_>>) {
    if let Some(values) = rows.as_slice() {
        return (Numbers::of(values), None);
    }
    // Held rows come one by one, and may be too many to copy.
    if rows.len() == 1 {
        let (columns, values) = rows.entries(0);
        let pattern = Pattern(
            rows.width() as u32,
            vec![0, values.len() as u32],
            columns.into(),
        );
        return (Numbers::of(values), Some(pattern));
    }
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in 0..rows.len() {
        rows.each_nonzero(row, |column, value| {
            columns.push(column as u32);
            values.push(value);
        });
        starts.push(values.len() as u32);
    }
    (
        Numbers::of(values),
        Some(Pattern(rows.width() as u32, starts, columns.into())),
    )
}

/// The rows, which have this `width` unless the pattern gives one.
pub(super) fn restore(
    values: &[f64],
    pattern: Option<Pattern>,
    width: usize,
) -> Result<OwnedRows, linalg_core::Error> {
    let rows = match &pattern {
        Some(Pattern(width, ..)) if *width as usize > limits::SPARSE_WIDTH => {
            return Err(linalg_core::Error::SparseWidth(*width as usize));
        }
        Some(Pattern(width, starts, columns)) => {
            Rows::sparse(starts, columns, values, *width as usize)?
        }
        None => Rows::new(values, width)?,
    };
    Ok(rows.select(0..rows.len()))
}

/// A list that may hold mostly one value, as those with an entry for each column do.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Thinned<'a> {
    Whole(Numbers<'a>),
    /// The length, the usual value, how many of it come before each other value, and those.
    Exceptions(u64, f64, Vec<u64>, Numbers<'a>),
}

pub(super) fn serialize<S: Serializer>(
    numbers: &Numbers,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let bits = || numbers.0.iter().map(|value| value.to_bits());
    // Boyer and Moore's vote finds the value that most entries have, if there is one.
    let (usual, _) = bits().fold((0, 0_usize), |(leader, lead), bits| match lead {
        0 => (bits, 1),
        _ if bits == leader => (leader, lead + 1),
        _ => (leader, lead - 1),
    });
    let len = numbers.0.len();
    if len <= limits::MODEST_WIDTH || 2 * bits().filter(|bits| *bits == usual).count() <= len {
        return numbers.serialize(serializer);
    }
    let (mut gaps, mut others, mut next) = (Vec::new(), Vec::new(), 0);
    for (place, bits) in (0..).zip(bits()).filter(|(_, bits)| *bits != usual) {
        gaps.push(place - next);
        others.push(f64::from_bits(bits));
        next = place + 1;
    }
    Thinned::Exceptions(len as u64, f64::from_bits(usual), gaps, Numbers::of(others))
        .serialize(serializer)
}

pub(super) fn deserialize<'de, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Numbers<'a>, D::Error> {
    let damaged = || de::Error::custom("a thinned list of numbers is inconsistent");
    match Thinned::deserialize(deserializer)? {
        Thinned::Whole(numbers) => Ok(numbers),
        Thinned::Exceptions(len, usual, gaps, others) => {
            if len > limits::BYTES / 16 || gaps.len() != others.0.len() {
                return Err(damaged());
            }
            let mut values = vec![usual; len as usize];
            let mut places = values.iter_mut();
            for (gap, other) in gaps.into_iter().zip(&*others.0) {
                *places.nth(gap as usize).ok_or_else(damaged)? = *other;
            }
            Ok(Numbers::of(values))
        }
    }
}
