//! Gradient descent and the adaptive filters.

use std::ops::ControlFlow;

use gd::{Descent, Lms, Nlms, Rls, Schedule, Stop};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Floats, named, rows, setting, value_error};
use crate::threads;

fn schedule((name, scale): (String, f64)) -> PyResult<Schedule> {
    Ok(match name.as_str() {
        "constant" => Schedule::Constant,
        "inverse_time" => Schedule::InverseTime(scale),
        "inverse_sqrt" => Schedule::InverseSqrt(scale),
        "exponential" => Schedule::Exponential(scale),
        "plateau" => Schedule::Plateau,
        _ => {
            let names = "constant, inverse_time, inverse_sqrt, exponential or plateau";
            return Err(value_error(format!(
                "schedule must be {names}, but it is {name:?}"
            )));
        }
    })
}

/// A fitted linear regression.
#[pyclass(frozen, module = "twinsvm._native")]
pub struct Regression(gd::Regression);

#[pymethods]
impl Regression {
    #[new]
    fn from_json(state: &str) -> PyResult<Self> {
        serde_json::from_str(state).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((serde_json::to_string(&self.0).map_err(value_error)?,))
    }

    #[staticmethod]
    fn fit(
        settings: &Bound<PyDict>,
        x: PyReadonlyArray2<f64>,
        y: PyReadonlyArray1<f64>,
    ) -> PyResult<Self> {
        let mut descent = Descent::batch();
        if let Some(batch_size) = setting(settings, "batch_size")? {
            descent = Descent::stochastic().batch_size(batch_size);
        }
        macro_rules! apply {
            ($($name:literal => $method:ident),*) => {$(
                if let Some(value) = setting(settings, $name)? {
                    descent = descent.$method(value);
                }
            )*};
        }
        apply!(
            "step" => step, "l2" => l2, "fit_intercept" => bias, "max_iter" => max_passes,
            "tol" => tolerance, "target_loss" => target_loss, "shuffle" => shuffle,
            "random_state" => seed
        );
        if let Some(pair) = setting(settings, "schedule")?.zip(setting(settings, "schedule_scale")?)
        {
            descent = descent.schedule(schedule(pair)?);
        }
        let (rows, y) = (rows(&x)?, y.as_slice()?);
        let fitted = threads::run(settings.py(), None, usize::MAX, |interrupt| {
            Ok(descent.fit_with_progress(rows, y, |_| interrupt.check()))
        })?;
        fitted.map(Self).map_err(value_error)
    }

    /// Weights, bias, losses, and whether the passes ran out.
    fn summary<'py>(&self, py: Python<'py>) -> (Floats<'py>, f64, Floats<'py>, bool) {
        let model = &self.0;
        let ran_out = model.stop() == Stop::MaxPasses;
        (
            model.weights().to_pyarray(py),
            model.bias(),
            model.losses().to_pyarray(py),
            ran_out,
        )
    }

    fn predict<'py>(&self, x: PyReadonlyArray2<'py, f64>) -> PyResult<Floats<'py>> {
        let rows = rows(&x)?;
        let outputs = x.py().detach(|| self.0.predict(rows));
        Ok(outputs.map_err(value_error)?.into_pyarray(x.py()))
    }
}

/// Runs a filter on this thread without the GIL, and lets Ctrl-C cancel it. A pool would add to
/// the time of the short calls that filters mostly get.
fn interruptible<'py>(
    py: Python<'py>,
    task: impl FnOnce(&mut dyn FnMut(usize) -> ControlFlow<()>) -> gd::Result<Vec<f64>> + Send,
) -> PyResult<Floats<'py>> {
    let mut raised = Ok(());
    let output = py.detach(|| {
        task(&mut |_| {
            raised = Python::attach(|py| py.check_signals());
            match raised {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        })
    });
    raised?;
    Ok(output.map_err(value_error)?.into_pyarray(py))
}

/// An adaptive filter and its state.
#[pyclass(module = "twinsvm._native")]
pub struct Filter(gd::Filter);

#[pymethods]
impl Filter {
    #[new]
    fn from_json(state: &str) -> PyResult<Self> {
        serde_json::from_str(state).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((serde_json::to_string(&self.0).map_err(value_error)?,))
    }

    #[staticmethod]
    fn lms(
        taps: &Bound<PyAny>,
        step: Option<f64>,
        l2: f64,
        decay: (String, f64),
    ) -> PyResult<Self> {
        let mut lms = Lms::new(named(taps, "taps")?)
            .l2(l2)
            .schedule(schedule(decay)?);
        if let Some(step) = step {
            lms = lms.step(step);
        }
        lms.build().map(Self).map_err(value_error)
    }

    #[staticmethod]
    fn nlms(
        taps: &Bound<PyAny>,
        step: f64,
        epsilon: Option<f64>,
        l2: f64,
        decay: (String, f64),
    ) -> PyResult<Self> {
        let mut nlms = Nlms::new(named(taps, "taps")?)
            .step(step)
            .l2(l2)
            .schedule(schedule(decay)?);
        if let Some(epsilon) = epsilon {
            nlms = nlms.epsilon(epsilon);
        }
        nlms.build().map(Self).map_err(value_error)
    }

    #[staticmethod]
    fn rls(taps: &Bound<PyAny>, forgetting: f64, delta: Option<f64>) -> PyResult<Self> {
        let mut rls = Rls::new(named(taps, "taps")?).forgetting(forgetting);
        if let Some(delta) = delta {
            rls = rls.delta(delta);
        }
        rls.build().map(Self).map_err(value_error)
    }

    fn weights<'py>(&self, py: Python<'py>) -> Floats<'py> {
        self.0.weights().to_pyarray(py)
    }

    fn process<'py>(
        &mut self,
        x: PyReadonlyArray1<'py, f64>,
        desired: PyReadonlyArray1<f64>,
    ) -> PyResult<Floats<'py>> {
        let (signal, desired) = (x.as_slice()?, desired.as_slice()?);
        interruptible(x.py(), |poll| {
            self.0.process_with_progress(signal, desired, poll)
        })
    }

    fn process_rows<'py>(
        &mut self,
        x: PyReadonlyArray2<'py, f64>,
        desired: PyReadonlyArray1<f64>,
    ) -> PyResult<Floats<'py>> {
        let (rows, desired) = (rows(&x)?, desired.as_slice()?);
        interruptible(x.py(), |poll| {
            self.0.process_rows_with_progress(rows, desired, poll)
        })
    }
}
