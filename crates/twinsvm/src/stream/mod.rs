//! Learning, forgetting and merging, each equal to a fresh fit on the same feature map.

mod adopt;
mod held;
mod prequential;

use std::collections::HashSet;

use linalg_core::Change;

use adopt::FEW_ROWS;
pub(crate) use adopt::Update;
pub(crate) use held::{Held, HeldRow, dataset};

use crate::landmarks::fingerprint;
use crate::tally::Tally;
use crate::{Dataset, Error, FeatureMap, Landmarks, Method, Model, Params, Result, Rows};

/// A young stream keeps its map provisional for at least this many rows.
const WARM_UP_ROWS: usize = 256;
/// And until a second class has this many and half the warm-up's rows differ, unless that takes a
/// hundred warm-ups.
const WARM_UP_CLASS_ROWS: f64 = 10.0;
/// A provisional map is made anew at every row up to this many, and then at each doubling.
const ALWAYS_REMAP_ROWS: usize = 32;

/// What a model remembers beyond its planes. A predict-only model has none of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// Absent for very wide data, which is held instead.
    pub tally: Option<Tally>,
    pub held: Option<Held>,
    /// Whether the feature map may still change.
    pub provisional: bool,
}

impl Params {
    /// Starts a stream from as little as one row.
    ///
    /// So few rows would give a useless scaler and landmarks, so the model holds its rows and
    /// makes its feature map anew as they grow. The map is fixed once there are 256 rows, as many
    /// as the landmarks, half as many that differ, and ten of a second class: see
    /// [`Model::is_provisional`].
    pub fn start_stream(&self, data: &Dataset) -> Result<Model> {
        self.check_incremental()?;
        data.check_classes(false)?;
        let mut model = self.build(None, data)?;
        if !self.is_warm(data) {
            model.memory.provisional = true;
            model.memory.held.get_or_insert_with(|| Held::of(data));
        }
        Ok(model)
    }

