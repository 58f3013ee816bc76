//! Solving a ridge regression by Cholesky.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, MatMut, Par};

use crate::simd::{axpy, dot};
use crate::{Error, Inverse, Ridge, dense, vectorised};

/// The factored matrix M of a [`Ridge`].
///
/// The bias penalty acts as one more row, at the anchor. About the mean of all rows with that one,
/// the bias separates from w: M = diag(L Lᵀ, weight). No offset in the data can cancel there.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Mat<f64>,
    /// That mean, measured from the origin.
    centre: Vec<f64>,
    weight: f64,
}

impl Cholesky {
    /// Forms and factors the matrix.
    pub fn new(ridge: &Ridge) -> Result<Self, Error> {
        let dim = ridge.origin.len();
        let spread = ridge.spread();
        let mut lower = Mat::zeros(dim, dim);
        for term in &ridge.terms {
            let (moments, factor) = (term.moments, term.factor);
            let (sums, weight) = (moments.sums(), moments.weight());
            let distance: Vec<f64> = (0..dim)
                .map(|j| moments.mean(j, ridge.origin[j]) - spread.mean[j])
                .collect();
            vectorised!(|_| for j in 0..dim {
                let (within, between) = (sums[j] / weight, weight * distance[j]);
                let sources = moments
                    .column(j + 1)
                    .iter()
                    .zip(&sums[j..])
                    .zip(&distance[j..]);
                for (entry, ((moment, sum), distance)) in
                    lower.col_as_slice_mut(j)[j..].iter_mut().zip(sources)
                {
                    *entry += factor * (moment - within * sum + between * distance);
                }
            });
        }
        if let Some((factor, matrix)) = &ridge.penalty.dense {
            vectorised!(
                |simd| for (j, column) in matrix.chunks_exact(dim).enumerate() {
                    axpy(
                        simd,
                        *factor,
                        &column[j..],
                        &mut lower.col_as_slice_mut(j)[j..],
                    );
                }
            );
        }
        for (j, penalty) in ridge.penalty.diagonal.iter().enumerate() {
            lower[(j, j)] += penalty;
        }
        dense::factor(lower.as_mut())?;

        let weight = spread.weight + ridge.penalty.bias;
        let share = ridge.penalty.bias / weight;
        let pull: Vec<f64> = (0..dim)
            .map(|j| ridge.penalty.anchor[j] - spread.mean[j])
            .collect();
        let centre = (0..dim).map(|j| spread.mean[j] + share * pull[j]).collect();
        // A far anchor would swamp the matrix, so it joins the factor instead.
        let root = (share * spread.weight).sqrt();
        add_rank_one(&mut lower, pull.iter().map(|pull| root * pull).collect());
        Ok(Self {
            lower,
            centre,
            weight,
        })
    }

    /// The plane that minimises `ridge`, which must be the one that was factored.
    pub fn solve(&self, ridge: &Ridge) -> Vec<f64> {
        let dim = self.centre.len();
        let mut right = vec![0.0; dim + 1];
        for term in ridge.terms.iter().filter(|term| term.target != 0.0) {
            let pull = term.factor * term.target * term.moments.weight();
            for (j, right) in right[..dim].iter_mut().enumerate() {
                *right += pull * (term.moments.mean(j, ridge.origin[j]) - self.centre[j]);
            }
            right[dim] += pull / self.weight.sqrt();
        }
        vectorised!(|simd| for j in 0..dim {
            let column = &self.lower.col_as_slice(j)[j..];
            right[j] /= column[0];
            axpy(simd, -right[j], &column[1..], &mut right[j + 1..dim]);
        });
        self.plane(right)
    }

    /// Writes each row of `features` to `out` in coordinates where M is the identity. A row grows
    /// by one value, for the bias.
    pub fn whiten(&self, features: &[f64], origin: &[f64], out: &mut [f64]) {
        let dim = self.centre.len();
        let bias = self.weight.sqrt().recip();
        vectorised!(|_| for (row, out) in features
            .chunks_exact(dim)
            .zip(out.chunks_exact_mut(dim + 1))
        {
            for (((out, x), origin), centre) in
                out.iter_mut().zip(row).zip(origin).zip(&self.centre)
            {
                *out = (x - origin) - centre;
            }
            out[dim] = bias;
        });
        let columns = MatMut::from_column_major_slice_mut(out, dim + 1, features.len() / dim);
        solve_lower_triangular_in_place(self.lower.as_ref(), columns.subrows_mut(0, dim), Par::Seq);
    }

    /// The plane whose value at each row is the inner product of `whitened` with the whitened row.
    pub fn plane(&self, whitened: Vec<f64>) -> Vec<f64> {
        let (dim, mut plane) = (self.centre.len(), whitened);
        vectorised!(|simd| {
            for j in (0..dim).rev() {
                let column = &self.lower.col_as_slice(j)[j..];
                plane[j] = (plane[j] - dot(simd, &column[1..], &plane[j + 1..dim])) / column[0];
            }
            plane[dim] = plane[dim] / self.weight.sqrt() - dot(simd, &plane[..dim], &self.centre);
        });
        plane
    }

    /// M⁻¹, for rows [x − origin; 1].
    pub fn inverse(&self) -> Inverse {
        let dim = self.centre.len();
        let mut block = Mat::zeros(dim, dim);
        let mut scratch = MemBuffer::new(inverse_scratch::<f64>(dim, Par::Seq));
        inverse(
            block.as_mut(),
            self.lower.as_ref(),
            Par::Seq,
            MemStack::new(&mut scratch),
        );
        let entry = |i: usize, j: usize| block[(i.max(j), i.min(j))];
        let coupling: Vec<f64> = (0..dim)
            .map(|i| (0..dim).map(|j| entry(i, j) * self.centre[j]).sum())
            .collect();
        let corner = self.weight.recip() + vectorised!(|simd| dot(simd, &coupling, &self.centre));
        Inverse::from_fn(dim + 1, |row, column| match (row == dim, column == dim) {
            (false, _) => entry(row, column),
            (true, false) => -coupling[column],
            (true, true) => corner,
        })
    }
}

/// Turns L into the factor of L Lᵀ + u uᵀ, by Givens rotations.
fn add_rank_one(lower: &mut Mat<f64>, mut u: Vec<f64>) {
    vectorised!(|_| for j in 0..u.len() {
        let column = &mut lower.col_as_slice_mut(j)[j..];
        let length = column[0].hypot(u[j]);
        let (cosine, sine) = (column[0] / length, u[j] / length);
        for (entry, u) in column.iter_mut().zip(&mut u[j..]) {
            (*entry, *u) = (cosine * *entry + sine * *u, cosine * *u - sine * *entry);
        }
    });
}
