//! Solving a ridge regression by Cholesky.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, MatMut, Par};

use crate::buffer::Square;
use crate::simd::{axpy, dot};
use crate::{Error, Inverse, Moments, Ridge, Spread, Term, dense, parallel, vectorised};

/// The factored matrix M of a [`Ridge`].
///
/// The bias penalty acts as one more row, at the anchor. About the mean of all rows with that one,
/// the bias separates from w: M = diag(L Lᵀ, weight). No offset in the data can cancel there.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Square,
    /// That mean, measured from the origin.
    centre: Vec<f64>,
    weight: f64,
}

impl Cholesky {
    /// Forms and factors the matrix.
    pub fn new(ridge: &Ridge) -> Result<Self, Error> {
        let dim = ridge.origin.len();
        let spread = ridge.spread();
        let mut lower = penalised_scatter(ridge, &spread);
        dense::factor(lower.view_mut())?;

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
            let column = &self.lower.column(j)[j..];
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
        solve_lower_triangular_in_place(self.lower.view(), columns.subrows_mut(0, dim), Par::Seq);
    }

    /// The plane whose value at each row is the inner product of `whitened` with the whitened row.
    pub fn plane(&self, whitened: Vec<f64>) -> Vec<f64> {
        let (dim, mut plane) = (self.centre.len(), whitened);
        vectorised!(|simd| {
            for j in (0..dim).rev() {
                let column = &self.lower.column(j)[j..];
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
            self.lower.view(),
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

/// The lower triangle of the rows' scatter about their mean, plus the penalty on w.
fn penalised_scatter(ridge: &Ridge, spread: &Spread) -> Square {
    const COLUMNS: usize = 64;
    let dim = ridge.origin.len();
    let distance = |moments: &Moments| -> Vec<f64> {
        (0..dim)
            .map(|j| moments.mean(j, ridge.origin[j]) - spread.mean[j])
            .collect()
    };
    let distances = Vec::from_iter(ridge.terms.iter().map(|term| distance(term.moments)));
    let mut lower = Square::zeros(dim);
    let stride = lower.stride();
    let fill = |task: usize, columns: &mut [f64]| {
        vectorised!(|simd| for (j, column) in
            (task * COLUMNS..).zip(columns.chunks_exact_mut(stride))
        {
            let column = &mut column[j..dim];
            for (
                &Term {
                    moments, factor, ..
                },
                distance,
            ) in ridge.terms.iter().zip(&distances)
            {
                let (sums, weight) = (moments.sums(), moments.weight());
                let (within, between) = (sums[j] / weight, weight * distance[j]);
                let sources = moments
                    .column(j + 1)
                    .iter()
                    .zip(&sums[j..])
                    .zip(&distance[j..]);
                for (entry, ((moment, sum), distance)) in column.iter_mut().zip(sources) {
                    *entry += factor * (moment - within * sum + between * distance);
                }
            }
            if let Some((factor, matrix)) = &ridge.penalty.dense {
                axpy(simd, *factor, &matrix[j * dim..][j..dim], column);
            }
            column[0] += ridge.penalty.diagonal[j];
        });
    };
    let chunks = lower.values_mut().chunks_mut(COLUMNS * stride.max(1));
    parallel::each(chunks.collect(), dim * dim, fill);
    lower
}

/// Turns L into the factor of L Lᵀ + u uᵀ, by Givens rotations.
fn add_rank_one(lower: &mut Square, mut u: Vec<f64>) {
    vectorised!(|_| for j in 0..u.len() {
        let column = &mut lower.column_mut(j)[j..];
        let length = column[0].hypot(u[j]);
        let (cosine, sine) = (column[0] / length, u[j] / length);
        for (entry, u) in column.iter_mut().zip(&mut u[j..]) {
            (*entry, *u) = (cosine * *entry + sine * *u, cosine * *u - sine * *entry);
        }
    });
}
