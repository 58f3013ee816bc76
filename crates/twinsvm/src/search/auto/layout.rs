//! How many cells and landmarks a learned map has, and where its landmarks are drawn.

use kernels::learned::{Candidates, Geometry, LearnedMap};

use crate::data::mix;
use crate::{Dataset, Params, Result};

/// The multiply-adds that the pass over the rows may take, and those of factoring every pair.
const SUMMING_WORK: f64 = 1.4e11;
const FACTORING_WORK: f64 = 4e10;
/// The bytes that the moments and landmarks of all the cells may take.
const CELL_BYTES: usize = 48 << 20;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub cells: usize,
    /// In each cell.
    landmarks: usize,
    /// How many times narrower the kernel is than the pilot's.
    pub narrowing: f64,
}

impl Layout {
    /// The layouts worth trying for `total` rows like these, the simplest first.
    pub(super) fn choices(given: &Params, data: &Dataset, total: usize) -> Vec<Self> {
        let (classes, most) = (data.classes().len(), given.landmarks.at_most());
        let pairs = (classes * (classes - 1) / 2).max(1) as f64;
        let affordable = (SUMMING_WORK / total as f64)
            .sqrt()
            .max(256.0)
            .min((FACTORING_WORK / pairs).cbrt().max(48.0));
        let whole = Self {
            cells: 1,
            landmarks: (affordable as usize).min(640).min(most),
            narrowing: 1.0,
        };
        let landmarks = (320).min(whole.landmarks);
        let cell_bytes = 4 * landmarks * (classes * landmarks + 2 * data.rows().width());
        let cells = (data.len() / 420).min(CELL_BYTES / cell_bytes);
        if cells < 4 || classes > super::FEW_CLASSES {
            return vec![whole];
        }
        let cut = |narrowing| Self {
            cells,
            landmarks,
            narrowing,
        };
        vec![whole, cut(1.0), cut(3.0)]
    }
}

/// Rows in a geometry, each with its chance to become a landmark.
pub(super) struct Sketch<'a> {
    data: &'a Dataset<'a>,
    geometry: Geometry,
    identities: Vec<u64>,
    keys: Vec<f64>,
}

impl<'a> Sketch<'a> {
    /// Rows with large `errors` are drawn more often, as they lie where planes need detail.
    pub(super) fn new(
        data: &'a Dataset<'a>,
        geometry: Geometry,
        errors: &[f64],
        seed: u64,
    ) -> Self {
        let mean = (errors.iter().sum::<f64>() / errors.len() as f64).max(f64::MIN_POSITIVE);
        let floor = 0.1;
        let key = |(row, error): (u64, &f64)| {
            let uniform = (mix(mix(seed) ^ row) as f64 + 1.0) / 2_f64.powi(64);
            -uniform.ln() / (floor + (error / mean).sqrt())
        };
        Self {
            data,
            geometry,
            identities: data.fingerprints(seed),
            keys: (0..).zip(errors).map(key).collect(),
        }
    }

    pub(super) fn draw(&self, layout: Layout) -> Result<LearnedMap> {
        let candidates = Candidates {
            rows: self.data.rows(),
            classes: self.data.ids(),
            identities: &self.identities,
            keys: &self.keys,
        };
        Ok(LearnedMap::draw(
            self.geometry.scaled(layout.narrowing),
            candidates,
            layout.cells,
            layout.landmarks,
        )?)
    }
}
