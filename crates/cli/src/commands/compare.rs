//! `twinsvm compare`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use experiments::{Progress, Protocol};
use tabular::{Batch, Labels};
use twinsvm::{Kernel, Params};

use crate::describe::reading_notes;
use crate::options::{ColumnOptions, one_of};
use crate::progress::Bar;
use crate::store;
use crate::terminal::{Reporting, print, tell};

#[derive(Args)]
pub struct Compare {
    /// The data sets
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A folder for tables.md, tables.tex, report.html and results.json
    #[arg(short, long, visible_alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,
    /// The kernels to compare under
    #[arg(long, value_delimiter = ',', value_parser = one_of(Kernel::ALL, Kernel::name))]
    #[arg(default_values_t = Protocol::default().kernels)]
    kernel: Vec<Kernel>,
    /// The most landmarks that a model may have [default: every row of up to 1000, else 500]
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,
    /// Add unbiased accuracies by nested cross-validation
    #[arg(long)]
    nested: bool,
    /// Fixes folds, samples and landmarks
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        // First, so that a bad path is found before the work and not after it.
        if let Some(folder) = &self.output {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let batches = self.data.iter().map(|path| self.load(path));
        let batches = batches.collect::<Result<Vec<_>>>()?;
        let datasets = batches.iter().map(Batch::dataset);
        let datasets = datasets.collect::<Result<Vec<_>, _>>()?;
        let names = short_names(&self.data);
        let named: Vec<_> = names.iter().map(String::as_str).zip(&datasets).collect();
        let protocol = Protocol {
            seed: self.seed,
            nested: self.nested,
            kernels: self.kernel,
            landmark_cap: self.landmarks,
            ..Protocol::default()
        };
        let bar = Bar::new();
        let comparison = experiments::compare(&named, &protocol, &|progress| {
            let Progress { stage, done, total } = progress;
            bar.show(stage, done as u64, total as u64);
        })?;
        bar.clear();

        let markdown = comparison.markdown();
        let json = serde_json::to_string_pretty(&comparison)? + "\n";
        if let Some(folder) = &self.output {
            store::write(&folder.join("tables.md"), &markdown)?;
            store::write(&folder.join("tables.tex"), comparison.latex())?;
            store::write(&folder.join("report.html"), comparison.html())?;
            store::write(&folder.join("results.json"), &json)?;
        }
        print(if self.reporting.json {
            &json
        } else {
            &markdown
        })
    }

    fn load(&self, path: &Path) -> Result<Batch> {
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
        Ok(rows)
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
