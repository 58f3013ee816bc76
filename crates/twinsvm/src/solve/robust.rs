//! WLSTSVM: fit LSTSVM, give outlying errors less weight, and fit once more.
//!
//! Within each class z = |e − median e| / (1.4826 · MAD), and a row's weight falls from 1 at
//! z = 2.5 to 1e-4 at z = 3. These are our weights, not those of Chen and Ji.

use linalg_core::{Batch, Moments, evaluate};

use super::job::{Job, least_squares};
use super::plane::Solution;
use crate::{Penalties, Result};

/// Makes the median absolute deviation estimate the standard deviation of normal errors.
const MAD_TO_DEVIATION: f64 = 1.4826;
const LEAST_WEIGHT: f64 = 1e-4;

impl Job<'_> {
    pub(super) fn reweighted(&self, penalties: Penalties) -> Result<Solution> {
        let objective = self.objective;
        let first = least_squares(&objective.ridge(self.role, penalties))?.plane;
        let mut trust = vec![Vec::new(); self.members.len()];
        let mut moments = vec![None; self.members.len()];
        // Few rows lose weight, so taking that off the moments beats summing every row again.
        for class in self.classes() {
            trust[class] = self.trust(&first, &self.members[class])?;
            let mut kept = (*objective.moments[class]).clone();
            if let Some(lost) = self.sum(class, trust[class].iter().map(|trust| 1.0 - trust))? {
                kept.add(&lost, -1.0);
            }
            moments[class] = Some(kept);
        }
        if !objective
            .is_precise(&objective.ridge_on(self.role, penalties, |class| moments[class].as_ref()))
        {
            for class in self.classes() {
                moments[class] = self.sum(class, trust[class].iter().copied())?;
            }
        }
        least_squares(&objective.ridge_on(self.role, penalties, |class| moments[class].as_ref()))
    }

    /// The weight that each of one class's rows earns under `plane`.
    fn trust(&self, plane: &[f64], rows: &[usize]) -> Result<Vec<f64>> {
        let origin = &self.objective.frame.origin;
        // The class's target would shift every error alike, so the plane's values serve.
        let mut errors = Vec::with_capacity(rows.len());
        for rows in rows.chunks(128) {
            for row in self.rows.features(rows).chunks_exact_mut(origin.len()) {
                row.iter_mut()
                    .zip(origin)
                    .for_each(|(value, origin)| *value -= origin);
                errors.push(evaluate(plane, row));
            }
            self.meter.advance(0)?;
        }
        let weights = self
            .rows
            .weights
            .map(|weights| rows.iter().map(|&row| weights[row]).collect::<Vec<_>>());
        Ok(trust(errors, weights.as_deref()))
    }

    /// The moments of a class with each row's weight multiplied by its share.
    fn sum(&self, class: usize, shares: impl Iterator<Item = f64>) -> Result<Option<Moments>> {
        let source = self.rows;
        let shared = self.members[class]
            .iter()
            .zip(shares)
            .filter(|(_, share)| *share > 0.0);
        let (rows, weights): (Vec<usize>, Vec<f64>) = shared
            .map(|(&row, share)| (row, share * self.rows.weight(row)))
            .unzip();
        let copy = source.rows.select(rows.iter().copied());
        let batch = Batch {
            rows: copy.rows(),
            groups: &vec![0; rows.len()],
            group_count: 1,
            weights: Some(&weights),
            ..source
        };
        Ok(batch.moments()?.pop().flatten())
    }
}

/// The weight that each error of one class's rows earns.
pub(super) fn trust(mut errors: Vec<f64>, weights: Option<&[f64]>) -> Vec<f64> {
    let centre = median(&errors, weights);
    errors
        .iter_mut()
        .for_each(|error| *error = (*error - centre).abs());
    let deviation = MAD_TO_DEVIATION * median(&errors, weights);
    // Errors are on the scale of the target, 1, so a smaller spread is only rounding.
    let spread = deviation > 1e-12;
    let trust = |error: f64| {
        if spread {
            ((3.0 - error / deviation) / 0.5).clamp(LEAST_WEIGHT, 1.0)
        } else {
            1.0
        }
    };
    errors.into_iter().map(trust).collect()
}

/// The median of values that are each repeated by their weight.
fn median(values: &[f64], weights: Option<&[f64]>) -> f64 {
    let Some(weights) = weights else {
        let mut copy = values.to_vec();
        let (below, &mut upper, _) = copy.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
        let lower = below
            .iter()
            .copied()
            .reduce(f64::max)
            .filter(|_| values.len().is_multiple_of(2));
        return lower.map_or(upper, |lower| lower.midpoint(upper));
    };
    let mut sorted: Vec<(f64, f64)> = values
        .iter()
        .copied()
        .zip(weights.iter().copied())
        .collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let half = weights.iter().sum::<f64>() / 2.0;
    let reaching = |share: f64| {
        let mut total = 0.0;
        let found = sorted.iter().find(|(_, weight)| {
            total += weight;
            total >= share * half
        });
        found.map_or(sorted[sorted.len() - 1].0, |(value, _)| *value)
    };
    // An even split must count as one although its sums are rounded.
    reaching(1.0 - 1e-11).midpoint(reaching(1.0 + 1e-11))
}
