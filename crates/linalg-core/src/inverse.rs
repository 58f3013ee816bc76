//! The inverse of a symmetric matrix under rank-one changes.

use pulp::Simd;

use crate::simd::{Aligned, LINE, axpy, dot};
use crate::{Error, vectorised};

/// P = M⁻¹, kept current by the Sherman–Morrison formula as rows enter and leave M.
///
/// Rounding makes P drift; [`Tracker`](crate::Tracker) checks it against the moments.
#[derive(Clone, Debug)]
pub struct Inverse {
    dim: usize,
    /// Rows are padded with zeros to whole vectors.
    stride: usize,
    entries: Aligned,
    gain: Aligned,
    scaled_gain: Aligned,
    /// The same two for the second of two updates.
    second: [Aligned; 2],
}

impl Inverse {
    /// The symmetric matrix whose lower triangle is `entry(row, column)`.
    pub fn from_fn(dim: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let stride = dim.max(1).next_multiple_of(LINE);
        let mut entries = Aligned::zeros(dim * stride);
        for column in 0..dim {
            for row in column..dim {
                let value = entry(row, column);
                entries[row * stride + column] = value;
                entries[column * stride + row] = value;
            }
        }
        let (gain, scaled_gain) = (Aligned::zeros(stride), Aligned::zeros(stride));
        Self {
            dim,
            stride,
            entries,
            gain,
            scaled_gain,
            second: [(); 2].map(|()| Aligned::zeros(stride)),
        }
    }

    /// `value` times the identity.
    pub fn scaled_identity(dim: usize, value: f64) -> Self {
        Self::from_fn(dim, |row, column| if row == column { value } else { 0.0 })
    }

    /// The number of rows and of columns.
    #[inline]
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// One row of P.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.entries[row * self.stride..][..self.dim]
    }

    /// P s for the last `s` given to [`update`](Self::update), with P as it was before.
    #[inline]
    pub fn gain(&self) -> &[f64] {
        &self.gain[..self.dim]
    }

    /// Multiplies P by `factor`.
    pub fn scale(&mut self, factor: f64) {
        vectorised!(|_| self.entries.iter_mut().for_each(|entry| *entry *= factor));
    }

    /// `out = P x`.
    pub fn apply(&mut self, x: &[f64], out: &mut [f64]) {
        assert_eq!(x.len(), self.dim);
        vectorised!(|simd| multiply(simd, &self.entries, [x], [&mut self.scaled_gain]));
        out.copy_from_slice(&self.scaled_gain[..self.dim]);
    }

    /// Adds `k · s sᵀ` to M, or removes a row if `k` is negative, without allocating.
    ///
    /// Returns 1 + k sᵀPs. If that is not positive and finite, P is unchanged.
    pub fn update(&mut self, s: &[f64], k: f64) -> Result<f64, Error> {
        assert_eq!(s.len(), self.dim);
        vectorised!(|simd| self.update_with(simd, s, k))
    }

    #[inline(always)]
    pub(crate) fn update_with<S: Simd>(
        &mut self,
        simd: S,
        s: &[f64],
        k: f64,
    ) -> Result<f64, Error> {
        multiply(simd, &self.entries, [s], [&mut self.gain]);
        let denominator = checked(1.0 + k * dot(simd, s, self.gain()))?;
        split(simd, k / denominator, &self.gain, &mut self.scaled_gain);
        subtract_outer(simd, &mut self.entries, [(&self.scaled_gain, k)]);
        Ok(denominator)
    }

    /// Two [`update`](Self::update)s in the time of little more than one, as when a row enters a
    /// window and another leaves. Returns the denominator and the gain of each.
    pub fn update_twice(
        &mut self,
        [(s, k), (t, l)]: [(&[f64], f64); 2],
    ) -> Result<[(f64, &[f64]); 2], Error> {
        assert_eq!((s.len(), t.len()), (self.dim, self.dim));
        let Self {
            dim,
            entries,
            gain,
            scaled_gain,
            second: [next_gain, next_scaled],
            ..
        } = self;
        let [first, second] = vectorised!(|simd| {
            multiply(simd, entries, [s, t], [gain, next_gain]);
            let first = checked(1.0 + k * dot(simd, s, &gain[..*dim]))?;
            // The second row meets the inverse as the first leaves it.
            axpy(
                simd,
                -k * dot(simd, t, &gain[..*dim]) / first,
                gain,
                next_gain,
            );
            let second = checked(1.0 + l * dot(simd, t, &next_gain[..*dim]))?;
            split(simd, k / first, gain, scaled_gain);
            split(simd, l / second, next_gain, next_scaled);
            subtract_outer(simd, entries, [(scaled_gain, k), (next_scaled, l)]);
            Ok::<_, Error>([first, second])
        })?;
        Ok([(first, &gain[..*dim]), (second, &next_gain[..*dim])])
    }
}

#[inline(always)]
fn checked(denominator: f64) -> Result<f64, Error> {
    let is_sound = denominator > 0.0 && denominator.is_finite();
    is_sound
        .then_some(denominator)
        .ok_or(Error::NotPositiveDefinite)
}

