//! `cargo xtask bench`: build the program and the wheel, install the peers, and race them.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::python::Environment;
use crate::root;

pub fn run(arguments: &[OsString]) -> Result<()> {
    let environment = Environment::prepare()?.context(Environment::NEEDS)?;
    let peers = root().join("benches/peers");
    environment.install_requirements(&peers.join("requirements.txt"))?;
    environment.install_package()?;
    crate::run(crate::cargo().args(["build", "--release", "--bin", "twinsvm"]))?;
    let program = std::env::current_exe()?.with_file_name("twinsvm");
    crate::run(
        environment
            .python()
            .arg(peers.join("main.py"))
            .args(arguments)
            .env("TWINSVM_PROGRAM", program),
    )
}
