//! Rows that own their values.

use super::Rows;

/// A growing list of rows, either row-major or sparse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnedRows {
    values: Vec<f64>,
    width: usize,
    /// Both are empty if the rows are dense.
    starts: Vec<u32>,
    columns: Vec<u32>,
}

impl OwnedRows {
    /// No rows yet.
    pub fn new(width: usize, sparse: bool) -> Self {
        Self {
            width,
            starts: vec![0; usize::from(sparse)],
            ..Self::default()
        }
    }

    /// Row-major values.
    pub fn dense(values: Vec<f64>, width: usize) -> Self {
        Self {
            values,
            ..Self::new(width, false)
        }
    }

    /// A sparse copy of any rows.
    pub fn sparse(rows: Rows) -> Self {
        let mut copy = Self::new(rows.width(), true);
        copy.extend(rows);
        copy
    }

    /// The rows.
    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        match self.starts.is_empty() {
            true => Rows::packed(&self.values, self.width),
            false => Rows::sparse_unchecked(&self.starts, &self.columns, &self.values, self.width),
        }
    }

    /// Makes room for more values, and says whether there was any.
    pub fn reserve(&mut self, values: usize) -> bool {
        self.values.try_reserve(values).is_ok()
            && (self.starts.is_empty() || self.columns.try_reserve(values).is_ok())
    }

    /// Appends rows of the same width, in any layout. Panics beyond 2³² sparse values.
    pub fn extend(&mut self, rows: Rows) {
        assert_eq!(rows.width(), self.width);
        if self.starts.is_empty() {
            return self
                .values
                .extend_from_slice(rows.row_major(&mut Vec::new()));
        }
        for row in 0..rows.len() {
            if rows.is_sparse() {
                let (columns, values) = rows.entries(row);
                self.columns.extend_from_slice(columns);
                self.values.extend_from_slice(values);
            } else {
                rows.each_nonzero(row, |column, value| {
                    self.columns.push(column as u32);
                    self.values.push(value);
                });
            }
            let end = u32::try_from(self.values.len());
            self.starts
                .push(end.expect("sparse rows hold under 2³² values"));
        }
    }

    /// Sparse rows with only the columns that are `kept`, which rise and include all that have
    /// a non-zero.
    #[must_use]
    pub fn narrowed(mut self, kept: &[usize]) -> Self {
        let mut places = vec![0; self.width];
        for (place, &column) in (0..).zip(kept) {
            places[column] = place;
        }
        let (mut from, mut to) = (0, 0);
        for end in &mut self.starts {
            for entry in from..*end as usize {
                self.columns[to] = places[self.columns[entry] as usize];
                self.values[to] = self.values[entry];
                to += usize::from(self.values[to] != 0.0);
            }
            (from, *end) = (*end as usize, to as u32);
        }
        self.width = kept.len().max(1);
        self
    }
}

impl Rows<'_> {
    /// A copy of the chosen rows, which is sparse if these are.
    pub fn select(&self, rows: impl ExactSizeIterator<Item = usize> + Clone) -> OwnedRows {
        let mut copy = OwnedRows::new(self.width(), self.is_sparse());
        if self.is_sparse() {
            copy.reserve(rows.clone().map(|row| self.entries(row).0.len()).sum());
            rows.for_each(|row| copy.extend(self.range(row..row + 1)));
        } else {
            self.gather(rows, &mut copy.values);
        }
        copy
    }
}
