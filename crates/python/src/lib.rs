//! `twinsvm._native`: conversions between Python and the Rust crates, and no mathematics.

mod compare;
mod convert;
mod decisions;
mod descent;
mod model;
mod params;
mod schema;
mod sums;
mod table;
mod threads;

use pyo3::prelude::*;

/// The native half of the twinsvm package.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    threads::adopt_current_thread()?;
    threads::guard_forks(module.py())?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(decisions::calibrate, module)?)?;
    module.add_function(wrap_pyfunction!(decisions::deciding, module)?)?;
    module.add_function(wrap_pyfunction!(decisions::importances, module)?)?;
    module.add_function(wrap_pyfunction!(decisions::input_positions, module)?)?;
    module.add_function(wrap_pyfunction!(decisions::reasons, module)?)?;
    module.add_function(wrap_pyfunction!(decisions::search, module)?)?;
    module.add_function(wrap_pyfunction!(decisions::stated_costs, module)?)?;
    module.add_class::<compare::Bench>()?;
    module.add_class::<descent::Filter>()?;
    module.add_class::<descent::Regression>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<schema::Schema>()?;
    module.add_class::<sums::Sum>()
}
