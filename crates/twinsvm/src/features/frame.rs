//! The coordinates of a model's planes.

use linalg_core::vectorised;

/// Linear features are never scaled: their units enter the
/// ridge instead, which is the same model.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    /// Planes measure features from here.
    pub origin: Vec<f64>,
    /// The unit of each feature.
    pub unit: Vec<f64>,
    /// Where the penalised bias is measured, from the origin.
    pub anchor: Vec<f64>,
    /// Whether the features are the columns, rather than kernel values.
    pub linear: bool,
}

impl Frame {
    /// Features in their own units, measured from zero.
    pub(crate) fn plain(dim: usize, linear: bool) -> Self {
        Self {
            origin: vec![0.0; dim],
            unit: vec![1.0; dim],
            anchor: vec![0.0; dim],
            linear,
        }
    }

    /// Replaces `out` by [x − origin; 1] for each row x of `features`.
    pub(crate) fn extend(&self, features: &[f64], out: &mut Vec<f64>) {
        let dim = self.origin.len();
        out.resize(features.len() / dim * (dim + 1), 1.0);
        vectorised!(|simd| for (row, out) in features
            .chunks_exact(dim)
            .zip(out.chunks_exact_mut(dim + 1))
        {
            linalg_core::simd::subtract(simd, row, &self.origin, &mut out[..dim]);
            out[dim] = 1.0;
        });
    }
}
