//! Tuning by cross-validation, in about the time of a few fits.
//!
//! Nothing that scores a fold has seen its rows, its weights or a copy of them: each fold has a
//! feature map of its own.

mod auto;
mod choice;
mod climb;
mod folds;
mod judge;
mod sparse;
mod trial;

use std::borrow::Cow;
use std::sync::Arc;

use choice::Chosen;
pub(crate) use choice::Goal;
use folds::Distinct;

use crate::calibration::Calibration;
use crate::{Confusion, Dataset, Error, FeatureMap, Metric, Params, Result, Split};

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
    /// How the held-out rows of each class fared, unless only pairs were scored.
    pub confusion: Option<Confusion>,
    /// What the score measures.
    pub metric: Metric,
    /// How many settings were tried.
    pub candidates: usize,
    /// The learned map, with the kernel `auto`.
    pub(crate) map: Option<FeatureMap>,
    pub(crate) calibration: Option<Arc<Calibration>>,
}

impl Tuned {
    /// The parameters as they are, without a look at any row.
    pub(crate) fn nothing(params: &Params, goal: &Goal) -> Self {
        let (params, metric) = (params.completed(), goal.metric(params));
        Self {
            params,
            score: None,
            pairs_only: false,
            confusion: None,
            metric,
            candidates: 0,
            map: None,
            calibration: None,
        }
    }
}

/// Whether the parameters leave anything to tune.
pub(crate) fn is_open(params: &Params) -> bool {
    params.is_learned() || climb::is_open(params)
}

/// Tunes and calibrates, on a sample that is weighted to stand for `total` rows. Without
/// `splits` of the sample, it deals its own folds.
pub(crate) fn tune(
    given: &Params,
    goal: &Goal,
    sample: &Dataset,
    total: usize,
    splits: Option<&[Split]>,
) -> Result<Tuned> {
    let is_sparse = given.tunes_sparse(sample.rows(), sample.schema);
    let sample = &match is_sparse {
        true => Cow::Owned(sparse::narrowed(sample)),
        false => sample.expanded(),
    };
    let rows = &Distinct::new(sample, total, given.seed, splits)?;
    let metric = goal.metric(given);
    let Chosen {
        params,
        map,
        held_out,
        candidates,
    } = match given.is_learned() {
        _ if is_sparse => sparse::tune(given, metric, rows)?,
        true => auto::tune(given, Some(goal), rows, total)?,
        false => climb::tune(given, metric, rows)?,
    };
    let params = params.completed();
    let verdict = judge::verdict(&params, goal, &rows.data, &held_out)?;
    Ok(Tuned {
        params,
        score: verdict.score,
        pairs_only: verdict.score.is_some() && verdict.confusion.is_none(),
        confusion: verdict.confusion,
        metric,
        candidates,
        map,
        calibration: Some(Arc::new(verdict.calibration)),
    })
}

/// The map that `params` need for `data` if it has to be learned. The paper's come with the fit.
pub(crate) fn learned_map(params: &Params, data: &Dataset) -> Result<Option<FeatureMap>> {
    if !params.is_learned() {
        return Ok(None);
    }
    if data.rows().stays_sparse() {
        return Err(Error::TooWide(
            "the kernel auto",
            data.rows().width(),
            "use linear or rbf, or a search, which chooses",
        ));
    }
    if params.scale.has_unit_rows() {
        return Err(Error::parameter(
            "scale",
            "standard or none with the kernel auto",
            params.scale,
        ));
    }
    data.rows().check_finite()?;
    let sample = data.sample(params.sample_rows(data.rows().width()), params.seed);
    let rows = &Distinct::new(&sample.expanded(), data.count(), params.seed, None)?;
    Ok(auto::tune(params, None, rows, data.count())?.map)
}
