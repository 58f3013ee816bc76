//! Ridge regressions on sparse rows by preconditioned conjugate gradients (Hestenes and Stiefel,
//! 1952), `L` at a time.
//!
//! The `L` coefficients of a column lie side by side, so one pass over the non-zeros serves all
//! the planes in SIMD. A plane is f(x) = w · (x − anchor) + b, listed as [w; b], and its penalty is
//! ½ ridge · (Σ (unit · w)² + b²).

mod dual;

use std::array::from_fn;

pub use self::dual::Transposed;
use crate::{Error, Rows, parallel, vectorised};

/// A number for each of `L` planes.
pub type Lanes<const L: usize> = [f64; L];

/// How much of the diagonal the preconditioner takes. All of it would scatter the many
/// eigenvalues of rare columns, which lie together at the ridge.
const DIAGONAL_SHARE: f64 = 0.1;

/// What the regressions share.
pub struct Design<'a> {
    /// Sparse rows.
    pub rows: Rows<'a>,
    /// What each row is multiplied by.
    pub factors: &'a [f64],
    /// One for each column of the rows.
    pub columns: Vec<Column>,
}

impl Design<'_> {
    /// How many threads can share a pass. Each part has sums of its own, which must cost little
    /// beside its rows.
    pub fn parts(&self) -> usize {
        let most = self.rows.stored() / (16 * self.columns.len().max(1 << 15));
        1 << most.clamp(1, 8).ilog2()
    }
}

/// What the penalty and the preconditioner know of a column.
#[derive(Clone, Copy)]
pub struct Column {
    /// The square of its unit.
    pub penalty: f64,
    /// Where the bias is measured.
    pub anchor: f64,
    /// Its mean less the anchor.
    pub offset: f64,
    /// Its variance.
    pub variance: f64,
}

/// Two squared lengths of a gradient g.
#[derive(Clone, Copy)]
pub struct Lengths<const L: usize> {
    /// ½ gᵀ penalty⁻¹ g, which bounds how far the objective is above its minimum.
    pub bound: Lanes<L>,
    /// The same with the preconditioner, which estimates that.
    pub estimate: Lanes<L>,
}

/// `sum += k · x` in each lane.
#[inline(always)]
fn add<const L: usize>(sum: &mut Lanes<L>, k: f64, x: Lanes<L>) {
    let before = *sum;
    *sum = from_fn(|l| before[l] + k * x[l]);
}

#[inline(always)]
fn times<const L: usize>(a: Lanes<L>, b: Lanes<L>) -> Lanes<L> {
    from_fn(|l| a[l] * b[l])
}

#[inline(always)]
fn ratio<const L: usize>(a: Lanes<L>, b: Lanes<L>) -> Lanes<L> {
    from_fn(|l| if b[l] > 0.0 { a[l] / b[l] } else { 0.0 })
}

/// `L` regressions on one design.
pub struct Regressions<'a, const L: usize> {
    /// The rows.
    pub design: &'a Design<'a>,
    /// Each one's ridge, above 0.
    pub ridge: Lanes<L>,
}

