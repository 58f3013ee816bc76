//! Rows that a model keeps: those of a window, of a young stream, or of very wide data.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::ledger::{Ledger, pay, position};
use super::print::{Print, Printer};
use crate::{Dataset, Error, Label, OwnedRows, Result, Rows};

#[derive(Clone, Debug)]
pub(crate) struct HeldRow {
    /// Rows that came together share a page. The model's file has only those that are held.
    pub page: Arc<OwnedRows>,
    pub place: usize,
    pub label: Label,
    pub weight: f64,
}

impl HeldRow {
    pub(crate) fn row(&self) -> Rows<'_> {
        self.page.rows().range(self.place..self.place + 1)
    }
}

/// Small enough that a window soon lets go of the rows that have left.
const PAGE_ROWS: usize = 256;

/// Rows with weight, the oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldRows(pub VecDeque<HeldRow>);

impl HeldRows {
    pub(crate) fn of(data: &Dataset) -> Self {
        let weighted: Vec<usize> = (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .collect();
        let mut held = VecDeque::with_capacity(weighted.len());
        for rows in weighted.chunks(PAGE_ROWS) {
            let page = Arc::new(data.rows().select(rows.iter().copied()));
            held.extend(rows.iter().enumerate().map(|(place, &row)| HeldRow {
                page: page.clone(),
                place,
                label: data.label(row).clone(),
                weight: data.weight(row),
            }));
        }
        Self(held)
    }

    /// A copy of the rows, each made `width` long by `recode`.
    pub(crate) fn recoded(&self, width: usize, recode: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let mut page = OwnedRows::new(width, self.sparse_values().is_some());
        for row in &self.0 {
            page.extend(Rows::packed(
                &recode(row.row().row(0, &mut Vec::new())),
                width,
            ));
        }
        let page = Arc::new(page);
        let moved = |(place, row): (usize, &HeldRow)| HeldRow {
            page: page.clone(),
            place,
            ..row.clone()
        };
        Self(self.0.iter().enumerate().map(moved).collect())
    }

    /// The number of values, if the rows stay sparse.
    pub(super) fn sparse_values(&self) -> Option<usize> {
        let rows = self.0.iter().map(HeldRow::row);
        (rows.clone().any(|row| row.stays_sparse())).then(|| rows.map(|row| row.stored()).sum())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    fn prints(&self) -> impl Iterator<Item = Print> {
        let printer = Printer::new(self.0.front().map_or(0, |row| row.row().width()));
        (self.0.iter()).map(move |row| printer.print_row(row.row(), 0, row.label.checksum()))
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
    let rows: Vec<&HeldRow> = rows.into_iter().collect();
    let width = rows.first().map_or(0, |row| row.row().width());
    let mut values = OwnedRows::new(width, rows.iter().any(|row| row.row().stays_sparse()));
    values.reserve(rows.iter().map(|row| row.row().stored()).sum());
    let (mut ids, mut weights) = (Vec::new(), Vec::new());
    let (mut classes, mut index) = (Vec::new(), BTreeMap::new());
    for row in rows {
        values.extend(row.row());
        weights.push(row.weight);
        ids.push(*index.entry(&row.label).or_insert_with(|| {
            classes.push(row.label.clone());
            classes.len() as u32 - 1
        }));
    }
    Dataset::owned(values, &classes, ids, Some(weights))
}
