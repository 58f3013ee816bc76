//! The test bench: Python fits its estimators, and Rust scores, ranks and lays out the results.

use experiments::{Answers, FoldResult, Measure, Protocol};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use twinsvm::Dataset;

use crate::convert::{rows, setting, value_error};
use crate::threads;

/// A comparison in the making, and the results that it has not yet taken in.
#[pyclass(module = "twinsvm._native")]
pub struct Bench {
    bench: experiments::Bench,
    results: Vec<FoldResult>,
}

fn parsed<T>(settings: &Bound<PyDict>, name: &str) -> PyResult<Vec<T>>
where
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    let names: Vec<String> = setting(settings, name)?.unwrap_or_default();
    names
        .iter()
        .map(|name| name.parse().map_err(value_error))
        .collect()
}

#[pymethods]
impl Bench {
    #[new]
    fn new(settings: &Bound<PyDict>, methods: Vec<String>) -> PyResult<Self> {
        let kernels = parsed(settings, "kernels")?;
        let protocol = Protocol {
            seed: setting(settings, "random_state")?.unwrap_or_default(),
            nested: !kernels.is_empty() && setting(settings, "nested")?.unwrap_or_default(),
            metrics: parsed(settings, "metric")?,
            noise: setting(settings, "noise")?.unwrap_or_default(),
            landmark_cap: setting(settings, "landmarks")?,
            kernels,
            ..Protocol::default()
        };
        let bench = experiments::Bench::new(protocol).map_err(value_error)?;
        for method in &methods {
            bench.check_name(method).map_err(value_error)?;
        }
        Ok(Self {
            bench,
            results: Vec::new(),
        })
    }

    fn needs_scores(&self) -> bool {
        self.bench.protocol().metrics.contains(&Measure::Auc)
    }

    /// Returns each row's fold.
    fn add_dataset(&mut self, name: &str, ids: Vec<u32>, features: usize) -> PyResult<Vec<usize>> {
        (self.bench.add_dataset(name, &ids, features)).map_err(value_error)?;
        Ok(self.bench.split(name).map_err(value_error)?.folds())
    }

    fn noisy_ids(&self, dataset: &str, noise: f64) -> PyResult<Vec<u32>> {
        Ok(self
            .bench
            .split(dataset)
            .map_err(value_error)?
            .noisy_ids(noise))
    }

    /// Scores an estimator's answers on one fold.
    fn record(
        &mut self,
        place: (String, String, f64, usize),
        answers: (Vec<u32>, Vec<u32>, Vec<f64>),
        seconds: f64,
    ) -> PyResult<()> {
        let ((method, dataset, noise, fold), (predicted, scored, scores)) = (place, answers);
        let answers = Answers {
            predicted,
            scored,
            scores,
        };
        let scores = self.bench.score(&dataset, fold, &answers);
        self.results.push(FoldResult {
            scores: scores.map_err(|error| value_error(format!("{method}: {error}")))?,
            method,
            dataset,
            noise,
            fold,
            train_seconds: Some(seconds),
        });
        Ok(())
    }

    /// Runs the five twin SVMs on a data set.
    fn run(
        &mut self,
        dataset: &str,
        x: PyReadonlyArray2<f64>,
        ids: Vec<u32>,
        jobs: Option<isize>,
    ) -> PyResult<()> {
        let (rows, bench) = (rows(&x)?, &mut self.bench);
        let outcome = threads::run(x.py(), jobs, usize::MAX, |interrupt| {
            let data = Dataset::new(rows, &ids)?;
            Ok(bench.run(dataset, &data, None, &|_| (), Some(&|_| interrupt.check())))
        })?;
        outcome.map_err(value_error)
    }

    /// The files of a saved comparison, and the HTML for a notebook.
    fn finish(&self) -> PyResult<(Vec<(String, String)>, String)> {
        let mut bench = self.bench.clone();
        bench.add_results(&self.results).map_err(value_error)?;
        let comparison = bench.finish().map_err(value_error)?;
        Ok((comparison.files(), comparison.html_fragment()))
    }
}
