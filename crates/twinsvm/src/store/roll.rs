//! Asking a store which rows it has, whether it holds them or only their fingerprints.

use super::ledger::{SLACK, key, position};
use super::print::{Print, Printer};
use super::{HeldRows, Ledger, Store};
use crate::{Dataset, Error, Label, Result, Rows};

/// The record of a store's rows.
pub(crate) enum Roll {
    Rows(HeldRows),
    Ledger(Ledger),
}

/// What a forget leaves.
pub(crate) struct Remainder {
    pub roll: Roll,
    /// How many rows go. One goes only with all its weight, which may be that of several.
    pub gone: u64,
    /// Whether every row was found, rather than taken on trust.
    pub checked: bool,
}

fn distinct(prints: &[Print]) -> Vec<Print> {
    let mut sorted = prints.to_vec();
    sorted.sort_unstable_by_key(key);
    sorted.dedup();
    sorted
}

fn place(sorted: &[Print], print: &Print) -> usize {
    position(sorted, print).expect("the list was made from these prints")
}

impl Store {
    /// The record without the rows of `data`. It refuses the first row that it does not have.
    pub(crate) fn without(&self, data: &Dataset) -> Result<Remainder> {
        let prints: Vec<Print> = Ledger::of(data).entries().map(|(print, _)| print).collect();
        let sorted = distinct(&prints);
        let (learned, complete) = match self {
            Self::Moments(_, ledger) => (ledger.weights(&sorted), ledger.complete),
            Self::Rows(held) | Self::Both(_, held) => (held.weights(&sorted), true),
        };
        let (mut owed, mut trusted) = (vec![0.0; sorted.len()], 0);
        for (row, print) in (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .zip(&prints)
        {
            let print = place(&sorted, print);
            if owed[print] + data.weight(row) <= learned[print] * (1.0 + SLACK) {
                owed[print] += data.weight(row);
            } else if complete {
                return Err(Error::NotLearned(row));
            } else {
                trusted += 1;
            }
        }
        let (roll, gone) = match self {
            Self::Moments(_, ledger) => {
                let (ledger, gone) = ledger.without(&sorted, &mut owed);
                (Roll::Ledger(ledger), gone + trusted)
            }
            Self::Rows(held) | Self::Both(_, held) => {
                let kept = held.without(&sorted, &mut owed)?;
                let gone = held.len() - kept.len();
                (Roll::Rows(kept), gone as u64)
            }
        };
        Ok(Remainder {
            roll,
            gone,
            checked: trusted == 0,
        })
    }

    /// Puts in a record of the kind that [`without`](Self::without) gave.
    pub(crate) fn set_roll(&mut self, roll: Roll) {
        match (self, roll) {
            (Self::Moments(_, ledger), Roll::Ledger(new)) => *ledger = new,
            (Self::Rows(held) | Self::Both(_, held), Roll::Rows(new)) => *held = new,
            _ => unreachable!("a store keeps its kind of record while it forgets"),
        }
    }
}

impl Roll {
    /// The weight that the record has of each of `rows` under each of `classes`, row by row.
    pub(crate) fn copies(&self, rows: Rows, classes: &[Label]) -> Vec<f64> {
        let printer = &Printer::new(rows.width());
        let labels: Vec<u64> = classes.iter().map(Label::checksum).collect();
        let prints = (0..rows.len()).flat_map(|row| {
            labels
                .iter()
                .map(move |&label| printer.print_row(rows, row, label))
        });
        let prints: Vec<Print> = prints.collect();
        let sorted = distinct(&prints);
        let weights = match self {
            Self::Rows(held) => held.weights(&sorted),
            Self::Ledger(ledger) => ledger.weights(&sorted),
        };
        prints
            .iter()
            .map(|print| weights[place(&sorted, print)])
            .collect()
    }
}
