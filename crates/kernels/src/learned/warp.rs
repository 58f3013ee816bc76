//! A column's scale: a rising line through a few knots, and flat outside them.

use linalg_core::simd::all_finite;

/// Knots at even steps among the rows, and as many among the distinct values.
const STEPS: usize = 13;
/// Rows that the knots are taken from.
const ROWS: usize = 4096;
/// A normal column's last knots lie within this many deviations. One more makes a long tail.
const NORMAL_REACH: f64 = 3.4;

/// A piecewise linear function of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Warp {
    knots: Vec<f64>,
    values: Vec<f64>,
}

impl Warp {
    /// The line through `values` at `knots`, if they are finite and the knots rise.
    pub fn new(knots: Vec<f64>, values: Vec<f64>) -> Option<Self> {
        let rises =
            |(x, y): (&[f64], &[f64])| x[0] < x[1] && ((y[1] - y[0]) / (x[1] - x[0])).is_finite();
        let sound = !knots.is_empty()
            && knots.len() == values.len()
            && all_finite(&knots)
            && all_finite(&values);
        (sound && knots.windows(2).zip(values.windows(2)).all(rises))
            .then_some(Self { knots, values })
    }

    fn through(knots: Vec<f64>, values: Vec<f64>) -> Self {
        Self { knots, values }
    }

    /// A column of two values becomes 0 and 1. Any other becomes its z-score or, the longer its
    /// tails, its rank plus its softly clipped z-score, so that they do not squeeze the other rows.
    ///
    /// Knots are averages, so that no model holds a value that only one row has.
    pub(super) fn of_column(column: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let mut sorted: Vec<f64> = column
            .clone()
            .step_by(column.len().div_ceil(ROWS))
            .collect();
        let ends = |values: &mut dyn Iterator<Item = f64>| {
            values.fold((f64::MAX, f64::MIN), |(low, high), x| {
                (low.min(x), high.max(x))
            })
        };
        let (low, high) = ends(&mut sorted.iter().copied());
        let differ =
            |low: f64, high: f64| high - low > 32.0 * f64::EPSILON * low.abs().max(high.abs());
        if sorted.iter().any(|&x| differ(low, x) && differ(x, high)) {
            sorted.sort_unstable_by(f64::total_cmp);
            let mut knots = knots(&sorted);
            knots.dedup_by(|later, earlier| !differ(*earlier, *later));
            if knots.len() > 1 {
                return Self::of_sorted(&sorted, knots);
            }
        }
        let (low, high) = if differ(low, high) {
            (low, high)
        } else {
            ends(&mut column.clone())
        };
        let inset = (high - low) / 64.0;
        match differ(low, high) {
            true => Self::through(vec![low + inset, high - inset], vec![0.0, 1.0]),
            false => Self::through(vec![0.0], vec![0.0]),
        }
    }

    fn of_sorted(sorted: &[f64], knots: Vec<f64>) -> Self {
        let inside = || {
            sorted
                .iter()
                .map(|x| x.clamp(knots[0], knots[knots.len() - 1]))
        };
        let (mean, deviation) = moments(inside());
        let standardised = |values: Vec<f64>| {
            let warp = Self::through(knots.clone(), values);
            let (mean, deviation) = moments(
                inside()
                    .step_by(1 + sorted.len() / 1024)
                    .chain([knots[0], knots[knots.len() - 1]])
                    .map(|x| warp.at(x)),
            );
            warp.values
                .iter()
                .map(|value| (value - mean) / deviation)
                .collect::<Vec<_>>()
        };
        let rank = |&knot: &f64| {
            (sorted.partition_point(|&x| x < knot) + sorted.partition_point(|&x| x <= knot)) as f64
        };
        let clipped = |knot: &f64| {
            let z = (knot - mean) / deviation;
            z / (z / 3.0).hypot(1.0)
        };
        let ranks = standardised(knots.iter().map(rank).collect());
        let scores = standardised(knots.iter().map(clipped).collect());
        let tamed = standardised(
            ranks
                .iter()
                .zip(scores)
                .map(|(rank, score)| rank + score)
                .collect(),
        );
        let plain = standardised(knots.iter().map(|knot| (knot - mean) / deviation).collect());
        let reach = plain.iter().fold(0.0, |reach, z| z.abs().max(reach));
        let share = (reach - NORMAL_REACH).clamp(0.0, 1.0);
        let values = plain
            .iter()
            .zip(tamed)
            .map(|(plain, tamed)| plain + share * (tamed - plain))
            .collect();
        Self::through(knots, values)
    }

    /// Where the line bends.
    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// Its value at each knot.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(super) fn with_values(&self, values: impl Iterator<Item = f64>) -> Self {
        Self::through(self.knots.clone(), values.collect())
    }

    /// The value at `x`, which lies within the knots.
    fn at(&self, x: f64) -> f64 {
        let next = self.knots.partition_point(|&knot| knot < x).max(1);
        let share = (x - self.knots[next - 1]) / (self.knots[next] - self.knots[next - 1]);
        self.values[next - 1] + share * (self.values[next] - self.values[next - 1])
    }
}

/// Rising averages of three neighbouring values.
fn knots(sorted: &[f64]) -> Vec<f64> {
    let mut runs = Vec::new();
    let mut start = 0;
    for run in sorted.chunk_by(|a, b| a == b) {
        runs.push(start + run.len() / 2);
        start += run.len();
    }
    // A lone outlier has no say in where the range ends.
    let (last, edge) = (
        sorted.len() - 1,
        if sorted.len() < 50 {
            0
        } else {
            2 + sorted.len() / 1000
        },
    );
    let by_row = (0..=STEPS).map(|step| step * last / STEPS);
    let by_value = (0..STEPS).map(|step| runs[(2 * step + 1) * runs.len() / (2 * STEPS)]);
    let mut places: Vec<usize> = by_row
        .chain(by_value)
        .chain([last / 100, last - last / 100])
        .collect();
    places.sort_unstable();
    let average = |place: usize| {
        let place = place.clamp(edge, last - edge);
        let [before, x, after] =
            [place.saturating_sub(1), place, last.min(place + 1)].map(|place| sorted[place]);
        x + 0.31 * ((before - x) + 0.9 * (after - x))
    };
    places.into_iter().map(average).collect()
}

/// The mean and the standard deviation.
fn moments(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let values: Vec<f64> = values.collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let scatter: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (scatter / values.len() as f64).sqrt())
}
