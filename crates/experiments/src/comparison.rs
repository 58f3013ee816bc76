//! The protocol run on named data sets.

use std::fmt::Display;

use maud::html;
use serde::{Serialize, Serializer};
use twinsvm::{Dataset, Kernel};

use crate::protocol::{Folds, Recipe, accuracy, kernel_name, median_seconds, on_one_thread};
use crate::stats::{mean, median, std_dev};
use crate::{Chosen, Contender, Error, Progress, Protocol, RankTest, Watcher, page, table};

/// Once a cell's timed fits add up to this, its other folds are fitted on all threads, untimed.
const TIMING_SECONDS: f64 = 3.0;

/// The size of a data set.
#[derive(Clone, Debug, Serialize)]
pub struct Shape {
    /// The name that the tables use.
    pub name: String,
    /// The number of rows.
    pub rows: usize,
    /// The number of features.
    pub features: usize,
    /// The rows of each class, largest first.
    pub class_rows: Vec<usize>,
    /// The most landmarks that its models had, if it was too large for the full kernel.
    pub landmark_cap: Option<usize>,
}

/// One method on one data set, at the parameters with the best mean accuracy.
#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// The data set's name.
    pub dataset: String,
    /// The kernel.
    #[serde(serialize_with = "as_text")]
    pub kernel: Kernel,
    /// The method.
    pub method: Contender,
    /// The mean over folds, from 0 to 1. It is optimistic: the same folds chose the parameters.
    pub accuracy: f64,
    /// The sample standard deviation over folds.
    pub accuracy_std: f64,
    /// The median time of one fit on one thread, scaling and kernel included.
    pub train_seconds: f64,
    /// The chosen parameters.
    pub params: Chosen,
    /// The accuracy on each fold.
    pub fold_accuracies: Vec<f64>,
    /// The folds in which TWSVM's solver reached its cap on passes.
    pub unconverged_folds: usize,
    /// The unbiased mean accuracy, if the protocol is nested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nested_accuracy: Option<f64>,
    /// Its standard deviation over folds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nested_accuracy_std: Option<f64>,
}

/// A method that could not be fitted to a data set, which then has no part in that kernel's ranks.
#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    /// The data set's name.
    pub dataset: String,
    /// The kernel.
    #[serde(serialize_with = "as_text")]
    pub kernel: Kernel,
    /// The method.
    pub method: Contender,
    /// The error's message.
    pub reason: String,
}

/// The methods ranked by accuracy under one kernel.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The kernel.
    #[serde(serialize_with = "as_text")]
    pub kernel: Kernel,
    /// The methods, in the test's order. SMI-ILSTSVM also stands for the batch solve that gives
    /// the same model, as a method entered twice would distort the tests.
    pub methods: Vec<Contender>,
    /// The number of data sets ranked.
    pub datasets: usize,
    /// Mean ranks, and the tests of Friedman and Nemenyi.
    #[serde(flatten)]
    pub test: RankTest,
}

/// The result of [`compare`].
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The settings.
    #[serde(flatten)]
    pub protocol: Protocol,
    /// The data sets, in the order given.
    pub datasets: Vec<Shape>,
    /// A cell for each data set, kernel and method.
    pub cells: Vec<Cell>,
    /// The cells that are missing, and why.
    pub skipped: Vec<Skipped>,
    /// A ranking for each kernel.
    pub rankings: Vec<Ranking>,
}

