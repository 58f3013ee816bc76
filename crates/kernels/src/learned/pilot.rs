//! The pilot: one small kernel regression of all the classes, which shows what a geometry is
//! worth and how to improve it. No model keeps it.
//!
//! It minimises Σ weight · ‖Wᵀk(x) + b − y‖² + ridge · tr WᵀK(Z, Z)W, where y marks a row's class.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use linalg_core::simd::axpy;
use linalg_core::{Rows, dense, parallel, products, vectorised};

use super::JITTER;
use super::basis::Basis;
use super::geometry::Geometry;
use super::points::{BLOCK, least};
use crate::exp::matern_with_slopes;

/// Rows that one task takes.
const TASK: usize = 6 * BLOCK;

/// Rows with their classes and weights.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    /// The rows.
    pub rows: Rows<'a>,
    /// Each row's class, below `class_count`.
    pub classes: &'a [u32],
    /// The number of classes.
    pub class_count: usize,
    /// Each row's weight.
    pub weights: &'a [f64],
}

/// A regression that is fitted to some examples. Its first rows are its landmarks.
#[derive(Clone)]
pub struct Pilot<'a> {
    pub(super) examples: Examples<'a>,
    geometry: Geometry,
    pub(super) placed: Vec<f64>,
    landmarks: Basis,
    /// For each ridge that could be solved, the coefficients of each class and then the biases.
    fits: Vec<(f64, Vec<f64>)>,
}

/// What is differentiated at each row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slope {
    /// The lead of the winning class over the next.
    Margin,
    /// Half the objective, whose coefficients may be held still as they are at its minimum.
    Objective,
}

impl<'a> Pilot<'a> {
    /// Fits with each of the `ridges`, in a geometry that puts the rows `spread` apart. Returns
    /// nothing if a system is singular.
    pub fn fit(
        examples: Examples<'a>,
        landmarks: usize,
        geometry: &Geometry,
        spread: f64,
        ridges: &[f64],
    ) -> Option<Self> {
        let (geometry, placed) = geometry.spread_to(spread, examples.rows);
        let (width, classes) = (geometry.width(), examples.class_count);
        let points = &placed[..placed.len().min(landmarks * width)];
        let (landmarks, dim) = (Basis::new(&geometry, points), points.len() / width);
        let Sums {
            mut gram,
            by_class,
            weights,
        } = Sums::of(examples, &placed, &landmarks);
        let total: f64 = weights.iter().sum();
        let mean: Vec<f64> = (0..dim)
            .map(|j| by_class[j..].iter().step_by(dim).sum::<f64>() / total)
            .collect();
        let mut right = by_class;
        vectorised!(|simd| {
            for (sums, weight) in right.chunks_exact_mut(dim).zip(&weights) {
                axpy(simd, -weight, &mean, sums);
            }
            for j in 0..dim {
                axpy(
                    simd,
                    -total * mean[j],
                    &mean[j..],
                    &mut gram.col_as_slice_mut(j)[j..],
                );
            }
        });
        let mut penalty = vec![0.0; dim * dim];
        landmarks.kernel(points, &mut penalty);
        let solve = |index: usize| {
            let (ridge, mut lower, mut fit) = (ridges[index], gram.clone(), right.clone());
            vectorised!(|simd| for j in 0..dim {
                axpy(
                    simd,
                    ridge,
                    &penalty[j * dim..][j..dim],
                    &mut lower.col_as_slice_mut(j)[j..],
                );
                lower[(j, j)] += ridge * JITTER;
            });
            dense::factor(lower.as_mut()).ok()?;
            let mut columns = MatMut::from_column_major_slice_mut(&mut fit, dim, classes);
            solve_lower_triangular_in_place(lower.as_ref(), columns.as_mut(), Par::Seq);
            solve_upper_triangular_in_place(lower.transpose(), columns, Par::Seq);
            let at_mean = |w: &[f64]| w.iter().zip(&mean).map(|(w, mean)| w * mean).sum::<f64>();
            let biases: Vec<f64> = fit
                .chunks_exact(dim)
                .zip(&weights)
                .map(|(w, weight)| weight / total - at_mean(w))
                .collect();
            Some((ridge, [fit, biases].concat()))
        };
        let fits = parallel::map(ridges.len(), ridges.len() * dim.pow(3) / 4, solve)
            .into_iter()
            .collect::<Option<_>>()?;
        Some(Self {
            examples,
            geometry,
            placed,
            landmarks,
            fits,
        })
    }

    /// The geometry, with its spread.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// Keeps only the fit with the ridge at this position.
    pub fn choose(&mut self, position: usize) {
        self.fits = vec![self.fits.swap_remove(position)];
    }

