//! An estimator's parameters, to and from [`Params`].

use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use twinsvm::{Landmarks, Method, Params};

use crate::convert::{setting, value_error};

/// A parameter that is spelled as in the program.
pub fn choice<T: FromStr<Err = twinsvm::Error>>(
    settings: &Bound<PyDict>,
    name: &str,
) -> PyResult<Option<T>> {
    let value = setting::<Bound<PyAny>>(settings, name)?;
    let parse = |value: Bound<PyAny>| {
        value
            .to_string()
            .replace('_', "-")
            .parse()
            .map_err(value_error)
    };
    value.map(parse).transpose()
}

pub fn read(settings: &Bound<PyDict>) -> PyResult<Params> {
    let defaults = Params::default();
    let (c, ridge) = (setting(settings, "c")?, setting(settings, "ridge")?);
    Ok(Params {
        method: choice(settings, "method")?.unwrap_or_default(),
        kernel: choice(settings, "kernel")?.unwrap_or_default(),
        gamma: setting(settings, "gamma")?,
        degree: setting(settings, "degree")?.unwrap_or(defaults.degree),
        coef0: setting(settings, "coef0")?.unwrap_or(defaults.coef0),
        landmarks: choice(settings, "landmarks")?.unwrap_or_default(),
        c1: setting(settings, "c1")?.or(c),
        c2: setting(settings, "c2")?.or(c),
        c3: setting(settings, "c3")?.or(ridge),
        c4: setting(settings, "c4")?.or(ridge),
        rule: choice(settings, "rule")?,
        scale: choice(settings, "scale")?.unwrap_or(twinsvm::Scale::None),
        balanced: setting(settings, "balanced")?,
        multiclass: choice(settings, "multiclass")?.unwrap_or_default(),
        seed: setting(settings, "random_state")?.unwrap_or(defaults.seed),
        tolerance: setting(settings, "tolerance")?.unwrap_or(defaults.tolerance),
        max_passes: setting(settings, "max_passes")?.unwrap_or(defaults.max_passes),
        window: setting(settings, "window")?,
    })
}

/// The method's name, and the keyword arguments of an estimator with these parameters.
pub fn write<'py>(
    py: Python<'py>,
    params: &Params,
) -> PyResult<(&'static str, Bound<'py, PyDict>)> {
    let settings = PyDict::new(py);
    macro_rules! copy {
        ($($field:ident),*) => {$(settings.set_item(stringify!($field), params.$field)?;)*};
    }
    copy!(
        gamma, degree, coef0, c1, c2, c3, c4, tolerance, max_passes, window
    );
    match params.landmarks {
        Landmarks::Count(count) => settings.set_item("landmarks", count)?,
        Landmarks::All => settings.set_item("landmarks", "all")?,
    }
    settings.set_item("kernel", params.kernel.name())?;
    settings.set_item("rule", params.rule.map(|rule| rule.name()))?;
    settings.set_item("scale", params.scale.name())?;
    settings.set_item("multiclass", params.multiclass.name())?;
    settings.set_item(
        "class_weight",
        (params.balanced == Some(true)).then_some("balanced"),
    )?;
    settings.set_item("random_state", params.seed)?;
    Ok((params.method.name(), settings))
}

/// Roughly the multiplications that fitting takes for each of `rows` rows.
pub fn row_work(params: &Params, (rows, width): (usize, usize)) -> usize {
    let dim = match (params.kernel, params.landmarks) {
        (twinsvm::Kernel::Linear, _) => width,
        (_, Landmarks::Count(count)) => count.min(rows),
        (_, Landmarks::All) => rows,
    };
    let passes = if params.method == Method::Twsvm {
        params.max_passes
    } else {
        0
    };
    dim.saturating_mul(passes.saturating_add(dim + width))
}
