//! `cargo xtask bench`: install the program, the package and the peers, and race them.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::python::{Environment, peers};

pub fn run(arguments: &[OsString]) -> Result<()> {
    let environment = Environment::prepare()?.context(Environment::NEEDS)?;
    environment.install_requirements(&peers().join("requirements.txt"))?;
    environment.install_product()?;
    let (script, arguments) = match arguments {
        [first, rest @ ..] if first == "accuracy" => {
            let install = ["-m", "pip", "install", "--no-deps", "--requirement"];
            let tables = peers().join("requirements-data.txt");
            crate::run(environment.python()?.args(install).arg(tables))?;
            ("accuracy.py", rest)
        }
        _ => ("main.py", arguments),
    };
    crate::run(
        environment
            .python()?
            .arg(peers().join(script))
            .args(arguments),
    )
}