    /// For each ridge, the squared error of each row, with outputs clipped to between 0 and 1.
    pub fn errors(&self, examples: Examples) -> Vec<Vec<f64>> {
        let (rows, dim, classes) = (examples.rows, self.landmarks.len(), examples.class_count);
        let tasks = parallel::map(rows.len().div_ceil(TASK), 64 * rows.len() * dim, |task| {
            let mut errors = vec![Vec::new(); self.fits.len()];
            let (mut scratch, mut placed, mut features, mut outputs) =
                (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for block in blocks(task, rows.len()) {
                placed.resize(block.len() * rows.width(), 0.0);
                features.resize(block.len() * dim, 0.0);
                self.geometry.place_block(
                    rows.range(block.clone()).row_major(&mut scratch),
                    &mut placed,
                );
                self.landmarks.kernel(&placed, &mut features);
                for (fit, errors) in errors.iter_mut().enumerate() {
                    self.outputs(fit, &features, &mut outputs);
                    errors.extend(
                        outputs
                            .chunks_exact(classes)
                            .zip(&examples.classes[block.clone()])
                            .map(|(outputs, &class)| {
                                let error = |(own, output): (u32, &f64)| {
                                    (output.clamp(0.0, 1.0) - f64::from(own == class)).powi(2)
                                };
                                (0..).zip(outputs).map(error).sum::<f64>()
                            }),
                    );
                }
            }
            errors
        });
        (0..self.fits.len())
            .map(|fit| tasks.iter().flat_map(|task| &task[fit]).copied().collect())
            .collect()
    }

    fn outputs(&self, fit: usize, features: &[f64], out: &mut Vec<f64>) {
        let (dim, classes) = (self.landmarks.len(), self.examples.class_count);
        let (coefficients, biases) = self.fits[fit].1.split_at(dim * classes);
        out.resize(features.len() / dim * classes, 0.0);
        products(
            Rows::packed(features, dim),
            Rows::packed(coefficients, dim),
            out,
        );
        for outputs in out.chunks_exact_mut(classes) {
            outputs
                .iter_mut()
                .zip(biases)
                .for_each(|(output, bias)| *output += bias);
        }
    }

    /// The gradient of the first fit at each of the first `len` placed rows. Only a round
    /// kernel is smooth: a boxy one suggests no step.
    pub(super) fn gradients(&self, slope: Slope, len: usize) -> Vec<f64> {
        let Basis::Round(landmarks) = &self.landmarks else {
            return vec![0.0; len * self.geometry.width()];
        };
        let (width, dim, classes) = (
            self.geometry.width(),
            self.landmarks.len(),
            self.examples.class_count,
        );
        let (ridge, coefficients) = (
            self.fits[0].0,
            MatRef::from_row_major_slice(&self.fits[0].1[..dim * classes], classes, dim),
        );
        let points = with_ones(&self.placed[..dim * width], width);
        let tasks = parallel::map(len.div_ceil(TASK), 64 * len * dim, |task| {
            let (mut gradients, mut at_landmarks) = (Vec::new(), Mat::zeros(width + 1, dim));
            let (mut features, mut pulls, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
            for block in blocks(task, len) {
                let rows = &self.placed[block.start * width..block.end * width];
                features.resize(block.len() * dim, 0.0);
                pulls.resize(block.len() * dim, 0.0);
                landmarks.squares(rows, &mut features);
                matern_with_slopes(&mut features, &mut pulls);
                self.outputs(0, &features, &mut outputs);
                for (row, outputs) in block.clone().zip(outputs.chunks_exact_mut(classes)) {
                    match slope {
                        Slope::Margin => mark_leaders(outputs),
                        Slope::Objective => {
                            outputs[self.examples.classes[row] as usize] -= 1.0;
                            outputs
                                .iter_mut()
                                .for_each(|error| *error *= self.examples.weights[row]);
                            // The penalty ½ tr WᵀKW pulls on a row that is a landmark as an error
                            // of half its coefficient would.
                            for (class, error) in
                                outputs.iter_mut().enumerate().filter(|_| row < dim)
                            {
                                *error += 0.5 * ridge * coefficients[(class, row)];
                            }
                        }
                    }
                }
                // The gradient of k(x, z) in x is its slope times z − x.
                let outputs = MatRef::from_row_major_slice(&outputs, block.len(), classes);
                let shares = MatMut::from_row_major_slice_mut(&mut features, block.len(), dim);
                matmul(shares, Accum::Replace, outputs, coefficients, 1.0, Par::Seq);
                vectorised!(|_| pulls
                    .iter_mut()
                    .zip(&features)
                    .for_each(|(pull, share)| *pull *= share));
                let pulls = MatRef::from_column_major_slice(&pulls, dim, block.len());
                let mut sums = Mat::zeros(width + 1, block.len());
                matmul(
                    sums.as_mut(),
                    Accum::Replace,
                    points.as_ref(),
                    pulls,
                    1.0,
                    Par::Seq,
                );
                let start = gradients.len();
                gradients.resize(start + rows.len(), 0.0);
                add_pulls(&mut gradients[start..], &sums, rows);
                if slope == Slope::Objective {
                    matmul(
                        at_landmarks.as_mut(),
                        Accum::Add,
                        with_ones(rows, width).as_ref(),
                        pulls.transpose(),
                        1.0,
                        Par::Seq,
                    );
                }
            }
            (gradients, at_landmarks)
        });
        let mut gradients = tasks
            .iter()
            .map(|(gradients, _)| &gradients[..])
            .collect::<Vec<_>>()
            .concat();
        for (_, sums) in &tasks {
            add_pulls(&mut gradients, sums, &self.placed);
        }
        gradients
    }
}

/// What a regression needs of the rows.
struct Sums {
    gram: Mat<f64>,
    /// The sum of each class's features.
    by_class: Vec<f64>,
    weights: Vec<f64>,
}

impl Sums {
    fn of(examples: Examples, placed: &[f64], landmarks: &Basis) -> Self {
        let (len, width, dim) = (examples.rows.len(), examples.rows.width(), landmarks.len());
        let task = |task: usize| {
            let classes = examples.class_count;
            let mut sums = Self {
                gram: Mat::zeros(dim, dim),
                by_class: vec![0.0; classes * dim],
                weights: vec![0.0; classes],
            };
            let mut features = Vec::new();
            for block in blocks(task, len) {
                features.resize(block.len() * dim, 0.0);
                landmarks.kernel(
                    &placed[block.start * width..block.end * width],
                    &mut features,
                );
                vectorised!(|simd| for (row, features) in
                    block.clone().zip(features.chunks_exact_mut(dim))
                {
                    let (class, weight) = (examples.classes[row] as usize, examples.weights[row]);
                    axpy(
                        simd,
                        weight,
                        features,
                        &mut sums.by_class[class * dim..][..dim],
                    );
                    sums.weights[class] += weight;
                    if weight != 1.0 {
                        let root = weight.sqrt();
                        features.iter_mut().for_each(|feature| *feature *= root);
                    }
                });
                dense::add_gram(
                    sums.gram.as_mut(),
                    MatRef::from_column_major_slice(&features, dim, block.len()),
                );
            }
            sums
        };
        parallel::reduce(
            0..len.div_ceil(TASK),
            len * dim * dim,
            &task,
            &|mut left: Self, right: Self| {
                left.gram += &right.gram;
                let (ours, theirs) = (
                    left.by_class.iter_mut().chain(&mut left.weights),
                    right.by_class.iter().chain(&right.weights),
                );
                ours.zip(theirs).for_each(|(ours, theirs)| *ours += theirs);
                left
            },
        )
    }
}

/// The blocks of one task.
fn blocks(task: usize, len: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let end = len.min((task + 1) * TASK);
    (task * TASK..end)
        .step_by(BLOCK)
        .map(move |start| start..end.min(start + BLOCK))
}

/// The rows as columns, each with a 1 below it.
fn with_ones(rows: &[f64], width: usize) -> Mat<f64> {
    Mat::from_fn(width + 1, rows.len() / width, |column, row| {
        if column < width {
            rows[row * width + column]
        } else {
            1.0
        }
    })
}

/// Adds Σ pull · (z − x) for each row x to its gradient, from the columns [Σ pull · z; Σ pull].
fn add_pulls(gradients: &mut [f64], sums: &Mat<f64>, rows: &[f64]) {
    let width = sums.nrows() - 1;
    for ((gradient, row), index) in gradients
        .chunks_exact_mut(width)
        .zip(rows.chunks_exact(width))
        .zip(0..sums.ncols())
    {
        let (sums, total) = (sums.col_as_slice(index), sums[(width, index)]);
        for ((gradient, x), sum) in gradient.iter_mut().zip(row).zip(sums) {
            *gradient += sum - total * x;
        }
    }
}

/// Replaces the largest output by 1, the next by −1 and the others by 0.
fn mark_leaders(outputs: &mut [f64]) {
    outputs.iter_mut().for_each(|output| *output = -*output);
    let first = least(outputs);
    outputs[first] = f64::INFINITY;
    let second = least(outputs);
    outputs.fill(0.0);
    outputs[first] += 1.0;
    outputs[second] -= 1.0;
}
