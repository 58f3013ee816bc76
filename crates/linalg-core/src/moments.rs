//! The moments of a set of rows: all that least squares needs to know of them.

use pulp::Simd;

use crate::simd::{all_finite, axpy, dot};
use crate::{Error, dense, vectorised};

/// G = Σ weight · s sᵀ over rows x, where s = [1; x − shift].
///
/// The shift lies near the data, so that a large offset does not cancel; it changes no result.
#[derive(Clone, Debug)]
pub struct Moments(MomentParts);

/// What [`Moments`] consist of, for storing them.
#[derive(Clone, Debug)]
pub struct MomentParts {
    /// The point that rows are measured from.
    pub shift: Vec<f64>,
    /// The lower triangle of G, column by column. It opens with the weight and the sums.
    pub triangle: Vec<f64>,
    /// What rounding has taken from each entry of the triangle. Empty until a stream needs it.
    pub compensation: Vec<f64>,
    /// An estimate of the error in each diagonal entry of G, left by rows that may be gone.
    pub noise: Vec<f64>,
}

impl Moments {
    /// No rows yet, to be measured from `shift`.
    pub(crate) fn about(shift: Vec<f64>) -> Self {
        let size = shift.len() + 1;
        Self(MomentParts {
            shift,
            triangle: vec![0.0; size * (size + 1) / 2],
            compensation: Vec::new(),
            noise: vec![0.0; size],
        })
    }

    /// Moments whose triangle was summed in ordinary floating point.
    pub(crate) fn rounded(shift: Vec<f64>, triangle: Vec<f64>) -> Self {
        let noise = vec![0.0; shift.len() + 1];
        let mut moments = Self(MomentParts {
            shift,
            triangle,
            compensation: Vec::new(),
            noise,
        });
        moments.note_rounding();
        moments
    }

    /// Checks stored parts.
    pub fn from_parts(parts: MomentParts) -> Result<Self, Error> {
        let MomentParts {
            shift,
            triangle,
            compensation,
            noise,
        } = &parts;
        let size = shift.len() + 1;
        let valid = triangle.len() == size * (size + 1) / 2
            && (compensation.is_empty() || compensation.len() == triangle.len())
            && noise.len() == size
            && [shift, triangle, compensation, noise]
                .iter()
                .all(|part| all_finite(part))
            && triangle[0] > 0.0;
        valid.then_some(Self(parts)).ok_or(Error::InvalidMoments)
    }

    /// The parts to store.
    pub fn parts(&self) -> &MomentParts {
        &self.0
    }

    /// The number of features.
    #[inline]
    pub fn dim(&self) -> usize {
        self.0.shift.len()
    }

    /// The total weight of the rows.
    #[inline]
    pub fn weight(&self) -> f64 {
        self.0.triangle[0]
    }

    #[inline]
    pub(crate) fn shift(&self) -> &[f64] {
        &self.0.shift
    }

    #[inline]
    pub(crate) fn sums(&self) -> &[f64] {
        &self.column(0)[1..]
    }

    /// Column `index` of G, from the diagonal down. Feature j has index j + 1.
    #[inline(always)]
    pub(crate) fn column(&self, index: usize) -> &[f64] {
        let size = self.dim() + 1;
        &self.0.triangle[index * (2 * size + 1 - index) / 2..][..size - index]
    }

    #[inline(always)]
    fn diagonal(&self, index: usize) -> f64 {
        self.column(index)[0]
    }

    /// The mean of a feature, measured from `origin`.
    #[inline]
    pub fn mean(&self, feature: usize, origin: f64) -> f64 {
        (self.0.shift[feature] - origin) + self.sums()[feature] / self.weight()
    }

    /// The weighted sum of squared deviations of a feature from its mean.
    #[inline]
    pub fn scatter(&self, feature: usize) -> f64 {
        let sum = self.sums()[feature];
        self.diagonal(feature + 1) - sum * (sum / self.weight())
    }

    /// An estimate of the error in [`scatter`](Self::scatter).
    #[inline]
    pub fn noise(&self, feature: usize) -> f64 {
        self.0.noise[feature + 1] + f64::EPSILON * self.diagonal(feature + 1).abs()
    }

    /// The first feature whose squares overflowed or met a NaN.
    pub fn first_not_finite(&self) -> Option<usize> {
        (0..self.dim()).find(|&feature| !self.diagonal(feature + 1).is_finite())
    }

