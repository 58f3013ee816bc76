//! `cargo xtask reproduce`: run the paper's experiments and write their results.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use experiments::paper::{self, TABLE_DATASETS};
use experiments::{Progress, Protocol};
use indicatif::{ProgressBar, ProgressStyle};

#[derive(Args)]
pub struct Options {
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// Fixes folds, landmarks and generated data
    #[arg(long, value_name = "N", default_value_t = Protocol::default().seed)]
    seed: u64,
    /// The data sets of the tables; spambase, magic and letter are bundled too
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_values = TABLE_DATASETS)]
    datasets: Vec<String>,
    /// Add unbiased accuracies by nested cross-validation (about seven times as long)
    #[arg(long)]
    nested: bool,
    /// Train every method of the tables on this share of each fold's training rows
    #[arg(
        long,
        value_name = "F",
        default_value_t = 1.0,
        allow_negative_numbers = true
    )]
    train_fraction: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let Options {
        out,
        seed,
        datasets,
        nested,
        train_fraction,
    } = options;
    let protocol = Protocol {
        seed: *seed,
        nested: *nested,
        train_fraction: *train_fraction,
        ..Protocol::default()
    };
    // Before the run, so that a bad path costs no time.
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;

    let start = Instant::now();
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {pos:>3}/{len:3} {msg}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let names: Vec<&str> = datasets.iter().map(|name| name.trim()).collect();
    let results = paper::reproduce(&names, &protocol, &|Progress { stage, done, total }| {
        if done == 0 {
            bar.set_message(stage.to_owned());
            if bar.is_hidden() {
                eprintln!("{:6.1} s  {stage}", start.elapsed().as_secs_f64());
            }
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    let results = results?;

    let documents = [
        ("tables.md", results.markdown()),
        ("tables.tex", results.latex()),
        (
            "results.json",
            serde_json::to_string_pretty(&results)? + "\n",
        ),
        ("report.html", results.html()),
    ];
    let documents = documents.map(|(name, text)| (name.to_owned(), text));
    for (name, text) in documents.into_iter().chain(results.figures()) {
        let path = out.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let report = out.join("report.html");
    let printed = writeln!(io::stdout(), "{}", results.markdown());
    eprintln!(
        "Done in {:.0} s. Open {}",
        start.elapsed().as_secs_f64(),
        report.display()
    );
    match printed {
        // A reader such as `head` may have all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}
