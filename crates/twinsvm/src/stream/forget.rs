//! Taking rows out of a model.

use std::collections::HashSet;

use crate::data::fingerprint;
use crate::model::{Stage, Update};
use crate::store::Store;
use crate::{Dataset, Error, FeatureMap, Model, Result, Rows};

impl Model {
    /// Forgets rows that were learned, with the same labels and weights. A class that loses all
    /// its rows is dropped. Unless the model holds its rows, it refuses only a removal that the
    /// moments show to be impossible: forgetting other rows that it never learned spoils it.
    ///
    /// A forgotten row also leaves the landmarks, unless it is the last. The scaler keeps its
    /// trace, so forgetting is not erasure.
    pub fn forget(&mut self, data: &Dataset) -> Result<()> {
        self.check_update(data)?;
        let data = &*data.weighed(&self.params)?;
        if data.count() == 0 {
            return Ok(());
        }
        data.rows().check_finite()?;
        let kept = self.held().map(|held| held.without(data)).transpose()?;
        let smaller = self.landmarks_without(data)?;
        if self.moments().is_ok() && self.stage == Stage::Settled {
            let outcome = match &smaller {
                None => self.change_moments(None, Some(data)),
                Some((map, keep)) => self.forget_landmarks(data, map, keep),
            };
            if !(kept.is_some() && matches!(outcome, Err(Error::LostPrecision))) {
                outcome?;
                if let Some((held, kept)) = self.store.as_mut().and_then(Store::rows_mut).zip(kept)
                {
                    // A held row goes only with all its weight, and one row's may be several's.
                    (self.rows, *held) = (kept.len() as u64, kept);
                }
                return Ok(());
            }
        }
        let map = smaller.map_or_else(|| self.map.clone(), |(map, _)| map);
        *self = self.refitted(
            (self.stage == Stage::Settled).then_some(&map),
            &kept.unwrap_or_default().0,
            data,
        )?;
        Ok(())
    }

    fn forget_landmarks(&mut self, data: &Dataset, map: &FeatureMap, keep: &[bool]) -> Result<()> {
        let moments = self
            .moments()?
            .without(data, &self.map, self.held().is_some())?;
        let rows = self.rows.saturating_sub(data.count() as u64);
        let mut model = Self {
            map: map.clone(),
            rows,
            inverses: Vec::new(),
            ..self.clone()
        };
        model.resolve(
            moments.select(keep),
            Update {
                removes: true,
                progress: data.progress,
                steps: None,
            },
        )?;
        *self = model;
        Ok(())
    }

    /// The map without the landmarks that are rows of `data`, and which stay, if any leave.
    fn landmarks_without(&self, data: &Dataset) -> Result<Option<(FeatureMap, Vec<bool>)>> {
        let Some(landmarks) = self.map.landmarks() else {
            return Ok(None);
        };
        let (hashes, mut scratch) = (data.fingerprints(0).into_iter().enumerate(), Vec::new());
        let leaving: HashSet<u64> = hashes
            .filter_map(|(row, hash)| (data.weight(row) > 0.0).then_some(hash))
            .collect();
        let stays = |row| !leaving.contains(&fingerprint(landmarks.row(row, &mut scratch), 0));
        let mut keep: Vec<bool> = (0..landmarks.len()).map(stays).collect();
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
                .with_landmarks(Rows::new(&scratch, landmarks.width())?)?,
            keep,
        )))
    }
}
