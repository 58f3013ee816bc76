//! Tuning and then fitting, as Rust, Python and the program all do it.

use std::collections::BTreeMap;

use linalg_core::parallel;

use crate::calibration::check_costs;
use crate::features::Census;
use crate::params::Size;
use crate::schema::Schema;
use crate::search::{self, Goal};
use crate::{
    Accumulator, Confusion, Dataset, Error, Label, Landmarks, Metric, Model, Params, Result, Rows,
    Split, Tuned, copy_groups,
};

/// Tunes whatever the parameters leave unset, and calibrates the model's probabilities.
///
/// Given neither a kernel nor γ, it learns the kernel [`Auto`](crate::Kernel::Auto). With another
/// kernel it tunes γ, c₁ to c₄ and the rule, and does nothing if γ, c and the ridge are all set.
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
#[derive(Clone, Debug)]
pub struct Search {
    params: Params,
    goal: Goal,
    calibrates: bool,
    is_fixed: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self::new(Params::default())
    }
}

impl Search {
    /// A search that keeps what `params` sets.
    pub fn new(params: Params) -> Self {
        Self {
            params: params.for_search(),
            goal: Goal::default(),
            calibrates: false,
            is_fixed: false,
        }
    }

    /// A search that tunes nothing: it gives the model of [`Params::fit`], with probabilities.
    pub fn fixed(params: Params) -> Self {
        let kernel = params.kernel.unwrap_or_default();
        Self {
            is_fixed: true,
            ..Self::new(params.kernel(kernel)).probability(true)
        }
    }

    /// The parameters that a search of these rows starts from.
    fn params_for(&self, rows: Rows, schema: Option<&Schema>) -> Params {
        if !self.is_fixed {
            return self.params.searching(rows, schema);
        }
        let mut params = self.params.for_rows(rows, schema).completed();
        params.gamma = (params.kernel_function(rows.width())).map(kernels::Kernel::gamma);
        params
    }

    /// What to aim at. Default: accuracy, or balanced accuracy if the classes are balanced.
    /// Balanced accuracy and F1 also move the decision.
    #[must_use]
    pub fn metric(mut self, metric: Metric) -> Self {
        self.goal.metric = Some(metric);
        self
    }

    /// What it costs to miss a row of a class, if not 1. The model decides for the least expected
    /// cost, and its probabilities stay as they are.
    #[must_use]
    pub fn costs(mut self, costs: BTreeMap<Label, f64>) -> Self {
        self.goal.costs = costs;
        self
    }

    /// Calibrates even if there is nothing to tune.
    #[must_use]
    pub fn probability(mut self, wanted: bool) -> Self {
        self.calibrates = wanted;
        self
    }

    /// Whether there is anything to tune or calibrate.
    pub fn has_work(&self) -> bool {
        let is_asked = self.calibrates || !self.goal.costs.is_empty();
        !self.params.auto_window && (is_asked || search::is_open(&self.params))
    }

    /// Chooses parameters. Large data is sampled.
    pub fn tune(&self, data: &Dataset) -> Result<Tuned> {
        self.tune_with_splits(data, None)
    }

    /// Chooses parameters on the caller's `splits` of the rows, if any, in place of shuffled folds.
    ///
    /// Copies of a row go where the first goes. A class that a split would not train on is trained
    /// on and not tested, and more than ten splits are joined into ten.
    pub fn tune_with_splits(&self, data: &Dataset, splits: Option<&[Split]>) -> Result<Tuned> {
        let params = &self.params;
        params.admit(data)?.check_classes(true)?;
        if !self.has_work() {
            return Ok(Tuned::nothing(
                &self.params_for(data.rows(), data.schema),
                &self.goal,
            ));
        }
        data.rows().check_finite()?;
        // A non-zero costs a search about as much as four dense values.
        let size = params.sample_rows(match data.rows().stays_sparse() {
            true => 4 * data.rows().stored() / data.len(),
            false => data.rows().width(),
        });
        check_splits(splits, data)?;
        let splits = splits.map(|splits| {
            Split::among(
                splits,
                &data.sampled_positions(size, params.seed),
                data.len(),
            )
        });
        self.tune_on_sample_with_splits(
            &data.sample(size, params.seed),
            data.count(),
            splits.as_deref(),
        )
    }

    /// Chooses parameters for `rows` rows, from the sample that a [`Sampler`](crate::Sampler) drew
    /// of them, with each row's weight multiplied by the rows that it stands for.
    pub fn tune_on_sample(&self, sample: &Dataset, rows: usize) -> Result<Tuned> {
        self.tune_on_sample_with_splits(sample, rows, None)
    }

    /// The same, with the caller's `splits` of the sample's rows, if any.
    pub fn tune_on_sample_with_splits(
        &self,
        sample: &Dataset,
        rows: usize,
        splits: Option<&[Split]>,
    ) -> Result<Tuned> {
        check_splits(splits, sample)?;
        let sample = self.params.admit(sample)?;
        sample.check_classes(true)?;
        self.check_rows(rows, sample.rows(), sample.classes().len())?;
        let params = &self.params_for(sample.rows(), sample.schema);
        if !self.has_work() {
            return Ok(Tuned::nothing(params, &self.goal));
        }
        check_costs(&self.goal.costs, sample.classes())?;
        search::tune(params, &self.goal, &sample, rows, splits)
    }

