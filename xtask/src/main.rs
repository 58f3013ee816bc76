//! Project tasks: `cargo xtask --help` lists them.

mod bench;
mod docs;
mod python;
mod reproduce;

use std::ffi::OsString;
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
    /// Time twinsvm beside its peers, or with `accuracy` first, beside boosted trees. Needs Python.
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Copy the tables and figures of a `reproduce` or `bench` run into docs/.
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
        Task::Bench { arguments } => bench::run(&arguments),
        Task::Docs { results } => docs::run(&results),
        Task::Test => test(),
        Task::LintPython => python::lint(),
    }
}

fn test() -> Result<()> {
    run(cargo().args(["test", "--release"]))?;
    // The numerical tests again, on the instruction sets of other processors. Naming targets, not
    // packages, keeps the features and so the build.
    for simd in ["avx2", "portable"] {
        let targets = ["algebra", "definitions", "descent", "filters", "library"];
        run(cargo()
            .args(["test", "--release", "--quiet"])
            .args(targets.map(|target| format!("--test={target}")))
            .env("TWINSVM_SIMD", simd))?;
    }
    python::test()
}

fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root());
    command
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
