//! The Python package's own virtual environment under `target`, and the checks that run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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

    /// The environment's interpreter, to run in the workspace's folder.
    pub fn python(&self) -> Command {
        let mut command = Command::new(self.interpreter());
        command
            .current_dir(root())
            .env("PIP_DISABLE_PIP_VERSION_CHECK", "1");
        command
    }

    /// Installs what a requirements file names.
    pub fn install_requirements(&self, file: &Path) -> Result<()> {
        run(self.pip_install().arg("--requirement").arg(file))
    }

    /// Builds the wheel from this checkout and installs it.
    pub fn install_package(&self) -> Result<()> {
        let wheels = self.folder.join("wheels");
        if wheels.exists() {
            fs::remove_dir_all(&wheels)?;
        }
        let mut maturin = Command::new(self.interpreter().with_file_name("maturin"));
        maturin.args(["build", "--release", "--out"]).arg(&wheels);
        run(maturin
            .arg("--interpreter")
            .arg(self.interpreter())
            .current_dir(package()))?;
        let wheel = fs::read_dir(&wheels)?
            .next()
            .context("maturin built no wheel")??;
        run(self
            .pip_install()
            .args(["--force-reinstall", "--no-deps"])
            .arg(wheel.path()))
    }

    fn pip_install(&self) -> Command {
        let mut command = self.python();
        command.args(["-m", "pip", "install", "--quiet"]);
        command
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
    environment.install_package()?;
    run(environment
        .python()
        .args(["-m", "pytest", "--quiet"])
        .current_dir(package()))
}

/// Runs ruff on all Python in the workspace, and mypy on the package.
pub fn lint() -> Result<()> {
    let environment = Environment::prepare()?.context(Environment::NEEDS)?;
    run(environment.python().args(["-m", "ruff", "check"]))?;
    run(environment
        .python()
        .args(["-m", "ruff", "format", "--check"]))?;
    run(environment
        .python()
        .args(["-m", "mypy"])
        .current_dir(package()))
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
