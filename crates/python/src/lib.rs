//! `twinsvm._native`: conversions between Python and the Rust crates, and no mathematics.

mod compare;
mod convert;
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
    module.add_class::<compare::Bench>()?;
    module.add_class::<descent::Filter>()?;
    module.add_class::<descent::Regression>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<schema::Schema>()?;
    module.add_class::<sums::Sum>()
}
