//! The same regressions with one unknown for each row, which suits rows that are fewer than
//! their columns.
//!
//! With z = x / unit and K = ZZᵀ + 1, the multipliers α solve (K + ridge / cost) α = target. The
//! plane is then w = Zᵀα / unit and b = Σ α, measured from zero. A product with K takes one column
//! at a time, so no vector is as long as a row.
//!
//! Conjugate gradients find each correction to α in `f32`, where sixteen planes fill one cache
//! line. Residuals, and so the gaps that are reported, are computed afresh in `f64`.

use std::array::from_fn;
use std::ops::{Add, Mul};

use super::{Lanes, add, ratio, times};
use crate::{Error, Rows, vectorised};

/// A correction ends once its squared residual has shrunk by this factor, as `f32` gains no more.
const CORRECTION_ACCURACY: f64 = 1e-8;

trait Real: Copy + Add<Output = Self> + Mul<Output = Self> {
    fn of(value: f64) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

/// Scaled rows, column by column.
pub struct Transposed<'a> {
    units: &'a [f64],
    /// Column `j` has the rows and values at `starts[j]..starts[j + 1]`.
    starts: Vec<u32>,
    rows: Vec<u32>,
    values: Vec<f64>,
    /// The columns that several rows have, the shortest first, so that their ends are predicted.
    shared: Vec<u32>,
    /// For each row, the squares of the values in columns that it alone has.
    alone: Vec<f64>,
}

impl<'a> Transposed<'a> {
    /// Sparse rows, each multiplied by its factor, with each column divided by its unit.
    pub fn new(given: Rows, factors: &[f64], units: &'a [f64]) -> Self {
        let mut starts = vec![0_u32; given.width() + 2];
        for row in 0..given.len() {
            given.each_nonzero(row, |column, _| starts[column + 2] += 1);
        }
        let mut shared: Vec<u32> = (0..given.width() as u32)
            .filter(|&column| starts[column as usize + 2] > 1)
            .collect();
        shared.sort_by_key(|&column| starts[column as usize + 2].min(16));
        let mut len = 0;
        for start in &mut starts {
            len += *start;
            *start = len;
        }
        let (mut rows, mut values) = (vec![0; len as usize], vec![0.0; len as usize]);
        for (row, factor) in factors.iter().enumerate() {
            given.each_nonzero(row, |column, value| {
                let next = &mut starts[column + 1];
                rows[*next as usize] = row as u32;
                values[*next as usize] = factor * value / units[column];
                *next += 1;
            });
        }
        starts.pop();
        let mut alone = vec![0.0; given.len()];
        for span in starts.windows(2).filter(|span| span[1] - span[0] == 1) {
            alone[rows[span[0] as usize] as usize] += values[span[0] as usize].powi(2);
        }
        Self {
            units,
            starts,
            rows,
            values,
            shared,
            alone,
        }
    }

    #[inline(always)]
    fn column(&self, column: usize) -> impl Iterator<Item = (usize, f64)> {
        let span = self.starts[column] as usize..self.starts[column + 1] as usize;
        let entries = self.rows[span.clone()].iter().zip(&self.values[span]);
        entries.map(|(&row, &value)| (row as usize, value))
    }

    #[inline(always)]
    fn gather<T: Real, const L: usize>(&self, column: usize, of_rows: &[[T; L]]) -> [T; L] {
        let mut sum = [T::of(0.0); L];
        for (row, value) in self.column(column) {
            let (value, term) = (T::of(value), of_rows[row]);
            sum = from_fn(|l| sum[l] + value * term[l]);
        }
        sum
    }

    /// Calls `visit(column, w)` for each column that a row has, and returns b.
    pub fn planes<const L: usize>(
        &self,
        multipliers: &[Lanes<L>],
        mut visit: impl FnMut(usize, Lanes<L>),
    ) -> Lanes<L> {
        vectorised!(|_| for (column, unit) in self.units.iter().enumerate() {
            if self.starts[column] < self.starts[column + 1] {
                let sum = self.gather(column, multipliers);
                visit(column, times(sum, [unit.recip(); L]));
            }
        });
        total(multipliers.len(), |row| multipliers[row])
    }

