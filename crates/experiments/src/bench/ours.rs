//! Our five methods, tuned, scored and timed by the paper's protocol.

use std::collections::BTreeMap;

use twinsvm::schema::Schema;
use twinsvm::{Dataset, Model, ProgressFn};

use super::Bench;
use crate::protocol::{Folds, Recipe, is_singular, kernel_name, median_seconds, on_one_thread};
use crate::stats::median;
use crate::{
    Cell, Chosen, Contender, Entrant, Error, Progress, Protocol, Scores, Skipped, Watcher,
};

/// Once a cell's timed fits add up to this, its other folds are fitted on all threads, untimed.
const TIMING_SECONDS: f64 = 3.0;
/// How many chosen points may turn out singular before the method is given up.
const MOST_RETRIES: usize = 5;

impl Bench {
    /// Runs our methods under each kernel on a data set that was added. Nothing else runs while a
    /// fit is timed. The fits use `schema` and `proceed` as after [`Dataset::with_schema`] and
    /// [`Dataset::with_progress`], at every rate of noise.
    ///
    /// A point of the grid that cannot be fitted is left out, and a method with none left is
    /// [`Skipped`]. It is an error if all are.
    pub fn run(
        &mut self,
        dataset: &str,
        data: &Dataset,
        schema: Option<&Schema>,
        watcher: Watcher,
        proceed: Option<&ProgressFn>,
    ) -> Result<(), Error> {
        let position = self.position_of(dataset, data)?;
        let (split, comparison) = (&self.splits[position], &mut self.comparison);
        let protocol = &comparison.protocol;
        let (mut cells, mut skipped) = (Vec::new(), Vec::new());
        for &noise in &protocol.noise {
            let mut taught = match noise > 0.0 {
                true => relabelled(data, split.noisy_ids(noise))?,
                false => data.clone(),
            };
            if let Some(schema) = schema {
                taught = taught.with_schema(schema)?;
            }
            if let Some(proceed) = proceed {
                taught = taught.with_progress(proceed);
            }
            let folds = &Folds::of(split.clone(), &taught, data);
            let mut trial = Trial {
                dataset,
                noise,
                protocol,
                folds,
                watcher,
                last_search: None,
            };
            for &kernel in &protocol.kernels {
                for contender in Contender::all(kernel) {
                    let recipe = Recipe {
                        contender,
                        kernel,
                        landmark_cap: comparison.datasets[position].landmark_cap,
                        seed: protocol.seed,
                    };
                    match trial.cell(recipe) {
                        Ok(cell) => cells.push(cell),
                        Err(error @ twinsvm::Error::Cancelled) => return Err(error.into()),
                        Err(error) => skipped.push(Skipped {
                            dataset: dataset.to_owned(),
                            kernel: Some(kernel),
                            method: Entrant::Ours(contender),
                            noise,
                            reason: error.to_string(),
                        }),
                    }
                }
            }
        }
        if let ([], Some(last)) = (&cells[..], skipped.last()) {
            return Err(Error::dataset(dataset, &last.reason));
        }
        comparison.cells.extend(cells);
        comparison.skipped.extend(skipped);
        Ok(())
    }
}

fn relabelled<'a>(data: &'a Dataset, ids: Vec<u32>) -> Result<Dataset<'a>, twinsvm::Error> {
    let relabelled = Dataset::from_ids(data.rows(), data.classes().to_vec(), ids)?;
    match data.weights() {
        Some(weights) => relabelled.with_weights(weights),
        None => Ok(relabelled),
    }
}

/// What the searches for one cell found.
#[derive(Clone)]
struct Choices {
    /// The best over all folds.
    best: Chosen,
    /// For each fold, the best over the others. Empty unless nested.
    nested: Vec<Chosen>,
}

/// The point at which a fit or its scoring failed.
struct Failure(Chosen, twinsvm::Error);

/// One data set at one rate of noise.
struct Trial<'a> {
    dataset: &'a str,
    noise: f64,
    protocol: &'a Protocol,
    folds: &'a Folds<'a>,
    watcher: Watcher<'a>,
    /// SMI-ILSTSVM shares the search of the column before it.
    last_search: Option<(Recipe, Choices)>,
}

impl Trial<'_> {
    /// A search may fit other rows than the cell does, or by another solver, so its choice can
    /// still be singular. It is then made again without that point.
    fn cell(&mut self, recipe: Recipe) -> Result<Cell, twinsvm::Error> {
        let searched = recipe.searched_as();
        let mut choices = match self.last_search.take() {
            Some((last, choices)) if last == searched => choices,
            _ => self.search(recipe, &[])?,
        };
        self.last_search = Some((searched, choices.clone()));
        let mut singular = Vec::new();
        loop {
            match self.measure(recipe, &choices) {
                Ok(cell) => return Ok(cell),
                Err(Failure(point, error))
                    if is_singular(&error) && singular.len() < MOST_RETRIES =>
                {
                    singular.push(point)
                }
                Err(Failure(_, error)) => return Err(error),
            }
            choices = self.search(recipe, &singular)?;
        }
    }

    fn search(&self, recipe: Recipe, without: &[Chosen]) -> Result<Choices, twinsvm::Error> {
        let Recipe {
            contender, kernel, ..
        } = recipe;
        let stage = format!("{}: {} {contender}", self.dataset, kernel_name(kernel));
        let folds = self.folds.for_search();
        let outer = if self.protocol.nested {
            folds.count()
        } else {
            0
        };
        let steps = folds.count() + outer * (folds.count() - 1);
        let mut step = Progress::begin(&stage, steps, self.watcher);
        let (searched, measure) = (recipe.searched_as(), self.protocol.metrics[0]);
        let mut best = |folds: &Folds| searched.search_by(measure, without, folds, &mut step);
        Ok(Choices {
            best: best(&folds)?,
            nested: (0..outer)
                .map(|fold| best(&folds.without(fold)))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Cross-validates and times the real method at the parameters that a search chose.
    fn measure(&self, recipe: Recipe, choices: &Choices) -> Result<Cell, Failure> {
        let (mut scores, mut nested, mut seconds) = (Vec::new(), Vec::new(), Vec::new());
        let mut unconverged_folds = 0;
        for fold in 0..self.folds.count() {
            let (train, test) = (self.folds.train(fold), self.folds.test(fold));
            let score = |model: &Model| {
                let mut scores = BTreeMap::new();
                for measure in self.protocol.recorded() {
                    scores.extend(test.score(model, measure)?.map(|score| (measure, score)));
                }
                Ok(scores)
            };
            let fit = || recipe.fit(choices.best, &train);
            let model = if seconds.iter().sum::<f64>() < TIMING_SECONDS {
                on_one_thread(|| median_seconds(fit)).map(|(model, time)| {
                    seconds.push(time);
                    model
                })
            } else {
                fit()
            };
            let failure = |error| Failure(choices.best, error);
            let model = model.map_err(failure)?;
            scores.push(score(&model).map_err(failure)?);
            unconverged_folds += usize::from(!model.report().converged);
            if let Some(&chosen) = choices.nested.get(fold) {
                let scores = recipe.fit(chosen, &train).and_then(|model| score(&model));
                nested.push(scores.map_err(|error| Failure(chosen, error))?);
            }
        }
        Ok(Cell {
            dataset: self.dataset.to_owned(),
            kernel: Some(recipe.kernel),
            method: Entrant::Ours(recipe.contender),
            noise: self.noise,
            scores: Scores::by_measure(&scores),
            nested: Scores::by_measure(&nested),
            train_seconds: Some(median(&seconds)),
            params: Some(choices.best),
            unconverged_folds,
        })
    }
}
