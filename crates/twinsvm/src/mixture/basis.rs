//! The features of a drifting stream, made anew from its recent rows.

use kernels::exp_in_place;
use linalg_core::simd::dot;
use linalg_core::{RowMap, vectorised};

/// Standard scores are cut off here, so that no row can overflow or swamp a regression.
const FARTHEST: f64 = 6.0;
/// γ times the usual squared distance from a landmark to its third neighbour.
const NARROWNESS: f64 = 0.8;

/// Gaussian bumps at landmarks, then the scaled columns themselves, then 1.
#[derive(Clone, Debug)]
pub(crate) struct Basis {
    pub centre: Vec<f64>,
    /// Infinite for a column that does not vary.
    pub spread: Vec<f64>,
    /// What each standard score is multiplied by: the root of the column's relevance.
    pub stretch: Vec<f64>,
    /// Scaled and stretched, a column at a time.
    pub landmarks: Vec<f64>,
    pub gamma: f64,
    /// How many columns are features too: all or none.
    pub lines: usize,
}

impl Basis {
    /// The scaled columns of rows like these, without landmarks.
    pub(super) fn linear(rows: &[&[f64]], relevance: &[f64]) -> Self {
        let scale = |column| centre_and_spread(rows.iter().map(|row| row[column]).collect());
        let (centre, spread) = (0..relevance.len()).map(scale).unzip();
        Self {
            centre,
            spread,
            stretch: relevance.iter().map(|share| share.sqrt()).collect(),
            landmarks: Vec::new(),
            gamma: 1.0,
            lines: relevance.len(),
        }
    }

    /// Takes up to `count` distinct candidates as landmarks, each the farthest from those before.
    /// The `first` of them set the width of the bumps.
    pub(super) fn with_landmarks(
        mut self,
        candidates: &[&[f64]],
        count: usize,
        first: usize,
    ) -> Self {
        let (width, len) = (self.width(), candidates.len());
        let points: Vec<Vec<f64>> = candidates.iter().map(|row| self.point(row)).collect();
        let by_column = |points: &[&Vec<f64>]| -> Vec<f64> {
            let column = |column| points.iter().map(move |point| point[column]);
            (0..width).flat_map(column).collect()
        };
        let all = by_column(&points.iter().collect::<Vec<_>>());
        let (mut chosen, mut next) = (Vec::new(), 0);
        let (mut nearest, mut distances) = (vec![f64::INFINITY; len], vec![0.0; len]);
        while chosen.len() < count && nearest[next] > 0.0 {
            chosen.push(&points[next]);
            squared_distances(&points[next], &all, 1.0, &mut distances);
            for (nearest, distance) in nearest.iter_mut().zip(&distances) {
                *nearest = nearest.min(*distance);
            }
            next = (0..len).fold(0, |far, i| if nearest[i] > nearest[far] { i } else { far });
        }
        // So more landmarks add detail, and lose no reach.
        let first = &chosen[..chosen.len().min(first)];
        let (coarse, mut distances) = (by_column(first), vec![0.0; first.len()]);
        let third = |point: &&Vec<f64>| {
            squared_distances(point, &coarse, 1.0, &mut distances);
            *distances
                .select_nth_unstable_by(3.min(first.len() - 1), f64::total_cmp)
                .1
        };
        let usual = first.iter().map(third).sum::<f64>() / first.len() as f64;
        self.gamma = NARROWNESS / usual.max(1e-9);
        self.landmarks = by_column(&chosen);
        self.lines = if width <= count { width } else { 0 };
        self
    }

    pub(super) fn width(&self) -> usize {
        self.centre.len()
    }

    pub(super) fn bumps(&self) -> usize {
        self.landmarks.len() / self.width()
    }

    /// The number of features, with the constant.
    pub(crate) fn size(&self) -> usize {
        self.dim() + 1
    }

    fn point(&self, row: &[f64]) -> Vec<f64> {
        let mut point = Vec::new();
        self.place(row, &mut point);
        point
    }

    fn place(&self, row: &[f64], point: &mut Vec<f64>) {
        point.resize(row.len(), 0.0);
        let scales = self.centre.iter().zip(&self.spread).zip(&self.stretch);
        let columns = point.iter_mut().zip(row).zip(scales);
        vectorised!(|_| for ((out, x), ((centre, spread), stretch)) in columns {
            // Halves cannot overflow when they are subtracted.
            *out = ((x / 2.0 - centre / 2.0) / spread * 2.0).clamp(-FARTHEST, FARTHEST) * stretch;
        });
    }

