//! Dense products and factors on faer. Each call of faer runs on one thread, and tasks are cut
//! by size alone, which keeps results independent of the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};

use crate::simd::dot;
use crate::{Error, Rows, parallel, vectorised};

/// Writes the inner product of every row of `a` with every row of `b` to `out`, a row of `a` at
/// a time. Both are dense.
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
pub fn add_gram(out: MatMut<f64>, columns: MatRef<f64>) {
    // An idle thread can help, as when one class has most of the rows. Each strip costs a packing.
    let strip = (out.ncols() / 3).next_multiple_of(48).max(144);
    add_gram_by_strips(out, columns, 1.0, strip);
}

fn add_gram_by_strips(out: MatMut<f64>, columns: MatRef<f64>, scale: f64, width: usize) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let cost = (out.nrows() * out.nrows() / 2).saturating_mul(columns.ncols());
    parallel::each(column_strips(out, width), cost, |index, strip| {
        let (first, width) = (index * width, strip.ncols());
        let (diagonal, below) = strip.get_mut(first.., ..).split_at_row_mut(width);
        let (own, later) = columns.get(first.., ..).split_at_row(width);
        let right = own.transpose();
        triangular::matmul(
            diagonal,
            lower,
            Accum::Add,
            own,
            full,
            right,
            full,
            scale,
            Par::Seq,
        );
        matmul(below, Accum::Add, later, right, scale, Par::Seq);
    });
}

/// Replaces the lower triangle of a symmetric matrix by its Cholesky factor.
pub fn factor(mut matrix: MatMut<f64>) -> Result<(), Error> {
    /// A larger matrix gives up a panel of columns at a time, and threads share the update of the rest.
    const ON_ONE_THREAD: usize = 1024;
    const PANEL: usize = 192;
    while matrix.nrows() > ON_ONE_THREAD {
        let (mut corner, _, mut panel, mut rest) = matrix.split_at_mut(PANEL, PANEL);
        factor_on_one_thread(corner.as_mut())?;
        let strips = column_strips(panel.as_mut().transpose_mut(), PANEL);
        parallel::each(strips, usize::MAX, |_, strip| {
            solve_lower_triangular_in_place(corner.as_ref(), strip, Par::Seq);
        });
        add_gram_by_strips(rest.as_mut(), panel.as_ref(), -1.0, PANEL);
        matrix = rest;
    }
    factor_on_one_thread(matrix)
}

fn column_strips(mut matrix: MatMut<f64>, width: usize) -> Vec<MatMut<f64>> {
    let mut strips = Vec::new();
    while matrix.ncols() > width {
        let strip;
        (strip, matrix) = matrix.split_at_col_mut(width);
        strips.push(strip);
    }
    strips.push(matrix);
    strips
}

fn factor_on_one_thread(mut matrix: MatMut<f64>) -> Result<(), Error> {
    let size = matrix.nrows();
    let mut scratch = MemBuffer::new(llt::cholesky_in_place_scratch::<f64>(
        size,
        Par::Seq,
        Default::default(),
    ));
    let stack = MemStack::new(&mut scratch);
    llt::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| Error::NotPositiveDefinite)?;
    let finite = (0..size).all(|index| matrix[(index, index)].is_finite());
    finite.then_some(()).ok_or(Error::NotPositiveDefinite)
}
