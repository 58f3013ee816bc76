//! `twinsvm train`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use twinsvm::Params;

use crate::describe::{model_json, model_lines, reading_notes};
use crate::fit::{self, Fitted};
use crate::options::{ColumnOptions, ModelOptions};
use crate::progress::Bar;
use crate::store::{self, Claim};
use crate::terminal::{Reporting, counted, percent};

#[derive(Args)]
pub struct Train {
    /// The training file
    data: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Reuse this model's schema, feature map and parameters, so that shards can merge
    #[arg(long, value_name = "MODEL")]
    like: Option<PathBuf>,
    /// Save a far smaller model that cannot be updated or merged
    #[arg(long)]
    predict_only: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    columns: ColumnOptions,
}

impl Train {
    pub fn run(self) -> Result<()> {
        store::check_distinct(&self.output, &self.data)?;
        // Claimed first, so that a bad path is found before the work and not after it.
        let claim = Claim::new(&self.output)?;
        let (
            source,
            Fitted {
                mut model,
                reading,
                tuned,
                mut notes,
            },
        ) = self.fit()?;
        if self.predict_only {
            model = model.into_predict_only();
        }
        claim.save(&model)?;

        let schema = store::schema(&model)?;
        notes.extend(reading_notes(&reading, &schema));
        let mut lines = vec![format!("read {source}")];
        lines.extend(notes.iter().map(|note| format!("  {note}")));
        lines.extend(model_lines(&model, &schema));
        lines.extend(tuned.iter().map(|tuned| {
            let Some(score) = tuned.score.map(percent) else {
                return "tuned: nothing, as no row could be held out".into();
            };
            let tried = counted(tuned.candidates, "candidate");
            let scope = if tuned.pairs_only {
                " within close pairs of classes"
            } else {
                ""
            };
            format!(
                "tuned: best of {tried}, {} {score}{scope} (optimistic; see twinsvm cv)",
                tuned.metric
            )
        }));
        lines.push(format!("saved {}", self.output.display()));
        let mut json = model_json(&model, &schema);
        json["notes"] = json!(notes);
        json["missing"] = json!(reading.filled.iter().sum::<u64>());
        json["tuned"] = json!(tuned.map(|tuned| {
            json!({"metric": tuned.metric.name(), "score": tuned.score, "pairs_only": tuned.pairs_only, "candidates": tuned.candidates})
        }));
        self.reporting.print_done(&lines, &json);
        Ok(())
    }

    fn fit(&self) -> Result<(String, Fitted)> {
        let (bar, header) = (Bar::new(), &self.columns.header);
        let mut table;
        let fitted = match &self.like {
            None => {
                let params = self.model.over(Params::default())?;
                table = header.open(&self.data, None, &bar)?;
                fit::afresh(
                    &mut table,
                    &self.columns.choices(&params),
                    &self.model.search(&params),
                    &bar,
                )?
            }
            Some(like) => {
                let (pattern, schema) = store::load_for_labels(like)?;
                // Only its map is needed, and its moments may be large.
                let pattern = pattern.into_predict_only();
                let params = self.model.like(&pattern)?;
                self.columns
                    .choices(&params)
                    .check_against(&schema)
                    .map_err(anyhow::Error::msg)?;
                table = header.open(&self.data, Some(&schema), &bar)?;
                fit::like(&mut table, &pattern, &schema, &params, &bar)?
            }
        };
        Ok((format!("{} ({})", table.name(), table.format()), fitted))
    }
}
