//! Rows that list only their non-zeros.

use std::ops::Range;

use super::{Layout, Rows};
use crate::simd::{all_finite, dot};
use crate::{Error, vectorised};

/// Sparse rows up to this width are expanded a block at a time, and give what dense rows give.
pub const MODEST_WIDTH: usize = 1024;

impl<'a> Rows<'a> {
    /// Compressed sparse rows (CSR): row `i` has the `columns` and `values` at
    /// `starts[i]..starts[i + 1]`. The columns of a row must rise. A row may be empty.
    ///
    /// ```
    /// # use linalg_core::Rows;
    /// let rows = Rows::sparse(&[0, 2, 3], &[0, 7, 4], &[1.0, 2.0, 3.0], 10)?;
    /// assert_eq!((rows.get(0, 7), rows.get(1, 7)), (2.0, 0.0));
    /// # Ok::<(), linalg_core::Error>(())
    /// ```
    pub fn sparse(
        starts: &'a [u32],
        columns: &'a [u32],
        values: &'a [f64],
        width: usize,
    ) -> Result<Self, Error> {
        if width == 0 || u32::try_from(width).is_err() {
            return Err(Error::SparseWidth(width));
        }
        let ends_within = starts
            .last()
            .is_some_and(|&end| end as usize <= values.len());
        if !(ends_within && columns.len() == values.len() && starts.is_sorted()) {
            return Err(Error::SparseStarts);
        }
        let rows = Self::sparse_unchecked(starts, columns, values, width);
        if rows.is_sound() {
            return Ok(rows);
        }
        let row = (0..rows.len).find(|&row| !rows.range(row..row + 1).is_sound());
        let row = row.expect("a fault lies within one row");
        let columns = rows.entries(row).0.iter().map(|&column| column as usize);
        Err(match columns.max().filter(|&column| column >= width) {
            Some(column) => Error::ColumnBeyond { row, column, width },
            None => Error::ColumnOrder(row),
        })
    }

    /// Whether the columns of each row rise, and stay under the width.
    fn is_sound(&self) -> bool {
        // One long loop vectorises, where a loop for each row would be mostly its tail.
        let all = self.span(0..self.len).0.array_windows();
        let mut falls: usize = vectorised!(|_| all.map(|[a, b]| usize::from(a >= b)).sum());
        let mut before = None;
        for columns in (0..self.len).map(|row| self.entries(row).0) {
            if let Some((&first, &last)) = columns.first().zip(columns.last()) {
                if last as usize >= self.width {
                    return false;
                }
                falls -= usize::from(before.replace(last) >= Some(first));
            }
        }
        falls == 0
    }

    pub(super) fn sparse_unchecked(
        starts: &'a [u32],
        columns: &'a [u32],
        values: &'a [f64],
        width: usize,
    ) -> Self {
        Self {
            values,
            len: starts.len() - 1,
            width,
            layout: Layout::Sparse { starts, columns },
        }
    }

    /// Whether the rows list only their non-zeros.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse { .. })
    }

    /// Whether the rows are sparse, and too wide to expand: over 1,024 columns.
    #[inline]
    pub fn stays_sparse(&self) -> bool {
        self.is_sparse() && self.width > MODEST_WIDTH
    }

    /// How many values are stored.
    pub fn stored(&self) -> usize {
        match self.layout {
            Layout::Sparse { .. } => self.span(0..self.len).1.len(),
            _ => self.len * self.width,
        }
    }

    /// The columns and values of one row. Panics unless the rows are sparse.
    #[inline(always)]
    pub fn entries(&self, row: usize) -> (&'a [u32], &'a [f64]) {
        self.span(row..row + 1)
    }

    #[inline(always)]
    fn span(&self, rows: Range<usize>) -> (&'a [u32], &'a [f64]) {
        let Layout::Sparse { starts, columns } = self.layout else {
            panic!("dense rows have no list of entries");
        };
        let span = starts[rows.start] as usize..starts[rows.end] as usize;
        (&columns[span.clone()], &self.values[span])
    }

    /// Calls `visit(column, value)` for each value of a row that is not zero, in any layout.
    #[inline(always)]
    pub fn each_nonzero(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let mut offer = |column, value: f64| {
            if value != 0.0 {
                visit(column, value);
            }
        };
        if self.is_sparse() {
            let (columns, values) = self.entries(row);
            for (&column, &value) in columns.iter().zip(values) {
                offer(column as usize, value);
            }
        } else {
            (0..self.width).for_each(|column| offer(column, self.get(row, column)));
        }
    }

    /// What gives a row length 1 once each column is multiplied by its weight, if it has one. It is
    /// 0 for a row of zeros, and NaN for one that is not finite.
    #[inline(always)]
    pub fn inverse_length(&self, row: usize, weights: Option<&[f64]>) -> f64 {
        let weight = |column: usize| weights.map_or(1.0, |weights| weights[column]);
        let mut square = 0.0;
        if self.is_sparse() && weights.is_none() {
            let values = self.entries(row).1;
            square = vectorised!(|simd| dot(simd, values, values));
        } else {
            self.each_nonzero(row, |column, value| {
                square += (value * weight(column)).powi(2)
            });
        }
        if square.is_normal() {
            return square.sqrt().recip();
        }
        let mut length = 0.0_f64;
        self.each_nonzero(row, |column, value| {
            length = length.hypot(value * weight(column))
        });
        match length {
            _ if !length.is_finite() => f64::NAN,
            _ if length.is_normal() => length.recip(),
            _ => 0.0,
        }
    }

    pub(super) fn expand(&self, rows: impl ExactSizeIterator<Item = usize>, out: &mut Vec<f64>) {
        out.clear();
        out.resize(rows.len() * self.width, 0.0);
        for (row, out) in rows.zip(out.chunks_exact_mut(self.width)) {
            self.each_nonzero(row, |column, value| out[column] = value);
        }
    }

    pub(super) fn check_entries(&self) -> Result<(), Error> {
        if all_finite(self.span(0..self.len).1) {
            return Ok(());
        }
        (0..self.len).try_for_each(|row| {
            let (columns, values) = self.entries(row);
            let place = values.iter().position(|value| !value.is_finite());
            place.map_or(Ok(()), |place| {
                let (column, value) = (columns[place] as usize, values[place]);
                Err(Error::NotFinite { row, column, value })
            })
        })
    }
}

/// Rows with the same values are equal, whatever their layouts.
impl PartialEq for Rows<'_> {
    fn eq(&self, other: &Self) -> bool {
        let nonzeros = |rows: &Rows, row| {
            let mut all = Vec::new();
            rows.each_nonzero(row, |column, value| all.push((column, value)));
            all
        };
        (self.len, self.width) == (other.len, other.width)
            && (0..self.len).all(|row| nonzeros(self, row) == nonzeros(other, row))
    }
}
