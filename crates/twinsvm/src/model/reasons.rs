//! Which columns matter, to the model and to each row.
//!
//! Both come from one experiment: give a row another row's value in one column, and see how the
//! lead of its label over the runner-up changes. The other rows are stand-ins for the training
//! rows.

use std::ops::Range;

use linalg_core::parallel;

use super::occlusion::lead;
use super::{Model, by_row};
use crate::{Error, Result, Rows};

/// The most stand-ins, and the multiply-adds that importances may take with more than the fewest.
const STAND_INS: Range<usize> = 32..1024;
const IMPORTANCE_WORK: usize = 1 << 33;
/// How many values of a column a row's own is compared with.
const TYPICAL_VALUES: usize = 12;
/// The numbers that the rows of one block may hold.
const BLOCK_VALUES: usize = 1 << 17;

/// A column that moved a row's score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    /// Its position among the [`importances`](Model::importances).
    pub column: usize,
    /// How much further the row's label leads the runner-up, in [`scores`](Model::scores), than
    /// it would on average with another row's value there. Negative if the column speaks against it.
    pub effect: f64,
}

impl Model {
    /// Each input column's share in how much the scores vary, alone or together with others.
    ///
    /// The columns are the schema's [`inputs`](crate::schema::Schema::inputs), so the indicators of
    /// a text column count as one. The shares add up to 1, unless no column has any effect.
    pub fn importances(&self) -> Result<Vec<f64>> {
        let (places, width) = (self.input_places()?, self.map.width());
        if let Some(variations) = self.sparse_variations()? {
            return Ok(shares(
                places
                    .into_iter()
                    .map(|place| variations[place].iter().sum())
                    .collect(),
            ));
        }
        let mapping = self.map.landmarks().map_or(1, |_| width * self.map.dim());
        let affordable = (IMPORTANCE_WORK / (places.len() * (mapping + 64 * self.roles.len())))
            .min((1 << 24) / width)
            .clamp(STAND_INS.start, STAND_INS.end);
        let stand_ins = self.stand_ins(affordable);
        let count = stand_ins.len() / width;
        // A few stand-ins each meet several others.
        let rounds = (affordable / count).clamp(1, count.max(2) - 1);
        let block = Block::new(self, stand_ins.repeat(rounds))?;
        let other = |row: usize| &stand_ins[(row + 1 + row / count) % count * width..][..width];
        let variation = |column: usize| {
            let place = &places[column];
            let losses = block.losses(place, |row| &other(row)[place.clone()])?;
            Ok(losses.iter().map(|loss| loss * loss).sum())
        };
        let variations = parallel::map(places.len(), usize::MAX, variation);
        Ok(shares(variations.into_iter().collect::<Result<_>>()?))
    }

    /// For each row, the `count` input columns that moved it most, the strongest first. Those of
    /// a wide sparse row are among its non-zeros, each compared with zero.
    pub fn reasons<'r>(&self, rows: impl Into<Rows<'r>>, count: usize) -> Result<Vec<Vec<Reason>>> {
        let (rows, places, width) = (rows.into(), self.input_places()?, self.map.width());
        self.map.check_width(rows)?;
        rows.check_finite()?;
        if self.params.keeps_sparse(rows) {
            let explain = |row| {
                let reason = |(at, effect)| Reason {
                    column: places.partition_point(|place| place.end <= at),
                    effect,
                };
                let mut reasons: Vec<Reason> = self
                    .occlusions(rows, row)?
                    .into_iter()
                    .map(reason)
                    .collect();
                // A short row is made up with zeros, so that every row has as many.
                let is_listed = |column: &usize| {
                    reasons
                        .binary_search_by_key(column, |reason| reason.column)
                        .is_ok()
                };
                let zeros = (0..places.len()).filter(|column| !is_listed(column));
                let zeros: Vec<usize> = zeros.take(count.saturating_sub(reasons.len())).collect();
                reasons.extend(zeros.into_iter().map(|column| Reason {
                    column,
                    effect: 0.0,
                }));
                strongest(&mut reasons, count);
                Ok(reasons)
            };
            return parallel::map(rows.len(), usize::MAX, explain)
                .into_iter()
                .collect();
        }
        let stand_ins = self.stand_ins(((1 << 22) / width).clamp(STAND_INS.start, STAND_INS.end));
        let typical: Vec<_> = (places.iter())
            .map(|place| typical_values(&stand_ins, width, place))
            .collect();
        let size = (BLOCK_VALUES / width).clamp(1, 512);
        let explain = |block: usize| {
            let rows = rows.range(block * size..rows.len().min((block + 1) * size));
            let block = Block::new(self, rows.row_major(&mut Vec::new()).to_vec())?;
            let mut reasons = vec![Vec::new(); rows.len()];
            for (column, (place, typical)) in places.iter().zip(&typical).enumerate() {
                let mut effects = vec![0.0; rows.len()];
                for &(value, share) in typical {
                    let losses = block.losses(place, |_| value)?;
                    (effects.iter_mut().zip(losses)).for_each(|(sum, loss)| *sum += share * loss);
                }
                for (reasons, effect) in reasons.iter_mut().zip(effects) {
                    reasons.push(Reason { column, effect });
                }
            }
            reasons
                .iter_mut()
                .for_each(|reasons| strongest(reasons, count));
            Ok(reasons)
        };
        let blocks = parallel::map(rows.len().div_ceil(size), usize::MAX, explain);
        let blocks = blocks.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(blocks.into_iter().flatten().collect())
    }

    /// Where the numbers of each input column lie in a row.
    pub(super) fn input_places(&self) -> Result<Vec<Range<usize>>> {
        if self.mixture.is_some() {
            let expected = "a number or unset for importances and reasons";
            return Err(Error::parameter("window", expected, "auto"));
        }
        Ok(match self.schema() {
            Some(schema) => (schema.inputs())
                .filter_map(|(column, _)| schema.place(column))
                .collect(),
            None => (0..self.map.width()).map(|at| at..at + 1).collect(),
        })
    }
}

