//! Rows that a model keeps: those of a window, of a young stream, or of very wide data.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::ledger::{Ledger, Print, Printer, pay, position};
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

    fn prints(&self) -> impl Iterator<Item = Print> {
        let printer = Printer::new(self.0.front().map_or(0, |row| row.values.len()));
        (self.0.iter()).map(move |row| printer.print(&row.values, Printer::label(&row.label)))
    }

    pub(super) fn ledger(&self) -> Ledger {
        Ledger::from_entries(self.prints().zip(self.0.iter().map(|row| row.weight)), true)
    }

    /// The weight that is held under each of the sorted `prints`.
    pub(super) fn weights(&self, prints: &[Print]) -> Vec<f64> {
        self.ledger().weights(prints)
    }

    /// These rows less what is `owed` under each of the sorted `prints`, from the oldest on.
    pub(super) fn without(&self, prints: &[Print], owed: &mut [f64]) -> Result<Self> {
        let rest = |(row, print): (&HeldRow, Print)| {
            let weight = position(prints, &print)
                .map_or(row.weight, |print| pay(row.weight, &mut owed[print]));
            (weight > 0.0).then(|| HeldRow {
                weight,
                ..row.clone()
            })
        };
        let kept = Self(self.0.iter().zip(self.prints()).filter_map(rest).collect());
        (kept.len() > 0).then_some(kept).ok_or(Error::NothingLeft)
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