fn as_text<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// Tunes, scores and times every method on each data set, by the paper's protocol.
///
/// A data set of more than 2,000 rows has its parameters chosen on a stratified sample of that
/// size, and is then cross-validated whole. [`Protocol::landmark_cap`] bounds its kernel.
///
/// ```
/// use experiments::{Protocol, compare};
/// use twinsvm::{Dataset, Rows};
///
/// let values: Vec<f64> = (0..20).chain(50..70).map(f64::from).collect();
/// let labels: Vec<bool> = values.iter().map(|&value| value > 30.0).collect();
/// let data = Dataset::new(Rows::new(&values, 1)?, &labels)?;
/// let comparison = compare(&[("gap", &data)], &Protocol::default(), &|_| ())?;
/// assert!(comparison.cells.iter().all(|cell| cell.accuracy == 1.0));
/// println!("{}", comparison.markdown());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If a setting is out of range, two data sets share a name, or one is too small to
/// cross-validate or can be fitted by no method.
pub fn compare(
    datasets: &[(&str, &Dataset)],
    protocol: &Protocol,
    watcher: Watcher,
) -> Result<Comparison, Error> {
    protocol.check()?;
    if datasets.is_empty() {
        return Err(Error::Setting(
            "there is no data set to compare on".to_owned(),
        ));
    }
    let mut comparison = Comparison {
        protocol: protocol.clone(),
        datasets: Vec::new(),
        cells: Vec::new(),
        skipped: Vec::new(),
        rankings: Vec::new(),
    };
    let refuse = |name: &str, reason: &str| Error::Dataset {
        name: name.to_owned(),
        reason: reason.to_owned(),
    };
    for &(name, data) in datasets {
        if comparison.datasets.iter().any(|shape| shape.name == name) {
            return Err(refuse(name, "two data sets have this name"));
        }
        let shape = Shape::new(name, data, protocol).map_err(|reason| refuse(name, &reason))?;
        comparison.datasets.push(shape);
    }
    for (&(name, data), shape) in datasets.iter().zip(comparison.datasets.clone()) {
        let cells_before = comparison.cells.len();
        comparison.add(data, &shape, watcher);
        if let Some(skipped) = comparison.skipped.last()
            && comparison.cells.len() == cells_before
        {
            return Err(refuse(name, &skipped.reason));
        }
    }
    let rankings = protocol
        .kernels
        .iter()
        .filter_map(|&kernel| comparison.rank(kernel));
    comparison.rankings = rankings.collect();
    Ok(comparison)
}