fn shares(parts: Vec<f64>) -> Vec<f64> {
    let total = parts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    parts.iter().map(|part| part / total).collect()
}

fn strongest(reasons: &mut Vec<Reason>, count: usize) {
    reasons.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
    reasons.truncate(count);
    reasons.shrink_to_fit();
}

/// The values at even steps through a column of the stand-ins, each with the share it stands for.
fn typical_values<'s>(
    stand_ins: &'s [f64],
    width: usize,
    place: &Range<usize>,
) -> Vec<(&'s [f64], f64)> {
    let rows = stand_ins.chunks_exact(width);
    let mut values: Vec<&[f64]> = rows.map(|row| &row[place.clone()]).collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let steps: Vec<&[f64]> = (0..TYPICAL_VALUES)
        .map(|step| values[(2 * step + 1) * values.len() / (2 * TYPICAL_VALUES)])
        .collect();
    (steps.chunk_by(|a, b| a == b))
        .map(|same| (same[0], same.len() as f64 / TYPICAL_VALUES as f64))
        .collect()
}

/// Rows as the model judges them before any value is swapped.
struct Block<'m> {
    model: &'m Model,
    values: Vec<f64>,
    /// Each row's label and runner-up, and the lead of the one over the other.
    leads: Vec<(usize, usize, f64)>,
    /// Of a linear model, row by row. A swap moves them in a few steps, however wide the rows are.
    plane_values: Option<Vec<f64>>,
}

impl<'m> Block<'m> {
    fn new(model: &'m Model, values: Vec<f64>) -> Result<Self> {
        let rows = Rows::packed(&values, model.map.width());
        let mut scores = model.scores(rows)?;
        let is_linear = model.map.landmarks().is_none() && !model.roles.is_empty();
        Ok(Self {
            model,
            leads: (scores.chunks_exact_mut(model.classes.len()).map(lead)).collect(),
            plane_values: is_linear.then(|| model.plane_values(rows)).transpose()?,
            values,
        })
    }

    fn row(&self, row: usize) -> &[f64] {
        let width = self.model.map.width();
        &self.values[row * width..][..width]
    }

    /// How much of its lead each row loses when `place` holds `other(row)`.
    fn losses<'o>(
        &self,
        place: &Range<usize>,
        other: impl Fn(usize) -> &'o [f64],
    ) -> Result<Vec<f64>> {
        let (classes, mut losses) = (self.model.classes.len(), vec![0.0; self.leads.len()]);
        let swaps: Vec<(usize, &[f64])> = (0..losses.len())
            .map(|row| (row, other(row)))
            .filter(|&(row, other)| self.row(row)[place.clone()] != *other)
            .collect();
        if swaps.is_empty() || classes < 2 {
            return Ok(losses);
        }
        let scores = match &self.plane_values {
            Some(before) => self.moved_scores(before, place, &swaps),
            None => self.fresh_scores(place, &swaps)?,
        };
        for (&(row, _), scores) in swaps.iter().zip(scores.chunks_exact(classes)) {
            let (label, rival, lead) = self.leads[row];
            losses[row] = lead - (scores[label] - scores[rival]);
        }
        Ok(losses)
    }

    fn fresh_scores(&self, place: &Range<usize>, swaps: &[(usize, &[f64])]) -> Result<Vec<f64>> {
        let width = self.model.map.width();
        let mut values = Vec::with_capacity(swaps.len() * width);
        for &(row, other) in swaps {
            let row = self.row(row);
            for part in [&row[..place.start], other, &row[place.end..]] {
                values.extend_from_slice(part);
            }
        }
        self.model.scores(Rows::packed(&values, width))
    }

    fn moved_scores(
        &self,
        before: &[f64],
        place: &Range<usize>,
        swaps: &[(usize, &[f64])],
    ) -> Vec<f64> {
        let Model { planes, roles, .. } = self.model;
        let mut values = Vec::with_capacity(roles.len() * swaps.len());
        let weights = planes.weights.chunks_exact(self.model.map.width());
        for (plane, weights) in weights.enumerate() {
            values.extend(swaps.iter().map(|&(row, other)| {
                let steps = place.clone().zip(other);
                let moved = steps.map(|(at, other)| weights[at] * (other - self.row(row)[at]));
                before[row * roles.len() + plane] + moved.sum::<f64>()
            }));
        }
        let (classes, mut decider) = (self.model.classes.len(), self.model.decider());
        let mut scores = vec![0.0; swaps.len() * classes];
        let by_class = decider.scores(planes.norms.as_deref(), &mut values, swaps.len());
        by_row(by_class, classes, &mut scores);
        scores
    }
}