    /// Adds ZZᵀ `vector` to `out`, but for the columns that one row alone has.
    fn add_product<T: Real, const L: usize>(&self, vector: &[[T; L]], out: &mut [[T; L]]) {
        vectorised!(|_| for &column in &self.shared {
            let sum = self.gather(column as usize, vector);
            for (row, value) in self.column(column as usize) {
                let (value, before) = (T::of(value), out[row]);
                out[row] = from_fn(|l| before[l] + value * sum[l]);
            }
        });
    }

    /// The multipliers of the planes that minimise ½ Σ cost · (f(x) − target)² plus the penalty,
    /// starting from planes that have the values `near` at the rows, if given.
    ///
    /// Each ridge / cost and each row's squared length must lie well within the range of `f32`.
    /// After each pass `is_done` is given the relative duality gaps, and told whether they are only
    /// estimates. It has the last word when they are not.
    pub fn solve<const L: usize>(
        &self,
        (costs, targets): (&[Lanes<L>], &[Lanes<L>]),
        ridge: Lanes<L>,
        near: Option<&[Lanes<L>]>,
        mut is_done: impl FnMut(Lanes<L>, bool) -> Result<bool, Error>,
    ) -> Result<Vec<Lanes<L>>, Error> {
        let len = costs.len();
        let system = System {
            transposed: self,
            weights: costs.iter().map(|cost| ratio(*cost, ridge)).collect(),
            targets,
        };
        let (mut multipliers, mut residual) = (vec![[0.0; L]; len], targets.to_vec());
        if let Some(near) = near {
            for (row, multipliers) in multipliers.iter_mut().enumerate() {
                let errors = from_fn(|l| targets[row][l] - near[row][l]);
                *multipliers = times(system.weights[row], errors);
            }
            // Their sum is the bias, which magnifies their errors most: keep the best multiple.
            system.residual(&multipliers, &mut residual);
            let along =
                |values: &[Lanes<L>]| total(len, |row| times(multipliers[row], values[row]));
            let (gain, left) = (along(targets), along(&residual));
            let share = ratio(gain, from_fn(|l| gain[l] - left[l]));
            for (row, (multipliers, left)) in multipliers.iter_mut().zip(&mut residual).enumerate()
            {
                *multipliers = times(share, *multipliers);
                *left = from_fn(|l| targets[row][l] + share[l] * (left[l] - targets[row][l]));
            }
        }
        let (mut square, mut dual) = system.measure(&multipliers, &residual);
        loop {
            system.correct(&mut multipliers, &residual, (square, dual), &mut is_done)?;
            system.residual(&multipliers, &mut residual);
            (square, dual) = system.measure(&multipliers, &residual);
            if !square.iter().all(|value| value.is_finite()) {
                return Err(Error::NotPositiveDefinite);
            }
            if is_done(gaps(square, dual), false)? {
                return Ok(multipliers);
            }
        }
    }
}

/// The duality gaps as shares of the objectives, from what [`System::measure`] gives.
fn gaps<const L: usize>(square: Lanes<L>, dual: Lanes<L>) -> Lanes<L> {
    ratio(square, from_fn(|l| square[l] + dual[l].max(0.0)))
}

/// (K + 1 / weight) α = target, where a row's weight is its cost / ridge.
struct System<'a, const L: usize> {
    transposed: &'a Transposed<'a>,
    weights: Vec<Lanes<L>>,
    targets: &'a [Lanes<L>],
}