    /// Chooses parameters, and fits a model with them to all the rows.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.tune(data)?.fit(data)
    }

    /// Whether `rows` rows of this width must be held in memory, or are best held there.
    /// Otherwise [`Tuned::fit_in_passes`] gives the same model.
    pub fn holds_all(&self, rows: usize, width: usize) -> bool {
        let params = &self.params;
        let full_kernel =
            !params.is_linear() && !params.is_learned() && params.landmarks == Landmarks::All;
        rows <= params.sample_rows(width) || full_kernel || !params.method.is_incremental()
    }

    /// Refuses a fit to `rows` rows like `sample` that would not fit in memory.
    pub fn check_rows(&self, rows: usize, sample: Rows, classes: usize) -> Result<()> {
        match self.params_for(sample, None) {
            params if params.is_linear() => params
                .form(Size::new(sample.width(), classes, rows).like(sample))
                .map(drop),
            _ => self.check_size(rows, sample.width(), classes),
        }
    }

    /// Refuses a fit to dense rows that would not fit in memory, before any row is read.
    pub fn check_size(&self, rows: usize, width: usize, classes: usize) -> Result<()> {
        // The kernel `auto` takes no more landmarks than it can afford.
        let landmarks = if self.params.is_learned() {
            1
        } else {
            self.params.landmarks.at_most().min(rows)
        };
        let dim = if self.params.is_linear() {
            width
        } else {
            landmarks
        };
        self.params.form(Size::new(dim, classes, rows)).map(drop)
    }

    /// The outcomes on each of `folds` stratified folds, of a model that was scaled, tuned and
    /// fitted on the other folds alone. Copies of a row share a fold, and the scores are unbiased.
    /// Fewer rows than folds give one fold a row.
    pub fn cross_validate(&self, data: &Dataset, folds: usize) -> Result<Vec<Confusion>> {
        if folds < 2 {
            return Err(Error::parameter("folds", "2 or more", folds));
        }
        data.check_classes(true)?;
        data.rows().check_finite()?;
        if data.members().iter().filter(|rows| rows.len() > 1).count() < 2 {
            return Err(Error::TooFewRows);
        }
        let assigned =
            data.grouped_folds(&copy_groups(data.fingerprints(0)), folds, self.params.seed);
        let folds = assigned.iter().max().map_or(0, |last| last + 1);
        let meter = data.meter("cross-validating", folds);
        let cancel = |_| meter.poll();
        let outcome = |fold| {
            let weighted = (0..data.len()).filter(|&row| data.weight(row) > 0.0);
            let (test, train): (Vec<_>, Vec<_>) = weighted.partition(|&row| assigned[row] == fold);
            let model = self.fit(&data.select(&train).with_progress(&cancel))?;
            meter.advance(1).and(model.evaluate(&data.select(&test)))
        };
        // Large folds use every thread themselves, and side by side would only multiply memory.
        let side_by_side = data.rows().stored() * data.classes().len() < 200_000;
        parallel::map(folds, if side_by_side { usize::MAX } else { 0 }, outcome)
            .into_iter()
            .collect()
    }
}

fn check_splits(splits: Option<&[Split]>, data: &Dataset) -> Result<()> {
    (splits.unwrap_or_default().iter()).try_for_each(|split| split.check(data.len()))
}

/// Is handed each batch of rows in a pass.
pub type Visit<'a> = dyn FnMut(&Dataset) -> Result<()> + Send + 'a;

impl Tuned {
    /// Fits the chosen model to the rows that it was tuned for.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        let model = self
            .params
            .fit_on(self.map.as_ref(), &*self.params.admit(data)?, true)?;
        Ok(self.calibrated(model))
    }

    /// An empty sum for the chosen model, to share among the machines that have its rows. The
    /// paper's kernels take their scaler and landmarks from the sample that it was tuned on.
    pub fn accumulator(&self, sample: &Dataset) -> Result<Accumulator> {
        let map = self
            .map
            .clone()
            .map_or_else(|| self.params.feature_map(sample), Ok)?;
        let map = map.calibrated(self.calibration.clone());
        Ok(Accumulator::new(&self.params, Some(&map))?.with_schema(sample.schema))
    }

    fn calibrated(&self, model: Model) -> Model {
        Model {
            map: model.map.calibrated(self.calibration.clone()),
            ..model
        }
    }

    /// The same model from rows that do not fit in memory. `pass` hands over all the rows, batch
    /// by batch, and is called once or twice.
    pub fn fit_in_passes<E: From<Error>>(
        &self,
        schema: Option<&Schema>,
        mut pass: impl FnMut(&mut Visit) -> Result<(), E>,
    ) -> Result<Model, E> {
        let (params, mut map) = (&self.params, self.map.clone());
        if map.is_none() && !params.is_linear() {
            let mut census = Census::default();
            pass(&mut |data| census.add(params, &*data.weighed(params)?))?;
            map = Some(census.map(params, schema)?);
        }
        let mut sum = Accumulator::new(params, map.as_ref())?.with_schema(schema);
        pass(&mut |data| sum.push(data))?;
        Ok(self.calibrated(sum.finish()?))
    }
}
