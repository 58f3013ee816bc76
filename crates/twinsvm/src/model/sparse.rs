//! The values of linear planes at rows, from the non-zeros alone.

use std::array::from_fn;

use linalg_core::simd::{LINE, dot};
use linalg_core::vectorised;

use crate::{FeatureMap, Rows};

/// Planes with the coefficients of each column side by side.
#[derive(Debug)]
pub(crate) struct ByColumn {
    panels: Panels,
    /// w · origin of each plane.
    at_origin: Vec<f64>,
}

#[derive(Debug)]
enum Panels {
    Pair(Vec<Vec<[f64; 2]>>),
    Many(Vec<Vec<[f64; LINE]>>),
}

impl ByColumn {
    pub(super) fn new(weights: &[f64], map: &FeatureMap) -> Self {
        fn panels<const L: usize>(weights: &[f64], dim: usize) -> Vec<Vec<[f64; L]>> {
            let panel = |planes: &[f64]| {
                let column = |j| from_fn(|lane| planes.get(lane * dim + j).copied().unwrap_or(0.0));
                (0..dim).map(column).collect()
            };
            weights.chunks(L * dim).map(panel).collect()
        }
        let (dim, origin) = (map.dim(), &map.frame().origin);
        Self {
            panels: match weights.len() <= 2 * dim {
                true => Panels::Pair(panels(weights, dim)),
                false => Panels::Many(panels(weights, dim)),
            },
            at_origin: weights
                .chunks(dim)
                .map(|w| vectorised!(|simd| dot(simd, w, origin)))
                .collect(),
        }
    }

    /// Writes w · (x − origin) at each row to `out`, plane by plane.
    pub(super) fn products(&self, map: &FeatureMap, rows: Rows, out: &mut [f64]) {
        match &self.panels {
            Panels::Pair(panels) => self.through(panels, map, rows, out),
            Panels::Many(panels) => self.through(panels, map, rows, out),
        }
    }

    fn through<const L: usize>(
        &self,
        panels: &[Vec<[f64; L]>],
        map: &FeatureMap,
        rows: Rows,
        out: &mut [f64],
    ) {
        let len = rows.len();
        vectorised!(|_| for row in 0..len {
            let (factor, (columns, values)) = (map.row_factor(rows, row), rows.entries(row));
            for (first, panel) in (0..).step_by(L).zip(panels) {
                let mut sums = [0.0; L];
                for (&column, &value) in columns.iter().zip(values) {
                    let w = panel[column as usize];
                    sums = from_fn(|lane| sums[lane] + value * w[lane]);
                }
                for (plane, sum) in (first..self.at_origin.len()).zip(sums) {
                    out[plane * len + row] = factor * sum - self.at_origin[plane];
                }
            }
        });
    }
}
