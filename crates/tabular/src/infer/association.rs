//! Whether the group that a row is in says something about its class.

use std::collections::BTreeMap;

/// Pearson's test of independence between groups and classes.
pub(super) struct Association {
    /// How far χ² lies above what chance gives.
    excess: f64,
    /// Its standard deviation under chance.
    spread: f64,
    rows: f64,
}

impl Association {
    /// From each row's group and class.
    pub fn new(rows: impl Iterator<Item = (usize, usize)>) -> Self {
        let (mut cells, mut groups, mut classes) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        rows.for_each(|cell| *cells.entry(cell).or_insert(0.0) += 1.0);
        for (&(group, class), count) in &cells {
            *groups.entry(group).or_insert(0.0) += count;
            *classes.entry(class).or_insert(0.0) += count;
        }
        let rows: f64 = classes.values().sum();
        let term = |((group, class), count): (&(usize, usize), &f64)| {
            count * count / (groups[group] * classes[class])
        };
        let chi_squared = rows * (cells.iter().map(term).sum::<f64>() - 1.0);
        let freedom = (groups.len().saturating_sub(1) * classes.len().saturating_sub(1)) as f64;
        Self {
            // This mean is exact however few rows a group has.
            excess: chi_squared - freedom * rows / (rows - 1.0).max(1.0),
            spread: (2.0 * freedom).sqrt(),
            rows,
        }
    }

    /// Whether chance explains it less than about once in a hundred times.
    pub fn is_real(&self) -> bool {
        self.spread > 0.0 && self.excess > 4.0 * self.spread
    }

    pub fn exceeds(&self, other: &Self) -> bool {
        self.excess > other.excess
    }

    /// Whether it also explains enough of the class to be worth many features.
    pub fn is_strong(&self) -> bool {
        self.is_real() && self.excess > 0.02 * self.rows
    }
}