impl<const L: usize> Regressions<'_, L> {
    /// The planes' values at the zero row.
    fn at_zero(&self, planes: &[Lanes<L>]) -> Lanes<L> {
        let mut sum = planes[planes.len() - 1];
        vectorised!(
            |_| for (w, column) in planes.iter().zip(&self.design.columns) {
                add(&mut sum, -column.anchor, *w);
            }
        );
        sum
    }

    #[inline(always)]
    fn at_row(&self, planes: &[Lanes<L>], mut at_zero: Lanes<L>, row: usize) -> Lanes<L> {
        let (columns, values) = self.design.rows.entries(row);
        let mut sum = [0.0; L];
        for (&column, &value) in columns.iter().zip(values) {
            add(&mut sum, value, planes[column as usize]);
        }
        add(&mut at_zero, self.design.factors[row], sum);
        at_zero
    }

    /// The planes' values at each row.
    pub fn values(&self, planes: &[Lanes<L>]) -> Vec<Lanes<L>> {
        let (at_zero, mut out) = (self.at_zero(planes), vec![[0.0; L]; self.design.rows.len()]);
        vectorised!(|_| for (row, out) in out.iter_mut().enumerate() {
            *out = self.at_row(planes, at_zero, row);
        });
        out
    }

    /// aᵀ penalty b.
    pub fn penalty(&self, a: &[Lanes<L>], b: &[Lanes<L>]) -> Lanes<L> {
        let mut sum = times(a[a.len() - 1], b[b.len() - 1]);
        vectorised!(
            |_| for ((a, b), column) in a.iter().zip(b).zip(&self.design.columns) {
                add(&mut sum, column.penalty, times(*a, *b));
            }
        );
        times(sum, self.ridge)
    }

    /// Writes to `out` the gradient of the penalty plus a loss, whose slope at a row is
    /// `slope(row, values)`. Returns its product with the planes.
    pub fn gradient(
        &self,
        planes: &[Lanes<L>],
        slope: impl Fn(usize, Lanes<L>) -> Lanes<L> + Sync,
        out: &mut [Lanes<L>],
    ) -> Lanes<L> {
        let Design {
            rows,
            factors,
            columns,
        } = self.design;
        let (width, at_zero, ridge) = (columns.len(), self.at_zero(planes), self.ridge);
        let parts = self.design.parts();
        let sum = |part: usize, out: &mut [Lanes<L>]| {
            let mut total = [0.0; L];
            vectorised!(
                |_| for row in part * rows.len() / parts..(part + 1) * rows.len() / parts {
                    let slope = slope(row, self.at_row(planes, at_zero, row));
                    add(&mut total, 1.0, slope);
                    let (slope, (columns, values)) =
                        (times(slope, [factors[row]; L]), rows.entries(row));
                    for (&column, &value) in columns.iter().zip(values) {
                        add(&mut out[column as usize], value, slope);
                    }
                }
            );
            out[width] = total;
        };
        if parts == 1 {
            out.fill([0.0; L]);
            sum(0, out);
        } else {
            let apart = |part| {
                let mut sums = vec![[0.0; L]; width + 1];
                sum(part, &mut sums);
                sums
            };
            let join = |mut left: Vec<Lanes<L>>, right: Vec<Lanes<L>>| {
                left.iter_mut()
                    .zip(right)
                    .for_each(|(left, right)| add(left, 1.0, right));
                left
            };
            out.copy_from_slice(&parallel::reduce(0..parts, usize::MAX, &apart, &join));
        }
        let total = out[width];
        add(&mut out[width], 1.0, times(ridge, planes[width]));
        let mut product = times(out[width], planes[width]);
        vectorised!(
            |_| for ((out, w), column) in out.iter_mut().zip(planes).zip(columns) {
                add(out, -column.anchor, total);
                add(out, column.penalty, times(ridge, *w));
                add(&mut product, 1.0, times(*out, *w));
            }
        );
        product
    }

    /// Preconditions a gradient into `out`, for rows of total `weight`: it centres the columns,
    /// and divides by a part of the diagonal.
    pub fn precondition(
        &self,
        gradient: &[Lanes<L>],
        weight: Lanes<L>,
        out: &mut [Lanes<L>],
    ) -> Lengths<L> {
        let (width, ridge) = (self.design.columns.len(), self.ridge);
        let (of_bias, share) = (
            gradient[width],
            weight.map(|weight| DIAGONAL_SHARE * weight),
        );
        let mut bias: Lanes<L> = from_fn(|l| of_bias[l] / (ridge[l] + share[l]));
        let (mut bound, mut estimate) = (times(of_bias, of_bias), times(of_bias, bias));
        vectorised!(|_| for ((out, &g), column) in
            out.iter_mut().zip(gradient).zip(&self.design.columns)
        {
            let mut centred = g;
            add(&mut centred, -column.offset, of_bias);
            let scaled =
                from_fn(|l| centred[l] / (ridge[l] * column.penalty + share[l] * column.variance));
            *out = scaled;
            add(&mut bias, -column.offset, scaled);
            add(&mut estimate, 1.0, times(centred, scaled));
            add(&mut bound, column.penalty.recip(), times(g, g));
        });
        out[width] = bias;
        Lengths {
            bound: from_fn(|l| 0.5 * bound[l] / ridge[l]),
            estimate: estimate.map(|estimate| 0.5 * estimate),
        }
    }

    /// Moves `planes` towards the minimum of a quadratic that has this `gradient` there, and whose
    /// loss has a `curvature` at each row.
    ///
    /// After each pass, `is_done` is given the gradient's lengths and how far the objective has
    /// fallen.
    pub fn descend(
        &self,
        planes: &mut [Lanes<L>],
        mut gradient: Vec<Lanes<L>>,
        curvature: &[Lanes<L>],
        mut is_done: impl FnMut(Lengths<L>, Lanes<L>) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut weight = [0.0; L];
        curvature.iter().for_each(|row| add(&mut weight, 1.0, *row));
        let (mut direction, mut work) = (gradient.clone(), gradient.clone());
        let mut lengths = self.precondition(&gradient, weight, &mut direction);
        let mut fallen = [0.0; L];
        loop {
            let bend = self.gradient(
                &direction,
                #[inline(always)]
                |row, values| times(curvature[row], values),
                &mut work,
            );
            let step = ratio(lengths.estimate.map(|half| 2.0 * half), bend);
            add(&mut fallen, 1.0, times(step, lengths.estimate));
            vectorised!(
                |_| for (gradient, change) in gradient.iter_mut().zip(&work) {
                    add(gradient, -1.0, times(step, *change));
                }
            );
            let before = lengths.estimate;
            lengths = self.precondition(&gradient, weight, &mut work);
            let turn = ratio(lengths.estimate, before);
            vectorised!(|_| for ((plane, direction), fresh) in
                planes.iter_mut().zip(&mut direction).zip(&work)
            {
                let (old, mut new) = (*direction, *fresh);
                add(plane, -1.0, times(step, old));
                add(&mut new, 1.0, times(turn, old));
                *direction = new;
            });
            if !bend
                .iter()
                .chain(&lengths.estimate)
                .all(|value| value.is_finite())
            {
                return Err(Error::NotPositiveDefinite);
            }
            if is_done(lengths, fallen)? {
                return Ok(());
            }
        }
    }
}
