//! The inverse of a symmetric matrix under rank-one changes.

use pulp::Simd;

use crate::simd::{Aligned, LINE};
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
        vectorised!(|simd| multiply(simd, &self.entries, x, &mut self.scaled_gain));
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
        multiply(simd, &self.entries, s, &mut self.gain);
        let denominator = 1.0 + k * crate::simd::dot(simd, s, self.gain());
        if !(denominator > 0.0 && denominator.is_finite()) {
            return Err(Error::NotPositiveDefinite);
        }
        // Splitting the factor between both vectors keeps P exactly symmetric.
        let root = simd.splat_f64s((k.abs() / denominator).sqrt());
        let scaled = S::as_mut_simd_f64s(&mut self.scaled_gain).0;
        for (scaled, gain) in scaled.iter_mut().zip(S::as_simd_f64s(&self.gain).0) {
            *scaled = simd.mul_f64s(root, *gain);
        }
        let sign = -k.signum();
        let (rows, scaled) = (&mut *self.entries, &*self.scaled_gain);
        in_panels!(
            add_outer::<S>(simd, rows, scaled, sign),
            S::as_simd_f64s(scaled).0.len()
        );
        Ok(denominator)
    }
}

/// Runs a panel function over all the vectors of a row, up to eight at a time, so that a panel's
/// operands stay in registers.
macro_rules! in_panels {
    ($panel:ident::<$simd:ty>($($argument:expr),*), $vectors:expr) => {
        let vectors = $vectors;
        for first in (0..vectors).step_by(8) {
            match vectors - first {
                1 => $panel::<$simd, 1>($($argument),*, first),
                2 => $panel::<$simd, 2>($($argument),*, first),
                3 => $panel::<$simd, 3>($($argument),*, first),
                4 => $panel::<$simd, 4>($($argument),*, first),
                5 => $panel::<$simd, 5>($($argument),*, first),
                6 => $panel::<$simd, 6>($($argument),*, first),
                7 => $panel::<$simd, 7>($($argument),*, first),
                _ => $panel::<$simd, 8>($($argument),*, first),
            }
        }
    };
}
use in_panels;

/// `out = P x`, as a sum of rows, which symmetry allows.
#[inline(always)]
fn multiply<S: Simd>(simd: S, rows: &[f64], x: &[f64], out: &mut [f64]) {
    in_panels!(
        sum_rows::<S>(simd, rows, x, out),
        S::as_simd_f64s(out).0.len()
    );
}

#[inline(always)]
fn sum_rows<S: Simd, const N: usize>(
    simd: S,
    rows: &[f64],
    x: &[f64],
    out: &mut [f64],
    first: usize,
) {
    let out = S::as_mut_simd_f64s(out).0;
    let mut sums = [simd.splat_f64s(0.0); N];
    for (row, x) in S::as_simd_f64s(rows).0.chunks_exact(out.len()).zip(x) {
        let (row, x) = (&row[first..first + N], simd.splat_f64s(*x));
        for lane in 0..N {
            sums[lane] = simd.mul_add_e_f64s(x, row[lane], sums[lane]);
        }
    }
    out[first..first + N].copy_from_slice(&sums);
}

#[inline(always)]
fn add_outer<S: Simd, const N: usize>(
    simd: S,
    rows: &mut [f64],
    u: &[f64],
    sign: f64,
    first: usize,
) {
    let vectors = S::as_simd_f64s(u).0;
    let mut panel = [simd.splat_f64s(0.0); N];
    panel.copy_from_slice(&vectors[first..first + N]);
    for (row, u) in S::as_mut_simd_f64s(rows)
        .0
        .chunks_exact_mut(vectors.len())
        .zip(u)
    {
        let (row, u) = (&mut row[first..first + N], simd.splat_f64s(sign * u));
        for lane in 0..N {
            row[lane] = simd.mul_add_e_f64s(u, panel[lane], row[lane]);
        }
    }
}