    /// The first feature that varies, but by too little to square.
    pub fn first_underflow(&self) -> Option<usize> {
        (0..self.dim()).find(|&feature| {
            self.diagonal(feature + 1) == 0.0
                && (f64::MIN_POSITIVE..1e-150).contains(&self.sums()[feature].abs())
        })
    }

    /// Adds one row, or removes it if `weight` is negative, in twice the working precision:
    /// adding and then removing an outlier leaves next to no trace.
    pub(crate) fn add_row(&mut self, row: &[f64], weight: f64) {
        self.compensate();
        let MomentParts {
            shift,
            triangle,
            compensation,
            noise,
        } = &mut self.0;
        let size = shift.len() + 1;
        let mut s = Vec::with_capacity(size);
        s.push(1.0);
        s.extend(row.iter().zip(&*shift).map(|(x, shift)| x - shift));
        vectorised!(|simd| {
            let mut start = 0;
            for index in 0..size {
                let column = start..start + size - index;
                let factor = weight * s[index];
                let factor = (factor, weight.mul_add(s[index], -factor));
                let (high, low) = (
                    &mut triangle[column.clone()],
                    &mut compensation[column.clone()],
                );
                let before = high[0].abs();
                add_exactly(simd, factor, &s[index..], high, low);
                noise[index] += f64::EPSILON * f64::EPSILON * before.max(high[0].abs());
                start = column.end;
            }
        });
    }

    /// From now on, sums carry their rounding errors along.
    pub(crate) fn compensate(&mut self) {
        self.0.compensation.resize(self.0.triangle.len(), 0.0);
    }

    /// Adds the rows of `other`, each `factor` times: 1 merges and −1 removes.
    pub fn add(&mut self, other: &Self, factor: f64) {
        let size = self.dim() + 1;
        // Measured from our shift, the other's s becomes s + offset.
        let mut offset = vec![0.0];
        offset.extend(
            other
                .shift()
                .iter()
                .zip(self.shift())
                .map(|(theirs, ours)| theirs - ours),
        );
        let sums = other.column(0);
        let moved: Vec<f64> = (0..size)
            .map(|i| sums[i] + other.weight() * offset[i])
            .collect();
        let mut column = vec![0.0; size];
        let MomentParts {
            triangle,
            compensation,
            noise,
            ..
        } = &mut self.0;
        vectorised!(|simd| {
            let mut start = 0;
            for index in 0..size {
                let column = &mut column[index..];
                column.copy_from_slice(other.column(index));
                axpy(simd, offset[index], &moved[index..], column);
                axpy(simd, sums[index], &offset[index..], column);
                let rounding = f64::EPSILON * column[0].abs();
                noise[index] = noise[index].hypot(factor * (other.0.noise[index] + rounding));
                let range = start..start + column.len();
                start = range.end;
                if compensation.is_empty() {
                    axpy(simd, factor, column, &mut triangle[range]);
                } else {
                    let (high, low) = (&mut triangle[range.clone()], &mut compensation[range]);
                    add_exactly(simd, (factor, 0.0), column, high, low);
                }
            }
        });
        if self.0.compensation.is_empty() {
            self.note_rounding();
        }
    }

    /// The same rows, measured from another point near them.
    #[must_use]
    pub fn shifted_to(&self, shift: Vec<f64>) -> Self {
        let mut moved = Self::about(shift);
        moved.add(self, 1.0);
        moved
    }

    /// Independent roundings add in quadrature.
    fn note_rounding(&mut self) {
        for index in 0..=self.dim() {
            self.0.noise[index] = self.0.noise[index].hypot(f64::EPSILON * self.diagonal(index));
        }
    }

    /// Whether rows like these are so much larger than those of `other` that rounding their sums
    /// would blur the other's.
    pub(crate) fn dwarfs(&self, other: &Self) -> bool {
        const RATIO: f64 = 1e3;
        (0..self.dim()).any(|feature| {
            let distance = self.mean(feature, other.shift()[feature]);
            let ours = self.scatter(feature) / self.weight() + distance * distance;
            let theirs = other.diagonal(feature + 1).abs() / other.weight();
            theirs > 0.0 && ours > RATIO * theirs
        })
    }

