//! Weighted ridge regression, stated in moments.
//!
//! A plane is v = [w; b], with f(x) = w · (x − origin) + b. It minimises
//! Σ factor · Σ weight · (f(x) − target)² + Σ diagonal · w² + wᵀ dense w + bias · f(origin + anchor)².

use std::sync::Arc;

use crate::simd::{axpy, dot, subtract};
use crate::{Moments, Spread, vectorised};

/// A set of rows that a plane should map to one value.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    /// The rows.
    pub moments: &'a Moments,
    /// What each squared error is multiplied by.
    pub factor: f64,
    /// The value.
    pub target: f64,
}

/// The penalty on a plane's size. Standardising the features only changes this.
#[derive(Clone, Debug)]
pub struct Penalty {
    /// The positive factor of each squared coefficient.
    pub diagonal: Vec<f64>,
    /// A factor, and the symmetric matrix that it multiplies, for a penalty on all of w at once.
    pub dense: Option<(f64, Arc<[f64]>)>,
    /// The positive factor of the squared bias.
    pub bias: f64,
    /// Where the bias is measured, from the origin.
    pub anchor: Vec<f64>,
}

/// One regression.
#[derive(Clone, Debug)]
pub struct Ridge<'a> {
    /// The rows and their targets.
    pub terms: Vec<Term<'a>>,
    /// The penalty.
    pub penalty: Penalty,
    /// A point near the data, from which planes measure rows.
    pub origin: &'a [f64],
}

/// The value of the plane [w; b] at a point that is measured from its origin.
pub fn evaluate(plane: &[f64], point: &[f64]) -> f64 {
    vectorised!(|simd| dot(simd, &plane[..point.len()], point)) + plane[point.len()]
}

impl Ridge<'_> {
    /// The weight, means and scatter of all the terms together.
    pub fn spread(&self) -> Spread {
        Spread::of_moments(
            self.terms.iter().map(|term| (term.factor, term.moments)),
            self.origin,
        )
    }

    /// Whether the moments still resolve the rows that they hold: what removed rows left behind is
    /// below `tolerance` times their squares, and they have not moved too far from their shift.
    pub fn is_precise(&self, tolerance: f64) -> bool {
        const SCATTER_TOLERANCE: f64 = 1e-10;
        let spread = self.spread();
        (0..self.origin.len()).all(|feature| {
            let (mut noise, mut squares) = (0.0, 0.0);
            for term in &self.terms {
                noise += term.factor * term.moments.noise(feature);
                squares += term.factor * term.moments.column(feature + 1)[0];
            }
            let scatter = spread.scatter[feature] + self.penalty.diagonal[feature];
            noise <= tolerance * (scatter + squares) && noise <= SCATTER_TOLERANCE * scatter
        })
    }

    /// The weighted sum of a plane's squared errors, without the penalty.
    pub fn loss(&self, plane: &[f64]) -> f64 {
        let dim = self.origin.len();
        let (mut u, mut product) = ([&[0.0], &plane[..dim]].concat(), vec![0.0; dim + 1]);
        let of_term = |term: &Term| {
            vectorised!(|simd| {
                subtract(simd, term.moments.shift(), self.origin, &mut product[..dim]);
                u[0] = evaluate(plane, &product[..dim]) - term.target;
                term.moments.apply(simd, &u, &mut product);
                term.factor * dot(simd, &u, &product)
            })
        };
        self.terms.iter().map(of_term).sum()
    }

    /// Writes M v − r, the gradient of half the objective, to `out`, and returns vᵀr, which at
    /// the solution is vᵀM v.
    pub(crate) fn gradient(&self, plane: &[f64], out: &mut [f64]) -> f64 {
        let dim = self.origin.len();
        let (w, b) = (&plane[..dim], plane[dim]);
        let mut scratch = vec![0.0; 3 * (dim + 1)];
        let (u, rest) = scratch.split_at_mut(dim + 1);
        let (product, offset) = rest.split_at_mut(dim + 1);
        u[1..].copy_from_slice(w);
        offset[dim] = 1.0;
        let Penalty {
            diagonal,
            dense,
            bias,
            anchor,
        } = &self.penalty;
        vectorised!(|simd| {
            out[dim] = bias * (dot(simd, w, anchor) + b);
            for feature in 0..dim {
                out[feature] = diagonal[feature] * w[feature] + out[dim] * anchor[feature];
            }
            if let Some((factor, matrix)) = dense {
                for (out, row) in out.iter_mut().zip(matrix.chunks_exact(dim)) {
                    *out += factor * dot(simd, row, w);
                }
            }
            let mut energy = 0.0;
            for &Term {
                moments,
                factor,
                target,
            } in &self.terms
            {
                subtract(simd, moments.shift(), self.origin, &mut offset[..dim]);
                let at_shift = dot(simd, plane, offset);
                u[0] = at_shift - target;
                moments.apply(simd, u, product);
                axpy(simd, factor, &product[1..], &mut out[..dim]);
                axpy(simd, factor * product[0], offset, out);
                energy +=
                    factor * target * (moments.weight() * at_shift + dot(simd, w, moments.sums()));
            }
            energy
        })
    }
}
