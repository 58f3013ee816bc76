//! Fitting a link and biases to held-out margins, by Newton's method on the log loss.

use super::{Link, softmax};

/// The slopes that few rows leave in place, and how firmly.
const USUAL_SLOPE: f64 = 1.5;
const SLOPE_FIRMNESS: f64 = 0.1;
/// The link must rise, or probabilities could disagree with scores.
const LEAST_SLOPE: f64 = 0.01;
/// A bias needs evidence, as it moves decisions, and among many classes more of it.
const BIAS_FIRMNESS: f64 = 4.0;
const MOST_STEPS: usize = 30;

/// Rows that a model has not seen.
#[derive(Clone, Default)]
pub(crate) struct HeldOut {
    pub classes: usize,
    /// Each class's margin, row by row.
    pub margins: Vec<f64>,
    pub truth: Vec<u32>,
    pub weights: Vec<f64>,
}

impl HeldOut {
    /// Each class's link value plus its offset, row by row.
    pub(crate) fn log_odds(&self, link: &Link, offsets: &[f64]) -> Vec<f64> {
        let mut values = self.margins.clone();
        linalg_core::vectorised!(|_| values.iter_mut().for_each(|value| *value = link.at(*value)));
        values
            .iter_mut()
            .zip(offsets.iter().cycle())
            .for_each(|(value, offset)| *value += offset);
        values
    }

    pub(crate) fn probabilities(&self, link: &Link, biases: &[f64]) -> Vec<f64> {
        let mut values = self.log_odds(link, biases);
        softmax(&mut values, self.classes);
        values
    }

    /// The weighted mean of `loss` of the true class's probability.
    pub(crate) fn mean_loss(&self, probabilities: &[f64], loss: impl Fn(f64) -> f64) -> f64 {
        let rows = probabilities
            .chunks_exact(self.classes)
            .zip(&self.truth)
            .zip(&self.weights);
        let sum: f64 = rows
            .map(|((row, &truth), weight)| weight * loss(row[truth as usize]))
            .sum();
        sum / self.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE)
    }

    /// The link and, starting from `biases`, the biases if they are `free`.
    pub(crate) fn calibrate(&self, biases: &[f64], free: bool) -> (Link, Vec<f64>) {
        let usual = [&[USUAL_SLOPE; 3], biases].concat();
        let open = if free { usual.len() } else { 3 };
        let firmness = |index: usize| {
            if index < 3 {
                SLOPE_FIRMNESS
            } else {
                BIAS_FIRMNESS * (self.classes as f64 / 4.0).max(1.0)
            }
        };
        let unit = self.typical_margin();
        let link = |point: &[f64]| Link {
            unit,
            slopes: [point[0], point[1], point[2]],
        };
        let rows = self.truth.len() as f64;
        let visit = |point: Vec<f64>| {
            let probabilities = self.probabilities(&link(&point), &point[3..]);
            let prior: f64 = (0..open)
                .map(|i| 0.5 * firmness(i) * (point[i] - usual[i]).powi(2))
                .sum();
            (
                rows * self.mean_loss(&probabilities, |p| -p.ln()) + prior,
                point,
                probabilities,
            )
        };
        let (mut loss, mut point, mut probabilities) = visit(usual.clone());
        for _ in 0..MOST_STEPS {
            let (mut gradient, mut hessian) = self.derivatives(&link(&point), &probabilities, open);
            for i in 0..open {
                gradient[i] += firmness(i) * (point[i] - usual[i]);
                hessian[i * open + i] += firmness(i);
            }
            let target = bounded_minimum(&point, gradient, &hessian);
            let between = |share: f64| {
                point
                    .iter()
                    .zip(&target)
                    .map(|(from, to)| from + share * (to - from))
                    .collect()
            };
            let mut tries = [1.0, 0.5, 0.25, 0.05]
                .into_iter()
                .map(|share| visit(between(share)));
            let Some(better) = tries.find(|tried| tried.0 < loss) else {
                break;
            };
            let gain = loss - better.0;
            (loss, point, probabilities) = better;
            if gain < 0.01 {
                break;
            }
        }
        (link(&point), point[3..].to_vec())
    }

    /// The median lead of the winner.
    fn typical_margin(&self) -> f64 {
        let lead = |row: &[f64]| row.iter().copied().fold(f64::MIN, f64::max).abs();
        let mut leads: Vec<f64> = self.margins.chunks_exact(self.classes).map(lead).collect();
        leads.retain(|lead| lead.is_normal());
        match leads.len() / 2 {
            _ if leads.is_empty() => 1.0,
            middle => *leads.select_nth_unstable_by(middle, f64::total_cmp).1,
        }
    }

    /// The gradient and the Hessian of the summed log loss in the first `open` of the slopes and
    /// biases. Rows count as many as they are, whatever the scale of their weights.
    fn derivatives(&self, link: &Link, probabilities: &[f64], open: usize) -> (Vec<f64>, Vec<f64>) {
        let (mut gradient, mut hessian) = (vec![0.0; open], vec![0.0; open * open]);
        let scale = self.weights.len() as f64 / self.weights.iter().sum::<f64>();
        let mut likely: Vec<(usize, f64, [f64; 3])> = Vec::new();
        for (row, (&truth, weight)) in self.truth.iter().zip(&self.weights).enumerate() {
            let (weight, start) = (scale * weight, row * self.classes);
            likely.clear();
            for (class, &p) in probabilities[start..][..self.classes].iter().enumerate() {
                if p > 1e-7 || class == truth as usize {
                    likely.push((class, p, link.pieces(self.margins[start + class])));
                }
            }
            let mean: [f64; 3] =
                std::array::from_fn(|i| likely.iter().map(|(_, p, pieces)| p * pieces[i]).sum());
            for &(class, p, pieces) in &likely {
                let (error, bias) = (weight * (p - f64::from(class == truth as usize)), 3 + class);
                for i in 0..3 {
                    let deviation = weight * p * (pieces[i] - mean[i]);
                    gradient[i] += error * pieces[i];
                    (0..3).for_each(|j| hessian[i * open + j] += deviation * (pieces[j] - mean[j]));
                    if bias < open {
                        hessian[i * open + bias] += deviation;
                        hessian[bias * open + i] += deviation;
                    }
                }
                if bias < open {
                    gradient[bias] += error;
                    for &(other, q, _) in &likely {
                        hessian[bias * open + 3 + other] +=
                            weight * p * (f64::from(other == class) - q);
                    }
                }
            }
        }
        (gradient, hessian)
    }
}

/// The minimum of the quadratic about `point` at which the slopes stay positive, by coordinate descent.
fn bounded_minimum(point: &[f64], mut gradient: Vec<f64>, hessian: &[f64]) -> Vec<f64> {
    let (mut point, open) = (point.to_vec(), gradient.len());
    for index in (0..open).cycle().take(60 * open) {
        let column = &hessian[index * open..][..open];
        let least = if index < 3 { LEAST_SLOPE } else { f64::MIN };
        let step = (point[index] - gradient[index] / column[index]).max(least) - point[index];
        point[index] += step;
        gradient
            .iter_mut()
            .zip(column)
            .for_each(|(gradient, entry)| *gradient += step * entry);
    }
    point
}