    /// The same rows with only the features that `keep` marks.
    pub fn select(&self, keep: &[bool]) -> Self {
        let size = self.dim() + 1;
        let kept = |index: usize| index == 0 || keep[index - 1];
        let entries = |values: &[f64]| {
            (0..size)
                .flat_map(|column| (column..size).map(move |row| kept(row) && kept(column)))
                .zip(values)
                .filter_map(|(kept, value)| kept.then_some(*value))
                .collect()
        };
        Self(MomentParts {
            shift: (1..size)
                .filter(|&i| kept(i))
                .map(|i| self.0.shift[i - 1])
                .collect(),
            triangle: entries(&self.0.triangle),
            compensation: entries(&self.0.compensation),
            noise: (0..size)
                .filter(|&i| kept(i))
                .map(|i| self.0.noise[i])
                .collect(),
        })
    }

    /// How far diagonal entry `index` may be off after a removal from `before`.
    fn slack(&self, before: &Self, index: usize) -> f64 {
        // Kernel features differ in their last digits between passes, which `noise` cannot see.
        let shift = index
            .checked_sub(1)
            .map_or(0.0, |feature| self.shift()[feature]);
        1e-9 * before.diagonal(index).abs()
            + 1e-20 * before.weight() * shift * shift
            + 8.0 * (self.dim() + 1) as f64 * self.0.noise[index]
            + f64::MIN_POSITIVE
    }

    /// Whether a removal from `before` has left no weight, to rounding.
    pub fn is_spent(&self, before: &Self) -> bool {
        self.weight() <= 8.0 * self.0.noise[0] + 4.0 * f64::EPSILON * before.weight()
    }

    /// Whether some set of rows has these moments, which a removal from `before` has left.
    /// If not, a row was removed that had never been added.
    pub fn is_possible(&self, before: &Self) -> bool {
        let size = self.dim() + 1;
        if self.is_spent(before) {
            return (0..size).all(|index| self.diagonal(index).abs() <= self.slack(before, index));
        }
        let mut matrix = faer::Mat::zeros(size, size);
        for index in 0..size {
            let column = &mut matrix.col_as_slice_mut(index)[index..];
            column.copy_from_slice(self.column(index));
            column[0] += self.slack(before, index);
        }
        dense::factor(matrix.as_mut()).is_ok()
    }

    /// `out = G u`.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(&self, simd: S, u: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for index in 0..u.len() {
            let column = self.column(index);
            out[index] += dot(simd, column, &u[index..]);
            axpy(simd, u[index], &column[1..], &mut out[index + 1..]);
        }
    }
}

/// `high + low += (factor.0 + factor.1) · x` in double-double arithmetic (Dekker, 1971).
#[inline(always)]
fn add_exactly<S: Simd>(simd: S, factor: (f64, f64), x: &[f64], high: &mut [f64], low: &mut [f64]) {
    let factor = (simd.splat_f64s(factor.0), simd.splat_f64s(factor.1));
    let (x, x_tail) = S::as_simd_f64s(x);
    let (high, high_tail) = S::as_mut_simd_f64s(high);
    let (low, low_tail) = S::as_mut_simd_f64s(low);
    for ((x, high), low) in x.iter().zip(high).zip(low) {
        (*high, *low) = add_product(simd, factor, *x, *high, *low);
    }
    if !x_tail.is_empty() {
        let x = simd.partial_load_f64s(x_tail);
        let (high, low) = (
            simd.partial_load_f64s(high_tail),
            simd.partial_load_f64s(low_tail),
        );
        let (high, low) = add_product(simd, factor, x, high, low);
        simd.partial_store_f64s(high_tail, high);
        simd.partial_store_f64s(low_tail, low);
    }
}

#[inline(always)]
fn add_product<S: Simd>(
    simd: S,
    factor: (S::f64s, S::f64s),
    x: S::f64s,
    high: S::f64s,
    low: S::f64s,
) -> (S::f64s, S::f64s) {
    let product = simd.mul_f64s(factor.0, x);
    let product_error = simd.mul_add_f64s(factor.0, x, simd.neg_f64s(product));
    let product_error = simd.mul_add_e_f64s(factor.1, x, product_error);
    let (sum, sum_error) = two_sum(simd, high, product);
    two_sum(
        simd,
        sum,
        simd.add_f64s(simd.add_f64s(low, product_error), sum_error),
    )
}

/// A rounded sum and its exact error (Knuth).
#[inline(always)]
fn two_sum<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> (S::f64s, S::f64s) {
    let sum = simd.add_f64s(a, b);
    let b_part = simd.sub_f64s(sum, a);
    let a_part = simd.sub_f64s(sum, b_part);
    (
        sum,
        simd.add_f64s(simd.sub_f64s(a, a_part), simd.sub_f64s(b, b_part)),
    )
}
