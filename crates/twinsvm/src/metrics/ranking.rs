//! How well scores put the rows of one class above the others, whatever the threshold.

use crate::{Error, Result};

/// The outcome of calling a row positive when its score is at least `threshold`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cut {
    /// The lowest score that is called positive.
    pub threshold: f64,
    /// The share of the rows called positive that are so.
    pub precision: f64,
    /// The share of the positive rows that are found: the true positive rate.
    pub recall: f64,
    /// The share of the negative rows that are called positive.
    pub false_positive_rate: f64,
}

impl Cut {
    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        share(
            2.0 * self.precision * self.recall,
            self.precision + self.recall,
        )
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Rows in order of their scores, where a higher score means positive. Rows with equal scores
/// are never told apart, and rows of weight zero do not count.
///
/// ```
/// let ranking = twinsvm::Ranking::new(&[0.1, 0.4, 0.35, 0.8], &[false, false, true, true], None)?;
/// assert_eq!(ranking.auc(), Some(0.75));
/// assert_eq!(ranking.best_f1().map(|cut| cut.threshold), Some(0.35));
/// # Ok::<(), twinsvm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    cuts: Vec<Cut>,
    has_positives: bool,
    has_negatives: bool,
}

impl Ranking {
    /// Ranks rows by `scores`, which may be infinite but not NaN.
    pub fn new(scores: &[f64], positive: &[bool], weights: Option<&[f64]>) -> Result<Self> {
        let rows = positive.len();
        let weight_count = weights.map_or(rows, <[f64]>::len);
        for (what, given) in [("scores", scores.len()), ("weights", weight_count)] {
            if given != rows {
                return Err(Error::Length { what, given, rows });
            }
        }
        let mut ranked = Vec::with_capacity(rows);
        for (row, (&score, &positive)) in scores.iter().zip(positive).enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            if !(weight.is_finite() && weight >= 0.0) {
                return Err(Error::InvalidWeight { row, weight });
            }
            if score.is_nan() {
                let given = format!("NaN at row {row} (counted from 0)");
                return Err(Error::parameter("a score", "a number", given));
            }
            if weight > 0.0 {
                ranked.push((score, positive, weight));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Dividing by the largest weight keeps the sums finite.
        let unit = ranked.iter().map(|row| row.2).fold(0.0, f64::max);
        let (mut positives, mut negatives) = (0.0, 0.0);
        let mut sums = Vec::new();
        for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
            for &(_, positive, weight) in tied {
                if positive {
                    positives += weight / unit;
                } else {
                    negatives += weight / unit;
                }
            }
            sums.push((tied[0].0, positives, negatives));
        }
        let cut = |(threshold, found, mistaken)| Cut {
            threshold,
            precision: share(found, found + mistaken),
            recall: share(found, positives),
            false_positive_rate: share(mistaken, negatives),
        };
        Ok(Self {
            cuts: sums.into_iter().map(cut).collect(),
            has_positives: positives > 0.0,
            has_negatives: negatives > 0.0,
        })
    }

    /// Ranks each class against the rest, and gives its index with its ranking. Of two classes
    /// only the later is ranked.
    ///
    /// `scores` holds a score for each of the `classes`, row after row. With two classes it may
    /// instead hold the later class's alone. `truth` holds each row's class; a row whose class is
    /// beyond the `classes` is negative for all of them.
    pub fn by_class(
        scores: &[f64],
        truth: &[u32],
        classes: usize,
        weights: Option<&[f64]>,
    ) -> Result<Vec<(usize, Self)>> {
        let rows = truth.len();
        let width = match classes {
            2 if scores.len() == rows => 1,
            _ => classes,
        };
        if rows.checked_mul(width) != Some(scores.len()) {
            let (what, given) = (
                "scores, and each row needs one for each class",
                scores.len(),
            );
            return Err(Error::Length { what, given, rows });
        }
        let rank = |class: usize| {
            let column = scores.iter().skip(class.min(width - 1)).step_by(width);
            let column: Vec<f64> = column.copied().collect();
            let positive: Vec<bool> = truth.iter().map(|&id| id as usize == class).collect();
            Ok((class, Self::new(&column, &positive, weights)?))
        };
        (usize::from(classes == 2)..classes).map(rank).collect()
    }

    /// The mean of a `figure`, such as [`Ranking::auc`], over those rankings of
    /// [`Ranking::by_class`] that have one.
    pub fn mean_over_classes(
        scores: &[f64],
        truth: &[u32],
        classes: usize,
        weights: Option<&[f64]>,
        figure: impl Fn(&Self) -> Option<f64>,
    ) -> Result<Option<f64>> {
        let rankings = Self::by_class(scores, truth, classes, weights)?;
        let figures: Vec<f64> = rankings.iter().filter_map(|(_, r)| figure(r)).collect();
        Ok((!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64))
    }

    /// One cut for each distinct score, from the highest to the lowest.
    pub fn cuts(&self) -> &[Cut] {
        &self.cuts
    }

    /// The ROC curve as (false positive rate, true positive rate), from (0, 0).
    pub fn roc_curve(&self) -> Vec<(f64, f64)> {
        let points = self.cuts.iter().map(|c| (c.false_positive_rate, c.recall));
        std::iter::once((0.0, 0.0)).chain(points).collect()
    }

    /// The precision–recall curve as (recall, precision), from (0, 1).
    pub fn precision_recall_curve(&self) -> Vec<(f64, f64)> {
        let points = self.cuts.iter().map(|cut| (cut.recall, cut.precision));
        std::iter::once((0.0, 1.0)).chain(points).collect()
    }

