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

    #[inline(always)]
    pub(crate) fn push<S: Simd>(&mut self, simd: S, row: &[f64], weight: f64) {
        let slot = &mut self.block[self.filled..][..row.len()];
        subtract(simd, row, &self.shift, slot);
        axpy(simd, weight, slot, &mut self.sums);
        if weight != 1.0 {
            let root = weight.sqrt();
            slot.iter_mut().for_each(|value| *value *= root);
        }
        self.weight += weight;
        self.filled += row.len();
        if self.filled == self.block.len() {
            self.flush();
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
