//! The results of a comparison.

use std::collections::BTreeMap;
use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use twinsvm::Kernel;

use crate::stats::{mean, std_dev};
use crate::{Chosen, Contender, Measure, Protocol, RankTest};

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
    /// The most landmarks that our models had, if it was too large for the full kernel.
    pub landmark_cap: Option<usize>,
}

/// A column of the tables.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Entrant {
    /// One of our methods.
    Ours(Contender),
    /// A method that was run elsewhere. It stands in the tables of every kernel.
    Guest(String),
}

impl fmt::Display for Entrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ours(contender) => contender.fmt(f),
            Self::Guest(name) => name.fmt(f),
        }
    }
}

/// One measure over the folds.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// The mean over the folds that have a score, from 0 to 1.
    pub mean: f64,
    /// Their sample standard deviation.
    pub std: f64,
    /// Each fold's score. A fold of one class has no AUC.
    pub folds: Vec<Option<f64>>,
}

impl Scores {
    /// Gathers each fold's scores, for the measures that two folds or more have.
    pub(crate) fn by_measure(folds: &[BTreeMap<Measure, f64>]) -> BTreeMap<Measure, Self> {
        let gather = |measure: Measure| {
            let folds: Vec<Option<f64>> = folds
                .iter()
                .map(|fold| fold.get(&measure).copied())
                .collect();
            let known: Vec<f64> = folds.iter().flatten().copied().collect();
            (known.len() >= 2).then(|| {
                (
                    measure,
                    Self {
                        mean: mean(&known),
                        std: std_dev(&known),
                        folds,
                    },
                )
            })
        };
        Measure::ALL.into_iter().filter_map(gather).collect()
    }
}

/// One method on one data set, at one rate of noise.
#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// The data set's name.
    pub dataset: String,
    /// The kernel, for our methods.
    #[serde(serialize_with = "kernel_text")]
    pub kernel: Option<Kernel>,
    /// The method.
    pub method: Entrant,
    /// The share of wrong labels that it trained on.
    pub noise: f64,
    /// The protocol's metrics, and accuracy unless a guest gave none. Our methods are at the
    /// grid's best, which is optimistic: the same folds chose the parameters.
    #[serde(flatten, serialize_with = "plain_keys")]
    pub scores: BTreeMap<Measure, Scores>,
    /// Our methods' unbiased scores, if the protocol is nested.
    #[serde(flatten, serialize_with = "nested_keys")]
    pub nested: BTreeMap<Measure, Scores>,
    /// The median time of one fit. For ours it is on one thread, scaling and kernel included.
    pub train_seconds: Option<f64>,
    /// The chosen parameters, for our methods.
    pub params: Option<Chosen>,
    /// The folds in which TWSVM's solver reached its cap on passes.
    pub unconverged_folds: usize,
}

impl Cell {
    /// The nested scores if there are any, and otherwise the plain ones. Ranks go by these.
    pub fn fairest(&self, measure: Measure) -> Option<&Scores> {
        self.nested.get(&measure).or(self.scores.get(&measure))
    }
}

/// A method that has no cell for a data set, which then has no part in the ranks.
#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    /// The data set's name.
    pub dataset: String,
    /// The kernel, for our methods.
    #[serde(serialize_with = "kernel_text")]
    pub kernel: Option<Kernel>,
    /// The method.
    pub method: Entrant,
    /// The rate of noise.
    pub noise: f64,
    /// Why.
    pub reason: String,
}

/// What one group of tables is about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scope {
    /// The kernel of our methods, unless they were not run.
    #[serde(serialize_with = "kernel_text")]
    pub kernel: Option<Kernel>,
    /// The rate of noise.
    pub noise: f64,
}

/// The methods of one scope, ranked by one metric.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The kernel and the rate of noise.
    #[serde(flatten)]
    pub scope: Scope,
    /// What is ranked.
    pub metric: Measure,
    /// The methods, in the test's order. SMI-ILSTSVM also stands for the batch solve that gives
    /// the same model, as a method entered twice would distort the tests.
    pub methods: Vec<Entrant>,
    /// The number of data sets ranked.
    pub datasets: usize,
    /// Mean ranks, and the tests of their differences.
    #[serde(flatten)]
    pub test: RankTest,
}

/// The result of [`compare`](crate::compare), or of a [`Bench`](crate::Bench).
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The settings.
    #[serde(flatten)]
    pub protocol: Protocol,
    /// The data sets, in the order given.
    pub datasets: Vec<Shape>,
    /// A cell for each data set, rate of noise, kernel and method.
    pub cells: Vec<Cell>,
    /// The cells that are missing, and why.
    pub skipped: Vec<Skipped>,
    /// A ranking for each rate of noise, kernel and metric, if there are two methods or more.
    pub rankings: Vec<Ranking>,
}

