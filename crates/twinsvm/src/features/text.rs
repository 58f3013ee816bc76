//! The defaults that depend on whether rows are like text.
//!
//! Standardising gives a word that was seen once as much weight as any other, so text needs
//! defaults of its own. They follow from the values alone, and never from how those are stored.

use crate::limits::MODEST_WIDTH;
use crate::schema::Schema;
use crate::{Multiclass, Params, Rows, Scale};

/// How many rows are looked at, evenly spaced.
const SAMPLE_ROWS: usize = 256;
/// Fewer cannot tell a column that is always filled from a word.
const ENOUGH_ROWS: usize = 16;

/// The scaling that suits the rows if they are like text: wide, at most a tenth full, and either
/// of length 1, or never negative and not ruled by columns that nearly every row has.
pub(crate) fn text_scale(rows: Rows, schema: Option<&Schema>) -> Option<Scale> {
    let width = rows.width();
    if width <= MODEST_WIDTH || rows.is_empty() {
        return None;
    }
    let count = rows.len().min(SAMPLE_ROWS);
    let (mut entries, mut are_unit) = (Vec::new(), true);
    for row in (0..count).map(|index| index * rows.len() / count) {
        let (before, mut square) = (entries.len(), 0.0);
        rows.each_nonzero(row, |column, value| {
            entries.push((column, value));
            square += value * value;
        });
        if 2 * (entries.len() - before) > width || 10 * entries.len() > count * width {
            return None;
        }
        // A file may give its weights to only a few digits.
        are_unit &= square == 0.0 || (square - 1.0).abs() < 0.01;
    }
    if schema.is_some_and(|schema| schema.indicators().contains(&true)) {
        return None;
    }
    if are_unit {
        return Some(Scale::Unit);
    }
    let are_counts = (entries.iter()).all(|(_, value)| *value > 0.0 && value.fract() == 0.0);
    if count < ENOUGH_ROWS {
        return are_counts.then_some(Scale::Tfidf);
    }
    let is_text = entries.iter().all(|(_, value)| *value > 0.0) && !is_table(&mut entries, count);
    is_text.then_some(if are_counts {
        Scale::Tfidf
    } else {
        Scale::Unit
    })
}

/// Whether columns that nearly all of `count` rows have would outweigh the others even after IDF,
/// as measurements do beside one-hot categories.
fn is_table(entries: &mut [(usize, f64)], count: usize) -> bool {
    entries.sort_unstable_by_key(|(column, _)| *column);
    let (mut filled, mut others) = (0.0, 0.0);
    for column in entries.chunk_by(|a, b| a.0 == b.0) {
        let share = column.len() as f64 / count as f64;
        let squares: f64 = column.iter().map(|(_, value)| value * value).sum();
        match share > 0.9 {
            true => filled += squares,
            false => others += squares * (1.0 - share.ln()).powi(2),
        }
    }
    filled > 2.0 * others
}

impl Params {
    /// These parameters with a scaling and a scheme for classes, in place of `Auto`.
    pub(crate) fn for_rows(&self, rows: Rows, schema: Option<&Schema>) -> Self {
        let mut params = self.clone();
        let refuses_unit_rows = self.is_learned()
            || self.auto_window
            || (self.is_linear() && self.method.steps_by_row());
        match self.scale {
            Scale::Auto if refuses_unit_rows => params.scale = Scale::Standard,
            Scale::Auto => params.scale = text_scale(rows, schema).unwrap_or(Scale::Standard),
            // Rows that come with length 1 are served as those that are given it.
            Scale::None if self.is_linear() && text_scale(rows, schema) == Some(Scale::Unit) => {
                params = params.with_penalties(self.clone().scale(Scale::Unit).penalties());
                params.multiclass = self.multiclass.or(Multiclass::Rest);
            }
            _ => {}
        }
        params.multiclass = params.scheme();
        params
    }
}
