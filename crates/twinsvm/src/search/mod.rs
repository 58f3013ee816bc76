//! Tuning by cross-validation, in about the time of a few fits.

mod arena;
mod climb;
mod sample;

use linalg_core::parallel;

use crate::{Confusion, Dataset, Error, Metric, Model, Params, Result};

/// Two classes further out of balance than this get balanced weights and balanced accuracy.
const IMBALANCE: f64 = 10.0;

/// Tunes whichever of γ, c₁ to c₄ and the rule the parameters leave unset.
///
/// ```
/// use twinsvm::{Dataset, Kernel, Params, Search};
///
/// // Two lines that cross: no single plane separates them.
/// let y: Vec<i32> = (0..40).map(|i| 1 - i % 2 * 2).collect();
/// let x: Vec<[f64; 2]> = (-17..).zip(&y).map(|(t, slope)| [t, slope * t].map(f64::from)).collect();
/// let data = Dataset::new(&x, &y)?;
/// let model = Search::new(Params::default().kernel(Kernel::Linear)).fit(&data)?;
/// assert!(model.evaluate(&data)?.accuracy() > 0.9);
/// # Ok::<(), twinsvm::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Search {
    params: Params,
    metric: Option<Metric>,
}

/// What a search chose.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// The parameters, ready to fit.
    pub params: Params,
    /// Their score in the search, unless there was nothing to tune or no row to hold out.
    ///
    /// As the best of many it is optimistic. Report [`Search::cross_validate`] instead.
    pub score: Option<f64>,
    /// Whether the classes were so many that the score is only that of telling the closest pairs
    /// apart.
    pub pairs_only: bool,
    /// What the score measures.
    pub metric: Metric,
    /// How many settings were tried.
    pub candidates: usize,
}

impl Search {
    /// A search that keeps what `params` sets.
    pub fn new(params: Params) -> Self {
        Self {
            params,
            metric: None,
        }
    }

    /// What to maximise. Default: accuracy, or balanced accuracy with balanced class weights,
    /// which two classes beyond 10:1 get unless the parameters say otherwise.
    #[must_use]
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = Some(metric);
        self
    }

    /// Chooses parameters. Large data is sampled.
    pub fn tune(&self, data: &Dataset) -> Result<Tuned> {
        self.params.check()?;
        data.check_classes(true)?;
        let skewed = matches!(data.class_weights()[..], [a, b] if a.max(b) > IMBALANCE * a.min(b));
        let params = self
            .params
            .clone()
            .balanced(self.params.balanced.unwrap_or(skewed));
        let metric = self.metric.unwrap_or(if params.is_balanced() {
            Metric::BalancedAccuracy
        } else {
            Metric::Accuracy
        });
        climb::tune(&params, metric, data)
    }

    /// Chooses parameters, and fits a model with them to all the rows.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.tune(data)?.params.fit(data)
    }

    /// The outcomes on each of `folds` stratified folds, of a model that was scaled, tuned and
    /// fitted on the other folds alone. Their scores are unbiased. Fewer rows than folds give one
    /// fold a row.
    pub fn cross_validate(&self, data: &Dataset, folds: usize) -> Result<Vec<Confusion>> {
        if folds < 2 {
            return Err(Error::parameter("folds", "2 or more", folds));
        }
        data.check_classes(true)?;
        data.rows().check_finite()?;
        if data.members().iter().filter(|rows| rows.len() > 1).count() < 2 {
            return Err(Error::TooFewRows);
        }
        let folds = folds.min(data.count());
        let assigned = data.stratified_folds(folds, self.params.seed);
        let meter = data.meter("cross-validating", folds);
        let cancel = |_| meter.poll();
        let outcome = |fold| {
            let weighted = (0..data.len()).filter(|&row| data.weight(row) > 0.0);
            let (test, train): (Vec<_>, Vec<_>) = weighted.partition(|&row| assigned[row] == fold);
            let confusion = self
                .fit(&data.select(&train).with_progress(&cancel))?
                .evaluate(&data.select(&test))?;
            meter.advance(1).map(|()| confusion)
        };
        // Large folds use every thread themselves, and side by side would only multiply memory.
        let side_by_side = data.len() * data.rows().width() * data.classes().len() < 200_000;
        parallel::map(folds, if side_by_side { usize::MAX } else { 0 }, outcome)
            .into_iter()
            .collect()
    }
}
