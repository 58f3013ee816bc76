//! Rows like the training rows, which no model keeps: a kernel's landmarks, or rows with the means
//! and spreads that the model knows.

use linalg_core::Moments;

use super::Model;
use crate::hash::mix;
use crate::schema::Schema;

impl Model {
    /// At most `count` rows like the training rows, in random order.
    pub(super) fn stand_ins(&self, count: usize) -> Vec<f64> {
        let Some(landmarks) = self.map.landmarks() else {
            return self.spread_rows(count);
        };
        let (mut values, width) = (Vec::new(), self.map.width());
        let order = shuffled(landmarks.len(), 0);
        landmarks.gather(order.into_iter().take(count), &mut values);
        let late = self.late_rows(values.len() / width);
        if late.is_empty() {
            return values;
        }
        values.extend(late);
        let order = shuffled(values.len() / width, 1).into_iter().take(count);
        let row = |row: usize| &values[row * width..][..width];
        order.flat_map(row).copied().collect()
    }

    /// Rows of the classes that have no landmarks, in proportion to `others` rows of the rest, but
    /// at most about ten times as many.
    fn late_rows(&self, others: usize) -> Vec<f64> {
        let Some((straight, moments)) = self.map.straight().zip(self.moments().ok()) else {
            return Vec::new();
        };
        let cells = moments.straight.iter();
        let (late, early): (Vec<_>, Vec<_>) = cells
            .flat_map(|cell| cell.classes.iter().zip(&cell.moments))
            .partition(|(class, _)| straight.is_late(class));
        let [late_weight, early_weight] =
            [&late, &early].map(|all| all.iter().map(|(_, class)| class.weight()).sum::<f64>());
        let each = others as f64 / early_weight.max(late_weight / 10.0);
        let mut values = Vec::new();
        for (_, class) in late {
            let rows = spread_features(class, (each * class.weight()).ceil() as usize);
            rows.iter()
                .for_each(|row| values.extend(straight.row_of(row)));
        }
        values
    }

    /// Rows whose columns are independent, each spread evenly with its mean and deviation. A
    /// column's indicators take turns, each as often as its mean says.
    fn spread_rows(&self, count: usize) -> Vec<f64> {
        let (mean, deviation, width) = (self.map.mean(), self.map.deviation(), self.map.width());
        let indicators = self.schema().map(Schema::indicators).unwrap_or_default();
        let mut values = vec![0.0; count * width];
        for place in self.input_places().unwrap_or_default() {
            let quantiles = quantiles(count, place.start);
            for (row, quantile) in values.chunks_exact_mut(width).zip(quantiles) {
                let mut turn = quantile;
                for at in place.clone() {
                    row[at] = if indicators.get(at) == Some(&true) {
                        let is_set = turn < mean[at];
                        turn = (turn - mean[at]).rem_euclid(1.0);
                        f64::from(is_set)
                    } else {
                        mean[at] + deviation[at] * even_score(quantile)
                    };
                }
            }
        }
        values
    }
}

/// Independent features, each spread evenly with the mean and deviation that it has in `moments`.
fn spread_features(moments: &Moments, count: usize) -> Vec<Vec<f64>> {
    let mut rows = vec![Vec::new(); count];
    for at in 0..moments.dim() {
        let deviation = (moments.scatter(at).max(0.0) / moments.weight()).sqrt();
        for (row, quantile) in rows.iter_mut().zip(quantiles(count, at)) {
            row.push(moments.mean(at, 0.0) + deviation * even_score(quantile));
        }
    }
    rows
}

/// Even steps from 0 to 1, in the column's own random order.
fn quantiles(count: usize, column: usize) -> impl Iterator<Item = f64> {
    let ranks = shuffled(count, column as u64).into_iter();
    ranks.map(move |rank| (rank as f64 + 0.5) / count as f64)
}

/// The standard score of a quantile of the uniform distribution.
fn even_score(quantile: f64) -> f64 {
    12_f64.sqrt() * (quantile - 0.5)
}

fn shuffled(count: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_cached_key(|&index| mix(mix(seed) ^ index as u64));
    order
}