fn kernel_text<S: Serializer>(kernel: &Option<Kernel>, serializer: S) -> Result<S::Ok, S::Error> {
    kernel.map(Kernel::name).serialize(serializer)
}

fn plain_keys<S: Serializer>(
    scores: &BTreeMap<Measure, Scores>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    keys("", scores, serializer)
}

fn nested_keys<S: Serializer>(
    scores: &BTreeMap<Measure, Scores>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    keys("nested_", scores, serializer)
}

/// Flat keys, such as `f1`, `f1_std` and `fold_f1`, so that cells load as a data frame.
fn keys<S: Serializer>(
    prefix: &str,
    scores: &BTreeMap<Measure, Scores>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    for (measure, Scores { mean, std, folds }) in scores {
        let key = measure.key();
        let plural = match measure {
            Measure::Accuracy => "accuracies",
            _ => &key,
        };
        map.serialize_entry(&format!("{prefix}{key}"), mean)?;
        map.serialize_entry(&format!("{prefix}{key}_std"), std)?;
        map.serialize_entry(&format!("{prefix}fold_{plural}"), folds)?;
    }
    map.end()
}

impl Comparison {
    pub(crate) fn empty(protocol: Protocol) -> Self {
        Self {
            protocol,
            datasets: Vec::new(),
            cells: Vec::new(),
            skipped: Vec::new(),
            rankings: Vec::new(),
        }
    }

    /// The cell of one of our methods at the first rate of noise, unless it was skipped.
    pub fn cell(&self, dataset: &str, kernel: Kernel, method: Contender) -> Option<&Cell> {
        let noise = *self.protocol.noise.first()?;
        self.find(dataset, Some(kernel), &Entrant::Ours(method), noise)
    }

    /// A guest's cell is found under any kernel.
    pub(crate) fn find(
        &self,
        dataset: &str,
        kernel: Option<Kernel>,
        method: &Entrant,
        noise: f64,
    ) -> Option<&Cell> {
        self.cells.iter().find(|cell| {
            (cell.noise, &cell.method, &*cell.dataset) == (noise, method, dataset)
                && (cell.kernel.is_none() || cell.kernel == kernel)
        })
    }

    /// The methods that were run elsewhere, in the order of their first cells.
    pub(crate) fn guests(&self) -> Vec<Entrant> {
        let mut guests = Vec::new();
        for cell in &self.cells {
            if cell.kernel.is_none() && !guests.contains(&cell.method) {
                guests.push(cell.method.clone());
            }
        }
        guests
    }

    pub(crate) fn scopes(&self) -> Vec<Scope> {
        let mut kernels: Vec<_> = self.protocol.kernels.iter().copied().map(Some).collect();
        if kernels.is_empty() {
            kernels.push(None);
        }
        let at = |&noise: &f64| kernels.iter().map(move |&kernel| Scope { kernel, noise });
        self.protocol.noise.iter().flat_map(at).collect()
    }

    pub(crate) fn columns(&self, scope: Scope) -> Vec<Entrant> {
        let ours = scope.kernel.into_iter().flat_map(Contender::all);
        ours.map(Entrant::Ours).chain(self.guests()).collect()
    }

    pub(crate) fn rank(&self) -> Vec<Ranking> {
        let metrics = &self.protocol.metrics;
        let by_metric = |scope| {
            metrics
                .iter()
                .filter_map(move |&metric| self.ranking(scope, metric))
        };
        self.scopes().into_iter().flat_map(by_metric).collect()
    }

    fn ranking(&self, scope: Scope, metric: Measure) -> Option<Ranking> {
        let mut methods = self.columns(scope);
        let twin = scope.kernel.map(Contender::batch_twin).map(Entrant::Ours);
        methods.retain(|method| Some(method) != twin.as_ref());
        let scores = |shape: &Shape| -> Option<Vec<f64>> {
            let cell = |method| self.find(&shape.name, scope.kernel, method, scope.noise);
            methods
                .iter()
                .map(|method| Some(cell(method)?.fairest(metric)?.mean))
                .collect()
        };
        let scores: Vec<Vec<f64>> = self.datasets.iter().filter_map(scores).collect();
        (!scores.is_empty() && methods.len() > 1).then(|| Ranking {
            scope,
            metric,
            methods,
            datasets: scores.len(),
            test: RankTest::new(&scores),
        })
    }
}
