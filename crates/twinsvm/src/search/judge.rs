//! What held-out margins are worth, and the calibration and the decision that they give.

use std::collections::BTreeMap;

use super::choice::Goal;
use crate::calibration::{Calibration, HeldOut, Offset, winner};
use crate::{Confusion, Dataset, Label, Metric, Params, Ranking, Result};

/// The metric of the nearer plane's decisions, signed so that more is better.
pub(super) fn merit(held_out: &HeldOut, metric: Metric) -> Result<f64> {
    if metric != Metric::LogLoss {
        return figure(held_out, metric, &held_out.margins, &held_out.margins);
    }
    let (link, biases) = held_out.calibrate(&vec![0.0; held_out.classes], false);
    figure(
        held_out,
        metric,
        &[],
        &held_out.probabilities(&link, &biases),
    )
    .map(|loss| -loss)
}

/// The metric, where `scores` decide and `beliefs` rank the rows.
fn figure(held_out: &HeldOut, metric: Metric, scores: &[f64], beliefs: &[f64]) -> Result<f64> {
    let HeldOut {
        classes,
        truth,
        weights,
        ..
    } = held_out;
    let ranked =
        |figure| Ranking::mean_over_classes(beliefs, truth, *classes, Some(weights), figure);
    Ok(match metric {
        Metric::Auc => ranked(Ranking::auc as fn(&Ranking) -> _)?.unwrap_or(0.5),
        Metric::AveragePrecision => ranked(Ranking::average_precision)?.unwrap_or(0.0),
        Metric::LogLoss => held_out.mean_loss(beliefs, |p| -p.ln()),
        _ => confusion(
            held_out,
            &Vec::from_iter((0..*classes).map(Label::from)),
            scores,
        )
        .score(metric),
    })
}

fn confusion(held_out: &HeldOut, classes: &[Label], scores: &[f64]) -> Confusion {
    let mut confusion = Confusion::new(classes.to_vec());
    for ((scores, &truth), &weight) in scores
        .chunks_exact(classes.len())
        .zip(&held_out.truth)
        .zip(&held_out.weights)
    {
        confusion.record(truth as usize, winner(scores) as usize, weight);
    }
    confusion
}

/// A calibration, and how the held-out rows fared under it.
pub(super) struct Verdict {
    pub calibration: Calibration,
    pub score: Option<f64>,
    pub confusion: Option<Confusion>,
}

/// Calibrates the chosen `params` for `data`, and moves the decision to suit the goal.
///
/// Only the learned kernel gets biases of its own. With the paper's, the nearer plane still wins.
pub(super) fn verdict(
    params: &Params,
    goal: &Goal,
    data: &Dataset,
    held_out: &HeldOut,
) -> Result<Verdict> {
    let (classes, weights) = (data.classes(), data.class_weights());
    let even = weights.iter().sum::<f64>() / weights.len() as f64;
    let rarity = |power: f64| {
        weights
            .iter()
            .map(|weight| power * (even / weight).ln())
            .collect::<Vec<f64>>()
    };
    // Balanced planes take every class to be as common as any other.
    let mut biases = rarity(-f64::from(params.is_balanced()));
    let whole = held_out.classes == classes.len() && !held_out.truth.is_empty();
    let link;
    if whole {
        (link, biases) = held_out.calibrate(&biases, params.is_learned());
    } else {
        link = held_out.calibrate(&vec![0.0; held_out.classes], false).0;
    }
    let leans = |costs: &[f64]| {
        biases
            .iter()
            .zip(costs)
            .map(|(bias, cost)| bias + cost)
            .collect::<Vec<f64>>()
    };
    let probabilities = held_out.probabilities(&link, if whole { &biases } else { &[] });
    let metric = goal.metric(params);
    let log_costs = match metric {
        _ if !goal.costs.is_empty() => classes
            .iter()
            .map(|class| goal.costs.get(class).map_or(0.0, |cost| cost.ln()))
            .collect(),
        Metric::F1 if whole && classes.len() == 2 => {
            let rankings =
                Ranking::by_class(&probabilities, &held_out.truth, 2, Some(&held_out.weights))?;
            vec![0.0, best_log_odds(&rankings[0].1)]
        }
        Metric::F1 if whole => {
            let f1 = |costs: &Vec<f64>| {
                confusion(held_out, classes, &held_out.log_odds(&link, &leans(costs))).score(metric)
            };
            let tried = [1.0, 0.75, 0.5, 0.25, 0.0]
                .map(rarity)
                .map(|costs| (f1(&costs), costs));
            tried
                .into_iter()
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or_default()
                .1
        }
        _ => rarity(f64::from(
            params.is_balanced() || metric == Metric::BalancedAccuracy,
        )),
    };
    let leans = leans(&log_costs);
    let scores = held_out.log_odds(&link, if whole { &leans } else { &[] });
    let offset =
        |((class, &bias), &lean): ((&Label, _), _)| (class.checksum(), Offset { bias, lean });
    let offsets: BTreeMap<_, _> = classes
        .iter()
        .zip(&biases)
        .zip(&leans)
        .map(offset)
        .collect();
    let score =
        (!held_out.truth.is_empty()).then(|| figure(held_out, metric, &scores, &probabilities));
    Ok(Verdict {
        calibration: Calibration {
            params: params.clone(),
            link,
            offsets,
        },
        score: score.transpose()?,
        confusion: whole.then(|| confusion(held_out, classes, &scores)),
    })
}

/// The log cost that cuts half way between the last row of the best F1 and the next.
fn best_log_odds(ranking: &Ranking) -> f64 {
    let Some(best) = ranking.best_f1() else {
        return 0.0;
    };
    let below = ranking
        .cuts()
        .iter()
        .map(|cut| cut.threshold)
        .filter(|&threshold| threshold < best.threshold);
    let threshold = best
        .threshold
        .midpoint(below.fold(0.0, f64::max))
        .clamp(1e-9, 1.0 - 1e-9);
    ((1.0 - threshold) / threshold).ln()
}
