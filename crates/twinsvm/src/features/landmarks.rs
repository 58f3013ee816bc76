//! Choosing training rows as landmarks.
//!
//! Rows are ranked by a seeded hash of their values, so that neither their order, their batches
//! nor repeating one changes the draw, and a smaller draw is a prefix of a larger one.

use std::collections::{BTreeMap, HashSet};

use crate::{Dataset, Label, OwnedRows, Params};

/// The rows that may still become landmarks.
#[derive(Default)]
pub(super) struct Shortlist(BTreeMap<Label, Class>);

#[derive(Default)]
struct Class {
    weight: f64,
    /// The rows of lowest hash.
    rows: BTreeMap<u64, OwnedRows>,
}

impl Shortlist {
    pub(super) fn add(&mut self, params: &Params, data: &Dataset) {
        let hashes = data.fingerprints(params.seed);
        for (label, members) in data.classes().iter().zip(data.members()) {
            let class = self.0.entry(label.clone()).or_default();
            let mut cut_off = u64::MAX;
            for row in members {
                class.weight += data.weight(row);
                if hashes[row] < cut_off {
                    let values = || data.rows().select(row..row + 1);
                    class.rows.entry(hashes[row]).or_insert_with(values);
                    if class.rows.len() > params.landmarks.at_most() {
                        cut_off = class.rows.pop_last().map_or(cut_off, |(hash, _)| hash);
                    }
                }
            }
        }
    }

    pub(super) fn classes(&self) -> impl ExactSizeIterator<Item = &Label> {
        self.0.keys()
    }

    /// Distinct rows, one after another. Every class gets one, and then shares in proportion to
    /// its weight, or equally if the classes are balanced.
    pub(super) fn choose(&self, params: &Params, width: usize) -> OwnedRows {
        let mut queue = Vec::new();
        for Class { weight, rows } in self.0.values() {
            let share = if params.is_balanced() { 1.0 } else { *weight };
            let ranked = rows.iter().enumerate();
            queue.extend(ranked.map(|(rank, (hash, row))| (rank as f64 / share, hash, row)));
        }
        queue.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
        let mut chosen = OwnedRows::new(
            width,
            queue.iter().any(|(.., row)| row.rows().stays_sparse()),
        );
        let mut taken = HashSet::new();
        let distinct = queue.into_iter().filter(|(_, hash, _)| taken.insert(*hash));
        distinct
            .take(params.landmarks.at_most())
            .for_each(|(.., row)| chosen.extend(row.rows()));
        chosen
    }
}
