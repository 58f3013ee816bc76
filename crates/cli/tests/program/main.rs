//! The program, run as a user runs it.

mod decisions;
mod docs;
mod files;
mod models;
mod reports;
#[cfg(unix)]
mod safety;
mod streams;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_twinsvm");
/// Parameters that leave nothing to tune.
const FIXED: &str = "--kernel linear --c 0.25 --ridge 0.5";

/// A folder to work in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs a script with the program on the path.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Output {
        let folder = std::path::Path::new(PROGRAM).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-e", "-o", "pipefail", "-c", script])
            .env("PATH", path);
        bash.current_dir(self.0.path()).output().unwrap()
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        failed(self.command(arguments).output().unwrap(), cause);
    }

    #[track_caller]
    fn scores(&self, model: &str, data: &str) -> Vec<f64> {
        let text = self.run(&format!("predict {model} {data} --scores"));
        let scores = text.lines().flat_map(|line| line.split('\t').skip(1));
        scores.map(|score| score.parse().unwrap()).collect()
    }
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn failed(output: Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        message.contains(cause) && message.lines().count() == 1,
        "{message}"
    );
}

#[track_caller]
fn assert_close(left: &[f64], right: &[f64]) {
    assert_eq!(left.len(), right.len());
    let distance: f64 = left.iter().zip(right).map(|(a, b)| (a - b).powi(2)).sum();
    let size: f64 = right.iter().map(|b| b * b).sum();
    assert!(
        size > 0.0 && distance <= 1e-16 * size,
        "off by {}",
        (distance / size).sqrt()
    );
}

/// Rows of `width` numbers, a colour and a class, sorted by class. The classes lie `gap` apart.
fn clouds(count: usize, width: usize, gap: f64) -> Vec<String> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let row = |i: usize| {
        let class = 2 * i / count;
        let number = |_| {
            format!(
                "{:.5},",
                random.random_range(-1.0..1.0) + gap * class as f64
            )
        };
        let numbers: String = (0..width).map(number).collect();
        format!(
            "{numbers}{},{}\n",
            ["red", "green", "blue"][i % 3],
            ["-1", "+1"][class]
        )
    };
    (0..count).map(row).collect()
}
