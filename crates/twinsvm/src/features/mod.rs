//! What turns a caller's row into the features that planes are fitted to.

mod census;
mod frame;
mod landmarks;
mod scaler;
mod straight;
mod text;

use std::sync::{Arc, OnceLock};

use kernels::learned::LearnedMap;
use kernels::{KernelMap, SparseKernelMap};
use linalg_core::simd::dot;
use linalg_core::{RowMap, products, vectorised};

pub(crate) use census::Census;
pub(crate) use frame::Frame;
pub(crate) use scaler::Scaler;
pub(crate) use straight::Straight;
pub(crate) use text::text_scale;

use crate::calibration::Calibration;
use crate::{Dataset, Error, Kernel, Label, Params, Result, Rows, Scale};

/// A scaler and, with a kernel, landmarks. That of a tuned model also carries its calibration.
/// Models that share one can be merged.
///
/// Get one from [`Params::feature_map`] or [`Model::feature_map`](crate::Model::feature_map).
/// Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct FeatureMap {
    inner: Arc<Inner>,
    /// The cell whose features this handle gives.
    cell: usize,
    /// It is fixed as the map is, and so goes wherever the map is shared.
    pub(crate) calibration: Option<Arc<Calibration>>,
    straight: Option<Arc<Straight>>,
}

#[derive(Debug)]
struct Inner {
    scaler: Scaler,
    features: Features,
    frame: Frame,
    /// 1 / deviation, under TF-IDF.
    column_weights: Option<Vec<f64>>,
    /// K(Z, Z) of each cell, once it has been needed.
    grams: Vec<OnceLock<Arc<[f64]>>>,
}

#[derive(Debug)]
enum Features {
    Columns,
    Kernel(KernelMap),
    SparseKernel(SparseKernelMap),
    Learned(Learned),
}

/// A learned map, with the ridge that was chosen for it: ridge · wᵀK(Z, Z)w, plus a little of
/// wᵀw that is never less than floor · wᵀw.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Learned {
    pub map: LearnedMap,
    pub ridge: f64,
    pub floor: f64,
}

impl Learned {
    /// How many times the map's ridge a plane has. A method without a ridge takes the map's own.
    pub(crate) fn multiple(ridge: f64) -> f64 {
        if ridge > 0.0 { ridge } else { 1.0 }
    }
}

impl Params {
    /// The paper's kernel for rows of this width, if the model has one.
    pub(crate) fn kernel_function(&self, width: usize) -> Option<kernels::Kernel> {
        let squared_length = if self.scale.has_unit_rows() { 1 } else { width };
        let gamma = self.gamma.unwrap_or(1.0 / squared_length as f64);
        match self.kernel.unwrap_or_default() {
            Kernel::Linear | Kernel::Auto => None,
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
                ..params.kernel(map.learned().map_or(Kernel::Linear, |_| Kernel::Auto))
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
        let (features, frame) = match kernel {
            Some((kernel, landmarks)) => {
                let centre = if scaler.centres_for(kernel) {
                    &scaler.mean
                } else {
                    &zeros
                };
                let (units, unit_rows) = (&scaler.kernel_units(), scaler.scale.has_unit_rows());
                let features = match landmarks.stays_sparse() || unit_rows {
                    true => Features::SparseKernel(SparseKernelMap::new(
                        kernel, landmarks, centre, units, unit_rows,
                    )?),
                    false => Features::Kernel(KernelMap::new(kernel, landmarks, centre, units)?),
                };
                (features, Frame::plain(landmarks.len(), false))
            }
            None => {
                let anchor = if standard {
                    zeros
                } else {
                    scaler.mean.iter().map(|mean| -mean).collect()
                };
                (
                    Features::Columns,
                    Frame {
                        origin: scaler.mean.clone(),
                        unit: scaler.deviation.clone(),
                        anchor,
                        linear: true,
                    },
                )
            }
        };
        Ok(Self::of(scaler, features, frame, 1))
    }

    pub(crate) fn of_learned(scaler: Scaler, learned: Learned) -> Self {
        let (frame, cells) = (
            Frame::plain(learned.map.cell(0).dim(), false),
            learned.map.cell_count(),
        );
        Self::of(scaler, Features::Learned(learned), frame, cells)
    }

    fn of(scaler: Scaler, features: Features, frame: Frame, cells: usize) -> Self {
        let inverses = || scaler.deviation.iter().map(|unit| unit.recip()).collect();
        let inner = Arc::new(Inner {
            column_weights: (scaler.scale == Scale::Tfidf).then(inverses),
            scaler,
            features,
            frame,
            grams: vec![OnceLock::new(); cells],
        });
        Self {
            inner,
            cell: 0,
            calibration: None,
            straight: None,
        }
    }

    /// The same scaler and kernel with landmarks of the caller's choice, in the caller's units.
    pub fn with_landmarks<'a>(&self, landmarks: impl Into<Rows<'a>>) -> Result<Self> {
        let landmarks = landmarks.into();
        self.check_width(landmarks)?;
        let kernel = self.kernel().ok_or_else(|| {
            let kernel = self.learned().map_or(Kernel::Linear, |_| Kernel::Auto);
            Error::parameter("kernel", "rbf or poly to be given landmarks", kernel)
        })?;
        self.rebuilt(self.scaler().clone(), (kernel, landmarks))
    }