    /// The area under the ROC curve: the chance that a positive row scores above a negative one,
    /// with a tie as half. There is none without rows of both kinds.
    pub fn auc(&self) -> Option<f64> {
        let trapezium = |p: &[(f64, f64)]| (p[1].0 - p[0].0) * (p[0].1 + p[1].1) / 2.0;
        (self.has_positives && self.has_negatives).then(|| {
            self.roc_curve()
                .windows(2)
                .map(trapezium)
                .sum::<f64>()
                .min(1.0)
        })
    }

    /// The mean, over the positive rows, of the precision at their scores, without
    /// interpolation. There is none without positive rows.
    pub fn average_precision(&self) -> Option<f64> {
        let step = |p: &[(f64, f64)]| (p[1].0 - p[0].0) * p[1].1;
        self.has_positives.then(|| {
            let curve = self.precision_recall_curve();
            curve.windows(2).map(step).sum::<f64>().min(1.0)
        })
    }

    /// The cut with the best F1, and the lowest of equals. There is none without positive rows.
    pub fn best_f1(&self) -> Option<Cut> {
        let best = self.cuts.iter().max_by(|a, b| a.f1().total_cmp(&b.f1()));
        best.copied().filter(|_| self.has_positives)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCORES: [f64; 9] = [0.9, 0.5, 0.5, 0.5, 0.0, -0.0, -1.0, 0.7, 2.0];
    const POSITIVE: [bool; 9] = [true, true, false, true, false, true, false, false, false];
    const WEIGHTS: [f64; 9] = [1.0, 2.0, 0.5, 1.0, 3.0, 1.5, 1.0, 2.0, 0.0];

    fn assert_close(found: Option<f64>, expected: f64) {
        assert!(
            (found.unwrap() - expected).abs() < 1e-12,
            "{found:?} for {expected}"
        );
    }

    /// The expected values are scikit-learn's `roc_auc_score` and `average_precision_score`.
    #[test]
    fn ties_and_weights_count_as_in_scikit_learn() {
        let plain = Ranking::new(&SCORES, &POSITIVE, None).unwrap();
        assert_close(plain.auc(), 0.525);
        assert_close(plain.average_precision(), 0.5);
        for scale in [1.0, 5e307, 1e-300] {
            let weights = WEIGHTS.map(|weight| weight * scale);
            let weighted = Ranking::new(&SCORES, &POSITIVE, Some(&weights)).unwrap();
            assert_close(weighted.auc(), 0.64335664335664);
            assert_close(weighted.average_precision(), 0.65384615384615);
        }
    }

    #[test]
    fn curves_have_a_point_for_each_distinct_score() {
        let ranking = Ranking::new(&[3.0, 2.0, 2.0, 1.0], &[true, true, false, false], None);
        let ranking = ranking.unwrap();
        assert_eq!(
            ranking.roc_curve(),
            [(0.0, 0.0), (0.0, 0.5), (0.5, 1.0), (1.0, 1.0)]
        );
        assert_eq!(
            ranking.precision_recall_curve(),
            [(0.0, 1.0), (0.5, 1.0), (1.0, 2.0 / 3.0), (1.0, 0.5)]
        );
        let best = ranking.best_f1().unwrap();
        assert_eq!(best.threshold, 2.0);
        assert_close(Some(best.f1()), 0.8);
    }

    #[test]
    fn rows_of_one_kind_have_no_auc() {
        let negative = Ranking::new(&[1.0, 2.0], &[false, false], None).unwrap();
        assert_eq!((negative.auc(), negative.average_precision()), (None, None));
        assert_eq!(negative.best_f1(), None);
        let positive = Ranking::new(&[1.0, 2.0], &[true, true], None).unwrap();
        assert_eq!(
            (positive.auc(), positive.average_precision()),
            (None, Some(1.0))
        );
        assert_eq!(Ranking::new(&[], &[], None).unwrap().auc(), None);
    }

    #[test]
    fn the_mean_is_over_the_classes_that_have_rows() {
        let mean = |scores: &[f64], truth: &[u32], classes| {
            Ranking::mean_over_classes(scores, truth, classes, None, Ranking::auc).unwrap()
        };
        // The first class is ranked perfectly, the second is all ties, and the third has no rows.
        let scores = [[9.0, 0.0, 1.0], [1.0, 0.0, 2.0], [2.0, 0.0, 3.0]];
        assert_eq!(mean(scores.as_flattened(), &[0, 1, 1], 3), Some(0.75));
        assert_eq!(mean(&[0.0, 1.0, 9.0, 2.0], &[0, 1], 2), Some(1.0));
        assert_eq!(mean(&[2.0, 1.0], &[0, 1], 2), Some(0.0));
        assert_eq!(mean(&[2.0, 1.0], &[1, 1], 2), None);
    }

    #[test]
    fn bad_input_is_refused_with_its_place() {
        let message = |scores: &[f64], weights| {
            Ranking::new(scores, &[true, false], weights)
                .unwrap_err()
                .to_string()
        };
        assert!(message(&[1.0, f64::NAN], None).contains("NaN at row 1"));
        assert!(message(&[1.0], None).contains("2 rows but 1 scores"));
        assert!(message(&[1.0, 2.0], Some(&[1.0, -1.0])).contains("row 1"));
        assert!(Ranking::by_class(&[1.0; 5], &[0, 1], 3, None).is_err());
    }
}
