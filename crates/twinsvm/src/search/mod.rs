//! Tuning by cross-validation, in about the time of a few fits.
//!
//! Nothing that scores a fold has seen its rows, its weights or a copy of them: each fold has a
//! feature map of its own.

mod climb;
mod folds;
mod trial;

use crate::{Dataset, Metric, Params, Result};

/// Two classes further out of balance than this get balanced weights and balanced accuracy.
const IMBALANCE: f64 = 10.0;

/// What a search chose.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// The parameters, ready to fit.
    pub params: Params,
    /// Their score in the search, unless there was nothing to tune or no row to hold out.
    ///
    /// As the best of many it is optimistic. Report
    /// [`Search::cross_validate`](crate::Search::cross_validate) instead.
    pub score: Option<f64>,
    /// Whether the classes were so many that the score is only that of telling the closest pairs
    /// apart.
    pub pairs_only: bool,
    /// What the score measures.
    pub metric: Metric,
    /// How many settings were tried.
    pub candidates: usize,
}

impl Tuned {
    pub(crate) fn nothing(params: &Params, metric: Option<Metric>) -> Self {
        let usual = if params.is_balanced() {
            Metric::BalancedAccuracy
        } else {
            Metric::Accuracy
        };
        let metric = metric.unwrap_or(usual);
        Self {
            params: params.completed(),
            score: None,
            pairs_only: false,
            metric,
            candidates: 0,
        }
    }
}

/// With every number given, the user wants that very model, and the rule keeps its default.
pub(crate) fn is_open(params: &Params) -> bool {
    let ridges = params.c3.and(params.c4).is_some() || !params.method.has_ridge();
    params.c1.and(params.c2).is_none() || !ridges || climb::tunes_gamma(params)
}

/// Tunes on a sample that is weighted to stand for `rows` rows.
pub(crate) fn tune(
    given: &Params,
    metric: Option<Metric>,
    sample: &Dataset,
    rows: usize,
) -> Result<Tuned> {
    if !is_open(given) {
        return Ok(Tuned::nothing(given, metric));
    }
    let skewed = matches!(sample.class_weights()[..], [a, b] if a.max(b) > IMBALANCE * a.min(b));
    let given = &given.clone().balanced(given.balanced.unwrap_or(skewed));
    let (untuned, rows) = (
        Tuned::nothing(given, metric),
        folds::Distinct::new(sample, rows, given.seed)?,
    );
    if !rows.can_be_held_out() {
        return Ok(untuned);
    }
    let best = climb::tune(given, untuned.metric, &rows)?;
    Ok(Tuned {
        params: best.params,
        score: Some(best.score),
        pairs_only: best.pairs_only,
        candidates: best.candidates,
        ..untuned
    })
}
