//! Kernel values against sparse landmarks, in time that follows the non-zeros.

use linalg_core::{OwnedRows, RowMap, Rows};

use crate::map::{check, raise};
use crate::{Error, Kernel, exp_in_place};

/// The features of a [`KernelMap`](crate::KernelMap), from an index of the landmarks by column.
/// It can also give each row length 1, after the scales.
#[derive(Clone, Debug)]
pub struct SparseKernelMap {
    kernel: Kernel,
    landmarks: OwnedRows,
    inverse_scale: Vec<f64>,
    unit_rows: bool,
    /// The scaled centre, which only a polynomial sees, and its squared length.
    centre: (Vec<f64>, f64),
    /// Column `j` has the landmarks and scaled values at `starts[j]..starts[j + 1]`.
    starts: Vec<usize>,
    postings: Vec<(u32, f64)>,
    /// What each landmark adds to its inner product with any row.
    terms: Vec<f64>,
}

impl SparseKernelMap {
    /// Checks the kernel and copies the landmarks, which are in the units of the rows.
    pub fn new(
        kernel: Kernel,
        landmarks: Rows,
        centre: &[f64],
        scale: &[f64],
        unit_rows: bool,
    ) -> Result<Self, Error> {
        check(kernel, landmarks, centre, scale)?;
        let centre: Vec<f64> = centre
            .iter()
            .zip(scale)
            .map(|(centre, scale)| centre / scale)
            .collect();
        let square = centre.iter().map(|value| value * value).sum();
        let mut map = Self {
            kernel,
            landmarks: OwnedRows::sparse(landmarks),
            inverse_scale: scale.iter().map(|scale| scale.recip()).collect(),
            unit_rows,
            centre: (centre, square),
            starts: Vec::new(),
            postings: Vec::new(),
            terms: Vec::new(),
        };
        let mut entries = Vec::new();
        for landmark in 0..landmarks.len() {
            let post = |column, value| entries.push((column, (landmark as u32, value)));
            let term = map.scaled(map.landmarks.rows(), landmark, post);
            map.terms.push(term);
        }
        entries.sort_by_key(|(column, _)| *column);
        map.starts = vec![0; scale.len() + 1];
        entries
            .iter()
            .for_each(|(column, _)| map.starts[column + 1] += 1);
        (0..scale.len()).for_each(|column| map.starts[column + 1] += map.starts[column]);
        map.postings = entries.into_iter().map(|(_, posting)| posting).collect();
        Ok(map)
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The landmarks, in the units of the rows.
    pub fn landmarks(&self) -> Rows<'_> {
        self.landmarks.rows()
    }

    /// Shows `visit` the scaled non-zeros of a row x, and returns its term t(x). Then
    /// x · z + t(x) + t(z) is −½‖x − z‖² for the Gaussian, and else the product about the centre.
    fn scaled(&self, rows: Rows, row: usize, mut visit: impl FnMut(usize, f64)) -> f64 {
        let factor = match self.unit_rows {
            true => rows.inverse_length(row, Some(&self.inverse_scale)),
            false => 1.0,
        };
        let (is_gaussian, (centre, square)) =
            (matches!(self.kernel, Kernel::Gaussian { .. }), &self.centre);
        let mut term = if is_gaussian { 0.0 } else { 0.5 * square };
        rows.each_nonzero(row, |column, value| {
            let value = factor * value * self.inverse_scale[column];
            term -= value
                * if is_gaussian {
                    0.5 * value
                } else {
                    centre[column]
                };
            visit(column, value);
        });
        term
    }
}

impl RowMap for SparseKernelMap {
    fn dim(&self) -> usize {
        self.terms.len()
    }

    fn apply(&self, rows: &[f64], out: &mut [f64]) {
        self.apply_to(
            Rows::packed(rows, self.inverse_scale.len()),
            &mut Vec::new(),
            out,
        );
    }

    /// A row that is not finite gets features that are not finite.
    fn apply_to(&self, rows: Rows, _: &mut Vec<f64>, out: &mut [f64]) {
        for (row, out) in out.chunks_exact_mut(self.dim()).enumerate() {
            out.copy_from_slice(&self.terms);
            let term = self.scaled(rows, row, |column, value| {
                for &(landmark, z) in &self.postings[self.starts[column]..self.starts[column + 1]] {
                    out[landmark as usize] += value * z;
                }
            });
            match self.kernel {
                _ if !term.is_finite() => out.fill(f64::NAN),
                Kernel::Gaussian { gamma } => {
                    out.iter_mut()
                        .for_each(|sum| *sum = 2.0 * gamma * (*sum + term).min(0.0));
                    exp_in_place(out);
                }
                Kernel::Polynomial {
                    gamma,
                    offset,
                    degree,
                } => {
                    out.iter_mut()
                        .for_each(|sum| *sum = gamma * (*sum + term) + offset);
                    raise(out, degree);
                }
            }
        }
    }
}