    fn warm_up_rows(&self) -> usize {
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
    fn is_warm(&self, data: &Dataset) -> bool {
        let needed = WARM_UP_CLASS_ROWS.min(self.warm_up_rows() as f64 / 10.0);
        let classes = data
            .members()
            .iter()
            .filter(|rows| rows.len() as f64 >= needed)
            .count();
        // An idle sensor repeats one row, which says nothing of the scale.
        let (mut distinct, mut scratch) = (HashSet::new(), Vec::new());
        let varied = (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .any(|row| {
                distinct.insert(fingerprint(data.rows().row(row, &mut scratch), 0));
                2 * distinct.len() >= self.warm_up_rows()
            });
        data.count()
            >= self
                .warm_up_rows()
                .saturating_mul(if classes >= 2 && varied { 1 } else { 100 })
    }
}

impl Model {
    /// Whether this is a young stream whose feature map will still change.
    pub fn is_provisional(&self) -> bool {
        self.memory.provisional
    }

    /// Learns more rows, of old classes or new. With a window, the oldest rows leave.
    ///
    /// A few rows take Sherman–Morrison steps, and many go through the moments.
    pub fn learn(&mut self, data: &Dataset) -> Result<()> {
        self.check_update(data)?;
        if data.count() == 0 {
            return Ok(());
        }
        let Some(mut held) = self.memory.held.take() else {
            return self.apply(Some(data), None, data.len() <= FEW_ROWS);
        };
        let (before, arriving) = (held.len(), Held::of(data));
        held.0.extend(arriving.0);
        let expired = held
            .len()
            .saturating_sub(self.params.window.unwrap_or(usize::MAX));
        match self.learn_held(data, &held, expired) {
            Ok(true) => {}
            Ok(false) => {
                held.0.drain(..expired);
                self.memory.held = Some(held);
            }
            Err(error) => {
                held.0.truncate(before);
                self.memory.held = Some(held);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Learns `data`, which ends `held`, while the first rows expire. Returns whether it built the
    /// model anew, held rows and all.
    fn learn_held(&mut self, data: &Dataset, held: &Held, expired: usize) -> Result<bool> {
        data.rows().check_finite()?;
        let (len, before, warm_up) = (held.len(), self.rows as usize, self.params.warm_up_rows());
        let new_class = data
            .classes()
            .iter()
            .any(|label| self.classes.binary_search(label).is_err());
        let remap = self.memory.provisional
            && (new_class
                || len <= ALWAYS_REMAP_ROWS
                || len.ilog2() > before.max(1).ilog2()
                || len / warm_up > before / warm_up
                || expired > 0);
        if !remap && self.memory.tally.is_some() && expired < before {
            let leaving = (expired > 0).then(|| dataset(held.0.range(..expired), self.map.width()));
            match self.apply(
                Some(data),
                leaving.as_ref().map(|rows| (rows, true)),
                data.len() <= FEW_ROWS,
            ) {
                Err(Error::LostPrecision) => {}
                outcome => return outcome.map(|()| false),
            }
        }
        let map = (!remap).then(|| self.map.clone());
        self.rebuild(map.as_ref(), held.0.range(expired..), data)
            .map(|()| true)
    }

    /// Forgets rows that were learned, with the same labels and weights. A class that loses all
    /// its rows is dropped. Unless the model holds its rows, it refuses only a removal that the
    /// moments show to be impossible: forgetting other rows that it never learned spoils it.
    ///
    /// A forgotten row also leaves the landmarks, unless it is the last. The scaler keeps its
    /// trace, so forgetting is not erasure.
    pub fn forget(&mut self, data: &Dataset) -> Result<()> {
        self.check_update(data)?;
        if data.count() == 0 {
            return Ok(());
        }
        data.rows().check_finite()?;
        let kept = self
            .memory
            .held
            .as_ref()
            .map(|held| held.without(data))
            .transpose()?;
        let smaller = self.landmarks_without(data)?;
        if self.memory.tally.is_some() && !self.memory.provisional {
            let outcome = match &smaller {
                None => self.apply(None, Some((data, kept.is_some())), data.len() <= FEW_ROWS),
                Some((map, keep)) => self.forget_landmarks(data, kept.is_some(), map, keep),
            };
            if !(kept.is_some() && matches!(outcome, Err(Error::LostPrecision))) {
                outcome?;
                // A held row goes only with all its weight, and one row's weight may be several's.
                self.rows = kept.as_ref().map_or(self.rows, |kept| kept.len() as u64);
                self.memory.held = kept;
                return Ok(());
            }
        }
        let map = smaller.map_or_else(|| self.map.clone(), |(map, _)| map);
        self.rebuild(
            (!self.memory.provisional).then_some(&map),
            &kept.unwrap_or_default().0,
            data,
        )
    }

    fn forget_landmarks(
        &mut self,
        data: &Dataset,
        known: bool,
        map: &FeatureMap,
        keep: &[bool],
    ) -> Result<()> {
        let tally = self
            .tally()?
            .without(data, self.map.row_map(), known)?
            .select(keep);
        let mut model = Self::assemble(
            &self.params,
            map,
            &[],
            self.rows.saturating_sub(data.count() as u64),
            &[],
        )?;
        model.adopt(
            tally,
            Update {
                removes: true,
                progress: data.progress,
                steps: None,
            },
        )?;
        self.replace_with(model);
        Ok(())
    }

    /// The map without the landmarks that are rows of `data`, and which stay, if any leave.
    fn landmarks_without(&self, data: &Dataset) -> Result<Option<(FeatureMap, Vec<bool>)>> {
        let Some(landmarks) = self.map.landmarks() else {
            return Ok(None);
        };
        let mut scratch = Vec::new();
        let mut hash = |rows: Rows, row| fingerprint(rows.row(row, &mut scratch), 0);
        let leaving: HashSet<u64> = (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .map(|row| hash(data.rows(), row))
            .collect();
        let mut keep: Vec<bool> = (0..landmarks.len())
            .map(|row| !leaving.contains(&hash(landmarks, row)))
            .collect();
        if !keep.contains(&true) {
            keep[landmarks.len() - 1] = true;
        }
        let staying: Vec<usize> = (0..keep.len()).filter(|&row| keep[row]).collect();
        if staying.len() == keep.len() {
            return Ok(None);
        }
        landmarks.gather(staying.into_iter(), &mut scratch);
        Ok(Some((
            self.map
                .with_landmarks(Rows::packed(&scratch, landmarks.width()))?,
            keep,
        )))
    }

    /// Takes in every row that `other` has learned. The two must share a feature map; this model's
    /// parameters apply to the result.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_learns()?;
        other.check_learns()?;
        if self.map != other.map {
            return Err(Error::Incompatible(
                "the models have different feature maps (kernel, scaler or landmarks)",
            ));
        }
        if self
            .schema
            .as_ref()
            .zip(other.schema.as_ref())
            .is_some_and(|(ours, theirs)| !ours.encodes_like(theirs))
        {
            return Err(Error::Incompatible(
                "the models read their columns differently",
            ));
        }
        if self.params.window.is_some() {
            return Err(Error::Incompatible(
                "merged rows have no place in the order of a sliding window",
            ));
        }
        let mut merged = self.accumulator();
        merged.merge(&other.accumulator())?;
        self.replace_with(merged.solve()?);
        self.report.rebuilds += other.report.rebuilds;
        if let (Some(ours), Some(theirs)) = (&mut self.schema, &other.schema) {
            theirs
                .spellings()
                .iter()
                .for_each(|spelling| ours.add_spelling(spelling));
        }
        Ok(())
    }

    /// Adds and removes rows. With rows to remove comes whether they are known to have been added.
    fn apply(
        &mut self,
        adding: Option<&Dataset>,
        removing: Option<(&Dataset, bool)>,
        by_rows: bool,
    ) -> Result<()> {
        let (mut tally, mut rows, mut steps) = (None, self.rows, Vec::new());
        if let Some(data) = adding {
            tally = Some(self.tally()?.with(data, self.map.row_map())?);
            rows += data.count() as u64;
            steps.push((data, Change::Add));
        }
        if let Some((data, known)) = removing {
            tally = Some(tally.as_ref().map_or_else(|| self.tally(), Ok)?.without(
                data,
                self.map.row_map(),
                known,
            )?);
            rows = rows.saturating_sub(data.count() as u64);
            steps.push((data, Change::Remove));
        }
        let Some(tally) = tally else { return Ok(()) };
        let progress = steps[0].0.progress;
        let update = Update {
            steps: by_rows.then_some(&steps),
            removes: removing.is_some(),
            progress,
        };
        self.adopt(tally, update).map_err(|error| match error {
            // The system had a solution before these rows.
            Error::Numerical(linalg_core::Error::NotPositiveDefinite) => Error::LostPrecision,
            other => other,
        })?;
        self.rows = rows;
        Ok(())
    }

    /// Fits afresh to held rows, on `map` or else on a new provisional one.
    fn rebuild<'r>(
        &mut self,
        map: Option<&FeatureMap>,
        rows: impl IntoIterator<Item = &'r HeldRow>,
        cause: &Dataset,
    ) -> Result<()> {
        let mut data = dataset(rows, self.map.width());
        data.progress = cause.progress;
        // The direct solve gives SMI-ILSTSVM's planes sooner.
        let method = if self.params.method == Method::SmiIlstsvm {
            Method::Ilstsvm
        } else {
            self.params.method
        };
        let params = self.params.clone().method(method);
        let model = match map {
            Some(map) => params.build(Some(map), &data)?,
            None => params.start_stream(&data)?,
        };
        let still_provisional = map.is_some() && self.memory.provisional;
        self.replace_with(model);
        if still_provisional {
            self.memory.provisional = true;
            self.memory.held.get_or_insert_with(|| Held::of(&data));
        }
        Ok(())
    }

    /// Takes over what `model` has learned, and keeps this model's description and history.
    fn replace_with(&mut self, model: Self) {
        *self = Self {
            params: self.params.clone(),
            report: self.report,
            schema: self.schema.take(),
            ..model
        };
    }

    fn tally(&self) -> Result<&Tally> {
        self.memory.tally.as_ref().ok_or(Error::PredictOnly)
    }

    /// Says why, if the model cannot learn, forget or merge.
    pub fn check_learns(&self) -> Result<()> {
        self.params.check_incremental()?;
        self.can_learn().then_some(()).ok_or(Error::PredictOnly)
    }

    fn check_update(&self, data: &Dataset) -> Result<()> {
        self.check_learns()?;
        self.map.check_width(data.rows())
    }
}
