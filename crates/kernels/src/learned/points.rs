//! Squared distances to fixed points, a block of rows at a time.

use linalg_core::simd::dot;
use linalg_core::{Rows, products, vectorised};

/// Rows whose distances to a few hundred points stay in the second-level cache.
pub(super) const BLOCK: usize = 128;

#[derive(Clone, Debug)]
pub(super) struct Points {
    width: usize,
    /// Column-major rows whose inner products with [x, ‖x‖², 1] are the squared distances.
    operands: Vec<f64>,
}

impl Points {
    pub(super) fn new(points: &[f64], width: usize) -> Self {
        let len = points.len() / width;
        let mut operands = vec![1.0; len * (width + 2)];
        for (index, point) in points.chunks_exact(width).enumerate() {
            for (column, value) in point.iter().enumerate() {
                operands[column * len + index] = -2.0 * value;
            }
            operands[(width + 1) * len + index] = point.iter().map(|value| value * value).sum();
        }
        Self { width, operands }
    }

    pub(super) fn len(&self) -> usize {
        self.operands.len() / (self.width + 2)
    }

    /// Writes each row's squared distance to each point. Rounding may make one slightly negative.
    pub(super) fn squares(&self, rows: &[f64], out: &mut [f64]) {
        let width = self.width;
        let mut extended = vec![1.0; rows.len() / width * (width + 2)];
        vectorised!(|simd| for (row, out) in rows
            .chunks_exact(width)
            .zip(extended.chunks_exact_mut(width + 2))
        {
            out[..width].copy_from_slice(row);
            out[width] = dot(simd, row, row);
        });
        let operands = Rows::column_major(&self.operands, width + 2).expect("sized in `new`");
        products(Rows::packed(&extended, width + 2), operands, out);
    }

    /// Calls `visit` with each row's squared distances.
    pub(super) fn for_each(&self, rows: &[f64], mut visit: impl FnMut(&[f64])) {
        let mut squares = Vec::new();
        for block in rows.chunks(BLOCK * self.width) {
            squares.resize(block.len() / self.width * self.len(), 0.0);
            self.squares(block, &mut squares);
            squares.chunks_exact(self.len()).for_each(&mut visit);
        }
    }
}

/// The position of the least value, and the earliest of equals.
pub(super) fn least(values: &[f64]) -> usize {
    let lower = |best: (usize, f64), (index, &value): (usize, &f64)| {
        if value < best.1 { (index, value) } else { best }
    };
    values.iter().enumerate().fold((0, f64::INFINITY), lower).0
}

/// The listed rows of a row-major matrix.
pub(super) fn gathered(values: &[f64], width: usize, rows: &[usize]) -> Vec<f64> {
    let mut out = Vec::new();
    Rows::packed(values, width).gather(rows.iter().copied(), &mut out);
    out
}
