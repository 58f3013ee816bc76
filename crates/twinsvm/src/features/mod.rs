//! What turns a caller's row into the features that planes are fitted to.

mod census;
mod landmarks;
mod scaler;

use std::sync::{Arc, OnceLock};

use kernels::KernelMap;
use linalg_core::simd::dot;
use linalg_core::{RowMap, products, vectorised};

pub(crate) use census::Census;
pub(crate) use scaler::Scaler;

use crate::{Error, Kernel, Params, Result, Rows, Scale};

/// A scaler and, with a kernel, landmarks. Models that share one can be merged.
///
/// Get one from [`Params::feature_map`] or [`Model::feature_map`](crate::Model::feature_map).
/// Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct FeatureMap(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    scaler: Scaler,
    kernel: Option<KernelMap>,
    frame: Frame,
    /// K(Z, Z), once the distance rule has needed it.
    landmark_gram: OnceLock<Vec<f64>>,
}

/// The coordinates of a model's planes. Linear features are never scaled: their units enter the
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

impl Params {
    /// The kernel for rows of this width, unless the model is linear.
    pub(crate) fn kernel_function(&self, width: usize) -> Option<kernels::Kernel> {
        let gamma = self.gamma.unwrap_or(1.0 / width as f64);
        match self.kernel.unwrap_or_default() {
            Kernel::Linear => None,
            Kernel::Rbf => Some(kernels::Kernel::Gaussian { gamma }),
            Kernel::Poly => Some(kernels::Kernel::Polynomial {
                gamma,
                offset: self.coef0,
                degree: self.degree,
            }),
        }
    }

    /// These parameters, completed, with the kernel and scaling of `map`.
    pub(crate) fn for_map(&self, map: &FeatureMap) -> Self {
        let params = self.clone().scale(map.scaler().scale);
        match map.kernel() {
            None => Self {
                gamma: None,
                ..params.kernel(Kernel::Linear)
            },
            Some(kernels::Kernel::Gaussian { gamma }) => params.kernel(Kernel::Rbf).gamma(gamma),
            Some(kernels::Kernel::Polynomial {
                gamma,
                offset,
                degree,
            }) => params
                .kernel(Kernel::Poly)
                .gamma(gamma)
                .coef0(offset)
                .degree(degree),
        }
        .completed()
    }
}

impl FeatureMap {
    pub(crate) fn new(scaler: Scaler, kernel: Option<(kernels::Kernel, Rows)>) -> Result<Self> {
        let (zeros, standard) = (
            vec![0.0; scaler.mean.len()],
            scaler.scale == Scale::Standard,
        );
        let (kernel, frame) = match kernel {
            Some((kernel, landmarks)) => {
                let centre = if scaler.centres_for(kernel) {
                    &scaler.mean
                } else {
                    &zeros
                };
                let map = KernelMap::new(kernel, landmarks, centre, &scaler.deviation)?;
                (Some(map), Frame::plain(landmarks.len(), false))
            }
            None => {
                let anchor = if standard {
                    zeros
                } else {
                    scaler.mean.iter().map(|mean| -mean).collect()
                };
                (
                    None,
                    Frame {
                        origin: scaler.mean.clone(),
                        unit: scaler.deviation.clone(),
                        anchor,
                        linear: true,
                    },
                )
            }
        };
        Ok(Self(Arc::new(Inner {
            scaler,
            kernel,
            frame,
            landmark_gram: OnceLock::new(),
        })))
    }