/// `out = √|factor| · gain`. Splitting the factor between both vectors keeps P exactly symmetric.
#[inline(always)]
fn split<S: Simd>(simd: S, factor: f64, gain: &[f64], out: &mut [f64]) {
    let root = simd.splat_f64s(factor.abs().sqrt());
    for (out, gain) in S::as_mut_simd_f64s(out)
        .0
        .iter_mut()
        .zip(S::as_simd_f64s(gain).0)
    {
        *out = simd.mul_f64s(root, *gain);
    }
}

/// Runs a panel function over the vectors that hold `$dim` values, in panels whose operands stay
/// in registers. They are about equal, as a narrow one would wait on its own sums.
macro_rules! in_panels {
    ($panel:ident::<$simd:ty, $count:ident>($($argument:expr),*), $dim:expr) => {
        let vectors = $dim.div_ceil(<$simd>::F64_LANES);
        let most = (<$simd>::REGISTER_COUNT * 3 / 4 / $count).clamp(1, 10);
        let each = vectors.div_ceil(vectors.div_ceil(most).max(1)).max(1);
        for first in (0..vectors).step_by(each) {
            match each.min(vectors - first).min(most) {
                1 => $panel::<$simd, $count, 1>($($argument),*, first),
                2 => $panel::<$simd, $count, 2>($($argument),*, first),
                3 => $panel::<$simd, $count, 3>($($argument),*, first),
                4 => $panel::<$simd, $count, 4>($($argument),*, first),
                5 => $panel::<$simd, $count, 5>($($argument),*, first),
                6 => $panel::<$simd, $count, 6>($($argument),*, first),
                7 => $panel::<$simd, $count, 7>($($argument),*, first),
                8 => $panel::<$simd, $count, 8>($($argument),*, first),
                9 => $panel::<$simd, $count, 9>($($argument),*, first),
                _ => $panel::<$simd, $count, 10>($($argument),*, first),
            }
        }
    };
}

/// `out = P x` for each of `R` vectors, as a sum of rows, which symmetry allows.
#[inline(always)]
fn multiply<S: Simd, const R: usize>(
    simd: S,
    rows: &[f64],
    x: [&[f64]; R],
    mut out: [&mut [f64]; R],
) {
    in_panels!(sum_rows::<S, R>(simd, rows, x, &mut out), x[0].len());
}

#[inline(always)]
fn sum_rows<S: Simd, const R: usize, const N: usize>(
    simd: S,
    rows: &[f64],
    x: [&[f64]; R],
    out: &mut [&mut [f64]; R],
    first: usize,
) {
    let vectors = S::as_simd_f64s(out[0]).0.len();
    let mut sums = [[simd.splat_f64s(0.0); N]; R];
    for (index, row) in S::as_simd_f64s(rows).0.chunks_exact(vectors).enumerate() {
        let row = &row[first..first + N];
        for (sums, x) in sums.iter_mut().zip(x) {
            let x = simd.splat_f64s(x[index]);
            for lane in 0..N {
                sums[lane] = simd.mul_add_e_f64s(x, row[lane], sums[lane]);
            }
        }
    }
    for (out, sums) in out.iter_mut().zip(&sums) {
        S::as_mut_simd_f64s(out).0[first..first + N].copy_from_slice(sums);
    }
}

/// Subtracts u uᵀ from P for each of `R` vectors, or adds it if the number beside u is negative.
#[inline(always)]
fn subtract_outer<S: Simd, const R: usize>(simd: S, rows: &mut [f64], u: [(&[f64], f64); R]) {
    in_panels!(
        subtract_panel::<S, R>(simd, rows, u),
        rows.len() / u[0].0.len()
    );
}

#[inline(always)]
fn subtract_panel<S: Simd, const R: usize, const N: usize>(
    simd: S,
    rows: &mut [f64],
    u: [(&[f64], f64); R],
    first: usize,
) {
    let vectors = S::as_simd_f64s(u[0].0).0.len();
    let mut panels = [[simd.splat_f64s(0.0); N]; R];
    for (panel, (u, k)) in panels.iter_mut().zip(u) {
        for (out, u) in panel
            .iter_mut()
            .zip(&S::as_simd_f64s(u).0[first..first + N])
        {
            *out = simd.mul_f64s(simd.splat_f64s(-k.signum()), *u);
        }
    }
    for (index, row) in S::as_mut_simd_f64s(rows)
        .0
        .chunks_exact_mut(vectors)
        .enumerate()
    {
        let mut factors = [simd.splat_f64s(0.0); R];
        for (factor, (u, _)) in factors.iter_mut().zip(u) {
            *factor = simd.splat_f64s(u[index]);
        }
        for (lane, entry) in row[first..first + N].iter_mut().enumerate() {
            for (factor, panel) in factors.iter().zip(&panels) {
                *entry = simd.mul_add_e_f64s(*factor, panel[lane], *entry);
            }
        }
    }
}
