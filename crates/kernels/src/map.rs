//! Kernel values of blocks of rows against fixed landmarks.

use linalg_core::simd::{all_finite, dot};
use linalg_core::{RowMap, Rows, products, vectorised};

use crate::{Error, Kernel, exp_in_place};

/// Beyond this γ‖x‖², expanding ‖x − z‖² into inner products cancels too many digits.
const FAR: f64 = 1e4;

/// φ(x) = K(x′, Z′), where a prime marks (x − centre) / scale.
///
/// With every training row as a landmark it is the full kernel; with fewer, the reduced one. An
/// infinite scale leaves its column out.
#[derive(Clone, Debug)]
pub struct KernelMap {
    kernel: Kernel,
    centre: Vec<f64>,
    inverse_scale: Vec<f64>,
    /// The landmarks as given, row by row.
    landmarks: Vec<f64>,
    /// Column-major rows whose inner products with [x′, ‖x′‖², 1] are the arguments of the
    /// exponential or the power.
    operands: Vec<f64>,
}

impl KernelMap {
    /// Checks the kernel and copies the landmarks, which are in the units of the rows.
    pub fn new(
        kernel: Kernel,
        landmarks: Rows,
        centre: &[f64],
        scale: &[f64],
    ) -> Result<Self, Error> {
        let (gamma, offset) = check(kernel, landmarks, centre, scale)?;
        let (count, width) = (landmarks.len(), landmarks.width());
        let mut map = Self {
            kernel,
            centre: centre.to_vec(),
            inverse_scale: scale.iter().map(|scale| scale.recip()).collect(),
            landmarks: landmarks.row_major(&mut Vec::new()).to_vec(),
            operands: vec![0.0; count * (width + 2)],
        };
        for (index, z) in map
            .extended(&map.landmarks)
            .chunks_exact(width + 2)
            .enumerate()
        {
            let (factor, last) = match kernel {
                Kernel::Gaussian { .. } => (2.0 * gamma, [-gamma, -gamma * z[width]]),
                _ => (gamma, [0.0, offset]),
            };
            for (column, value) in z[..width]
                .iter()
                .map(|z| factor * z)
                .chain(last)
                .enumerate()
            {
                map.operands[column * count + index] = value;
            }
        }
        Ok(map)
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The landmarks, in the units of the rows.
    pub fn landmarks(&self) -> Rows<'_> {
        Rows::packed(&self.landmarks, self.centre.len())
    }

    /// [x′, ‖x′‖², 1] for each row.
    fn extended(&self, rows: &[f64]) -> Vec<f64> {
        let width = self.centre.len();
        let mut extended = vec![1.0; rows.len() / width * (width + 2)];
        vectorised!(|simd| for (row, out) in rows
            .chunks_exact(width)
            .zip(extended.chunks_exact_mut(width + 2))
        {
            for (((out, x), centre), inverse) in out
                .iter_mut()
                .zip(row)
                .zip(&self.centre)
                .zip(&self.inverse_scale)
            {
                *out = (x - centre) * inverse;
            }
            out[width] = dot(simd, &out[..width], &out[..width]);
        });
        extended
    }

    /// −γ‖x′ − z′‖² from the differences themselves.
    fn exponents(&self, gamma: f64, row: &[f64], out: &mut [f64]) {
        vectorised!(
            |_| for (z, out) in self.landmarks.chunks_exact(row.len()).zip(out.iter_mut()) {
                let differences = row.iter().zip(z).zip(&self.inverse_scale);
                *out = -gamma
                    * differences
                        .map(|((x, z), inverse)| ((x - z) * inverse).powi(2))
                        .sum::<f64>();
            }
        );
    }
}

impl RowMap for KernelMap {
    fn dim(&self) -> usize {
        self.landmarks.len() / self.centre.len()
    }

    /// A row that is not finite gets features that are not finite.
    fn apply(&self, rows: &[f64], out: &mut [f64]) {
        let (width, dim) = (self.centre.len(), self.dim());
        let extended = self.extended(rows);
        let operands = Rows::column_major(&self.operands, width + 2).expect("sized in `new`");
        products(Rows::packed(&extended, width + 2), operands, out);
        match self.kernel {
            Kernel::Polynomial { degree, .. } => raise(out, degree),
            Kernel::Gaussian { gamma } => {
                let squares = extended.chunks_exact(width + 2).map(|row| row[width]);
                for ((row, out), square) in rows
                    .chunks_exact(width)
                    .zip(out.chunks_exact_mut(dim))
                    .zip(squares)
                {
                    if gamma * square <= FAR {
                        continue;
                    }
                    if all_finite(row) {
                        self.exponents(gamma, row, out)
                    } else {
                        out.fill(f64::NAN)
                    }
                }
                exp_in_place(out);
            }
        }
    }
}

/// The γ and the offset of a kernel, if it and its landmarks are sound.
pub(crate) fn check(
    kernel: Kernel,
    landmarks: Rows,
    centre: &[f64],
    scale: &[f64],
) -> Result<(f64, f64), Error> {
    let (gamma, offset, degree) = match kernel {
        Kernel::Gaussian { gamma } => (gamma, 0.0, 1),
        Kernel::Polynomial {
            gamma,
            offset,
            degree,
        } => (gamma, offset, degree),
    };
    if !(gamma > 0.0 && offset >= 0.0 && all_finite(&[gamma, offset]) && degree > 0) {
        return Err(Error::Parameter(kernel));
    }
    let (count, width) = (landmarks.len(), landmarks.width());
    let sound = count > 0
        && centre.len() == width
        && scale.len() == width
        && landmarks.check_finite().is_ok()
        && all_finite(centre)
        && scale.iter().all(|scale| *scale >= f64::MIN_POSITIVE);
    if !sound {
        return Err(Error::Landmarks);
    }
    Ok((gamma, offset))
}

/// Raises each value to a power of 1 or more by squaring, in passes that vectorise.
pub(crate) fn raise(values: &mut [f64], degree: u32) {
    const CHUNK: usize = 256;
    let mut base = [0.0; CHUNK];
    vectorised!(|_| for values in values.chunks_mut(CHUNK) {
        base[..values.len()].copy_from_slice(values);
        for bit in (0..degree.ilog2()).rev() {
            let odd = degree >> bit & 1 == 1;
            for (value, base) in values.iter_mut().zip(&base) {
                *value = *value * *value * if odd { *base } else { 1.0 };
            }
        }
    });
}