    /// Writes a row's features without the constant. `point` is scratch.
    pub(super) fn write(&self, row: &[f64], point: &mut Vec<f64>, out: &mut [f64]) {
        self.place(row, point);
        let (bumps, lines) = out.split_at_mut(out.len() - self.lines);
        squared_distances(point, &self.landmarks, -self.gamma, bumps);
        exp_in_place(bumps);
        let slope = self.line_slope();
        (lines.iter_mut().zip(point)).for_each(|(line, x)| *line = *x * slope);
    }

    /// Replaces `out` by a row's features.
    pub(super) fn features(&self, row: &[f64], point: &mut Vec<f64>, out: &mut Vec<f64>) {
        out.resize(self.dim(), 0.0);
        self.write(row, point, out);
        out.push(1.0);
    }

    /// Makes the columns together as long as one bump is high.
    fn line_slope(&self) -> f64 {
        (self.width() as f64).sqrt().recip()
    }

    /// Adds to `squares` the squared slope of a plane at a row, along each standard score.
    pub(super) fn add_slopes(
        &self,
        row: &[f64],
        features: &[f64],
        plane: &[f64],
        squares: &mut [f64],
    ) {
        let (point, bumps) = (self.point(row), self.bumps());
        let heights: Vec<f64> = (0..bumps).map(|i| features[i] * plane[i]).collect();
        let height: f64 = heights.iter().sum();
        for (column, square) in squares.iter_mut().enumerate() {
            let landmarks = &self.landmarks[column * bumps..][..bumps];
            let pull = vectorised!(|simd| dot(simd, &heights, landmarks)) - height * point[column];
            let line = if column < self.lines {
                plane[bumps + column]
            } else {
                0.0
            };
            let slope = 2.0 * self.gamma * pull + line * self.line_slope();
            *square += (slope * self.stretch[column]).powi(2);
        }
    }
}

impl RowMap for Basis {
    fn dim(&self) -> usize {
        self.bumps() + self.lines
    }

    fn apply(&self, rows: &[f64], out: &mut [f64]) {
        let (mut point, outs) = (Vec::new(), out.chunks_exact_mut(self.dim()));
        for (row, out) in rows.chunks_exact(self.width()).zip(outs) {
            self.write(row, &mut point, out);
        }
    }
}

/// `factor` · ‖point − z‖² for each z of `others`, which are stored a column at a time.
fn squared_distances(point: &[f64], others: &[f64], factor: f64, out: &mut [f64]) {
    vectorised!(|_| {
        let done = write_panels::<32>(point, others, factor, 0, out);
        let done = write_panels::<8>(point, others, factor, done, out);
        write_panels::<1>(point, others, factor, done, out);
    });
}

/// Takes `N` of the others at a time from the `first`, whose sums stay in registers. Returns the
/// first that is left.
#[inline(always)]
fn write_panels<const N: usize>(
    point: &[f64],
    others: &[f64],
    factor: f64,
    mut first: usize,
    out: &mut [f64],
) -> usize {
    while first + N <= out.len() {
        let mut sums = [0.0; N];
        for (column, x) in point.iter().enumerate() {
            let others = &others[column * out.len() + first..][..N];
            for (sum, z) in sums.iter_mut().zip(others) {
                *sum += (x - z) * (x - z);
            }
        }
        for (out, sum) in out[first..first + N].iter_mut().zip(sums) {
            *out = factor * sum;
        }
        first += N;
    }
    first
}

/// The mean and deviation with the outer 1% at each end pulled in. A column with two values, or
/// hardly more than one, spans 2 instead, so that a rare category is not made loud.
fn centre_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    let (len, tail) = (values.len(), values.len() / 100);
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let most = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let half_range = most / 2.0 - least / 2.0;
    if half_range <= 1e-12 * most.abs().max(f64::MIN_POSITIVE * 1e12) {
        return (least, f64::INFINITY);
    }
    let low = *values.select_nth_unstable_by(tail, f64::total_cmp).1;
    let high = *values
        .select_nth_unstable_by(len - 1 - tail, f64::total_cmp)
        .1;
    let (middle, unit) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
    if !unit.is_normal() || values.iter().all(|&x| x == least || x == most) {
        return (least + half_range, half_range);
    }
    values
        .iter_mut()
        .for_each(|x| *x = (x.clamp(low, high) - middle) / unit);
    let mean = values.iter().sum::<f64>() / len as f64;
    let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / len as f64;
    (middle + mean * unit, variance.sqrt() * unit)
}
