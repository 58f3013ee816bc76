//! After its warm-up, a stream keeps its feature map until the rows outgrow it: a class comes
//! late, or a column wakes up.
//!
//! A linear map can be made again from the moments. A kernel needs the rows, so the stream holds
//! them up to a limit, and its map is then fixed. A new category needs them in either case.

use std::collections::HashMap;

use crate::data::fingerprints;
use crate::features::Census;
use crate::model::Stage;
use crate::schema::Schema;
use crate::store::{Store, dataset};
use crate::{Dataset, FeatureMap, Model, Result, Rows, Scale};

/// A column has outgrown its scale when its deviation has changed by this factor.
const RESCALING: f64 = 1.4;
/// The most numbers in the rows that are held for watching.
const MOST_NUMBERS: usize = 1 << 22;

/// How far some rows go before the map is due for review.
pub(super) struct Lookout {
    /// How many of the first rows pass without one.
    pub quiet: usize,
    /// The surprise after all the rows, which a review sets back to zero.
    pub surprise: Vec<f64>,
}

impl Model {
    /// The model of `data`, as a stream whose warm-up is over.
    pub(super) fn watching(mut self, data: &Dataset) -> Self {
        let (is_linear, has_room) = (self.params.is_linear(), self.has_room_for_rows());
        if !is_linear && !has_room {
            self.settle(data.rows());
            return self;
        }
        let needs_rows =
            has_room && (!is_linear || self.schema.as_ref().is_some_and(Schema::is_open));
        Self {
            stage: Stage::Watching(vec![0.0; self.map.width() + 1]),
            store: self.store.map(|store| {
                if needs_rows {
                    store.holding(data)
                } else {
                    store
                }
            }),
            ..self
        }
    }

    /// Fixes a kernel's map. A column that has slept through all the `rows` can no longer get a
    /// scale, and without one it could drown the others when it wakes.
    fn settle(&mut self, rows: Rows) {
        self.stage = Stage::Settled;
        if let Some(map) = self.map.without_idle_columns(rows) {
            self.map = map;
        }
    }

    fn has_room_for_rows(&self) -> bool {
        let most = self
            .params
            .warm_up_rows()
            .saturating_mul(100)
            .min(MOST_NUMBERS / self.map.width());
        self.params.window.is_some() || self.rows <= most as u64
    }

    /// Surprise sums how much each row adds, as a share, to each column's variance and, in the last
    /// place, to its own class. A review is due when any sum reaches 1, which in a steady stream
    /// happens a few times each time it doubles.
    pub(super) fn look_out(&self, data: &Dataset) -> Lookout {
        let Stage::Watching(surprise) = &self.stage else {
            return Lookout {
                quiet: data.len(),
                surprise: Vec::new(),
            };
        };
        let moments = self.moments().ok();
        let weight = |label| moments.map_or(0.0, |moments| moments.weight(label));
        let mut classes: Vec<f64> = data.classes().iter().map(weight).collect();
        let (mut surprise, mut scratch) = (surprise.clone(), Vec::new());
        let (mut rows, window) = (self.rows as usize, self.params.window.unwrap_or(usize::MAX));
        let (mean, deviation, width) = (self.map.mean(), self.map.deviation(), self.map.width());
        for row in (0..data.len()).filter(|&row| data.weight(row) > 0.0) {
            rows = window.min(rows + 1);
            let class = &mut classes[data.ids()[row] as usize];
            *class += data.weight(row);
            surprise[width] += data.weight(row) / *class;
            // Without scaling, no column can outgrow the map.
            if self.params.scale == Scale::Standard {
                let columns = data
                    .rows()
                    .row(row, &mut scratch)
                    .iter()
                    .zip(mean)
                    .zip(deviation);
                for (sum, ((x, mean), deviation)) in surprise.iter_mut().zip(columns) {
                    *sum += ((x - mean) / deviation).powi(2) / rows as f64;
                }
            }
            if !surprise.iter().all(|sum| *sum < 1.0) {
                return Lookout {
                    quiet: row,
                    surprise: vec![0.0; width + 1],
                };
            }
        }
        Lookout {
            quiet: data.len(),
            surprise,
        }
    }

    /// Goes on from `surprise` after an update, or stops watching and lets the rows go.
    pub(super) fn keep_watch(&mut self, surprise: Vec<f64>) {
        // A warm-up that has just ended has no surprise yet.
        if surprise.is_empty() || !matches!(self.stage, Stage::Watching(_)) {
            return;
        }
        self.stage = Stage::Watching(surprise);
        if !self.has_room_for_rows() {
            if let Some(held) = self.held().filter(|_| !self.params.is_linear()) {
                self.settle(dataset(&held.0).rows());
            }
            self.store = self.store.take().map(|store| store.released(&self.params));
        }
    }

    /// Whether the map of `data`, which is all the rows, would be clearly better than this one.
    pub(super) fn is_outgrown_by(&self, data: &Dataset) -> Result<bool> {
        // A learned map gains from every row, and reviews are rare enough.
        if self.params.is_learned() {
            return Ok(true);
        }
        let fresh = Census::map_of(&self.params, data)?;
        let (Some(ours), Some(theirs)) = (self.map.landmarks(), fresh.landmarks()) else {
            return Ok(self.is_rescaled_by(&fresh));
        };
        let owners: HashMap<u64, u32> = data
            .fingerprints(0)
            .into_iter()
            .zip(data.ids().iter().copied())
            .collect();
        let by_class = |landmarks: Rows| {
            let mut counts = vec![0_usize; data.classes().len()];
            fingerprints(landmarks, 0)
                .iter()
                .filter_map(|hash| owners.get(hash))
                .for_each(|&class| counts[class as usize] += 1);
            counts
        };
        let mut counts = by_class(ours).into_iter().zip(by_class(theirs));
        Ok(self.is_rescaled_by(&fresh) || counts.any(|(ours, theirs)| 2 * ours < theirs))
    }

    fn is_rescaled_by(&self, fresh: &FeatureMap) -> bool {
        let mut columns = self.map.deviation().iter().zip(fresh.deviation());
        columns.any(|(ours, theirs)| ours.max(*theirs) > RESCALING * ours.min(*theirs))
    }

    /// The linear model on the scaler of all its rows, if that is clearly another.
    pub(super) fn rescaled(&self) -> Option<Self> {
        let store @ Store::Moments(moments, _) = self.store.as_ref()? else {
            return None;
        };
        let map = moments
            .linear_map(&self.params, self.schema.as_ref())
            .ok()?;
        if !self.is_rescaled_by(&map) {
            return None;
        }
        let model = Self::of_store(&self.params, &map, store.clone(), self.rows).ok()?;
        Some(Self {
            stage: self.stage.clone(),
            ..self.continued_by(model)
        })
    }
}
