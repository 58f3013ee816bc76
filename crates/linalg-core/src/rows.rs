//! A borrowed matrix of rows.

use std::ops::Range;

use faer::MatRef;

use crate::simd::{LINE, all_finite, subtract};
use crate::{Error, vectorised};

/// Rows of numbers, borrowed from the caller in row-major or column-major order.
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
    /// The distance between columns, if the order is column-major.
    column_stride: Option<usize>,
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
        let column_stride = (rows.len > 1 && width > 1).then_some(rows.len);
        Ok(Self {
            column_stride,
            ..rows
        })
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
            column_stride: None,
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
        match self.column_stride {
            None => self.values[row * self.width + column],
            Some(stride) => self.values[column * stride + row],
        }
    }

    /// Some consecutive rows. Panics, as slicing does, if they are out of bounds.
    #[inline]
    pub fn range(&self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.len);
        let values = match self.column_stride {
            None => &self.values[rows.start * self.width..rows.end * self.width],
            Some(_) => &self.values[rows.start..],
        };
        Self {
            values,
            len: rows.len(),
            ..*self
        }
    }

    /// All the values, if they are in row-major order.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [f64]> {
        self.column_stride.is_none().then_some(self.values)
    }

    /// One row, which is copied to `scratch` only if the order is column-major.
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
        let Some(stride) = self.column_stride else {
            out.clear();
            out.reserve(rows.len() * width);
            rows.for_each(|row| out.extend_from_slice(&self.values[row * width..][..width]));
            return;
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
        out.resize(len * width, 0.0);
        // Vectors run along the columns if those are contiguous, or if a row is too short for one.
        if self.column_stride.is_none() && (width >= LINE || len == 1) {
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
                match self.column_stride {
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
            column_stride: Some(len),
        }
    }

    /// Names the first value that is NaN or infinite.
    pub fn check_finite(&self) -> Result<(), Error> {
        let finite = match self.column_stride {
            None => all_finite(self.values),
            Some(stride) => (0..self.width)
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
        match self.column_stride {
            None => MatRef::from_row_major_slice(self.values, self.len, self.width),
            Some(stride) => MatRef::from_column_major_slice_with_stride(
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
