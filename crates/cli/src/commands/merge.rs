//! `twinsvm merge`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;

use crate::describe::{model_json, model_lines};
use crate::store::{self, Claim};
use crate::terminal::Reporting;

#[derive(Args)]
#[command(after_help = "Examples:
  twinsvm train june.csv --like may.model -o june.model
  twinsvm merge may.model june.model -o both.model")]
pub struct Merge {
    /// The model whose parameters the result takes
    first: PathBuf,
    /// Models with the same schema and feature map
    #[arg(required = true)]
    others: Vec<PathBuf>,
    /// Where to save the result; it may be one of the inputs
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    reporting: Reporting,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let claim = Claim::new(&self.output)?;
        let (mut model, _) = store::load_for_change(&self.first)?;
        for path in &self.others {
            let (other, _) = store::load_for_change(path)?;
            model.merge(&other).map_err(|error| match error {
                twinsvm::Error::Incompatible(_) => anyhow!(
                    "{}: {error}; train each shard with --like {}",
                    path.display(),
                    self.first.display()
                ),
                _ => anyhow!("{}: {error}", path.display()),
            })?;
        }
        claim.save(&model)?;

        let schema = store::schema(&model)?;
        let mut lines = model_lines(&model, &schema);
        lines.push(format!("saved {}", self.output.display()));
        self.reporting
            .print_done(&lines, &model_json(&model, &schema));
        Ok(())
    }
}
