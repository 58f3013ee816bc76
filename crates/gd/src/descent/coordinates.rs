//! The coordinates that a descent runs in: z = [(x − centre) · scale, bias, 0, …].

use linalg_core::simd::{Aligned, LINE};
use linalg_core::{Rows, Spread};
use pulp::Simd;

use super::Descent;
use crate::error::{Error, Result};

pub(super) struct Coordinates {
    centre: Vec<f64>,
    scale: Vec<f64>,
    /// The constant column: 1 with a bias, else 0.
    bias: f64,
}

impl Coordinates {
    /// The rows as given if the caller chose the step. Otherwise each column gets a curvature of
    /// 1, penalty included, which changes the path of the descent but not its optimum.
    pub(super) fn new(settings: &Descent, rows: Rows) -> Result<Self> {
        let mut centre = vec![0.0; rows.width()];
        let mut scale = vec![1.0; rows.width()];
        if settings.step.is_none() {
            let ridge = settings.l2 / rows.len() as f64;
            let spread = Spread::of_rows(rows, None).map_err(|error| match error {
                linalg_core::Error::OutOfRange { .. } => Error::Overflow,
                other => other.into(),
            })?;
            for (j, (mean, scatter)) in spread.mean.into_iter().zip(spread.scatter).enumerate() {
                let (shift, rest) = if settings.bias {
                    (mean, 0.0)
                } else {
                    (0.0, mean)
                };
                let curvature = scatter / spread.weight + rest * rest + ridge;
                centre[j] = shift;
                scale[j] = match curvature {
                    0.0 => 0.0,
                    f64::INFINITY => f64::NAN,
                    _ => curvature.sqrt().recip(),
                };
            }
        }
        Ok(Self {
            centre,
            scale,
            bias: f64::from(settings.bias),
        })
    }

    /// A z for [`write`](Self::write) to fill, with its constant part in place.
    pub(super) fn blank(&self) -> Aligned {
        let mut z = Aligned::zeros(self.dim());
        z[self.bias_index()] = self.bias;
        z
    }

    /// The length of z, padded to whole SIMD vectors.
    pub(super) fn dim(&self) -> usize {
        (self.scale.len() + 1).next_multiple_of(LINE)
    }

    pub(super) fn bias_index(&self) -> usize {
        self.scale.len()
    }

    #[inline(always)]
    pub(super) fn write<S: Simd>(&self, simd: S, row: &[f64], z: &mut [f64]) {
        let (whole, tail) = S::as_simd_f64s(row);
        let centres = S::as_simd_f64s(&self.centre).0.iter();
        let columns = centres.zip(S::as_simd_f64s(&self.scale).0);
        for ((z, x), (centre, scale)) in S::as_mut_simd_f64s(z).0.iter_mut().zip(whole).zip(columns)
        {
            *z = simd.mul_f64s(simd.sub_f64s(*x, *centre), *scale);
        }
        for j in row.len() - tail.len()..row.len() {
            z[j] = (row[j] - self.centre[j]) * self.scale[j];
        }
    }

    /// The penalty on each coordinate that equals `l2` on the caller's weights.
    pub(super) fn penalties(&self, l2: f64) -> Vec<f64> {
        self.scale.iter().map(|scale| l2 * scale * scale).collect()
    }

    /// The weights and bias in the caller's units.
    pub(super) fn restore(&self, theta: &[f64]) -> (Vec<f64>, f64) {
        let weights: Vec<f64> = theta.iter().zip(&self.scale).map(|(t, s)| t * s).collect();
        let offset: f64 = weights.iter().zip(&self.centre).map(|(w, c)| w * c).sum();
        (weights, theta[self.bias_index()] - offset)
    }
}