    /// The map of a kernel that leaves out the columns which never vary in `rows`, if that is
    /// another map. The features of those rows stay the same.
    pub(crate) fn without_idle_columns(&self, rows: Rows) -> Option<Self> {
        let (Features::Kernel(map), Scale::Standard) = (&self.inner.features, self.scaler().scale)
        else {
            return None;
        };
        let ignored = self.scaler().idle_columns(rows);
        if ignored == self.scaler().ignored {
            return None;
        }
        let scaler = Scaler {
            ignored,
            ..self.scaler().clone()
        };
        self.rebuilt(scaler, (map.kernel(), map.landmarks())).ok()
    }

    fn rebuilt(&self, scaler: Scaler, kernel: (kernels::Kernel, Rows)) -> Result<Self> {
        let map = Self::new(scaler, Some(kernel))?;
        Ok(Self {
            calibration: self.calibration.clone(),
            straight: self.straight.clone(),
            ..map
        })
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
        self.inner.scaler.mean.len()
    }

    /// The number of features: columns if linear, else the landmarks of a cell.
    pub fn dim(&self) -> usize {
        self.inner.frame.origin.len()
    }

    /// The mean of each column in the rows that the map was made from, or if rows are given
    /// length 1, the share in which it is not zero.
    pub fn mean(&self) -> &[f64] {
        &self.inner.scaler.mean
    }

    /// What each column is divided by: its standard deviation, 1 if it is unscaled or an indicator,
    /// and if it is constant its size, or at least 1. With TF-IDF it is 1 / IDF.
    pub fn deviation(&self) -> &[f64] {
        &self.inner.scaler.deviation
    }

