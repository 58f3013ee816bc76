//! What the columns of sparse rows do to the scores. Another row's value is nearly always zero
//! there, so the experiment is to take a non-zero away.

use linalg_core::parallel;

use super::Model;
use crate::calibration::winner;
use crate::{OwnedRows, Result, Rows, Scale, limits};

/// The most landmarks whose values are taken away in turn.
const LANDMARKS: usize = 256;

/// A row's label and runner-up, and the lead of the one over the other. It spoils the scores.
pub(super) fn lead(scores: &mut [f64]) -> (usize, usize, f64) {
    let label = winner(scores) as usize;
    let best = std::mem::replace(&mut scores[label], f64::MIN);
    let rival = winner(scores) as usize;
    (label, rival, best - scores[rival])
}

impl Model {
    /// Each non-zero's column, and how much of its lead the row loses without it.
    pub(super) fn occlusions(&self, rows: Rows, row: usize) -> Result<Vec<(usize, f64)>> {
        let own = OwnedRows::sparse(rows.range(row..row + 1));
        let (columns, values) = own.rows().entries(0);
        let (label, rival, lead) = lead(&mut self.scores(own.rows())?);
        let (starts, mut rest) = ([0, values.len() as u32], values.to_vec());
        let places = (0..values.len()).filter(|&place| values[place] != 0.0 && label != rival);
        let occlude = |place: usize| {
            rest[place] = 0.0;
            let scores = self.scores(Rows::sparse(&starts, columns, &rest, rows.width())?)?;
            rest[place] = values[place];
            Ok((
                columns[place] as usize,
                lead - (scores[label] - scores[rival]),
            ))
        };
        places.map(occlude).collect()
    }

    /// How much each column makes the scores vary, if the model is one of sparse rows.
    pub(super) fn sparse_variations(&self) -> Result<Option<Vec<f64>>> {
        let (map, scale) = (&self.map, self.params.scale);
        let mut variations = vec![0.0; map.width()];
        let is_iterated = map.width() > limits::MODEST_WIDTH && self.report.passes > 0;
        match map.landmarks() {
            Some(landmarks) if landmarks.is_sparse() => {
                let occlude = |row| self.occlusions(landmarks, row);
                for losses in parallel::map(landmarks.len().min(LANDMARKS), usize::MAX, occlude) {
                    losses?
                        .into_iter()
                        .for_each(|(column, loss)| variations[column] += loss * loss);
                }
            }
            None if is_iterated || scale.has_unit_rows() => {
                // The variance of a count, or of a rare indicator, is about its mean.
                let variance = |column: usize| match scale {
                    Scale::Standard => map.deviation()[column].powi(2),
                    _ => map.mean()[column].abs(),
                };
                let against_rest = self.roles.iter().all(|role| role.other.is_none());
                for (column, variation) in variations.iter_mut().enumerate() {
                    let weights = self.planes.weights.iter().skip(column).step_by(map.width());
                    // What moves every class's plane alike decides nothing.
                    let common = match against_rest {
                        true => weights.clone().sum::<f64>() / self.roles.len() as f64,
                        false => 0.0,
                    };
                    *variation = weights
                        .map(|w| (w - common).powi(2) * variance(column))
                        .sum();
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(variations))
    }
}