impl<const L: usize> System<'_, L> {
    #[inline(always)]
    fn diagonal(&self, row: usize) -> Lanes<L> {
        from_fn(|l| self.weights[row][l].recip() + self.transposed.alone[row])
    }

    fn residual(&self, multipliers: &[Lanes<L>], out: &mut [Lanes<L>]) {
        let bias = total(out.len(), |row| multipliers[row]);
        vectorised!(|_| for (row, out) in out.iter_mut().enumerate() {
            *out = bias;
            add(out, 1.0, times(self.diagonal(row), multipliers[row]));
        });
        self.transposed.add_product(multipliers, out);
        vectorised!(|_| for (out, target) in out.iter_mut().zip(self.targets) {
            *out = from_fn(|l| target[l] - out[l]);
        });
    }

    /// The duality gap and the dual objective, both times 2 / ridge.
    fn measure(&self, multipliers: &[Lanes<L>], residual: &[Lanes<L>]) -> (Lanes<L>, Lanes<L>) {
        let square = |row: usize| times(self.weights[row], times(residual[row], residual[row]));
        let dual = |row: usize| {
            from_fn(|l| multipliers[row][l] * (self.targets[row][l] + residual[row][l]))
        };
        (total(residual.len(), square), total(residual.len(), dual))
    }

    /// Conjugate gradients on the `residual`, preconditioned by the inverse of all but ZZᵀ, which
    /// weighs and centres it.
    fn correct(
        &self,
        multipliers: &mut [Lanes<L>],
        residual: &[Lanes<L>],
        (first, mut dual): (Lanes<L>, Lanes<L>),
        is_done: &mut impl FnMut(Lanes<L>, bool) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let (len, narrow) = (residual.len(), |wide: Lanes<L>| wide.map(f32::of));
        // One block that starts on a cache line holds all the vectors.
        let mut block = vec![0.0_f32; 6 * len * L + 16];
        let start = block.as_ptr().align_offset(64).min(16);
        let mut vectors = block[start..].as_chunks_mut::<L>().0.chunks_exact_mut(len);
        let [weights, diagonal, left, direction, work, change] =
            from_fn(|_| vectors.next().unwrap_or_default());
        // The residual is given length 1, so that its squares stay in range.
        let size = first.map(f64::sqrt);
        let inverse = ratio([1.0; L], size);
        vectorised!(|_| for row in 0..len {
            (weights[row], diagonal[row]) = (narrow(self.weights[row]), narrow(self.diagonal(row)));
            left[row] = narrow(times(inverse, residual[row]));
        });
        let weight = total(len, |row| self.weights[row]).map(|weight| 1.0 + weight);
        let (mut step, mut bias, mut before) = ([0.0_f32; L], [0.0_f32; L], [0.0; L]);
        for pass in 0.. {
            let (mut sum, mut square) = ([0.0; L], [0.0; L]);
            vectorised!(|_| for row in 0..len {
                change[row] = from_fn(|l| change[row][l] + step[l] * direction[row][l]);
                left[row] = from_fn(|l| left[row][l] - step[l] * (work[row][l] + bias[l]));
                let weighted: Lanes<L> = from_fn(|l| (weights[row][l] * left[row][l]).into());
                add(&mut sum, 1.0, weighted);
                add(
                    &mut square,
                    1.0,
                    times(weighted, from_fn(|l| left[row][l].into())),
                );
            });
            let is_spent = !square.iter().any(|square| *square > CORRECTION_ACCURACY);
            if pass > 0 && (is_done(gaps(times(first, square), dual), true)? || is_spent) {
                break;
            }
            let mean = ratio(sum, weight);
            let centred: Lanes<L> = from_fn(|l| square[l] - mean[l] * sum[l]);
            // A plane that is far ahead of the others would run into subnormal numbers.
            let is_live = square.map(|square| f32::from(square > CORRECTION_ACCURACY.powi(2)));
            let (mean, turn, mut sum) = (narrow(mean), narrow(ratio(centred, before)), [0.0; L]);
            vectorised!(|_| for row in 0..len {
                let fresh = |l: usize| weights[row][l] * (left[row][l] - mean[l]);
                direction[row] = from_fn(|l| is_live[l] * (fresh(l) + turn[l] * direction[row][l]));
                work[row] = from_fn(|l| diagonal[row][l] * direction[row][l]);
                add(&mut sum, 1.0, from_fn(|l| direction[row][l].into()));
            });
            self.transposed.add_product(direction, work);
            let mut bend = times(sum, sum);
            vectorised!(|_| for row in 0..len {
                add(
                    &mut bend,
                    1.0,
                    from_fn(|l| (direction[row][l] * work[row][l]).into()),
                );
            });
            let length = ratio(centred, bend);
            add(&mut dual, 1.0, times(first, times(length, centred)));
            (step, bias, before) = (narrow(length), narrow(sum), centred);
        }
        vectorised!(
            |_| for (multipliers, change) in multipliers.iter_mut().zip(&*change) {
                add(multipliers, 1.0, times(size, change.map(f64::from)));
            }
        );
        Ok(())
    }
}

/// The sum of a term for each row.
#[inline(always)]
fn total<const L: usize>(len: usize, term: impl Fn(usize) -> Lanes<L>) -> Lanes<L> {
    let mut sum = [0.0; L];
    vectorised!(|_| for row in 0..len {
        add(&mut sum, 1.0, term(row));
    });
    sum
}
