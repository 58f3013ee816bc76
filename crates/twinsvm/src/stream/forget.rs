//! Taking rows out of a model.

use std::collections::HashSet;

use crate::data::fingerprints;
use crate::model::{Stage, Update};
use crate::store::{ClassMoments, Ledger, Remainder, Roll};
use crate::{Dataset, Error, FeatureMap, Model, Result};

/// A map must keep this share of the landmarks that it was made with.
const LEAST_SHARE: f64 = 1.0 / 3.0;
/// And a class this share of those that its weight entitles it to.
const LEAST_CLASS_SHARE: f64 = 1.0 / 8.0;

impl Model {
    /// Forgets rows that were learned, with the same labels and weights. A class that loses all
    /// its rows is dropped.
    ///
    /// A row that is not in the model's [ledger](crate::Params#structfield.ledger) is refused. A
    /// landmark leaves with the last copy of its row, and nothing replaces it, so a forget is also
    /// refused if it would leave under a third of the landmarks, or a class next to none, unless
    /// those are half of the rows that remain. A model that holds its rows draws new ones instead.
    ///
    /// The scaler stays: it is an average that includes the forgotten rows.
    pub fn forget(&mut self, data: &Dataset) -> Result<()> {
        let store = self.exact_store("forget rows")?;
        self.map.check_width(data.rows())?;
        let data = &*data.weighed(&self.params)?;
        if data.count() == 0 {
            return Ok(());
        }
        data.rows().check_finite()?;
        let remainder = store.without(data)?;
        self.reduce_to(remainder, data)?;
        self.count_forgotten(data);
        Ok(())
    }

    /// Takes `data` out of the moments where that works, and else fits the held rows again.
    fn reduce_to(&mut self, remainder: Remainder, data: &Dataset) -> Result<()> {
        let outcome = match self.is_provisional() || self.moments().is_err() {
            true => Ok(false),
            false => self.subtract(data, &remainder).map(|()| true),
        };
        let keeps_map = match (outcome, &remainder.roll) {
            (Ok(true), _) => {
                self.rows = self.rows.saturating_sub(remainder.gone);
                if let Some(store) = &mut self.store {
                    store.set_roll(remainder.roll);
                }
                if let Stage::Watching(surprise) = &mut self.stage {
                    // It is a sum over a few rows, which may be these.
                    surprise.fill(0.0);
                }
                return Ok(());
            }
            (Ok(false), _) => !self.is_provisional(),
            (Err(Error::LostPrecision), Roll::Rows(_)) => true,
            (Err(Error::TooFewLandmarks { .. }), Roll::Rows(_)) => false,
            (Err(error), _) => return Err(error),
        };
        let Roll::Rows(kept) = &remainder.roll else {
            return Err(Error::PredictOnly);
        };
        let map = match keeps_map {
            true => Some(self.map_of(&self.staying_landmarks(data, &remainder.roll))?),
            false => None,
        };
        *self = self.refitted(map.as_ref(), &kept.0, data)?;
        Ok(())
    }

    /// Takes the rows out of the moments and the landmarks, and solves again.
    fn subtract(&mut self, data: &Dataset, remainder: &Remainder) -> Result<()> {
        let moments = self
            .moments()?
            .without(data, &self.map, remainder.checked)?;
        let moments = moments.away_from(data, &self.map)?;
        let keep = self.staying_landmarks(data, &remainder.roll);
        if !keep.contains(&false) {
            return self.solve_changed(moments, None, Some(data));
        }
        self.check_landmarks(&keep, data, &moments, remainder)?;
        let map = self.map_of(&keep)?;
        let mut model = Self {
            lost_landmarks: self.lost_landmarks + self.map.dim() - map.dim(),
            map,
            inverses: Vec::new(),
            ..self.clone()
        };
        let update = Update {
            removes: true,
            progress: data.progress,
            steps: None,
        };
        model.resolve(moments.select(&keep), update)?;
        *self = model;
        Ok(())
    }

    /// Whether each landmark stays: it is no row of `data`, or `rest` still has a copy of it.
    /// Those of the kernel `auto` are averages, and never leave.
    fn staying_landmarks(&self, data: &Dataset, rest: &Roll) -> Vec<bool> {
        let Some(landmarks) = self.map.landmarks().filter(|_| !self.params.is_learned()) else {
            return Vec::new();
        };
        let hashes = data.fingerprints(0).into_iter().enumerate();
        let leaving: HashSet<u64> = hashes
            .filter_map(|(row, hash)| (data.weight(row) > 0.0).then_some(hash))
            .collect();
        let untouched = |hash| !leaving.contains(hash);
        let mut keep: Vec<bool> = fingerprints(landmarks, 0).iter().map(untouched).collect();
        if keep.contains(&false) {
            let copies = rest.copies(landmarks, &self.classes);
            for (keep, copies) in keep.iter_mut().zip(copies.chunks_exact(self.classes.len())) {
                *keep |= copies.iter().any(|weight| *weight > 0.0);
            }
        }
        keep
    }

    /// The map with only the landmarks that `keep` marks.
    fn map_of(&self, keep: &[bool]) -> Result<FeatureMap> {
        let Some(landmarks) = self.map.landmarks().filter(|_| !self.params.is_learned()) else {
            return Ok(self.map.clone());
        };
        let staying: Vec<usize> = (0..keep.len()).filter(|&row| keep[row]).collect();
        self.map
            .with_landmarks(landmarks.select(staying.into_iter()).rows())
    }

    /// Refuses to keep too few landmarks for the rows that are `left`.
    fn check_landmarks(
        &self,
        keep: &[bool],
        data: &Dataset,
        left: &ClassMoments,
        remainder: &Remainder,
    ) -> Result<()> {
        let Some(landmarks) = self.map.landmarks().filter(|_| !self.params.is_learned()) else {
            return Ok(());
        };
        let (drawn, classes) = (keep.len() + self.lost_landmarks, left.classes.len());
        let kept = keep.iter().filter(|keep| **keep).count();
        let copies = remainder.roll.copies(landmarks, &left.classes);
        let leaving = Roll::Ledger(Ledger::of(data)).copies(landmarks, &left.classes);
        let weights: Vec<f64> = left.weights();
        let total: f64 = weights.iter().sum();
        let rows = self.rows.saturating_sub(remainder.gone);

        // Rows that are landmarks themselves are served however few they are.
        let is_served = 2.0 * copies.iter().sum::<f64>() >= total || 2 * kept as u64 >= rows.max(1);
        let too_few = (kept as f64) < LEAST_SHARE * drawn as f64 && !is_served;
        let strips = |class: usize| {
            let own = (0..keep.len()).map(|landmark| copies[landmark * classes + class]);
            let (covered, count) = (
                own.clone().sum::<f64>(),
                own.filter(|weight| *weight > 0.0).count(),
            );
            let lost = (0..keep.len())
                .filter(|&landmark| !keep[landmark] && leaving[landmark * classes + class] > 0.0);
            let entitled = drawn as f64 * weights[class] / total;
            // A class that was poorly served before may still lose the odd row.
            10 * lost.count() > count
                && (count as f64) < (LEAST_CLASS_SHARE * entitled).floor()
                && 2.0 * covered < weights[class]
        };
        // Without a whole record, nobody knows whose the landmarks are.
        let knows_owners = !matches!(&remainder.roll, Roll::Ledger(ledger) if !ledger.complete);
        match too_few || (knows_owners && (0..classes).any(strips)) {
            true => Err(Error::TooFewLandmarks { kept, drawn }),
            false => Ok(()),
        }
    }
}
