//! The Python package's own virtual environment under `target`, and the checks that run in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::{root, run};

/// A virtual environment with the development requirements.
pub struct Environment {
    folder: PathBuf,
}

impl Environment {
    pub const NEEDS: &str = "this needs Python 3.11 or later, with venv";

    /// Makes or reuses the environment. `None` if there is no Python that can host the package.
    pub fn prepare() -> Result<Option<Self>> {
        let Some(host) = host_python() else {
            return Ok(None);
        };
        let environment = Self {
            folder: root().join("target/venv"),
        };
        if !environment.interpreter().exists() {
            run(Command::new(host)
                .args(["-m", "venv", "--clear"])
                .arg(&environment.folder))?;
        }
        environment.install_requirements(&package().join("requirements-dev.txt"))?;
        Ok(Some(environment))
    }

    /// One of the environment's commands, to run in the workspace's folder.
    fn command(&self, program: &str) -> Result<Command> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let own = ["bin", "Scripts"].map(|name| self.folder.join(name));
        let mut command = Command::new(program);
        command
            .current_dir(root())
            .env(
                "PATH",
                env::join_paths(own.into_iter().chain(env::split_paths(&inherited)))?,
            )
            .env("CARGO_INSTALL_ROOT", &self.folder)
            .env("PIP_DISABLE_PIP_VERSION_CHECK", "1")
            .env("PIP_QUIET", "1");
        Ok(command)
    }

    /// The environment's interpreter.
    pub fn python(&self) -> Result<Command> {
        self.command("python")
    }

    /// Installs what a requirements file names.
    pub fn install_requirements(&self, file: &Path) -> Result<()> {
        run(self
            .command("pip")?
            .args(["install", "--requirement"])
            .arg(file))
    }

    /// Installs the program and the package here by the README's own commands, which tests them.
    pub fn install_product(&self) -> Result<()> {
        let readme = fs::read_to_string(root().join("README.md"))?;
        for program in ["cargo", "pip"] {
            let start = format!("{program} install ");
            let line = readme.lines().find(|line| line.starts_with(&start));
            let line = line.with_context(|| format!("the README has no `{start}` line"))?;
            run(self.command(program)?.args(line.split_whitespace().skip(1)))?;
        }
        Ok(())
    }

    fn interpreter(&self) -> PathBuf {
        self.folder.join(if cfg!(windows) {
            "Scripts/python.exe"
        } else {
            "bin/python"
        })
    }
}

/// Runs the Python tests, or says that there is no Python to run them.
pub fn test() -> Result<()> {
    let Some(environment) = Environment::prepare()? else {
        eprintln!("Skipped the Python tests: {}.", Environment::NEEDS);
        return Ok(());
    };
    environment.install_product()?;
    run(environment
        .python()?
        .args(["-m", "pytest", "--quiet"])
        .current_dir(package()))
}

/// Runs ruff on all Python in the workspace, and mypy on all but the tests.
pub fn lint() -> Result<()> {
    let environment = Environment::prepare()?.context(Environment::NEEDS)?;
    run(environment.python()?.args(["-m", "ruff", "check"]))?;
    run(environment
        .python()?
        .args(["-m", "ruff", "format", "--check"]))?;
    environment.install_requirements(&peers().join("requirements.txt"))?;
    run(environment.python()?.args(["-m", "mypy"]))
}

/// The folder of the benchmark's scripts.
pub fn peers() -> PathBuf {
    root().join("benches/peers")
}

fn package() -> PathBuf {
    root().join("crates/python")
}

fn host_python() -> Option<&'static str> {
    let probe = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))";
    ["python3", "python"].into_iter().find(|name| {
        let outcome = Command::new(name).args(["-c", probe]).output();
        outcome.is_ok_and(|outcome| outcome.status.success())
    })
}
