//! The ways to fit a model, and the one policy of when and how to tune it.

use std::borrow::Cow;

use linalg_core::parallel;

use crate::features::Census;
use crate::params::Size;
use crate::solve::Algorithm;
use crate::store::Store;
use crate::{
    Accumulator, Confusion, Dataset, Error, FeatureMap, Landmarks, Metric, Model, Params,
    Penalties, Result, Tuned, copy_groups, search,
};

impl Params {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.fit_on(None, &*self.admit(data)?, true)
    }

    /// Fits a model on a given feature map, whose kernel and scaling replace these parameters'.
    ///
    /// An incremental method accepts rows of one class here, as one shard of the data may have.
    pub fn fit_with_map(&self, map: &FeatureMap, data: &Dataset) -> Result<Model> {
        self.fit_on(
            Some(map),
            &*self.admit(data)?,
            !self.method.is_incremental(),
        )
    }

    /// Fits a predict-only model for each set of penalties, from one pass over the rows.
    ///
    /// TWSVM starts each solve from the one before if their ridges agree, so let c rise within a
    /// ridge.
    pub fn fit_path(&self, data: &Dataset, path: &[Penalties]) -> Result<Vec<Model>> {
        (path.iter()).try_for_each(|&penalties| self.clone().with_penalties(penalties).check())?;
        let data = self.admit(data)?;
        let (map, data) = self.within_window(None, &data, true)?;
        let (map, store) = Store::on(self, map.as_ref(), &data)?;
        Model::solve_path(self, (&map, &store), &data, Algorithm::of(self), path)
    }

    /// The scaler and landmarks that [`fit`](Self::fit) would take from `data`.
    ///
    /// The landmarks for a smaller count are the first of those for a larger one.
    pub fn feature_map(&self, data: &Dataset) -> Result<FeatureMap> {
        Census::map_of(self, &*self.admit(data)?)
    }

    /// Checks the parameters and the rows, and gives the rows their class weights.
    pub(crate) fn admit<'d>(&self, data: &'d Dataset) -> Result<Cow<'d, Dataset<'d>>> {
        self.check()?;
        let data = data.weighed(self)?;
        data.check_classes(false).map(|()| data)
    }

    pub(crate) fn fit_on(
        &self,
        map: Option<&FeatureMap>,
        data: &Dataset,
        needs_two: bool,
    ) -> Result<Model> {
        if self.auto_window && map.is_none() {
            return data
                .check_classes(needs_two)
                .and_then(|()| Model::start_auto(self, data));
        }
        let (map, data) = self.within_window(map, data, needs_two)?;
        Model::fit(self, map.as_ref(), &data, Algorithm::of(self))
    }

    /// The rows that a window keeps. If it drops any, the map is still that of them all.
    fn within_window<'d>(
        &self,
        map: Option<&FeatureMap>,
        data: &'d Dataset<'d>,
        needs_two: bool,
    ) -> Result<(Option<FeatureMap>, Cow<'d, Dataset<'d>>)> {
        data.check_classes(needs_two)?;
        if self.auto_window {
            return Err(Error::AutoWindow("keep to one feature map"));
        }
        let Some(window) = self
            .window
            .filter(|&window| data.len() > window || data.count() < data.len())
        else {
            return Ok((map.cloned(), Cow::Borrowed(data)));
        };
        let map = map.map_or_else(|| Census::map_of(self, data), |map| Ok(map.clone()))?;
        data.rows().check_finite()?;
        let rows: Vec<usize> = (0..data.len())
            .filter(|&row| data.weight(row) > 0.0)
            .collect();
        let latest = data.select(&rows[rows.len().saturating_sub(window)..]);
        match latest.classes() {
            [only] if needs_two => Err(Error::OneClassInWindow(window, only.clone())),
            _ => Ok((Some(map), Cow::Owned(latest))),
        }
    }
}

/// Tunes whichever of γ, c₁ to c₄ and the rule the parameters leave unset. With γ, c and the
/// ridge all set there is no search.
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

    /// Whether the parameters leave anything to tune.
    pub fn has_work(&self) -> bool {
        !self.params.auto_window && search::is_open(&self.params)
    }

    /// Chooses parameters. Large data is sampled.
    pub fn tune(&self, data: &Dataset) -> Result<Tuned> {
        let params = &self.params;
        params.admit(data)?.check_classes(true)?;
        if !self.has_work() {
            return Ok(Tuned::nothing(params, self.metric));
        }
        data.rows().check_finite()?;
        self.tune_on_sample(
            &data.sample(params.sample_rows(data.rows().width()), params.seed),
            data.count(),
        )
    }

    /// Chooses parameters for `rows` rows, from the sample that a [`Sampler`](crate::Sampler) drew
    /// of them, with each row's weight multiplied by the rows that it stands for.
    pub fn tune_on_sample(&self, sample: &Dataset, rows: usize) -> Result<Tuned> {
        let sample = self.params.admit(sample)?;
        sample.check_classes(true)?;
        self.check_size(rows, sample.rows().width(), sample.classes().len())?;
        search::tune(&self.params, self.metric, &sample, rows)
    }

    /// Chooses parameters, and fits a model with them to all the rows.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.tune(data)?.fit(data)
    }

    /// Whether `rows` rows of this width must be held in memory, or are best held there.
    /// Otherwise [`Tuned::fit_in_passes`] gives the same model.
    pub fn holds_all(&self, rows: usize, width: usize) -> bool {
        let params = &self.params;
        let full_kernel = !params.is_linear() && params.landmarks == Landmarks::All;
        rows <= params.sample_rows(width) || full_kernel || !params.method.is_incremental()
    }

    /// Refuses a fit that would not fit in memory, before any row is read.
    pub fn check_size(&self, rows: usize, width: usize, classes: usize) -> Result<()> {
        let landmarks = self.params.landmarks.at_most().min(rows);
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
        let side_by_side = data.len() * data.rows().width() * data.classes().len() < 200_000;
        parallel::map(folds, if side_by_side { usize::MAX } else { 0 }, outcome)
            .into_iter()
            .collect()
    }
}

/// Is handed each batch of rows in a pass.
pub type Visit<'a> = dyn FnMut(&Dataset) -> Result<()> + Send + 'a;

impl Tuned {
    /// Fits the chosen model to the rows that it was tuned for.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        self.params.fit(data)
    }

    /// The same model from rows that do not fit in memory. `pass` hands over all the rows, batch
    /// by batch, and is called once or twice.
    pub fn fit_in_passes<E: From<Error>>(
        &self,
        schema: Option<&crate::schema::Schema>,
        mut pass: impl FnMut(&mut Visit) -> Result<(), E>,
    ) -> Result<Model, E> {
        let (params, mut map) = (&self.params, None);
        if !params.is_linear() {
            let mut census = Census::default();
            pass(&mut |data| census.add(params, &*data.weighed(params)?))?;
            map = Some(census.map(params, schema)?);
        }
        let mut sum = Accumulator::new(params, map.as_ref())?.with_schema(schema);
        pass(&mut |data| sum.push(data))?;
        Ok(sum.finish()?)
    }
}
