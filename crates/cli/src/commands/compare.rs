//! `twinsvm compare`

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use experiments::{Bench, Measure, Progress, Protocol};
use tabular::{Batch, Labels};
use twinsvm::schema::Schema;
use twinsvm::{Dataset, Kernel, Params};

use crate::describe::reading_notes;
use crate::options::{ColumnOptions, one_of};
use crate::progress::Bar;
use crate::store;
use crate::terminal::{Reporting, print, printable, tell};

const EXAMPLES: &str = "\
Examples:
  twinsvm compare heart.csv sonar.csv --metric f1,auc --noise 0,0.1 -o tables
  twinsvm compare heart.csv sonar.csv --export-folds folds
  twinsvm compare heart.csv sonar.csv --scores mine.csv --nested -o tables";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// The data sets
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A folder for tables.md, tables.tex, report.html, results.json and the diagrams
    #[arg(short, long, visible_alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,
    /// The kernels to compare under
    #[arg(long, value_delimiter = ',', value_parser = one_of(Protocol::KERNELS, Kernel::name))]
    #[arg(default_values_t = Protocol::default().kernels)]
    kernel: Vec<Kernel>,
    /// The most landmarks that a model may have [default: every row of up to 1000, else 500]
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,
    /// What to tabulate and rank; the grid is searched for the first
    #[arg(long, value_delimiter = ',', default_value = "accuracy")]
    #[arg(value_parser = PossibleValuesParser::new(Measure::ALL.map(Measure::name)).try_map(|name| name.parse::<Measure>()))]
    metric: Vec<Measure>,
    /// The shares of training labels to make wrong, such as 0,0.1,0.2
    #[arg(
        long,
        value_name = "RATES",
        value_delimiter = ',',
        default_value = "0",
        allow_negative_numbers = true
    )]
    noise: Vec<f64>,
    /// Add unbiased scores by nested cross-validation, and rank by them
    #[arg(long)]
    nested: bool,
    /// Only write each data set with its folds, as DIR/NAME.folds.csv, for another method to use
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "scores", "json"])]
    export_folds: Option<PathBuf>,
    /// Another method's scores on those folds: CSV with dataset, fold and a column for each
    /// metric, and optionally method, noise and train_seconds. May be repeated
    #[arg(long, value_name = "FILE")]
    scores: Vec<PathBuf>,
    /// Fixes folds, noise, samples and landmarks
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let mut bench = Bench::new(Protocol {
            seed: self.seed,
            nested: self.nested,
            metrics: self.metric.clone(),
            noise: self.noise.clone(),
            kernels: self.kernel.clone(),
            landmark_cap: self.landmarks,
            ..Protocol::default()
        })?;
        // Bad paths and bad scores are found before the work and not after it.
        if let Some(folder) = self.output.as_ref().or(self.export_folds.as_ref()) {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let batches = self.data.iter().map(|path| self.load(path));
        let batches = batches.collect::<Result<Vec<_>>>()?;
        let datasets = batches.iter().map(|(batch, _)| batch.dataset());
        let datasets = datasets.collect::<Result<Vec<_>, _>>()?;
        let named: Vec<_> = short_names(&self.data).into_iter().zip(datasets).collect();
        for (name, data) in &named {
            bench.add_dataset(name, data.ids(), data.rows().width())?;
        }
        if let Some(folder) = &self.export_folds {
            return named
                .iter()
                .try_for_each(|(name, data)| self.export(&bench, name, data, folder));
        }
        for (path, method) in self.scores.iter().zip(short_names(&self.scores)) {
            let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            (bench.read_scores(&method, &file)).with_context(|| path.display().to_string())?;
        }

        let bar = Bar::new();
        let show =
            |Progress { stage, done, total }: Progress| bar.show(stage, done as u64, total as u64);
        for ((name, data), (_, schema)) in named.iter().zip(&batches) {
            bench.run(name, data, Some(schema), &show, None)?;
        }
        bar.clear();
        let comparison = bench.finish()?;
        if let Some(folder) = &self.output {
            for (name, text) in comparison.files() {
                store::write(&folder.join(name), text)?;
            }
        }
        print(&match self.reporting.json {
            true => comparison.json(),
            false => comparison.markdown(),
        })
    }

    fn export(&self, bench: &Bench, name: &str, data: &Dataset, folder: &Path) -> Result<()> {
        // A name is a whole path where two files have one stem.
        let path = folder.join(name.replace(std::path::is_separator, "%2F") + ".folds.csv");
        for input in &self.data {
            store::check_distinct(&path, input)?;
        }
        let written = File::create(&path).and_then(|file| bench.write_folds(name, data, file));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        print(&(printable(&format!("{name}: saved {}", path.display())) + "\n"))
    }

    fn load(&self, path: &Path) -> Result<(Batch, Schema)> {
        let bar = Bar::new();
        let mut table = self.columns.header.open(path, None, &bar)?;
        let survey = table.survey(&self.columns.choices(&Params::default().seed(self.seed)))?;
        let (rows, reading) = table.load(&survey.schema, Labels::Required)?;
        bar.clear();
        for note in survey
            .notes
            .iter()
            .chain(&reading_notes(&reading, &survey.schema))
        {
            tell("note", &format!("{}: {note}", table.name()));
        }
        Ok((rows, survey.schema))
    }
}

/// Each file's stem, or its whole path where two have the same.
fn short_names(paths: &[PathBuf]) -> Vec<String> {
    let name = |path: &PathBuf| {
        let alike = paths
            .iter()
            .filter(|other| other.file_stem() == path.file_stem());
        let stem = path.file_stem().filter(|_| alike.count() == 1);
        stem.unwrap_or(path.as_os_str()).display().to_string()
    };
    paths.iter().map(name).collect()
}
