//! Ridge regression in the span of a few long rows.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor as pivoting;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Mat, MatMut, MatRef, Par};

use crate::dense::add_gram;
use crate::simd::axpy;
use crate::{Error, parallel, vectorised};

/// Short coordinates for a few long rows, with the same inner products.
///
/// A ridge regression on the coordinates is the one on the rows, in the smaller dimension.
pub struct Embedding {
    /// The long rows, in panels of columns.
    panels: Vec<Vec<f64>>,
    lengths: Vec<f64>,
    /// The pivoted Cholesky factor of the inner products of the rows scaled to length 1. Its first
    /// `rank` columns hold it.
    factor: Mat<f64>,
    /// The row behind each row of the factor. The first `rank` span the others.
    order: Vec<usize>,
    rank: usize,
}

impl Embedding {
    /// Embeds `len` rows of `width` values, where `fill(row, first_column, out)` gives a part of one.
    pub fn new(
        len: usize,
        width: usize,
        fill: impl Fn(usize, usize, &mut [f64]) + Sync,
    ) -> Result<Self, Error> {
        const PANEL: usize = 512;
        let cost = len.saturating_mul(len).saturating_mul(width);
        let panels = parallel::map(width.div_ceil(PANEL), cost, |panel| {
            let columns = PANEL.min(width - panel * PANEL);
            let mut values = vec![0.0; len * columns];
            for (row, out) in values.chunks_exact_mut(columns).enumerate() {
                fill(row, panel * PANEL, out);
            }
            values
        });
        let groups: Vec<_> = panels.chunks(panels.len().div_ceil(4)).collect();
        let gram = |group: usize| {
            let mut gram = Mat::zeros(len, len);
            for panel in groups[group] {
                add_gram(
                    gram.as_mut(),
                    MatRef::from_row_major_slice(panel, len, panel.len() / len),
                );
            }
            gram
        };
        let mut gram = parallel::reduce(0..groups.len(), cost, &gram, &|left, right| left + right);
        let lengths: Vec<f64> = (0..len).map(|row| gram[(row, row)].sqrt()).collect();
        for column in 0..len {
            // A row of zeros gets a direction of its own, along which it has no length.
            gram[(column, column)] = 1.0;
            for row in column + 1..len {
                gram[(row, column)] =
                    over(over(gram[(row, column)], lengths[row]), lengths[column]);
            }
        }
        // Centred or repeated rows depend on one another, and only pivoting reveals the rank.
        let (mut order, mut inverse_order) = (vec![0_usize; len], vec![0; len]);
        let scratch =
            pivoting::cholesky_in_place_scratch::<usize, f64>(len, Par::Seq, Default::default());
        let (info, _) = pivoting::cholesky_in_place(
            gram.as_mut(),
            &mut order,
            &mut inverse_order,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .map_err(|_| Error::NotPositiveDefinite)?;
        Ok(Self {
            panels,
            lengths,
            factor: gram,
            order,
            rank: info.rank,
        })
    }

    /// The coordinates of the rows, row by row: as many for each as there are rows.
    pub fn coordinates(&self) -> Vec<f64> {
        let len = self.lengths.len();
        let mut values = vec![0.0; len * len];
        for column in 0..self.rank {
            for (place, &row) in self.order.iter().enumerate().skip(column) {
                values[row * len + column] = self.factor[(place, column)] * self.lengths[row];
            }
        }
        values
    }

    /// The long vector that has the same inner products with the rows as `short` has with their
    /// coordinates.
    pub fn expand(&self, short: &[f64]) -> Vec<f64> {
        let (len, rank) = (self.lengths.len(), self.rank);
        let mut mixture = short[..rank].to_vec();
        let column = MatMut::from_column_major_slice_mut(&mut mixture, rank, 1);
        solve_upper_triangular_in_place(
            self.factor.submatrix(0, 0, rank, rank).transpose(),
            column,
            Par::Seq,
        );
        let mut long = Vec::new();
        for panel in &self.panels {
            let (start, columns) = (long.len(), panel.len() / len);
            long.resize(start + columns, 0.0);
            vectorised!(
                |simd| for (&row, &share) in self.order.iter().zip(&mixture) {
                    let values = &panel[row * columns..][..columns];
                    axpy(
                        simd,
                        over(share, self.lengths[row]),
                        values,
                        &mut long[start..],
                    );
                }
            );
        }
        long
    }
}

#[inline(always)]
fn over(value: f64, length: f64) -> f64 {
    if length == 0.0 { 0.0 } else { value / length }
}
