//! Dense products and factors on faer. Each call runs on the calling thread: callers share out
//! whole tasks, which keeps results independent of the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};

use crate::simd::dot;
use crate::{Error, Rows, vectorised};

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
pub fn factor(mut matrix: MatMut<f64>) -> Result<(), Error> {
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
