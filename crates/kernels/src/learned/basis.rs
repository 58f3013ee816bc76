//! The kernel's values at placed landmarks.

use super::blocks::Blocks;
use super::geometry::{Geometry, Shape};
use super::points::Points;
use crate::exp::{decay_in_place, matern_in_place};

#[derive(Clone, Debug)]
pub(super) enum Basis {
    Round(Points),
    Boxy(Blocks),
}

impl Basis {
    pub(super) fn new(geometry: &Geometry, placed: &[f64]) -> Self {
        match geometry.shape() {
            Shape::Round => Self::Round(Points::new(placed, geometry.width())),
            Shape::Boxy => Self::Boxy(Blocks::new(placed, geometry.width())),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Round(points) => points.len(),
            Self::Boxy(blocks) => blocks.len(),
        }
    }

    /// Writes each placed row's value at each landmark.
    pub(super) fn kernel(&self, rows: &[f64], out: &mut [f64]) {
        match self {
            Self::Round(points) => {
                points.squares(rows, out);
                matern_in_place(out);
            }
            Self::Boxy(blocks) => {
                blocks.distances(rows, out);
                decay_in_place(out);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxy_values_are_products_over_the_columns() {
        let values =
            |len: usize, step: f64| Vec::from_iter((0..3 * len).map(|i| (step * i as f64).sin()));
        for len in [1, 63, 64, 150] {
            let (points, rows, mut out) = (values(len, 0.7), values(5, 1.9), vec![0.0; 5 * len]);
            Basis::Boxy(Blocks::new(&points, 3)).kernel(&rows, &mut out);
            for (index, value) in out.iter().enumerate() {
                let factor = |j: usize| {
                    (-(rows[index / len * 3 + j] - points[index % len * 3 + j]).abs()).exp()
                };
                assert!((value - (0..3).map(factor).product::<f64>()).abs() < 1e-9);
            }
        }
    }
}
