//! One pass over the rows, inside one SIMD dispatch.

use linalg_core::simd::{axpy, dot, prefetch};
use linalg_core::{Rows, vectorised};
use pulp::Simd;

use super::Activation;
use super::coordinates::Coordinates;

/// How many rows ahead to ask for memory. Steps wait on one another, so without this a shuffled
/// pass would also wait out each cache miss in turn.
const LOOKAHEAD: usize = 12;

/// The data of a fit, and the order in which a pass takes it.
pub(super) struct Problem<'a> {
    pub rows: Rows<'a>,
    pub targets: &'a [f64],
    pub coordinates: Coordinates,
    pub order: Vec<usize>,
}

/// What a pass does with each row.
pub(super) trait Visitor {
    fn visit<S: Simd>(&mut self, simd: S, z: &[f64], target: f64);
}

impl Problem<'_> {
    pub(super) fn pass<V: Visitor>(&self, visitor: V) -> V {
        vectorised!(|simd| self.pass_with(simd, visitor))
    }

    #[inline(always)]
    fn pass_with<S: Simd, V: Visitor>(&self, simd: S, mut visitor: V) -> V {
        // A row is written one step early: reading fresh scalar stores as a vector stalls.
        let mut storage = [self.coordinates.blank(), self.coordinates.blank()];
        let [mut z, mut next] = storage.each_mut().map(|z| &mut **z);
        let mut scratch = Vec::new();
        self.coordinates
            .write(simd, self.rows.row(self.order[0], &mut scratch), z);
        for (position, &i) in self.order.iter().enumerate() {
            if let Some(&ahead) = self.order.get(position + LOOKAHEAD) {
                prefetch(
                    self.rows
                        .range(ahead..ahead + 1)
                        .as_slice()
                        .unwrap_or_default(),
                );
                prefetch(&self.targets[ahead..=ahead]);
            }
            if let Some(&i) = self.order.get(position + 1) {
                self.coordinates
                    .write(simd, self.rows.row(i, &mut scratch), next);
            }
            visitor.visit(simd, z, self.targets[i]);
            std::mem::swap(&mut z, &mut next);
        }
        visitor
    }
}

/// Finds the largest ‖z‖², or NaN if a row is not finite.
pub(super) struct LargestRow(pub f64);

impl Visitor for LargestRow {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, z: &[f64], _: f64) {
        let norm = dot(simd, z, z);
        if norm > self.0 || norm.is_nan() {
            self.0 = norm;
        }
    }
}

/// Adds ZᵀZ `vector` to `product`.
pub(super) struct Curvature<'a> {
    pub vector: &'a [f64],
    pub product: &'a mut [f64],
}

impl Visitor for Curvature<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, z: &[f64], _: f64) {
        axpy(simd, dot(simd, self.vector, z), z, self.product);
    }
}

/// Steps after every `batch_size` rows.
pub(super) struct Steps<'a> {
    pub theta: &'a mut [f64],
    /// The descent direction of the batch so far.
    pub direction: &'a mut [f64],
    /// One row's share of each coordinate's penalty; empty without one.
    pub penalties: &'a [f64],
    pub activation: Activation,
    pub step: f64,
    /// What each row takes off the step.
    pub easing: f64,
    pub batch_size: usize,
    pub pending: usize,
    pub squared_error: f64,
}

impl Steps<'_> {
    /// Takes the step of the pending rows, and returns the length of its direction.
    #[inline(always)]
    pub(super) fn flush<S: Simd>(&mut self, simd: S) -> f64 {
        let rows = std::mem::take(&mut self.pending) as f64;
        for ((d, theta), penalty) in self
            .direction
            .iter_mut()
            .zip(&*self.theta)
            .zip(self.penalties)
        {
            *d -= rows * penalty * theta;
        }
        axpy(simd, self.step, self.direction, self.theta);
        let length = dot(simd, self.direction, self.direction).sqrt();
        self.direction.fill(0.0);
        length
    }
}

impl Visitor for Steps<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, z: &[f64], target: f64) {
        if self.pending == self.batch_size {
            self.flush(simd);
        }
        let error = target - self.activation.apply(dot(simd, self.theta, z));
        self.squared_error += error * error;
        self.step -= self.easing;
        if self.batch_size == 1 {
            for (theta, penalty) in self.theta.iter_mut().zip(self.penalties) {
                *theta *= 1.0 - self.step * penalty;
            }
            axpy(simd, self.step * error, z, self.theta);
        } else {
            axpy(simd, error, z, self.direction);
            self.pending += 1;
        }
    }
}
