//! How many cells and landmarks a learned map has, and where its landmarks are drawn.

use kernels::learned::{Candidates, Geometry, LearnedMap, Shape};

use super::FEW_CLASSES;
use super::metric::{Pilots, RIDGE_POWER};
use crate::features::{Learned, Scaler};
use crate::hash::mix;
use crate::{Dataset, FeatureMap, Params, Result};

/// The multiply-adds that the pass over the rows may take, and those of factoring every pair.
const SUMMING_WORK: f64 = 1.4e11;
const FACTORING_WORK: f64 = 4e10;
/// The most landmarks without cells, and in a cell.
const LANDMARKS: usize = 640;
const CELL_LANDMARKS: usize = 320;
/// The rows that are nearest to a cell. Up to so many cells are cheap, and are smaller.
const CELL_ROWS: usize = 420;
const CHEAP_CELLS: usize = 16;
const CHEAP_CELL_ROWS: usize = 260;
/// A row that the pilot gets right has this chance to be a landmark, where a typical error adds 1.
const LEAST_CHANCE: f64 = 0.1;
/// The bytes that the moments, planes and landmarks of all the cells may take.
const CELL_BYTES: usize = 48 << 20;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub cells: usize,
    /// In each cell.
    pub landmarks: usize,
    /// How many times narrower the kernel is than the pilot's.
    pub narrowing: f64,
    /// The ridge to start from, for rows of weight 1.
    pub ridge: f64,
}

impl Layout {
    /// One set of landmarks for `total` rows like these, as large as their time affords.
    pub(super) fn whole(given: &Params, data: &Dataset, total: usize) -> Self {
        let classes = data.classes().len();
        let pairs = (classes * (classes - 1) / 2).max(1) as f64;
        // A pair of classes has no use for more than a few landmarks for each of its rows.
        let by_rows = (SUMMING_WORK / total as f64)
            .sqrt()
            .min(8.0 * data.len() as f64 / classes as f64)
            .max(256.0);
        let affordable = by_rows.min((FACTORING_WORK / pairs).cbrt().max(48.0)) as usize;
        let landmarks = affordable.min(LANDMARKS).min(given.landmarks.at_most());
        Self {
            cells: 1,
            landmarks,
            narrowing: 1.0,
            ridge: 0.01,
        }
    }

    /// The same rows in cells, if they are enough. So many more landmarks suit a narrower round
    /// kernel than the pilots', and no less ridge than the `factor` that did best without cells.
    pub(super) fn cut(self, factor: f64, data: &Dataset, pilots: &Pilots) -> Option<Self> {
        let (classes, width) = (data.classes().len(), data.rows().width());
        // A cell has moments for each class, so many classes get fewer and smaller ones.
        let crowding = (classes as f64 / FEW_CLASSES as f64).max(1.0);
        let landmarks = self
            .landmarks
            .min((CELL_LANDMARKS as f64 / crowding.sqrt()) as usize);
        let planes = classes * (classes - 1);
        let cell_bytes = 4 * landmarks * (classes * landmarks + 2 * (width + planes));
        let (rows, spread) = ((data.len() as f64 / crowding) as usize, pilots.spread);
        let cells = (rows / CELL_ROWS)
            .max((rows / CHEAP_CELL_ROWS).min(CHEAP_CELLS))
            .min(CELL_BYTES / cell_bytes);
        let narrowing = match pilots.shape() {
            Shape::Round => ((3.0 * spread).clamp(1.5, 6.0) / spread).max(1.5),
            Shape::Boxy => 1.0,
        };
        let ridge = (factor.max(1.0) * self.ridge * narrowing.powf(RIDGE_POWER)).min(0.05);
        (cells >= 4 && width <= 200).then_some(Self {
            cells,
            landmarks,
            narrowing,
            ridge,
        })
    }

    pub(super) fn is_cheap(&self) -> bool {
        self.cells <= CHEAP_CELLS
    }

    /// The next kernel to try after this one did best at `factor` times its ridge, if cells are few
    /// enough for that to be cheap. A fit that wanted a large ridge has detail enough, unless it is
    /// to remember rows that `repeat`.
    pub(super) fn narrower(self, factor: f64, spread: f64, repeat: bool) -> Option<Self> {
        const STEP: f64 = 2.5;
        const LARGE_RIDGE: f64 = 0.09;
        let next = Self {
            narrowing: STEP * self.narrowing,
            ridge: (factor * self.ridge * STEP * STEP).min(0.1),
            ..self
        };
        let wants_detail = repeat || factor * self.ridge < LARGE_RIDGE;
        (self.is_cheap() && wants_detail && next.narrowing * spread < 12.0).then_some(next)
    }
}

/// Rows in a geometry, each with its chance to become a landmark.
pub(super) struct Sketch<'a> {
    data: &'a Dataset<'a>,
    geometry: Geometry,
    identities: Vec<u64>,
    keys: Vec<f64>,
    scaler: &'a Scaler,
    /// The mean weight of a row, and the number of rows that the map is for.
    unit: f64,
    total: usize,
}

impl<'a> Sketch<'a> {
    /// Rows with large `errors` are drawn more often, as they lie where planes need detail.
    pub(super) fn new(
        data: &'a Dataset<'a>,
        geometry: Geometry,
        errors: &[f64],
        seed: u64,
        (scaler, unit, total): (&'a Scaler, f64, usize),
    ) -> Self {
        let mean = (errors.iter().sum::<f64>() / errors.len() as f64).max(f64::MIN_POSITIVE);
        let key = |(row, error): (u64, &f64)| {
            let uniform = (mix(mix(seed) ^ row) as f64 + 1.0) / 2_f64.powi(64);
            -uniform.ln() / (LEAST_CHANCE + (error / mean).sqrt())
        };
        let (identities, keys) = (
            data.fingerprints(seed),
            (0..).zip(errors).map(key).collect(),
        );
        Self {
            data,
            geometry,
            identities,
            keys,
            scaler,
            unit,
            total,
        }
    }

    /// The map of this layout, with `factor` times its ridge.
    pub(super) fn map(&self, layout: Layout, factor: f64) -> Result<FeatureMap> {
        let Self {
            data,
            identities,
            keys,
            ..
        } = self;
        let candidates = Candidates {
            rows: data.rows(),
            classes: data.ids(),
            identities,
            keys,
        };
        let map = LearnedMap::draw(
            self.geometry.scaled(layout.narrowing),
            candidates,
            layout.cells,
            layout.landmarks,
        )?;
        // The floor keeps the rounding errors of many rows' moments from reaching the planes.
        let floor = 1e-11 * self.unit * (self.total / layout.cells).max(2000) as f64;
        let ridge = factor * self.unit * layout.ridge;
        Ok(FeatureMap::of_learned(
            self.scaler.clone(),
            Learned { map, ridge, floor },
        ))
    }
}
