//! City-block distances to fixed points: the sums of the columns' absolute differences.

use linalg_core::simd::{Aligned, LINE};
use linalg_core::vectorised;
use pulp::Simd;

/// Vectors of points whose sums stay in registers together.
const VECTORS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Blocks {
    len: usize,
    width: usize,
    /// Each column of the points in turn, filled up with zeros to `stride`.
    columns: Aligned,
    stride: usize,
}

impl Blocks {
    pub(super) fn new(points: &[f64], width: usize) -> Self {
        let len = points.len() / width;
        let stride = len.next_multiple_of(VECTORS * LINE);
        let mut columns = Aligned::zeros(stride * width);
        for (index, value) in points.iter().enumerate() {
            columns[index % width * stride + index / width] = *value;
        }
        Self {
            len,
            width,
            columns,
            stride,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Writes each row's distance to each point.
    pub(super) fn distances(&self, rows: &[f64], out: &mut [f64]) {
        vectorised!(|simd| self.distances_in(simd, rows, out));
    }

    #[inline(always)]
    fn distances_in<S: Simd>(&self, simd: S, rows: &[f64], out: &mut [f64]) {
        let (panel, mut line) = (VECTORS * S::F64_LANES, [0.0; VECTORS * LINE]);
        for first in (0..self.len).step_by(panel) {
            let outs = out.chunks_exact_mut(self.len);
            for (row, out) in rows.chunks_exact(self.width).zip(outs) {
                let mut sums = [simd.splat_f64s(0.0); VECTORS];
                for (column, &x) in row.iter().enumerate() {
                    let points = &self.columns[column * self.stride + first..][..panel];
                    let (x, points) = (simd.splat_f64s(x), S::as_simd_f64s(points).0);
                    for vector in 0..VECTORS {
                        let gap = simd.abs_f64s(simd.sub_f64s(points[vector], x));
                        sums[vector] = simd.add_f64s(sums[vector], gap);
                    }
                }
                match out.get_mut(first..first + panel) {
                    Some(out) => S::as_mut_simd_f64s(out).0.copy_from_slice(&sums),
                    None => {
                        S::as_mut_simd_f64s(&mut line).0[..VECTORS].copy_from_slice(&sums);
                        out[first..].copy_from_slice(&line[..self.len - first]);
                    }
                }
            }
        }
    }
}
