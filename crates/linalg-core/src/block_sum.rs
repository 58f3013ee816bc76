//! Rows into moments at the speed of a matrix product.

use faer::{Mat, MatRef};
use pulp::Simd;

use crate::narrow_gram::{NARROW, add_narrow_gram};
use crate::simd::{Aligned, LINE, axpy, subtract};
use crate::{Moments, dense, vectorised};

/// Narrow rows are multiplied as soon as there are this many, while they are in the nearest cache.
const NARROW_ROWS: usize = 48;

/// Collects shifted rows in a block, and adds each full block to the moments by one syrk.
pub(crate) struct BlockSum {
    shift: Vec<f64>,
    weight: f64,
    sums: Vec<f64>,
    products: Mat<f64>,
    /// Rows less the shift, times the roots of their weights. Narrow ones are padded with zeros.
    block: Aligned,
    filled: usize,
}

impl BlockSum {
    pub(crate) fn new(shift: Vec<f64>, block_rows: usize) -> Self {
        let dim = shift.len();
        let stride = if dim <= NARROW {
            dim.next_multiple_of(LINE)
        } else {
            dim
        };
        Self {
            shift,
            weight: 0.0,
            sums: vec![0.0; dim],
            products: Mat::zeros(stride, stride),
            block: Aligned::zeros(block_rows * stride),
            filled: 0,
        }
    }

    /// Adds rows with their weights, and meanwhile may start loading lines of `ahead`.
    #[inline(always)]
    pub(crate) fn extend<'r, S: Simd>(
        &mut self,
        simd: S,
        mut rows: impl ExactSizeIterator<Item = (&'r [f64], f64)>,
        ahead: &mut &[f64],
    ) {
        let (dim, stride) = (self.shift.len(), self.products.nrows());
        while rows.len() > 0 {
            let (shift, sums) = (&self.shift[..dim], &mut self.sums[..dim]);
            let slots = self.block[self.filled..].chunks_exact_mut(stride);
            self.filled += stride * rows.len().min(slots.len());
            let mut total = 0.0;
            for (slot, (row, weight)) in slots.zip(&mut rows) {
                let slot = &mut slot[..dim];
                subtract(simd, &row[..dim], shift, slot);
                axpy(simd, weight, slot, sums);
                if weight != 1.0 {
                    let root = weight.sqrt();
                    slot.iter_mut().for_each(|value| *value *= root);
                }
                total += weight;
            }
            self.weight += total;
            if self.filled == self.block.len()
                || (dim <= NARROW && self.filled >= NARROW_ROWS * stride)
            {
                self.flush(simd, ahead);
            }
        }
    }

    #[inline(always)]
    fn flush<S: Simd>(&mut self, simd: S, ahead: &mut &[f64]) {
        let (dim, block) = (self.shift.len(), &self.block[..self.filled]);
        if dim <= NARROW {
            add_narrow_gram(simd, &mut self.products, block, ahead);
        } else {
            dense::add_gram(
                self.products.as_mut(),
                MatRef::from_column_major_slice(block, dim, self.filled / dim),
            );
        }
        self.filled = 0;
    }

    pub(crate) fn finish(mut self) -> Moments {
        vectorised!(|simd| self.flush(simd, &mut &[][..]));
        let dim = self.shift.len();
        let mut triangle = Vec::with_capacity((dim + 1) * (dim + 2) / 2);
        triangle.push(self.weight);
        triangle.extend_from_slice(&self.sums);
        for column in 0..dim {
            triangle.extend_from_slice(&self.products.col_as_slice(column)[column..dim]);
        }
        Moments::rounded(self.shift, triangle)
    }
}
