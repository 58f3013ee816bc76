//! An estimator's parameters, to and from [`Params`].

use std::collections::BTreeMap;
use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use twinsvm::{Label, Landmarks, Method, Params, Search};

use crate::convert::{label_from, label_to, named, setting, value_error};

/// Roughly the multiplications that a row takes with an automatic window.
pub const AUTO_ROW_WORK: usize = 1 << 16;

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
    let mut params = Params::default();
    macro_rules! given {
        ($read:ident: $($field:ident $(= $name:literal)?),*) => {$(
            if let Some(value) = $read(settings, [$($name,)? stringify!($field)][0])? {
                params = params.$field(value);
            }
        )*};
    }
    given!(choice: method, kernel, landmarks, rule, multiclass);
    given!(setting: gamma, degree, coef0, c, ridge, c1, c2, c3, c4, balanced, tolerance, max_passes,
        ledger, seed = "random_state");
    match setting::<Bound<PyAny>>(settings, "window")? {
        Some(window) if window.is_instance_of::<PyString>() => match window.to_string().as_str() {
            "auto" => params.auto_window = true,
            _ => {
                return Err(value_error(format!(
                    "window must be a number of rows or \"auto\", not {window:?}"
                )));
            }
        },
        window => params.window = window.map(|rows| named(&rows, "window")).transpose()?,
    }
    params.class_weights = class_weights(setting(settings, "class_weights")?.unwrap_or_default())?;
    Ok(params.scale(choice(settings, "scale")?.unwrap_or(twinsvm::Scale::None)))
}

pub fn class_weights(pairs: Vec<(Bound<PyAny>, f64)>) -> PyResult<BTreeMap<Label, f64>> {
    pairs
        .iter()
        .map(|(label, weight)| Ok((label_from(label)?, *weight)))
        .collect()
}

/// The search for whatever the settings leave open.
pub fn search(settings: &Bound<PyDict>) -> PyResult<Search> {
    let metric = choice(settings, "scoring")?;
    let calibrates = setting(settings, "probability")?.unwrap_or(true);
    let search = Search::new(read(settings)?).costs(costs(settings)?);
    Ok(metric
        .into_iter()
        .fold(search.probability(calibrates), Search::metric))
}

pub fn costs(settings: &Bound<PyDict>) -> PyResult<BTreeMap<Label, f64>> {
    class_weights(setting(settings, "costs")?.unwrap_or_default())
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
    if !params.ledger {
        settings.set_item("ledger", false)?;
    }
    match params.landmarks {
        Landmarks::Count(count) => settings.set_item("landmarks", count)?,
        Landmarks::All => settings.set_item("landmarks", "all")?,
    }
    settings.set_item("kernel", params.kernel.map(|kernel| kernel.name()))?;
    settings.set_item("rule", params.rule.map(|rule| rule.name()))?;
    settings.set_item("scale", params.scale.name())?;
    settings.set_item("multiclass", params.multiclass.name())?;
    if params.auto_window {
        // Such a model scales its rows and tells classes apart in a way of its own.
        for name in ["window", "scale", "multiclass"] {
            settings.set_item(name, "auto")?;
        }
    }
    settings.set_item(
        "class_weight",
        (params.balanced == Some(true)).then_some("balanced"),
    )?;
    if !params.class_weights.is_empty() {
        let weights = PyDict::new(py);
        for (label, weight) in &params.class_weights {
            weights.set_item(label_to(py, label)?, weight)?;
        }
        settings.set_item("class_weight", weights)?;
    }
    settings.set_item("random_state", params.seed)?;
    Ok((params.method.name(), settings))
}

/// Roughly the multiplications that fitting takes for each of `rows` rows.
pub fn row_work(params: &Params, (rows, width): (usize, usize)) -> usize {
    if params.auto_window {
        return AUTO_ROW_WORK;
    }
    let dim = match (params.kernel, params.landmarks) {
        (Some(twinsvm::Kernel::Linear), _) => width,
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
