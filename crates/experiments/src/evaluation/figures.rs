//! The figures that judge a model's scores or probabilities, and not only its labels.

use twinsvm::Ranking;

use super::{Evaluation, Outputs};

/// What the log loss takes in place of a lower probability, such as that of a class which the
/// model does not have.
const LEAST_PROBABILITY: f64 = f64::EPSILON;

/// The rankings are of the later of two classes, or else means over each class against the rest.
/// A figure is absent if the rows or the outputs do not define it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    /// The area under the ROC curve.
    pub auc: Option<f64>,
    /// The mean precision at the rows of the class.
    pub average_precision: Option<f64>,
    /// The mean of minus the logarithm of the true class's probability.
    pub log_loss: Option<f64>,
}

impl Figures {
    pub(super) fn of(evaluation: &Evaluation, rankings: &[(usize, Ranking)]) -> Self {
        let over_classes = |figure: fn(&Ranking) -> Option<f64>| {
            weighted_mean(rankings.iter().map(|(_, ranking)| (figure(ranking), 1.0)))
        };
        let log_loss = match evaluation.outputs {
            Outputs::Scores(_) => None,
            Outputs::Probabilities(all) => {
                let rows = all.chunks_exact(all.len() / evaluation.actual.len());
                weighted_mean(rows.enumerate().map(|(row, own)| {
                    let right = own.get(evaluation.actual[row] as usize).unwrap_or(&0.0);
                    let weight = evaluation.weights.map_or(1.0, |weights| weights[row]);
                    (Some(-right.max(LEAST_PROBABILITY).ln()), weight)
                }))
            }
        };
        Self {
            auc: over_classes(Ranking::auc),
            average_precision: over_classes(Ranking::average_precision),
            log_loss,
        }
    }

    /// The mean of each figure over the folds that have it, each with the weight of its rows.
    pub fn mean(folds: &[(Self, f64)]) -> Self {
        let mean = |figure: fn(&Self) -> Option<f64>| {
            weighted_mean(folds.iter().map(|(fold, weight)| (figure(fold), *weight)))
        };
        Self {
            auc: mean(|fold| fold.auc),
            average_precision: mean(|fold| fold.average_precision),
            log_loss: mean(|fold| fold.log_loss),
        }
    }
}

fn weighted_mean(values: impl Iterator<Item = (Option<f64>, f64)>) -> Option<f64> {
    let present = values.filter_map(|(value, weight)| Some((value? * weight, weight)));
    let (sum, total) = present.fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
    (total > 0.0).then(|| sum / total)
}