    /// The same scaler and kernel with landmarks of the caller's choice, in the caller's units.
    pub fn with_landmarks<'a>(&self, landmarks: impl Into<Rows<'a>>) -> Result<Self> {
        let landmarks = landmarks.into();
        self.check_width(landmarks)?;
        let kernel = self.kernel().ok_or_else(|| {
            Error::parameter("kernel", "rbf or poly to have landmarks", Kernel::Linear)
        })?;
        Self::new(self.scaler().clone(), Some((kernel, landmarks)))
    }

    /// The same scaler with the γ of `params`, and at most as many landmarks as they allow.
    pub(crate) fn resized(&self, params: &Params) -> Result<Self> {
        let first = |rows: Rows<'_>| 0..params.landmarks.at_most().min(rows.len());
        let landmarks = self.landmarks().map(|rows| rows.range(first(rows)));
        Self::new(
            self.scaler().clone(),
            params.kernel_function(self.width()).zip(landmarks),
        )
    }

    pub(crate) fn centres_rows(&self) -> bool {
        self.kernel()
            .is_some_and(|kernel| self.scaler().centres_for(kernel))
    }

    /// The number of columns in a row.
    pub fn width(&self) -> usize {
        self.0.scaler.mean.len()
    }

    /// The number of features: columns if linear, else landmarks.
    pub fn dim(&self) -> usize {
        self.0.frame.origin.len()
    }

    /// The mean of each column in the rows that the map was made from.
    pub fn mean(&self) -> &[f64] {
        &self.0.scaler.mean
    }

    /// What each column is divided by: its standard deviation, 1 if it is unscaled or an indicator,
    /// and if it is constant its size, or at least 1.
    pub fn deviation(&self) -> &[f64] {
        &self.0.scaler.deviation
    }

    /// The landmarks, in the caller's units, if there is a kernel.
    pub fn landmarks(&self) -> Option<Rows<'_>> {
        self.0.kernel.as_ref().map(KernelMap::landmarks)
    }

    pub(crate) fn scaler(&self) -> &Scaler {
        &self.0.scaler
    }

    pub(crate) fn kernel(&self) -> Option<kernels::Kernel> {
        self.0.kernel.as_ref().map(KernelMap::kernel)
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.0.frame
    }

    pub(crate) fn row_map(&self) -> Option<&dyn RowMap> {
        self.0.kernel.as_ref().map(|map| map as &dyn RowMap)
    }

    pub(crate) fn check_width(&self, rows: Rows) -> Result<()> {
        let (given, expected) = (rows.width(), self.width());
        if given == expected {
            Ok(())
        } else {
            Err(Error::Width { given, expected })
        }
    }

    /// The features of `rows`, measured from the frame's origin and stored in `out`.
    pub(crate) fn features<'o>(
        &self,
        rows: Rows,
        scratch: &mut Vec<f64>,
        out: &'o mut Vec<f64>,
    ) -> Rows<'o> {
        let Some(map) = &self.0.kernel else {
            return rows.minus(&self.0.frame.origin, out);
        };
        out.resize(rows.len() * self.dim(), 0.0);
        map.apply(rows.row_major(scratch), out);
        Rows::packed(out, self.dim())
    }

    /// ‖w‖ for each row w of `weights`: in scaled units if linear, else in the kernel's space.
    pub(crate) fn norms(&self, weights: Rows) -> Vec<f64> {
        let (dim, mut scratch) = (self.dim(), Vec::new());
        let each = weights.row_major(&mut scratch).chunks_exact(dim);
        let Some(landmarks) = self.landmarks() else {
            let square = |(w, unit): (&f64, &f64)| (w * unit).powi(2);
            return each
                .map(|w| {
                    w.iter()
                        .zip(self.deviation())
                        .map(square)
                        .sum::<f64>()
                        .sqrt()
                })
                .collect();
        };
        let gram = self.0.landmark_gram.get_or_init(|| {
            let mut gram = Vec::new();
            self.features(landmarks, &mut Vec::new(), &mut gram);
            gram
        });
        let mut mapped = vec![0.0; weights.len() * dim];
        products(weights, Rows::packed(gram, dim), &mut mapped);
        let norm = |(w, mapped): (&[f64], &[f64])| {
            vectorised!(|simd| dot(simd, w, mapped)).max(0.0).sqrt()
        };
        each.zip(mapped.chunks_exact(dim)).map(norm).collect()
    }
}

impl PartialEq for FeatureMap {
    fn eq(&self, other: &Self) -> bool {
        fn landmarks(map: &FeatureMap) -> Option<&[f64]> {
            map.landmarks().and_then(|rows| rows.as_slice())
        }
        Arc::ptr_eq(&self.0, &other.0)
            || (self.scaler() == other.scaler()
                && self.kernel() == other.kernel()
                && landmarks(self) == landmarks(other))
    }
}
