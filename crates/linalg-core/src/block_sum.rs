//! Rows into moments at the speed of a matrix product.

use faer::{Mat, MatRef};
use pulp::Simd;

use crate::simd::{Aligned, axpy, subtract};
use crate::{Moments, dense};

/// Collects shifted rows in a block, and adds each full block to the moments by one syrk.
pub(crate) struct BlockSum {
    shift: Vec<f64>,
    weight: f64,
    sums: Vec<f64>,
    products: Mat<f64>,
    /// Rows less the shift, times the roots of their weights.
    block: Aligned,
    filled: usize,
}

impl BlockSum {
    pub(crate) fn new(shift: Vec<f64>, block_rows: usize) -> Self {
        let dim = shift.len();
        Self {
            shift,
            weight: 0.0,
            sums: vec![0.0; dim],
            products: Mat::zeros(dim, dim),
            block: Aligned::zeros(block_rows * dim),
            filled: 0,
        }
    }

    /// Adds rows with their weights.
    #[inline(always)]
    pub(crate) fn extend<'r, S: Simd>(
        &mut self,
        simd: S,
        mut rows: impl ExactSizeIterator<Item = (&'r [f64], f64)>,
    ) {
        let dim = self.shift.len();
        while rows.len() > 0 {
            let (shift, sums) = (&self.shift[..dim], &mut self.sums[..dim]);
            let slots = self.block[self.filled..].chunks_exact_mut(dim);
            self.filled += dim * rows.len().min(slots.len());
            let mut total = 0.0;
            for (slot, (row, weight)) in slots.zip(&mut rows) {
                subtract(simd, &row[..dim], shift, slot);
                axpy(simd, weight, slot, sums);
                if weight != 1.0 {
                    let root = weight.sqrt();
                    slot.iter_mut().for_each(|value| *value *= root);
                }
                total += weight;
            }
            self.weight += total;
            if self.filled == self.block.len() {
                self.flush();
            }
        }
    }

    fn flush(&mut self) {
        let dim = self.shift.len();
        let block =
            MatRef::from_column_major_slice(&self.block[..self.filled], dim, self.filled / dim);
        dense::add_gram(self.products.as_mut(), block);
        self.filled = 0;
    }

    pub(crate) fn finish(mut self) -> Moments {
        self.flush();
        let dim = self.shift.len();
        let mut triangle = Vec::with_capacity((dim + 1) * (dim + 2) / 2);
        triangle.push(self.weight);
        triangle.extend_from_slice(&self.sums);
        for column in 0..dim {
            triangle.extend_from_slice(&self.products.col_as_slice(column)[column..]);
        }
        Moments::rounded(self.shift, triangle)
    }
}
