//! Project tasks: `cargo xtask --help` lists them.

mod docs;
mod python;
mod reproduce;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Tasks of the twinsvm project.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the paper's experiments, and write their tables, figures and report.
    Reproduce(reproduce::Options),
    /// Copy the tables and figures of a `reproduce` run into docs/.
    Docs {
        /// The folder that the run wrote.
        #[arg(default_value = "results")]
        results: PathBuf,
    },
    /// Run every test.
    Test,
    /// Check the Python code with ruff and mypy.
    LintPython,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Reproduce(options) => reproduce::run(&options),
        Task::Docs { results } => docs::run(&results),
        Task::Test => test(),
        Task::LintPython => python::lint(),
    }
}

fn test() -> Result<()> {
    run(Command::new(env!("CARGO"))
        .args(["test", "--release"])
        .current_dir(root()))?;
    python::test()
}

/// The workspace's folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is inside the workspace")
}

/// Runs a command to its end, and fails if it does.
fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