    /// The landmarks, in the caller's units, if there is a kernel. They come cell after cell.
    pub fn landmarks(&self) -> Option<Rows<'_>> {
        match &self.inner.features {
            Features::Columns => None,
            Features::Kernel(map) => Some(map.landmarks()),
            Features::SparseKernel(map) => Some(map.landmarks()),
            Features::Learned(learned) => Some(learned.map.landmarks()),
        }
    }

    /// The number of regions that have landmarks and planes of their own. Only the kernel `auto`
    /// can have more than one.
    pub fn cell_count(&self) -> usize {
        self.inner.grams.len()
    }

    /// Whether the kernel `auto` found directions that matter, beyond how much each column does.
    pub fn mixes_columns(&self) -> bool {
        self.learned()
            .is_some_and(|learned| learned.map.geometry().mix().is_some())
    }

    /// Whether the kernel `auto` found that the classes follow rules on the columns, and so adds up
    /// the columns' differences in place of measuring a straight distance.
    pub fn is_boxy(&self) -> bool {
        self.learned()
            .is_some_and(|learned| learned.map.geometry().shape() == kernels::learned::Shape::Boxy)
    }

    pub(crate) fn calibrated(self, calibration: Option<Arc<Calibration>>) -> Self {
        Self {
            calibration,
            ..self
        }
    }

    /// The map, made from the classes of these checksums. A kernel of dense rows gets straight
    /// features for any others.
    pub(crate) fn founded_on(self, classes: impl IntoIterator<Item = u64>) -> Self {
        let is_dense = matches!(
            self.inner.features,
            Features::Kernel(_) | Features::Learned(_)
        );
        let straight = || Arc::new(Straight::new(self.scaler(), Vec::from_iter(classes)));
        Self {
            straight: is_dense.then(straight),
            ..self
        }
    }

    pub(crate) fn straight(&self) -> Option<&Straight> {
        self.straight.as_deref()
    }

    /// Whether some of `classes` came after the map, and so may get straight planes.
    pub(crate) fn has_late(&self, classes: &[Label]) -> bool {
        (self.straight())
            .is_some_and(|straight| classes.iter().any(|class| straight.is_late(class)))
    }

    pub(crate) fn cell(&self, cell: usize) -> Self {
        Self {
            cell,
            ..self.clone()
        }
    }

    /// Calls `task` in parallel for each cell, with the rows of `data` that it learns.
    pub(crate) fn each_cell<T: Send>(
        &self,
        data: &Dataset,
        task: impl Fn(usize, &Self, &Dataset) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Some(learned) = self.learned().filter(|_| self.cell_count() > 1) else {
            return Ok(vec![task(0, self, data)?]);
        };
        // A cell's own errors would count its rows from 0.
        data.rows().check_finite()?;
        let mut members = learned.map.members(data.rows(), true);
        members
            .iter_mut()
            .for_each(|rows| rows.retain(|&row| data.weight(row) > 0.0));
        let meter = data.meter("fitting cells", members.len());
        let cancel = |_| meter.poll();
        let outcomes = linalg_core::parallel::map(members.len(), usize::MAX, |cell| {
            meter.advance(1)?;
            task(
                cell,
                &self.cell(cell),
                &data.select(&members[cell]).with_progress(&cancel),
            )
        });
        outcomes.into_iter().collect()
    }

    pub(crate) fn learned(&self) -> Option<&Learned> {
        match &self.inner.features {
            Features::Learned(learned) => Some(learned),
            _ => None,
        }
    }

    pub(crate) fn scaler(&self) -> &Scaler {
        &self.inner.scaler
    }

    pub(crate) fn kernel(&self) -> Option<kernels::Kernel> {
        match &self.inner.features {
            Features::Kernel(map) => Some(map.kernel()),
            Features::SparseKernel(map) => Some(map.kernel()),
            _ => None,
        }
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.inner.frame
    }

    pub(crate) fn row_map(&self) -> Option<&dyn RowMap> {
        match &self.inner.features {
            Features::Columns => None,
            Features::Kernel(map) => Some(map),
            Features::SparseKernel(map) => Some(map),
            Features::Learned(learned) => Some(learned.map.cell(self.cell)),
        }
    }

    /// What a row is multiplied by before a linear model's planes see it.
    #[inline(always)]
    pub(crate) fn row_factor(&self, rows: Rows, row: usize) -> f64 {
        match self.inner.scaler.scale.has_unit_rows() {
            true => rows.inverse_length(row, self.inner.column_weights.as_deref()),
            false => 1.0,
        }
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
        let Some(map) = self.row_map() else {
            return rows.minus(&self.inner.frame.origin, out);
        };
        out.resize(rows.len() * self.dim(), 0.0);
        map.apply_to(rows, scratch, out);
        Rows::packed(out, self.dim())
    }

    /// K(Z, Z) of this cell, if there is a kernel.
    pub(crate) fn gram(&self) -> Option<&Arc<[f64]>> {
        let landmarks = self
            .landmarks()?
            .range(self.cell * self.dim()..(self.cell + 1) * self.dim());
        Some(self.inner.grams[self.cell].get_or_init(|| {
            let mut gram = Vec::new();
            self.features(landmarks, &mut Vec::new(), &mut gram);
            gram.into()
        }))
    }

    /// ‖w‖ for each row w of `weights`: in scaled units if linear, else in the kernel's space.
    pub(crate) fn norms(&self, weights: Rows) -> Vec<f64> {
        let (dim, mut scratch) = (self.dim(), Vec::new());
        let each = weights.row_major(&mut scratch).chunks_exact(dim);
        let Some(gram) = self.gram() else {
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
        Arc::ptr_eq(&self.inner, &other.inner)
            || (self.scaler() == other.scaler()
                && self.kernel() == other.kernel()
                && self.learned() == other.learned()
                && self.landmarks() == other.landmarks())
    }
}
