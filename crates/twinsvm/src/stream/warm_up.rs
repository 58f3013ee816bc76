//! The start of a stream, while its rows are too few to fix a feature map.

use std::collections::HashSet;

use crate::model::Stage;
use crate::{Dataset, Landmarks, Model, Params, Result};

/// A young stream keeps its map provisional for at least this many rows.
const WARM_UP_ROWS: usize = 256;
/// And until a second class has this many and half the warm-up's rows differ, unless that takes a
/// hundred warm-ups.
const WARM_UP_CLASS_ROWS: f64 = 10.0;
/// A provisional map is made anew at every row up to this many, and then at each doubling.
const ALWAYS_REMAP_ROWS: usize = 32;

impl Params {
    /// Starts a stream from as little as one row.
    ///
    /// So few rows would give a useless scaler and landmarks, so the model holds its rows and
    /// makes its feature map anew as they grow. This warm-up lasts until a window is full, or there
    /// are 256 rows, as many as the landmarks, half as many that differ, and ten of a second class.
    ///
    /// After it, the map changes only if a column's deviation moves by 40%, or a class has under
    /// half of the landmarks that it is due. For that a kernel without a window goes on holding
    /// its rows, up to a hundred warm-ups or 2²² numbers, and its map is then fixed. A linear
    /// stream holds them too if it has a text column, for [`Model::admitting`].
    pub fn start_stream(&self, data: &Dataset) -> Result<Model> {
        self.check_incremental()?;
        self.start_admitted(&*self.admit(data)?)
    }

    pub(super) fn start_admitted(&self, data: &Dataset) -> Result<Model> {
        let mut model = self.fit_on(None, data, false)?;
        model.origin.default_gamma = self.gamma.is_none();
        Ok(match self.auto_window {
            true => model,
            false if self.is_warm(data) => model.watching(data),
            false => model.warming_up(data),
        })
    }

    pub(super) fn warm_up_rows(&self) -> usize {
        let landmarks = match self.landmarks {
            _ if self.is_linear() => 0,
            Landmarks::All => Landmarks::default().at_most(),
            Landmarks::Count(count) => count,
        };
        WARM_UP_ROWS
            .max(landmarks)
            .min(self.window.unwrap_or(usize::MAX))
    }

    /// Whether `data` is enough to fix a feature map.
    pub(super) fn is_warm(&self, data: &Dataset) -> bool {
        if self.window.is_some_and(|window| data.count() >= window) {
            return true;
        }
        let needed = WARM_UP_CLASS_ROWS.min(self.warm_up_rows() as f64 / 10.0);
        let classes = data
            .members()
            .iter()
            .filter(|rows| rows.len() as f64 >= needed)
            .count();
        // An idle sensor repeats one row, which says nothing of the scale.
        let (mut distinct, hashes) = (HashSet::new(), data.fingerprints(0));
        let varied = (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .any(|row| {
                distinct.insert(hashes[row]);
                2 * distinct.len() >= self.warm_up_rows()
            });
        data.count()
            >= self
                .warm_up_rows()
                .saturating_mul(if classes >= 2 && varied { 1 } else { 100 })
    }
}

impl Model {
    /// Whether this is a stream in its warm-up, whose feature map is sure to change.
    pub fn is_provisional(&self) -> bool {
        self.stage == Stage::WarmingUp
    }

    /// The model of `data`, as a young stream.
    pub(super) fn warming_up(self, data: &Dataset) -> Self {
        Self {
            stage: Stage::WarmingUp,
            store: self.store.map(|store| store.holding(data)),
            ..self
        }
    }

    /// Whether learning `data`, while `expired` rows leave the window, calls for a new map.
    pub(super) fn renews_map(&self, data: &Dataset, expired: usize) -> bool {
        let (before, warm_up) = (self.rows as usize, self.params.warm_up_rows());
        let len = before + data.count();
        let is_new = |label| self.classes.binary_search(label).is_err();
        self.is_provisional()
            && (data.classes().iter().any(is_new)
                || len <= ALWAYS_REMAP_ROWS
                || len.ilog2() > before.max(1).ilog2()
                || len / warm_up > before / warm_up
                || expired > 0)
    }
}
