//! Dense products and factors on faer. Each call runs on the calling thread: callers share out
//! whole tasks, which keeps results independent of the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{self as llt, LltRegularization};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::simd::{axpy, dot};
use crate::{Error, Rows, parallel, vectorised};

/// Writes the inner product of every row of `a` with every row of `b` to `out`, a row of `a` at
/// a time.
pub fn products(a: Rows, b: Rows, out: &mut [f64]) {
    // With so few rows on one side, packing for a matrix product costs more than it saves.
    if let (Some(a_values), Some(b_values)) = (a.as_slice(), b.as_slice())
        && a.len().min(b.len()) <= 4
    {
        let width = a.width();
        return vectorised!(|simd| {
            for (a, out) in a_values
                .chunks_exact(width)
                .zip(out.chunks_exact_mut(b.len().max(1)))
            {
                for (b, out) in b_values.chunks_exact(width).zip(out) {
                    *out = dot(simd, a, b);
                }
            }
        });
    }
    let out = MatMut::from_column_major_slice_mut(out, b.len(), a.len());
    matmul(
        out,
        Accum::Replace,
        b.matrix(),
        a.matrix().transpose(),
        1.0,
        Par::Seq,
    );
}

/// The syrk: adds `columns · columnsᵀ` to the lower triangle of `out`.
pub(crate) fn add_gram(out: MatMut<f64>, columns: MatRef<f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(
        out,
        lower,
        Accum::Add,
        columns,
        full,
        columns.transpose(),
        full,
        1.0,
        Par::Seq,
    );
}

/// Replaces the lower triangle of a symmetric matrix by its Cholesky factor.
pub(crate) fn factor(
    mut matrix: MatMut<f64>,
    regularization: LltRegularization<f64>,
) -> Result<(), Error> {
    let size = matrix.nrows();
    let mut scratch = MemBuffer::new(llt::cholesky_in_place_scratch::<f64>(
        size,
        Par::Seq,
        Default::default(),
    ));
    let stack = MemStack::new(&mut scratch);
    llt::cholesky_in_place(
        matrix.as_mut(),
        regularization,
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| Error::NotPositiveDefinite)?;
    let finite = (0..size).all(|index| matrix[(index, index)].is_finite());
    finite.then_some(()).ok_or(Error::NotPositiveDefinite)
}

/// Short coordinates for a few long rows, with the same inner products.
///
/// A ridge regression on the coordinates is the one on the rows, in the smaller dimension.
pub struct Embedding {
    /// The long rows, in panels of columns.
    panels: Vec<Vec<f64>>,
    lengths: Vec<f64>,
    /// The Cholesky factor of the inner products of the rows scaled to length 1.
    factor: Mat<f64>,
}

/// Stands in for the pivot of a row that depends on earlier ones, and so zeroes its column.
const DEPENDENT: f64 = 1e200;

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
        let lengths: Vec<f64> = (0..len)
            .map(|row| gram[(row, row)].sqrt().max(f64::MIN_POSITIVE))
            .collect();
        for column in 0..len {
            for row in column..len {
                gram[(row, column)] = gram[(row, column)] / lengths[row] / lengths[column];
            }
        }
        let regularization = LltRegularization {
            dynamic_regularization_epsilon: 4.0 * len as f64 * f64::EPSILON,
            dynamic_regularization_delta: DEPENDENT,
        };
        factor(gram.as_mut(), regularization)?;
        // faer divides the whole column by the root of the stand-in, the pivot included.
        for index in 0..len {
            if gram[(index, index)] < f64::EPSILON {
                gram[(index, index)] = DEPENDENT;
            }
        }
        Ok(Self {
            panels,
            lengths,
            factor: gram,
        })
    }

    /// The coordinates of the rows, row by row: as many for each as there are rows.
    pub fn coordinates(&self) -> Vec<f64> {
        let len = self.lengths.len();
        let independent = |column: usize| self.factor[(column, column)] != DEPENDENT;
        let mut values = vec![0.0; len * len];
        for column in (0..len).filter(|&column| independent(column)) {
            for row in column..len {
                values[row * len + column] = self.factor[(row, column)] * self.lengths[row];
            }
        }
        values
    }

    /// The long vector that has the same inner products with the rows as `short` has with their
    /// coordinates.
    pub fn expand(&self, short: &[f64]) -> Vec<f64> {
        let len = self.lengths.len();
        let mut mixture = short.to_vec();
        let column = MatMut::from_column_major_slice_mut(&mut mixture, len, 1);
        solve_upper_triangular_in_place(self.factor.transpose(), column, Par::Seq);
        let mut long = Vec::new();
        for panel in &self.panels {
            let (start, columns) = (long.len(), panel.len() / len);
            long.resize(start + columns, 0.0);
            vectorised!(
                |simd| for (row, values) in panel.chunks_exact(columns).enumerate() {
                    axpy(
                        simd,
                        mixture[row] / self.lengths[row],
                        values,
                        &mut long[start..],
                    );
                }
            );
        }
        long
    }
}
