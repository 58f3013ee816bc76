//! Searches and calibration, costs, and the columns that matter.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use twinsvm::{Search, Split};

use crate::convert::{Batch, Floats, Matrix, core_error, label_to, setting};
use crate::model::Model;
use crate::schema::Schema;
use crate::{params, threads};

type Jobs = Option<isize>;
type Positions<'py> = PyReadonlyArray1<'py, usize>;

/// The tuned model, its score in the search, and the name of the metric.
#[pyfunction]
pub fn search(
    settings: &Bound<PyDict>,
    batch: Batch,
    schema: Option<&Schema>,
    splits: Option<Vec<(Positions, Positions)>>,
    jobs: Jobs,
) -> PyResult<(Model, Option<f64>, String)> {
    let search = params::search(settings)?;
    let split = |(train, test): &(Positions, Positions)| Split {
        train: train.as_array().to_vec(),
        test: test.as_array().to_vec(),
    };
    let splits = splits.map(|splits| Vec::from_iter(splits.iter().map(split)));
    run(schema, &batch, jobs, |data| {
        let tuned = search.tune_with_splits(data, splits.as_deref())?;
        let metric = tuned.metric.name().replace('-', "_");
        Ok((tuned.fit(data)?.into(), tuned.score, metric))
    })
}

/// The model of exactly these settings, with probabilities.
#[pyfunction]
pub fn calibrate(
    settings: &Bound<PyDict>,
    batch: Batch,
    schema: Option<&Schema>,
    jobs: Jobs,
) -> PyResult<Model> {
    let params = params::read(settings)?;
    params.check().map_err(core_error)?;
    let search = Search::fixed(params).costs(params::costs(settings)?);
    run(schema, &batch, jobs, |data| {
        search.fit(data).map(Model::from)
    })
}

fn run<T: Send>(
    schema: Option<&Schema>,
    batch: &Batch,
    jobs: Jobs,
    task: impl FnOnce(&twinsvm::Dataset) -> twinsvm::Result<T> + Send,
) -> PyResult<T> {
    match schema {
        Some(schema) => schema.run(batch, jobs, usize::MAX, task),
        None => batch.run(jobs, usize::MAX, task),
    }
}

/// A copy of the model that decides by the `threshold` of the settings, or else by their costs.
#[pyfunction]
pub fn deciding(settings: &Bound<PyDict>, model: &Model) -> PyResult<Model> {
    let mut model = model.read(settings.py()).clone();
    let moved = match setting(settings, "threshold")? {
        Some(threshold) => model.set_threshold(threshold),
        None => model.set_costs(&params::costs(settings)?),
    };
    moved.map(|()| model.into()).map_err(core_error)
}

/// The costs that give the model's decision again.
#[pyfunction]
pub fn stated_costs(py: Python, model: &Model) -> PyResult<Vec<(Py<PyAny>, f64)>> {
    let costs = model.read(py).stated_costs().into_iter();
    costs
        .map(|(class, cost)| Ok((label_to(py, &class)?, cost)))
        .collect()
}

/// The position of each of the model's inputs among the columns of its training table.
#[pyfunction]
pub fn input_positions(py: Python, model: &Model) -> Vec<usize> {
    let model = model.read(py);
    match model.schema() {
        Some(schema) => schema.inputs().map(|(position, _)| position).collect(),
        None => (0..model.feature_map().width()).collect(),
    }
}

#[pyfunction]
pub fn importances<'py>(py: Python<'py>, model: &Model, jobs: Jobs) -> PyResult<Floats<'py>> {
    let model = &*model.read(py);
    Ok(threads::run(py, jobs, usize::MAX, |_| model.importances())?.into_pyarray(py))
}

/// The inputs that moved each row most and their effects, row after row.
#[pyfunction]
pub fn reasons<'py>(
    model: &Model,
    count: usize,
    x: Matrix<'py>,
    jobs: Jobs,
) -> PyResult<(Bound<'py, PyArray1<usize>>, Floats<'py>)> {
    // Few enough rows that Ctrl-C is soon heard.
    const CHUNK: usize = 2048;
    let (model, rows) = (&*model.read(x.py()), x.rows()?);
    let all = threads::run(x.py(), jobs, usize::MAX, |interrupt| {
        rows.check_finite()?;
        let (mut all, starts) = (Vec::new(), (0..rows.len()).step_by(CHUNK));
        for start in starts.take_while(|_| interrupt.check().is_continue()) {
            let chunk = rows.range(start..rows.len().min(start + CHUNK));
            all.extend(model.reasons(chunk, count)?.concat());
        }
        Ok(all)
    })?;
    let (columns, effects): (Vec<_>, Vec<_>) = all.iter().map(|r| (r.column, r.effect)).unzip();
    Ok((columns.into_pyarray(x.py()), effects.into_pyarray(x.py())))
}
