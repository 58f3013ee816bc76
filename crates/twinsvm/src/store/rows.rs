//! Rows that a model keeps: those of a window, of a young stream, or of very wide data.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::{Dataset, Error, Label, Result};

#[derive(Clone, Debug)]
pub(crate) struct HeldRow {
    pub values: Arc<[f64]>,
    pub label: Label,
    pub weight: f64,
}

/// Rows with weight, the oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldRows(pub VecDeque<HeldRow>);

impl HeldRows {
    pub(crate) fn of(data: &Dataset) -> Self {
        let (rows, mut scratch) = (data.rows(), Vec::new());
        let held = |row| HeldRow {
            values: rows.row(row, &mut scratch).into(),
            label: data.label(row).clone(),
            weight: data.weight(row),
        };
        Self(
            (0..data.len())
                .filter(|&row| data.weight(row) > 0.0)
                .map(held)
                .collect(),
        )
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// These rows without those of `data`, each of which must be here.
    pub(crate) fn without(&self, data: &Dataset) -> Result<Self> {
        // Adding zero turns −0 into 0.
        let key = |row: &HeldRow| {
            (
                row.values
                    .iter()
                    .map(|value| (value + 0.0).to_bits())
                    .collect::<Vec<_>>(),
                row.label.clone(),
            )
        };
        // The weight still to remove, and how much of it may be rounding.
        let mut owed = BTreeMap::<_, (f64, f64)>::new();
        for row in &Self::of(data).0 {
            let (weight, slack) = owed.entry(key(row)).or_default();
            *weight += row.weight;
            *slack = 1e-12 * *weight;
        }
        let mut kept = self.clone();
        kept.0.retain_mut(|row| {
            let Some((weight, slack)) = owed
                .get_mut(&key(row))
                .filter(|(weight, slack)| weight > slack)
            else {
                return true;
            };
            let taken = row.weight.min(*weight);
            (row.weight, *weight) = (row.weight - taken, *weight - taken);
            row.weight > *slack
        });
        match owed.into_iter().find(|(_, (weight, slack))| weight > slack) {
            Some(((_, label), _)) => Err(Error::NeverLearned(label)),
            None if kept.0.is_empty() => Err(Error::NothingLeft),
            None => Ok(kept),
        }
    }
}

/// A copy of some held rows.
pub(crate) fn dataset<'r>(rows: impl IntoIterator<Item = &'r HeldRow>) -> Dataset<'static> {
    let (mut values, mut ids, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    let (mut classes, mut index) = (Vec::new(), BTreeMap::new());
    for row in rows {
        values.extend_from_slice(&row.values);
        weights.push(row.weight);
        ids.push(*index.entry(&row.label).or_insert_with(|| {
            classes.push(row.label.clone());
            classes.len() as u32 - 1
        }));
    }
    let width = values.len() / ids.len().max(1);
    Dataset::owned(values, width, &classes, ids, Some(weights))
}
