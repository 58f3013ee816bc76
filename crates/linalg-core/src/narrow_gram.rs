//! The syrk of short rows.
//!
//! Such rows take about as long to read from memory as to multiply. A library's product cannot
//! load the next rows while it works on these, and this one does.

use pulp::Simd;

use crate::buffer::Square;
use crate::simd::{LINE, prefetch_line};

/// The longest rows that this serves.
pub(crate) const NARROW: usize = 64;

/// Adds the outer product of each row to the lower triangle of `out`, and to some entries above it.
/// Rows are as long as `out`, which is a multiple of [`LINE`]. Starts loading lines of `ahead`.
#[inline(always)]
pub(crate) fn add_narrow_gram<S: Simd>(
    simd: S,
    out: &mut Square,
    rows: &[f64],
    ahead: &mut &[f64],
) {
    let vectors = out.size() / S::F64_LANES;
    for diagonal in 0..vectors {
        let mut first = diagonal;
        while first < vectors {
            let corner = (first, diagonal * S::F64_LANES);
            // A tile of one vector waits for its loads, so four go as two and two.
            first += match vectors - first {
                1 => tile::<S, 1>(simd, out, rows, corner, ahead),
                2 | 4 => tile::<S, 2>(simd, out, rows, corner, ahead),
                _ => tile::<S, 3>(simd, out, rows, corner, ahead),
            };
        }
    }
}

/// `N` vectors from the `first`, in one vector's worth of columns. Their sums stay in registers.
/// Returns `N`.
#[inline(always)]
fn tile<S: Simd, const N: usize>(
    simd: S,
    out: &mut Square,
    rows: &[f64],
    (first, column): (usize, usize),
    ahead: &mut &[f64],
) -> usize {
    let (stride, lanes) = (out.size(), S::F64_LANES);
    let mut sums = [[simd.splat_f64s(0.0); N]; LINE];
    let coming = *ahead;
    for (index, row) in rows.chunks_exact(stride).enumerate() {
        if let Some(line) = coming.get(index * LINE) {
            prefetch_line(line);
        }
        let (vectors, factors) = (
            &S::as_simd_f64s(row).0[first..first + N],
            &row[column..column + lanes],
        );
        for lane in 0..lanes {
            let factor = simd.splat_f64s(factors[lane]);
            for vector in 0..N {
                sums[lane][vector] =
                    simd.mul_add_e_f64s(factor, vectors[vector], sums[lane][vector]);
            }
        }
    }
    *ahead = coming.get(rows.len() / stride * LINE..).unwrap_or_default();
    for (lane, sums) in sums[..lanes].iter().enumerate() {
        let entries = &mut S::as_mut_simd_f64s(out.column_mut(column + lane)).0[first..first + N];
        for vector in 0..N {
            entries[vector] = simd.add_f64s(entries[vector], sums[vector]);
        }
    }
    N
}