impl Shape {
    fn new(name: &str, data: &Dataset, protocol: &Protocol) -> Result<Self, String> {
        let mut class_rows = vec![0; data.classes().len()];
        for &id in data.ids() {
            class_rows[id as usize] += 1;
        }
        class_rows.retain(|&rows| rows > 0);
        class_rows.sort_unstable_by(|a, b| b.cmp(a));
        // Two classes must be left to train on when one fold, or two if nested, are held out.
        let least = 2 + usize::from(protocol.nested);
        if class_rows.get(1).is_none_or(|&rows| rows < least) {
            return Err(format!(
                "cross-validation needs two classes of at least {least} rows"
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            rows: data.len(),
            features: data.rows().width(),
            landmark_cap: protocol.cap(data.len(), class_rows.len()),
            class_rows,
        })
    }
}

/// What the searches for one cell found.
struct Choices {
    /// The best over all folds.
    best: Chosen,
    /// For each fold, the best over the others. Empty unless nested.
    nested: Vec<Chosen>,
}

impl Choices {
    fn find(
        recipe: Recipe,
        folds: &Folds,
        nested: bool,
        stage: &str,
        watcher: Watcher,
    ) -> Result<Self, twinsvm::Error> {
        let outer = if nested { folds.count() } else { 0 };
        let mut step = Progress::begin(stage, folds.count() + outer * (folds.count() - 1), watcher);
        let best = recipe.search(folds, &mut step)?;
        let nested = (0..outer).map(|fold| recipe.search(&folds.without(fold), &mut step));
        Ok(Self {
            best,
            nested: nested.collect::<Result<_, _>>()?,
        })
    }
}

impl Cell {
    /// Cross-validates and times the real method at the parameters that a search chose.
    fn measure(
        dataset: &str,
        recipe: Recipe,
        choices: &Choices,
        folds: &Folds,
    ) -> Result<Self, twinsvm::Error> {
        let (mut fold_accuracies, mut seconds, mut nested) = (Vec::new(), Vec::new(), Vec::new());
        let mut unconverged_folds = 0;
        for fold in 0..folds.count() {
            let (train, test) = (folds.train(fold), folds.test(fold));
            let fit = || recipe.fit(choices.best, &train);
            let model = if seconds.iter().sum::<f64>() < TIMING_SECONDS {
                let (model, time) = on_one_thread(|| median_seconds(fit))?;
                seconds.push(time);
                model
            } else {
                fit()?
            };
            fold_accuracies.push(accuracy(&model, &test)?);
            unconverged_folds += usize::from(!model.report().converged);
            if let Some(&chosen) = choices.nested.get(fold) {
                nested.push(accuracy(&recipe.fit(chosen, &train)?, &test)?);
            }
        }
        let nested = (!nested.is_empty()).then_some(&nested[..]);
        Ok(Self {
            dataset: dataset.to_owned(),
            kernel: recipe.kernel,
            method: recipe.contender,
            accuracy: mean(&fold_accuracies),
            accuracy_std: std_dev(&fold_accuracies),
            train_seconds: median(&seconds),
            params: choices.best,
            fold_accuracies,
            unconverged_folds,
            nested_accuracy: nested.map(mean),
            nested_accuracy_std: nested.map(std_dev),
        })
    }
}

impl Comparison {
    /// Runs every kernel and method on one data set. Nothing else runs while a fit is timed.
    fn add(&mut self, data: &Dataset, shape: &Shape, watcher: Watcher) {
        let Protocol {
            seed,
            nested,
            train_fraction,
            ..
        } = self.protocol;
        let folds = Folds::new(data, train_fraction, seed);
        let search_folds = folds.for_search();
        for &kernel in &self.protocol.kernels {
            let mut last_search: Option<(Contender, Choices)> = None;
            for contender in Contender::all(kernel) {
                let recipe = Recipe {
                    contender,
                    kernel,
                    landmark_cap: shape.landmark_cap,
                    seed,
                };
                let stage = &format!("{}: {} {contender}", shape.name, kernel_name(kernel));
                let searched = recipe.searched_as();
                let choices = match last_search.take() {
                    Some((last, choices)) if last == searched.contender => Ok(choices),
                    _ => Choices::find(searched, &search_folds, nested, stage, watcher),
                };
                let cell = choices.and_then(|choices| {
                    let (_, choices) = last_search.insert((searched.contender, choices));
                    Cell::measure(&shape.name, recipe, choices, &folds)
                });
                match cell {
                    Ok(cell) => self.cells.push(cell),
                    Err(error) => self.skipped.push(Skipped {
                        dataset: shape.name.clone(),
                        kernel,
                        method: contender,
                        reason: error.to_string(),
                    }),
                }
            }
        }
    }

    fn rank(&self, kernel: Kernel) -> Option<Ranking> {
        let mut methods = Contender::all(kernel);
        methods.retain(|&method| method != Contender::batch_twin(kernel));
        let scores = |shape: &Shape| -> Option<Vec<f64>> {
            let cells = methods
                .iter()
                .map(|&method| self.cell(&shape.name, kernel, method));
            cells.map(|cell| Some(cell?.accuracy)).collect()
        };
        let scores: Vec<Vec<f64>> = self.datasets.iter().filter_map(scores).collect();
        (!scores.is_empty()).then(|| Ranking {
            kernel,
            methods,
            datasets: scores.len(),
            test: RankTest::new(&scores),
        })
    }

    /// The cell of a data set, kernel and method, unless it was skipped.
    pub fn cell(&self, dataset: &str, kernel: Kernel, method: Contender) -> Option<&Cell> {
        let wanted = (dataset, kernel, method);
        (self.cells.iter()).find(|cell| (&*cell.dataset, cell.kernel, cell.method) == wanted)
    }

    /// The tables as Markdown, padded so that they read well on a terminal.
    pub fn markdown(&self) -> String {
        table::markdown(&self.tables())
    }

    /// The tables as LaTeX floats, for a document that loads `graphicx`.
    pub fn latex(&self) -> String {
        table::latex(&self.tables())
    }

    /// The tables as one self-contained page.
    pub fn html(&self) -> String {
        page::page(
            "Twin SVMs compared",
            html! { p { "Stratified ten-fold cross-validation, with seed " (self.protocol.seed) "." } },
            html! { @for table in self.tables() { (table.html()) } },
        )
    }
}
