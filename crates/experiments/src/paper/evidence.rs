//! From measurements to a verdict: the rules, apart from the claims that they judge.

use std::fmt;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::stats::{ALPHA, mean, std_dev};
use crate::text::significant;

/// Accuracies this close count as alike.
pub(super) const ALIKE: f64 = 0.01;
/// Times within this factor of each other are within noise.
const TIME_NOISE: f64 = 1.1;

/// What a run says of a claim, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) enum Verdict {
    #[serde(rename = "fails")]
    Fails,
    #[serde(rename = "within noise")]
    WithinNoise,
    #[serde(rename = "holds")]
    Holds,
}

impl Verdict {
    fn new(holds: bool, fails: bool) -> Self {
        match (holds, fails) {
            (true, _) => Self::Holds,
            (_, true) => Self::Fails,
            _ => Self::WithinNoise,
        }
    }

    /// Of the claim that a ratio of times is above one.
    pub fn of_time_ratio(ratio: f64) -> Self {
        Self::new(ratio > TIME_NOISE, ratio < 1.0 / TIME_NOISE)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fails => "fails",
            Self::WithinNoise => "within noise",
            Self::Holds => "holds",
        })
    }
}

/// A difference in accuracy, and the half-width of its 95% interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    mean: f64,
    margin: f64,
}

impl Gap {
    /// From independent paired differences.
    pub fn of_pairs(differences: &[f64]) -> Self {
        let n = differences.len() as f64;
        Self::new(mean(differences), std_dev(differences).powi(2) / n, n - 1.0)
    }

    /// The mean over data sets, from each one's paired differences over its k folds. Folds share
    /// training rows, so each variance is Nadeau and Bengio's s² (1/k + 1/(k − 1)), not s²/k.
    pub fn of_folds(datasets: &[Vec<f64>]) -> Self {
        let degrees = |folds: &Vec<f64>| folds.len() as f64 - 1.0;
        let variance = |folds: &Vec<f64>| {
            std_dev(folds).powi(2) * (1.0 / folds.len() as f64 + 1.0 / degrees(folds))
        };
        let means: Vec<f64> = datasets.iter().map(|folds| mean(folds)).collect();
        let variance = datasets.iter().map(variance).sum::<f64>() / datasets.len().pow(2) as f64;
        Self::new(mean(&means), variance, datasets.iter().map(degrees).sum())
    }

    fn new(mean: f64, variance: f64, degrees: f64) -> Self {
        let t = StudentsT::new(0.0, 1.0, degrees).expect("two differences or more");
        Self {
            mean,
            margin: t.inverse_cdf(1.0 - ALPHA / 2.0) * variance.sqrt(),
        }
    }

    /// Of the claim that the difference is above `level`.
    pub fn above(self, level: f64) -> Verdict {
        Verdict::new(
            self.mean - self.margin > level,
            self.mean + self.margin < level,
        )
    }

    /// Of the claim that the difference is within [`ALIKE`] of zero.
    pub fn alike(self) -> Verdict {
        Self {
            mean: -self.mean.abs(),
            ..self
        }
        .above(-ALIKE)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = format!("{:+.2}", 100.0 * self.mean).replace('-', "−");
        write!(f, "{mean} ± {:.2} points", 100.0 * self.margin)
    }
}

pub(super) fn differences(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// How one time compares with another that is `ratio` times as long.
pub(super) fn faster_or_slower(ratio: f64) -> String {
    match ratio >= 1.0 {
        true => format!("{}× faster", significant(ratio, 3)),
        false => format!("{}× slower", significant(1.0 / ratio, 3)),
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Fails, Holds, WithinNoise};
    use super::*;

    const DIFFERENCES: [f64; 5] = [0.02, 0.01, -0.01, 0.04, 0.03];

    #[test]
    fn the_interval_is_that_of_scipys_ttest_1samp() {
        let gap = Gap::of_pairs(&DIFFERENCES);
        assert!((gap.mean - gap.margin + 0.005883883880999804).abs() < 1e-9);
        assert!((gap.mean + gap.margin - 0.0418838838809998).abs() < 1e-9);
    }

    #[test]
    fn overlapping_folds_widen_the_interval() {
        let widening =
            Gap::of_folds(&[DIFFERENCES.to_vec()]).margin / Gap::of_pairs(&DIFFERENCES).margin;
        assert!((widening - 1.5).abs() < 1e-12, "√(1 + 5/4), not {widening}");
    }

    #[test]
    fn a_verdict_needs_the_whole_interval_on_one_side() {
        let gaps = [0.03, 0.012, 0.002, -0.002, -0.03].map(|mean| Gap {
            mean,
            margin: 0.005,
        });
        assert_eq!(
            gaps.map(|gap| gap.above(0.0)),
            [Holds, Holds, WithinNoise, WithinNoise, Fails]
        );
        assert_eq!(
            gaps.map(Gap::alike),
            [Fails, WithinNoise, Holds, Holds, Fails]
        );
        assert_eq!(
            [2.0, 1.05, 0.95, 0.5].map(Verdict::of_time_ratio),
            [Holds, WithinNoise, WithinNoise, Fails]
        );
    }
}
