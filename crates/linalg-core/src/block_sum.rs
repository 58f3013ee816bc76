//! Rows into moments at the speed of a matrix product.

use faer::MatRef;
use pulp::Simd;

use crate::buffer::{Buffer, Square};
use crate::narrow_gram::{NARROW, add_narrow_gram};
use crate::simd::{LINE, axpy, subtract};
use crate::{Moments, dense, vectorised};

/// Narrow rows are multiplied as soon as there are this many, while they are in the nearest cache.
const NARROW_ROWS: usize = 48;

/// Collects shifted rows in a block, and adds each full block to the moments by one syrk.
pub(crate) struct BlockSum {
    shift: Vec<f64>,
    weight: f64,
    sums: Vec<f64>,
    products: Square,
    /// Rows less the shift, times the roots of their weights. Narrow ones are padded with zeros.
    block: Buffer,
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
            products: Square::zeros(stride),
            block: Buffer::zeros(block_rows * stride),
            filled: 0,
        }
    }

    /// Adds the rows at some `places`, and meanwhile may start loading lines of `ahead`.
    #[inline(always)]
    pub(crate) fn extend<'r, S: Simd>(
        &mut self,
        simd: S,
        mut places: &[u8],
        row: impl Fn(&u8) -> &'r [f64] + Copy,
        weight: Option<impl Fn(&u8) -> f64 + Copy>,
        ahead: &mut &[f64],
    ) {
        let (dim, stride) = (self.shift.len(), self.products.size());
        while !places.is_empty() {
            let count = places.len().min((self.block.len() - self.filled) / stride);
            let now;
            (now, places) = places.split_at(count);
            let rows = now.iter().map(
                #[inline(always)]
                |place| (row(place), weight.map_or(1.0, |weight| weight(place))),
            );
            let slots = &mut self.block[self.filled..][..count * stride];
            self.filled += count * stride;
            // A few vectors of every row at a time keep their shifts and sums in registers.
            let (lanes, mut first) = (S::F64_LANES, 0);
            while first + lanes <= dim && dim <= NARROW {
                let (rows, slots) = (rows.clone(), (&mut *slots, stride));
                let (shift, sums) = (&self.shift[..], &mut self.sums[..]);
                first = match (dim - first) / lanes {
                    1 => shift_panel::<S, 1>(simd, rows, slots, first, shift, sums),
                    2 | 3 => shift_panel::<S, 2>(simd, rows, slots, first, shift, sums),
                    _ => shift_panel::<S, 4>(simd, rows, slots, first, shift, sums),
                };
            }
            if first < dim {
                let (shift, sums) = (&self.shift[first..dim], &mut self.sums[first..dim]);
                for (slot, (row, weight)) in slots.chunks_exact_mut(stride).zip(rows.clone()) {
                    subtract(simd, &row[first..dim], shift, &mut slot[first..dim]);
                    axpy(simd, weight, &slot[first..dim], sums);
                }
            }
            let mut total = count as f64;
            if let Some(weight) = weight {
                total = 0.0;
                for (slot, weight) in slots.chunks_exact_mut(stride).zip(now.iter().map(weight)) {
                    if weight != 1.0 {
                        let root = weight.sqrt();
                        slot.iter_mut().for_each(|value| *value *= root);
                    }
                    total += weight;
                }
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
                self.products.view_mut(),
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
            triangle.extend_from_slice(&self.products.column(column)[column..dim]);
        }
        Moments::rounded(self.shift, triangle)
    }
}

/// Writes `N` vectors of each row, from column `first` and less the shift, to its slot, and adds
/// them to the sums. Returns the next column.
#[inline(always)]
fn shift_panel<'r, S: Simd, const N: usize>(
    simd: S,
    rows: impl Iterator<Item = (&'r [f64], f64)>,
    (slots, stride): (&mut [f64], usize),
    first: usize,
    shift: &[f64],
    sums: &mut [f64],
) -> usize {
    let columns = first..first + N * S::F64_LANES;
    let (mut shifts, mut totals) = ([simd.splat_f64s(0.0); N], [simd.splat_f64s(0.0); N]);
    shifts.copy_from_slice(S::as_simd_f64s(&shift[columns.clone()]).0);
    for (slot, (row, weight)) in slots.chunks_exact_mut(stride).zip(rows) {
        let (row, weight) = (
            S::as_simd_f64s(&row[columns.clone()]).0,
            simd.splat_f64s(weight),
        );
        let slot = S::as_mut_simd_f64s(&mut slot[columns.clone()]).0;
        for vector in 0..N {
            slot[vector] = simd.sub_f64s(row[vector], shifts[vector]);
            totals[vector] = simd.mul_add_e_f64s(weight, slot[vector], totals[vector]);
        }
    }
    for (sum, total) in S::as_mut_simd_f64s(&mut sums[columns.clone()])
        .0
        .iter_mut()
        .zip(totals)
    {
        *sum = simd.add_f64s(*sum, total);
    }
    columns.end
}
