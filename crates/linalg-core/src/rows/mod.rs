//! A borrowed matrix of rows.

mod owned;
mod sparse;

use std::ops::Range;

use faer::MatRef;

pub use self::owned::OwnedRows;
pub use self::sparse::MODEST_WIDTH;
use crate::simd::{LINE, all_finite, subtract};
use crate::{Error, vectorised};

/// Rows of numbers, borrowed from the caller in row-major or column-major order, or
/// [sparse](Self::sparse).
///
/// ```
/// # use linalg_core::Rows;
/// let by_row = Rows::new(&[1.0, 2.0, 3.0, 4.0], 2)?;
/// let by_column = Rows::column_major(&[1.0, 3.0, 2.0, 4.0], 2)?;
/// assert_eq!(by_row.get(1, 0), by_column.get(1, 0));
/// # Ok::<(), linalg_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    values: &'a [f64],
    len: usize,
    width: usize,
    layout: Layout<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Layout<'a> {
    ByRow,
    /// With the distance between columns.
    ByColumn(usize),
    /// Row `i` has the columns and values at `starts[i]..starts[i + 1]`.
    Sparse {
        starts: &'a [u32],
        columns: &'a [u32],
    },
}

impl<'a> Rows<'a> {
    /// Rows stored one after another.
    #[inline]
    pub fn new(values: &'a [f64], width: usize) -> Result<Self, Error> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::Shape {
                values: values.len(),
                width,
            });
        }
        Ok(Self::packed(values, width))
    }

    /// Columns stored one after another.
    pub fn column_major(values: &'a [f64], width: usize) -> Result<Self, Error> {
        let rows = Self::new(values, width)?;
        let layout = match rows.len > 1 && width > 1 {
            true => Layout::ByColumn(rows.len),
            false => Layout::ByRow,
        };
        Ok(Self { layout, ..rows })
    }

    /// As many whole rows as `values` holds, for buffers whose shape is known to be right.
    #[doc(hidden)]
    #[inline]
    pub fn packed(values: &'a [f64], width: usize) -> Self {
        let len = values.len().checked_div(width).unwrap_or(0);
        Self {
            values,
            len,
            width,
            layout: Layout::ByRow,
        }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// One value. Panics, as indexing does, if it is out of bounds.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        assert!(row < self.len && column < self.width);
        match self.layout {
            Layout::ByRow => self.values[row * self.width + column],
            Layout::ByColumn(stride) => self.values[column * stride + row],
            Layout::Sparse { .. } => {
                let (columns, values) = self.entries(row);
                (columns.binary_search(&(column as u32))).map_or(0.0, |place| values[place])
            }
        }
    }

    /// Some consecutive rows. Panics, as slicing does, if they are out of bounds.
    #[inline]
    pub fn range(&self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.len);
        let mut part = Self {
            len: rows.len(),
            ..*self
        };
        match &mut part.layout {
            Layout::ByRow => {
                part.values = &self.values[rows.start * self.width..rows.end * self.width]
            }
            Layout::ByColumn(_) => part.values = &self.values[rows.start..],
            Layout::Sparse { starts, .. } => *starts = &starts[rows.start..=rows.end],
        }
        part
    }

    /// All the values, if they are in row-major order.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [f64]> {
        matches!(self.layout, Layout::ByRow).then_some(self.values)
    }

    /// One row, which is copied to `scratch` unless the order is row-major.
    #[inline]
    pub fn row<'s>(&self, row: usize, scratch: &'s mut Vec<f64>) -> &'s [f64]
    where
        'a: 's,
    {
        self.range(row..row + 1).row_major(scratch)
    }

    /// All the rows in row-major order, copied to `scratch` only if they are not already.
    #[inline]
    pub fn row_major<'s>(&self, scratch: &'s mut Vec<f64>) -> &'s [f64]
    where
        'a: 's,
    {
        self.as_slice().unwrap_or_else(|| {
            self.gather(0..self.len, scratch);
            scratch
        })
    }

    /// Fills `out` from one row, starting at column `first`.
    #[doc(hidden)]
    pub fn copy_part(&self, row: usize, first: usize, out: &mut [f64]) {
        match self.as_slice() {
            Some(values) => out.copy_from_slice(&values[row * self.width + first..][..out.len()]),
            None => (first..)
                .zip(out)
                .for_each(|(column, value)| *value = self.get(row, column)),
        }
    }

    /// Replaces `out` by the chosen rows, in row-major order.
    #[doc(hidden)]
    pub fn gather(&self, rows: impl ExactSizeIterator<Item = usize> + Clone, out: &mut Vec<f64>) {
        let width = self.width;
        let stride = match self.layout {
            Layout::ByColumn(stride) => stride,
            Layout::Sparse { .. } => return self.expand(rows, out),
            Layout::ByRow => {
                out.clear();
                out.reserve(rows.len() * width);
                return rows
                    .for_each(|row| out.extend_from_slice(&self.values[row * width..][..width]));
            }
        };
        out.resize(rows.len() * width, 0.0);
        // A few columns at a time keep both the reads and the writes within cache lines.
        for first in (0..width).step_by(LINE) {
            let columns = first..width.min(first + LINE);
            for (row, target) in rows.clone().zip(out.chunks_exact_mut(width)) {
                for (column, value) in columns.clone().zip(&mut target[columns.clone()]) {
                    *value = self.values[column * stride + row];
                }
            }
        }
    }

    /// These rows less `origin`, stored in `out` in the order that suits a product with them.
    #[doc(hidden)]
    pub fn minus<'o>(&self, origin: &[f64], out: &'o mut Vec<f64>) -> Rows<'o> {
        let Self {
            len, width, values, ..
        } = *self;
        let column_stride = match self.layout {
            Layout::ByRow => None,
            Layout::ByColumn(stride) => Some(stride),
            Layout::Sparse { .. } => {
                return Rows::packed(self.row_major(&mut Vec::new()), width).minus(origin, out);
            }
        };
        out.resize(len * width, 0.0);
        // Vectors run along the columns if those are contiguous, or if a row is too short for one.
        if column_stride.is_none() && (width >= LINE || len == 1) {
            vectorised!(|simd| for (row, out) in
                values.chunks_exact(width).zip(out.chunks_exact_mut(width))
            {
                subtract(simd, row, origin, out);
            });
            return Rows::packed(out, width);
        }
        vectorised!(
            |_| for (column, out) in out.chunks_exact_mut(len.max(1)).enumerate() {
                let origin = origin[column];
                match column_stride {
                    Some(stride) => {
                        for (out, x) in out.iter_mut().zip(&values[column * stride..]) {
                            *out = x - origin;
                        }
                    }
                    None => {
                        for (out, row) in out.iter_mut().zip(values.chunks_exact(width)) {
                            *out = row[column] - origin;
                        }
                    }
                }
            }
        );
        Rows {
            values: out,
            len,
            width,
            layout: Layout::ByColumn(len),
        }
    }

    /// Names the first value that is NaN or infinite.
    pub fn check_finite(&self) -> Result<(), Error> {
        let finite = match self.layout {
            Layout::Sparse { .. } => return self.check_entries(),
            Layout::ByRow => all_finite(self.values),
            Layout::ByColumn(stride) => (0..self.width)
                .all(|column| all_finite(&self.values[column * stride..][..self.len])),
        };
        if finite {
            return Ok(());
        }
        (0..self.len)
            .flat_map(|row| (0..self.width).map(move |column| (row, column)))
            .map(|(row, column)| (row, column, self.get(row, column)))
            .find(|(.., value)| !value.is_finite())
            .map_or(Ok(()), |(row, column, value)| {
                Err(Error::NotFinite { row, column, value })
            })
    }

    pub(crate) fn matrix(&self) -> MatRef<'a, f64> {
        match self.layout {
            Layout::Sparse { .. } => panic!("a dense product was given sparse rows"),
            Layout::ByRow => MatRef::from_row_major_slice(self.values, self.len, self.width),
            Layout::ByColumn(stride) => MatRef::from_column_major_slice_with_stride(
                self.values,
                self.len,
                self.width,
                stride,
            ),
        }
    }
}

impl<'a, const WIDTH: usize> From<&'a [[f64; WIDTH]]> for Rows<'a> {
    fn from(rows: &'a [[f64; WIDTH]]) -> Self {
        Self::packed(rows.as_flattened(), WIDTH)
    }
}

impl<'a, const WIDTH: usize, const LEN: usize> From<&'a [[f64; WIDTH]; LEN]> for Rows<'a> {
    fn from(rows: &'a [[f64; WIDTH]; LEN]) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, const WIDTH: usize> From<&'a Vec<[f64; WIDTH]>> for Rows<'a> {
    fn from(rows: &'a Vec<[f64; WIDTH]>) -> Self {
        rows.as_slice().into()
    }
}
