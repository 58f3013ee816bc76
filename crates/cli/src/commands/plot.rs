//! `twinsvm plot`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use tabular::Labels;

use crate::describe::{encoded_names, tell_reading};
use crate::options::HeaderOption;
use crate::progress::Bar;
use crate::store;
use crate::terminal::print;

#[derive(Args)]
#[command(after_help = "Example:
  twinsvm plot churn.model customers.csv -o churn.svg")]
pub struct Plot {
    /// The model file
    model: PathBuf,
    /// The labelled rows
    data: PathBuf,
    /// Where to write the picture; - is standard output
    #[arg(short, long, value_name = "F.svg")]
    output: PathBuf,
    #[command(flatten)]
    header: HeaderOption,
}

impl Plot {
    pub fn run(self) -> Result<()> {
        let kind = self
            .output
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase();
        ensure!(
            !["png", "jpg", "jpeg", "pdf", "eps"]
                .iter()
                .any(|other| kind == *other),
            "the picture is SVG, which would not open as {}; end its name in .svg",
            self.output.display()
        );
        store::check_distinct(&self.output, &self.model)?;
        store::check_distinct(&self.output, &self.data)?;
        let (model, schema) = store::load_for_labels(&self.model)?;
        let (model, bar) = (model.into_predict_only(), Bar::new());
        let mut table = self.header.open(&self.data, Some(&schema), &bar)?;
        let (rows, reading) = table.load(&schema, Labels::Required)?;
        let features = schema.inputs().filter(|(_, column)| column.is_feature());
        let names: Vec<String> = features
            .flat_map(|(position, _)| encoded_names(&schema, position))
            .collect();
        let svg = experiments::plot(&model, &rows.dataset_among(model.classes())?, &names)?;
        bar.clear();
        tell_reading(&reading, &schema);
        if self.output == Path::new("-") {
            print(&svg)
        } else {
            store::write(&self.output, svg)
        }
    }
}
