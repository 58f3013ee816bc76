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
    // Loads are spread over all the tiles, as a burst of them is more than memory can serve.
    let tiles: usize = (1..=vectors).map(|height| height.div_ceil(3)).sum();
    let pace = out.size().div_ceil(tiles.max(1));
    for diagonal in 0..vectors {
        let mut first = diagonal;
        while first < vectors {
            let corner = (first, diagonal * S::F64_LANES);
            // A tile of one vector waits for its loads, so four go as two and two.
            first += match vectors - first {
                1 => tile::<S, 1>(simd, out, rows, corner, (ahead, pace)),
                2 | 4 => tile::<S, 2>(simd, out, rows, corner, (ahead, pace)),
                _ => tile::<S, 3>(simd, out, rows, corner, (ahead, pace)),
            };
        }
    }
}

/// `N` vectors from the `first`, in one vector's worth of columns. Their sums stay in registers.
/// Each row moves the loading `pace` values on. Returns `N`.
#[inline(always)]
fn tile<S: Simd, const N: usize>(
    simd: S,
    out: &mut Square,
    rows: &[f64],
    (first, column): (usize, usize),
    (ahead, pace): (&mut &[f64], usize),
) -> usize {
    let (stride, lanes) = (out.size(), S::F64_LANES);
    let mut sums = [[simd.splat_f64s(0.0); N]; LINE];
    let coming = *ahead;
    for (index, row) in rows.chunks_exact(stride).enumerate() {
        if let Some(line) = coming.get(index * pace) {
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
    *ahead = coming.get(rows.len() / stride * pace..).unwrap_or_default();
    for (lane, sums) in sums[..lanes].iter().enumerate() {
        let entries = &mut S::as_mut_simd_f64s(out.column_mut(column + lane)).0[first..first + N];
        for vector in 0..N {
            entries[vector] = simd.add_f64s(entries[vector], sums[vector]);
        }
    }
    N
}
